// The steps of a shape: along a path, or along a tree.
#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "orders.hpp"
#include "rows.hpp"
#include "shape.hpp"

namespace truedraw {

// Big-M rows, each with its binary.
using Switches = std::vector<std::pair<int32_t, int32_t>>;

// `inputs` are as from `gate_inputs`. A switch goes before the rest of its row, a gate follows its
// inputs, and twins come together. Neighbours that exclude each other share a choice.
Steps path_steps(const Rows& rows, const Order& order, const Lists<int32_t>& inputs,
                 const Switches& switches);

// By minimum-degree elimination on the gates and short rows; long rows just ride along. Empty if
// those are nothing like a tree.
Steps tree_steps(const Rows& rows, const Lists<int32_t>& inputs);

// The variables of each gate and of each row of at most `longest` terms, with gates replaced by
// their inputs. Scopes are sorted; the gates' come first, one for every variable.
Lists<int32_t> input_scopes(const Rows& rows, const Lists<int32_t>& inputs, int64_t longest);

}  // namespace truedraw
