// The graph of those points of a graph that meet some requirements. Nothing is searched again.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "graph.hpp"
#include "requirement.hpp"

namespace truedraw {

// All combinations of the graphs' points. Each graph's variables follow those of the one before.
Graph product_of(const std::vector<const Graph*>& graphs);

// The least and the most that the terms add up to, over the points of a graph that has some.
Interval range_of(const Graph& graph, const std::vector<Entry>& terms);

// It has no root if no point is left. Requirements on one variable take a single pass between
// them. Any other splits nodes by the value of its sum, and there is no result if that takes more
// than about `most_work` nanoseconds.
std::optional<Graph> conditioned(const Graph& graph, const std::vector<Requirement>& requirements,
                                 int64_t most_work);

}  // namespace truedraw
