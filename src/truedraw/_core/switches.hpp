// Finds big-M rows, in which a binary *switch*, set one way, holds the other variables at a bound.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <utility>
#include <vector>

#include "rows.hpp"

namespace truedraw {

// Each side that has a switch, with that variable. A switch has the row's one largest coefficient,
// more than twice the smallest. Set the wrong way for the side, it leaves too little slack for any
// other variable to move by 1.
inline std::vector<std::pair<Side, int32_t>> find_switches(const Rows& rows) {
    constexpr int64_t kMinTerms = 4;
    const auto smaller = [](const Entry& a, const Entry& b) {
        return std::abs(a.coefficient) < std::abs(b.coefficient);
    };
    std::vector<std::pair<Side, int32_t>> found;
    for (int32_t row = 0; row < rows.rows(); ++row) {
        const Span<Entry> terms = rows.by_row[row];
        if (terms.size() < kMinTerms) continue;
        const Entry* const first_largest = std::max_element(terms.begin(), terms.end(), smaller);
        const auto [smallest, last_largest] =
            std::minmax_element(terms.begin(), terms.end(), smaller);
        const int64_t big_m = std::abs(first_largest->coefficient);
        const int64_t step = std::abs(smallest->coefficient);
        const bool is_unique = first_largest == last_largest;
        if (!is_unique || rows.upper[first_largest->index] != 1 || big_m <= 2 * step) continue;
        for (const Side side : {2 * row, 2 * row + 1}) {
            const int64_t violation = worst_violation(rows, side);
            const int64_t slack = rows.most[row] - rows.least[row] - violation;
            if (violation > 0 && slack - big_m < step) {
                found.emplace_back(side, first_largest->index);
            }
        }
    }
    return found;
}

}  // namespace truedraw
