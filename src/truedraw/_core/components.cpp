#include "components.hpp"

#include <algorithm>
#include <numeric>
#include <tuple>
#include <utility>

namespace truedraw {
namespace {

// The inverted index: for each of `count` keys, the lists that have it. List k is named first + k.
Lists<int32_t> inverted(const Lists<int32_t>& lists, int32_t count, int32_t first) {
    Lists<int32_t> result{std::vector<int64_t>(count + 1),
                          std::vector<int32_t>(lists.items.size())};
    for (const int32_t key : lists.items) ++result.starts[key + 1];
    std::partial_sum(result.starts.begin(), result.starts.end(), result.starts.begin());
    std::vector<int64_t> next = result.starts;
    for (int32_t k = 0; k < lists.size(); ++k) {
        for (const int32_t key : lists[k]) result.items[next[key]++] = first + k;
    }
    return result;
}

}  // namespace

Components::Components(const Constraints& constraints, const SearchState& state)
    : state_(state),
      others_(constraints.others),
      first_clause_(others_.variables()),
      first_row_(first_clause_ + constraints.clauses.size()),
      occurrences_(inverted(constraints.clauses, 2 * first_clause_, first_clause_)),
      labels_(first_row_ + others_.rows()),
      variables_(first_clause_),
      places_(first_clause_) {
    Lists<int32_t> members = constraints.clauses;
    std::transform(members.items.begin(), members.items.end(), members.items.begin(), variable_of);
    for (int32_t row = 0; row < others_.rows(); ++row) {
        for (const Entry& term : others_.by_row[row]) members.items.push_back(term.index);
        members.close();
    }
    links_ = inverted(members, first_clause_, first_clause_);
    for (int32_t variable = 0; variable < first_clause_; ++variable) {
        degrees_.push_back(static_cast<int32_t>(links_[variable].size()));
        variables_[variable] = places_[variable] = variable;
    }
    for (int32_t row = 0; row < members.size(); ++row) links_.append(members[row]);
    whole_.end = first_clause_;
    for (int32_t node = 0; node < links_.size(); ++node) {
        whole_.key += keys_.emplace_back(key_of(node));
        seeds_.push_back(node);  // the first split looks at everything
    }
    work_ = 2 * static_cast<int64_t>(links_.items.size());
}

// What is left of an open clause follows from which of its variables are in the component, so its
// number alone describes it.
Fingerprint Components::key_of(int32_t node) const {
    if (is_variable(node)) {
        const Interval values = state_.range(node);
        return Fingerprint::of(node, values.lower, values.upper);
    }
    if (node < first_row_) return Fingerprint::of(node, 0, 0);
    // Slack beyond the span cannot be used, so it makes no difference.
    const Propagator::Slack& slack = state_.slack(node - first_row_);
    return Fingerprint::of(node, std::min(slack.rise, slack.span),
                           std::min(slack.fall, slack.span));
}

void Components::rekey(int32_t node) {
    log_.push_back({node, false, keys_[node]});
    rest_.key -= keys_[node];
    keys_[node] = key_of(node);
    rest_.key += keys_[node];
}

inline void Components::move_to(int32_t variable, int32_t place) {
    const int32_t other = std::exchange(variables_[place], variable);
    places_[other] = places_[variable];
    variables_[places_[other]] = other;
    places_[variable] = place;
}

// Takes a settled variable, or a row that now always holds, out of `rest_`. The row's variables may
// have come apart, so they become seeds.
inline void Components::close(int32_t node) {
    log_.push_back({node, true, {}});
    labels_[node] = kClosed;
    rest_.key -= keys_[node];
    if (is_variable(node)) return move_to(node, rest_.begin++);
    work_ += 2 * links_[node].size();
    for (const int32_t variable : links_[node]) {
        --degrees_[variable];
        seeds_.push_back(variable);
    }
}

void Components::undo(size_t mark) {
    for (; log_.size() > mark; log_.pop_back()) {
        const auto& [node, was_closed, key] = log_.back();
        if (!was_closed) {
            keys_[node] = key;
            continue;
        }
        labels_[node] = 0;
        if (is_variable(node)) continue;
        for (const int32_t variable : links_[node]) ++degrees_[variable];
    }
}

inline void Components::note_row(int32_t node) {
    if (!state_.slack(node - first_row_).open()) return close(node);
    rekey(node);
    seeds_.push_back(node);
}

// Updates a narrowed variable and its rows. A learned clause can also set a variable of another
// component, which is left for that one.
inline void Components::note_change(int32_t variable) {
    if (!has(rest_, variable)) return;
    const Interval values = state_.range(variable);
    if (values.lower == values.upper) {
        close(variable);
    } else {
        rekey(variable);
    }
    work_ += 2 + links_[variable].size();
    const Lit lit = literal(variable, values.lower == 1);
    for (const int32_t clause : occurrences_[lit]) {
        if (is_open(clause)) close(clause);
    }
    for (const int32_t clause : occurrences_[negated(lit)]) {
        if (is_open(clause)) seeds_.push_back(clause);
    }
    for (const Entry& entry : others_.by_column[variable]) {
        if (is_open(first_row_ + entry.index)) note_row(first_row_ + entry.index);
    }
}

inline int32_t Components::root(int32_t front) {
    while (fronts_[front].parent != front) {
        front = fronts_[front].parent = fronts_[fronts_[front].parent].parent;
    }
    return front;
}

// Advances all fronts until at most one is still going. Returns the one that may not have ended.
int32_t Components::spread() {
    const int64_t first_label = first_label_;
    int64_t* const labels = labels_.data();
    size_t next = 0;
    for (size_t active = fronts_.size(); active > 1;) {
        const int32_t node = queue_[next++];
        const int32_t front = root(static_cast<int32_t>(labels[node] - first_label));
        const int64_t label = first_label + front;
        int32_t waiting = fronts_[front].waiting - 1;
        work_ += 1 + links_[node].size();
        for (const int32_t other : links_[node]) {
            if (labels[other] == kClosed || labels[other] == label) continue;
            if (labels[other] < first_label) {
                queue_.push_back(other);
                ++waiting;
            } else if (const int32_t met = root(static_cast<int32_t>(labels[other] - first_label));
                       met != front) {
                fronts_[met].parent = front;
                waiting += fronts_[met].waiting;
                --active;
            }
            labels[other] = label;
        }
        fronts_[front].waiting = waiting;
        if (waiting == 0) --active;
    }
    const int32_t next_node = queue_[std::min(next, queue_.size() - 1)];
    return root(static_cast<int32_t>(labels[next_node] - first_label));
}

// Each front but `last_front` has covered a whole component. Appends those to `found`, and moves
// their variables out of `rest_`.
void Components::gather(int32_t last_front, std::vector<Component>& found) {
    const size_t first = found.size();
    for (int32_t front = 0; front < static_cast<int32_t>(fronts_.size()); ++front) {
        if (fronts_[front].parent != front || front == last_front) continue;
        fronts_[front].piece = static_cast<int32_t>(found.size());
        found.push_back({0, 0, {}});
    }
    if (found.size() == first) return;
    work_ += static_cast<int64_t>(queue_.size());
    seeds_.clear();
    const auto front_of = [&](int32_t node) {
        return root(static_cast<int32_t>(labels_[node] - first_label_));
    };
    // A counting sort. At first `end` counts a component's variables, which `seeds_` collects.
    for (const int32_t node : queue_) {
        if (front_of(node) == last_front) continue;
        Component& piece = found[fronts_[front_of(node)].piece];
        piece.key += keys_[node];
        if (!is_variable(node)) continue;
        ++piece.end;
        seeds_.push_back(node);
    }
    for (size_t at = first; at < found.size(); ++at) {
        rest_.key -= found[at].key;
        found[at].begin = rest_.begin;
        rest_.begin += found[at].end;
        found[at].end = found[at].begin;  // it grows back as the variables move in
    }
    for (const int32_t node : seeds_) move_to(node, found[fronts_[front_of(node)].piece].end++);
}

int32_t Components::split(const Component& parent, std::vector<Component>& found) {
    rest_ = parent;
    // At the root, some rows and variables are closed without any change.
    if (state_.learner().level() == 0) {
        for (int32_t node = first_row_; node < links_.size(); ++node) note_row(node);
        for (int32_t node = 0; node < first_clause_; ++node) {
            if (others_.upper[node] == 0) close(node);
        }
    }
    state_.for_each_change([&](int32_t variable) { note_change(variable); });

    // Start a front at each open seed.
    first_label_ += static_cast<int64_t>(fronts_.size());
    fronts_.clear();
    queue_.clear();
    for (const int32_t node : seeds_) {
        if (!is_open(node) || labels_[node] >= first_label_) continue;
        if (is_variable(node) && degrees_[node] == 0) {
            close(node);
            continue;
        }
        const auto front = static_cast<int32_t>(fronts_.size());
        labels_[node] = first_label_ + front;
        fronts_.push_back({front, 1, 0});
        queue_.push_back(node);
    }
    const int32_t settled_end = rest_.begin;
    const auto first = static_cast<int64_t>(found.size());
    if (fronts_.size() > 1) gather(spread(), found);
    seeds_.clear();
    if (rest_.size() > 0) found.push_back(rest_);
    std::sort(found.begin() + first, found.end(), [](const Component& a, const Component& b) {
        return std::pair(a.size(), a.begin) < std::pair(b.size(), b.begin);
    });
    return settled_end;
}

}  // namespace truedraw
