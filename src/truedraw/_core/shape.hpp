// What tables are built from: choices, and the order in which they are joined.
//
// A choice sets a group of variables, by taking one of a few options. The group is one variable,
// or binary variables of which at most one is 1, or *twins*: binary variables with equal columns,
// of which the rows see only the sum.
#pragma once

#include <cstdint>
#include <vector>

#include "counter.hpp"
#include "graph.hpp"
#include "rows.hpp"

namespace truedraw {

// The variables of one choice.
struct VariableGroup {
    std::vector<int32_t> variables;  // none for a join
    bool twins = false;

    bool operator==(const VariableGroup& other) const { return variables == other.variables; }
};

// A postfix program: a group pushes its table, and an empty one joins the top two tables.
using Steps = std::vector<VariableGroup>;

// What the options of one choice add to the rows' counters.
struct Choice {
    std::vector<int32_t> rows;     // whose counters its options move
    std::vector<int64_t> spans;    // the most that it adds to each
    std::vector<int64_t> amounts;  // for each of those rows, what each option adds
};

struct Shape {
    // Throws Infeasible if some row cannot hold.
    Shape(const Rows& rows, const Steps& steps);

    // log2 of a bound on the edges of each join, from the rows that are open there.
    std::vector<double> log_edges() const;
    // The rows that some combination of options breaks.
    std::vector<int32_t> open_rows() const;
    // Every combination of options.
    Graph product() const;

    Graph graph;  // with the options, and no join yet
    std::vector<Choice> choices;
    std::vector<Counter> counters;  // by row
    std::vector<uint8_t> is_join;   // of each step; the others take the choices in turn
};

}  // namespace truedraw
