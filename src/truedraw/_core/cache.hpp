// What a search remembers: the part that each component came to, by a 128-bit fingerprint.
//
// Fingerprints are compared, not whole components. With at most 2^31 entries and 2^32 look-ups,
// ideal mixing gives a false match in a run with chance under 2^31 * 2^32 / 2^128 = 2^-65.
#pragma once

#include <cstdint>
#include <optional>
#include <stdexcept>
#include <vector>

#include "graph.hpp"
#include "hashing.hpp"

namespace truedraw {

// A sum of one term for each variable and row, so that their order does not matter.
struct Fingerprint {
    uint64_t first = 0;
    uint64_t second = 0;

    void operator+=(const Fingerprint& other) {
        first += other.first;
        second += other.second;
    }
    bool operator==(const Fingerprint& other) const {
        return first == other.first && second == other.second;
    }
};

// The random constants of one variable or row.
struct Salt {
    Fingerprint offset;

    // The term for the two numbers that describe it.
    Fingerprint term(int64_t a, int64_t b) const {
        const auto x = static_cast<uint64_t>(a);
        const auto y = static_cast<uint64_t>(b);
        if (((x | y) >> 32) == 0) {
            const uint64_t both = (x << 32) | y;
            return {mix(offset.first + both), mix(offset.second ^ both)};
        }
        return {mix(mix(offset.first ^ x) + y), mix(mix(offset.second + y) ^ x)};
    }
};

class Cache {
  public:
    // Throws std::length_error when the bound above would no longer hold.
    std::optional<Part> find(const Fingerprint& key) {
        if (++lookups_ > kMostLookups) throw std::length_error("look-ups");
        const Slot& slot = slots_[position(key)];
        return slot.used ? std::optional<Part>(slot.part) : std::nullopt;
    }

    void insert(const Fingerprint& key, Part part) {
        if (++entries_ > kMostEntries) throw std::length_error("entries");
        if (4 * entries_ > 3 * slots_.size()) grow();
        slots_[position(key)] = {key, part, true};
    }

    // With the larger table, if it is about to grow.
    int64_t bytes() const {
        const size_t tables = 3 * entries_ > 2 * slots_.size() ? 3 : 1;
        return static_cast<int64_t>(tables * slots_.size() * sizeof(Slot));
    }

  private:
    static constexpr uint64_t kMostEntries = uint64_t{1} << 31;
    static constexpr uint64_t kMostLookups = uint64_t{1} << 32;

    struct Slot {
        Fingerprint key;
        Part part = kNoPoint;
        bool used = false;
    };

    size_t position(const Fingerprint& key) const {
        const size_t mask = slots_.size() - 1;
        size_t at = key.first & mask;
        while (slots_[at].used && !(slots_[at].key == key)) at = (at + 1) & mask;
        return at;
    }

    void grow() {
        Bulk<Slot> old(2 * slots_.size());
        old.swap(slots_);
        for (const Slot& slot : old) {
            if (slot.used) slots_[position(slot.key)] = slot;
        }
    }

    Bulk<Slot> slots_ = Bulk<Slot>(256);
    uint64_t entries_ = 0;
    uint64_t lookups_ = 0;
};

}  // namespace truedraw
