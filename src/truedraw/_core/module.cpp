#include "bindings.hpp"

namespace truedraw {
void bind_chain(nb::module_& module);
void bind_rows(nb::module_& module);
}  // namespace truedraw

NB_MODULE(kernels, module) {
    module.doc() = "The hot loops. Each releases the GIL, and returns at a budget of work.";
    truedraw::bind_rows(module);
    truedraw::bind_chain(module);
}
