// Binds the presolve kernels: normalising rows (tidy.hpp), removing fixed and duplicate variables
// (renaming.hpp), SAT preprocessing (simplify.hpp), and finding connected components, big-M rows
// (switches.hpp) and variables that others determine (definitions.hpp, proof.hpp). The reductions
// raise InfeasibleError if they prove that there is no point. A *side* is one inequality of row r:
// 2r for its upper bound, and 2r + 1 for its lower.
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <cstdlib>

#include "bindings.hpp"
#include "definitions.hpp"
#include "proof.hpp"
#include "renaming.hpp"
#include "simplify.hpp"
#include "switches.hpp"
#include "tidy.hpp"
#include "union_find.hpp"

namespace truedraw {
namespace {

Output<int32_t> component_labels(const Input<int64_t>& starts, const Input<int32_t>& columns,
                                 int32_t variables) {
    UnionFind sets(variables);
    for (size_t row = 0; row + 1 < starts.size(); ++row) {
        for (int64_t k = starts.data()[row] + 1; k < starts.data()[row + 1]; ++k) {
            const int32_t a = sets.root(columns.data()[k - 1]);
            const int32_t b = sets.root(columns.data()[k]);
            sets.attach(std::max(a, b), std::min(a, b));
        }
    }
    std::vector<int32_t> labels(variables);
    for (int32_t variable = 0; variable < variables; ++variable)
        labels[variable] = sets.root(variable);
    return to_array(std::move(labels));
}

Output<uint8_t> determined(const Rows& rows, const Input<uint8_t>& given) {
    std::vector<uint8_t> known = to_vector(given);
    known.resize(rows.variables());
    // The constructor does the marking.
    without_gil([&] { const Determiner determiner(rows, known); });
    return to_array(std::move(known));
}

}  // namespace

void bind_presolve(nb::module_& module) {
    module.def("tidy", tidy, "rows"_a, WithoutGil(),
               "Equivalent rows: none redundant, no two parallel, with small coefficients.");
    nb::class_<Renaming>(
        module, "Renaming",
        "A substitution of new variables y for the old ones x, one to one on feasible\n"
        "points: `x = offsets + signs * y[sources]`, or just the offset where the source is\n"
        "-1.")
        .def("then", &Renaming::then, "next"_a, WithoutGil(),
             "The composition: this renaming, followed by `next`.")
        .def("applied_to", &Renaming::applied_to, "rows"_a, WithoutGil(),
             "The same rows, in the new variables.")
        .def(
            "sources", [](const Renaming& self) { return to_array(self.sources); },
            "For each old variable, its new one, or -1 if it is fixed.")
        .def(
            "signs", [](const Renaming& self) { return to_array(self.signs); },
            "For each old variable, the coefficient of its new one.")
        .def(
            "offsets", [](const Renaming& self) { return to_array(self.offsets); },
            "For each old variable, its constant term.");
    module.def("simplified", simplified, "rows"_a, "kept"_a, "is_thorough"_a, "most_work"_a,
               WithoutGil(),
               "Rows over the same variables, with their clauses simplified, under which the same\n"
               "assignments of the first `kept` extend to a point. Other variables may be\n"
               "eliminated. With `is_thorough`, it also asks a SAT solver for shorter clauses. It\n"
               "stops after about `most_work` steps.");
    module.def("tighten_bounds", tighten_bounds, "rows"_a, WithoutGil(),
               "The renaming that propagates bounds, shifts each lower bound to 0 and drops the\n"
               "fixed variables; None if nothing changes.");
    module.def("merge_copies", merge_copies, "rows"_a, WithoutGil(),
               "The renaming that writes x in terms of y wherever a row says `x + y = b` or\n"
               "`x - y = b`; None if nothing changes.");
    module.def("component_labels", component_labels, "starts"_a, "columns"_a, "variables"_a,
               "For each of the `variables` columns of a CSR matrix (`starts`, `columns`), the\n"
               "lowest column that a path of rows links it to.");
    module.def("determined", determined, "rows"_a, "known"_a,
               "Extend the 0/1 mask `known` by each variable that the known ones are proved to\n"
               "determine, and return it. Some may be missed.");
    module.def(
        "find_switches", find_switches, "rows"_a, WithoutGil(),
        "The big-M inequalities, as pairs of a side and its switch: a binary variable that,\n"
        "set one way, holds the row's other variables at a bound.");

    nb::class_<RowDefinition>(module, "RowDefinition",
                              "How the rows determine one variable from others.")
        .def_ro("variable", &RowDefinition::variable, "The variable that is determined.")
        .def_ro("sides", &RowDefinition::sides,
                "The sides that leave it at most one value, given its parents.")
        .def_ro("parents", &RowDefinition::parents, "The variables that it is computed from.")
        .def_ro("is_gate", &RowDefinition::is_gate,
                "True if inequalities pin it, and False if an equality does.");
    nb::class_<RowDefinitions>(module, "RowDefinitions", "The variables that others determine.")
        .def(nb::init<const Rows&>(), "rows"_a, WithoutGil(), "Find the definitions in these rows.")
        .def(
            "parents_first", [](const RowDefinitions& self) { return self.all; },
            "The definitions, each after those of its parents.")
        .def(
            "gate_inputs",
            [](const RowDefinitions& self, const Rows& rows, size_t most) {
                Lists<int32_t> inputs = gate_inputs(rows, self.all, most);
                return std::make_pair(to_array(std::move(inputs.starts)),
                                      to_array(std::move(inputs.items)));
            },
            "rows"_a, "most"_a,
            "Each variable's inputs, as the starts and items of CSR lists. A gate's inputs are\n"
            "its parents, with any that has inputs replaced by those. Other variables have\n"
            "none, and nor has a gate with more than `most`.");
}

}  // namespace truedraw
