// The truncated geometric: weight exp(rate * x) on the integers from lower to upper.
//
// Its *steepness* is |rate|, and its *heavy end* is the one with the largest weight.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "random.hpp"

namespace truedraw::geometric {

// A floor on the steepness, so that the formulas below hold for a rate of 0 too.
constexpr double kMinSteepness = 1e-200;

// ln of the total weight.
inline double log_mass(double rate, int64_t lower, int64_t upper) {
    const auto heavy_end = static_cast<double>(rate > 0 ? upper : lower);
    if (lower == upper) return rate * heavy_end;
    const double steepness = std::max(std::abs(rate), kMinSteepness);
    const auto count = static_cast<double>(upper - lower + 1);
    return rate * heavy_end + std::log(std::expm1(-steepness * count) / std::expm1(-steepness));
}

inline double mean(double rate, int64_t lower, int64_t upper) {
    const double steepness = std::max(std::abs(rate), kMinSteepness);
    const auto count = static_cast<double>(upper - lower + 1);
    const double fall = steepness * count;
    // The closed form cancels where the weights are nearly flat, so a series stands in there.
    constexpr double kNearlyFlat = 1e-4;
    const double distance = fall < kNearlyFlat
                                ? (count - 1) * (0.5 - steepness * (count + 1) / 12)
                                : 1 / std::expm1(steepness) - count / std::expm1(fall);
    const double clamped = std::clamp(distance, 0.0, count - 1);
    return rate > 0 ? static_cast<double>(upper) - clamped : static_cast<double>(lower) + clamped;
}

// Draws the distance from the heavy end, by inverting its distribution function.
inline int64_t draw_distance(double steepness, int64_t count, Random& random) {
    const double fall = std::expm1(-steepness * static_cast<double>(count));
    const double distance = std::log1p(random.uniform() * fall) / -steepness;
    return static_cast<int64_t>(std::min(distance, static_cast<double>(count - 1)));
}

inline int64_t draw(double rate, int64_t lower, int64_t upper, Random& random) {
    if (lower == upper) return lower;
    const int64_t count = upper - lower + 1;
    if (rate == 0) return lower + static_cast<int64_t>(random.below(count));
    const double steepness = std::max(std::abs(rate), kMinSteepness);
    if (count == 2) {
        const bool is_light = random.uniform() * (1 + std::exp(steepness)) < 1;
        return is_light == (rate > 0) ? lower : upper;
    }
    int64_t distance = draw_distance(steepness, count, random);
    // One uniform number cannot resolve a huge range: keep its block, and draw again inside.
    constexpr int64_t kBlock = int64_t{1} << 25;
    if (count > kBlock) {
        distance -= distance % kBlock;
        distance += draw_distance(steepness, std::min(kBlock, count - distance), random);
    }
    return rate > 0 ? upper - distance : lower + distance;
}

}  // namespace truedraw::geometric
