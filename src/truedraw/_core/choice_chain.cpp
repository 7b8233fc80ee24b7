#include "choice_chain.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <numeric>
#include <stdexcept>
#include <utility>

namespace truedraw {
namespace {

// The work of a step, of each node that it changes, and of each term that it reads.
constexpr int64_t kMoveWork = 45;
constexpr int64_t kNodeWork = 16;
constexpr int64_t kTermWork = 3;

constexpr int64_t kMaxUniformValues = 8;  // up to this many, a new value is picked uniformly
constexpr double kMaxViolation = 0x1p30;  // of one node, so that the total cannot overflow

// Marks the nodes that the chain's weight depends on: constraints, and those with a weight.
std::vector<uint8_t> needed(const Network& network, const std::vector<double>& weights) {
    std::vector<uint8_t> nodes = network.is_constraint;
    for (int32_t node = 0; node < network.size(); ++node) nodes[node] |= weights.at(node) != 0;
    return nodes;
}

// Marks the differences a - b + constant that are neither constrained nor weighted, and of which
// just one value is read, as a literal.
std::vector<uint8_t> only_compared(const Network& network, const std::vector<uint8_t>& needed) {
    const Readers readers(network, needed);
    std::vector<uint8_t> found(network.size());
    for (int32_t node = 0; node < network.size(); ++node) {
        const Span<Entry> terms = network.arguments[node];
        const bool is_difference = network.operations[node] == Operation::kSum &&
                                   network.terms(node) == 2 && terms.size() == 2 &&
                                   std::abs(terms[0].coefficient) == 1 &&
                                   terms[0].coefficient == -terms[1].coefficient;
        const bool is_free = !needed[node] && network.domains[node].size() == 1;
        const bool only_literals_read = readers.has_literals(node) && readers.of_node(node).empty();
        found[node] = is_difference && is_free && only_literals_read;
        int64_t literals = 0;
        const auto [lower, upper] = network.bounds[node];
        for (int64_t value = lower; found[node] && value <= upper; ++value) {
            literals += readers.of_value(node, value).empty() ? 0 : 1;
        }
        if (literals > 1) found[node] = 0;
    }
    return found;
}

Lists<Neighbourhood::Comparison> comparisons_of(const Network& network, const Readers& readers,
                                                const std::vector<uint8_t>& is_compared) {
    std::vector<std::vector<Neighbourhood::Comparison>> by_node(network.size());
    for (int32_t node = 0; node < network.size(); ++node) {
        if (!is_compared[node]) continue;
        int64_t value = network.bounds[node].lower;
        while (readers.of_value(node, value).empty()) ++value;
        const Span<Entry> sums = readers.of_value(node, value);
        const auto [a, sign] = network.arguments[node][0];
        const int32_t b = network.arguments[node][1].index;
        const int64_t gap = sign * (value - network.parameters[node][0]);
        by_node[a].push_back({b, gap, sums});
        by_node[b].push_back({a, -gap, sums});
    }
    Lists<Neighbourhood::Comparison> lists;
    for (const auto& of_node : by_node) lists.append(of_node);
    return lists;
}

std::vector<uint8_t> without(std::vector<uint8_t> nodes, const std::vector<uint8_t>& others) {
    for (size_t node = 0; node < nodes.size(); ++node) nodes[node] &= !others[node];
    return nodes;
}

}  // namespace

Neighbourhood::Neighbourhood(const Network& whole, std::vector<Exchange> all_exchanges,
                             std::vector<double> node_weights, const std::vector<double>& units,
                             std::vector<int32_t> watched_nodes)
    : network(whole),
      exchanges(std::move(all_exchanges)),
      weights(std::move(node_weights)),
      watched(std::move(watched_nodes)),
      is_compared(only_compared(network, needed(network, weights))),
      readers(network, needed(network, weights), is_compared),
      comparisons(comparisons_of(network, readers, is_compared)),
      left_for_point(network.still_needed(watched, without(readers.live(), is_compared))),
      levels(network.size()) {
    std::vector<std::vector<int32_t>> classes(network.size());
    for (int32_t at = 0; at < static_cast<int32_t>(exchanges.size()); ++at) {
        const Group& group = exchanges[at].group;
        for (int32_t member = 0; member < static_cast<int32_t>(group.members.size()); ++member) {
            const int32_t node = group.members[member];
            const auto [lower, upper] = network.bounds.at(node);
            if (lower < upper) movable.push_back({at, member});
            if (group.classes > 0) classes[node].resize(upper - lower + 1);
            for (int32_t of_class = 0; of_class < group.classes; ++of_class) {
                const int64_t value = group.value_of(member, of_class);
                if (value != Group::kAbsent) classes[node].at(value - lower) = of_class;
            }
        }
    }
    for (int32_t node = 0; node < network.size(); ++node) {
        class_of.append(classes[node]);
        per_unit.push_back(1 / units.at(node));
        if (!readers.live()[node]) continue;
        int32_t& level = levels[node];
        for (const Entry& term : network.arguments[node]) {
            level = std::max(level, levels[term.index] + 1);
        }
        for (const Literal& term : network.literals[node]) {
            level = std::max(level, levels[term.node] + 1);
        }
        level_starts.resize(std::max<size_t>(level_starts.size(), level + 2));
        ++level_starts[level + 1];
    }
    std::partial_sum(level_starts.begin(), level_starts.end(), level_starts.begin());
}

ChoiceChain::ChoiceChain(const Neighbourhood& neighbourhood, Penalties penalties, bool is_weighted,
                         const std::vector<int64_t>& point, const Seed& seed)
    : MarkovChain(std::move(penalties)),
      neighbourhood_(neighbourhood),
      network_(neighbourhood.network),
      random_(seed),
      values_(network_.size()),
      states_(network_.size()),
      point_(neighbourhood_.watched.size()),
      saved_(network_.size()),
      stale_(network_.size()) {
    for (const int32_t start : neighbourhood_.level_starts)
        stale_ends_.push_back(stale_.data() + start);
    const Readers& readers = neighbourhood_.readers;
    size_t next_choice = 0;
    for (int32_t node = 0; node < network_.size(); ++node) {
        if (network_.is_choice(node)) {
            values_[node] = network_.bounds[node].lower + point.at(next_choice++);
            if (!network_.allows(node, values_[node])) {
                throw std::invalid_argument("a choice is outside its domain");
            }
        } else if (!readers.live()[node]) {
            continue;
        }
        State& state = states_[node];
        state.raw = network_.compute(node, values_.data());
        state.value = values_[node] = network_.clamped(node, state.raw);
        state.bounds = network_.bounds[node];
        state.weight = is_weighted ? neighbourhood_.weights[node] : 0;
        state.level = neighbourhood_.levels[node];
        state.is_sum = network_.operations[node] == Operation::kSum;
        state.has_holes = network_.domains[node].size() > 1;
        state.is_read = readers.has_literals(node) || !readers.of_node(node).empty() ||
                        !neighbourhood_.comparisons[node].empty();
        state.violation = violation_of(node);
        total_violation_ += state.violation;
        unpenalised_ += state.weight * static_cast<double>(state.value);
        work_ += kNodeWork + kTermWork * network_.terms(node);
    }
}

const std::vector<int64_t>& ChoiceChain::point() {
    network_.fill(neighbourhood_.left_for_point, values_.data());
    work_ += kNodeWork / 2 * static_cast<int64_t>(neighbourhood_.left_for_point.size());
    for (size_t at = 0; at < point_.size(); ++at) {
        const int32_t node = neighbourhood_.watched[at];
        point_[at] = values_[node] - network_.bounds[node].lower;
    }
    return point_;
}

int64_t ChoiceChain::step(double blend) {
    work_ += kMoveWork;
    move_.clear();
    if (!propose() || move_.empty()) return total_violation_;
    const int64_t before = total_violation_;
    apply();
    const double log_ratio =
        blend * (gain_ - penalties_.of(total_violation_) + penalties_.of(before));
    if (log_ratio >= 0 || random_.uniform() < std::exp(log_ratio)) {
        ++accepted_;
        unpenalised_ += gain_;
        return total_violation_;
    }
    for (const Saved* old = saved_.data(); old < saved_end_; ++old) {
        State& state = *old->state;
        state.value = values_[old->state - states_.data()] = old->value;
        state.raw = old->raw;
        state.violation = old->violation;
    }
    return total_violation_ = before;
}

bool ChoiceChain::propose() {
    if (neighbourhood_.movable.empty()) return false;
    const auto picked =
        neighbourhood_.movable[random_.pick(static_cast<uint32_t>(neighbourhood_.movable.size()))];
    const Exchange& exchange = neighbourhood_.exchanges[picked.exchange];
    const Group& group = exchange.group;
    if (random_.uniform() < exchange.change_share) return change(group.members[picked.member]);
    // A cycle of 2 is a swap. Circuits get more cycles of 3, as a swap of two successors splits a
    // tour in two.
    switch (random_.pick(8)) {
        case 0:
            return cycle(group, picked.member, 3);
        case 1:
        case 2:
        case 3:
            if (exchange.is_circuit) return reverse_path(group, picked.member);
            if (exchange.is_sequence) return rearrange_stretch(group, picked.member);
            return cycle(group, picked.member, 2);
        case 4:
        case 5:
            return cycle(group, picked.member, exchange.is_circuit ? 3 : 2);
        default:
            return cycle(group, picked.member, 2);
    }
}

// Gives one choice another value: any other with the same chance, or in a large domain mostly a
// jump of log-uniform size.
bool ChoiceChain::change(int32_t node) {
    const int64_t count = network_.count_values(node);
    int64_t rank = network_.rank_of_value(node, values_[node]);
    if (count <= kMaxUniformValues || random_.pick(4) == 0) {
        rank = (rank + 1 + static_cast<int64_t>(random_.below(count - 1))) % count;
    } else {
        const int64_t size = random_.log_uniform(count - 1);
        rank += random_.pick(2) == 0 ? size : -size;
        if (rank < 0 || rank >= count) return false;
    }
    move_.push_back({node, network_.value_of_rank(node, rank)});
    return true;
}

// Two or three members pass their classes on. The same ones in the other order pass them back.
bool ChoiceChain::cycle(const Group& group, int32_t first, int32_t length) {
    const auto size = static_cast<uint32_t>(group.members.size());
    const int64_t second = random_.pick(size);
    const int64_t last = length == 2 ? second : random_.pick(size);
    if (first == second || first == last || (length == 3 && second == last)) return false;
    return move_to_class(group, first, class_of(group, second)) &&
           (length == 2 || move_to_class(group, second, class_of(group, last))) &&
           move_to_class(group, last, class_of(group, first));
}

// Reverses a stretch, or rotates it by any number of places.
bool ChoiceChain::rearrange_stretch(const Group& group, int32_t first) {
    const auto size = static_cast<int64_t>(group.members.size());
    const int64_t length = 1 + random_.log_uniform(size - 1);
    const int64_t start = random_.pick(2) == 0 ? first : first + 1 - length;
    if (start < 0 || start + length > size) return false;
    const bool reverses = random_.pick(2) == 0;
    const int64_t shift = 1 + random_.pick(static_cast<uint32_t>(length - 1));
    work_ += kTermWork * length;
    for (int64_t at = 0; at < length; ++at) {
        const int64_t source = reverses ? length - 1 - at : (at + shift) % length;
        if (!move_to_class(group, start + at, class_of(group, start + source))) return false;
    }
    return true;
}

// The 2-opt move: the path that begins after `before` is walked backwards. It is undone by the
// same member and the same length.
bool ChoiceChain::reverse_path(const Group& group, int32_t before) {
    const auto size = static_cast<uint32_t>(group.members.size());
    const int64_t length = 2 + random_.pick(size);
    const int64_t first = class_of(group, before);
    std::vector<uint8_t> is_on_path(size);
    is_on_path[before] = 1;
    int64_t previous = before;
    int64_t stop = first;
    work_ += kTermWork * length;
    for (int64_t done = 0; done < length; ++done) {
        if (std::exchange(is_on_path[stop], 1)) return false;
        if (stop != first && !move_to_class(group, stop, previous)) return false;
        previous = std::exchange(stop, class_of(group, stop));
    }
    return move_to_class(group, first, stop) && move_to_class(group, before, previous);
}

// Adds to the move that the member takes the class. False if it has no value for that class.
bool ChoiceChain::move_to_class(const Group& group, int64_t member, int64_t of_class) {
    const int64_t value = group.classes > 0 ? group.value_of(member, of_class) : of_class;
    const int32_t node = group.members[member];
    if (value != values_[node]) move_.push_back({node, value});
    return value != Group::kAbsent;
}

int64_t ChoiceChain::class_of(const Group& group, int64_t member) const {
    const int32_t node = group.members[member];
    if (group.classes == 0) return values_[node];
    return neighbourhood_.class_of[node][values_[node] - network_.bounds[node].lower];
}

inline void ChoiceChain::save(State& state) {
    *saved_end_++ = {&state, state.value, state.raw, state.violation};
}

// Marks the readers stale, and adds coefficient * change to each. That updates a sum. Any other
// reader is computed afresh in `apply`, which overwrites it.
inline void ChoiceChain::notify(Span<Entry> readers, int64_t change) {
    for (const auto& [reader, coefficient] : readers) {
        State& state = states_[reader];
        if (!state.is_stale) {
            save(state);
            state.is_stale = true;
            *stale_ends_[state.level]++ = reader;
            deepest_stale_ = std::max(deepest_stale_, state.level);
        }
        state.raw += coefficient * change;
    }
    work_ += kTermWork * readers.size();
}

// Sets a node's value, and passes the change on to its readers.
inline void ChoiceChain::set(int32_t node, int64_t value) {
    State& state = states_[node];
    const int64_t old = std::exchange(state.value, value);
    values_[node] = value;
    gain_ += state.weight * static_cast<double>(value - old);
    if (!state.is_read || old == value) return;
    const Readers& readers = neighbourhood_.readers;
    notify(readers.of_node(node), value - old);
    const Span<Neighbourhood::Comparison> comparisons = neighbourhood_.comparisons[node];
    work_ += kTermWork * comparisons.size();
    for (const auto& [other, gap, sums] : comparisons) {
        const int64_t matching = values_[other] + gap;
        if (old == matching || value == matching) notify(sums, value == matching ? 1 : -1);
    }
    if (!readers.has_literals(node)) return;
    notify(readers.of_value(node, old), -1);
    notify(readers.of_value(node, value), 1);
}

// The distance of the raw value from the bounds, in units and rounded up. A hole counts 1.
inline int64_t ChoiceChain::violation_of(int32_t node) const {
    const State& state = states_[node];
    const int64_t distance =
        std::max({state.raw - state.bounds.upper, state.bounds.lower - state.raw, int64_t{0}});
    if (distance > 1) {
        const double units = static_cast<double>(distance - 1) * neighbourhood_.per_unit[node];
        return 1 + static_cast<int64_t>(std::min(units, kMaxViolation));
    }
    return state.has_holes && !network_.allows(node, state.raw) ? 1 : distance;
}

// Makes the move, and then updates the stale nodes level by level, so each after its arguments.
void ChoiceChain::apply() {
    saved_end_ = saved_.data();
    gain_ = 0;
    deepest_stale_ = 0;
    for (const auto& [node, value] : move_) {
        save(states_[node]);
        set(node, value);
    }
    for (int32_t level = 1; level <= deepest_stale_; ++level) {
        int32_t* const first = stale_.data() + neighbourhood_.level_starts[level];
        for (const int32_t node : Span<int32_t>{first, std::exchange(stale_ends_[level], first)}) {
            State& state = states_[node];
            if (!state.is_sum) {
                state.raw = network_.compute(node, values_.data());
                work_ += kTermWork * network_.terms(node);
            }
            const int64_t violation = violation_of(node);
            total_violation_ += violation - std::exchange(state.violation, violation);
            state.is_stale = false;
            set(node, std::clamp(state.raw, state.bounds.lower, state.bounds.upper));
        }
    }
    work_ += kNodeWork * (saved_end_ - saved_.data()) + deepest_stale_;
}

}  // namespace truedraw
