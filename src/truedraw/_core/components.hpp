// Breaks what is left of a search into components: variables that open rows connect.
//
// A row is *open* while some point within the current ranges breaks it. A decision touches few
// rows, so nothing here goes through a whole component. Keys are updated from the changes.
// Breadth-first searches, called *fronts*, spread from all changed places at once, and merge when
// they meet. They stop when only one is still going: whatever is unreached belongs to that one
// (Even and Shiloach, 1981).
#pragma once

#include <cstdint>
#include <vector>

#include "cache.hpp"
#include "clauses.hpp"
#include "search_state.hpp"

namespace truedraw {

// A stretch of the list of variables, which is reordered in place so that a search of any depth
// needs only one copy of it.
struct Component {
    int32_t begin;
    int32_t end;
    Fingerprint key;  // of the variables' ranges and the open rows' slacks

    int32_t size() const { return end - begin; }
};

class Components {
  public:
    Components(const Constraints& constraints, const SearchState& state);

    // Every variable and row, as they were before any propagation.
    Component whole() const { return whole_; }
    // Call after a level has propagated. Appends the components within `parent` to `found`,
    // smallest first. Variables that are fixed or in no open row are *settled*: they move to the
    // start of the parent's stretch, and the place where they end is returned.
    int32_t split(const Component& parent, std::vector<Component>& found);
    size_t mark() const { return log_.size(); }
    void undo(size_t mark);

    int32_t variable(int32_t place) const { return variables_[place]; }
    bool has(const Component& component, int32_t variable) const {
        return component.begin <= places_[variable] && places_[variable] < component.end;
    }
    int32_t open_rows(int32_t variable) const { return degrees_[variable]; }
    int64_t work() const { return work_; }

  private:
    // The *nodes* are the variables, then the clauses, and then the other rows. This is a change to
    // one of them, for `undo`.
    struct Logged {
        int32_t node;
        bool was_closed;  // or else it got another key
        Fingerprint key;
    };
    struct Front {
        int32_t parent;   // for union-find among the fronts that have met
        int32_t waiting;  // how many of its nodes are still in the queue
        int32_t piece;    // the position of its component in `found`
    };

    bool is_open(int32_t node) const { return labels_[node] != kClosed; }
    bool is_variable(int32_t node) const { return node < first_clause_; }
    Fingerprint key_of(int32_t node) const;
    void note_change(int32_t variable);
    void note_row(int32_t node);
    void rekey(int32_t node);
    void close(int32_t node);
    void move_to(int32_t variable, int32_t place);
    int32_t root(int32_t front);
    int32_t spread();
    void gather(int32_t last_front, std::vector<Component>& found);

    static constexpr int64_t kClosed = -1;

    const SearchState& state_;
    const Rows& others_;
    int32_t first_clause_;
    int32_t first_row_;
    Lists<int32_t> links_;           // by node: a variable's rows, or a row's variables
    Lists<int32_t> occurrences_;     // the clauses of each literal, as nodes
    std::vector<Fingerprint> keys_;  // by node
    // By node: kClosed, or `first_label_` plus the front that reached it. Smaller labels are from
    // earlier splits and mean unreached, so they need no clearing.
    std::vector<int64_t> labels_;
    std::vector<int32_t> degrees_;    // by variable: its open rows
    std::vector<int32_t> variables_;  // the list that components are stretches of
    std::vector<int32_t> places_;     // its inverse
    std::vector<Logged> log_;
    Component whole_{};
    int64_t work_ = 0;

    Component rest_{};            // what is left of the component being split
    std::vector<int32_t> seeds_;  // the nodes at which fronts start
    std::vector<int32_t> queue_;
    std::vector<Front> fronts_;
    int64_t first_label_ = 1;
};

}  // namespace truedraw
