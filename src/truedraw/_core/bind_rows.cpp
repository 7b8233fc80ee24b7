#include "bindings.hpp"
#include "rows.hpp"

namespace truedraw {

void bind_rows(nb::module_& module) {
    nb::class_<Rows>(module, "Rows", "Integers 0 <= x <= upper with row_lower <= Ax <= row_upper.")
        .def(
            "__init__",
            [](Rows* self, const Input<int64_t>& starts, const Input<int32_t>& columns,
               const Input<int64_t>& coefficients, const Input<double>& row_lower,
               const Input<double>& row_upper, const Input<int64_t>& upper) {
                Lists<Entry> terms{to_vector(starts), {}};
                terms.items.reserve(columns.size());
                for (size_t k = 0; k < columns.size(); ++k) {
                    terms.items.push_back({columns.data()[k], coefficients.data()[k]});
                }
                new (self) Rows(std::move(terms), to_vector(row_lower), to_vector(row_upper),
                                to_vector(upper));
            },
            "starts"_a, "columns"_a, "coefficients"_a, "row_lower"_a, "row_upper"_a, "upper"_a);
}

}  // namespace truedraw
