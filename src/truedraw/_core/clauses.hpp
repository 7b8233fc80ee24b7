// Converts between rows and clauses.
#pragma once

#include <cstdint>
#include <vector>

#include "rows.hpp"

namespace truedraw {

// 2 * variable says that a binary variable is 1, and 2 * variable + 1 that it is 0.
using Lit = int32_t;

inline Lit literal(int32_t variable, bool value) { return 2 * variable + (value ? 0 : 1); }
inline int32_t variable_of(Lit lit) { return lit >> 1; }
inline bool value_of(Lit lit) { return (lit & 1) == 0; }
inline Lit negated(Lit lit) { return lit ^ 1; }

// A program's rows, split into those that are clauses and the others.
struct Constraints {
    explicit Constraints(const Rows& rows);

    Lists<Lit> clauses;
    Rows others;  // over the same variables
};

// The clauses, and then the other rows.
Rows as_rows(const Lists<Lit>& clauses, const Rows& others);

}  // namespace truedraw
