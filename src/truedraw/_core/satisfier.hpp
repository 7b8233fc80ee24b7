// A conflict-driven SAT solver, for many short questions about the same clauses.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "learner.hpp"

namespace truedraw {

class Satisfier {
  public:
    explicit Satisfier(int32_t variables);

    void add(const std::vector<Lit>& clause);
    // Whether a solution has the `assumed` literals. Nothing if `conflicts` are not enough to tell.
    std::optional<bool> solve(const std::vector<Lit>& assumed, int64_t conflicts);
    // In the last solution.
    bool value(int32_t variable) const { return phases_[variable] != 0; }
    // The next search tries this value first.
    void prefer(Lit lit) { phases_[variable_of(lit)] = value_of(lit) ? 1 : 0; }
    int64_t work() const { return learner_.work() + work_; }

  private:
    void bump(int32_t variable);
    void backtrack(int32_t level);
    std::optional<Lit> next_decision();

    Learner learner_;
    std::vector<uint8_t> phases_;  // each variable's last value, which is tried first
    // The variable-move-to-front heuristic (Ryan, 2004): a doubly linked list of the variables, in
    // the order in which conflicts last involved them. Decisions take the latest that is not set.
    std::vector<int32_t> earlier_;
    std::vector<int32_t> later_;
    std::vector<int64_t> stamps_;  // they increase along the list
    int32_t latest_;
    int32_t cursor_;  // every later variable is set
    std::vector<int32_t> bumped_;
    int64_t work_ = 0;
};

}  // namespace truedraw
