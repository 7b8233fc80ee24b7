// Binds `Rows` (rows.hpp), the sparse integer constraints and variable bounds that other kernels
// take: its conversion from and to CSR arrays, and bound propagation on boxes (propagator.hpp).
#include <nanobind/stl/optional.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <tuple>

#include "bindings.hpp"
#include "propagator.hpp"
#include "rows.hpp"

namespace truedraw {
namespace {

// Row bounds as integers. An infinite one becomes kNoBound, with its sign.
std::vector<int64_t> bounds_from(const Input<double>& array) {
    std::vector<int64_t> bounds;
    bounds.reserve(array.size());
    const auto no_bound = static_cast<double>(kNoBound);
    for (const double bound : to_vector(array))
        bounds.push_back(static_cast<int64_t>(std::clamp(bound, -no_bound, no_bound)));
    return bounds;
}

void make_rows(Rows* self, const Input<int64_t>& starts, const Input<int32_t>& columns,
               const Input<int64_t>& coefficients, const Input<double>& row_lower,
               const Input<double>& row_upper, const Input<int64_t>& upper) {
    Lists<Entry> terms;
    terms.items.reserve(columns.size());
    for (size_t row = 0; row + 1 < starts.size(); ++row) {
        for (int64_t k = starts.data()[row]; k < starts.data()[row + 1]; ++k) {
            if (coefficients.data()[k] != 0)
                terms.items.push_back({columns.data()[k], coefficients.data()[k]});
        }
        terms.close();
    }
    new (self)
        Rows(std::move(terms), bounds_from(row_lower), bounds_from(row_upper), to_vector(upper));
}

// The inverse of `make_rows`. A bound that cannot be broken becomes infinite, except in an
// equality, so that it is still seen as one.
auto arrays_of(const Rows& rows) {
    std::vector<int32_t> columns;
    std::vector<double> coefficients;
    for (const Entry& term : rows.by_row.items) {
        columns.push_back(term.index);
        coefficients.push_back(static_cast<double>(term.coefficient));
    }
    constexpr double kInfinity = std::numeric_limits<double>::infinity();
    std::vector<double> low;
    std::vector<double> high;
    for (int32_t row = 0; row < rows.rows(); ++row) {
        const bool equality = rows.low[row] == rows.high[row];
        const bool has_low = equality || rows.low[row] > rows.least[row];
        const bool has_high = equality || rows.high[row] < rows.most[row];
        low.push_back(has_low ? static_cast<double>(rows.low[row]) : -kInfinity);
        high.push_back(has_high ? static_cast<double>(rows.high[row]) : kInfinity);
    }
    return std::make_tuple(to_array(rows.by_row.starts), to_array(std::move(columns)),
                           to_array(std::move(coefficients)), to_array(std::move(low)),
                           to_array(std::move(high)), to_array(rows.upper));
}

using Columns = nb::ndarray<double, nb::ndim<2>, nb::device::cpu>;

// Tightens column `box` of `lower` and `upper` in place. False if the box is proved empty.
bool propagate_box(Propagator& state, const Columns& lower, const Columns& upper, size_t box) {
    const auto variables = static_cast<int32_t>(lower.shape(0));
    bool feasible = true;
    for (int32_t variable = 0; feasible && variable < variables; ++variable) {
        const int64_t low =
            std::max(static_cast<int64_t>(lower(variable, box)), state.lower(variable));
        const int64_t high =
            std::min(static_cast<int64_t>(upper(variable, box)), state.upper(variable));
        feasible = low <= high;
        const bool narrower = high - low < state.upper(variable) - state.lower(variable);
        if (feasible && narrower) state.narrow(variable, low, high);
    }
    // Propagate even if the box is empty, as that clears the queue for the next box.
    if (!state.propagate() || !feasible) return false;
    for (int32_t variable = 0; variable < variables; ++variable) {
        lower(variable, box) = static_cast<double>(state.lower(variable));
        upper(variable, box) = static_cast<double>(state.upper(variable));
    }
    return true;
}

Output<uint8_t> propagate_boxes(const Rows& rows, const Columns& lower, const Columns& upper) {
    if (lower.shape(0) != rows.upper.size() || upper.size() != lower.size()) {
        throw std::invalid_argument("each box has a range for each variable");
    }
    std::vector<uint8_t> alive(lower.shape(1));
    if (const nb::gil_scoped_release released; !alive.empty()) {
        Propagator state(rows);
        const bool any_point = state.propagate();
        const size_t mark = state.mark();
        for (size_t box = 0; any_point && box < alive.size(); ++box) {
            alive[box] = propagate_box(state, lower, upper, box) ? 1 : 0;
            state.undo(mark);
        }
    }
    return to_array(std::move(alive));
}

}  // namespace

void bind_rows(nb::module_& module) {
    nb::class_<Rows>(module, "Rows", "Integers 0 <= x <= upper with row_lower <= Ax <= row_upper.")
        .def("__init__", make_rows, "starts"_a, "columns"_a, "coefficients"_a, "row_lower"_a,
             "row_upper"_a, "upper"_a,
             "`starts`, `columns` and `coefficients` are A in CSR form. Row bounds are whole\n"
             "numbers or infinite. Raises OverflowError if a row's activity can span more than\n"
             "2**60.")
        .def("arrays", arrays_of,
             "The constructor's arguments for these rows, but with float coefficients. A bound\n"
             "that cannot be broken becomes infinite, except in an equality.")
        .def("propagate", propagate_boxes, "lower"_a.noconvert(), "upper"_a.noconvert(),
             "Tighten boxes in place, losing no feasible point. `lower` and `upper` have a row\n"
             "for each variable and a column for each box. Returns 0 for each box that is proved\n"
             "empty, and 1 for the others.");
}

}  // namespace truedraw
