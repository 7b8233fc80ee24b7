// Bounded variable elimination (Een and Biere, 2005). Replacing a variable's clauses by their
// resolvents keeps just those assignments of the other variables that extend to it.
#pragma once

#include <cstdint>
#include <vector>

#include "formula.hpp"

namespace truedraw {

struct Allowance {
    int64_t growth;   // clauses that one variable may add
    int64_t longest;  // literals of a resolvent
};

// Of the variables that are not frozen, those with the fewest pairs of clauses first.
void eliminate(Formula& formula, const std::vector<uint8_t>& is_frozen, Allowance allowance);

}  // namespace truedraw
