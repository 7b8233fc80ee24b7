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
            left_.push_back(rows.by_row[row].size());
            waits_.push_back(equalities_first && rows.low[row] != rows.high[row]);
        }
        for (int32_t row = 0; row < rows.rows(); ++row) {
            double opens = 0;
            for (const int32_t other : touching_[row]) opens += bits_[other];
            opens_.push_back(opens);
            waiting_.push(rank(row));
        }
    }

    Order order() {
        while (!waiting_.empty()) {
            const Rank best = waiting_.top();
            waiting_.pop();
            const int32_t row = std::get<2>(best);
            if (left_[row] > 0 && best == rank(row)) close(row);
        }
        for (int32_t variable = 0; variable < rows_.variables(); ++variable) {
            if (!placed_[variable]) order_.push_back(variable);
        }
        return order_;
    }

  private:
    using Rank = std::tuple<bool, double, int32_t>;

    Rank rank(int32_t row) const {
        constexpr double kVariableBits = 1e-3;  // breaks ties for the row that is nearer its end
        return {waits_[row], opens_[row] + kVariableBits * static_cast<double>(left_[row]), row};
    }

    void close(int32_t row) {
        // The variables whose rows are nearest their ends go first.
        std::vector<int32_t> fresh;
        std::vector<std::vector<int64_t>> lengths;
        for (const Entry& term : rows_.by_row[row]) {
            if (placed_[term.index]) continue;
            fresh.push_back(term.index);
            std::vector<int64_t>& own = lengths.emplace_back();
            for (const Entry& entry : rows_.by_column[term.index])
                own.push_back(left_[entry.index]);
            std::sort(own.begin(), own.end());
        }
        for (const int32_t k : sorted_by(lengths)) place(fresh[k]);
        for (const int32_t other : to_rank_) {
            changed_[other] = 0;
            if (left_[other] > 0) waiting_.push(rank(other));
        }
        to_rank_.clear();
    }

    void place(int32_t variable) {
        placed_[variable] = 1;
        order_.push_back(variable);
        constexpr double kRecency = 1e-9;
        const double recency = 1 + kRecency * static_cast<double>(order_.size());
        for (const Entry& entry : rows_.by_column[variable]) {
            const int32_t row = entry.index;
            note_change(row);
            if (left_[row]-- < rows_.by_row[row].size()) continue;
            for (const int32_t other : touching_[row]) {
                opens_[other] -= bits_[row] * recency;
                note_change(other);
            }
        }
    }

    void note_change(int32_t row) {
        if (std::exchange(changed_[row], uint8_t{1}) == 0) to_rank_.push_back(row);
    }

    const Rows& rows_;
    Lists<int32_t> touching_;
    std::vector<double> bits_;
    std::vector<double> opens_;  // the bits of the unopened rows that each row touches
    std::vector<int64_t> left_;
    std::vector<bool> waits_;
    std::vector<uint8_t> placed_;
    std::vector<uint8_t> changed_;
    std::vector<int32_t> to_rank_;
    std::priority_queue<Rank, std::vector<Rank>, std::greater<>> waiting_;
    Order order_;
};

}  // namespace

Order row_closing_order(const Rows& rows, bool equalities_first) {
    constexpr int64_t kMostPairs = 10'000'000;
    int64_t pairs = 0;
    for (int32_t variable = 0; variable < rows.variables(); ++variable) {
        pairs += rows.by_column[variable].size() * rows.by_column[variable].size();
    }
    return pairs > kMostPairs ? Order{} : RowClosing(rows, equalities_first).order();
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
    std::vector<int64_t> smallness(rows.variables());
    for (const Entry& term : rows.by_row.items) {
        smallness[term.index] = std::min(smallness[term.index], -std::abs(term.coefficient));
    }
    return sorted_by(smallness);
}

}  // namespace truedraw
