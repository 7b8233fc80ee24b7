#include "proof.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "propagator.hpp"

namespace truedraw {
namespace {

constexpr size_t kMaxTerms = 2000;
constexpr size_t kMaxSidesToSum = 8;  // with more sides, their sums in pairs are not added
constexpr int32_t kMaxDecisions = 128;

// terms <= bound.
struct Inequality {
    std::vector<Entry> terms;
    int64_t bound;
};

Inequality sum(const Inequality& first, const Inequality& second) {
    std::map<int32_t, int64_t> total;
    for (const Entry& term : first.terms) total[term.index] += term.coefficient;
    for (const Entry& term : second.terms) total[term.index] += term.coefficient;
    Inequality result{{}, first.bound + second.bound};
    for (const auto& [variable, coefficient] : total) {
        if (coefficient != 0) result.terms.push_back({variable, coefficient});
    }
    return result;
}

// Whether the rows are proved infeasible, by propagation and branching on variables with two values
// left. The depth of the recursion is at most `decisions_left`.
bool refuted(const Rows& rows, Propagator& state, int32_t& decisions_left) {
    if (!state.propagate()) return true;
    int32_t variable = 0;
    const auto undecided = [&](int32_t candidate) {
        const auto open = [&](const Entry& entry) { return state.slack(entry.index).open(); };
        const Span<Entry> column = rows.by_column[candidate];
        return state.upper(candidate) - state.lower(candidate) == 1 &&
               std::any_of(column.begin(), column.end(), open);
    };
    while (variable < rows.variables() && !undecided(variable)) ++variable;
    if (variable == rows.variables() || --decisions_left < 0) return false;
    const size_t mark = state.mark();
    for (const int64_t value : {state.lower(variable), state.upper(variable)}) {
        state.narrow(variable, value, value);
        const bool fails = refuted(rows, state, decisions_left);
        state.undo(mark);
        if (!fails) return false;
    }
    return true;
}

}  // namespace

// The values allowed form an interval, so it is enough to show that no v has v + 1 within the
// sides that limit it from above, and v within those that limit it from below.
bool single_valued(const Rows& rows, int32_t variable, const std::vector<Side>& sides) {
    if (rows.upper[variable] == 0) return true;
    // Those sides make a small system of their own, in which v is variable 0.
    std::map<int32_t, int32_t> local{{variable, 0}};
    std::vector<int64_t> upper{rows.upper[variable] - 1};
    std::vector<Inequality> all;
    std::vector<bool> from_above;
    size_t terms = 0;
    for (const Side side : sides) {
        terms += rows.by_row[row_of(side)].size();
        if (terms > kMaxTerms) return false;
        Inequality inequality{{}, bound_of(rows, side)};
        int64_t own_coefficient = 0;
        for (const auto& [other, coefficient] : rows.by_row[row_of(side)]) {
            const auto [entry, added] =
                local.try_emplace(other, static_cast<int32_t>(local.size()));
            if (added) upper.push_back(rows.upper[other]);
            inequality.terms.push_back({entry->second, sign_of(side) * coefficient});
            if (other == variable) own_coefficient = sign_of(side) * coefficient;
        }
        // In an upper limit, put v + 1 for v.
        inequality.bound -= std::max(own_coefficient, int64_t{0});
        from_above.push_back(own_coefficient > 0);
        all.push_back(std::move(inequality));
    }
    // Wide variables are not branched on. The sum of an upper and a lower limit may cancel them.
    const bool wide = *std::max_element(upper.begin(), upper.end()) > 1;
    for (size_t above = 0; wide && sides.size() <= kMaxSidesToSum && above < sides.size();
         ++above) {
        for (size_t below = 0; below < sides.size(); ++below) {
            if (from_above[above] && !from_above[below]) all.push_back(sum(all[above], all[below]));
        }
    }

    Lists<Entry> lists;
    std::vector<int64_t> bounds;
    for (const Inequality& inequality : all) {
        lists.append(inequality.terms);
        bounds.push_back(inequality.bound);
    }
    const std::vector<int64_t> none(bounds.size(), -kNoBound);
    const Rows system(std::move(lists), none, bounds, std::move(upper));
    Propagator state(system);
    int32_t decisions_left = kMaxDecisions;
    return refuted(system, state, decisions_left);
}

Determiner::Determiner(const Rows& rows, std::vector<uint8_t>& known)
    : rows_(rows), known_(known), unknown_in_(rows.rows()), is_waiting_(rows.variables()) {
    for (int32_t variable = rows.variables() - 1; variable >= 0; --variable) {
        if (known[variable]) continue;
        for (const Entry& entry : rows.by_column[variable]) ++unknown_in_[entry.index];
        waiting_.push_back(variable);
        is_waiting_[variable] = 1;
    }
    std::vector<int32_t> found;
    drain_queue(found);
}

std::vector<int32_t> Determiner::mark(int32_t variable) {
    std::vector<int32_t> found{variable};
    set_known(variable);
    drain_queue(found);
    return found;
}

// Whether the rows in which it is the only unknown variable determine it.
bool Determiner::is_pinned(int32_t variable) const {
    std::vector<Side> sides;
    int32_t from_above = 0;
    for (const auto& [row, coefficient] : rows_.by_column[variable]) {
        if (unknown_in_[row] > 1) continue;
        if (rows_.low[row] == rows_.high[row]) return true;
        for (const Side side : {2 * row, 2 * row + 1}) {
            if (worst_violation(rows_, side) == 0) continue;
            sides.push_back(side);
            from_above += sign_of(side) * coefficient > 0 ? 1 : 0;
        }
    }
    if (sides.empty()) return rows_.upper[variable] == 0;
    const bool both_ways = 0 < from_above && from_above < static_cast<int32_t>(sides.size());
    return (both_ways || sides.size() == 1) && single_valued(rows_, variable, sides);
}

// Marks the variable, and queues each that is now the only unknown one in a row.
void Determiner::set_known(int32_t variable) {
    known_[variable] = 1;
    for (const Entry& entry : rows_.by_column[variable]) {
        if (--unknown_in_[entry.index] != 1) continue;
        for (const Entry& term : rows_.by_row[entry.index]) {
            if (known_[term.index] || is_waiting_[term.index]) continue;
            is_waiting_[term.index] = 1;
            waiting_.push_back(term.index);
        }
    }
}

// Works through the queue, and appends to `found` the variables that it marks.
void Determiner::drain_queue(std::vector<int32_t>& found) {
    for (size_t next = 0; next < waiting_.size(); ++next) {
        const int32_t variable = waiting_[next];
        is_waiting_[variable] = 0;
        if (!is_pinned(variable)) continue;
        set_known(variable);
        found.push_back(variable);
    }
    waiting_.clear();
}

}  // namespace truedraw
