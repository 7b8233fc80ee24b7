#include "branching.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <tuple>
#include <utility>

#include "decomposition.hpp"

namespace truedraw {
namespace {

constexpr int32_t kMaxClique = 30;  // a longer row only links each variable to the next
// In a component of more than kMaxScanned variables, only the first kCandidates by rank compete.
constexpr int32_t kMaxScanned = 2048;
constexpr int32_t kCandidates = 64;
// Weights of centrality and activity in a variable's score, where each open row counts 1.
constexpr double kCentralityWeight = 100;
constexpr double kMaxNarrowness = 20;
constexpr double kActivityWeight = 10;
constexpr double kBumpGrowth = 1.02;  // with each conflict
constexpr double kMaxBump = 1e100;    // rescale here, to avoid overflow

// log2 of the number of assignments in all bags, which estimates the size of a search. A variable
// that `decompose` had no work left to eliminate adds one bit.
double log_size(const Decomposition& tree, const Rows& rows) {
    double size = 0;
    for (int32_t k = 0; k < tree.bags.size(); ++k) {
        double bits = 0;
        for (const int32_t variable : tree.bags[k])
            bits += std::log2(1.0 + static_cast<double>(rows.upper[variable]));
        // log2(2^size + 2^bits), without overflow.
        size = std::max(size, bits) + std::log2(1 + std::exp2(-std::abs(size - bits)));
    }
    return size + static_cast<double>(tree.order.size()) - tree.bags.size();
}

// Each variable's distance from the tree's centroid, counted in bags that bring in new variables.
std::vector<int32_t> depths(const Decomposition& tree, const std::vector<uint8_t>& visible) {
    const auto size = static_cast<int32_t>(tree.order.size());
    std::vector<int32_t> position(size);
    for (int32_t k = 0; k < size; ++k) position[tree.order[k]] = k;
    // Build the tree. Bag k has variable order[k] too, and its parent is the bag of the neighbour
    // that is eliminated next. Variables that were not eliminated form a path. The centroid is the
    // first bag whose subtree has more than half of the visible variables.
    std::vector<std::vector<int32_t>> adjacent(size);
    std::vector<int32_t> visible_below(size);
    const auto total = std::count(visible.begin(), visible.end(), 1);
    int32_t centroid = size - 1;
    for (int32_t k = 0; k < size; ++k) {
        visible_below[k] += visible[tree.order[k]];
        if (2 * int64_t{visible_below[k]} > total) centroid = std::min(centroid, k);
        int32_t parent = k + 1;
        if (k < tree.bags.size()) {
            parent = size - 1;
            for (const int32_t other : tree.bags[k]) parent = std::min(parent, position[other]);
        }
        if (k == size - 1) break;
        adjacent[k].push_back(parent);
        adjacent[parent].push_back(k);
        visible_below[parent] += visible_below[k];
    }
    if (tree.bags.size() < size) centroid = size - 1;

    // Walk out from the centroid. A variable gets the depth of the first bag that has it.
    std::vector<int32_t> depth(size, -1);
    std::vector<std::tuple<int32_t, int32_t, int32_t>> waiting{{centroid, -1, 0}};
    while (!waiting.empty()) {
        const auto [bag, from, bag_depth] = waiting.back();
        waiting.pop_back();
        bool has_new = false;
        const auto bring_in = [&, bag_depth = bag_depth](int32_t variable) {
            if (depth[variable] >= 0) return;
            depth[variable] = bag_depth;
            has_new = true;
        };
        bring_in(tree.order[bag]);
        if (bag < tree.bags.size())
            std::for_each(tree.bags[bag].begin(), tree.bags[bag].end(), bring_in);
        for (const int32_t other : adjacent[bag]) {
            if (other != from) waiting.emplace_back(other, bag, bag_depth + (has_new ? 1 : 0));
        }
    }
    return depth;
}

}  // namespace

std::vector<double> centrality(const Rows& rows, const std::vector<uint8_t>& visible,
                               int64_t max_work, double min_weight) {
    if (rows.variables() == 0) return {};
    const Lists<int32_t> scopes = scopes_of(rows, kMaxClique);
    Decomposition best = decompose(scopes, visible, false, 0, max_work);
    double best_log_size = log_size(best, rows);
    // A further try is worth a small share of the search that it may save.
    int64_t spent = best.work;
    for (uint64_t seed = 0;
         spent < std::min(static_cast<double>(max_work), std::exp2(best_log_size)); ++seed) {
        Decomposition other = decompose(scopes, visible, true, seed, max_work);
        spent += other.work + 1;
        if (const double size = log_size(other, rows); size < best_log_size) {
            best_log_size = size;
            best = std::move(other);
        }
    }
    const std::vector<int32_t> depth = depths(best, visible);
    const double deepest = 1 + *std::max_element(depth.begin(), depth.end());
    // The narrower the decomposition is for the number of variables, the more its centre counts.
    const double narrowness = std::min(rows.variables() / (1 + best_log_size), kMaxNarrowness);
    const double weight =
        std::max(kCentralityWeight * std::exp(narrowness) / rows.variables(), min_weight);
    std::vector<double> scores;
    scores.reserve(depth.size());
    for (const int32_t distance : depth) scores.push_back(weight * (1 - distance / deepest));
    return scores;
}

Branching::Branching(int32_t sampled, std::vector<uint8_t> visible, std::vector<double> scores)
    : sampled_(sampled),
      visible_(std::move(visible)),
      scores_(std::move(scores)),
      ranked_(visible_.size()),
      activities_(visible_.size()) {
    std::iota(ranked_.begin(), ranked_.end(), 0);
    if (ranked_.size() <= kMaxScanned) return;
    std::stable_sort(ranked_.begin(), ranked_.end(), [&](int32_t a, int32_t b) {
        return std::pair(visible_[a], scores_[a]) > std::pair(visible_[b], scores_[b]);
    });
}

Branching::Decision Branching::choose(const Component& component, const Components& components,
                                      int32_t cursor) {
    Decision best{-1, false, cursor};
    // Visible variables win, then the higher score, then the lower index.
    std::tuple<uint8_t, double, int32_t> highest{0, -1, 0};
    const double per_activity = kActivityWeight / bump_;
    const auto consider = [&](int32_t variable) {
        const double score = scores_[variable] + per_activity * activities_[variable] +
                             components.open_rows(variable);
        const std::tuple priority{visible_[variable], score, -variable};
        best.has_sampled |= variable < sampled_;
        if (priority > highest) {
            highest = priority;
            best.variable = variable;
        }
    };
    if (component.size() <= kMaxScanned) {
        for (int32_t at = component.begin; at < component.end; ++at)
            consider(components.variable(at));
        work_ += component.size() / 2;
        return best;
    }
    while (!components.has(component, ranked_[best.cursor])) ++best.cursor;
    int32_t at = best.cursor;
    for (int32_t found = 0; found < kCandidates; ++at) {
        if (!components.has(component, ranked_[at])) continue;
        consider(ranked_[at]);
        ++found;
    }
    work_ += (at - cursor) / 2;
    best.has_sampled = visible_[best.variable] != 0;
    return best;
}

void Branching::note_conflict(const std::vector<int32_t>& variables) {
    for (const int32_t variable : variables) activities_[variable] += bump_;
    bump_ *= kBumpGrowth;
    if (bump_ < kMaxBump) return;
    for (double& activity : activities_) activity /= bump_;
    bump_ = 1;
}

}  // namespace truedraw
