#include "boxes.hpp"

#include <algorithm>
#include <numeric>
#include <stdexcept>
#include <utility>

#include "geometric.hpp"

namespace truedraw {

BoxSampler::BoxSampler(const Rows& rows, const std::vector<RowDefinition>& definitions,
                       std::vector<double> c, BoxList boxes)
    : rows_(rows), computer_(rows, definitions), c_(std::move(c)), boxes_(std::move(boxes)) {
    // The cost of drawing a variable. One step is about the time to add up one term of a row.
    constexpr int64_t kBinarySteps = 3;
    constexpr int64_t kWideSteps = 40;
    std::vector<uint8_t> defined(rows.variables());
    for (const RowDefinition& definition : definitions) {
        defined[definition.variable] = 1;
        computed_.push_back(definition.variable);
        draw_steps_ +=
            static_cast<int64_t>(definition.sides.size() * (definition.parents.size() + 1));
    }
    for (int32_t variable = 0; variable < rows.variables(); ++variable) {
        if (defined[variable]) continue;
        drawn_.push_back(variable);
        draw_steps_ += rows.upper[variable] > 1 ? kWideSteps : kBinarySteps;
    }
    if (boxes_.lower.size() != drawn_.size() * boxes_.offsets.size()) {
        throw std::invalid_argument("each box has a range for each variable with no definition");
    }
}

// Draws `point` from the box. Returns ln(target / envelope) there, supposing that it is feasible.
inline double BoxSampler::draw(size_t box, std::vector<int64_t>& point, Random& random) const {
    double log_ratio = -boxes_.offsets[box];
    size_t at = box * drawn_.size();
    for (const int32_t variable : drawn_) {
        if (rows_.upper[variable] == 1) {
            point[variable] = static_cast<int64_t>(random.uniform() < boxes_.means[at]);
        } else {
            const auto lower = static_cast<int64_t>(boxes_.lower[at]);
            const auto upper = static_cast<int64_t>(boxes_.upper[at]);
            point[variable] = geometric::draw(boxes_.rates[at], lower, upper, random);
        }
        log_ratio += (c_[variable] - boxes_.rates[at++]) * static_cast<double>(point[variable]);
    }
    for (const int32_t variable : computed_) {
        point[variable] = computer_.value(variable, point.data());
        log_ratio += c_[variable] * static_cast<double>(point[variable]);
    }
    return log_ratio;
}

Accepted BoxSampler::accept(int64_t max_proposals, int64_t wanted, Random& random) const {
    Accepted accepted;
    std::vector<int64_t> point(variables());
    // A row that breaks moves halfway to the front, so the likeliest come to be tested first.
    std::vector<int32_t> test_order(rows_.rows());
    std::iota(test_order.begin(), test_order.end(), 0);
    const auto feasible = [&] {
        for (size_t k = 0; k < test_order.size(); ++k) {
            accepted.steps += 1 + rows_.by_row[test_order[k]].size();
            if (holds(rows_, test_order[k], point.data())) continue;
            std::swap(test_order[k], test_order[k / 2]);
            return false;
        }
        return true;
    };
    const std::vector<double>& shares = boxes_.shares;
    for (; accepted.proposed < max_proposals && accepted.count < wanted; ++accepted.proposed) {
        const auto box =
            std::upper_bound(shares.begin(), shares.end() - 1, random.uniform()) - shares.begin();
        accepted.steps += draw_steps_;
        if (!keep(draw(box, point, random), random) || !feasible()) continue;
        std::transform(point.begin(), point.end(), accepted.add(variables()),
                       [](int64_t value) { return static_cast<double>(value); });
        accepted.boxes.push_back(box);
    }
    return accepted;
}

}  // namespace truedraw
