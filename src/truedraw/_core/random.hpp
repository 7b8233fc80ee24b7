// Random numbers from raw bits, since the standard library's distributions differ by compiler.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>

namespace truedraw {

using Seed = std::array<uint64_t, 4>;

// xoshiro256++ (Blackman and Vigna, 2021). The caller fills the whole state from numpy.
class Random {
  public:
    explicit Random(const Seed& seed) : state_(seed) {
        if (state_ == Seed{}) state_[0] = 1;  // the one state that never moves
    }

    const Seed& state() const { return state_; }

    uint64_t bits() {
        const uint64_t result = rotate(state_[0] + state_[3], 23) + state_[0];
        const uint64_t shifted = state_[1] << 17;
        state_[2] ^= state_[0];
        state_[3] ^= state_[1];
        state_[1] ^= state_[2];
        state_[0] ^= state_[3];
        state_[2] ^= shifted;
        state_[3] = rotate(state_[3], 45);
        return result;
    }

    // Uniform on [0, 1), in steps of 2^-53.
    double uniform() { return static_cast<double>(bits() >> 11) * 0x1p-53; }

    double exponential() { return -std::log1p(-uniform()); }

    // Exactly uniform on 0 .. count - 1, by rejection from the next power of two.
    uint64_t below(uint64_t count) {
        uint64_t mask = count - 1;
        for (int shift = 1; shift < 64; shift *= 2) mask |= mask >> shift;
        uint64_t value = bits() & mask;
        while (value >= count) value = bits() & mask;
        return value;
    }

    // The same for a 32-bit count, nearly always from one product (Lemire, 2019).
    uint32_t pick(uint32_t count) {
        uint64_t product = (bits() >> 32) * count;
        // Reject if the low half is under 2^32 mod count. The first test mostly saves that
        // division.
        while (static_cast<uint32_t>(product) < count &&
               static_cast<uint32_t>(product) < (0 - count) % count) {
            product = (bits() >> 32) * count;
        }
        return static_cast<uint32_t>(product >> 32);
    }

    // About log-uniform from 1 to `most`: a uniform bit length, and then a uniform number of that
    // length.
    int64_t log_uniform(int64_t most) {
        if (most == 1) return 1;
        int digits = 1;
        while ((most >> digits) > 0) ++digits;
        const int64_t least = int64_t{1} << below(digits);
        return least + static_cast<int64_t>(below(std::min(least, most - least + 1)));
    }

  private:
    static uint64_t rotate(uint64_t word, int by) { return (word << by) | (word >> (64 - by)); }

    Seed state_;
};

}  // namespace truedraw
