#include "oracle.hpp"

#include <algorithm>

#include "hashing.hpp"

namespace truedraw {
namespace {

constexpr int64_t kMaxConflicts = 300;  // for each question

}  // namespace

Oracle::Oracle(const Lists<Lit>& clauses, int32_t variables)
    : solver_(variables),
      holds_in_(2 * static_cast<size_t>(variables)),
      random_({mix(1), mix(2), mix(3), mix(4)}) {
    for (int32_t k = 0; k < clauses.size(); ++k)
        solver_.add({clauses[k].begin(), clauses[k].end()});
}

bool Oracle::implies(const std::vector<Lit>& clause) {
    denied_.clear();
    std::transform(clause.begin(), clause.end(), std::back_inserter(denied_), negated);
    work_ += static_cast<int64_t>(clause.size());
    for (size_t word = 0; word < kWords && !clause.empty(); ++word) {
        uint64_t breaking = ~uint64_t{0};
        for (const Lit lit : denied_) breaking &= holds_in_[lit][word];
        if (breaking != 0) return false;
    }
    const std::optional<bool> can_break = solver_.solve(denied_, kMaxConflicts);
    if (can_break == true) remember_solution();
    if (can_break == false) solver_.add(clause);
    return can_break == false;
}

void Oracle::remember_solution() {
    const size_t word = solutions_ / 64 % kWords;
    const uint64_t bit = uint64_t{1} << (solutions_++ % 64);
    const auto variables = static_cast<int32_t>(holds_in_.size() / 2);
    for (int32_t variable = 0; variable < variables; ++variable) {
        const Lit lit = literal(variable, solver_.value(variable));
        holds_in_[lit][word] |= bit;
        holds_in_[negated(lit)][word] &= ~bit;
        // So that the next solution differs in more than it must.
        if (random_.pick(4) == 0) solver_.prefer(negated(lit));
    }
    work_ += variables;
}

}  // namespace truedraw
