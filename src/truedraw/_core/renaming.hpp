// Reductions that remove variables: the fixed ones, and those that copy another.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "rows.hpp"

namespace truedraw {

// Each old variable is offset + sign * (a new one), or just its offset. That is one to one between
// the old and the new feasible points.
struct Renaming {
    std::vector<int32_t> sources;  // -1 for none
    std::vector<int64_t> signs;
    std::vector<int64_t> offsets;
    std::vector<int64_t> upper;  // of the new variables

    // The composition: this renaming, followed by `next`.
    Renaming then(const Renaming& next) const;
    // The same rows in the new variables.
    Rows applied_to(const Rows& rows) const;
};

// These give nothing if they change nothing, and throw Infeasible if they find no point.

// Propagates bounds, shifts each variable so that its lower bound is 0, and drops the fixed ones.
std::optional<Renaming> tighten_bounds(const Rows& rows);

// Where a row says x + y = b or x - y = b, writes one variable in terms of the other.
std::optional<Renaming> merge_copies(const Rows& rows);

}  // namespace truedraw
