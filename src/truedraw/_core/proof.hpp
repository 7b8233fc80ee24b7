// Proves that a few rows leave a variable at most one value, whatever the others are.
#pragma once

#include <cstdint>
#include <vector>

#include "rows.hpp"

namespace truedraw {

// True only with a proof; false also when none was found.
bool single_valued(const Rows& rows, int32_t variable, const std::vector<Side>& sides);

// Marks in `known`, in turn, each variable that the known ones determine.
void mark_determined(const Rows& rows, std::vector<uint8_t>& known);

}  // namespace truedraw
