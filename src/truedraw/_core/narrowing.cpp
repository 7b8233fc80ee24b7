#include "narrowing.hpp"

#include <algorithm>
#include <map>
#include <optional>
#include <utility>

#include "domains.hpp"
#include "filters.hpp"

namespace truedraw {
namespace {

constexpr int64_t kMaxProbedValues = 16;        // a choice with more is not probed
constexpr int64_t kMaxProbingWork = 1'000'000;  // for all probing

void replace_domains(Network& network, const std::map<int32_t, Runs>& domains) {
    Lists<Interval> all;
    for (int32_t node = 0; node < network.size(); ++node) {
        const auto entry = domains.find(node);
        if (entry == domains.end()) {
            all.append(network.domains[node]);
            continue;
        }
        if (entry->second.empty()) throw Infeasible();
        all.append(entry->second);
        network.bounds[node] = {entry->second.front().lower, entry->second.back().upper};
    }
    network.domains = std::move(all);
}

// Whether the node is a multiple of one other, plus a constant.
bool is_affine(const Network& network, int32_t node) {
    return network.operations[node] == Operation::kSum && network.arguments[node].size() == 1 &&
           network.literals[node].empty() && network.arguments[node][0].coefficient != 0;
}

// Appends a node for a sum of the program's variables, and returns it.
int32_t add_sum(Network& network, const std::vector<Entry>& terms) {
    Interval bounds{0, 0};
    for (const auto& [variable, a] : terms) {
        const int32_t node = network.outputs.at(variable);
        network.arguments.items.push_back({node, a});
        const auto [least, most] =
            std::minmax({a * network.bounds[node].lower, a * network.bounds[node].upper});
        bounds = {bounds.lower + least, bounds.upper + most};
    }
    network.operations.push_back(Operation::kSum);
    network.arguments.close();
    network.literals.close();
    network.parameters.append(std::vector<int64_t>{0});
    network.domains.append(Runs{bounds});
    network.bounds.push_back(bounds);
    network.is_constraint.push_back(0);
    network.is_implied.push_back(0);
    return network.size() - 1;
}

// States each requirement as the domain of a node, and returns those nodes. Holes in a wide domain
// do not propagate, so the domain is pulled back through affine nodes as far as it will go.
std::vector<int32_t> require(Network& network, const std::vector<Requirement>& requirements) {
    std::map<int32_t, Runs> domains;
    std::vector<int32_t> nodes;
    for (const Requirement& requirement : requirements) {
        int32_t node = add_sum(network, requirement.terms);
        Runs allowed = requirement.allowed;
        for (; is_affine(network, node); node = network.arguments[node][0].index) {
            const int64_t factor = network.arguments[node][0].coefficient;
            allowed = preimage(allowed, factor, network.parameters[node][0]);
        }
        const auto [entry, is_new] = domains.try_emplace(node);
        entry->second = is_new ? intersection(network.domains[node], allowed)
                               : intersection(entry->second, allowed);
        network.is_constraint[node] = network.is_choice(node) ? 0 : 1;
        nodes.push_back(node);
    }
    replace_domains(network, domains);
    return nodes;
}

std::vector<uint8_t> marked(std::vector<uint8_t> marks, const std::vector<int32_t>& nodes,
                            const Network& network) {
    marks.resize(network.size());
    for (const int32_t node : nodes) marks[node] = 1;
    return marks;
}

// Removes values that no solution has: by propagation, and by probing the choices that the
// `required` nodes depend on.
class Propagation {
  public:
    Propagation(const Network& network, const std::vector<int32_t>& required)
        : network_(network),
          readers_(network, marked(network.is_constraint, required, network)),
          domains_(network, readers_),
          filters_(network, readers_, domains_) {
        for (int32_t node = 0; node < network.size(); ++node) {
            if (readers_.live()[node]) domains_.wake(node);
        }
        if (!propagate()) throw Infeasible();
        const std::vector<uint8_t> is_relevant =
            network.with_ancestors(marked({}, required, network));
        const int64_t end = domains_.work + kMaxProbingWork;
        for (int32_t node = 0; node < network.size() && domains_.work < end; ++node) {
            if (is_relevant[node] && network.is_choice(node)) probe(node);
        }
    }

    Runs values(int32_t node) const {
        const Runs hull{{domains_.lower(node), domains_.upper(node)}};
        if (!domains_.is_narrow(node)) return intersection(network_.domains[node], hull);
        Runs runs;
        for (int64_t value = hull[0].lower; value <= hull[0].upper; ++value) {
            if (!domains_.contains(node, value)) continue;
            if (runs.empty() || runs.back().upper + 1 < value) runs.push_back({value, value});
            runs.back().upper = value;
        }
        return runs;
    }

  private:
    bool propagate() {
        bool holds = true;
        while (holds) {
            const std::optional<int32_t> node = domains_.next_awake();
            if (!node) break;
            holds = filters_.filter(*node);
        }
        domains_.end_round();
        return holds;
    }

