// Many small counters packed into 64-bit words.
//
// Each counter has a field with a guard bit above it. Adding 2^bits - t to a field sets its guard
// exactly when the counter is at least t, so one addition tests every counter in a word.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <vector>

namespace truedraw {

inline int32_t bit_length(uint64_t number) {
    int32_t bits = 0;
    for (; number != 0; number >>= 1) ++bits;
    return bits;
}

struct Field {
    int32_t word = -1;  // -1 if there is none
    int32_t shift = 0;
    int32_t bits = 0;

    // A word with this value in the field, and zeros elsewhere.
    uint64_t holding(int64_t value) const { return static_cast<uint64_t>(value) << shift; }
    uint64_t guard() const { return uint64_t{1} << (shift + bits); }
    // The mask of the field's bits and its guard.
    uint64_t with_guard() const { return guard() | (guard() - holding(1)); }
    // What to add so that the guard comes on when the counter is at least `threshold`.
    uint64_t test_for(int64_t threshold) const { return guard() - holding(threshold); }
};

// Hands out fields, none across two words, and reuses those that were given back.
class Fields {
  public:
    int32_t words() const { return std::max<int32_t>(1, (end_ + kWordBits - 1) / kWordBits); }

    Field take(int32_t bits) {
        if (std::vector<Field>& spare = spare_.at(bits); !spare.empty()) {
            const Field field = spare.back();
            spare.pop_back();
            return field;
        }
        if (end_ % kWordBits + bits + 1 > kWordBits) end_ = int64_t{words()} * kWordBits;
        const Field field{static_cast<int32_t>(end_ / kWordBits),
                          static_cast<int32_t>(end_ % kWordBits), bits};
        end_ += bits + 1;
        return field;
    }

    void give_back(const Field& field) { spare_[field.bits].push_back(field); }

  private:
    static constexpr int32_t kWordBits = 64;

    int64_t end_ = 0;                                  // the first bit that was never handed out
    std::array<std::vector<Field>, kWordBits> spare_;  // by width
};

}  // namespace truedraw
