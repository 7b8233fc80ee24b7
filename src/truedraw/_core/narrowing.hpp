// A shuffle under requirements: its choices are drawn from the values that propagation leaves.
#pragma once

#include <cstdint>
#include <vector>

#include "network.hpp"
#include "requirement.hpp"
#include "shuffle.hpp"

namespace truedraw {

class NarrowedShuffle {
  public:
    // The terms are in the program's variables. Throws Infeasible if it notices that no solution
    // meets the requirements.
    NarrowedShuffle(const Shuffle& shuffle, const std::vector<Requirement>& requirements);
    NarrowedShuffle(const NarrowedShuffle&) = delete;
    NarrowedShuffle& operator=(const NarrowedShuffle&) = delete;

    int32_t variables() const { return shuffle_.variables(); }
    Accepted accept(int64_t max_proposals, int64_t wanted, Random& random) const {
        return shuffle_.accept(max_proposals, wanted, random);
    }

  private:
    Network network_;
    std::vector<int32_t> required_;  // its nodes whose domains state the requirements
    Shuffle shuffle_;
};

}  // namespace truedraw
