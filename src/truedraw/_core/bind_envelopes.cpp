// Binds three rejection samplers, which propose from an envelope q and accept by the ratio of the
// target to q: from a weighted AND/OR graph (diagram.hpp), from a mixture of boxes (boxes.hpp), and
// from assignments under Huber and Law's bound on the permanent (matching.hpp). screen.hpp tests a
// proposal on the rows that its envelope relaxes.
#include <nanobind/stl/vector.h>

#include "bindings.hpp"
#include "boxes.hpp"
#include "diagram.hpp"
#include "matching.hpp"

namespace truedraw {
namespace {

Output<double> expand(const Diagram& diagram, const std::vector<Part>& parts, size_t count,
                      const Seed& seed) {
    const auto variables = static_cast<size_t>(diagram.variables());
    std::vector<double> points(count * variables);
    without_gil([&] {
        Random random(seed);
        std::vector<Part> waiting;
        for (size_t k = 0; k < count; ++k) {
            waiting = parts;
            diagram.expand(waiting, points.data() + k * variables, random);
        }
    });
    return to_array(std::move(points), {count, variables});
}

}  // namespace

// `accept` (bindings.hpp) proposes until `wanted` points are accepted or `most` are proposed.
void bind_envelopes(nb::module_& module) {
    nb::class_<Relaxed>(
        module, "Relaxed",
        "Rows that an envelope does not enforce, with their Lagrange multipliers. Where\n"
        "they hold, the envelope is the target times `exp(multipliers . slacks)`.")
        .def(
            "__init__",
            [](Relaxed* self, const Input<int32_t>& rows, const Input<double>& of_high,
               const Input<double>& of_low) {
                new (self) Relaxed{to_vector(rows), to_vector(of_high), to_vector(of_low)};
            },
            "rows"_a, "of_high"_a, "of_low"_a,
            "`rows` are row numbers. `of_high` and `of_low` have, for each of those, the\n"
            "multipliers (0 or more) of its upper and its lower bound.");

    nb::class_<Diagram>(module, "Diagram", "A graph's points, weighted by exp(rates . x).")
        .def(
            "__init__",
            [](Diagram* self, const Graph& graph, const Input<double>& rates, const Rows& rows,
               const Relaxed& relaxed) {
                without_gil([&] { new (self) Diagram(graph, to_vector(rates), rows, relaxed); });
            },
            "graph"_a, "rates"_a, "rows"_a, "relaxed"_a, nb::keep_alive<1, 2>(),
            "`rates` has a log weight for each variable, with the tilt of `relaxed` included.\n"
            "`accept` tests the `relaxed` ones of `rows`. Only a graph that was built from a\n"
            "`Shape` may have any.")
        .def_prop_ro("log_sum", &Diagram::log_sum, "ln of the total weight of the graph's points.")
        .def_prop_ro(
            "screen_breadth", &Diagram::screen_breadth,
            "The cost of a step of `accept`: the mean number of 64-bit words of packed slacks\n"
            "that it tests.")
        .def(
            "log_sums",
            [](const Diagram& self) {
                return to_array(without_gil([&] { return self.log_sums(); }));
            },
            "ln of the total weight of each part (node or leaf) of the graph. That of part p is\n"
            "at `p + graph.leaves`.")
        .def("accept", accept<Diagram>, "most"_a, "wanted"_a, "seed"_a, kAcceptDoc)
        .def("expand", expand, "parts"_a, "count"_a, "seed"_a,
             "`count` weighted draws from the product of these parts of the graph, a row each.\n"
             "The relaxed rows are not tested.");

    nb::class_<BoxSampler>(
        module, "BoxSampler",
        "Proposes from disjoint boxes, on each of which `ln q = rates . x + offset`.")
        .def(
            "__init__",
            [](BoxSampler* self, const Rows& rows, const RowDefinitions& definitions,
               const Input<double>& c, const Input<double>& lower, const Input<double>& upper,
               const Input<double>& rates, const Input<double>& means, const Input<double>& offsets,
               const Input<double>& shares) {
                BoxList boxes{to_vector(lower), to_vector(upper),   to_vector(rates),
                              to_vector(means), to_vector(offsets), to_vector(shares)};
                new (self) BoxSampler(rows, definitions.all, to_vector(c), std::move(boxes));
            },
            "rows"_a, "definitions"_a, "c"_a, "lower"_a, "upper"_a, "rates"_a, "means"_a,
            "offsets"_a, "shares"_a, nb::keep_alive<1, 2>(),
            "The target's log weight is `c . x`. Variables with `definitions` are computed.\n"
            "`lower`, `upper`, `rates` and `means` have a row for each box, and a column for\n"
            "each other variable. `means` are under q, and give a binary's chance of a 1.\n"
            "`offsets` and `shares` are by box. The shares of the mass are cumulative, up to 1.")
        .def("accept", accept<BoxSampler>, "most"_a, "wanted"_a, "seed"_a, kAcceptDoc);

    nb::class_<Matching>(
        module, "Matching",
        "Proposes assignments: each person in turn takes a place that is still free.")
        .def(
            "__init__",
            [](Matching* self, const Input<int32_t>& variables, const Input<double>& shares,
               const Input<double>& shrinks, const Rows& rows, const Relaxed& relaxed) {
                const auto size = static_cast<int32_t>(variables.shape(0));
                Places places{size, to_vector(variables), to_vector(shares), to_vector(shrinks)};
                without_gil([&] { new (self) Matching(std::move(places), rows, relaxed); });
            },
            "variables"_a, "shares"_a, "shrinks"_a, "rows"_a, "relaxed"_a,
            "The first three are square, with a row for each person and a column for each\n"
            "place. `variables` has the variable that is 1 if the person takes the place, or a\n"
            "negative number for none. Person k takes the free place p with chance\n"
            "`shares[k, p] * exp(sum of shrinks[k] over the free places)`, and the chance that\n"
            "remains is a rejection. `accept` tests the `relaxed` ones of `rows`.")
        .def("accept", accept<Matching>, "most"_a, "wanted"_a, "seed"_a, kAcceptDoc)
        .def(
            "complete",
            [](const Matching& self, std::vector<int32_t> taken, const Seed& seed) {
                Random random(seed);
                return self.complete(std::move(taken), random);
            },
            "taken"_a, "seed"_a,
            "Given the places `taken` by the first persons, draw the rest. Returns every\n"
            "person's place, or an empty list after a rejection. No row is tested.");
}

}  // namespace truedraw
