// Orders of the variables that tend to keep few rows open at once. They affect only speed.
#pragma once

#include <cstdint>
#include <vector>

#include "rows.hpp"

namespace truedraw {

using Order = std::vector<int32_t>;

// Greedily finishes the row that opens the fewest bits of state in other rows. Ties go to the
// neighbours of recently opened rows. Empty if too many pairs of rows share a variable.
Order row_closing_order(const Rows& rows, bool equalities_first);

// By the first row that mentions each variable, since people tend to write related rows together.
Order first_mention_order(const Rows& rows);

// By falling largest coefficient. The terms that are left soon cannot change whether a row holds,
// so its states merge. This suits the binary digits of wide integers.
Order largest_first_order(const Rows& rows);

}  // namespace truedraw
