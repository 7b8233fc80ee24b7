// Top-down compilation: split a range, propagate, break into components, and remember each.
//
// The trace of the search is a graph of the feasible values of the first `sampled` variables. Any
// other *visible* variable must be determined by those. A component with only hidden variables
// left needs one point, and adds nothing to the graph.
//
// A learned clause follows from all rows together. So while some other component has no point, it
// may take points from this one, and what is remembered is then too little. That other component
// ends up emptying a half, and all that was remembered since the half began is discarded (Sang and
// others, 2004).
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

// What a test may break on purpose, to show that it would notice.
enum class Fault : int32_t { kNone, kShortKeys, kNoDiscarding };

class Search : public Compilation {
  public:
    // `box` narrows the ranges of the leading variables, each to a nonempty part.
    Search(const Rows& rows, int32_t sampled, Branching branching,
           const std::vector<Interval>& box = {}, Fault fault = Fault::kNone);

    bool run(int64_t until, int64_t room) override;
    int64_t work() const override {
        return state_.work() + components_.work() + branching_.work() + kNodeWork * decisions_;
    }
    double work_left() const override;
    int64_t bytes() const override;
    Graph take() override;

  private:
    // A decision costs about as much as visiting this many entries, mostly in a cache miss.
    static constexpr int64_t kNodeWork = 24;

    // One component, whose decision variable is held to one half of its range and then the other.
    struct Frame {
        Component whole;
        Branching::Decision decision;
        size_t mark;  // of `components_`, before the decision
        int32_t halves_begun = 0;
        std::array<Edge, 2> edges{};
        int32_t edge_count = 0;
        // Of the half in progress:
        size_t cache_mark = 0;
        int32_t settled_end = 0;
        size_t first_child = 0;
        size_t next_child = 0;
        Part product = kNoPoint;  // of the children that are done
    };

    // When a component of that size was first finished.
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
    std::vector<Component> children_;
    std::vector<Milestone> milestones_;
    int32_t largest_ = 0;  // of the components that the search began with
    int64_t decisions_ = 0;
};

// Whether the rows have a point in the box; nothing if `most_work` does not tell. Adds to `work`.
std::optional<bool> has_point(const Rows& rows, const std::vector<Interval>& box, int64_t most_work,
                              int64_t& work);

}  // namespace truedraw
