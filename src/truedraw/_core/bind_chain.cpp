#include "bindings.hpp"

namespace truedraw {

void bind_chain(nb::module_& /*module*/) {}

}  // namespace truedraw
