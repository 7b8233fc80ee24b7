#include "diagram.hpp"

#include <algorithm>
#include <numeric>
#include <stdexcept>
#include <utility>

#include "geometric.hpp"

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

inline const Edge& Diagram::choose(Part node, Random& random) const {
    uint32_t edge = graph_.starts[node];
    uint32_t count = graph_.starts[node + 1] - edge;
    const double height = random.uniform();
    // Bisection without branches, whose outcomes a processor could not guess.
    while (count > 1) {
        const uint32_t half = count / 2;
        edge += half * static_cast<uint32_t>(chances_.cumulative[edge + half - 1] <= height);
        count -= half;
    }
    return graph_.edges[edge];
}

void Diagram::expand(std::vector<Part>& parts, double* point, Random& random) const {
    while (!parts.empty()) {
        Part part = parts.back();
        parts.pop_back();
        while (part >= 0) {
            const Edge& edge = choose(part, random);
            parts.push_back(edge.right);
            part = edge.left;
        }
        for (const int32_t position : graph_.leaves[~part]) {
            const auto& [variable, lower, upper] = graph_.ranges[position];
            const int64_t value = geometric::draw(rates_[variable], lower, upper, random);
            point[variable] = static_cast<double>(value);
        }
    }
}

// Walks the joins, and collects the option taken at each choice. False at the first broken row.
inline bool Diagram::walk(std::vector<Part>& waiting, std::vector<Part>& chosen, Screen::Draw& draw,
                          Random& random, int64_t& steps) const {
    const auto take = [&](Part option) {
        ++steps;
        chosen.push_back(option);
        return screen_.take(graph_.slot(option), draw);
    };
    while (!waiting.empty()) {
        Part part = waiting.back();
        waiting.pop_back();
        while (part >= graph_.first_join) {
            const Edge& edge = choose(part, random);
            if (edge.right >= graph_.first_join) {
                waiting.push_back(edge.right);
            } else if (!take(edge.right)) {
                return false;
            }
            part = edge.left;
        }
        if (!take(part)) return false;
    }
    return true;
}

Accepted Diagram::accept(int64_t most, int64_t wanted, Random& random) const {
    Accepted accepted;
    if (exact_) accepted.points.reserve(std::min(most, wanted) * variables());
    std::vector<Part> waiting;
    std::vector<Part> chosen;
    Screen::Draw draw;
    for (; accepted.proposed < most && accepted.count < wanted; ++accepted.proposed) {
        waiting.assign(1, graph_.roots[0]);
        if (exact_) {
            expand(waiting, accepted.add(variables()), random);
            continue;
        }
        chosen.clear();
        screen_.begin(draw);
        if (!screen_.possible() || !walk(waiting, chosen, draw, random, accepted.steps)) continue;
        if (keep(draw.excess, random)) expand(chosen, accepted.add(variables()), random);
    }
    return accepted;
}

}  // namespace truedraw
