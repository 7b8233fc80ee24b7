// Clauses that are being rewritten, with the list of those that use each literal.
#pragma once

#include <cstdint>
#include <vector>

#include "clauses.hpp"

namespace truedraw {

using Clause = std::vector<Lit>;

// Each clause is sorted, and has two literals or more. Its methods throw Infeasible on a proof.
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
    const std::vector<int32_t>& uses(Lit lit);
    bool holds(Lit lit) const { return values_[lit] > 0; }
    // Without the units.
    Lists<Lit> clauses() const;

    // Units wait for `propagate`. The literals must not be those of a stored clause.
    void add(Span<Lit> clause);
    void add(const Clause& clause) { add(span_of(clause)); }
    void remove(int32_t k);
    void strengthen(int32_t k, Lit needless);
    void set(Lit lit);
    void propagate();
    // Lets each new clause remove or shorten others.
    void subsume();
    // The variables that have lost a clause since the last call.
    std::vector<int32_t> take_touched();

    int64_t work_left;

  private:
    struct Stored {
        int64_t start;
        int32_t size;
        int32_t failed;      // literals that the present `propagate` has found false
        uint32_t signature;  // a bit for each variable, modulo 32
    };

    void subsume_by(int32_t k);

    std::vector<int8_t> values_;
    std::vector<std::vector<int32_t>> uses_;  // with some that are removed
    std::vector<uint8_t> is_touched_;
    std::vector<uint8_t> marks_;
    std::vector<Lit> arena_;
    std::vector<Stored> clauses_;
    std::vector<Lit> units_;
    std::vector<int32_t> fresh_;
    std::vector<int32_t> touched_;
    Clause shorter_;
};

}  // namespace truedraw
