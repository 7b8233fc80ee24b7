// Compilation by bucket elimination (Dechter), for short rows on a tree-like graph.
//
// `Tables` remembers what the variables joined so far add to each open row. Here a table instead
// has a cell for each assignment to its *scope*, the neighbours that are not yet eliminated. That
// takes far fewer cells where many variables share the same few neighbours, and needs no hashing. A
// cell only assumes the values of its scope. Each variable is set by the leaves of one factor, so
// every feasible point still has exactly one derivation.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "compilation.hpp"
#include "computer.hpp"
#include "decomposition.hpp"
#include "definitions.hpp"

namespace truedraw {

class Elimination : public Compilation {
  public:
    // Throws std::length_error if no order is found whose tables are small enough.
    Elimination(const Rows& rows, const std::vector<RowDefinition>& definitions,
                int64_t planning_work);

    bool run(int64_t until, int64_t max_bytes) override;
    int64_t work() const override { return work_; }
    double work_left() const override;
    int64_t bytes() const override;
    Graph take() override;
    std::optional<Graph> cut() override;

  private:
    using Scope = std::vector<int32_t>;  // the variable that is eliminated first comes last

    // A table, in row-major order: the last variable of the scope changes fastest.
    struct Cells {
        Scope scope;
        std::vector<Part> parts;  // for each assignment; kNoPoint if it has no point
    };
    // The variables that are set, and the rows that are tested, once a scope has its values.
    struct Factor {
        std::vector<int32_t> variables;
        std::vector<int32_t> rows;
    };

    void choose_order(const Lists<int32_t>& scopes, int64_t planning_work);
    template <typename Range>
    Scope scope_of(const Range& variables) const;
    double cells_in(const Scope& scope) const;
    void add_to_bucket(Cells cells);
    Cells tabulate(const Scope& scope, const Factor& factor);
    void next_join();
    Cells join(const Cells& left, const Cells& right, bool eliminates);

    const Rows& rows_;
    Lists<int32_t> inputs_;  // by variable, as from `gate_inputs`
    Computer computer_;
    std::vector<std::vector<int32_t>> gate_parents_;
    std::vector<int32_t> depth_;     // a gate's is more than its parents'
    std::vector<int32_t> order_;     // of elimination
    std::vector<int32_t> position_;  // its inverse
    std::vector<std::vector<std::pair<Scope, Factor>>> factors_;  // by position
    std::vector<std::vector<Cells>> buckets_;  // by position; the last has the tables of no scope
    std::vector<int64_t> point_;
    Graph graph_;
    size_t next_ = 0;            // the position of the current bucket
    double total_cells_ = 0;     // of all buckets
    double widest_cells_ = 0;    // the cells of the largest bucket
    int64_t waiting_cells_ = 0;  // of the tables now in buckets
    int64_t work_ = 0;
    int64_t setup_work_ = 0;  // the work of the constructor
};

}  // namespace truedraw
