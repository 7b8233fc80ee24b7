// The component cache of a search: the compiled part of each component, by a 128-bit fingerprint.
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
    void operator-=(const Fingerprint& other) {
        first -= other.first;
        second -= other.second;
    }
    bool operator==(const Fingerprint& other) const {
        return first == other.first && second == other.second;
    }

    // The term of a variable or row, with the two numbers that describe it.
    static Fingerprint of(uint64_t node, uint64_t a, uint64_t b) {
        const uint64_t one = mix(0x9e3779b97f4a7c15 * (2 * node + 1));
        const uint64_t other = mix(0x9e3779b97f4a7c15 * (2 * node + 2));
        if (((a | b) >> 32) == 0) return {mix(one + ((a << 32) | b)), mix(other ^ ((a << 32) | b))};
        return {mix(mix(one ^ a) + b), mix(mix(other + b) ^ a)};
    }
};

// A hash table with linear probing, whose latest entries can be taken back.
class Cache {
  public:
    // Only the bits in `key_mask` are compared. Tests clear some, to plant false matches.
    explicit Cache(uint64_t key_mask = ~uint64_t{0}) : key_mask_(key_mask) {}

    // Throws std::length_error when the bound above would no longer hold.
    std::optional<Part> find(const Fingerprint& key) {
        if (++lookups_ > kMaxLookups) throw std::length_error("look-ups");
        const Slot slot = slots_[position(masked(key))];
        return slot.entry != kEmpty ? std::optional<Part>(entries_[slot.entry].part) : std::nullopt;
    }

    void insert(const Fingerprint& key, Part part) {
        if (entries_.size() + 1 >= kMaxEntries) throw std::length_error("entries");
        entries_.push_back({masked(key), part});
        if (2 * entries_.size() <= slots_.size()) return index_entry(entries_.size() - 1);
        slots_.assign(2 * slots_.size(), {});
        for (size_t entry = 0; entry < entries_.size(); ++entry) index_entry(entry);
    }

    size_t mark() const { return entries_.size(); }
    // Removes the entries added since `mark`. The latest goes first, so no probe sequence gets a
    // gap.
    void discard_since(size_t mark) {
        for (; entries_.size() > mark; entries_.pop_back())
            slots_[position(entries_.back().key)] = {};
    }

    // Doubled, to allow for the copy when a vector grows.
    int64_t bytes() const {
        return static_cast<int64_t>(
            2 * (slots_.size() * sizeof(Slot) + entries_.size() * sizeof(Entry)));
    }

  private:
    static constexpr uint64_t kMaxEntries = uint64_t{1} << 31;
    static constexpr uint64_t kMaxLookups = uint64_t{1} << 32;
    static constexpr uint32_t kEmpty = ~uint32_t{0};

    struct Entry {
        Fingerprint key;
        Part part;
    };
    struct Slot {
        uint32_t entry = kEmpty;
        uint32_t tag = 0;  // some bits of its key, to rule out most entries without reading them
    };

    Fingerprint masked(const Fingerprint& key) const {
        return {key.first & key_mask_, key.second & key_mask_};
    }

    // The slot that has the key, or else the empty one where it belongs.
    size_t position(const Fingerprint& key) const {
        const size_t mask = slots_.size() - 1;
        const auto is_other = [&](const Slot& slot) {
            return slot.tag != static_cast<uint32_t>(key.second) ||
                   !(entries_[slot.entry].key == key);
        };
        size_t at = key.first & mask;
        while (slots_[at].entry != kEmpty && is_other(slots_[at])) at = (at + 1) & mask;
        return at;
    }

    void index_entry(size_t entry) {
        const Fingerprint& key = entries_[entry].key;
        slots_[position(key)] = {static_cast<uint32_t>(entry), static_cast<uint32_t>(key.second)};
    }

    uint64_t key_mask_;
    Bulk<Slot> slots_ = Bulk<Slot>(256);
    Bulk<Entry> entries_;
    uint64_t lookups_ = 0;
};

}  // namespace truedraw
