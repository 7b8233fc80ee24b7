// The ranges of a search's variables, level by level.
//
// Clauses and the other rows propagate in turn. A clause is learned from each conflict that
// involves only binary variables.
#pragma once

#include <cstdint>
#include <vector>

#include "clauses.hpp"
#include "learner.hpp"
#include "propagator.hpp"

namespace truedraw {

class SearchState {
  public:
    explicit SearchState(const Constraints& constraints);
    SearchState(const SearchState&) = delete;
    SearchState& operator=(const SearchState&) = delete;

    bool is_binary(int32_t variable) const { return others_.upper[variable] == 1; }
    Interval range(int32_t variable) const {
        if (!is_binary(variable)) return {bounds_.lower(variable), bounds_.upper(variable)};
        return {learner_.holds(literal(variable, true)), !learner_.fails(literal(variable, true))};
    }
    const Propagator::Slack& slack(int32_t row) const { return bounds_.slack(row); }
    const Learner& learner() const { return learner_; }
    int64_t work() const { return learner_.work() + bounds_.work() + explain_work_; }

    void open_level();
    void close_level();
    // `values` must be a nonempty part of the variable's range.
    void narrow(int32_t variable, Interval values);
    // False if there is no point. The level must then be closed.
    bool propagate();

    // Calls `visit` on each variable that was narrowed at this level, some more than once.
    template <typename Visit>
    void for_each_change(Visit visit) const {
        const std::vector<Lit>& trail = learner_.trail();
        for (size_t at = learner_.level_start(learner_.level()); at < trail.size(); ++at) {
            visit(variable_of(trail[at]));
        }
        for (size_t at = marks_.back(); at < bounds_.mark(); ++at) {
            if (!is_binary(bounds_.change(at).variable)) visit(bounds_.change(at).variable);
        }
    }

  private:
    bool propagate_rows();
    bool explain(int32_t row, Lit implied, std::vector<Lit>& literals);

    const Rows& others_;
    Learner learner_;
    Propagator bounds_;
    std::vector<size_t> marks_{0};  // of `bounds_`, where each level begins
    size_t passed_on_ = 0;          // how many literals of the trail `bounds_` has been told of
    int64_t explain_work_ = 0;      // the work of `explain`
};

}  // namespace truedraw
