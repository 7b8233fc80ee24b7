#include "propagator.hpp"

#include <algorithm>
#include <cstdlib>

namespace truedraw {

Propagator::Propagator(const Rows& rows) : rows_(rows), terms_(rows.by_row), queued_(rows.rows()) {
    ranges_.reserve(rows.variables());
    for (const int64_t top : rows.upper) ranges_.push_back({0, top});
    const auto span = [&](const Entry& term) {
        return std::abs(term.coefficient) * rows.upper[term.index];
    };
    slacks_.reserve(rows.rows());
    for (int32_t row = 0; row < rows.rows(); ++row) {
        const auto first = terms_.items.begin() + terms_.starts[row];
        const auto last = terms_.items.begin() + terms_.starts[row + 1];
        std::sort(first, last, [&](const Entry& a, const Entry& b) {
            return span(a) != span(b) ? span(a) > span(b) : a.index < b.index;
        });
        slacks_.push_back({rows.high[row] - rows.least[row], rows.most[row] - rows.low[row],
                           rows.most[row] - rows.least[row], first == last ? 0 : span(*first)});
        if (rows.low[row] > rows.high[row]) failed_ = true;
        enqueue(row);
    }
}

inline void Propagator::enqueue(int32_t row) {
    if (queued_[row]) return;
    queued_[row] = 1;
    queue_.push_back(row);
}

inline void Propagator::fail(int32_t row) {
    failed_ = true;
    failed_row_ = row;
}

void Propagator::narrow(int32_t variable, int64_t lower, int64_t upper, int32_t cause) {
    Interval& range = ranges_[variable];
    const int64_t raised = lower - range.lower;
    const int64_t lowered = range.upper - upper;
    trail_.push_back({variable, cause, range});
    range = {lower, upper};
    const Span<Entry> column = rows_.by_column[variable];
    work_ += column.size();
    for (const auto& [row, coefficient] : column) {
        const int64_t risen = coefficient > 0 ? coefficient * raised : -coefficient * lowered;
        const int64_t fallen = coefficient > 0 ? coefficient * lowered : -coefficient * raised;
        Slack& slack = slacks_[row];
        slack.rise -= risen;
        slack.fall -= fallen;
        slack.span -= risen + fallen;
        // Only a side with less slack than some term spans can move a bound.
        const int64_t max_term_span = std::min(slack.widest, slack.span);
        if ((risen != 0 && slack.rise < max_term_span) ||
            (fallen != 0 && slack.fall < max_term_span)) {
            if (slack.rise < 0 || slack.fall < 0) fail(row);
            enqueue(row);
        }
    }
}

// Narrows each variable whose term spans more than the row's slack.
inline void Propagator::tighten(int32_t row, int64_t& creep_left) {
    const Slack& slack = slacks_[row];
    for (const auto& [variable, coefficient] : terms_[row]) {
        ++work_;
        const Interval range = ranges_[variable];
        if (range.lower == range.upper) continue;
        const int64_t size = std::abs(coefficient);
        const int64_t tightest = std::min(slack.rise, slack.fall);
        // The terms are sorted by their original spans, so no later one can be narrowed either.
        if (failed_ || size * rows_.upper[variable] <= tightest) return;
        const int64_t width = range.upper - range.lower;
        if (size * width <= tightest) continue;

        const auto steps = [&](int64_t room) {
            if (room < size) return int64_t{0};
            return room >= size * width ? width : room / size;
        };
        const int64_t upper = range.lower + steps(coefficient > 0 ? slack.rise : slack.fall);
        const int64_t lower = range.upper - steps(coefficient > 0 ? slack.fall : slack.rise);
        if (lower > upper) {
            fail(row);
        } else if (lower == upper || --creep_left >= 0) {
            narrow(variable, lower, upper, row);
        }
    }
}

bool Propagator::propagate() {
    // Rows such as x < y and y < x would creep through a wide range one value at a time. Past this
    // many moves, only those that fix a variable are made.
    int64_t creep_left = 8 * int64_t{rows_.variables()} + 256;
    for (size_t next = 0; next < queue_.size(); ++next) {
        const int32_t row = queue_[next];
        queued_[row] = 0;
        if (!failed_ && slacks_[row].open()) tighten(row, creep_left);
    }
    queue_.clear();
    const bool feasible = !failed_;
    failed_ = false;
    return feasible;
}

void Propagator::clear_queue() {
    failed_ = true;
    propagate();
}

void Propagator::undo(size_t mark) {
    for (; trail_.size() > mark; trail_.pop_back()) {
        const auto& [variable, cause, before] = trail_.back();
        const int64_t raised = ranges_[variable].lower - before.lower;
        const int64_t lowered = before.upper - ranges_[variable].upper;
        ranges_[variable] = before;
        for (const auto& [row, coefficient] : rows_.by_column[variable]) {
            const int64_t risen = coefficient > 0 ? coefficient * raised : -coefficient * lowered;
            const int64_t fallen = coefficient > 0 ? coefficient * lowered : -coefficient * raised;
            Slack& slack = slacks_[row];
            slack.rise += risen;
            slack.fall += fallen;
            slack.span += risen + fallen;
        }
    }
}

}  // namespace truedraw
