// Draws assignments under Huber and Law's bound on the permanent: persons choose places in turn.
//
// engine/envelopes/matching.py derives the bound, and computes the tables.
#pragma once

#include <cstdint>
#include <vector>

#include "proposals.hpp"
#include "rows.hpp"
#include "screen.hpp"

namespace truedraw {

// Square tables, with a row for each person and a column for each place. With F the free places, a
// person takes place p with chance shares[p] * exp(sum of shrinks over F). The chance that remains
// is a rejection.
struct Places {
    int32_t size;
    std::vector<int32_t> variables;  // that is 1 if the person takes the place; negative if none
    std::vector<double> shares;
    std::vector<double> shrinks;
};

class Matching {
  public:
    Matching(Places places, const Rows& rows, const Relaxed& relaxed);

    int32_t variables() const { return variables_; }
    // Proposes until `wanted` points are accepted or `max_proposals` are made.
    Accepted accept(int64_t max_proposals, int64_t wanted, Random& random) const;
    // Given the places `taken` by the first persons, draws those of the others, whatever rows that
    // breaks. Returns them all, or nothing after a rejection.
    std::vector<int32_t> complete(std::vector<int32_t> taken, Random& random) const;

  private:
    int32_t choose(size_t person, std::vector<int32_t>& free, Random& random) const;

    Places places_;
    int32_t variables_;
    Screen screen_;
};

}  // namespace truedraw
