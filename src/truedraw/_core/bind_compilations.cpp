// Binds the knowledge compilers, which build the AND/OR graph (graph.hpp) of the points of some
// rows: bottom-up dynamic programming on the rows' partial sums (tables.hpp, over shape.hpp and
// orders.hpp), top-down search with component caching as in a #SAT solver (search.hpp), and bucket
// elimination (elimination.hpp). compilation.hpp has their common interface.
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
    nb::class_<Shape>(
        module, "Shape",
        "The plan for `Tables`: choices, and the order in which their tables are joined. A\n"
        "choice sets one variable, or a group of binary ones, by taking one of its options.")
        .def(
            "log_edges", [](const Shape& self) { return to_array(self.log_edges()); },
            "For each join, log2 of a bound on the edges that it adds to the graph.")
        .def(
            "open_rows", [](const Shape& self) { return to_array(self.open_rows()); },
            "The rows that some combination of options breaks.")
        .def("product", &Shape::product, WithoutGil(),
             "The graph of every combination of options, whatever rows it breaks.");
    nb::class_<Shapes>(
        module, "Shapes",
        "Makes shapes of one program, each method from another order of the variables. A\n"
        "method gives None if it finds no order, or would repeat an earlier shape. It\n"
        "raises InfeasibleError if it finds that some row cannot hold.")
        .def(nb::init<const Rows&, const Input<int64_t>&, const Input<int32_t>&, Switches>(),
             "rows"_a, "input_starts"_a, "inputs"_a, "switches"_a, nb::keep_alive<1, 2>(),
             "`input_starts` and `inputs` are as from `RowDefinitions.gate_inputs`: a gate is\n"
             "placed after its inputs. `switches` are pairs of a big-M row (not a side) and its\n"
             "binary variable, which is placed before the rest of that row.")
        .def("written", &Shapes::written, WithoutGil(),
             "The shape in the variables' own order. It is never None.")
        .def(
            "row_closing",
            [](Shapes& self, bool first) {
                return self.along(row_closing_order(self.rows(), first));
            },
            "equalities_first"_a, WithoutGil(),
            "The shape that greedily finishes the row that opens the least state in others.\n"
            "With `equalities_first`, it prefers equalities.")
        .def(
            "largest_first",
            [](Shapes& self) { return self.along(largest_first_order(self.rows())); }, WithoutGil(),
            "The shape with the variables by falling largest coefficient.")
        .def(
            "first_mention",
            [](Shapes& self) { return self.along(first_mention_order(self.rows())); }, WithoutGil(),
            "The shape with the variables by the first row that mentions each.");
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
    nb::class_<Search, Compilation>(
        module, "Search", "Compiles top down, with component caching and learned clauses.")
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
            "rows"_a, "sampled"_a, "ordering_work"_a, "tree_weight"_a, "fault"_a = 0, WithoutGil(),
            "The graph has the values of the first `sampled` variables that extend to a point.\n"
            "`ordering_work` limits the search for a tree decomposition to branch by.\n"
            "`tree_weight` is the least branching score of that decomposition's centroid, where\n"
            "each open row of a variable scores 1.\n"
            "`fault` plants a bug for tests to catch (`Fault` in search.hpp); 0 is none.");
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
        "Whether the rows have a point with its leading variables from `lower` to `upper`,\n"
        "and the work spent. The answer is None if the search passes `most_work`, or its\n"
        "limit on memory, first.");
}

}  // namespace

void bind_compilations(nb::module_& module) {
    nb::class_<Compilation>(
        module, "Compilation",
        "Builds the `Graph` of a program's points, in calls that can be resumed.")
        .def("run", &Compilation::run, "until"_a, "room"_a, WithoutGil(),
             "Go on until `work` reaches `until`, or `nbytes` passes `room`. True once finished.")
        .def_prop_ro("work", &Compilation::work, "The work so far, in this compiler's own units.")
        .def_prop_ro("work_left", &Compilation::work_left,
                     "A guess at the work still to do, or 0 if there is no telling.")
        .def_prop_ro("nbytes", &Compilation::bytes, "The memory in use, in bytes.")
        .def("take", &Compilation::take, WithoutGil(), "Hand the finished graph over.")
        .def("cut", &Compilation::cut, WithoutGil(),
             "Free memory by handing over the graph so far; None if it cannot now. The sums at\n"
             "its roots are the `inputs` of the next graph. Such graphs can be summed, but not\n"
             "drawn from.");
    bind_shapes(module);
    bind_search(module);
    nb::class_<Tables, Compilation>(
        module, "Tables", "Compiles bottom up, by joining the tables of a shape's choices.")
        .def(
            "__init__",
            [](Tables* self, const Shape& shape) { new (self) Tables(shape, std::nullopt); },
            "shape"_a, nb::keep_alive<1, 2>(), "Tables that enforce every row.")
        .def(
            "__init__",
            [](Tables* self, const Shape& shape, const Input<double>& losses, double most_edges,
               double edges_in_all) {
                new (self) Tables(shape, Relaxation{to_vector(losses), most_edges, edges_in_all});
            },
            "shape"_a, "losses"_a, "most_edges"_a, "edges_in_all"_a, nb::keep_alive<1, 2>(),
            "Tables that relax rows to keep joins small, so the graph may gain infeasible\n"
            "points. `losses` has the cost of relaxing each row, and the cheap ones tend to go\n"
            "first. `most_edges` is the limit for one join, and `edges_in_all` is what fits in\n"
            "memory for all joins.")
        .def(
            "relaxed_rows", [](const Tables& self) { return to_array(self.relaxed_rows()); },
            "The rows that the graph does not enforce.")
        .def_prop_ro("short_of_memory", &Tables::short_of_memory,
                     "Whether `edges_in_all` ever allowed a join less than `most_edges`.");
    nb::class_<Elimination, Compilation>(module, "Elimination", "Compiles by bucket elimination.")
        .def(
            "__init__",
            [](Elimination* self, const Rows& rows, const RowDefinitions& definitions,
               int64_t planning_work) {
                without_gil([&] { new (self) Elimination(rows, definitions.all, planning_work); });
            },
            "rows"_a, "definitions"_a, "planning_work"_a, nb::keep_alive<1, 2>(),
            "`definitions` are those of `rows`. `planning_work` limits the search for an\n"
            "elimination order. Raises TooLarge if a row is too long, or if no order is found\n"
            "whose tables are small enough.");
}

}  // namespace truedraw
