"""The hot loops, in C++. `kernels.pyi` lists what they offer."""
