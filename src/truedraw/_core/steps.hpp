// Turns an order of the variables into the steps of a shape.
#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "orders.hpp"
#include "rows.hpp"
#include "shape.hpp"

namespace truedraw {

// Pairs of a big-M row and its binary switch: see switches.hpp.
using Switches = std::vector<std::pair<int32_t, int32_t>>;

// Steps that join one choice at a time, nearly in `order`: a switch goes before the rest of its
// row, a gate follows its inputs, and twins come together. Neighbours that exclude each other share
// a choice. `inputs` are as from `gate_inputs`.
Steps path_steps(const Rows& rows, const Order& order, const Lists<int32_t>& inputs,
                 const Switches& switches);

}  // namespace truedraw
