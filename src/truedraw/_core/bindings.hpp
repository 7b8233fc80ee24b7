// What the bindings share: conversions between numpy arrays and vectors, and the `accept` method of
// envelopes.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/tuple.h>

#include <initializer_list>
#include <tuple>
#include <utility>
#include <vector>

#include "proposals.hpp"

namespace truedraw {

namespace nb = nanobind;
using namespace nb::literals;

using WithoutGil = nb::call_guard<nb::gil_scoped_release>;

template <typename Work>
auto without_gil(Work work) {
    const nb::gil_scoped_release released;
    return work();
}

// An argument. Arrays of another type or layout are converted.
template <typename T>
using Input = nb::ndarray<const T, nb::c_contig, nb::device::cpu>;

template <typename T>
using Output = nb::ndarray<nb::numpy, T>;

template <typename T>
std::vector<T> to_vector(const Input<T>& array) {
    return {array.data(), array.data() + array.size()};
}

// Hands the vector's memory to numpy. It needs the GIL.
template <typename T>
Output<T> to_array(std::vector<T> values, std::initializer_list<size_t> shape) {
    auto* kept = new std::vector<T>(std::move(values));
    kept->reserve(1);  // numpy wants an address even for no elements
    const nb::capsule owner(kept, [](void* p) noexcept { delete static_cast<std::vector<T>*>(p); });
    return Output<T>(kept->data(), shape, owner);
}

template <typename T>
Output<T> to_array(std::vector<T> values) {
    const size_t size = values.size();
    return to_array(std::move(values), {size});
}

constexpr const char* kAcceptDoc =
    "Propose until `wanted` points are accepted or `most` are proposed. Returns those points,\n"
    "a row each; their boxes, if any; the number proposed; and the steps taken.";

template <typename Envelope>
auto accept(const Envelope& envelope, int64_t most, int64_t wanted, const Seed& seed) {
    Random random(seed);
    Accepted accepted = without_gil([&] { return envelope.accept(most, wanted, random); });
    const auto count = static_cast<size_t>(accepted.count);
    const auto variables = static_cast<size_t>(envelope.variables());
    return std::make_tuple(to_array(std::move(accepted.points), {count, variables}),
                           to_array(std::move(accepted.boxes)), accepted.proposed, accepted.steps);
}

}  // namespace truedraw
