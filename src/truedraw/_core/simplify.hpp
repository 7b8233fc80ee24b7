// Fewer and shorter clauses, with the same solutions on the variables that are kept.
#pragma once

#include <cstdint>

#include "rows.hpp"

namespace truedraw {

// Returns rows over the same variables, under which the same assignments of the first `kept` extend
// to a solution. Any other variable that only clauses mention may be eliminated, and is then in no
// row. With `is_thorough`, it also asks a SAT solver for shorter clauses, and lets their number
// grow, as Ganak's Arjun does (Soos and Meel, 2022). It stops at about `max_work` steps. Throws
// Infeasible if it proves that there is no solution.
Rows simplified(const Rows& rows, int32_t kept, bool is_thorough, int64_t max_work);

}  // namespace truedraw
