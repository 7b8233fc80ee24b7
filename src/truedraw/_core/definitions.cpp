#include "definitions.hpp"

#include <algorithm>
#include <cstdlib>
#include <numeric>
#include <tuple>
#include <utility>

namespace truedraw {
namespace {

// These bound the time spent on one variable.
constexpr int64_t kMaxGateRowTerms = 100;
constexpr size_t kMaxScopes = 64;
constexpr size_t kMaxAncestors = 2000;
constexpr size_t kMaxTriesInEquality = 3;

// Definitions among which no variable depends on itself.
class AcyclicDefinitions {
  public:
    explicit AcyclicDefinitions(const Rows& rows)
        : rows_(rows),
          position_(rows.variables(), -1),
          is_parent_(rows.variables()),
          seen_(rows.variables()),
          used_(2 * static_cast<size_t>(rows.rows())) {}

    bool defined(int32_t variable) const { return position_[variable] >= 0; }
    bool used(Side side) const { return used_[side] != 0; }

    // The parents are the other variables of `row`. False if that would close a cycle.
    bool add(int32_t variable, const std::vector<Side>& sides, int32_t row, bool is_gate) {
        std::vector<int32_t> parents;
        for (const Entry& term : rows_.by_row[row]) {
            if (term.index != variable) parents.push_back(term.index);
        }
        if (is_parent_[variable] && may_descend_from(parents, variable)) return false;
        for (const int32_t parent : parents) is_parent_[parent] = 1;
        for (const Side side : sides) used_[side] = 1;
        position_[variable] = static_cast<int32_t>(found_.size());
        found_.push_back({variable, sides, std::move(parents), is_gate});
        return true;
    }

    // Hands the definitions over in topological order (Kahn's algorithm).
    std::vector<RowDefinition> parents_first() {
        std::vector<std::vector<int32_t>> children(found_.size());
        std::vector<int32_t> missing(found_.size());
        std::vector<int32_t> ready;
        for (int32_t k = 0; k < static_cast<int32_t>(found_.size()); ++k) {
            for (const int32_t parent : found_[k].parents) {
                if (!defined(parent)) continue;
                children[position_[parent]].push_back(k);
                ++missing[k];
            }
            if (missing[k] == 0) ready.push_back(k);
        }
        std::vector<RowDefinition> ordered;
        for (size_t next = 0; next < ready.size(); ++next) {
            ordered.push_back(std::move(found_[ready[next]]));
            for (const int32_t child : children[ready[next]]) {
                if (--missing[child] == 0) ready.push_back(child);
            }
        }
        return ordered;
    }

  private:
    // Whether `variable` is among these or their ancestors. Also true if there are too many to
    // tell.
    bool may_descend_from(std::vector<int32_t> ancestors, int32_t variable) {
        ++round_;
        for (size_t next = 0; next < ancestors.size(); ++next) {
            if (ancestors[next] == variable || next > kMaxAncestors) return true;
            if (!defined(ancestors[next])) continue;
            for (const int32_t parent : found_[position_[ancestors[next]]].parents) {
                if (std::exchange(seen_[parent], round_) != round_) ancestors.push_back(parent);
            }
        }
        return false;
    }

