// Finds the variables that others determine, so that they can be computed instead of drawn.
//
// A *gate* is pinned by inequalities: a product, a logical function, a threshold indicator, or the
// switch of two big-M rows. Besides those, an equality determines its widest variable.
#pragma once

#include <cstdint>
#include <vector>

#include "proof.hpp"
#include "rows.hpp"

namespace truedraw {

struct RowDefinition {
    int32_t variable;
    std::vector<Side> sides;  // that leave it at most one value, given its parents
    std::vector<int32_t> parents;
    bool is_gate;  // or else an equality defines it
};

// Parents come before the variables that they define.
std::vector<RowDefinition> find_definitions(const Rows& rows);

struct RowDefinitions {
    explicit RowDefinitions(const Rows& rows) : all(find_definitions(rows)) {}

    std::vector<RowDefinition> all;
};

// For each gate, the variables that are not gates and that it depends on in the end; nothing for
// other variables, or where those are more than `max_inputs`.
Lists<int32_t> gate_inputs(const Rows& rows, const std::vector<RowDefinition>& definitions,
                           size_t max_inputs);

}  // namespace truedraw
