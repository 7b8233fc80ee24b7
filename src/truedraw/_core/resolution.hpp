// Bounded variable elimination (Een and Biere, 2005). Replacing a variable's clauses by their
// resolvents keeps just those assignments of the other variables that extend to it.
#pragma once

#include <cstdint>
#include <vector>

#include "formula.hpp"

namespace truedraw {

struct Allowance {
    int64_t growth;   // the most clauses that eliminating one variable may add, net
    int64_t longest;  // the most literals in a resolvent
};

// Eliminates the variables that are not frozen and that fit the allowance, those with the fewest
// pairs of clauses first.
void eliminate(Formula& formula, const std::vector<uint8_t>& is_frozen, Allowance allowance);

}  // namespace truedraw
