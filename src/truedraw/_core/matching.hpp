// Draws assignments under Huber and Law's bound: persons choose their places in turn.
#pragma once

#include <cstdint>
#include <vector>

#include "proposals.hpp"
#include "rows.hpp"
#include "screen.hpp"

namespace truedraw {

// Square tables, person after person. With F the free places, a person takes place p with chance
// shares[p] * exp(sum of shrinks over F); the chance that remains is a rejection.
struct Places {
    int32_t size;
    std::vector<int32_t> variables;  // negative where there is none
    std::vector<double> shares;
    std::vector<double> shrinks;
};

class Matching {
  public:
    Matching(Places places, const Rows& rows, const Relaxed& relaxed);

    int32_t variables() const { return variables_; }
    // Proposes until `wanted` points are accepted or `most` are proposed.
    Accepted accept(int64_t most, int64_t wanted, Random& random) const;
    // Lets the other persons choose, whatever rows that breaks. Empty after a rejection.
    std::vector<int32_t> complete(std::vector<int32_t> taken, Random& random) const;

  private:
    int32_t choose(size_t person, std::vector<int32_t>& free, Random& random) const;

    Places places_;
    int32_t variables_;
    Screen screen_;
};

}  // namespace truedraw
