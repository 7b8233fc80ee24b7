// A row as a counter that only grows, which is how a table's states remember it.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "fields.hpp"

namespace truedraw {

// Starts at 0, could reach `total`, and must end in [need, cap]. A cap of `total` is no limit.
struct Counter {
    int64_t need;
    int64_t cap;
    int64_t total;
    bool downwards;  // whether it counts down from the row's most, and not up from its least

    // For a row whose activity spans [least, most] and must be in [low, high]. It counts from
    // whichever end keeps its values small, so a clause has only two.
    static Counter of(int64_t least, int64_t most, int64_t low, int64_t high) {
        const int64_t span = most - least;
        const Counter up{std::max(low - least, int64_t{0}), std::min(high - least, span), span,
                         false};
        const Counter down{span - up.cap, span - up.need, span, true};
        return down.largest() < up.largest() ? down : up;
    }

    bool capped() const { return cap < total; }
    bool always_holds() const { return need == 0 && !capped(); }
    // The largest value that a state stores. With no cap, all values from `need` up are alike.
    int64_t largest() const { return capped() ? cap : need; }
    double log_values() const { return std::log2(1 + static_cast<double>(largest())); }
    // The width of its field: enough for a state's value, and for a test on the sum of two.
    int32_t bits() const { return bit_length(capped() ? cap : 2 * need - 1); }
};

}  // namespace truedraw
