// Normalises rows, and leaves the variables alone.
#pragma once

#include "rows.hpp"

namespace truedraw {

// Equivalent rows: none redundant, no two parallel, with coefficients as small as can be. Throws
// Infeasible if one cannot hold.
Rows tidy(const Rows& rows);

}  // namespace truedraw
