#include "diagram.hpp"

#include <algorithm>
#include <numeric>
#include <stdexcept>
#include <utility>

#include "geometric.hpp"
#include "hashing.hpp"

namespace truedraw {
namespace {

// The screen's options are the parts before the first join, numbered by their slots.
Screen screen_of(const Graph& graph, const Rows& rows, const Relaxed& relaxed) {
    Lists<Entry> options;
    Lists<int32_t> choices;
    if (relaxed.rows.empty()) return {rows, relaxed, options, choices};
    if (graph.choices.size() == 0) throw std::invalid_argument("only tables can relax rows");
    for (Part part = -graph.leaves.size(); part < graph.first_join; ++part) {
        graph.first_derivation(part, [&](const Range& range) {
            options.items.push_back({static_cast<int32_t>(range.variable), range.lower});
        });
        options.close();
    }
    choices.starts = graph.choices.starts;
    for (const Part part : graph.choices.items) {
        choices.items.push_back(static_cast<int32_t>(graph.slot(part)));
    }
    return {rows, relaxed, options, choices};
}

}  // namespace

Diagram::Diagram(const Graph& graph, std::vector<double> rates, const Rows& rows,
                 const Relaxed& relaxed)
    : graph_(graph),
      rates_(std::move(rates)),
      chances_(chances(graph, rates_)),
      screen_(screen_of(graph, rows, relaxed)),
      exact_(relaxed.rows.empty()) {}

std::vector<double> Diagram::log_sums() const {
    std::vector<Part> parts(graph_.slots());
    std::iota(parts.begin(), parts.end(), -graph_.leaves.size());
    return truedraw::log_sums(graph_, rates_, {}, parts);
}

// Draws one of the `count` edges of a node, of which `edge` is the first. It inverts their
// cumulative chances: by bisection down to a few edges, and then by counting.
inline uint32_t Diagram::choose(uint32_t edge, uint32_t count, Random& random) const {
    const double height = random.uniform();
    const double* const cumulative = chances_.cumulative.data();
    constexpr uint32_t kMaxCounted = 16;
    while (count > kMaxCounted) {
        const uint32_t half = count / 2;
        if (cumulative[edge + half - 1] <= height) edge += half;
        count -= half;
    }
    // Counting has no branch to mispredict, and no load that waits for another.
    uint32_t passed = 0;
    for (uint32_t k = 0; k + 1 < count; ++k) passed += cumulative[edge + k] <= height ? 1 : 0;
    return edge + passed;
}

void Diagram::expand(std::vector<Part>& parts, double* point, Random& random) const {
    const auto draw_leaf = [&](Part leaf) {
        for (const int32_t position : graph_.leaves[~leaf]) {
            const auto& [variable, lower, upper] = graph_.ranges[position];
            const int64_t value = geometric::draw(rates_[variable], lower, upper, random);
            point[variable] = static_cast<double>(value);
        }
    };
    while (!parts.empty()) {
        Part part = parts.back();
        parts.pop_back();
        while (part >= 0) {
            const uint32_t first = graph_.starts[part];
            const Edge& edge = graph_.edges[choose(first, graph_.starts[part + 1] - first, random)];
            if (edge.right >= 0) {
                parts.push_back(edge.right);
            } else {
                draw_leaf(edge.right);
            }
            part = edge.left;
        }
        draw_leaf(part);
    }
}

inline void Diagram::take(Part option, Walk& walk) const {
    walk.chosen.push_back(option);
    walk.broken |= !screen_.take(graph_.slot(option), walk.draw);
}

// Moves the walk on to its next join. False if it has ended, at a broken row or with every choice
// made.
inline bool Diagram::reach_join(Walk& walk) const {
    if (walk.part < graph_.first_join) {
        take(walk.part, walk);
        if (walk.waiting.empty()) return false;
        walk.part = walk.waiting.back();
        walk.waiting.pop_back();
    }
    prefetch(&graph_.starts[walk.part]);
    return !walk.broken;
}

// Runs all walks to their ends. Each step is likely a cache miss, so the walks go in lockstep and
// prefetch, which overlaps their waits.
void Diagram::walk_together(std::vector<Walk>& walks, Random& random) const {
    std::vector<Walk*> active;
    for (Walk& walk : walks) {
        walk.part = graph_.roots[0];
        walk.broken = !screen_.possible();
        walk.waiting.clear();
        walk.chosen.clear();
        screen_.begin(walk.draw);
        if (reach_join(walk)) active.push_back(&walk);
    }
    while (!active.empty()) {
        for (Walk* const walk : active) {
            walk->edge = graph_.starts[walk->part];
            walk->edge_count = graph_.starts[walk->part + 1] - walk->edge;
            for (const uint32_t edge : {walk->edge, walk->edge + walk->edge_count - 1}) {
                prefetch(&chances_.cumulative[edge]);
                prefetch(&graph_.edges[edge]);
            }
        }
        size_t kept = 0;
        for (Walk* const walk : active) {
            const Edge edge = graph_.edges[choose(walk->edge, walk->edge_count, random)];
            if (edge.right >= graph_.first_join) {
                walk->waiting.push_back(edge.right);
            } else {
                take(edge.right, *walk);
            }
            walk->part = edge.left;
            active[kept] = walk;
            kept += reach_join(*walk) ? 1 : 0;
        }
        active.resize(kept);
    }
}

Accepted Diagram::accept(int64_t max_proposals, int64_t wanted, Random& random) const {
    constexpr int64_t kMaxWalks = 48;
    Accepted accepted;
    accepted.points.reserve(std::min(max_proposals, wanted) * variables());
    if (exact_) {
        accepted.proposed = std::min(max_proposals, wanted);
        for (std::vector<Part> parts; accepted.count < accepted.proposed;) {
            parts = graph_.roots;
            expand(parts, accepted.add(variables()), random);
        }
        return accepted;
    }
    std::vector<Walk> walks;
    while (accepted.proposed < max_proposals && accepted.count < wanted) {
        // Few walks while few points are wanted, and more as the proposals so far mount up.
        const int64_t batch = std::max(wanted - accepted.count, accepted.proposed);
        walks.resize(std::min({kMaxWalks, max_proposals - accepted.proposed, batch}));
        walk_together(walks, random);
        // Walks are judged in a fixed order. The order in which they end would bias the draws.
        for (Walk& walk : walks) {
            if (accepted.count == wanted) break;
            ++accepted.proposed;
            accepted.steps += static_cast<int64_t>(walk.chosen.size());
            if (walk.broken || !keep(walk.draw.log_ratio, random)) continue;
            expand(walk.chosen, accepted.add(variables()), random);
        }
    }
    return accepted;
}

}  // namespace truedraw
