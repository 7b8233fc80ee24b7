// Unit propagation by watched literals, and clauses learned from conflicts at the first unique
// implication point (Moskewicz and others, 2001). Every learned clause follows from the given ones.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "clauses.hpp"

namespace truedraw {

class Learner {
  public:
    // Why a literal holds: a clause if 0 or more, kDecision, or `outside(cause)` for a cause that
    // the caller numbers and can explain, such as a row.
    using Reason = int32_t;
    static constexpr Reason kDecision = -1;
    static constexpr Lit kConflict = -1;  // in place of an implied literal
    static Reason outside(int32_t cause) { return -2 - cause; }

    // Appends the false literals through which an outside cause implied a literal, or failed if
    // `implied` is kConflict. False if no clause can express that.
    using Explain = std::function<bool(int32_t cause, Lit implied, std::vector<Lit>& literals)>;

    explicit Learner(int32_t variables, Explain explain = {});

    bool holds(Lit lit) const { return values_[lit] > 0; }
    bool fails(Lit lit) const { return values_[lit] < 0; }
    bool is_set(int32_t variable) const { return values_[literal(variable, true)] != 0; }
    const std::vector<Lit>& trail() const { return trail_; }
    int32_t place(int32_t variable) const { return causes_[variable].place; }
    int32_t level() const { return static_cast<int32_t>(level_starts_.size()); }
    // The place on the trail where a level begins, or would.
    size_t level_start(int32_t of_level) const {
        return of_level == 0 ? 0 : of_level > level() ? trail_.size() : level_starts_[of_level - 1];
    }
    bool has_learned() const { return conflicts_ > 0; }
    int64_t work() const { return work_; }
    int64_t bytes() const;

    // At level 0. Returns the clause's number, or kDecision if it need not be stored.
    Reason add(Span<Lit> clause);
    // At level 0: takes a stored clause out of propagation.
    void drop(int32_t clause);
    void open_level() { level_starts_.push_back(static_cast<int32_t>(trail_.size())); }
    // The literal's variable must not be set.
    void assign(Lit lit, Reason reason);
    // False on a conflict.
    bool propagate();
    void note_conflict(Reason reason) { conflict_ = reason; }
    // Learns a clause from the last conflict. False at level 0, or if a cause could not be
    // explained.
    bool learn();
    // The variables that the last `learn` went through.
    const std::vector<int32_t>& involved() const { return involved_; }
    // The last learned clause implies a literal from this level on.
    int32_t asserting_level() const { return recent_.back().level; }
    // After backtracking to that level or further: assigns that literal, if it is still implied.
    void assert_latest();
    // For a search that steps back one level at a time: assigns what the latest learned clauses and
    // units imply, which their watches would miss. False on a conflict.
    bool assert_learned();
    void backtrack(int32_t level);

  private:
    struct Cause {
        Reason reason;
        int32_t level;
        int32_t place;  // on the trail
    };
    struct Watch {
        Lit blocker;     // another literal of the clause: while it holds, the clause is not read
        int32_t clause;  // ~clause if it has two literals, for which the blocker says it all
    };
    // A learned clause whose literals but one are false from `level` on.
    struct Asserting {
        Lit lit;
        int32_t clause;
        int32_t level;
    };

    // In `arena_`, a clause is its size, its glue, and its literals. The first two are watched. A
    // clause's number is its offset there.
    int32_t size_of(int32_t clause) const { return arena_[clause]; }
    int32_t& glue_of(int32_t clause) { return arena_[clause + 1]; }
    Lit* literals_of(int32_t clause) { return arena_.data() + clause + 2; }

    int32_t store(const std::vector<Lit>& literals, int32_t glue);
    void watch(int32_t clause);
    bool visit_watches(Lit falsified);
    bool antecedents(Reason reason, Lit implied, std::vector<Lit>& literals);
    bool is_implied_by_learned(Lit lit, int32_t depth);
    void keep_learned();
    void forget_half();

    Explain explain_;
    std::vector<int8_t> values_;  // by literal: 1 true, -1 false, 0 not set
    std::vector<Cause> causes_;   // by variable
    std::vector<Lit> trail_;
    std::vector<int32_t> level_starts_;
    size_t propagated_ = 0;
    std::vector<int32_t> arena_;
    std::vector<std::vector<Watch>> watches_;
    bool is_alive_ = true;  // until the clauses are known to have no solution
    int64_t work_ = 0;

    Reason conflict_ = kDecision;
    int64_t conflicts_ = 0;
    int64_t next_forgetting_;   // the number of conflicts at which `forget_half` is due
    std::vector<Lit> learned_;  // the clause being learned, with its asserting literal first
    std::vector<Lit> scratch_;
    std::vector<uint8_t> marks_;  // by variable: 0, kInClause or kNotImplied
    std::vector<int32_t> involved_;
    std::vector<int32_t> marked_;    // further variables that minimisation has marked
    std::vector<Asserting> recent_;  // the latest learned clauses that still assert
    std::vector<Asserting> units_;   // the latest learned clauses of one literal
};

}  // namespace truedraw
