#include "rows.hpp"

#include <algorithm>
#include <cstdlib>
#include <numeric>
#include <stdexcept>
#include <utility>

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

int64_t clamped(double bound, int64_t least, int64_t most) {
    const auto far = static_cast<double>(2 * kLargestActivity);
    return std::clamp(static_cast<int64_t>(std::clamp(bound, -far, far)), least, most);
}

}  // namespace

Rows::Rows(Lists<Entry> terms, const std::vector<double>& row_lower,
           const std::vector<double>& row_upper, std::vector<int64_t> variable_upper)
    : by_row(std::move(terms)),
      by_column(transposed(by_row, variable_upper.size())),
      upper(std::move(variable_upper)),
      least(by_row.size()),
      most(by_row.size()) {
    for (int32_t row = 0; row < rows(); ++row) {
        for (const Entry& term : by_row[row]) {
            // Dividing tests the product before it is formed, on every compiler.
            const int64_t room = kLargestActivity - (most[row] - least[row]);
            const int64_t range = upper[term.index];
            if (std::abs(term.coefficient) > room / std::max(range, int64_t{1})) {
                throw std::overflow_error("a row's terms can add up to more than 2^60");
            }
            (term.coefficient > 0 ? most : least)[row] += term.coefficient * range;
        }
        low.push_back(clamped(row_lower.at(row), least[row], most[row] + 1));
        high.push_back(clamped(row_upper.at(row), least[row] - 1, most[row]));
    }
}

}  // namespace truedraw
