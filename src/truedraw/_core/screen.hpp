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
    // Each of `options` lists the variables that it makes nonzero, with their values. Each of
    // `choices` lists positions in `options`.
    Screen(const Rows& rows, const Relaxed& relaxed, const Lists<Entry>& options,
           const Lists<int32_t>& choices);

    struct Draw {
        std::vector<uint64_t> used;  // the slack used so far, packed as in fields.hpp
        double log_ratio = 0;        // ln of target over envelope, once every choice is made
    };

    void begin(Draw& draw) const {
        draw.used = start_;
        draw.log_ratio = min_log_ratio_;
    }

    // False if the option breaks a row.
    bool take(int64_t option, Draw& draw) const {
        uint64_t broken = 0;
        for (const Use& use : uses_[option]) {
            draw.used[use.word] += use.amount;
            broken |= draw.used[use.word] & use.guards;
        }
        draw.log_ratio += gains_[option];
        return broken == 0;
    }

    // False if some row cannot hold whatever is chosen.
    bool possible() const { return possible_; }
    // The words that an option touches, on average.
    double breadth() const { return static_cast<double>(uses_.items.size()) / (uses_.size() + 1); }

  private:
    // What an option adds to one word of `Draw::used`. A guard comes on when its side is overspent.
    struct Use {
        int64_t word;
        uint64_t amount;
        uint64_t guards;
    };

    std::vector<uint64_t> start_;
    Lists<Use> uses_;            // by option
    std::vector<double> gains_;  // by option: what it adds to `Draw::log_ratio`
    double min_log_ratio_ = 0;
    bool possible_ = true;
};

}  // namespace truedraw
