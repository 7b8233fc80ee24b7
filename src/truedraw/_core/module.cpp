// The Python extension module `kernels`, put together from the bind_*.cpp files.
#include <stdexcept>

#include "bindings.hpp"
#include "rows.hpp"

namespace truedraw {
void bind_chain(nb::module_& module);
void bind_compilations(nb::module_& module);
void bind_envelopes(nb::module_& module);
void bind_graph(nb::module_& module);
void bind_network(nb::module_& module);
void bind_presolve(nb::module_& module);
void bind_rows(nb::module_& module);

void translate_infeasible(const std::exception_ptr& thrown, void* /*payload*/) {
    try {
        std::rethrow_exception(thrown);
    } catch (const Infeasible&) {
        PyErr_SetNone(nb::module_::import_("truedraw._errors").attr("InfeasibleError").ptr());
    }
}
}  // namespace truedraw

NB_MODULE(kernels, module) {
    module.doc() = "The hot loops. Each releases the GIL, and returns at a budget of work.";
    // A worker thread may still hold an envelope as Python exits, which is no leak.
    nanobind::set_leak_warnings(false);
    nanobind::register_exception_translator(truedraw::translate_infeasible);
    const nanobind::exception<std::length_error> too_large(module, "TooLarge", PyExc_MemoryError);
    truedraw::bind_rows(module);
    truedraw::bind_presolve(module);
    truedraw::bind_graph(module);
    truedraw::bind_compilations(module);
    truedraw::bind_envelopes(module);
    truedraw::bind_chain(module);
    truedraw::bind_network(module);
}
