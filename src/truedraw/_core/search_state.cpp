#include "search_state.hpp"

#include <algorithm>

namespace truedraw {

SearchState::SearchState(const Constraints& constraints)
    : others_(constraints.others),
      learner_(others_.variables(),
               [this](int32_t row, Lit implied, std::vector<Lit>& literals) {
                   return explain(row, implied, literals);
               }),
      bounds_(others_) {
    for (int32_t k = 0; k < constraints.clauses.size(); ++k) learner_.add(constraints.clauses[k]);
}

void SearchState::open_level() {
    learner_.open_level();
    marks_.push_back(bounds_.mark());
}

void SearchState::close_level() {
    learner_.backtrack(learner_.level() - 1);
    bounds_.undo(marks_.back());
    marks_.pop_back();
    passed_on_ = std::min(passed_on_, learner_.trail().size());
}

void SearchState::narrow(int32_t variable, Interval values) {
    if (!is_binary(variable)) {
        bounds_.narrow(variable, values.lower, values.upper);
    } else if (values.lower == values.upper && !learner_.is_set(variable)) {
        learner_.assign(literal(variable, values.lower == 1), Learner::kDecision);
    }
}

bool SearchState::propagate() {
    bool holds = learner_.assert_learned();
    for (bool has_changed = true; holds && has_changed;) {
        holds = learner_.propagate();
        const size_t trail_size = learner_.trail().size();
        holds = holds && (others_.rows() == 0 || propagate_rows());
        has_changed = learner_.trail().size() > trail_size;
    }
    if (holds) return true;
    bounds_.clear_queue();
    learner_.learn();
    return false;
}

// Passes new literals to the bound propagator, runs it, and passes back the binaries that it fixes.
bool SearchState::propagate_rows() {
    for (const std::vector<Lit>& trail = learner_.trail(); passed_on_ < trail.size();
         ++passed_on_) {
        const int32_t variable = variable_of(trail[passed_on_]);
        const int64_t value = value_of(trail[passed_on_]) ? 1 : 0;
        if (!others_.by_column[variable].empty()) bounds_.narrow(variable, value, value);
    }
    const size_t first = bounds_.mark();
    const bool holds = bounds_.propagate();
    for (size_t at = first; at < bounds_.mark(); ++at) {
        const Propagator::Change& change = bounds_.change(at);
        if (!is_binary(change.variable)) continue;
        const Lit lit = literal(change.variable, bounds_.lower(change.variable) == 1);
        learner_.assign(lit, Learner::outside(change.row));
    }
    passed_on_ = learner_.trail().size();
    if (!holds) learner_.note_conflict(Learner::outside(bounds_.failed_row()));
    return holds;
}

// The learner's `Explain` for a row. The row's upper side can only force a term to its least, and
// only through terms that were at their most before. Likewise its lower side, the other way round.
// Some conflicts take both. False if a variable of the row that is not binary has been narrowed.
bool SearchState::explain(int32_t row, Lit implied, std::vector<Lit>& literals) {
    if (row < 0) return false;
    const Span<Entry> terms = others_.by_row[row];
    explain_work_ += terms.size();
    const auto is_at_most = [&](const Entry& term) {
        return learner_.holds(literal(term.index, term.coefficient > 0));
    };
    bool by_upper_side = slack(row).fall >= 0;
    bool by_lower_side = slack(row).rise >= 0 || !by_upper_side;
    auto before = static_cast<int32_t>(learner_.trail().size());
    if (implied != Learner::kConflict) {
        const Entry implied_term{variable_of(implied), 0};
        by_lower_side =
            is_at_most(*std::lower_bound(terms.begin(), terms.end(), implied_term, by_index));
        by_upper_side = !by_lower_side;
        before = learner_.place(implied_term.index);
    }
    for (const Entry& term : terms) {
        const Interval values = range(term.index);
        if (values.upper - values.lower == others_.upper[term.index]) continue;
        if (!is_binary(term.index)) return false;
        if (learner_.place(term.index) < before &&
            (is_at_most(term) ? by_upper_side : by_lower_side)) {
            literals.push_back(literal(term.index, values.lower == 0));
        }
    }
    return true;
}

}  // namespace truedraw
