// The propagators of a network: for each operation, a way to remove values that no solution has.
//
// Each works from the domains alone, and keeps no state. None has to be complete, since a node
// whose arguments are all fixed is simply computed. A node is *open* if it is not fixed. All return
// false if they find that there is no solution.
#pragma once

#include <cstdint>
#include <vector>

#include "domains.hpp"
#include "network.hpp"

namespace truedraw {

class Filters {
  public:
    Filters(const Network& network, const Readers& readers, Domains& domains);

    // Narrows the node and its arguments. False if they have no solution.
    bool filter(int32_t node);

  private:
    int32_t argument(int32_t node, int64_t at) const { return network_.arguments[node][at].index; }

    bool sum(int32_t node);
    bool sum_terms(int32_t node, int64_t rise, int64_t fall);
    bool sum_by_values(int32_t node);
    bool sum_by_windows(Entry a, Entry b, Entry c, int64_t rest);
    bool member(int32_t node);
    bool product(int32_t node);
    bool factor(int32_t node, int32_t unknown, int32_t other);
    bool division(int32_t node);
    bool absolute(int32_t node);
    bool maximum(int32_t node);
    bool element(int32_t node);
    bool table(int32_t node);
    bool subtours(int32_t node);

    // If just one argument is open, and it is narrow, enforces arc consistency between it and the
    // node.
    bool by_values(int32_t node);
    // Arc consistency for `to` = function(`from`), where the function may have no value. It does
    // nothing if `from` is wide.
    template <typename Function>
    bool keep_pairs(int32_t from, int32_t to, Function function);
    bool keep_only(int32_t node, const std::vector<int64_t>& values);

    const Network& network_;
    const Readers& readers_;
    Domains& domains_;
    // Scratch space, kept to save allocations.
    std::vector<int64_t> values_;  // by node
    std::vector<int64_t> kept_;
    std::vector<int64_t> rows_;
    std::vector<uint8_t> marks_;
};

}  // namespace truedraw
