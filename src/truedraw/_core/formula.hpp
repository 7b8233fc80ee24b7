// Clauses that are being rewritten, with the list of those that use each literal.
#pragma once

#include <cstdint>
#include <vector>

#include "clauses.hpp"

namespace truedraw {

using Clause = std::vector<Lit>;

// Each clause is sorted, and has two literals or more. Methods throw Infeasible if they derive the
// empty clause.
class Formula {
  public:
    Formula(const Lists<Lit>& clauses, int32_t variables, int64_t work);

    int32_t variables() const { return static_cast<int32_t>(is_touched_.size()); }
    // A clause keeps its number. Once it is removed, it has no literals.
    int32_t count() const { return static_cast<int32_t>(clauses_.size()); }
    Span<Lit> literals(int32_t k) const {
        const Lit* const first = arena_.data() + clauses_[k].start;
        return {first, first + clauses_[k].size};
    }
    // The clauses that have the literal.
    const std::vector<int32_t>& uses(Lit lit);
    bool holds(Lit lit) const { return values_[lit] > 0; }
    // Without the units.
    Lists<Lit> clauses() const;

    // Units wait for `propagate`. The literals must not be those of a stored clause.
    void add(Span<Lit> clause);
    void add(const Clause& clause) { add(span_of(clause)); }
    void remove(int32_t k);
    // Replaces clause k by a new one without that literal.
    void strengthen(int32_t k, Lit needless);
    void set(Lit lit);
    void propagate();
    // Subsumption and self-subsuming resolution: each new clause removes or shortens others.
    void subsume();
    // The variables that have lost a clause since the last call.
    std::vector<int32_t> take_touched();

    int64_t work_left;  // the budget, shared by all who rewrite the formula

  private:
    struct Stored {
        int64_t start;
        int32_t size;
        int32_t failed;      // literals that the present `propagate` has found false
        uint32_t signature;  // a bit for each variable, modulo 32
    };

    void subsume_by(int32_t k);

    std::vector<int8_t> values_;              // by literal: 1 true, -1 false, 0 not set
    std::vector<std::vector<int32_t>> uses_;  // by literal; removed clauses are dropped lazily
    std::vector<uint8_t> is_touched_;
    std::vector<uint8_t> marks_;
    std::vector<Lit> arena_;
    std::vector<Stored> clauses_;
    std::vector<Lit> units_;      // set, but not yet propagated
    std::vector<int32_t> fresh_;  // clauses that `subsume` has not tried yet
    std::vector<int32_t> touched_;
    Clause shorter_;
};

}  // namespace truedraw
