// Binds the constraint network (network.hpp), whose *choices* are free variables and whose other
// nodes are functions of earlier ones. A solution keeps every node in its domain. Three kernels
// work on it: backtracking search with propagation (domain_search.hpp), rejection sampling from
// random permutations and other uniform blocks (shuffle.hpp, narrowing.hpp), and a Metropolis chain
// on the choices (choice_chain.hpp).
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/vector.h>

#include <stdexcept>

#include "bindings.hpp"
#include "choice_chain.hpp"
#include "domain_search.hpp"
#include "narrowing.hpp"
#include "shuffle.hpp"

namespace truedraw {
namespace {

// Unpacks flat arrays into lists. `make` builds each item from `width` consecutive numbers.
template <typename T, typename Make>
Lists<T> lists_of(const Input<int64_t>& starts, const Input<int64_t>& numbers, size_t width,
                  Make make) {
    Lists<T> lists{to_vector(starts), {}};
    for (size_t at = 0; at + width <= numbers.size(); at += width) {
        lists.items.push_back(make(numbers.data() + at));
    }
    if (lists.starts.empty() || lists.starts.back() != static_cast<int64_t>(lists.items.size())) {
        throw std::invalid_argument("the lists do not end with their items");
    }
    return lists;
}

void bind_nodes(nb::module_& module) {
    using Numbers = const Input<int64_t>&;
    nb::class_<Network>(module, "Network", "Choices, and nodes that are computed from them.")
        .def(
            "__init__",
            [](Network* self, const Input<int32_t>& operations, Numbers argument_starts,
               Numbers arguments, Numbers literal_starts, Numbers literals,
               Numbers parameter_starts, Numbers parameters, Numbers domain_starts, Numbers domains,
               const Input<uint8_t>& is_constraint, const Input<uint8_t>& is_implied,
               const Input<int32_t>& outputs) {
                Network& network = *new (self) Network();
                for (const int32_t code : to_vector(operations)) {
                    network.operations.push_back(static_cast<Operation>(code));
                }
                network.arguments = lists_of<Entry>(argument_starts, arguments, 2, [](auto* x) {
                    return Entry{static_cast<int32_t>(x[0]), x[1]};
                });
                network.literals = lists_of<Literal>(literal_starts, literals, 3, [](auto* x) {
                    return Literal{static_cast<int32_t>(x[0]), x[1], x[2]};
                });
                network.parameters = {to_vector(parameter_starts), to_vector(parameters)};
                network.domains = lists_of<Interval>(domain_starts, domains, 2,
                                                     [](auto* x) { return Interval{x[0], x[1]}; });
                for (int32_t node = 0; node < network.size(); ++node) {
                    const Span<Interval> runs = network.domains[node];
                    network.bounds.push_back({runs[0].lower, runs[runs.size() - 1].upper});
                }
                network.is_constraint = to_vector(is_constraint);
                network.is_implied = to_vector(is_implied);
                network.outputs = to_vector(outputs);
            },
            "operations"_a, "argument_starts"_a, "arguments"_a, "literal_starts"_a, "literals"_a,
            "parameter_starts"_a, "parameters"_a, "domain_starts"_a, "domains"_a, "is_constraint"_a,
            "is_implied"_a, "outputs"_a,
            "The nodes are in topological order. `operations` has each one's `Operation`, from\n"
            "model/definitions.py. Each `*_starts` divides the next array among the nodes, as\n"
            "in CSR, and counts whole items:\n"
            "`arguments` are (node, coefficient), and only sums use the coefficient;\n"
            "`literals` are (node, value, coefficient), added to a sum if node = value;\n"
            "`parameters` are the operation's constants;\n"
            "`domains` are sorted, disjoint intervals (lower, upper).\n"
            "`is_constraint` marks the nodes whose operation can leave their domain, and\n"
            "`is_implied` those that are redundant but help a search. `outputs` has the node of\n"
            "each of the program's variables.")
        .def(
            "computed",
            [](const Network& self, Numbers choices) {
                std::vector<int64_t> values(self.size());
                size_t next = 0;
                for (int32_t node = 0; node < self.size(); ++node) {
                    if (self.is_choice(node) && next < choices.size()) {
                        values[node] = choices.data()[next++];
                    }
                    values[node] = self.clamped(node, self.compute(node, values.data()));
                }
                return to_array(std::move(values));
            },
            "choices"_a,
            "The value of every node, clamped to its bounds, from the values of the choices in\n"
            "their order.");
    nb::class_<Group>(module, "Group",
                      "Choices whose values fall into common classes, such as people and teams.")
        .def(
            "__init__",
            [](Group* self, const Input<int32_t>& members, Numbers values) {
                const auto classes = static_cast<int64_t>(values.size() / members.size());
                new (self) Group{to_vector(members), classes, to_vector(values)};
            },
            "members"_a, "values"_a,
            "`members` are choice nodes. `values[m, k]` is the value by which member m takes\n"
            "class k, or -2**63 if it cannot. It is empty if there are no classes.");
}

std::pair<Output<int64_t>, bool> solutions(DomainSearch& search, size_t most, int64_t until) {
    const std::vector<int32_t>& outputs = search.network().outputs;
    std::vector<int64_t> points;
    size_t count = 0;
    auto outcome = DomainSearch::Outcome::kPaused;
    without_gil([&] {
        for (; count < most; ++count) {
            outcome = search.next(until);
            if (outcome != DomainSearch::Outcome::kFound) break;
            for (const int32_t node : outputs) points.push_back(search.values()[node]);
        }
    });
    const bool is_exhausted = outcome == DomainSearch::Outcome::kExhausted;
    return {to_array(std::move(points), {count, outputs.size()}), is_exhausted};
}

void bind_domain_search(nb::module_& module) {
    nb::class_<DomainSearch>(module, "DomainSearch",
                             "A depth-first search that finds each solution of a network once.")
        .def(
            "__init__",
            [](DomainSearch* self, const Network& network,
               const std::optional<std::array<int64_t, 3>>& requirement,
               const std::optional<Seed>& seed, const std::optional<Input<int64_t>>& hints) {
                std::optional<DomainSearch::Requirement> required;
                if (requirement) {
                    const auto [node, lower, upper] = *requirement;
                    required = {static_cast<int32_t>(node), {lower, upper}};
                }
                if (hints && hints->size() != static_cast<size_t>(network.size())) {
                    throw std::invalid_argument("a hint for each node");
                }
                auto values = hints ? to_vector(*hints) : std::vector<int64_t>();
                without_gil(
                    [&] { new (self) DomainSearch(network, required, seed, std::move(values)); });
            },
            "network"_a, "requirement"_a = nb::none(), "seed"_a = nb::none(),
            "hints"_a = nb::none(), nb::keep_alive<1, 2>(),
            "`requirement` is (node, lower, upper), a range that solutions must also meet. With\n"
            "a `seed`, it tries values at random. `hints` has a value to try first for every\n"
            "node.")
        .def("solutions", solutions, "most"_a, "until"_a,
             "Go on until it has `most` further solutions, or `work` reaches `until`. Returns\n"
             "their values at the network's outputs, a row each, and whether the search is\n"
             "exhausted.")
        .def(
            "values", [](const DomainSearch& self) { return to_array(self.values()); },
            "The value of every node, at the last solution.")
        .def_prop_ro("work", &DomainSearch::work, "The work so far, with that of construction.");
    nb::class_<Enumeration, Compilation>(
        module, "Enumeration", "Compiles a network by listing its solutions, a leaf each.")
        .def(nb::init<const Network&>(), "network"_a, nb::keep_alive<1, 2>(),
             "The graph's variables are the network's outputs.");
}

// `accept` (bindings.hpp) proposes until `wanted` points are accepted or `most` are proposed.
void bind_shuffle(nb::module_& module) {
    nb::class_<ChoiceBlock>(module, "ChoiceBlock", "Choices that are drawn together.")
        .def(
            "__init__",
            [](ChoiceBlock* self, int32_t kind, const Group& group, const Input<int64_t>& numbers,
               const Input<double>& chances, const Input<int64_t>& stratum_starts) {
                new (self) ChoiceBlock{static_cast<ChoiceBlock::Kind>(kind),
                                       group,
                                       to_vector(numbers),
                                       to_vector(chances),
                                       to_vector(stratum_starts),
                                       std::nullopt};
            },
            "kind"_a, "group"_a, "numbers"_a, "chances"_a, "stratum_starts"_a,
            "`kind` says how the members of `group` are drawn:\n"
            "0: the one member takes any value of its domain.\n"
            "1: they take a random row of `numbers` as their values.\n"
            "2: they take classes from the pool `numbers`, without replacement.\n"
            "3: `numbers` has tables of counts by class and stratum, and `chances` their\n"
            "cumulative probabilities. One table is drawn, and each stratum is dealt its counts\n"
            "at random. Strata are runs of members, which `stratum_starts` delimits.");
    nb::class_<Shuffle>(
        module, "Shuffle",
        "A rejection sampler that draws a network's choices block by block, and gives the\n"
        "values of its outputs.")
        .def(
            "__init__",
            [](Shuffle* self, const Network& network, std::vector<ChoiceBlock> blocks,
               const Input<uint8_t>& checked, const Input<double>& weights, double ceiling) {
                new (self) Shuffle(network, std::move(blocks), to_vector(checked),
                                   to_vector(weights), ceiling);
            },
            "network"_a, "blocks"_a, "checked"_a, "weights"_a, "ceiling"_a, nb::keep_alive<1, 2>(),
            "The `blocks` must have each choice once. `checked` marks the constraint nodes to\n"
            "test, which are those that no block enforces. A draw that passes is kept with\n"
            "chance `exp(weights . values - ceiling)`, where `weights` is by node and `ceiling`\n"
            "bounds that product from above.")
        .def("accept", accept<Shuffle>, "most"_a, "wanted"_a, "seed"_a, kAcceptDoc);
    nb::class_<NarrowedShuffle>(
        module, "NarrowedShuffle",
        "A shuffle under further requirements, which draws from the values that their\n"
        "propagation leaves.")
        .def(nb::init<const Shuffle&, const std::vector<Requirement>&>(), "shuffle"_a,
             "requirements"_a, WithoutGil(),
             "The requirements' terms are in the program's variables. Raises InfeasibleError if\n"
             "it notices that no solution meets them.")
        .def("accept", accept<NarrowedShuffle>, "most"_a, "wanted"_a, "seed"_a, kAcceptDoc);
}

void bind_choice_chain(nb::module_& module) {
    nb::class_<Exchange>(
        module, "Exchange",
        "The moves of a chain on one group, whose members swap classes. If it has no\n"
        "classes, they share one domain and swap values.")
        .def(nb::init<Group, double, bool, bool>(), "group"_a, "change_share"_a, "is_sequence"_a,
             "is_circuit"_a,
             "`change_share` is the share of moves that change one member instead; 0 keeps the\n"
             "sizes of the classes. `is_sequence` adds moves that reverse or rotate a stretch of\n"
             "members. `is_circuit` says that class k means member k comes next in a tour, and\n"
             "adds 2-opt moves.");
    nb::class_<Neighbourhood>(module, "Neighbourhood",
                              "The moves and weights that all chains on a network share.")
        .def(
            "__init__",
            [](Neighbourhood* self, const Network& network, std::vector<Exchange> exchanges,
               const Input<double>& weights, const Input<double>& units,
               const Input<int32_t>& watched) {
                new (self) Neighbourhood(network, std::move(exchanges), to_vector(weights),
                                         to_vector(units), to_vector(watched));
            },
            "network"_a, "exchanges"_a, "weights"_a, "units"_a, "watched"_a, nb::keep_alive<1, 2>(),
            "The `exchanges` must have each choice once. `weights` and `units` are by node: the\n"
            "log weight is `weights . values`, and a unit is the distance from the node's\n"
            "domain that counts as a violation of 1. A chain's point is the values of the\n"
            "`watched` nodes less their lower bounds. The choices must come first, in their\n"
            "order.");
    nb::class_<ChoiceChain, MarkovChain>(
        module, "ChoiceChain",
        "A Metropolis chain on a network's choices, in which computed nodes may leave their\n"
        "domains. Its log weight is `blend * potential`, where the potential is\n"
        "`weights . values - penalty`.")
        .def(
            "__init__",
            [](ChoiceChain* self, const Neighbourhood& neighbourhood,
               const Input<double>& penalties, double tail_slope, bool is_weighted,
               const Input<int64_t>& point, const Seed& seed) {
                new (self) ChoiceChain(neighbourhood, {to_vector(penalties), tail_slope},
                                       is_weighted, to_vector(point), seed);
            },
            "neighbourhood"_a, "penalties"_a, "tail_slope"_a, "is_weighted"_a, "point"_a, "seed"_a,
            nb::keep_alive<1, 2>(),
            "`penalties[v]` is the log weight lost at total violation v. Past the end of that\n"
            "table, it grows by `tail_slope` a unit. Unless `is_weighted`, the weights are\n"
            "taken as 0. `point` is the start, of which only the choices are read.");
}

}  // namespace

void bind_network(nb::module_& module) {
    bind_nodes(module);
    bind_domain_search(module);
    bind_shuffle(module);
    bind_choice_chain(module);
}

}  // namespace truedraw
