// Proves that a few rows leave a variable at most one value, whatever the others are.
#pragma once

#include <cstdint>
#include <vector>

#include "rows.hpp"

namespace truedraw {

// True only with a proof; false also when none was found.
bool single_valued(const Rows& rows, int32_t variable, const std::vector<Side>& sides);

// Marks in `known`, in turn, each variable that its rows over known ones determine.
class Determiner {
  public:
    Determiner(const Rows& rows, std::vector<uint8_t>& known);

    // Takes one more variable as known. Returns it, and those that follow.
    std::vector<int32_t> mark(int32_t variable);

  private:
    bool is_pinned(int32_t variable) const;
    void learn(int32_t variable);
    void follow_up(std::vector<int32_t>& found);

    const Rows& rows_;
    std::vector<uint8_t>& known_;
    std::vector<int32_t> unknown_in_;  // by row
    std::vector<int32_t> waiting_;
    std::vector<uint8_t> is_waiting_;
};

}  // namespace truedraw
