// Binds shapes, and the compilers that build a graph from rows: tables, search and elimination.
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <numeric>
#include <stdexcept>

#include "bindings.hpp"
#include "definability.hpp"
#include "elimination.hpp"
#include "orders.hpp"
#include "search.hpp"
#include "steps.hpp"
#include "tables.hpp"

namespace truedraw {
namespace {

// Makes shapes of one program from different orders of its variables, and skips duplicates.
class Shapes {
  public:
    Shapes(const Rows& rows, const Input<int64_t>& starts, const Input<int32_t>& inputs,
           Switches switches)
        : rows_(rows),
          inputs_{to_vector(starts), to_vector(inputs)},
          switches_(std::move(switches)) {
        if (inputs_.size() != rows.variables())
            throw std::invalid_argument("a list of inputs for each variable");
    }

    // In the order in which the model has its variables.
    Shape written() {
        Order order(rows_.variables());
        std::iota(order.begin(), order.end(), 0);
        made_.push_back(path_steps(rows_, order, inputs_, switches_));
        return {rows_, made_.back()};
    }
    // Nothing if the order is empty, or gives the same steps as an earlier one.
    std::optional<Shape> along(const Order& order) {
        return if_new(order.empty() ? Steps{} : path_steps(rows_, order, inputs_, switches_));
    }
    const Rows& rows() const { return rows_; }

  private:
    std::optional<Shape> if_new(Steps steps) {
        if (steps.empty() || std::find(made_.begin(), made_.end(), steps) != made_.end())
            return std::nullopt;
        made_.push_back(std::move(steps));
        return Shape(rows_, made_.back());
    }

    const Rows& rows_;
    Lists<int32_t> inputs_;
    Switches switches_;
    std::vector<Steps> made_;
};

void bind_shapes(nb::module_& module) {
    nb::class_<Shape>(module, "Shape", "Choices, and the order in which tables join them.")
        .def(
            "log_edges", [](const Shape& self) { return to_array(self.log_edges()); },
            "log2 of a bound on the edges of each join.")
        .def(
            "open_rows", [](const Shape& self) { return to_array(self.open_rows()); },
            "The rows that some combination of options breaks.")
        .def("product", &Shape::product, WithoutGil(), "Every combination of options.");
    nb::class_<Shapes>(
        module, "Shapes",
        "Makes shapes of one program. None stands for one that it has made, or cannot.")
        .def(nb::init<const Rows&, const Input<int64_t>&, const Input<int32_t>&, Switches>(),
             "rows"_a, "input_starts"_a, "inputs"_a, "switches"_a, nb::keep_alive<1, 2>())
        .def("written", &Shapes::written, WithoutGil())
        .def(
            "row_closing",
            [](Shapes& self, bool first) {
                return self.along(row_closing_order(self.rows(), first));
            },
            "equalities_first"_a, WithoutGil())
        .def(
            "largest_first",
            [](Shapes& self) { return self.along(largest_first_order(self.rows())); }, WithoutGil())
        .def(
            "first_mention",
            [](Shapes& self) { return self.along(first_mention_order(self.rows())); },
            WithoutGil());
}

// The ranges of the leading variables, checked against their bounds.
std::vector<Interval> box_within(const Rows& rows, const Input<int64_t>& lower,
                                 const Input<int64_t>& upper) {
    if (lower.size() != upper.size() || lower.size() > rows.upper.size()) {
        throw std::invalid_argument("two ends for each leading variable");
    }
    std::vector<Interval> box;
    for (size_t k = 0; k < lower.size(); ++k) {
        const Interval range{lower.data()[k], upper.data()[k]};
        if (range.lower < 0 || range.lower > range.upper || range.upper > rows.upper[k]) {
            throw std::invalid_argument("a range is empty, or outside its variable's");
        }
        box.push_back(range);
    }
    return box;
}

void bind_search(nb::module_& module) {
    nb::class_<Search, Compilation>(module, "Search", "Top down, with learned clauses.")
        .def(
            "__init__",
            [](Search* self, const Rows& rows, int32_t sampled, int64_t ordering_work,
               double tree_weight, int32_t fault) {
                std::vector<uint8_t> visible(sampled, 1);
                visible.resize(rows.variables());
                if (sampled < rows.variables()) mark_definable(rows, visible);
                std::vector<double> scores = centrality(rows, visible, ordering_work, tree_weight);
                Branching branching(sampled, std::move(visible), std::move(scores));
                new (self)
                    Search(rows, sampled, std::move(branching), {}, static_cast<Fault>(fault));
            },
            "rows"_a, "sampled"_a, "ordering_work"_a, "tree_weight"_a, "fault"_a = 0, WithoutGil());
    module.def(
        "has_point",
        [](const Rows& rows, const Input<int64_t>& lower, const Input<int64_t>& upper,
           int64_t most_work) {
            const std::vector<Interval> box = box_within(rows, lower, upper);
            int64_t work = 0;
            const auto found = without_gil([&] { return has_point(rows, box, most_work, work); });
            return std::make_pair(found, work);
        },
        "rows"_a, "lower"_a, "upper"_a, "most_work"_a,
        "Whether a point has its leading variables in these ranges, if known; and the work.");
}

}  // namespace

void bind_compilations(nb::module_& module) {
    nb::class_<Compilation>(module, "Compilation", "Builds a graph, a little at a time.")
        .def("run", &Compilation::run, "until"_a, "room"_a, WithoutGil(),
             "Go on until `work` reaches `until`, or `nbytes` passes `room`. True once finished.")
        .def_prop_ro("work", &Compilation::work)
        .def_prop_ro("work_left", &Compilation::work_left, "A guess, or 0 if there is no telling.")
        .def_prop_ro("nbytes", &Compilation::bytes)
        .def("take", &Compilation::take, WithoutGil(), "Hand the finished graph over.")
        .def("cut", &Compilation::cut, WithoutGil(),
             "Hand over the graph so far, whose roots are the next one's inputs, if it can now.");
    bind_shapes(module);
    bind_search(module);
    nb::class_<Tables, Compilation>(module, "Tables",
                                    "Bottom up. Given losses, it relaxes rows to keep joins small.")
        .def(
            "__init__",
            [](Tables* self, const Shape& shape) { new (self) Tables(shape, std::nullopt); },
            "shape"_a, nb::keep_alive<1, 2>())
        .def(
            "__init__",
            [](Tables* self, const Shape& shape, const Input<double>& losses, double most_edges,
               double edges_in_all) {
                new (self) Tables(shape, Relaxation{to_vector(losses), most_edges, edges_in_all});
            },
            "shape"_a, "losses"_a, "most_edges"_a, "edges_in_all"_a, nb::keep_alive<1, 2>())
        .def("relaxed_rows", [](const Tables& self) { return to_array(self.relaxed_rows()); })
        .def_prop_ro("short_of_memory", &Tables::short_of_memory);
    nb::class_<Elimination, Compilation>(module, "Elimination",
                                         "By buckets. TooLarge if no order is found that fits.")
        .def(
            "__init__",
            [](Elimination* self, const Rows& rows, const RowDefinitions& definitions,
               int64_t planning_work) {
                without_gil([&] { new (self) Elimination(rows, definitions.all, planning_work); });
            },
            "rows"_a, "definitions"_a, "planning_work"_a, nb::keep_alive<1, 2>());
}

}  // namespace truedraw
