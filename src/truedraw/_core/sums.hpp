// Sums over a graph's points: their weight, their number, and each variable's mean.
//
// The weight of a point x is exp(rates . x). `inputs` has one value for each input of the graph,
// and only a graph that continues a cut one has any: see `Graph::cut`.
#pragma once

#include <cstdint>
#include <vector>

#include "graph.hpp"

namespace truedraw {

// ln of the total weight of each of `parts`.
std::vector<double> log_sums(const Graph& graph, const std::vector<double>& rates,
                             const std::vector<double>& inputs, const std::vector<Part>& parts);

// The number of points under each root, modulo `modulus`.
std::vector<uint32_t> counts_modulo(const Graph& graph, uint32_t modulus,
                                    const std::vector<uint32_t>& inputs);

struct Chances {
    double log_sum;           // of the root
    Bulk<double> cumulative;  // by edge: the chance of it or an earlier edge of its node
};

Chances chances(const Graph& graph, const std::vector<double>& rates);

struct Moments {
    double log_sum;             // of the root
    std::vector<double> means;  // of each variable
};

Moments moments(const Graph& graph, const std::vector<double>& rates);

}  // namespace truedraw
