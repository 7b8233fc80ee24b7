// Top-down compilation, as in a #SAT solver: split a range, propagate, break into components, and
// cache each.
//
// The trace of the search is a graph of the feasible values of the first `sampled` variables. Any
// other *visible* variable must be determined by those. A component with only hidden variables left
// needs one point, and adds nothing to the graph.
//
// A decision splits a range into two *halves*. A learned clause follows from all rows together. So
// while a sibling component has no point, the clause may remove points from this one, whose cached
// part is then too small. That sibling ends up making the enclosing half empty, and all that was
// cached since the half began is then discarded (Sang and others, 2004).
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "branching.hpp"
#include "cache.hpp"
#include "compilation.hpp"
#include "components.hpp"
#include "graph.hpp"
#include "search_state.hpp"

namespace truedraw {

// A fault that a test plants on purpose, to show that it would notice.
enum class Fault : int32_t { kNone, kShortKeys, kNoDiscarding };

class Search : public Compilation {
  public:
    // `box` narrows the ranges of the leading variables, each to a nonempty part.
    Search(const Rows& rows, int32_t sampled, Branching branching,
           const std::vector<Interval>& box = {}, Fault fault = Fault::kNone);

    bool run(int64_t until, int64_t max_bytes) override;
    int64_t work() const override {
        return state_.work() + components_.work() + branching_.work() + kDecisionWork * decisions_;
    }
    double work_left() const override;
    int64_t bytes() const override;
    Graph take() override;

  private:
    // A decision costs about as much as visiting this many entries, mostly in a cache miss.
    static constexpr int64_t kDecisionWork = 24;

    // One component, whose decision variable is held to one half of its range and then the other.
    struct Frame {
        Component whole;
        Branching::Decision decision;
        size_t mark;  // of `components_`, before the decision
        int32_t halves_begun = 0;
        std::array<Edge, 2> edges{};  // one for each finished half that has a point
        int32_t edge_count = 0;
        // Of the half in progress:
        size_t cache_mark = 0;
        int32_t settled_end = 0;  // as from `Components::split`
        size_t first_child = 0;   // positions in `children_`
        size_t next_child = 0;
        Part product = kNoPoint;  // of the children that are done
    };

    // The work at which the search first finished a component of that size, for `work_left`.
    struct Milestone {
        int64_t work;
        int32_t size;
    };

    void begin_half(Frame& frame);
    void expand(Frame& frame);
    void end_half(Frame& frame);
    void multiply(Frame& frame, Part child);
    bool needs_another_half(const Frame& frame) const;
    Part union_of_halves(const Frame& frame);

    Fault fault_;
    Constraints constraints_;
    Branching branching_;
    SearchState state_;
    Components components_;
    Cache cache_;
    Graph graph_;
    std::vector<Frame> frames_;
    std::vector<Component> children_;  // a stack: the components of each frame's current half
    std::vector<Milestone> milestones_;
    int32_t largest_ = 0;  // the size of the largest component at the root
    int64_t decisions_ = 0;
};

// Whether the rows have a point in the box; nothing if `max_work` does not tell. Adds to `work`.
std::optional<bool> has_point(const Rows& rows, const std::vector<Interval>& box, int64_t max_work,
                              int64_t& work);

}  // namespace truedraw
