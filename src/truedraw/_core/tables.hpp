// Bottom-up compilation: join the tables of a shape's choices, merging the states that are equal.
//
// When a table grows too large, rows may be relaxed. That lets in more points, never fewer, so
// the graph then holds every feasible point and some others.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "compilation.hpp"
#include "fields.hpp"
#include "join.hpp"
#include "shape.hpp"

namespace truedraw {

// How large joins may be before rows are relaxed, and what relaxing each would cost.
struct Relaxation {
    std::vector<double> losses;  // by row
    double max_edges = 0;        // of one join
    double edges_in_all = 0;     // the edges of all joins that fit in memory
};

class Tables : public Compilation {
  public:
    Tables(const Shape& shape, std::optional<Relaxation> relaxation);

    bool run(int64_t until, int64_t max_bytes) override;
    int64_t work() const override { return work_; }
    double work_left() const override;
    int64_t bytes() const override;
    Graph take() override;
    std::optional<Graph> cut() override;

    std::vector<int32_t> relaxed_rows() const;
    // Whether memory, and not `max_edges`, limited some join.
    bool short_of_memory() const { return short_of_memory_; }

  private:
    bool finished() const { return step_ == shape_.is_join.size() && !join_; }
    void push_choice();
    void begin_join();
    void end_join();
    std::vector<WordRule> rules_of(const Table& left, const Table& right) const;
    double edges_allowed();
    void shrink(double share);
    std::vector<int32_t> cheapest_to_relax(const Table& table) const;
    void relax(Span<int32_t> rows, std::vector<uint64_t>& kept);

    const Shape& shape_;
    std::optional<Relaxation> relaxation_;
    Graph graph_;
    Fields fields_;
    std::vector<Field> field_of_;  // by row, while it is open
    std::vector<uint8_t> is_relaxed_;
    std::vector<int32_t> last_choice_;  // that moves each row
    std::vector<Table> stack_;          // of the shape's postfix program
    std::optional<Join> join_;
    std::map<int32_t, int64_t> joined_spans_;  // of the table that `join_` is making
    size_t step_ = 0;
    int32_t next_choice_ = 0;
    int64_t work_ = 0;
    int64_t join_work_ = 0;  // of the latest join
    int64_t stack_bytes_ = 0;
    bool short_of_memory_ = false;
    bool cut_wanted_ = false;  // `run` is to pause when the current join ends
    bool empty_ = false;       // some table has no state, so there is no point
};

}  // namespace truedraw
