// Orders for eliminating variables, which are tree decompositions of the rows.
#pragma once

#include <cstdint>
#include <vector>

#include "rows.hpp"

namespace truedraw {

struct Decomposition {
    // First to last. If the work ran out, the rest follow in the order of their degrees.
    std::vector<int32_t> order;
    // For each variable that was eliminated, in that order: its neighbours at the time.
    Lists<int32_t> bags;
    int64_t work = 0;
};

// Greedy elimination by minimum degree or, with `by_fill`, by minimum fill-in. Variables that share
// a scope are neighbours, and those marked `late` go last. `seed` breaks ties, and 0 keeps the
// written order.
Decomposition decompose(const Lists<int32_t>& scopes, const std::vector<uint8_t>& late,
                        bool by_fill, uint64_t seed, int64_t max_work);

// The variables of each row. A row of more than `longest` terms becomes a path of pairs instead.
Lists<int32_t> scopes_of(const Rows& rows, int32_t longest);

}  // namespace truedraw
