// Tests a draw against the rows that its envelope left out, one choice at a time.
//
// A draw takes one option from each choice. Compared with the choice's best option for a side of a
// row, each option uses up some of that side's slack, and never gives any back. So a draw can stop
// as soon as any slack is overspent.
#pragma once

#include <cstdint>
#include <vector>

#include "rows.hpp"

namespace truedraw {

// Rows that an envelope does not enforce, with multipliers >= 0 for their two sides. On the points
// that satisfy them, the envelope is the target times exp(sum of multiplier * slack).
struct Relaxed {
    std::vector<int32_t> rows;
    std::vector<double> of_high;
    std::vector<double> of_low;
};

class Screen {
  public:
    // `options` has the value of each nonzero variable; `choices` lists positions in it.
    Screen(const Rows& rows, const Relaxed& relaxed, const Lists<Entry>& options,
           const Lists<int32_t>& choices);

    struct Draw {
        std::vector<uint64_t> used;
        double excess = 0;  // ln of target over envelope, once every choice is made
    };

    void begin(Draw& draw) const {
        draw.used = start_;
        draw.excess = least_excess_;
    }

    // False if the option breaks a row.
    bool take(int64_t option, Draw& draw) const {
        uint64_t broken = 0;
        for (const Use& use : uses_[option]) {
            draw.used[use.word] += use.amount;
            broken |= draw.used[use.word] & use.guards;
        }
        draw.excess += gains_[option];
        return broken == 0;
    }

    // False if some row cannot hold whatever is chosen.
    bool possible() const { return possible_; }
    // The words that an option touches, on average.
    double breadth() const { return static_cast<double>(uses_.items.size()) / (uses_.size() + 1); }

  private:
    struct Use {
        int64_t word;
        uint64_t amount;
        uint64_t guards;
    };

    std::vector<uint64_t> start_;
    Lists<Use> uses_;
    std::vector<double> gains_;
    double least_excess_ = 0;
    bool possible_ = true;
};

}  // namespace truedraw
