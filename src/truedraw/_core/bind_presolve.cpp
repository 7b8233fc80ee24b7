// Binds the reductions of rows, and the search for variables that others determine.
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
    nb::class_<Renaming>(module, "Renaming",
                         "x = offsets + signs * y[sources]; a source of -1 is 0.")
        .def("then", &Renaming::then, "next"_a, WithoutGil())
        .def("applied_to", &Renaming::applied_to, "rows"_a, WithoutGil())
        .def("sources", [](const Renaming& self) { return to_array(self.sources); })
        .def("signs", [](const Renaming& self) { return to_array(self.signs); })
        .def("offsets", [](const Renaming& self) { return to_array(self.offsets); });
    module.def("simplified", simplified, "rows"_a, "kept"_a, "is_thorough"_a, "most_work"_a,
               WithoutGil(),
               "Rows under which the same assignments of the first `kept` variables extend.");
    module.def("tighten_bounds", tighten_bounds, "rows"_a, WithoutGil());
    module.def("merge_copies", merge_copies, "rows"_a, WithoutGil());
    module.def("component_labels", component_labels, "starts"_a, "columns"_a, "variables"_a,
               "For each variable, the first one that a chain of rows links it to.");
    module.def("determined", determined, "rows"_a, "known"_a,
               "The known variables, and each that they are proved to determine.");
    module.def(
        "find_switches", find_switches, "rows"_a, WithoutGil(),
        "Each side (2 * row, or 2 * row + 1 for the lower) that has a switch, with that switch.");

    nb::class_<RowDefinition>(module, "RowDefinition")
        .def_ro("variable", &RowDefinition::variable)
        .def_ro("sides", &RowDefinition::sides)
        .def_ro("parents", &RowDefinition::parents)
        .def_ro("is_gate", &RowDefinition::is_gate);
    nb::class_<RowDefinitions>(module, "RowDefinitions", "The variables that others determine.")
        .def(nb::init<const Rows&>(), "rows"_a, WithoutGil())
        .def("parents_first", [](const RowDefinitions& self) { return self.all; })
        .def(
            "gate_inputs",
            [](const RowDefinitions& self, const Rows& rows, size_t most) {
                Lists<int32_t> inputs = gate_inputs(rows, self.all, most);
                return std::make_pair(to_array(std::move(inputs.starts)),
                                      to_array(std::move(inputs.items)));
            },
            "rows"_a, "most"_a,
            "The starts and items of each variable's inputs: none unless it is a gate.");
}

}  // namespace truedraw
