// A set of states, each the counters of all open rows packed into a few words.
#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>

#include "bulk.hpp"
#include "hashing.hpp"

namespace truedraw {

// A hash set with linear probing, which numbers states in the order that they are first seen. Whole
// states are compared, so a collision of hashes costs only time.
class States {
  public:
    States(size_t words, size_t expected) : words_(words) {
        size_t slots = kMinSlots;
        while (slots < 2 * expected) slots *= 2;
        slots_.resize(slots, kEmpty);
        values_.reserve(words * expected);
    }

    uint32_t size() const { return size_; }
    int64_t bytes() const {
        // With room for the moment when both are copied to grow.
        return static_cast<int64_t>(
            2 * (sizeof(uint64_t) * values_.size() + sizeof(uint32_t) * slots_.size()));
    }
    Bulk<uint64_t> take() { return std::move(values_); }

    // `kWords` is the number of words if it is known when compiling, and otherwise 0.
    template <size_t kWords>
    uint64_t hash(const uint64_t* state) const {
        uint64_t result = 0;
        for (size_t word = 0; word < words<kWords>(); ++word) result = mix(result ^ state[word]);
        return result;
    }

    void prefetch_slot(uint64_t hash) const { prefetch(&slots_[hash & (slots_.size() - 1)]); }

    // The state's number, after adding it if it is new.
    template <size_t kWords>
    uint32_t find_or_add(const uint64_t* state, uint64_t hash) {
        const size_t mask = slots_.size() - 1;
        size_t at = hash & mask;
        for (; slots_[at] != kEmpty; at = (at + 1) & mask) {
            const uint64_t* const other = values_.data() + slots_[at] * words<kWords>();
            uint64_t differences = 0;
            for (size_t word = 0; word < words<kWords>(); ++word)
                differences |= state[word] ^ other[word];
            if (differences == 0) return slots_[at];
        }
        slots_[at] = size_;
        for (size_t word = 0; word < words<kWords>(); ++word) values_.push_back(state[word]);
        if (2 * size_t{++size_} > slots_.size()) grow();
        return size_ - 1;
    }

  private:
    static constexpr uint32_t kEmpty = ~uint32_t{0};
    static constexpr size_t kMinSlots = 8;

    template <size_t kWords>
    size_t words() const {
        return kWords == 0 ? words_ : kWords;
    }

    void grow() {
        slots_.assign(2 * slots_.size(), kEmpty);
        const size_t mask = slots_.size() - 1;
        for (uint32_t state = 0; state < size_; ++state) {
            size_t at = hash<0>(values_.data() + state * words_) & mask;
            while (slots_[at] != kEmpty) at = (at + 1) & mask;
            slots_[at] = state;
        }
    }

    size_t words_;
    uint32_t size_ = 0;
    Bulk<uint64_t> values_;
    Bulk<uint32_t> slots_;
};

}  // namespace truedraw
