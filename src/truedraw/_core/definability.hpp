// Padoa's test, as Lagniez, Lonca and Marquis (2016) use it: some variables determine another if
// two solutions that agree on them cannot differ on it.
#pragma once

#include <cstdint>
#include <vector>

#include "rows.hpp"

namespace truedraw {

// Marks in `known` variables that the known ones determine: by their own rows where that shows it,
// and otherwise by the test on the clauses, for a bounded work.
void mark_definable(const Rows& rows, std::vector<uint8_t>& known);

}  // namespace truedraw
