// Restricts a graph to the points that meet some requirements, without compiling it again.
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

// The graph of the points that meet the requirements, with no root if there are none. All
// requirements on single variables share one pass. Each other one splits nodes by the value of its
// sum, and nothing is returned if that takes more than about `max_work`.
std::optional<Graph> conditioned(const Graph& graph, const std::vector<Requirement>& requirements,
                                 int64_t max_work);

}  // namespace truedraw
