// Binds the Markov chains' common interface, and the chain on a program's rows.
#include <nanobind/stl/pair.h>

#include "bindings.hpp"
#include "chain.hpp"

namespace truedraw {
namespace {

void bind_landscape(nb::module_& module) {
    nb::class_<Landscape>(module, "Landscape", "What every chain on a program shares.")
        .def(
            "__init__",
            [](Landscape* self, const Rows& rows, const Input<double>& units,
               const Input<int64_t>& move_starts, const Input<int32_t>& move_sides,
               const Input<int32_t>& gates, const Input<int64_t>& gate_starts,
               const Input<int32_t>& gate_rows) {
                new (self) Landscape(
                    rows, to_vector(units), {to_vector(move_starts), to_vector(move_sides)},
                    to_vector(gates), {to_vector(gate_starts), to_vector(gate_rows)});
            },
            "rows"_a, "units"_a, "move_starts"_a, "move_sides"_a, "gates"_a, "gate_starts"_a,
            "gate_rows"_a);
}

std::pair<Output<int64_t>, int64_t> watch(MarkovChain& chain, int64_t wait, int64_t spacing,
                                          int64_t count, int64_t budget) {
    std::vector<int64_t> points;
    {
        const nb::gil_scoped_release released;
        wait = chain.watch(wait, spacing, count, budget, points);
    }
    const size_t width = chain.point().size();
    const size_t found = width == 0 ? 0 : points.size() / width;
    return {to_array(std::move(points), {found, width}), wait};
}

Output<double> anneal(MarkovChain& chain, const Input<double>& blends, int64_t steps,
                      bool until_feasible) {
    std::vector<double> potentials;
    {
        const nb::gil_scoped_release released;
        potentials = chain.anneal(to_vector(blends), steps, until_feasible);
    }
    return to_array(std::move(potentials));
}

}  // namespace

void bind_chain(nb::module_& module) {
    bind_landscape(module);
    nb::class_<MarkovChain>(module, "MarkovChain", "It may break constraints, at a price.")
        .def(
            "watch", &watch, "wait"_a, "spacing"_a, "count"_a, "budget"_a,
            "The point at every `spacing`-th feasible step, a row each, and the wait that is left.")
        .def("anneal", &anneal, "blends"_a, "steps"_a, "until_feasible"_a = false,
             "Step at each blend in turn. Returns the potential before each.")
        .def("point", [](MarkovChain& chain) { return to_array(chain.point()); })
        .def("histogram", [](const MarkovChain& chain) { return to_array(chain.histogram()); })
        .def_prop_ro("total_violation", &MarkovChain::total_violation)
        .def_prop_ro("work", &MarkovChain::work)
        .def_prop_ro("steps", &MarkovChain::steps)
        .def_prop_ro("accepted", &MarkovChain::accepted);
    nb::class_<Chain, MarkovChain>(module, "Chain",
                                   "A Markov chain on the box, in which rows may break.")
        .def(
            "__init__",
            [](Chain* self, const Landscape& landscape, const Input<double>& c,
               const Input<double>& base, const Input<double>& prices,
               const Input<double>& penalties, double tail_slope, double focus,
               const Input<int64_t>& point, const Seed& seed, int32_t fixed) {
                Weights weights{to_vector(c), to_vector(base), to_vector(prices), focus};
                new (self) Chain(landscape, std::move(weights), {to_vector(penalties), tail_slope},
                                 to_vector(point), seed, fixed);
            },
            "landscape"_a, "c"_a, "base"_a, "prices"_a, "penalties"_a, "tail_slope"_a, "focus"_a,
            "point"_a, "seed"_a, "fixed"_a = Chain::kNone, nb::keep_alive<1, 2>());
}

}  // namespace truedraw
