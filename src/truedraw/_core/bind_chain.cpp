// Binds the Markov chains' common interface (markov_chain.hpp), and the Metropolis-Hastings chain
// on a program's rows (chain.hpp). A chain may visit infeasible points, at a penalty, and is
// sampled only at feasible ones. A *move* is a variable and a direction: 2j lowers variable j, and
// 2j + 1 raises it. A *side* is a way to violate a row: 2r if row r is too high, and 2r + 1 if too
// low.
#include <nanobind/stl/pair.h>

#include "bindings.hpp"
#include "chain.hpp"

namespace truedraw {
namespace {

void bind_landscape(nb::module_& module) {
    nb::class_<Landscape>(module, "Landscape",
                          "The rows, proposal lists and gates that all chains on a program share.")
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
            "gate_rows"_a,
            "`units` has, for each row, the amount of violation that counts as 1.\n"
            "`move_starts` and `move_sides` list, in CSR form, the sides that each move may\n"
            "repair. While one is violated, the move can be proposed from it.\n"
            "`gates` are the variables that are computed and never moved, parents first.\n"
            "`gate_starts` and `gate_rows` list, in CSR form, the rows that define each.");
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
    nb::class_<MarkovChain>(
        module, "MarkovChain",
        "A chain on points that may violate constraints, at a penalty.\n"
        "Its stationary log weight is a fixed term + `blend * potential`. The blend is an\n"
        "inverse temperature, and is 1 for sampling. The potential is the rest of the log\n"
        "weight, less the cost of violations. Each subclass defines it.")
        .def("watch", &watch, "wait"_a, "spacing"_a, "count"_a, "budget"_a,
             "Sample at blend 1, until there are `count` points or `budget` more work is spent.\n"
             "Of the steps that end feasible, it records the `wait`-th and then every\n"
             "`spacing`-th. Returns the points, a row each, and the `wait` for the next call.")
        .def("anneal", &anneal, "blends"_a, "steps"_a, "until_feasible"_a = false,
             "Make `steps` steps at each inverse temperature in `blends`. Returns the potential\n"
             "just before each blend that it reaches. With `until_feasible`, it stops at the\n"
             "first feasible point. It has no budget of work: the caller keeps the call short.")
        .def(
            "point", [](MarkovChain& chain) { return to_array(chain.point()); },
            "The current point, feasible or not.")
        .def(
            "histogram", [](const MarkovChain& chain) { return to_array(chain.histogram()); },
            "Entry v counts the steps of `watch` so far that ended at total violation v. The\n"
            "last entry counts all those past the table of penalties.")
        .def_prop_ro(
            "total_violation", &MarkovChain::total_violation,
            "The sum of the current point's violations, each in its constraint's units and\n"
            "rounded up. It is 0 exactly when the point is feasible.")
        .def_prop_ro("work", &MarkovChain::work, "The work so far, with that of construction.")
        .def_prop_ro("steps", &MarkovChain::steps,
                     "The steps so far, with those that were rejected.")
        .def_prop_ro("accepted", &MarkovChain::accepted,
                     "The steps so far whose move was accepted.");
    nb::class_<Chain, MarkovChain>(
        module, "Chain",
        "A chain that changes one variable, and its gates, within the variables' bounds.\n"
        "Its log weight is `base . x + blend * potential`, where the potential is\n"
        "`(c - base) . x - prices . violations - penalty`. So at blend 1 a feasible point\n"
        "has log weight `c . x`, and at blend 0 only the product measure of `base` is left.")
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
            "point"_a, "seed"_a, "fixed"_a = Chain::kNone, nb::keep_alive<1, 2>(),
            "`c` and `base` are log weights by variable: the target's, and those at blend 0.\n"
            "`prices` has, for each side, the log weight lost as its violation grows by 1.\n"
            "`penalties[v]` is the further loss at total violation v. Past the end of that\n"
            "table, it grows by `tail_slope` a unit.\n"
            "`focus` is the chance of proposing from a violated row, if there is one.\n"
            "`point` is the start, whose gates are computed anew.\n"
            "`fixed` is a variable that never changes, or -1 for none.");
}

}  // namespace truedraw
