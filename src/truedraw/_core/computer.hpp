// Computes the variables that have definitions from their parents.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "definitions.hpp"
#include "rows.hpp"

namespace truedraw {

class Computer {
  public:
    Computer(const Rows& rows, const std::vector<RowDefinition>& definitions) : upper_(rows.upper) {
        auto definition_of = std::vector<const RowDefinition*>(rows.variables());
        for (const RowDefinition& definition : definitions)
            definition_of[definition.variable] = &definition;
        for (int32_t variable = 0; variable < rows.variables(); ++variable) {
            if (const RowDefinition* definition = definition_of[variable]) {
                for (const Side side : definition->sides) add_limit(rows, variable, side);
            }
            limits_.close();
        }
    }

    // The largest value that the upper limits in the variable's definition allow. If that breaks a
    // side of the definition, any value would.
    int64_t value(int32_t variable, const int64_t* point) const {
        int64_t most = upper_[variable];
        for (const Limit& limit : limits_[variable]) {
            int64_t room = limit.bound;
            for (const Entry& term : others_[limit.others]) {
                room -= term.coefficient * point[term.index];
            }
            // A binary variable needs no division.
            if (most <= 1) {
                most *= static_cast<int64_t>(room >= limit.coefficient);
            } else {
                most = std::clamp(room / limit.coefficient, int64_t{0}, most);
            }
        }
        return most;
    }

  private:
    // coefficient * variable + others <= bound, with a positive coefficient.
    struct Limit {
        int64_t coefficient;
        int64_t bound;
        int32_t others;  // the position of the other terms in `others_`
    };

    // Records the side if it limits the variable from above.
    void add_limit(const Rows& rows, int32_t variable, Side side) {
        const Span<Entry> terms = rows.by_row[row_of(side)];
        const Entry* term =
            std::lower_bound(terms.begin(), terms.end(), Entry{variable, 0}, by_index);
        if (sign_of(side) * term->coefficient < 0) return;
        limits_.items.push_back(
            {sign_of(side) * term->coefficient, bound_of(rows, side), others_.size()});
        for (const auto& [other, coefficient] : terms) {
            if (other != variable) others_.items.push_back({other, sign_of(side) * coefficient});
        }
        others_.close();
    }

    std::vector<int64_t> upper_;
    Lists<Limit> limits_;  // by variable
    Lists<Entry> others_;
};

// Whether the point satisfies the row.
inline bool holds(const Rows& rows, int32_t row, const int64_t* point) {
    int64_t activity = 0;
    for (const Entry& term : rows.by_row[row]) activity += term.coefficient * point[term.index];
    return rows.low[row] <= activity && activity <= rows.high[row];
}

}  // namespace truedraw
