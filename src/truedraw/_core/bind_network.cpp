// Binds networks, and the kernels that work on them: search, shuffles and the chain on choices.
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
            "is_implied"_a, "outputs"_a)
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
            "choices"_a, "The value of every node, clamped to its bounds.");
    nb::class_<Group>(module, "Group", "Choices, and the value of each for each class.")
        .def(
            "__init__",
            [](Group* self, const Input<int32_t>& members, Numbers values) {
                const auto classes = static_cast<int64_t>(values.size() / members.size());
                new (self) Group{to_vector(members), classes, to_vector(values)};
            },
            "members"_a, "values"_a);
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
    nb::class_<DomainSearch>(module, "DomainSearch", "Finds each solution of a network once.")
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
            "hints"_a = nb::none(), nb::keep_alive<1, 2>())
        .def("solutions", solutions, "most"_a, "until"_a,
             "The outputs of further solutions, a row each, and whether there are no more.")
        .def(
            "values", [](const DomainSearch& self) { return to_array(self.values()); },
            "Of every node, at the last solution.")
        .def_prop_ro("work", &DomainSearch::work);
    nb::class_<Enumeration, Compilation>(module, "Enumeration", "Lists a network's solutions.")
        .def(nb::init<const Network&>(), "network"_a, nb::keep_alive<1, 2>());
}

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
            "kind"_a, "group"_a, "numbers"_a, "chances"_a, "stratum_starts"_a);
    nb::class_<Shuffle>(module, "Shuffle", "Draws a network's choices, block by block.")
        .def(
            "__init__",
            [](Shuffle* self, const Network& network, std::vector<ChoiceBlock> blocks,
               const Input<uint8_t>& checked, const Input<double>& weights, double ceiling) {
                new (self) Shuffle(network, std::move(blocks), to_vector(checked),
                                   to_vector(weights), ceiling);
            },
            "network"_a, "blocks"_a, "checked"_a, "weights"_a, "ceiling"_a, nb::keep_alive<1, 2>())
        .def("accept", accept<Shuffle>, "most"_a, "wanted"_a, "seed"_a, kAcceptDoc);
    nb::class_<NarrowedShuffle>(module, "NarrowedShuffle", "A shuffle under requirements.")
        .def(nb::init<const Shuffle&, const std::vector<Requirement>&>(), "shuffle"_a,
             "requirements"_a, WithoutGil())
        .def("accept", accept<NarrowedShuffle>, "most"_a, "wanted"_a, "seed"_a, kAcceptDoc);
}

void bind_choice_chain(nb::module_& module) {
    nb::class_<Exchange>(module, "Exchange", "Choices that exchange classes, or values.")
        .def(nb::init<Group, double, bool, bool>(), "group"_a, "change_share"_a, "is_sequence"_a,
             "is_circuit"_a);
    nb::class_<Neighbourhood>(module, "Neighbourhood", "What every chain on a network shares.")
        .def(
            "__init__",
            [](Neighbourhood* self, const Network& network, std::vector<Exchange> exchanges,
               const Input<double>& weights, const Input<double>& units,
               const Input<int32_t>& watched) {
                new (self) Neighbourhood(network, std::move(exchanges), to_vector(weights),
                                         to_vector(units), to_vector(watched));
            },
            "network"_a, "exchanges"_a, "weights"_a, "units"_a, "watched"_a,
            nb::keep_alive<1, 2>());
    nb::class_<ChoiceChain, MarkovChain>(module, "ChoiceChain", "A chain on a network's choices.")
        .def(
            "__init__",
            [](ChoiceChain* self, const Neighbourhood& neighbourhood,
               const Input<double>& penalties, double tail_slope, bool is_weighted,
               const Input<int64_t>& point, const Seed& seed) {
                new (self) ChoiceChain(neighbourhood, {to_vector(penalties), tail_slope},
                                       is_weighted, to_vector(point), seed);
            },
            "neighbourhood"_a, "penalties"_a, "tail_slope"_a, "is_weighted"_a, "point"_a, "seed"_a,
            nb::keep_alive<1, 2>());
}

}  // namespace

void bind_network(nb::module_& module) {
    bind_nodes(module);
    bind_domain_search(module);
    bind_shuffle(module);
    bind_choice_chain(module);
}

}  // namespace truedraw
