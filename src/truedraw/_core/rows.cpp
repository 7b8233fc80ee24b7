#include "rows.hpp"

#include <algorithm>
#include <cstdlib>
#include <numeric>
#include <stdexcept>
#include <utility>

#include "hashing.hpp"

namespace truedraw {
namespace {

Lists<Entry> transposed(const Lists<Entry>& rows, size_t variables) {
    Lists<Entry> columns;
    columns.starts.assign(variables + 1, 0);
    for (const Entry& term : rows.items) ++columns.starts.at(term.index + size_t{1});
    std::partial_sum(columns.starts.begin(), columns.starts.end(), columns.starts.begin());
    columns.items.resize(rows.items.size());
    std::vector<int64_t> next = columns.starts;
    for (int32_t row = 0; row < rows.size(); ++row) {
        for (const Entry& term : rows[row]) {
            columns.items[next[term.index]++] = {row, term.coefficient};
        }
    }
    return columns;
}

Lists<Entry> sorted_by_variable(Lists<Entry> rows) {
    for (int32_t row = 0; row < rows.size(); ++row) {
        const auto first = rows.items.begin() + rows.starts[row];
        const auto last = rows.items.begin() + rows.starts[row + 1];
        if (!std::is_sorted(first, last, by_index)) std::sort(first, last, by_index);
    }
    return rows;
}

}  // namespace

Rows::Rows(Lists<Entry> terms, std::vector<int64_t> row_lower, std::vector<int64_t> row_upper,
           std::vector<int64_t> variable_upper)
    : by_row(sorted_by_variable(std::move(terms))),
      by_column(transposed(by_row, variable_upper.size())),
      upper(std::move(variable_upper)),
      least(by_row.size()),
      most(by_row.size()),
      low(std::move(row_lower)),
      high(std::move(row_upper)) {
    for (int32_t row = 0; row < rows(); ++row) {
        for (const Entry& term : by_row[row]) {
            // Test by division, since the product itself could overflow.
            const int64_t room = kMaxActivity - (most[row] - least[row]);
            const int64_t range = upper[term.index];
            if (std::abs(term.coefficient) > (range > 1 ? room / range : room)) {
                throw std::overflow_error("a row's terms can add up to more than 2^60");
            }
            (term.coefficient > 0 ? most : least)[row] += term.coefficient * range;
        }
        // A bound that cannot be met stays just out of reach, so the row is still infeasible.
        low.at(row) = std::clamp(low.at(row), least[row], most[row] + 1);
        high.at(row) = std::clamp(high.at(row), least[row] - 1, most[row]);
    }
}

std::vector<int32_t> first_equal(const Lists<Entry>& lists) {
    // A hash table with linear probing, at most half full.
    size_t size = 1;
    while (size < 2 * static_cast<size_t>(lists.size())) size *= 2;
    std::vector<int32_t> slots(size, -1);
    std::vector<int32_t> first(lists.size());
    for (int32_t list = 0; list < lists.size(); ++list) {
        const Span<Entry> entries = lists[list];
        uint64_t hash = 0;
        for (const Entry& entry : entries) hash = mix(hash + entry.index + 1) + entry.coefficient;
        const auto differs = [&](int32_t other) {
            return !std::equal(entries.begin(), entries.end(), lists[other].begin(),
                               lists[other].end());
        };
        size_t at = mix(hash) % size;
        while (slots[at] >= 0 && differs(slots[at])) at = (at + 1) % size;
        if (slots[at] < 0) slots[at] = list;
        first[list] = slots[at];
    }
    return first;
}

}  // namespace truedraw
