#include "components.hpp"

#include <algorithm>
#include <limits>
#include <numeric>
#include <tuple>

#include "random.hpp"

namespace truedraw {

Components::Components(const Rows& rows, const Propagator& state, const Branching& branching)
    : rows_(rows),
      state_(state),
      branching_(branching),
      variables_(rows.variables()),
      variable_salts_(rows.variables()),
      row_salts_(rows.rows()),
      sets_(rows.variables()),
      groups_(rows.variables()),
      visits_(rows.rows()) {
    std::iota(variables_.begin(), variables_.end(), 0);
    Random random({mix(1), mix(2), mix(3), mix(4)});
    for (Salt& salt : variable_salts_) salt.offset = {random.bits(), random.bits()};
    for (Salt& salt : row_salts_) salt.offset = {random.bits(), random.bits()};
}

// Joins the variable to the others in its open rows. False if it has no open row.
inline bool Components::link(int32_t variable) {
    Fingerprint key;
    int32_t root = variable;
    bool linked = false;
    sets_.attach(variable, variable);
    work_ += rows_.by_column[variable].size();
    for (const Entry& entry : rows_.by_column[variable]) {
        const Propagator::Slack& slack = state_.slack(entry.index);
        if (!slack.open()) continue;
        linked = true;
        Visit& visit = visits_[entry.index];
        if (visit.round != round_) {
            visit = {round_, variable, 1};
            // Slack beyond the span cannot be used, so it makes no difference.
            key += row_salts_[entry.index].term(std::min(slack.rise, slack.span),
                                                std::min(slack.fall, slack.span));
        } else {
            ++visit.variables;
            const int32_t other = sets_.root(visit.first_variable);
            sets_.attach(root, other);
            root = other;
        }
    }
    if (!linked) return false;
    key += variable_salts_[variable].term(state_.lower(variable), state_.upper(variable));
    groups_[variable] = {key, 0, -1, 0, 0};
    return true;
}

inline double Components::urgency(int32_t variable) const {
    if (!branching_.priority.empty()) return branching_.priority[variable];
    // Rows that still need something, with the fewest variables left, fail soonest.
    constexpr int32_t kNoNeed = std::numeric_limits<int32_t>::max();
    int32_t fewest = kNoNeed;
    double crowding = 0;
    for (const Entry& entry : rows_.by_column[variable]) {
        const Propagator::Slack& slack = state_.slack(entry.index);
        if (!slack.open()) continue;
        const int32_t left = visits_[entry.index].variables;
        if (slack.fall < slack.span) fewest = std::min(fewest, left);
        crowding += 1;
    }
    return crowding / (1 + crowding) - fewest;
}

int32_t Components::split(int32_t begin, int32_t end, std::vector<Component>& found) {
    ++round_;
    work_ += end - begin;
    linked_.clear();
    int32_t place = begin;
    for (int32_t at = begin; at < end; ++at) {
        const int32_t variable = variables_[at];
        if (!state_.fixed(variable) && link(variable)) {
            linked_.push_back(variable);
        } else {
            variables_[place++] = variable;
        }
    }
    const int32_t settled = place;

    roots_.clear();
    for (const int32_t variable : linked_) {
        const int32_t root = sets_.root(variable);
        Group& group = groups_[root];
        if (root == variable) {
            roots_.push_back(root);
        } else {
            group.key += groups_[variable].key;
        }
        const double own = urgency(variable);
        const auto rank = [&](int32_t candidate, double urgent) {
            return std::make_tuple(branching_.visible[candidate], urgent, -candidate);
        };
        if (group.size++ == 0 || rank(variable, own) > rank(group.decision, group.urgency)) {
            group.decision = variable;
            group.urgency = own;
        }
    }

    std::sort(roots_.begin(), roots_.end(), [&](int32_t a, int32_t b) {
        return std::tie(groups_[a].size, a) < std::tie(groups_[b].size, b);
    });
    for (const int32_t root : roots_) {
        Group& group = groups_[root];
        found.push_back({place, place + group.size, group.key, group.decision});
        group.next_place = place;
        place += group.size;
    }
    for (const int32_t variable : linked_) {
        variables_[groups_[sets_.root(variable)].next_place++] = variable;
    }
    return settled;
}

}  // namespace truedraw
