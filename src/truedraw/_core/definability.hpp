// Finds the variables that the known ones determine, by Padoa's test.
//
// Some variables determine another if two solutions that agree on them cannot differ on it. This
// follows Lagniez, Lonca and Marquis (2016).
#pragma once

#include <cstdint>
#include <vector>

#include "rows.hpp"

namespace truedraw {

// Adds such variables to `known`: by their own rows where those prove it, and otherwise by the test
// on the clauses. The work is bounded, so some may be missed.
void mark_definable(const Rows& rows, std::vector<uint8_t>& known);

}  // namespace truedraw
