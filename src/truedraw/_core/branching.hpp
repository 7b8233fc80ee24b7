// Which variable a search splits next: near the centre of a tree decomposition where that is
// narrow, and otherwise in many open rows and recent conflicts (Korhonen and Jarvisalo, 2021).
#pragma once

#include <cstdint>
#include <vector>

#include "components.hpp"
#include "rows.hpp"

namespace truedraw {

// Each variable's score from a decomposition that takes about so much work to find. The centre
// is at least `least_weight` ahead of the leaves.
std::vector<double> centrality(const Rows& rows, const std::vector<uint8_t>& visible,
                               int64_t most_work, double least_weight);

class Branching {
  public:
    struct Decision {
        int32_t variable;
        bool has_sampled;  // whether the component has a sampled variable
        int32_t cursor;    // no variable of the component comes before this in `ranked_`
    };

    // A `visible` variable always goes before a hidden one. The first `sampled` are visible.
    Branching(int32_t sampled, std::vector<uint8_t> visible, std::vector<double> scores);

    // `cursor` is that of a component which held this one.
    Decision choose(const Component& component, const Components& components, int32_t cursor);
    void note_conflict(const std::vector<int32_t>& variables);
    int64_t work() const { return work_; }

  private:
    int32_t sampled_;
    std::vector<uint8_t> visible_;
    std::vector<double> scores_;
    std::vector<int32_t> ranked_;  // by falling score, the visible first
    std::vector<double> activities_;
    double bump_ = 1;
    int64_t work_ = 0;
};

}  // namespace truedraw
