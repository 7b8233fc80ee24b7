// Binds the AND/OR graph that every compiler builds (graph.hpp), with its weighted model counts
// (sums.hpp), its conditioning on further constraints (conditioning.hpp, requirement.hpp) and its
// pickling. Here a *part* is a node or a leaf of a graph. `rates` has a log weight for each
// variable, and `terms` are pairs of a variable and a coefficient.
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <cstring>
#include <tuple>

#include "bindings.hpp"
#include "conditioning.hpp"
#include "graph.hpp"
#include "sums.hpp"

namespace truedraw {
namespace {

// A graph pickles as bytes, for the same release on the same kind of machine.
using State = std::tuple<int32_t, Part, std::vector<nb::bytes>>;

template <typename G, typename Visit>
void visit_arrays(G& graph, Visit visit) {
    visit(graph.ranges);
    visit(graph.leaves.starts);
    visit(graph.leaves.items);
    visit(graph.starts);
    visit(graph.edges);
    visit(graph.roots);
    visit(graph.choices.starts);
    visit(graph.choices.items);
}

State state_of(const Graph& graph) {
    std::vector<nb::bytes> arrays;
    visit_arrays(graph, [&](const auto& array) {
        arrays.emplace_back(array.data(), array.size() * sizeof(array[0]));
    });
    return {graph.variables, graph.first_join, arrays};
}

void restore(Graph& graph, const State& state) {
    new (&graph) Graph(std::get<0>(state));
    graph.first_join = std::get<1>(state);
    size_t next = 0;
    visit_arrays(graph, [&](auto& array) {
        const nb::bytes& bytes = std::get<2>(state).at(next++);
        array.resize(bytes.size() / sizeof(array[0]));
        if (!array.empty())
            std::memcpy(array.data(), bytes.data(), array.size() * sizeof(array[0]));
    });
}

Output<Part> edges_of(const Graph& graph, Part node) {
    if (node < 0 || node >= graph.nodes()) throw std::out_of_range("no such node");
    std::vector<Part> parts;
    for (const Edge& edge : graph.edges_of(node))
        parts.insert(parts.end(), {edge.left, edge.right});
    const size_t count = parts.size() / 2;
    return to_array(std::move(parts), {count, 2});
}

std::vector<std::tuple<int64_t, int64_t, int64_t>> ranges_of(const Graph& graph, Part leaf) {
    if (leaf >= 0 || ~leaf >= graph.leaves.size()) throw std::out_of_range("no such leaf");
    std::vector<std::tuple<int64_t, int64_t, int64_t>> ranges;
    graph.first_derivation(leaf, [&](const Range& range) {
        ranges.emplace_back(range.variable, range.lower, range.upper);
    });
    return ranges;
}

using Terms = std::vector<std::pair<int32_t, int64_t>>;

std::vector<Entry> entries(const Terms& terms) {
    std::vector<Entry> all;
    all.reserve(terms.size());
    for (const auto& [variable, coefficient] : terms) all.push_back({variable, coefficient});
    return all;
}

void make_requirement(Requirement* self, const Terms& terms,
                      const std::vector<std::pair<int64_t, int64_t>>& allowed) {
    new (self) Requirement{entries(terms), {}};
    for (const auto& [lower, upper] : allowed) self->allowed.push_back({lower, upper});
}

}  // namespace

void bind_graph(nb::module_& module) {
    nb::class_<Requirement>(module, "Requirement",
                            "A constraint that a linear sum has one of some values.")
        .def("__init__", make_requirement, "terms"_a, "allowed"_a,
             "`terms` are (variable, coefficient). Their sum must lie in one of `allowed`, which\n"
             "are sorted, disjoint, closed intervals (lower, upper).");
    nb::class_<Graph>(
        module, "Graph",
        "A set of points. A leaf gives some variables a range each, an edge is the product\n"
        "of two parts, and a node is the disjoint union of its edges. Part p is a node if\n"
        "it is 0 or more, and otherwise leaf ~p. A variable that no leaf of a point\n"
        "mentions is 0 there.")
        .def_ro("variables", &Graph::variables, "The number of variables.")
        .def_ro(
            "roots", &Graph::roots,
            "The part that holds all points, in a list that is empty if there are none. A graph\n"
            "from `Compilation.cut` may have several.")
        .def_prop_ro(
            "edges", [](const Graph& self) { return self.edges.size(); }, "The number of edges.")
        .def_prop_ro(
            "leaves", [](const Graph& self) { return self.leaves.size(); }, "The number of leaves.")
        .def_prop_ro("nbytes", &Graph::bytes, "The memory in use, in bytes.")
        .def("edges_of", edges_of, "node"_a,
             "The node's edges, a row each: the two parts whose product it is.")
        .def("ranges_of", ranges_of, "leaf"_a,
             "The (variable, lower, upper) of each range of a leaf, given as a negative part.")
        .def(
            "log_sums",
            [](const Graph& self, const Input<double>& rates, const Input<double>& inputs) {
                return to_array(without_gil([&] {
                    return log_sums(self, to_vector(rates), to_vector(inputs), self.roots);
                }));
            },
            "rates"_a, "inputs"_a,
            "ln of the sum of `exp(rates . x)` under each root. `inputs` is this result for the\n"
            "graph that `Compilation.cut` gave just before, or empty if there was none.")
        .def(
            "moments",
            [](const Graph& self, const Input<double>& rates) {
                Moments found = without_gil([&] { return moments(self, to_vector(rates)); });
                return std::pair(found.log_sum, to_array(std::move(found.means)));
            },
            "rates"_a,
            "ln of the sum of `exp(rates . x)` under the root, and each variable's mean under\n"
            "those weights. The graph must have a point.")
        .def(
            "counts_modulo",
            [](const Graph& self, uint32_t modulus, const Input<uint32_t>& inputs) {
                return to_array(
                    without_gil([&] { return counts_modulo(self, modulus, to_vector(inputs)); }));
            },
            "modulus"_a, "inputs"_a,
            "The number of points under each root, modulo `modulus`. `inputs` is this result\n"
            "for the graph before, as in `log_sums`.")
        .def(
            "range_of",
            [](const Graph& self, const Terms& terms) {
                const auto [least, most] = range_of(self, entries(terms));
                return std::pair(least, most);
            },
            "terms"_a, WithoutGil(),
            "The least and the most that the terms add up to, over the graph's points. It must\n"
            "have some.")
        .def("conditioned", conditioned, "requirements"_a, "most_work"_a, WithoutGil(),
             "The graph of the points that meet all the requirements; None if that takes more\n"
             "than about `most_work`.")
        .def_static(
            "product", product_of, "graphs"_a, WithoutGil(),
            "The Cartesian product of the graphs. Each one's variables follow those of the one\n"
            "before.")
        .def("__getstate__", state_of)
        .def("__setstate__", restore);
}

}  // namespace truedraw
