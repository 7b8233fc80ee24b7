// Disjoint sets, with path halving.
#pragma once

#include <cstdint>
#include <numeric>
#include <vector>

namespace truedraw {

class UnionFind {
  public:
    explicit UnionFind(int32_t size) : parent_(size) {
        std::iota(parent_.begin(), parent_.end(), 0);
    }

    int32_t root(int32_t member) {
        while (parent_[member] != member) {
            parent_[member] = parent_[parent_[member]];
            member = parent_[member];
        }
        return member;
    }

    // Puts the set whose root is `child` under the root `parent`. Equal roots change nothing.
    void attach(int32_t child, int32_t parent) { parent_[child] = parent; }

  private:
    std::vector<int32_t> parent_;
};

}  // namespace truedraw
