// Joins two tables: adds each pair of their states, drops the sums that break a row, and merges
// those that are equal.
//
// A *state* has a counter for each open row (counter.hpp), packed into words (fields.hpp).
#pragma once

#include <cstdint>
#include <map>
#include <utility>
#include <vector>

#include "counter.hpp"
#include "fields.hpp"
#include "graph.hpp"
#include "states.hpp"

namespace truedraw {

// The points of some choices, grouped by what they add to the *open* rows: those that other choices
// move too.
struct Table {
    size_t words = 1;  // in a state
    Bulk<uint64_t> states;
    std::vector<Part> parts;           // the points that have each state
    std::map<int32_t, int64_t> spans;  // for each open row, the most that these choices add

    size_t size() const { return parts.size(); }
    // Pads each state with zeros to this many words.
    void widen(size_t wider);
};

// Tests all fields of one word against their own limits at once. `ceiling` and `floor` are added to
// the word, and the guard bits then have the answers.
struct Window {
    uint64_t ceiling = 0;
    uint64_t ceiling_guards = 0;
    uint64_t floor = 0;
    uint64_t floor_guards = 0;

    void at_most(const Field& field, int64_t value) {
        ceiling += field.test_for(value + 1);
        ceiling_guards |= field.guard();
    }
    void at_least(const Field& field, int64_t value) {
        floor += field.test_for(value);
        floor_guards |= field.guard();
    }
    // The guards of the fields that fail. A field above its ceiling may spoil the others' results,
    // but it is always among them itself.
    uint64_t failures(uint64_t word) const {
        return ((word + ceiling) & ceiling_guards) | (~(word + floor) & floor_guards);
    }
};

// How one word of the sum of two states is tested, and brought to a canonical form.
struct WordRule {
    Window can_hold;  // a sum outside it breaks a row, whatever is added later
    // A row that holds whatever is added later is set to its need, so that its states merge.
    Window must_hold;
    uint64_t needs = 0;
    // The guards of the fields in `must_hold`, grouped by the fields' number of bits.
    std::vector<std::pair<int32_t, uint64_t>> guards_by_width;
    uint64_t closed = 0;  // the fields of rows that have all their choices now

    // Adds the tests for a row to which the other choices can still add up to `rest`.
    void add(const Counter& counter, const Field& field, int64_t rest);
    // The word with the rows that must hold set to their needs, and the closed ones cleared.
    uint64_t canonical(uint64_t word) const;
};

// Estimates the edges that joining the tables would make, from a sample of pairs of states.
double likely_edges(const Table& left, const Table& right, const std::vector<WordRule>& rules);

class Join {
  public:
    // Both tables have a word for each rule.
    Join(Table left, Table right, std::vector<WordRule> rules);

    bool done() const { return next_ == left_.size(); }
    // Takes the next few left states, and returns the work of that.
    int64_t advance();
    int64_t edges() const { return static_cast<int64_t>(edges_.size()); }
    int64_t bytes() const;
    // Adds a node for each state to the graph. The table has no spans.
    Table finish(Graph& graph);

  private:
    template <size_t kWords>
    void add_edges(size_t first, size_t last);

    Table left_;
    Table right_;
    std::vector<WordRule> rules_;
    States states_;
    size_t next_ = 0;
    Bulk<Edge> edges_;
    Bulk<uint32_t> targets_;  // the state that each edge makes
    // Scratch space for one batch of left states.
    std::vector<std::pair<uint32_t, uint32_t>> pairs_;
    std::vector<uint64_t> sums_;
    std::vector<uint64_t> hashes_;
};

}  // namespace truedraw
