// Breaks what is left of a search into components: variables that open rows connect.
#pragma once

#include <cstdint>
#include <vector>

#include "cache.hpp"
#include "propagator.hpp"
#include "rows.hpp"
#include "union_find.hpp"

namespace truedraw {

// A stretch of the list of variables, which is reordered in place so that a search of any depth
// needs only one copy of it.
struct Component {
    int32_t begin;
    int32_t end;
    Fingerprint key;   // of the variables' ranges and the open rows' slacks
    int32_t decision;  // the variable to split next

    int32_t size() const { return end - begin; }
};

// How a search picks its next variable. A visible variable always goes before a hidden one.
struct Branching {
    std::vector<uint8_t> visible;
    // The largest goes first. With none, a variable of the row that has the fewest ways left.
    std::vector<double> priority;
};

class Components {
  public:
    Components(const Rows& rows, const Propagator& state, const Branching& branching);

    // Appends the components within begin..end, smallest first. The variables in no open row are
    // moved to the front, and the place where they end is returned.
    int32_t split(int32_t begin, int32_t end, std::vector<Component>& found);
    int32_t variable(int32_t place) const { return variables_[place]; }
    int64_t work() const { return work_; }

  private:
    struct Group {
        Fingerprint key;
        int32_t size;
        int32_t decision;
        double urgency;
        int32_t next_place;
    };
    struct Visit {
        int64_t round = 0;
        int32_t first_variable = 0;
        int32_t variables = 0;
    };

    bool link(int32_t variable);
    double urgency(int32_t variable) const;

    const Rows& rows_;
    const Propagator& state_;
    const Branching& branching_;
    std::vector<int32_t> variables_;
    std::vector<Salt> variable_salts_;
    std::vector<Salt> row_salts_;
    UnionFind sets_;
    std::vector<Group> groups_;  // by variable, and summed at the roots of `sets_`
    std::vector<Visit> visits_;  // by row
    std::vector<int32_t> linked_;
    std::vector<int32_t> roots_;
    int64_t round_ = 0;
    int64_t work_ = 0;
};

}  // namespace truedraw
