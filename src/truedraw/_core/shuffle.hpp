// Draws a network's choices uniformly, block by block, and stops at the first broken constraint.
//
// A block's members are the choices of a `Group`. A *stratum* is a set of members for which a table
// of counts says how many take each class.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "network.hpp"
#include "proposals.hpp"
#include "random.hpp"

namespace truedraw {

// The values start + period * q + r, for 0 <= q < periods and r in the domain of `remainder`.
struct Stride {
    int32_t remainder;
    int64_t start;
    int64_t period;
    int64_t periods;
};

// Choices that are drawn together.
struct ChoiceBlock {
    enum class Kind : int32_t {
        kSingle,     // one choice takes any of its values
        kListed,     // the members take a row of `numbers`
        kByMembers,  // each member in turn takes a class from the pool `numbers`
        kByClasses,  // each class in turn takes members from each stratum
    };

    Kind kind;
    Group group;  // with classes for the last two kinds only
    // For kByClasses: tables of counts, by class and stratum, with their cumulative chances. The
    // members are sorted by stratum.
    std::vector<int64_t> numbers;
    std::vector<double> chances;
    std::vector<int64_t> stratum_starts;
    std::optional<Stride> stride;  // for kSingle: what to draw from, in place of the whole domain
};

class Shuffle {
  public:
    // Only the `checked` constraints are tested. A point is kept with chance
    // exp(weights . values - ceiling). The blocks must have each choice once.
    Shuffle(const Network& network, std::vector<ChoiceBlock> blocks, std::vector<uint8_t> checked,
            std::vector<double> weights, double ceiling);

    int32_t variables() const { return static_cast<int32_t>(network_.outputs.size()); }
    const Network& network() const { return network_; }
    const std::vector<ChoiceBlock>& blocks() const { return blocks_; }
    const std::vector<uint8_t>& checked() const { return checked_; }
    const std::vector<double>& weights() const { return weights_; }
    double ceiling() const { return ceiling_; }
    // Proposes until `wanted` points are accepted or `max_proposals` are made.
    Accepted accept(int64_t max_proposals, int64_t wanted, Random& random) const;

  private:
    // The part of a block that is drawn between two rounds of checks: a member, a class, or all.
    struct Stage {
        int32_t block;
        int32_t index;  // the number of the member or class
    };
    // What a sum's literals add up to so far. Outside [least, most], the sum can no longer end
    // within its bounds.
    struct PartialSum {
        int64_t total;
        int64_t least;
        int64_t most;
    };
    struct Proposal;

    void schedule();
    void bound_partial_sums();
    bool propose(Proposal& proposal, Random& random) const;
    bool draw(const Stage& stage, Proposal& proposal, Random& random) const;
    bool draw_single(const ChoiceBlock& block, Proposal& proposal, Random& random) const;
    bool draw_class(const Stage& stage, Proposal& proposal, Random& random) const;
    bool assign(int32_t node, int64_t value, Proposal& proposal) const;
    bool compute(int32_t node, Proposal& proposal) const;

    const Network& network_;
    std::vector<ChoiceBlock> blocks_;
    std::vector<uint8_t> checked_;
    std::vector<double> weights_;
    double ceiling_;
    Readers readers_;
    std::vector<Stage> stages_;
    Lists<int32_t> due_;  // the nodes that can be computed after each stage
    std::vector<PartialSum> partial_sums_;
    std::vector<int32_t> summed_;  // the sums that have literals
    std::vector<int32_t> weighted_;
    std::vector<int32_t> left_for_output_;  // nodes that are computed only for an accepted point
};

}  // namespace truedraw
