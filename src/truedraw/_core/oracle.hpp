// Asks a SAT solver whether clauses follow from a formula.
//
// Recent solutions are cached. One that breaks the clause answers the question without the solver.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "random.hpp"
#include "satisfier.hpp"

namespace truedraw {

class Oracle {
  public:
    Oracle(const Lists<Lit>& clauses, int32_t variables);

    // True only with a proof.
    bool implies(const std::vector<Lit>& clause);
    int64_t work() const { return solver_.work() + work_; }

  private:
    static constexpr size_t kWords = 8;
    using Column = std::array<uint64_t, kWords>;  // a bit for each of the latest solutions

    void remember_solution();

    Satisfier solver_;
    std::vector<Column> holds_in_;  // by literal
    size_t solutions_ = 0;
    Random random_;
    std::vector<Lit> denied_;  // the negations of the clause's literals
    int64_t work_ = 0;
};

}  // namespace truedraw
