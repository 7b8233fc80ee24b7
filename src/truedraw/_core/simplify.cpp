#include "simplify.hpp"

#include <algorithm>
#include <tuple>

#include "formula.hpp"
#include "learner.hpp"
#include "oracle.hpp"
#include "resolution.hpp"

namespace truedraw {
namespace {

constexpr Allowance kQuick{0, 6};
constexpr Allowance kThorough{24, 10};
constexpr int64_t kThoroughRounds = 5;

// Assumes the negation of each literal in turn, and propagates. Drops the literals that are already
// false, and all after a conflict or a true one. True if the clause became shorter.
bool shorten(Clause& clause, Learner& learner) {
    const size_t size = clause.size();
    size_t kept = 0;
    learner.open_level();
    for (size_t at = 0; at < size; ++at) {
        const Lit lit = clause[at];
        if (learner.fails(lit)) continue;
        clause[kept++] = lit;
        if (learner.holds(lit) || at + 1 == size) break;
        learner.assign(negated(lit), Learner::kDecision);
        if (!learner.propagate()) break;
    }
    learner.backtrack(0);
    clause.resize(kept);
    return kept < size;
}

// Vivification (Piette and others, 2008): shortens each clause, with its commonest literals first.
// A literal whose negation fails by itself becomes a unit, so this probes too.
void vivify(Formula& formula) {
    Learner learner(formula.variables());
    std::vector<int32_t> uses(2 * static_cast<size_t>(formula.variables()));
    const int32_t count = formula.count();
    for (int32_t k = 0; k < count; ++k) {
        if (!formula.literals(k).empty()) learner.add(formula.literals(k));
        for (const Lit lit : formula.literals(k)) ++uses[lit];
    }
    const auto is_commoner = [&](Lit a, Lit b) {
        return std::tie(uses[a], a) > std::tie(uses[b], b);
    };
    Clause clause;
    for (int32_t k = 0; k < count && learner.work() < formula.work_left / 2; ++k) {
        if (!learner.propagate()) throw Infeasible();
        clause.assign(formula.literals(k).begin(), formula.literals(k).end());
        std::sort(clause.begin(), clause.end(), is_commoner);
        if (!shorten(clause, learner)) continue;
        std::sort(clause.begin(), clause.end());
        learner.add(span_of(clause));
        formula.remove(k);
        formula.add(clause);
    }
    formula.work_left -= learner.work();
    for (const Lit lit : learner.trail()) formula.set(lit);
    formula.propagate();
    formula.subsume();
}

// Drops the clauses that unit propagation on the others implies, the longest first. That can only
// narrow a tree decomposition. Those of two literals stay, for their propagation.
void sparsify(Formula& formula) {
    Learner learner(formula.variables());
    std::vector<std::tuple<int64_t, int32_t, Learner::Reason>> longest_first;
    for (int32_t k = 0; k < formula.count(); ++k) {
        const int64_t size = formula.literals(k).size();
        if (size == 0) continue;
        const Learner::Reason stored = learner.add(formula.literals(k));
        if (size > 2) longest_first.emplace_back(-size, k, stored);
    }
    std::sort(longest_first.begin(), longest_first.end());
    for (const auto& [size, k, stored] : longest_first) {
        if (learner.work() > formula.work_left / 2) break;
        learner.drop(stored);
        learner.open_level();
        for (const Lit lit : formula.literals(k)) learner.assign(negated(lit), Learner::kDecision);
        const bool is_implied = !learner.propagate();
        learner.backtrack(0);
        if (is_implied) {
            formula.remove(k);
        } else {
            learner.add(formula.literals(k));
        }
    }
    formula.work_left -= learner.work();
}

// Finds the backbone, the literals that always hold, and then those that a clause can do without.
void ask_oracle(Formula& formula) {
    Oracle oracle(formula.clauses(), formula.variables());
    const int64_t max_work = formula.work_left / 2;
    for (Lit lit = 0; lit < 2 * formula.variables() && oracle.work() < max_work; ++lit) {
        if (!formula.uses(lit).empty() && oracle.implies({lit})) formula.set(lit);
    }
    formula.propagate();
    Clause shorter;
    for (int32_t k = 0; k < formula.count() && oracle.work() < max_work; ++k) {
        // Clauses of two literals are left alone. Strengthening empties clause k, and ends this
        // loop.
        for (int64_t at = 0; formula.literals(k).size() > std::max<int64_t>(at, 2); ++at) {
            if (oracle.work() >= max_work) break;
            shorter.assign(formula.literals(k).begin(), formula.literals(k).end());
            shorter.erase(shorter.begin() + at);
            if (oracle.implies(shorter)) formula.strengthen(k, formula.literals(k)[at]);
        }
    }
    formula.work_left -= oracle.work();
    formula.propagate();
    formula.subsume();
}

}  // namespace

Rows simplified(const Rows& rows, int32_t kept, bool is_thorough, int64_t max_work) {
    const Constraints constraints(rows);
    std::vector<uint8_t> is_frozen(rows.variables());
    for (int32_t variable = 0; variable < rows.variables(); ++variable) {
        is_frozen[variable] = variable < kept || !constraints.others.by_column[variable].empty();
    }
    Formula formula(constraints.clauses, rows.variables(), max_work);
    eliminate(formula, is_frozen, kQuick);
    vivify(formula);
    eliminate(formula, is_frozen, kQuick);
    for (int64_t round = 1; is_thorough && round <= kThoroughRounds; ++round) {
        if (round == 2) ask_oracle(formula);
        sparsify(formula);
        eliminate(formula, is_frozen,
                  {kThorough.growth * round / kThoroughRounds, kThorough.longest});
        vivify(formula);
    }
    if (is_thorough) sparsify(formula);
    Lists<Lit> clauses = formula.clauses();
    for (Lit lit = 0; lit < 2 * rows.variables(); ++lit) {
        if (formula.holds(lit) && is_frozen[variable_of(lit)]) clauses.append(Clause{lit});
    }
    return as_rows(clauses, constraints.others);
}

}  // namespace truedraw
