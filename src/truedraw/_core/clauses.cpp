#include "clauses.hpp"

#include <algorithm>
#include <cstdlib>
#include <utility>

namespace truedraw {
namespace {

// Whether each side of the row rules out at most one assignment of its variables.
bool is_clausal(const Rows& rows, int32_t row) {
    const auto is_literal = [&](const Entry& term) {
        return std::abs(term.coefficient) == 1 && rows.upper[term.index] == 1;
    };
    const Span<Entry> terms = rows.by_row[row];
    return worst_violation(rows, 2 * row) <= 1 && worst_violation(rows, 2 * row + 1) <= 1 &&
           std::all_of(terms.begin(), terms.end(), is_literal);
}

// Appends the clausal rows to `clauses`, and returns the other rows.
Rows take_clauses(const Rows& rows, Lists<Lit>& clauses) {
    Lists<Entry> terms;
    std::vector<int64_t> low;
    std::vector<int64_t> high;
    for (int32_t row = 0; row < rows.rows(); ++row) {
        if (!is_clausal(rows, row)) {
            terms.append(rows.by_row[row]);
            low.push_back(rows.low[row]);
            high.push_back(rows.high[row]);
            continue;
        }
        for (const Side side : {2 * row, 2 * row + 1}) {
            if (worst_violation(rows, side) <= 0) continue;
            for (const auto& [variable, coefficient] : rows.by_row[row]) {
                clauses.items.push_back(literal(variable, sign_of(side) * coefficient < 0));
            }
            clauses.close();
        }
    }
    return {std::move(terms), std::move(low), std::move(high), rows.upper};
}

}  // namespace

Constraints::Constraints(const Rows& rows) : others(take_clauses(rows, clauses)) {}

Rows as_rows(const Lists<Lit>& clauses, const Rows& others) {
    Lists<Entry> terms;
    std::vector<int64_t> low;
    for (int32_t clause = 0; clause < clauses.size(); ++clause) {
        // The literals add up to at least 1, where a negative one is 1 - x.
        low.push_back(1);
        for (const Lit lit : clauses[clause]) {
            terms.items.push_back({variable_of(lit), value_of(lit) ? 1 : -1});
            low.back() -= value_of(lit) ? 0 : 1;
        }
        terms.close();
    }
    std::vector<int64_t> high(low.size(), kNoBound);
    for (int32_t row = 0; row < others.rows(); ++row) terms.append(others.by_row[row]);
    low.insert(low.end(), others.low.begin(), others.low.end());
    high.insert(high.end(), others.high.begin(), others.high.end());
    return {std::move(terms), std::move(low), std::move(high), others.upper};
}

}  // namespace truedraw
