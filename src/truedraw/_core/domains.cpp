#include "domains.hpp"

#include <algorithm>
#include <bitset>

namespace truedraw {
namespace {

constexpr int64_t kMaxNarrowValues = 1024;  // a wider domain has bits only if it needs holes
constexpr int64_t kMaxShortTerms = 4;       // a node with more is long
constexpr int64_t kChangeWork = 12;
constexpr int64_t kWakeWork = 2;

}  // namespace

Domains::Domains(const Network& network, const Readers& readers)
    : network_(network),
      readers_(readers),
      first_word_(network.size(), -1),
      is_long_(network.size()),
      is_awake_(network.size()) {
    for (int32_t node = 0; node < network.size(); ++node) {
        const auto [lower, upper] = network.bounds[node];
        states_.push_back({lower, upper, network.domains[node].size() > 1});
        is_long_[node] = network.terms(node) > kMaxShortTerms;
        const bool needs_holes =
            readers.has_literals(node) || network.operations[node] == Operation::kTable;
        if (!readers.live()[node] || (upper - lower >= kMaxNarrowValues && !needs_holes)) continue;
        first_word_[node] = static_cast<int64_t>(words_.size());
        words_.resize(words_.size() + (upper - lower) / 64 + 1);
        for (const Interval& run : network.domains[node]) {
            for (int64_t value = run.lower; value <= run.upper; ++value) flip_bit(node, value);
        }
        work += upper - lower;
    }
    end_round();
}

int64_t Domains::at_least(int32_t node, int64_t value) const {
    value = std::max(value, lower(node));
    if (!may_have_holes(node) || value >= upper(node)) return value;
    if (is_narrow(node)) {
        while (!has_bit(node, value)) ++value;
        return value;
    }
    const Span<Interval> runs = network_.domains[node];
    const auto is_below = [value](const Interval& run) { return run.upper < value; };
    return std::max(value, std::partition_point(runs.begin(), runs.end(), is_below)->lower);
}

int64_t Domains::at_most(int32_t node, int64_t value) const {
    value = std::min(value, upper(node));
    if (!may_have_holes(node) || value <= lower(node)) return value;
    if (is_narrow(node)) {
        while (!has_bit(node, value)) --value;
        return value;
    }
    const Span<Interval> runs = network_.domains[node];
    const auto has_begun = [value](const Interval& run) { return run.lower <= value; };
    return std::min(value, (std::partition_point(runs.begin(), runs.end(), has_begun) - 1)->upper);
}

int64_t Domains::size(int32_t node) const {
    if (!may_have_holes(node) || !is_narrow(node)) return upper(node) - lower(node) + 1;
    const int64_t first = bit_of(node, lower(node));
    const int64_t last = bit_of(node, upper(node));
    int64_t count = 0;
    for (int64_t at = first / 64; at <= last / 64; ++at) {
        uint64_t word = words_[at];
        if (at == first / 64) word &= ~uint64_t{0} << (first % 64);
        if (at == last / 64) word &= ~uint64_t{0} >> (63 - last % 64);
        count += static_cast<int64_t>(std::bitset<64>(word).count());
    }
    return count;
}

uint64_t Domains::window(int32_t node, int64_t first) const {
    const int64_t from = std::max(first, lower(node));
    const int64_t to = std::min(first + 63, upper(node));
    if (from > to) return 0;
    const int64_t bit = bit_of(node, from);
    uint64_t bits = words_[bit / 64] >> (bit % 64);
    if (bit % 64 + to - from > 63) bits |= words_[bit / 64 + 1] << (64 - bit % 64);
    return (bits & (~uint64_t{0} >> (63 - (to - from)))) << (from - first);
}

bool Domains::keep_window(int32_t node, int64_t first, uint64_t kept) {
    if (kept == 0) return false;
    // The positions of the lowest and the highest bit of `kept`.
    int64_t lowest = 0;
    int64_t highest = 63;
    while (((kept >> lowest) & 1) == 0) ++lowest;
    for (int64_t step = 32; step > 0; step /= 2) {
        if ((kept >> (highest - step + 1)) == 0) highest -= step;
    }
    if (!narrow(node, first + lowest, first + highest)) return false;
    uint64_t gone = window(node, first) & ~kept;
    for (int64_t value = first; gone != 0; ++value, gone >>= 1) {
        if ((gone & 1) != 0 && !remove(node, value)) return false;
    }
    return true;
}

bool Domains::narrow(int32_t node, int64_t from, int64_t to) {
    const State before = states_[node];
    if (from <= before.lower && to >= before.upper) return true;
    from = at_least(node, from);
    to = at_most(node, to);
    if (from > to) return false;
    trail_.push_back({node, before, Group::kAbsent});
    states_[node] = {from, to, before.may_have_holes};
    work += kChangeWork;
    if (readers_.has_literals(node)) {
        wake_literals(node, before.lower, from - 1);
        wake_literals(node, to + 1, before.upper);
        if (from == to) wake_literals(node, from, to);
    }
    // Constraints such as x < y and y < x would creep through a wide range one value at a time.
    // So past a budget, only a change that fixes a node wakes others. That is enough, as each node
    // is still checked once its arguments are fixed.
    if (from < to && --creep_left_ < 0) return true;
    wake(node);
    for (const Entry& reader : readers_.of_node(node)) wake(reader.index);
    return true;
}

bool Domains::remove(int32_t node, int64_t from, int64_t to) {
    if (to < lower(node) || from > upper(node) || from > to) return true;
    if (from <= lower(node)) return narrow(node, to + 1, upper(node));
    if (to >= upper(node)) return narrow(node, lower(node), from - 1);
    for (int64_t value = from; is_narrow(node) && value <= to; ++value) {
        if (has_bit(node, value)) make_hole(node, value);
    }
    return true;
}

void Domains::make_hole(int32_t node, int64_t value) {
    trail_.push_back({node, states_[node], value});
    states_[node].may_have_holes = true;
    work += kChangeWork;
    if (readers_.has_literals(node)) wake_literals(node, value, value);
    flip_bit(node, value);
    wake(node);
    for (const Entry& reader : readers_.of_node(node)) {
        const bool sees_bounds_only =
            is_long_[reader.index] && network_.operations[reader.index] == Operation::kSum;
        if (!sees_bounds_only) wake(reader.index);
    }
}

void Domains::flip_bit(int32_t node, int64_t value) {
    const int64_t bit = bit_of(node, value);
    words_[bit / 64] ^= uint64_t{1} << (bit % 64);
}

// Wakes the sums that have a literal on any of these values.
void Domains::wake_literals(int32_t node, int64_t from, int64_t to) {
    for (int64_t value = from; value <= to; ++value) {
        if (!has_bit(node, value)) continue;
        for (const Entry& reader : readers_.of_value(node, value)) wake(reader.index);
    }
    work += to - from + 1;
}

void Domains::wake(int32_t node) {
    work += kWakeWork;
    if (is_awake_[node] || network_.is_choice(node)) return;
    is_awake_[node] = 1;
    queues_[is_long_[node]].nodes.push_back(node);
}

std::optional<int32_t> Domains::next_awake() {
    for (Queue& queue : queues_) {
        if (queue.next == queue.nodes.size()) continue;
        const int32_t node = queue.nodes[queue.next++];
        is_awake_[node] = 0;
        return node;
    }
    return std::nullopt;
}

void Domains::end_round() {
    for (Queue& queue : queues_) {
        for (; queue.next < queue.nodes.size(); ++queue.next)
            is_awake_[queue.nodes[queue.next]] = 0;
        queue.nodes.clear();
        queue.next = 0;
    }
    creep_left_ = 16 * int64_t{network_.size()} + 1024;
}

void Domains::undo(size_t mark) {
    for (; trail_.size() > mark; trail_.pop_back()) {
        const Change& change = trail_.back();
        states_[change.node] = change.before;
        if (change.hole != Group::kAbsent) flip_bit(change.node, change.hole);
    }
}

int64_t Domains::bytes() const {
    return static_cast<int64_t>(sizeof(State) * states_.size() + sizeof(uint64_t) * words_.size() +
                                sizeof(Change) * trail_.size());
}

}  // namespace truedraw
