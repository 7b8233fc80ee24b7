// Binds the kernels that draw from envelopes: diagrams, boxes and assignments.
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

void bind_envelopes(nb::module_& module) {
    nb::class_<Relaxed>(module, "Relaxed",
                        "Rows that are not enforced, with the multipliers of their sides.")
        .def(
            "__init__",
            [](Relaxed* self, const Input<int32_t>& rows, const Input<double>& of_high,
               const Input<double>& of_low) {
                new (self) Relaxed{to_vector(rows), to_vector(of_high), to_vector(of_low)};
            },
            "rows"_a, "of_high"_a, "of_low"_a);

    nb::class_<Diagram>(module, "Diagram", "A graph's points, weighted by exp(rates . x).")
        .def(
            "__init__",
            [](Diagram* self, const Graph& graph, const Input<double>& rates, const Rows& rows,
               const Relaxed& relaxed) {
                without_gil([&] { new (self) Diagram(graph, to_vector(rates), rows, relaxed); });
            },
            "graph"_a, "rates"_a, "rows"_a, "relaxed"_a, nb::keep_alive<1, 2>())
        .def_prop_ro("log_sum", &Diagram::log_sum)
        .def_prop_ro("screen_breadth", &Diagram::screen_breadth,
                     "The words that a step tests, on average.")
        .def(
            "log_sums",
            [](const Diagram& self) {
                return to_array(without_gil([&] { return self.log_sums(); }));
            },
            "Of every part; that of part p is at p + graph.leaves.")
        .def("accept", accept<Diagram>, "most"_a, "wanted"_a, "seed"_a, kAcceptDoc)
        .def("expand", expand, "parts"_a, "count"_a, "seed"_a,
             "Draws from the product of these parts, a row each, whatever rows they break.");

    nb::class_<BoxSampler>(module, "BoxSampler",
                           "Disjoint boxes, a row each, with ln q = rates . x + offset.")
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
            "offsets"_a, "shares"_a, nb::keep_alive<1, 2>())
        .def("accept", accept<BoxSampler>, "most"_a, "wanted"_a, "seed"_a, kAcceptDoc);

    nb::class_<Matching>(module, "Matching", "Assignments. The tables have a row for each person.")
        .def(
            "__init__",
            [](Matching* self, const Input<int32_t>& variables, const Input<double>& shares,
               const Input<double>& shrinks, const Rows& rows, const Relaxed& relaxed) {
                const auto size = static_cast<int32_t>(variables.shape(0));
                Places places{size, to_vector(variables), to_vector(shares), to_vector(shrinks)};
                without_gil([&] { new (self) Matching(std::move(places), rows, relaxed); });
            },
            "variables"_a, "shares"_a, "shrinks"_a, "rows"_a, "relaxed"_a)
        .def("accept", accept<Matching>, "most"_a, "wanted"_a, "seed"_a, kAcceptDoc)
        .def(
            "complete",
            [](const Matching& self, std::vector<int32_t> taken, const Seed& seed) {
                Random random(seed);
                return self.complete(std::move(taken), random);
            },
            "taken"_a, "seed"_a,
            "The places of all persons, given those of the first; none after a rejection.");
}

}  // namespace truedraw
