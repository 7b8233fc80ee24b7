// Bound propagation on rows, kept up to date as ranges narrow, with a trail to undo it.
#pragma once

#include <cstdint>
#include <vector>

#include "rows.hpp"

namespace truedraw {

class Propagator {
  public:
    static constexpr int32_t kNoRow = -1;

    struct Change {
        int32_t variable;
        int32_t row;  // that implied it
        Interval before;
    };
    // A row under the current ranges. Its activity is somewhere in an interval of length `span`.
    struct Slack {
        int64_t rise;  // high - the least activity: how far that may still rise
        int64_t fall;  // the most activity - low: how far that may still fall
        int64_t span;
        int64_t widest;  // the largest span of one term, under the original ranges

        // Whether some point in the ranges breaks the row.
        bool open() const { return rise < span || fall < span; }
    };

    explicit Propagator(const Rows& rows);

    int64_t lower(int32_t variable) const { return ranges_[variable].lower; }
    int64_t upper(int32_t variable) const { return ranges_[variable].upper; }
    bool fixed(int32_t variable) const { return lower(variable) == upper(variable); }
    const Slack& slack(int32_t row) const { return slacks_[row]; }
    int64_t work() const { return work_; }

    // Narrows a range to a nonempty part of it. Call `propagate` next.
    void narrow(int32_t variable, int64_t lower, int64_t upper, int32_t cause = kNoRow);
    // Tightens ranges, losing no feasible point. False if there is none; then undo.
    bool propagate();

    // The row on which `propagate` last failed.
    int32_t failed_row() const { return failed_row_; }
    // Empties the queue without propagating, for changes that are about to be undone.
    void clear_queue();

    const Change& change(size_t at) const { return trail_[at]; }
    size_t mark() const { return trail_.size(); }
    void undo(size_t mark);

  private:
    void enqueue(int32_t row);
    void fail(int32_t row);
    void tighten(int32_t row, int64_t& creep_left);

    const Rows& rows_;
    Lists<Entry> terms_;  // each row's, widest first
    std::vector<Interval> ranges_;
    std::vector<Slack> slacks_;
    std::vector<Change> trail_;
    std::vector<int32_t> queue_;
    std::vector<uint8_t> queued_;
    int64_t work_ = 0;
    bool failed_ = false;
    int32_t failed_row_ = kNoRow;
};

}  // namespace truedraw
