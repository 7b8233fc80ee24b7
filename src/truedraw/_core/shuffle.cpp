#include "shuffle.hpp"

#include <algorithm>
#include <numeric>
#include <stdexcept>
#include <utility>

namespace truedraw {
namespace {

// The work of setting a node, and of computing one for the output.
constexpr int64_t kDrawWork = 7;
constexpr int64_t kShuffleNodeWork = 7;

// Marks the nodes that acceptance depends on: the checked ones, and those with a weight.
std::vector<uint8_t> needed(std::vector<uint8_t> checked, const std::vector<double>& weights) {
    for (size_t node = 0; node < checked.size(); ++node) checked[node] |= weights.at(node) != 0;
    return checked;
}

int64_t count_stages(const ChoiceBlock& block) {
    if (block.kind == ChoiceBlock::Kind::kByClasses) return block.group.classes;
    const bool is_by_members = block.kind == ChoiceBlock::Kind::kByMembers;
    return is_by_members ? static_cast<int64_t>(block.group.members.size()) : 1;
}

// One step of a Fisher-Yates shuffle: swaps a random item of [first, last) to `first`, and returns
// it.
int64_t take_one(std::vector<int64_t>& pool, int64_t first, int64_t last, Random& random) {
    std::swap(pool[first], pool[first + random.pick(static_cast<uint32_t>(last - first))]);
    return pool[first];
}

}  // namespace

// The state of a draw, reused for the next. A pool stays as the last proposal left it, since a
// shuffle is uniform from any order.
struct Shuffle::Proposal {
    std::vector<int64_t> values;
    std::vector<PartialSum> partial_sums;
    std::vector<std::vector<int64_t>> pools;  // by block: classes, or members
    const int64_t* counts = nullptr;          // the rest of the table that is being dealt
    std::vector<int64_t> dealt;               // by stratum: where its free members begin
    int64_t work = 0;
};

Shuffle::Shuffle(const Network& network, std::vector<ChoiceBlock> blocks,
                 std::vector<uint8_t> checked, std::vector<double> weights, double ceiling)
    : network_(network),
      blocks_(std::move(blocks)),
      checked_(std::move(checked)),
      weights_(std::move(weights)),
      ceiling_(ceiling),
      readers_(network, needed(checked_, weights_)),
      left_for_output_(network.still_needed(network.outputs, readers_.live())) {
    for (int32_t node = 0; node < network.size(); ++node) {
        if (weights_[node] != 0) weighted_.push_back(node);
    }
    schedule();
    bound_partial_sums();
}

// Lists the stages, and gives each live node to the first stage after which it can be computed.
void Shuffle::schedule() {
    std::vector<int32_t> stage_of(network_.size(), -1);
    // A literal of a member that is dealt by classes is known once its class has been.
    struct Dealt {
        const Group* group = nullptr;
        int64_t member = 0;
    };
    std::vector<Dealt> dealt(network_.size());
    for (int32_t at = 0; at < static_cast<int32_t>(blocks_.size()); ++at) {
        const ChoiceBlock& block = blocks_[at];
        const auto first = static_cast<int32_t>(stages_.size());
        for (int32_t index = 0; index < count_stages(block); ++index)
            stages_.push_back({at, index});
        const auto last = static_cast<int32_t>(stages_.size()) - 1;
        int32_t member = 0;
        for (const int32_t node : block.group.members) {
            stage_of.at(node) = block.kind == ChoiceBlock::Kind::kByMembers ? first + member : last;
            if (block.kind == ChoiceBlock::Kind::kByClasses) dealt[node] = {&block.group, member};
            ++member;
        }
    }
    if (stages_.empty()) throw std::invalid_argument("no block");
    const auto stage_of_literal = [&](const Literal& term) {
        const auto [group, member] = dealt[term.node];
        // Count the classes that are dealt after the one with the literal's value.
        int64_t later = 0;
        while (group && later < group->classes - 1 &&
               group->value_of(member, group->classes - 1 - later) != term.value) {
            ++later;
        }
        return stage_of[term.node] - static_cast<int32_t>(later);
    };
    std::vector<std::vector<int32_t>> due(stages_.size());
    for (int32_t node = 0; node < network_.size(); ++node) {
        if (network_.is_choice(node)) {
            if (stage_of[node] < 0) throw std::invalid_argument("a choice is in no block");
        } else if (readers_.live()[node]) {
            int32_t stage = 0;
            for (const Entry& term : network_.arguments[node]) {
                stage = std::max(stage, stage_of[term.index]);
            }
            for (const Literal& term : network_.literals[node]) {
                stage = std::max(stage, stage_of_literal(term));
            }
            stage_of[node] = stage;
            due[stage].push_back(node);
        }
    }
    for (const std::vector<int32_t>& nodes : due) due_.append(nodes);
}

void Shuffle::bound_partial_sums() {
    partial_sums_.resize(network_.size());
    for (int32_t node = 0; node < network_.size(); ++node) {
        if (!readers_.live()[node] || network_.literals[node].empty()) continue;
        summed_.push_back(node);
        // The most that the other terms can lower and raise the sum.
        Interval rest{network_.parameters[node][0], network_.parameters[node][0]};
        const auto add = [&](int64_t first, int64_t second) {
            rest = {rest.lower + std::min(first, second), rest.upper + std::max(first, second)};
        };
        for (const auto& [term, coefficient] : network_.arguments[node]) {
            add(coefficient * network_.bounds[term].lower,
                coefficient * network_.bounds[term].upper);
        }
        for (const Literal& term : network_.literals[node]) add(0, term.coefficient);
        const Interval bounds = network_.bounds[node];
        partial_sums_[node] = {0, bounds.lower - rest.upper, bounds.upper - rest.lower};
    }
}

Accepted Shuffle::accept(int64_t max_proposals, int64_t wanted, Random& random) const {
    Proposal proposal;
    proposal.values.resize(network_.size());
    proposal.partial_sums = partial_sums_;
    for (const ChoiceBlock& block : blocks_) {
        std::vector<int64_t>& pool = proposal.pools.emplace_back();
        if (block.kind == ChoiceBlock::Kind::kByMembers) pool = block.numbers;
        if (block.kind == ChoiceBlock::Kind::kByClasses) {
            pool.resize(block.group.members.size());
            std::iota(pool.begin(), pool.end(), 0);
        }
    }
    Accepted accepted;
    while (accepted.count < wanted && accepted.proposed < max_proposals) {
        ++accepted.proposed;
        if (!propose(proposal, random)) continue;
        network_.fill(left_for_output_, proposal.values.data());
        proposal.work += kShuffleNodeWork * static_cast<int64_t>(left_for_output_.size());
        double* point = accepted.add(variables());
        for (const int32_t node : network_.outputs) {
            *point++ = static_cast<double>(proposal.values[node]);
        }
    }
    accepted.steps = proposal.work;
    return accepted;
}

bool Shuffle::propose(Proposal& proposal, Random& random) const {
    for (const int32_t node : summed_) proposal.partial_sums[node].total = 0;
    proposal.work += kDrawWork + static_cast<int64_t>(summed_.size());
    for (int32_t at = 0; at < due_.size(); ++at) {
        if (!draw(stages_[at], proposal, random)) return false;
        for (const int32_t node : due_[at]) {
            if (!compute(node, proposal)) return false;
        }
    }
    double log_weight = 0;
    for (const int32_t node : weighted_) {
        log_weight += weights_[node] * static_cast<double>(proposal.values[node]);
    }
    proposal.work += static_cast<int64_t>(weighted_.size());
    return keep(log_weight - ceiling_, random);
}

bool Shuffle::draw(const Stage& stage, Proposal& proposal, Random& random) const {
    const ChoiceBlock& block = blocks_[stage.block];
    const std::vector<int32_t>& members = block.group.members;
    switch (block.kind) {
        case ChoiceBlock::Kind::kSingle:
            return draw_single(block, proposal, random);
        case ChoiceBlock::Kind::kListed: {
            const auto rows = static_cast<uint32_t>(block.numbers.size() / members.size());
            const int64_t* value = block.numbers.data() + random.pick(rows) * members.size();
            const auto holds = [&](int32_t node) { return assign(node, *value++, proposal); };
            return std::all_of(members.begin(), members.end(), holds);
        }
        case ChoiceBlock::Kind::kByMembers: {
            std::vector<int64_t>& pool = proposal.pools[stage.block];
            const auto size = static_cast<int64_t>(pool.size());
            const int64_t taken = take_one(pool, stage.index, size, random);
            return assign(members[stage.index], block.group.value_of(stage.index, taken), proposal);
        }
        case ChoiceBlock::Kind::kByClasses:
            return draw_class(stage, proposal, random);
    }
    return false;
}

bool Shuffle::draw_single(const ChoiceBlock& block, Proposal& proposal, Random& random) const {
    const auto below = [&](int64_t count) { return static_cast<int64_t>(random.below(count)); };
    const auto any_value = [&](int32_t node) {
        return network_.value_of_rank(node, below(network_.count_values(node)));
    };
    const int32_t choice = block.group.members[0];
    if (!block.stride) return assign(choice, any_value(choice), proposal);
    const auto [remainder, start, period, periods] = *block.stride;
    const int64_t whole_periods = period * below(periods);
    const int64_t value = start + whole_periods + any_value(remainder);
    return network_.allows(choice, value) && assign(choice, value, proposal);
}

// Deals one class to random free members of each stratum. The first class also draws the table of
// counts.
bool Shuffle::draw_class(const Stage& stage, Proposal& proposal, Random& random) const {
    const ChoiceBlock& block = blocks_[stage.block];
    const std::vector<int64_t>& starts = block.stratum_starts;
    if (stage.index == 0) {
        const std::vector<double>& chances = block.chances;
        const auto table = std::upper_bound(chances.begin(), chances.end() - 1, random.uniform());
        const size_t cells = block.numbers.size() / chances.size();
        proposal.counts = block.numbers.data() + (table - chances.begin()) * cells;
        proposal.dealt = starts;
    }
    std::vector<int64_t>& pool = proposal.pools[stage.block];
    for (size_t stratum = 0; stratum + 1 < starts.size(); ++stratum) {
        int64_t& first = proposal.dealt[stratum];
        for (const int64_t end = first + *proposal.counts++; first < end; ++first) {
            const int64_t member = take_one(pool, first, starts[stratum + 1], random);
            const int64_t value = block.group.value_of(member, stage.index);
            if (!assign(block.group.members[member], value, proposal)) return false;
        }
    }
    return true;
}

// Sets a node, and adds its literals to their sums. False if that dooms the proposal.
inline bool Shuffle::assign(int32_t node, int64_t value, Proposal& proposal) const {
    proposal.work += kDrawWork;
    if (value == Group::kAbsent) return false;
    proposal.values[node] = value;
    if (!readers_.has_literals(node)) return true;
    const Span<Entry> sums = readers_.of_value(node, value);
    proposal.work += sums.size();
    bool is_hopeless = false;
    for (const auto& [sum, coefficient] : sums) {
        PartialSum& partial = proposal.partial_sums[sum];
        partial.total += coefficient;
        is_hopeless |= (partial.total < partial.least) | (partial.total > partial.most);
    }
    return !is_hopeless;
}

// Computes and sets a node. False if it is outside its domain, or dooms a sum.
bool Shuffle::compute(int32_t node, Proposal& proposal) const {
    int64_t value = 0;
    if (network_.operations[node] == Operation::kSum) {
        value = network_.parameters[node][0] + proposal.partial_sums[node].total;
        for (const auto& [term, coefficient] : network_.arguments[node]) {
            value += coefficient * proposal.values[term];
        }
    } else {
        value = network_.compute(node, proposal.values.data());
    }
    proposal.work += network_.arguments[node].size();
    return network_.allows(node, value) && assign(node, value, proposal);
}

}  // namespace truedraw
