#include "sums.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>

#include "geometric.hpp"

namespace truedraw {
namespace {

constexpr double kLogTwo = 0.693147180559945309417;
constexpr int kFractionBits = 52;  // of an IEEE 754 double
constexpr double kExponentBias = 1023;

// 2^exponent for a whole exponent <= 0, or 0 below the normal doubles.
double power_of_two(double exponent) {
    const auto biased = static_cast<int64_t>(std::max(exponent + kExponentBias, 0.0));
    const int64_t bits = biased << kFractionBits;
    double value = 0;
    std::memcpy(&value, &bits, sizeof value);
    return value;
}

// fraction * 2^exponent, with the fraction in [1, 2). It has the range of a logarithm, which
// weights need, and adds without calling exp.
struct Weight {
    double fraction;
    double exponent;  // whole, and it may be past the range of any integer type

    // `value` is at least 1.
    static Weight normalised(double value, double exponent) {
        int64_t bits = 0;
        std::memcpy(&bits, &value, sizeof bits);
        const double excess = static_cast<double>(bits >> kFractionBits) - kExponentBias;
        return {value * power_of_two(-excess), exponent + excess};
    }

    static Weight from_log(double log) {
        const double doublings = log / kLogTwo;
        const double whole = std::floor(doublings);
        return normalised(std::exp2(doublings - whole), whole);
    }

    double log() const { return std::log(fraction) + exponent * kLogTwo; }
};

// The weight of every part, by slot. If `cumulative` is given, it gets the edges' cumulative
// chances.
Bulk<Weight> weights(const Graph& graph, const std::vector<double>& rates,
                     const std::vector<double>& inputs, double* cumulative) {
    std::vector<double> of_range;
    of_range.reserve(graph.ranges.size());
    for (const Range& range : graph.ranges) {
        of_range.push_back(geometric::log_mass(rates.at(range.variable), range.lower, range.upper));
    }
    Bulk<Weight> all(graph.slots());
    Weight* const weight = all.data() + graph.slot(0);  // indexed by part, so leaves are below 0
    for (int32_t leaf = 0; leaf < graph.leaves.size(); ++leaf) {
        double log = 0;
        for (const int32_t range : graph.leaves[leaf]) log += of_range[range];
        weight[~leaf] = Weight::from_log(log);
    }

    size_t next_input = 0;
    for (Part node = 0; node < graph.nodes(); ++node) {
        const Span<Edge> edges = graph.edges_of(node);
        if (edges.empty()) {
            weight[node] = Weight::from_log(inputs.at(next_input++));
            continue;
        }
        // As in log-sum-exp, the terms are scaled by the largest exponent.
        double max_exponent = std::numeric_limits<double>::lowest();
        for (const Edge& edge : edges) {
            max_exponent =
                std::max(max_exponent, weight[edge.left].exponent + weight[edge.right].exponent);
        }
        double total = 0;
        double* const running = cumulative ? cumulative + graph.starts[node] : nullptr;
        for (int64_t k = 0; k < edges.size(); ++k) {
            const Weight& left = weight[edges[k].left];
            const Weight& right = weight[edges[k].right];
            const double scale = power_of_two(left.exponent + right.exponent - max_exponent);
            total += left.fraction * right.fraction * scale;
            if (running) running[k] = total;
        }
        // The last becomes exactly 1, so that every uniform number finds an edge.
        for (int64_t k = 0; running && k < edges.size(); ++k) running[k] /= total;
        weight[node] = Weight::normalised(total, max_exponent);
    }
    return all;
}

}  // namespace

std::vector<double> log_sums(const Graph& graph, const std::vector<double>& rates,
                             const std::vector<double>& inputs, const std::vector<Part>& parts) {
    const Bulk<Weight> all = weights(graph, rates, inputs, nullptr);
    std::vector<double> logs;
    logs.reserve(parts.size());
    for (const Part part : parts) logs.push_back(all.at(graph.slot(part)).log());
    return logs;
}

std::vector<uint32_t> counts_modulo(const Graph& graph, uint32_t modulus,
                                    const std::vector<uint32_t>& inputs) {
    // Two residues multiply to less than 2^64, and 2^31 residues add up to less than that.
    const auto reduced = [modulus](uint64_t n) { return n < modulus ? n : n % modulus; };
    Bulk<uint32_t> all(graph.slots());
    uint32_t* const count = all.data() + graph.slot(0);
    for (int32_t leaf = 0; leaf < graph.leaves.size(); ++leaf) {
        uint64_t product = 1;
        for (const int32_t position : graph.leaves[leaf]) {
            const Range& range = graph.ranges[position];
            product = reduced(product * reduced(range.upper - range.lower + 1));
        }
        count[~leaf] = static_cast<uint32_t>(product);
    }
    size_t next_input = 0;
    for (Part node = 0; node < graph.nodes(); ++node) {
        const Span<Edge> edges = graph.edges_of(node);
        uint64_t total = edges.empty() ? inputs.at(next_input++) : 0;
        for (const Edge& edge : edges)
            total += reduced(uint64_t{count[edge.left]} * count[edge.right]);
        count[node] = static_cast<uint32_t>(total % modulus);
    }
    std::vector<uint32_t> at_roots;
    at_roots.reserve(graph.roots.size());
    for (const Part root : graph.roots) at_roots.push_back(count[root]);
    return at_roots;
}

Chances chances(const Graph& graph, const std::vector<double>& rates) {
    Chances result{0, Bulk<double>(graph.edges.size())};
    const Bulk<Weight> all = weights(graph, rates, {}, result.cumulative.data());
    result.log_sum = all[graph.slot(graph.roots.at(0))].log();
    return result;
}

Moments moments(const Graph& graph, const std::vector<double>& rates) {
    const Bulk<Weight> all_weights = weights(graph, rates, {}, nullptr);
    const Weight* const weight = all_weights.data() + graph.slot(0);
    // The chance that a draw passes through each part flows down from the root. It is found by
    // products and quotients alone, so that a tiny one keeps its digits.
    Bulk<double> all_visits(graph.slots());
    double* const visits = all_visits.data() + graph.slot(0);
    visits[graph.roots.at(0)] = 1;
    for (Part node = graph.nodes() - 1; node >= 0; --node) {
        const double per_weight = visits[node] / weight[node].fraction;
        for (const Edge& edge : graph.edges_of(node)) {
            const Weight& left = weight[edge.left];
            const Weight& right = weight[edge.right];
            const double scale =
                power_of_two(left.exponent + right.exponent - weight[node].exponent);
            const double flow = per_weight * left.fraction * right.fraction * scale;
            visits[edge.left] += flow;
            visits[edge.right] += flow;
        }
    }
    std::vector<double> of_range(graph.ranges.size());
    for (int32_t leaf = 0; leaf < graph.leaves.size(); ++leaf) {
        for (const int32_t range : graph.leaves[leaf]) of_range[range] += visits[~leaf];
    }
    Moments result{weight[graph.roots[0]].log(), std::vector<double>(graph.variables)};
    for (size_t k = 0; k < of_range.size(); ++k) {
        const Range& range = graph.ranges[k];
        const double mean = geometric::mean(rates[range.variable], range.lower, range.upper);
        result.means[range.variable] += of_range[k] * mean;
    }
    return result;
}

}  // namespace truedraw
