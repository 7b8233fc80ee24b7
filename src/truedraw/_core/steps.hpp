// The steps of a shape, from an order of the variables.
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

}  // namespace truedraw