    // Bounds say little about a sum over the literals of one choice, so each value is tried.
    void probe(int32_t choice) {
        if (domains_.upper(choice) - domains_.lower(choice) >= kMaxProbedValues) return;
        for (int64_t value = domains_.lower(choice); value <= domains_.upper(choice); ++value) {
            if (domains_.fixed(choice) || !domains_.contains(choice, value)) continue;
            const size_t mark = domains_.mark();
            const bool is_possible = domains_.narrow(choice, value, value) && propagate();
            domains_.undo(mark);
            if (!is_possible && !(domains_.remove(choice, value) && propagate())) {
                throw Infeasible();
            }
        }
    }

    const Network& network_;
    Readers readers_;
    Domains domains_;
    Filters filters_;
};

// Narrows the domains that blocks draw from: those of choices, and of remainders for strides.
void tighten(Network& network, const std::vector<int32_t>& required) {
    std::map<int32_t, Runs> domains;
    const Propagation propagation(network, required);
    for (int32_t node = 0; node < network.size(); ++node) {
        if (network.is_choice(node) || network.operations[node] == Operation::kRemainder) {
            domains[node] = propagation.values(node);
        }
    }
    replace_domains(network, domains);
}

// If (choice + shift) mod m is restricted, the choice can be drawn as a multiple of m plus an
// allowed remainder. Returns the stride with the fewest values, if that is fewer than the choice
// has.
std::optional<Stride> best_stride(const Network& network, int32_t choice,
                                  const std::vector<int32_t>& remainders) {
    std::optional<Stride> best;
    int64_t fewest = network.count_values(choice);
    for (const int32_t node : remainders) {
        int32_t dividend = network.arguments[node][0].index;
        const Interval divisor = network.bounds[network.arguments[node][1].index];
        int64_t shift = 0;
        if (is_affine(network, dividend) && network.arguments[dividend][0].coefficient == 1) {
            shift = network.parameters[dividend][0];
            dividend = network.arguments[dividend][0].index;
        }
        const auto [lower, upper] = network.bounds[choice];
        const bool is_plain = divisor.lower == divisor.upper && divisor.lower > 0 &&
                              lower + shift >= 0 && network.bounds[node].lower >= 0;
        if (dividend != choice || !is_plain) continue;
        const int64_t first = (lower + shift) / divisor.lower;
        const int64_t periods = (upper + shift) / divisor.lower - first + 1;
        if (network.count_values(node) * periods < fewest) {
            fewest = network.count_values(node) * periods;
            best = Stride{node, first * divisor.lower - shift, divisor.lower, periods};
        }
    }
    return best;
}

// Drops the rows of a listed block that have a value outside its member's domain.
void keep_allowed_rows(const Network& network, ChoiceBlock& block) {
    const std::vector<int32_t>& members = block.group.members;
    std::vector<int64_t> kept;
    for (size_t start = 0; start < block.numbers.size(); start += members.size()) {
        const int64_t* const row = block.numbers.data() + start;
        const int64_t* value = row;
        const auto is_allowed = [&](int32_t node) { return network.allows(node, *value++); };
        if (std::all_of(members.begin(), members.end(), is_allowed)) {
            kept.insert(kept.end(), row, value);
        }
    }
    if (kept.empty()) throw Infeasible();
    block.numbers = std::move(kept);
}

// Marks as absent the values outside their members' domains. The group is dealt as before, and a
// member that gets such a value ends the proposal.
void bar_values(const Network& network, Group& group) {
    for (size_t cell = 0; cell < group.values.size(); ++cell) {
        const int32_t member = group.members[cell / group.classes];
        if (!network.allows(member, group.values[cell])) group.values[cell] = Group::kAbsent;
    }
}

// Each block stays uniform on a set that covers every remaining solution, so the draws stay exact.
Shuffle narrowed(const Shuffle& shuffle, Network& network, const std::vector<int32_t>& required) {
    tighten(network, required);
    std::vector<int32_t> remainders;
    for (int32_t node = 0; node < network.size(); ++node) {
        if (network.operations[node] == Operation::kRemainder) remainders.push_back(node);
    }
    std::vector<ChoiceBlock> blocks = shuffle.blocks();
    for (ChoiceBlock& block : blocks) {
        if (block.kind == ChoiceBlock::Kind::kSingle) {
            block.stride = best_stride(network, block.group.members[0], remainders);
        } else if (block.kind == ChoiceBlock::Kind::kListed) {
            keep_allowed_rows(network, block);
        } else {
            bar_values(network, block.group);
        }
    }
    std::vector<double> weights = shuffle.weights();
    weights.resize(network.size());
    return {network, std::move(blocks), marked(shuffle.checked(), required, network),
            std::move(weights), shuffle.ceiling()};
}

}  // namespace

NarrowedShuffle::NarrowedShuffle(const Shuffle& shuffle,
                                 const std::vector<Requirement>& requirements)
    : network_(shuffle.network()),
      required_(require(network_, requirements)),
      shuffle_(narrowed(shuffle, network_, required_)) {}

}  // namespace truedraw
