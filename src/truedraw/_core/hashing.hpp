// Bit mixing for hash tables, and a hint that hides their cache misses.
#pragma once

#include <cstdint>

namespace truedraw {

// The finaliser of SplitMix64 (Steele, Lea and Flood, 2014), which is one to one.
inline uint64_t mix(uint64_t word) {
    word = (word ^ (word >> 30)) * 0xbf58476d1ce4e5b9;
    word = (word ^ (word >> 27)) * 0x94d049bb133111eb;
    return word ^ (word >> 31);
}

inline void prefetch([[maybe_unused]] const void* address) {
#if defined(__GNUC__)
    __builtin_prefetch(address);
#endif
}

}  // namespace truedraw
