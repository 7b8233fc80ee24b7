#include "branching.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <tuple>
#include <utility>

#include "decomposition.hpp"

namespace truedraw {
namespace {

constexpr int32_t kLongestClique = 30;  // a longer row only links each variable to the next
constexpr int32_t kMostScanned = 2048;  // variables; of a larger component, only the first by rank
constexpr int32_t kCandidates = 64;
// In a score, where each open row counts 1.
constexpr double kWeight = 100;
constexpr double kMostNarrowness = 20;
constexpr double kActivity = 10;
constexpr double kDecay = 1.02;  // of the earlier conflicts, with each new one
constexpr double kLargestBump = 1e100;

// log2 of the number of assignments in all bags.
double log_size(const Decomposition& tree, const Rows& rows) {
    double size = 0;
    for (int32_t k = 0; k < tree.bags.size(); ++k) {
        double bits = 0;
        for (const int32_t variable : tree.bags[k])
            bits += std::log2(1.0 + static_cast<double>(rows.upper[variable]));
        size = std::max(size, bits) + std::log2(1 + std::exp2(-std::abs(size - bits)));
    }
    return size + static_cast<double>(tree.order.size()) - tree.bags.size();
}

// How many bags that bring in new variables lie between each variable and the tree's centroid.
std::vector<int32_t> depths(const Decomposition& tree, const std::vector<uint8_t>& visible) {
    const auto size = static_cast<int32_t>(tree.order.size());
    std::vector<int32_t> position(size);
    for (int32_t k = 0; k < size; ++k) position[tree.order[k]] = k;
    // Bag k has variable order[k] too. Those that were not eliminated form a path.
    std::vector<std::vector<int32_t>> near(size);
    std::vector<int32_t> below(size);
    const auto total = std::count(visible.begin(), visible.end(), 1);
    int32_t centroid = size - 1;
    for (int32_t k = 0; k < size; ++k) {
        below[k] += visible[tree.order[k]];
        if (2 * int64_t{below[k]} > total) centroid = std::min(centroid, k);
        int32_t parent = k < tree.bags.size() ? size - 1 : k + 1;
        for (int64_t at = 0; k < tree.bags.size() && at < tree.bags[k].size(); ++at) {
            parent = std::min(parent, position[tree.bags[k][at]]);
        }
        if (k == size - 1) break;
        near[k].push_back(parent);
        near[parent].push_back(k);
        below[parent] += below[k];
    }
    if (tree.bags.size() < size) centroid = size - 1;

    std::vector<int32_t> depth(size, -1);
    std::vector<std::tuple<int32_t, int32_t, int32_t>> waiting{{centroid, -1, 0}};
    while (!waiting.empty()) {
        const auto [bag, from, own] = waiting.back();
        waiting.pop_back();
        bool has_new = false;
        const auto bring_in = [&, own = own](int32_t variable) {
            if (depth[variable] >= 0) return;
            depth[variable] = own;
            has_new = true;
        };
        bring_in(tree.order[bag]);
        if (bag < tree.bags.size())
            std::for_each(tree.bags[bag].begin(), tree.bags[bag].end(), bring_in);
        for (const int32_t other : near[bag]) {
            if (other != from) waiting.emplace_back(other, bag, own + (has_new ? 1 : 0));
        }
    }
    return depth;
}

}  // namespace

std::vector<double> centrality(const Rows& rows, const std::vector<uint8_t>& visible,
                               int64_t most_work, double least_weight) {
    if (rows.variables() == 0) return {};
    const Lists<int32_t> scopes = scopes_of(rows, kLongestClique);
    Decomposition best = decompose(scopes, visible, false, 0, most_work);
    double least = log_size(best, rows);
    // A further try is worth a small share of the search that it may save.
    int64_t spent = best.work;
    for (uint64_t seed = 0; spent < std::min(static_cast<double>(most_work), std::exp2(least));
         ++seed) {
        Decomposition other = decompose(scopes, visible, true, seed, most_work);
        spent += other.work + 1;
        if (const double size = log_size(other, rows); size < least) {
            least = size;
            best = std::move(other);
        }
    }
    const std::vector<int32_t> depth = depths(best, visible);
    const double deepest = 1 + *std::max_element(depth.begin(), depth.end());
    // The narrower it is for its size, the more it counts.
    const double narrowness = std::min(rows.variables() / (1 + least), kMostNarrowness);
    const double weight = std::max(kWeight * std::exp(narrowness) / rows.variables(), least_weight);
    std::vector<double> scores;
    scores.reserve(depth.size());
    for (const int32_t own : depth) scores.push_back(weight * (1 - own / deepest));
    return scores;
}

Branching::Branching(int32_t sampled, std::vector<uint8_t> visible, std::vector<double> scores)
    : sampled_(sampled),
      visible_(std::move(visible)),
      scores_(std::move(scores)),
      ranked_(visible_.size()),
      activities_(visible_.size()) {
    std::iota(ranked_.begin(), ranked_.end(), 0);
    if (ranked_.size() <= kMostScanned) return;
    std::stable_sort(ranked_.begin(), ranked_.end(), [&](int32_t a, int32_t b) {
        return std::pair(visible_[a], scores_[a]) > std::pair(visible_[b], scores_[b]);
    });
}

Branching::Decision Branching::choose(const Component& component, const Components& components,
                                      int32_t cursor) {
    Decision best{-1, false, cursor};
    std::tuple<uint8_t, double, int32_t> highest{0, -1, 0};
    const double unit = kActivity / bump_;
    const auto consider = [&](int32_t variable) {
        const double score =
            scores_[variable] + unit * activities_[variable] + components.open_rows(variable);
        const std::tuple own{visible_[variable], score, -variable};
        best.has_sampled |= variable < sampled_;
        if (own > highest) std::tie(highest, best.variable) = std::pair(own, variable);
    };
    if (component.size() <= kMostScanned) {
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
    bump_ *= kDecay;
    if (bump_ < kLargestBump) return;
    for (double& activity : activities_) activity /= bump_;
    bump_ = 1;
}

}  // namespace truedraw
