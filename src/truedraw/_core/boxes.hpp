// Draws from disjoint boxes, with a product of truncated geometrics on each.
#pragma once

#include <cstdint>
#include <vector>

#include "computer.hpp"
#include "definitions.hpp"
#include "proposals.hpp"
#include "rows.hpp"

namespace truedraw {

// Boxes in the variables that have no definition. On each, the envelope q has ln q = rates . x +
// offset. The first four vectors are indexed by box, and then by such a variable.
struct BoxList {
    std::vector<double> lower;
    std::vector<double> upper;
    std::vector<double> rates;
    std::vector<double> means;    // under q; for a binary variable, the chance of a 1
    std::vector<double> offsets;  // by box
    std::vector<double> shares;   // cumulative shares of the mass, by box; the last is 1
};

class BoxSampler {
  public:
    // The target's weight is exp(c . x).
    BoxSampler(const Rows& rows, const std::vector<RowDefinition>& definitions,
               std::vector<double> c, BoxList boxes);

    int32_t variables() const { return rows_.variables(); }
    // Proposes until `wanted` points are accepted or `max_proposals` are made.
    Accepted accept(int64_t max_proposals, int64_t wanted, Random& random) const;

  private:
    double draw(size_t box, std::vector<int64_t>& point, Random& random) const;

    const Rows& rows_;
    Computer computer_;
    std::vector<double> c_;
    BoxList boxes_;
    std::vector<int32_t> drawn_;     // the variables with no definition
    std::vector<int32_t> computed_;  // the others, parents first
    int64_t draw_steps_ = 0;         // the cost of one `draw`
};

}  // namespace truedraw
