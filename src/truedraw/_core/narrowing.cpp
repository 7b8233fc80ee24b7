#include "narrowing.hpp"

#include <algorithm>
#include <map>
#include <optional>
#include <utility>

#include "domains.hpp"
#include "filters.hpp"

namespace truedraw {
namespace {

constexpr int64_t kFewValues = 16;         // of a choice, for each to be tried
constexpr int64_t kTrialWork = 1'000'000;  // for all such trials

void replace_domains(Network& network, const std::map<int32_t, Runs>& domains) {
    Lists<Interval> all;
    for (int32_t node = 0; node < network.size(); ++node) {
        const auto own = domains.find(node);
        if (own == domains.end()) {
            all.append(network.domains[node]);
            continue;
        }
        if (own->second.empty()) throw Infeasible();
        all.append(own->second);
        network.bounds[node] = {own->second.front().lower, own->second.back().upper};
    }
    network.domains = std::move(all);
}

// Whether the node is a multiple of one other, plus a constant.
bool is_affine(const Network& network, int32_t node) {
    return network.operations[node] == Operation::kSum && network.arguments[node].size() == 1 &&
           network.literals[node].empty() && network.arguments[node][0].coefficient != 0;
}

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

// States each requirement as a domain, of the earliest node that can hold it: holes in a wide
// domain do not propagate. Returns those nodes.
std::vector<int32_t> require(Network& network, const std::vector<Requirement>& requirements) {
    std::map<int32_t, Runs> domains;
    std::vector<int32_t> nodes;
    for (const Requirement& each : requirements) {
        int32_t node = add_sum(network, each.terms);
        Runs allowed = each.allowed;
        for (; is_affine(network, node); node = network.arguments[node][0].index) {
            const int64_t factor = network.arguments[node][0].coefficient;
            allowed = preimage(allowed, factor, network.parameters[node][0]);
        }
        const auto [own, is_new] = domains.try_emplace(node);
        own->second = is_new ? intersection(network.domains[node], allowed)
                             : intersection(own->second, allowed);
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

// Removes values that no solution has.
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
        const std::vector<uint8_t> concerned =
            network.with_ancestors(marked({}, required, network));
        const int64_t end = domains_.work + kTrialWork;
        for (int32_t node = 0; node < network.size() && domains_.work < end; ++node) {
            if (concerned[node] && network.is_choice(node)) try_values(node);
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
        while (const auto node = holds ? domains_.next_awake() : std::nullopt) {
            holds = filters_.filter(*node);
        }
        domains_.settle();
        return holds;
    }

    // Bounds say little about a sum over the literals of one choice, so each value is tried.
    void try_values(int32_t choice) {
        if (domains_.upper(choice) - domains_.lower(choice) >= kFewValues) return;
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

// The stride that leaves the fewest values of a choice to draw from, if any leaves fewer than all.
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

// A group is dealt as before, and a member that gets a barred value ends the proposal.
void bar_values(const Network& network, Group& group) {
    for (size_t cell = 0; cell < group.values.size(); ++cell) {
        const int32_t member = group.members[cell / group.classes];
        if (!network.allows(member, group.values[cell])) group.values[cell] = Group::kAbsent;
    }
}

// Each block stays uniform on a set that holds its part of every solution that is left.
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
