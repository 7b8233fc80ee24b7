// Chooses the variable that a search splits next.
//
// It prefers the centre of a tree decomposition where that is narrow, and otherwise variables in
// many open rows and recent conflicts (Korhonen and Jarvisalo, 2021).
#pragma once

#include <cstdint>
#include <vector>

#include "components.hpp"
#include "rows.hpp"

namespace truedraw {

// A score for each variable, which falls with its distance from the centroid of a tree
// decomposition. The centroid scores at least `min_weight`. `max_work` limits the search for the
// decomposition.
std::vector<double> centrality(const Rows& rows, const std::vector<uint8_t>& visible,
                               int64_t max_work, double min_weight);

class Branching {
  public:
    struct Decision {
        int32_t variable;
        bool has_sampled;  // whether the component has a sampled variable
        int32_t cursor;    // no variable of the component comes before this in `ranked_`
    };

    // A `visible` variable always goes before a hidden one. The first `sampled` are visible.
    Branching(int32_t sampled, std::vector<uint8_t> visible, std::vector<double> scores);

    // `cursor` is from the decision on an enclosing component.
    Decision choose(const Component& component, const Components& components, int32_t cursor);
    // Raises the activity of the variables that took part in a conflict.
    void note_conflict(const std::vector<int32_t>& variables);
    int64_t work() const { return work_; }

  private:
    int32_t sampled_;
    std::vector<uint8_t> visible_;
    std::vector<double> scores_;
    std::vector<int32_t> ranked_;  // by falling score, the visible first; for large components
    // As in VSIDS: old conflicts fade because the bump for a new one keeps growing.
    std::vector<double> activities_;
    double bump_ = 1;
    int64_t work_ = 0;
};

}  // namespace truedraw
