#include "network.hpp"

#include <cstdlib>
#include <numeric>
#include <utility>

namespace truedraw {
namespace {

// Reads the values of a node's arguments by their position.
struct Arguments {
    Span<Entry> nodes;
    const int64_t* values;

    int64_t size() const { return nodes.size(); }
    int64_t operator[](int64_t at) const { return values[nodes[at].index]; }
};

bool is_member(int64_t value, Span<int64_t> ends) {
    for (int64_t at = 0; at < ends.size() && ends[at] <= value; at += 2) {
        if (value <= ends[at + 1]) return true;
    }
    return false;
}

// The position of the items among the sorted rows, by binary search, or -1.
int64_t find_row(const Arguments& items, Span<int64_t> rows) {
    int64_t first = 0;
    int64_t last = rows.size() / items.size();
    while (first < last) {
        const int64_t middle = (first + last) / 2;
        const int64_t* row = rows.begin() + middle * items.size();
        int64_t at = 0;
        while (at < items.size() && row[at] == items[at]) ++at;
        if (at == items.size()) return middle;
        if (row[at] < items[at]) {
            first = middle + 1;
        } else {
            last = middle;
        }
    }
    return -1;
}

// In a circuit, next[i] is the stop after stop i, and a stop that follows itself is skipped. The
// root is the first stop that is not skipped.
int64_t root_of(const Arguments& next) {
    int64_t root = 0;
    while (root < next.size() && next[root] == root) ++root;
    return root;
}

bool is_stop(const Arguments& next, int64_t stop) { return stop >= 0 && stop < next.size(); }

// The cycles of several stops that miss the root.
int64_t count_subtours(const Arguments& next) {
    thread_local std::vector<int64_t> reached_from;
    reached_from.assign(next.size(), -1);
    const int64_t root = root_of(next);
    int64_t subtours = 0;
    for (int64_t start = root + 1; start < next.size(); ++start) {
        int64_t stop = start;
        while (is_stop(next, stop) && stop != root && reached_from[stop] < 0) {
            reached_from[stop] = start;
            stop = next[stop];
        }
        if (is_stop(next, stop) && reached_from[stop] == start && next[stop] != stop) ++subtours;
    }
    return subtours;
}

// From `start` to the root: 0 if it is skipped, and the number of stops if it never gets there.
int64_t count_steps(const Arguments& next, int64_t start) {
    if (next[start] == start) return 0;
    const int64_t root = root_of(next);
    int64_t stop = start;
    for (int64_t steps = 0; steps < next.size() && is_stop(next, stop); ++steps) {
        if (stop == root) return steps;
        stop = next[stop];
    }
    return next.size();
}

// For each of `count` keys, the items that are paired with it.
Lists<Entry> grouped(const std::vector<std::pair<int64_t, Entry>>& pairs, int64_t count) {
    Lists<Entry> lists{std::vector<int64_t>(count + 1), std::vector<Entry>(pairs.size())};
    for (const auto& [key, item] : pairs) ++lists.starts[key + 1];
    std::partial_sum(lists.starts.begin(), lists.starts.end(), lists.starts.begin());
    std::vector<int64_t> next = lists.starts;
    for (const auto& [key, item] : pairs) lists.items[next[key]++] = item;
    return lists;
}

}  // namespace

int64_t Network::count_values(int32_t node) const {
    int64_t count = 0;
    for (const Interval& run : domains[node]) count += run.upper - run.lower + 1;
    return count;
}

int64_t Network::value_of_rank(int32_t node, int64_t rank) const {
    const Interval* run = domains[node].begin();
    for (; rank > run->upper - run->lower; ++run) rank -= run->upper - run->lower + 1;
    return run->lower + rank;
}

int64_t Network::rank_of_value(int32_t node, int64_t value) const {
    int64_t rank = 0;
    const Interval* run = domains[node].begin();
    for (; value > run->upper; ++run) rank += run->upper - run->lower + 1;
    return rank + value - run->lower;
}

int64_t Network::compute(int32_t node, const int64_t* values) const {
    const Arguments x{arguments[node], values};
    const Span<int64_t> given = parameters[node];
    switch (operations[node]) {
        case Operation::kChoice:
            return values[node];
        case Operation::kSum: {
            int64_t sum = given[0];
            for (const Entry& term : x.nodes) sum += term.coefficient * values[term.index];
            for (const Literal& term : literals[node]) {
                sum += values[term.node] == term.value ? term.coefficient : 0;
            }
            return sum;
        }
        case Operation::kMember:
            return is_member(x[0], given) ? 1 : 0;
        case Operation::kLookup:
            return given[1 + x[0] - given[0]];
        case Operation::kProduct:
            return x[0] * x[1];
        case Operation::kQuotient:
            return quotient(x[0], x[1]);
        case Operation::kRemainder:
            return remainder(x[0], x[1]);
        case Operation::kAbsolute:
            return std::abs(x[0]);
        case Operation::kMaximum: {
            int64_t most = x[0];
            for (int64_t at = 1; at < x.size(); ++at) most = std::max(most, x[at]);
            return most;
        }
        case Operation::kElement:
            return x[0] >= 0 && x[0] < x.size() - 1 ? x[1 + x[0]] : x[1];
        case Operation::kDigit:
            return static_cast<int64_t>((static_cast<uint64_t>(x[0]) >> given[0]) & 1);
        case Operation::kTable:
            return find_row(x, given);
        case Operation::kSubtours:
            return count_subtours(x);
        case Operation::kSteps:
            return count_steps(x, given[0]);
    }
    return 0;
}

void Network::fill(const std::vector<int32_t>& nodes, int64_t* values) const {
    for (const int32_t node : nodes) values[node] = clamped(node, compute(node, values));
}

std::vector<uint8_t> Network::with_ancestors(std::vector<uint8_t> marked) const {
    for (int32_t node = size() - 1; node >= 0; --node) {
        if (!marked.at(node)) continue;
        for (const Entry& term : arguments[node]) marked[term.index] = 1;
        for (const Literal& term : literals[node]) marked[term.node] = 1;
    }
    return marked;
}

std::vector<int32_t> Network::still_needed(const std::vector<int32_t>& wanted,
                                           const std::vector<uint8_t>& known) const {
    std::vector<uint8_t> marked(size());
    for (const int32_t node : wanted) marked.at(node) = 1;
    marked = with_ancestors(std::move(marked));
    std::vector<int32_t> nodes;
    for (int32_t node = 0; node < size(); ++node) {
        if (marked[node] && !known[node] && !is_choice(node)) nodes.push_back(node);
    }
    return nodes;
}

Readers::Readers(const Network& network, const std::vector<uint8_t>& needed,
                 const std::vector<uint8_t>& left_out)
    : live_(network.with_ancestors(needed)),
      has_literals_(network.size()),
      slot_of_zero_(network.size()) {
    std::vector<std::pair<int64_t, Entry>> by_node;
    std::vector<std::pair<int64_t, Entry>> by_slot;
    int64_t slots = 0;
    for (int32_t reader = 0; reader < network.size(); ++reader) {
        if (!live_[reader] || (!left_out.empty() && left_out[reader])) continue;
        for (const Entry& term : network.arguments[reader]) {
            by_node.push_back({term.index, {reader, term.coefficient}});
        }
        for (const auto& [node, value, coefficient] : network.literals[reader]) {
            const Interval bounds = network.bounds[node];
            if (value < bounds.lower || value > bounds.upper) continue;
            if (!std::exchange(has_literals_[node], 1)) {
                slot_of_zero_[node] = slots - bounds.lower;
                slots += bounds.upper - bounds.lower + 1;
            }
            by_slot.push_back({slot_of_zero_[node] + value, {reader, coefficient}});
        }
    }
    of_node_ = grouped(by_node, network.size());
    of_value_ = grouped(by_slot, slots);
}

}  // namespace truedraw
