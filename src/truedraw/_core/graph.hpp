// A set of points as an AND/OR graph: the one format that tables and searches both build.
//
// A leaf lets some variables take any value in a range. An edge is the product of two parts that
// share no variable. A node is the union of its edges, which share no point, so that each point
// has exactly one derivation. A variable that a derivation does not mention is 0.
#pragma once

#include <cstdint>
#include <limits>
#include <map>
#include <tuple>
#include <vector>

#include "bulk.hpp"
#include "rows.hpp"

namespace truedraw {

// A leaf or a node of a graph (not a part of a program). It is a node if it is 0 or more, and
// otherwise leaf number ~part.
using Part = int32_t;
constexpr Part kZeros = ~0;                                  // the leaf that mentions no variable
constexpr Part kNoPoint = std::numeric_limits<Part>::min();  // the empty set; in no edge

struct Range {
    int64_t variable;
    int64_t lower;
    int64_t upper;
};

struct Edge {
    Part left;
    Part right;
};

struct Graph {
    explicit Graph(int32_t variable_count) : variables(variable_count) { leaves.close(); }

    int32_t nodes() const { return static_cast<int32_t>(starts.size()) - 1; }
    Span<Edge> edges_of(Part node) const {
        return {edges.data() + starts[node], edges.data() + starts[node + 1]};
    }
    // Where a part's value lies in an array that has the leaves and then the nodes.
    int64_t slot(Part part) const { return int64_t{part} + leaves.size(); }
    int64_t slots() const { return slot(nodes()); }
    int64_t bytes() const;

    // Adds a range to the leaf being made, which `close_leaf` ends.
    void add_range(int32_t variable, int64_t lower, int64_t upper);
    Part close_leaf();
    // As `close_leaf`, but a leaf with no range is a new one too.
    Part close_option();
    // Ends a node, made of the edges added since the last one. Throws std::length_error when full.
    Part close_node();
    Part product(Part left, Part right);
    // Removes the nodes from `first_join` on that no root uses.
    void trim();
    // Frees memory when only sums are wanted. Returns the graph so far, with the `live` parts as
    // its roots, and starts again from `blank`. Each live part, unless it is kNoPoint, is replaced
    // by an input of the new graph.
    Graph cut(const Graph& blank, const std::vector<std::vector<Part>*>& live);

    // Calls `visit` on each range of the part's first derivation.
    template <typename Visit>
    void first_derivation(Part part, Visit visit) const {
        for (std::vector<Part> waiting{part}; !waiting.empty();) {
            const Part next = waiting.back();
            waiting.pop_back();
            if (next < 0) {
                for (const int32_t range : leaves[~next]) visit(ranges[range]);
            } else {
                waiting.push_back(edges_of(next)[0].left);
                waiting.push_back(edges_of(next)[0].right);
            }
        }
    }

    int32_t variables;
    std::vector<Range> ranges;
    Lists<int32_t> leaves;     // positions in `ranges`
    Bulk<uint32_t> starts{0};  // of each node's edges, which use earlier nodes only
    Bulk<Edge> edges;
    // One root, or none if there is no point. A graph that was cut off has several, and their sums
    // are given to the next graph's inputs, which are its nodes without edges.
    std::vector<Part> roots;

    // Only in a graph of tables. Every derivation takes one part from each list of `choices`, and
    // all points of such a part add the same to each row. These parts come before `first_join`.
    Lists<Part> choices;
    Part first_join = 0;

  private:
    // Each distinct range is stored once, and these find it.
    std::vector<int32_t> bit_ranges_;  // positions of each variable's ranges 0..1 and 1..1
    std::map<std::tuple<int32_t, int64_t, int64_t>, int32_t> other_ranges_;
};

}  // namespace truedraw
