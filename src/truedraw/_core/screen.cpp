#include "screen.hpp"

#include <algorithm>
#include <utility>

#include "fields.hpp"

namespace truedraw {
namespace {

// How much slack the options use. Side 2k is the upper side of relaxed row k, and side 2k + 1 its
// lower side.
struct Usage {
    std::vector<int64_t> slack;                 // of each side, if every choice is at its best
    std::vector<int64_t> most;                  // that all choices together can use of each side
    std::vector<std::vector<Entry>> by_option;  // sides in order, with the slack that is used
};

double multiplier_of(const Relaxed& relaxed, size_t side) {
    return (side % 2 == 0 ? relaxed.of_high : relaxed.of_low).at(side / 2);
}

Usage usage_of(const Rows& rows, const Relaxed& relaxed, const Lists<Entry>& options,
               const Lists<int32_t>& choices) {
    Usage usage{{}, std::vector<int64_t>(2 * relaxed.rows.size()), {}};
    usage.by_option.resize(options.size());
    std::vector<int32_t> position(rows.rows(), -1);
    for (size_t k = 0; k < relaxed.rows.size(); ++k) {
        position.at(relaxed.rows[k]) = static_cast<int32_t>(k);
        usage.slack.push_back(rows.high[relaxed.rows[k]]);
        usage.slack.push_back(-rows.low[relaxed.rows[k]]);
    }

    // A side can be ignored if it always holds and has no multiplier.
    const auto matters = [&](int32_t side) {
        const Side original_side = 2 * relaxed.rows[side / 2] + side % 2;
        return worst_violation(rows, original_side) > 0 || multiplier_of(relaxed, side) != 0;
    };
    struct Term {
        int32_t row;
        int32_t option;
        int64_t amount;
    };
    std::vector<Term> terms;
    std::vector<int64_t> added;
    for (int32_t choice = 0; choice < choices.size(); ++choice) {
        const Span<int32_t> offered = choices[choice];
        terms.clear();
        for (int32_t k = 0; k < offered.size(); ++k) {
            for (const auto& [variable, value] : options[offered[k]]) {
                for (const auto& [row, coefficient] : rows.by_column[variable]) {
                    if (position[row] >= 0)
                        terms.push_back({position[row], k, coefficient * value});
                }
            }
        }
        std::sort(terms.begin(), terms.end(), [](auto& a, auto& b) { return a.row < b.row; });
        // For each row that the choice moves, compare what each option adds with the best option.
        for (auto term = terms.begin(); term != terms.end();) {
            const int32_t row = term->row;
            added.assign(offered.size(), 0);
            for (; term != terms.end() && term->row == row; ++term)
                added[term->option] += term->amount;
            const int64_t least = *std::min_element(added.begin(), added.end());
            const int64_t most = *std::max_element(added.begin(), added.end());
            const int32_t high = 2 * row;
            const int32_t low = high + 1;
            usage.slack[high] -= least;
            usage.slack[low] += most;
            usage.most[high] += most - least;
            usage.most[low] += most - least;
            const bool high_matters = matters(high);
            const bool low_matters = matters(low);
            for (int32_t k = 0; k < offered.size(); ++k) {
                std::vector<Entry>& used = usage.by_option[offered[k]];
                if (high_matters && added[k] > least) used.push_back({high, added[k] - least});
                if (low_matters && added[k] < most) used.push_back({low, most - added[k]});
            }
        }
    }
    return usage;
}

}  // namespace

Screen::Screen(const Rows& rows, const Relaxed& relaxed, const Lists<Entry>& options,
               const Lists<int32_t>& choices) {
    const Usage usage = usage_of(rows, relaxed, options, choices);

    Fields fields;
    std::vector<Field> field_of(usage.slack.size());
    std::vector<uint64_t> guards;
    for (size_t side = 0; side < usage.slack.size(); ++side) {
        const int64_t slack = usage.slack[side];
        min_log_ratio_ -= multiplier_of(relaxed, side) * static_cast<double>(slack);
        possible_ = possible_ && slack >= 0;
        // A side that never holds, or always does, needs no field.
        if (slack < 0 || slack >= usage.most[side]) continue;
        const Field field = field_of[side] = fields.take(bit_length(slack));
        start_.resize(fields.words());
        guards.resize(fields.words());
        start_[field.word] += field.test_for(slack + 1);
        guards[field.word] |= field.guard();
    }

    for (const std::vector<Entry>& used : usage.by_option) {
        double gain = 0;
        const size_t first = uses_.items.size();
        for (const auto& [side, amount] : used) {
            gain += multiplier_of(relaxed, side) * static_cast<double>(amount);
            const Field& field = field_of[side];
            if (field.word < 0) continue;
            if (uses_.items.size() == first || uses_.items.back().word != field.word) {
                uses_.items.push_back({field.word, 0, guards[field.word]});
            }
            // Anything past the slack breaks the row alike, and this much fits in the field.
            uses_.items.back().amount += field.holding(std::min(amount, usage.slack[side] + 1));
        }
        uses_.close();
        gains_.push_back(gain);
    }
}

}  // namespace truedraw
