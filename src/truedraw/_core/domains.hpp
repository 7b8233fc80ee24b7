// The values that each node of a network may still take, with a trail to undo their removal.
//
// A narrow domain has a bit for each value, and so can have holes. A wide one has only its bounds,
// besides the holes that it began with. Each change puts the nodes that it may affect in a queue.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "network.hpp"

namespace truedraw {

class Domains {
  public:
    Domains(const Network& network, const Readers& readers);

    int64_t lower(int32_t node) const { return states_[node].lower; }
    int64_t upper(int32_t node) const { return states_[node].upper; }
    bool fixed(int32_t node) const { return lower(node) == upper(node); }
    bool is_narrow(int32_t node) const { return first_word_[node] >= 0; }
    bool may_have_holes(int32_t node) const { return states_[node].may_have_holes; }
    bool contains(int32_t node, int64_t value) const {
        if (value < lower(node) || value > upper(node)) return false;
        if (!may_have_holes(node)) return true;
        return is_narrow(node) ? has_bit(node, value) : network_.allows(node, value);
    }
    // The smallest value that is at least `value`, and the largest that is at most `value`. The
    // result is past the node's bound if there is none.
    int64_t at_least(int32_t node, int64_t value) const;
    int64_t at_most(int32_t node, int64_t value) const;
    // The number of values. For a wide domain, that includes its holes.
    int64_t size(int32_t node) const;
    // Bit k says whether a narrow domain has the value `first` + k.
    uint64_t window(int32_t node, int64_t first) const;

    // These return false if no value would be left.
    bool narrow(int32_t node, int64_t from, int64_t to);
    // From a wide domain, an interval is removed only if it reaches one of the bounds.
    bool remove(int32_t node, int64_t from, int64_t to);
    bool remove(int32_t node, int64_t value) { return remove(node, value, value); }
    // Keeps only the values whose bits are set in `kept`, which is laid out as by `window`.
    bool keep_window(int32_t node, int64_t first, uint64_t kept);

    // Queues the node to be filtered, unless it is a choice.
    void wake(int32_t node);
    // Takes a node from the queue. Those with few terms go first, as they are cheap to filter.
    std::optional<int32_t> next_awake();
    // Empties the queue, and begins a new round of propagation.
    void end_round();

    size_t mark() const { return trail_.size(); }
    void undo(size_t mark);
    int64_t bytes() const;

    int64_t work = 0;  // in about nanoseconds

  private:
    struct State {
        int64_t lower;
        int64_t upper;
        bool may_have_holes;
    };
    struct Change {
        int32_t node;
        State before;
        int64_t hole;  // the value that was removed from inside, or Group::kAbsent
    };
    struct Queue {
        std::vector<int32_t> nodes;
        size_t next = 0;
    };

    int64_t bit_of(int32_t node, int64_t value) const {
        return 64 * first_word_[node] + value - network_.bounds[node].lower;
    }
    bool has_bit(int32_t node, int64_t value) const {
        const int64_t bit = bit_of(node, value);
        return ((words_[bit / 64] >> (bit % 64)) & 1) != 0;
    }
    void flip_bit(int32_t node, int64_t value);
    void make_hole(int32_t node, int64_t value);
    void wake_literals(int32_t node, int64_t from, int64_t to);

    const Network& network_;
    const Readers& readers_;
    std::vector<State> states_;
    std::vector<int64_t> first_word_;  // of each node's bits in `words_`, or -1 if it is wide
    std::vector<uint64_t> words_;
    std::vector<Change> trail_;
    std::array<Queue, 2> queues_;  // of short nodes, and of long ones
    std::vector<uint8_t> is_long_;
    std::vector<uint8_t> is_awake_;
    int64_t creep_left_ = 0;  // changes of bounds that may still wake nodes in this round
};

}  // namespace truedraw
