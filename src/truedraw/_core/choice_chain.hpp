// A Metropolis chain on a network's choices. The nodes that a move affects are computed again.
//
// Every move is as likely as the one that undoes it. A computed node that leaves its domain adds
// the distance, in its own units, to the total violation. Its readers see it clamped to its bounds.
#pragma once

#include <cstdint>
#include <vector>

#include "markov_chain.hpp"
#include "network.hpp"
#include "random.hpp"

namespace truedraw {

// Choices that swap classes with each other. If the group has no classes, its members share one
// domain and swap values.
struct Exchange {
    Group group;
    double change_share;  // the share of moves that change one member; 0 keeps class sizes
    bool is_sequence;     // whether stretches of members are worth reversing and rotating
    bool is_circuit;      // whether class k means "member k comes next"
};

// What every chain on a network shares.
struct Neighbourhood {
    // The exchanges must have each choice once. A point is the values of the `watched` nodes, less
    // their lower bounds, and the choices come first in it.
    Neighbourhood(const Network& whole, std::vector<Exchange> all_exchanges,
                  std::vector<double> node_weights, const std::vector<double>& units,
                  std::vector<int32_t> watched_nodes);
    Neighbourhood(const Neighbourhood&) = delete;
    Neighbourhood& operator=(const Neighbourhood&) = delete;

    // Where a choice is among the exchanges.
    struct Membership {
        int32_t exchange;
        int32_t member;
    };

    // A literal on a difference of two nodes, as seen from one of them, a. It holds where a - other
    // = gap, and is a term of `sums`.
    struct Comparison {
        int32_t other;
        int64_t gap;
        Span<Entry> sums;
    };

    const Network& network;
    std::vector<Exchange> exchanges;
    std::vector<double> weights;   // by node: ln weight = weights . values
    std::vector<double> per_unit;  // by node: 1 / the unit of its violation
    std::vector<int32_t> watched;
    // Marks the differences of which only one literal is read. They are many and seldom change that
    // literal, so the chain does not keep their values, and tests `comparisons` instead.
    std::vector<uint8_t> is_compared;
    Readers readers;
    Lists<Comparison> comparisons;        // by node
    std::vector<int32_t> left_for_point;  // nodes that only `point` needs, and computes
    std::vector<int32_t> levels;          // each node's is above those of its arguments
    std::vector<int32_t> level_starts;    // if the nodes were sorted by level
    std::vector<Membership> movable;      // of the choices that have more than one value
    Lists<int32_t> class_of;              // by node, and value less its lower bound
};

class ChoiceChain : public MarkovChain {
  public:
    // Unless `is_weighted`, it seeks any feasible point.
    ChoiceChain(const Neighbourhood& neighbourhood, Penalties penalties, bool is_weighted,
                const std::vector<int64_t>& point, const Seed& seed);

    const std::vector<int64_t>& point() override;
    int64_t total_violation() const override { return total_violation_; }

  private:
    // All that a step needs of a node, in one cache line.
    struct State {
        int64_t value;
        int64_t raw;  // before it is clamped to the bounds
        Interval bounds;
        double weight;
        int64_t violation;
        int32_t level;
        bool is_stale;  // an argument has changed in this step, and it waits to be computed
        bool is_sum;
        bool has_holes;
        bool is_read;  // some other node depends on it
    };
    // A node's state before the step, to restore if the move is rejected.
    struct Saved {
        State* state;
        int64_t value;
        int64_t raw;
        int64_t violation;
    };

    int64_t step(double blend) override;

    // These fill `move_` with choices and their new values, or return false.
    bool propose();
    bool change(int32_t node);
    bool cycle(const Group& group, int32_t first, int32_t length);
    bool rearrange_stretch(const Group& group, int32_t first);
    bool reverse_path(const Group& group, int32_t before);
    bool move_to_class(const Group& group, int64_t member, int64_t of_class);
    int64_t class_of(const Group& group, int64_t member) const;

    void apply();
    void set(int32_t node, int64_t value);
    void notify(Span<Entry> readers, int64_t change);
    void save(State& state);
    int64_t violation_of(int32_t node) const;

    const Neighbourhood& neighbourhood_;
    const Network& network_;
    Random random_;
    std::vector<int64_t> values_;  // as in the states, for `Network::compute`
    std::vector<State> states_;
    int64_t total_violation_ = 0;
    std::vector<int64_t> point_;

    std::vector<Entry> move_;
    // A step meets each node once, so these have room for all, and are never resized.
    std::vector<Saved> saved_;
    Saved* saved_end_ = nullptr;
    std::vector<int32_t> stale_;        // a stretch for each level, from its `level_starts`
    std::vector<int32_t*> stale_ends_;  // by level
    int32_t deepest_stale_ = 0;
    double gain_ = 0;  // of log weight, in this step
};

}  // namespace truedraw
