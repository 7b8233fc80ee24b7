// Orders of the variables that tend to keep few rows open at once. They affect only speed.
#pragma once

#include <cstdint>
#include <vector>

#include "rows.hpp"

namespace truedraw {

using Order = std::vector<int32_t>;

// Keeps finishing the row that opens the fewest bits; ties go to the recently opened. Empty if the
// rows touch each other too often to list.
Order row_closing_order(const Rows& rows, bool equalities_first);

// As the rows mention them, since people write rows in a sensible order, whatever the names.
Order first_mention_order(const Rows& rows);

// Large terms first: what is left soon cannot change a row's fate, and its states merge. It is how
// the digits of wide integers are added up.
Order largest_first_order(const Rows& rows);

}  // namespace truedraw
