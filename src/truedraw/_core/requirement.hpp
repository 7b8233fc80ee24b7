// A condition on a program's points, and the sets of integers that it is made of.
#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include "rows.hpp"

namespace truedraw {

// Sorted, disjoint intervals.
using Runs = std::vector<Interval>;

// The sum of the terms has one of the allowed values.
struct Requirement {
    std::vector<Entry> terms;
    Runs allowed;
};

template <typename Intervals>
Runs intersection(const Intervals& first, const Runs& second) {
    Runs both;
    auto a = first.begin();
    auto b = second.begin();
    while (a != first.end() && b != second.end()) {
        const Interval common{std::max(a->lower, b->lower), std::min(a->upper, b->upper)};
        if (common.lower <= common.upper) both.push_back(common);
        if (a->upper < b->upper) {
            ++a;
        } else {
            ++b;
        }
    }
    return both;
}

// The values x for which factor * x + constant is in the runs. The factor is not 0.
inline Runs preimage(const Runs& runs, int64_t factor, int64_t constant) {
    Runs values;
    for (auto [first, last] : runs) {
        if (factor < 0) std::swap(first, last);
        const Interval run{ceil_divide(first - constant, factor),
                           floor_divide(last - constant, factor)};
        if (run.lower <= run.upper) values.push_back(run);
    }
    if (factor < 0) std::reverse(values.begin(), values.end());
    return values;
}

}  // namespace truedraw
