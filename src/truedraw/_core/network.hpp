// A program as choices, and nodes that are computed from them. See program/network.py.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "rows.hpp"

namespace truedraw {

// In the order of `Operation` in model/definitions.py, which says what each means.
enum class Operation : int32_t {
    kChoice,
    kSum,
    kMember,
    kLookup,
    kProduct,
    kQuotient,
    kRemainder,
    kAbsolute,
    kMaximum,
    kElement,
    kDigit,
    kTable,
    kSubtours,
    kSteps,
};

// A term of a sum: the coefficient if the node has the value, and otherwise 0.
struct Literal {
    int32_t node;
    int64_t value;
    int64_t coefficient;
};

// Each node's arguments come before it.
struct Network {
    int32_t size() const { return static_cast<int32_t>(operations.size()); }
    bool is_choice(int32_t node) const { return operations[node] == Operation::kChoice; }
    bool allows(int32_t node, int64_t value) const;
    int64_t clamped(int32_t node, int64_t value) const {
        return std::clamp(value, bounds[node].lower, bounds[node].upper);
    }
    int64_t count_values(int32_t node) const;
    // The values of a domain are ranked from 0.
    int64_t value_of_rank(int32_t node, int64_t rank) const;
    int64_t rank_of_value(int32_t node, int64_t value) const;

    // From its arguments' `values`, which must be within their bounds. The result need not be.
    int64_t compute(int32_t node, const int64_t* values) const;
    // Computes these nodes in turn, and holds each to its bounds.
    void fill(const std::vector<int32_t>& nodes, int64_t* values) const;
    // The number of terms that computing it reads.
    int64_t terms(int32_t node) const { return arguments[node].size() + literals[node].size(); }
    // Marks every node that a marked one depends on.
    std::vector<uint8_t> with_ancestors(std::vector<uint8_t> marked) const;
    // The computed nodes that `wanted` depend on, themselves included, unless they are `known`.
    std::vector<int32_t> still_needed(const std::vector<int32_t>& wanted,
                                      const std::vector<uint8_t>& known) const;

    std::vector<Operation> operations;
    Lists<Entry> arguments;  // the coefficients are for sums
    Lists<Literal> literals;
    Lists<int64_t> parameters;
    Lists<Interval> domains;             // sorted, disjoint runs of values
    std::vector<Interval> bounds;        // the ends of each domain
    std::vector<uint8_t> is_constraint;  // its operation can give a value outside its domain
    std::vector<uint8_t> is_implied;     // by the constraints, but of use to a search
    std::vector<int32_t> outputs;        // the node of each of the program's variables
};

inline bool Network::allows(int32_t node, int64_t value) const {
    if (value < bounds[node].lower || value > bounds[node].upper) return false;
    const Span<Interval> domain = domains[node];
    if (domain.size() == 1) return true;
    const auto is_below = [value](const Interval& run) { return run.upper < value; };
    return std::partition_point(domain.begin(), domain.end(), is_below)->lower <= value;
}

// Division towards 0, in which a divisor of 0 gives 0.
inline int64_t quotient(int64_t a, int64_t b) { return b == 0 ? 0 : a / b; }
inline int64_t remainder(int64_t a, int64_t b) { return b == 0 ? 0 : a % b; }

// The network's edges reversed: for each node, the *readers* that have it as an argument, and for
// each of its values, the sums that have a literal on it.
class Readers {
  public:
    // Only *live* nodes count as readers: the `needed` ones and their ancestors. Any that are
    // `left_out` do not count, though they may be read.
    Readers(const Network& network, const std::vector<uint8_t>& needed,
            const std::vector<uint8_t>& left_out = {});

    const std::vector<uint8_t>& live() const { return live_; }
    // Each reader comes with its coefficient.
    Span<Entry> of_node(int32_t node) const { return of_node_[node]; }
    bool has_literals(int32_t node) const { return has_literals_[node] != 0; }
    // For a node that has literals, and a value within its bounds.
    Span<Entry> of_value(int32_t node, int64_t value) const {
        return of_value_[slot_of_zero_[node] + value];
    }

  private:
    std::vector<uint8_t> live_;
    std::vector<uint8_t> has_literals_;
    std::vector<int64_t> slot_of_zero_;  // by node: add a value to get its list in `of_value_`
    Lists<Entry> of_node_;
    Lists<Entry> of_value_;
};

// Choices whose values fall into common classes, so that they can exchange them.
struct Group {
    static constexpr int64_t kAbsent = INT64_MIN;  // the member has no value for the class

    int64_t value_of(int64_t member, int64_t of_class) const {
        return values[member * classes + of_class];
    }

    std::vector<int32_t> members;
    int64_t classes;
    std::vector<int64_t> values;  // by member and class
};

}  // namespace truedraw
