// Draws from disjoint boxes, with a product of truncated geometrics on each.
#pragma once

#include <cstdint>
#include <vector>

#include "computer.hpp"
#include "definitions.hpp"
#include "proposals.hpp"
#include "rows.hpp"

namespace truedraw {

// The ranges of the variables with no definition, box after box, with ln q = rates . x + offset.
struct BoxList {
    std::vector<double> lower;
    std::vector<double> upper;
    std::vector<double> rates;
    std::vector<double> means;
    std::vector<double> offsets;
    std::vector<double> shares;  // of the mass, for each box and those before it; the last is 1
};

class BoxSampler {
  public:
    // The target's weight is exp(c . x).
    BoxSampler(const Rows& rows, const std::vector<RowDefinition>& definitions,
               std::vector<double> c, BoxList boxes);

    int32_t variables() const { return rows_.variables(); }
    // Proposes until `wanted` points are accepted or `most` are proposed.
    Accepted accept(int64_t most, int64_t wanted, Random& random) const;

  private:
    double draw(size_t box, std::vector<int64_t>& point, Random& random) const;

    const Rows& rows_;
    Computer computer_;
    std::vector<double> c_;
    BoxList boxes_;
    std::vector<int32_t> drawn_;
    std::vector<int32_t> computed_;  // parents first
    int64_t draw_steps_ = 0;
};

}  // namespace truedraw
