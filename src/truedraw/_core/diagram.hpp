// Draws points from a weighted graph, whichever compiler built it, and rejects those that break a
// relaxed row.
#pragma once

#include <cstdint>
#include <vector>

#include "graph.hpp"
#include "proposals.hpp"
#include "random.hpp"
#include "screen.hpp"
#include "sums.hpp"

namespace truedraw {

class Diagram {
  public:
    // The graph's points, weighted by exp(rates . x). `rates` includes the tilt of `relaxed`.
    Diagram(const Graph& graph, std::vector<double> rates, const Rows& rows,
            const Relaxed& relaxed);

    double log_sum() const { return chances_.log_sum; }
    int32_t variables() const { return graph_.variables; }
    double screen_breadth() const { return screen_.breadth(); }
    // ln of the weight of every part, by slot.
    std::vector<double> log_sums() const;

    // Proposes until `wanted` points are accepted or `max_proposals` are made.
    Accepted accept(int64_t max_proposals, int64_t wanted, Random& random) const;
    // Adds a draw from each of `parts` to `point`, whatever rows that breaks. It empties `parts`.
    void expand(std::vector<Part>& parts, double* point, Random& random) const;

  private:
    // One proposal on its way down a graph of tables. It picks an option at each choice, and only
    // if it is accepted are the options expanded to a point.
    struct Walk {
        Part part = kZeros;  // the next to visit
        uint32_t edge = 0;   // of that part: its first, and then the one chosen
        uint32_t edge_count = 0;
        bool broken = false;        // it has broken a row
        std::vector<Part> waiting;  // joins to visit later
        std::vector<Part> chosen;   // the option taken at each choice so far
        Screen::Draw draw;
    };

    uint32_t choose(uint32_t edge, uint32_t count, Random& random) const;
    void take(Part option, Walk& walk) const;
    bool reach_join(Walk& walk) const;
    void walk_together(std::vector<Walk>& walks, Random& random) const;

    const Graph& graph_;
    std::vector<double> rates_;
    Chances chances_;
    Screen screen_;
    bool exact_;  // no row is relaxed
};

}  // namespace truedraw
