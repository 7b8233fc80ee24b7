#include "orders.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <functional>
#include <numeric>
#include <queue>
#include <tuple>
#include <utility>

#include "counter.hpp"

namespace truedraw {
namespace {

// A stable argsort.
template <typename Key>
Order sorted_by(const std::vector<Key>& keys) {
    Order order(keys.size());
    std::iota(order.begin(), order.end(), 0);
    std::stable_sort(order.begin(), order.end(),
                     [&](int32_t a, int32_t b) { return keys[a] < keys[b]; });
    return order;
}

// For each row, the others that share a variable with it.
Lists<int32_t> touching_rows(const Rows& rows) {
    Lists<int32_t> touching;
    std::vector<int32_t> seen(rows.rows(), -1);
    for (int32_t row = 0; row < rows.rows(); ++row) {
        seen[row] = row;
        for (const Entry& term : rows.by_row[row]) {
            for (const Entry& entry : rows.by_column[term.index]) {
                if (std::exchange(seen[entry.index], row) != row)
                    touching.items.push_back(entry.index);
            }
        }
        touching.close();
    }
    return touching;
}

// A row *opens* when its first variable is placed in the order, and *closes* with its last.
class RowClosing {
  public:
    RowClosing(const Rows& rows, bool equalities_first)
        : rows_(rows),
          touching_(touching_rows(rows)),
          placed_(rows.variables()),
          changed_(rows.rows()) {
        for (int32_t row = 0; row < rows.rows(); ++row) {
            const Counter counter =
                Counter::of(rows.least[row], rows.most[row], rows.low[row], rows.high[row]);
            bits_.push_back(counter.log_values());
            unplaced_.push_back(rows.by_row[row].size());
            is_deferred_.push_back(equalities_first && rows.low[row] != rows.high[row]);
        }
        for (int32_t row = 0; row < rows.rows(); ++row) {
            double cost = 0;
            for (const int32_t other : touching_[row]) cost += bits_[other];
            opening_cost_.push_back(cost);
            waiting_.push(rank(row));
        }
    }

    Order order() {
        while (!waiting_.empty()) {
            const Rank best = waiting_.top();
            waiting_.pop();
            const int32_t row = std::get<2>(best);
            if (unplaced_[row] > 0 && best == rank(row)) close(row);
        }
        for (int32_t variable = 0; variable < rows_.variables(); ++variable) {
            if (!placed_[variable]) order_.push_back(variable);
        }
        return order_;
    }

  private:
    // (deferred, cost, row), lowest first. An entry that is out of date is skipped when popped.
    using Rank = std::tuple<bool, double, int32_t>;

    Rank rank(int32_t row) const {
        constexpr double kVariableBits = 1e-3;  // breaks ties for the row that is nearer its end
        return {is_deferred_[row],
                opening_cost_[row] + kVariableBits * static_cast<double>(unplaced_[row]), row};
    }

    void close(int32_t row) {
        // The variables whose rows are nearest their ends go first.
        std::vector<int32_t> fresh;
        std::vector<std::vector<int64_t>> lengths;
        for (const Entry& term : rows_.by_row[row]) {
            if (placed_[term.index]) continue;
            fresh.push_back(term.index);
            std::vector<int64_t>& of_variable = lengths.emplace_back();
            for (const Entry& entry : rows_.by_column[term.index])
                of_variable.push_back(unplaced_[entry.index]);
            std::sort(of_variable.begin(), of_variable.end());
        }
        for (const int32_t k : sorted_by(lengths)) place(fresh[k]);
        for (const int32_t other : to_rank_) {
            changed_[other] = 0;
            if (unplaced_[other] > 0) waiting_.push(rank(other));
        }
        to_rank_.clear();
    }

    void place(int32_t variable) {
        placed_[variable] = 1;
        order_.push_back(variable);
        constexpr double kRecency = 1e-9;
        // A row that opens later takes slightly more off its neighbours' costs, to break ties.
        const double recency = 1 + kRecency * static_cast<double>(order_.size());
        for (const Entry& entry : rows_.by_column[variable]) {
            const int32_t row = entry.index;
            note_change(row);
            const bool was_open = unplaced_[row] < rows_.by_row[row].size();
            --unplaced_[row];
            if (was_open) continue;
            for (const int32_t other : touching_[row]) {
                opening_cost_[other] -= bits_[row] * recency;
                note_change(other);
            }
        }
    }

    void note_change(int32_t row) {
        if (std::exchange(changed_[row], uint8_t{1}) == 0) to_rank_.push_back(row);
    }

    const Rows& rows_;
    Lists<int32_t> touching_;
    std::vector<double> bits_;          // by row: log2 of the values of its counter
    std::vector<double> opening_cost_;  // the bits of the unopened rows that each row touches
    std::vector<int64_t> unplaced_;     // by row: its variables that are not placed
    std::vector<bool> is_deferred_;     // by row: it goes after all equalities
    std::vector<uint8_t> placed_;
    std::vector<uint8_t> changed_;  // by row: it is in `to_rank_`
    std::vector<int32_t> to_rank_;
    std::priority_queue<Rank, std::vector<Rank>, std::greater<>> waiting_;
    Order order_;
};

}  // namespace

Order row_closing_order(const Rows& rows, bool equalities_first) {
    constexpr int64_t kMaxPairs = 10'000'000;
    int64_t pairs = 0;
    for (int32_t variable = 0; variable < rows.variables(); ++variable) {
        pairs += rows.by_column[variable].size() * rows.by_column[variable].size();
    }
    return pairs > kMaxPairs ? Order{} : RowClosing(rows, equalities_first).order();
}

Order first_mention_order(const Rows& rows) {
    std::vector<int32_t> first_row(rows.variables());
    for (int32_t variable = 0; variable < rows.variables(); ++variable) {
        const Span<Entry> column = rows.by_column[variable];
        if (!column.empty()) first_row[variable] = column[0].index;
    }
    return sorted_by(first_row);
}

Order largest_first_order(const Rows& rows) {
    std::vector<int64_t> negated_size(rows.variables());
    for (const Entry& term : rows.by_row.items) {
        negated_size[term.index] = std::min(negated_size[term.index], -std::abs(term.coefficient));
    }
    return sorted_by(negated_size);
}

}  // namespace truedraw