    const Rows& rows_;
    std::vector<RowDefinition> found_;
    std::vector<int32_t> position_;  // by variable: in `found_`, or -1
    std::vector<uint8_t> is_parent_;
    std::vector<int64_t> seen_;  // by variable: the last `round_` that reached it
    std::vector<uint8_t> used_;  // by side
    int64_t round_ = 0;
};

// A side that bounds some variable, from above or from below.
struct Limit {
    Side side;
    bool from_above;
};

bool both_ways(const std::vector<Limit>& limits) {
    const auto differs = [&](const Limit& other) {
        return other.from_above != limits[0].from_above;
    };
    return std::any_of(limits.begin(), limits.end(), differs);
}

// The sides that might define a variable: those that it can satisfy by itself, whatever its parents
// are. A big-M is often a little short of that, so half is enough for a binary variable in just two
// rows. Empty unless they limit it from both directions.
std::vector<Limit> limits_on(const Rows& rows, int32_t variable) {
    const Span<Entry> column = rows.by_column[variable];
    const bool is_switch = column.size() == 2 && rows.upper[variable] == 1;
    std::vector<Limit> limits;
    for (const auto& [row, coefficient] : column) {
        if (rows.by_row[row].size() > kMaxGateRowTerms) continue;
        const int64_t term_span = std::abs(coefficient) * rows.upper[variable];
        for (const Side side : {2 * row, 2 * row + 1}) {
            const int64_t violation = worst_violation(rows, side);
            const bool enough = term_span >= violation ||
                                (is_switch && term_span > 1 && 2 * term_span >= violation);
            if (violation > 0 && enough) limits.push_back({side, sign_of(side) * coefficient > 0});
        }
    }
    if (!both_ways(limits)) limits.clear();
    return limits;
}

// Tries the variables of each side as the gate's scope, smallest first. It takes the first scope
// for which the sides inside it leave the variable at most one value.
void define_gate(const Rows& rows, int32_t variable, std::vector<Limit> limits,
                 AcyclicDefinitions& found) {
    const auto terms = [&](const Limit& limit) { return rows.by_row[row_of(limit.side)]; };
    const auto taken = [&](const Limit& limit) { return found.used(limit.side); };
    limits.erase(std::remove_if(limits.begin(), limits.end(), taken), limits.end());
    std::stable_sort(limits.begin(), limits.end(),
                     [&](auto& a, auto& b) { return terms(a).size() < terms(b).size(); });
    std::vector<Limit> inside;
    std::vector<Side> sides;
    for (size_t k = 0; k < std::min(limits.size(), kMaxScopes); ++k) {
        const Span<Entry> scope = terms(limits[k]);
        inside.clear();
        sides.clear();
        bool tried_before = false;
        for (size_t other = 0; other < limits.size() && !tried_before; ++other) {
            const Span<Entry> other_scope = terms(limits[other]);
            if (!std::includes(scope.begin(), scope.end(), other_scope.begin(), other_scope.end(),
                               by_index))
                continue;
            tried_before = other < k && other_scope.size() == scope.size();
            inside.push_back(limits[other]);
            sides.push_back(limits[other].side);
        }
        if (tried_before || !both_ways(inside) || !single_valued(rows, variable, sides)) continue;
        if (found.add(variable, sides, row_of(limits[k].side), true)) return;
    }
}

void find_gates(const Rows& rows, AcyclicDefinitions& found) {
    std::vector<std::pair<int32_t, std::vector<Limit>>> candidates;
    for (int32_t variable = 0; variable < rows.variables(); ++variable) {
        std::vector<Limit> limits = limits_on(rows, variable);
        if (!limits.empty()) candidates.emplace_back(variable, std::move(limits));
    }
    std::stable_sort(candidates.begin(), candidates.end(),
                     [](auto& a, auto& b) { return a.second.size() < b.second.size(); });
    for (auto& [variable, limits] : candidates)
        define_gate(rows, variable, std::move(limits), found);
}

// Lets each unused equality define one of its variables.
void find_equalities(const Rows& rows, AcyclicDefinitions& found) {
    // The widest range first, then the fewest rows, then the last variable.
    const auto rank = [&](int32_t variable) {
        return std::make_tuple(-rows.upper[variable], rows.by_column[variable].size(), -variable);
    };
    for (int32_t row = 0; row < rows.rows(); ++row) {
        if (rows.low[row] != rows.high[row]) continue;
        if (found.used(2 * row) || found.used(2 * row + 1)) continue;
        std::vector<int32_t> undefined;
        for (const Entry& term : rows.by_row[row]) {
            if (!found.defined(term.index)) undefined.push_back(term.index);
        }
        std::sort(undefined.begin(), undefined.end(),
                  [&](int32_t a, int32_t b) { return rank(a) < rank(b); });
        undefined.resize(std::min(undefined.size(), kMaxTriesInEquality));
        for (const int32_t variable : undefined) {
            if (found.add(variable, {2 * row, 2 * row + 1}, row, false)) break;
        }
    }
}

}  // namespace

std::vector<RowDefinition> find_definitions(const Rows& rows) {
    AcyclicDefinitions found(rows);
    find_gates(rows, found);
    find_equalities(rows, found);
    return found.parents_first();
}

Lists<int32_t> gate_inputs(const Rows& rows, const std::vector<RowDefinition>& definitions,
                           size_t max_inputs) {
    std::vector<std::vector<int32_t>> inputs(rows.variables());
    for (const RowDefinition& gate : definitions) {
        if (!gate.is_gate) continue;
        std::vector<int32_t> of_gate;
        for (const int32_t parent : gate.parents) {
            if (inputs[parent].empty()) of_gate.push_back(parent);
            of_gate.insert(of_gate.end(), inputs[parent].begin(), inputs[parent].end());
        }
        std::sort(of_gate.begin(), of_gate.end());
        of_gate.erase(std::unique(of_gate.begin(), of_gate.end()), of_gate.end());
        if (of_gate.size() <= max_inputs) inputs[gate.variable] = std::move(of_gate);
    }
    Lists<int32_t> lists;
    for (const std::vector<int32_t>& of_gate : inputs) lists.append(of_gate);
    return lists;
}

}  // namespace truedraw
