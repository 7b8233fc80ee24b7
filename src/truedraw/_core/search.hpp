// Top-down compilation: split a range, propagate, break into components, and remember each.
//
// The trace of the search is a graph of the feasible values of the first `sampled` variables. Any
// other *visible* variable must be determined by those. A component with only hidden variables
// left needs one point, and adds nothing to the graph.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "cache.hpp"
#include "compilation.hpp"
#include "components.hpp"
#include "graph.hpp"
#include "propagator.hpp"

namespace truedraw {

class Search : public Compilation {
  public:
    Search(const Rows& rows, int32_t sampled, Branching branching);

    bool run(int64_t until, int64_t room) override;
    int64_t work() const override {
        return state_.work() + components_.work() + kNodeWork * decisions_;
    }
    int64_t bytes() const override;
    Graph take() override;

  private:
    // A decision costs about as much as visiting this many entries, mostly in a cache miss.
    static constexpr int64_t kNodeWork = 24;

    // One component, whose decision variable is held to one half of its range and then the other.
    struct Frame {
        Component whole;
        size_t mark;  // of the trail, before the decision
        int32_t halves_begun = 0;
        std::array<Edge, 2> edges{};
        int32_t edge_count = 0;
        // Of the half in progress:
        int32_t settled_end = 0;
        size_t first_child = 0;
        size_t next_child = 0;
        Part product = kNoPoint;  // of the children that are done
    };

    void begin_half(Frame& frame);
    void expand(Frame& frame);
    void end_half(Frame& frame);
    void multiply(Frame& frame, Part child);
    bool needs_another_half(const Frame& frame) const;
    Part union_of_halves(const Frame& frame);

    Branching branching_;
    Propagator state_;
    Components components_;
    Cache cache_;
    Graph graph_;
    std::vector<Frame> frames_;
    std::vector<Component> children_;
    int64_t decisions_ = 0;
};

}  // namespace truedraw
