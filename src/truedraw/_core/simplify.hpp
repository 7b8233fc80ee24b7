// Fewer and shorter clauses, with the same solutions on the variables that are kept.
#pragma once

#include <cstdint>

#include "rows.hpp"

namespace truedraw {

// Over the same variables, of which the first `kept` keep their assignments that extend. Any other
// that only clauses mention may be eliminated, and is then in no row. If it `is_thorough`, it also
// asks a SAT solver for shorter clauses, and lets their number grow, as Ganak's Arjun does (Soos
// and Meel, 2022). It stops at about `most_work` steps. Throws Infeasible on a proof.
Rows simplified(const Rows& rows, int32_t kept, bool is_thorough, int64_t most_work);

}  // namespace truedraw
