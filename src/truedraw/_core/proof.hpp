// Proves that a few rows leave a variable at most one value, whatever the others are.
#pragma once

#include <cstdint>
#include <vector>

#include "rows.hpp"

namespace truedraw {

// Whether the sides leave the variable at most one value. False also if no proof was found.
bool single_valued(const Rows& rows, int32_t variable, const std::vector<Side>& sides);

// Extends `known` to a fixed point: a variable is marked if its rows whose other variables are all
// known determine it. The constructor does this for the variables that are known at the start.
class Determiner {
  public:
    Determiner(const Rows& rows, std::vector<uint8_t>& known);

    // Takes one more variable as known. Returns it, and those that follow.
    std::vector<int32_t> mark(int32_t variable);

  private:
    bool is_pinned(int32_t variable) const;
    void set_known(int32_t variable);
    void drain_queue(std::vector<int32_t>& found);

    const Rows& rows_;
    std::vector<uint8_t>& known_;
    std::vector<int32_t> unknown_in_;  // by row: how many of its variables are not known
    std::vector<int32_t> waiting_;
    std::vector<uint8_t> is_waiting_;
};

}  // namespace truedraw
