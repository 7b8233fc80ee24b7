#include "steps.hpp"

#include <algorithm>
#include <iterator>
#include <map>
#include <tuple>
#include <utility>

#include "decomposition.hpp"
#include "union_find.hpp"

namespace truedraw {
namespace {

constexpr size_t kMostExclusive = 64;
constexpr size_t kMostTwins = 32;

// The rows that a 1 in this binary variable fills, so that all their other variables are 0.
std::vector<int32_t> exclusive_rows(const Rows& rows, int32_t variable) {
    std::vector<int32_t> found;
    if (rows.upper[variable] != 1) return found;
    for (const auto& [row, coefficient] : rows.by_column[variable]) {
        if (rows.least[row] == 0 && rows.high[row] == 1 && coefficient == 1) found.push_back(row);
    }
    return found;
}

// For each variable, the first of its twins, which may be itself.
std::vector<int32_t> first_twins(const Rows& rows, const Lists<int32_t>& inputs) {
    const auto plain = [&](int32_t variable) {
        return rows.upper[variable] == 1 && inputs[variable].empty() &&
               !rows.by_column[variable].empty() && exclusive_rows(rows, variable).empty();
    };
    std::vector<int32_t> first = first_equal(rows.by_column);
    for (int32_t variable = 0; variable < rows.variables(); ++variable) {
        if (first[variable] == variable) continue;
        if (!plain(variable) || !plain(first[variable])) first[variable] = variable;
    }
    return first;
}

Order rearranged(const Rows& rows, Order order, const Lists<int32_t>& inputs,
                 const Switches& switches, const std::vector<int32_t>& twin) {
    const auto size = static_cast<int64_t>(order.size());
    std::vector<int64_t> position(size, 2 * size);
    for (int64_t k = size - 1; k >= 0; --k) position[twin.at(order[k])] = 2 * k + 1;
    const std::vector<int64_t> unswitched = position;
    for (const auto& [row, variable] : switches) {
        int64_t& own = position[twin.at(variable)];
        for (const Entry& term : rows.by_row[row]) {
            own = std::min(own, unswitched[twin[term.index]] - 1);
        }
    }
    std::vector<std::tuple<int64_t, int64_t>> keys(size);
    for (int32_t variable = 0; variable < size; ++variable) {
        int64_t last = inputs[variable].empty() ? position[twin[variable]] : -size;
        for (const int32_t input : inputs[variable]) last = std::max(last, position[twin[input]]);
        keys[variable] = {last, inputs[variable].size()};
    }
    std::stable_sort(order.begin(), order.end(),
                     [&](int32_t a, int32_t b) { return keys[a] < keys[b]; });
    return order;
}

// Joins of variables, as a binary tree.
class Joins {
  public:
    int32_t leaf(int32_t variable) { return add({variable, -1, -1, 1}); }
    int64_t size(int32_t node) const { return nodes_[node].size; }

    // The larger goes first, so that few tables wait at any time.
    int32_t join(int32_t a, int32_t b) {
        if (size(a) < size(b)) std::swap(a, b);
        return add({-1, a, b, size(a) + size(b)});
    }

    Steps postfix(int32_t root) const {
        Steps steps;
        for (std::vector<int32_t> waiting{root}; !waiting.empty();) {
            const Node& node = nodes_[waiting.back()];
            waiting.pop_back();
            steps.emplace_back();
            if (node.variable >= 0) {
                steps.back().variables = {node.variable};
            } else {
                waiting.push_back(node.first);
                waiting.push_back(node.second);
            }
        }
        std::reverse(steps.begin(), steps.end());
        return steps;
    }

  private:
    struct Node {
        int32_t variable;
        int32_t first;
        int32_t second;
        int64_t size;
    };

    int32_t add(const Node& node) {
        nodes_.push_back(node);
        return static_cast<int32_t>(nodes_.size()) - 1;
    }

    std::vector<Node> nodes_;
};

}  // namespace

Steps path_steps(const Rows& rows, const Order& order, const Lists<int32_t>& inputs,
                 const Switches& switches) {
    const std::vector<int32_t> twin = first_twins(rows, inputs);
    std::vector<Group> groups;
    std::vector<int32_t> shared;  // the exclusive rows that hold all of the last group
    for (const int32_t variable : rearranged(rows, order, inputs, switches, twin)) {
        std::vector<int32_t> own = exclusive_rows(rows, variable);
        std::vector<int32_t> both;
        std::set_intersection(shared.begin(), shared.end(), own.begin(), own.end(),
                              std::back_inserter(both));
        const size_t members = groups.empty() ? 0 : groups.back().variables.size();
        const bool is_twin = members > 0 && twin[variable] == twin[groups.back().variables[0]];
        if (is_twin ? members < kMostTwins : !both.empty() && members < kMostExclusive) {
            groups.back().variables.push_back(variable);
            groups.back().twins = is_twin;
            shared = std::move(both);
        } else {
            groups.push_back({{variable}});
            shared = std::move(own);
        }
    }
    Steps steps;
    for (Group& group : groups) {
        steps.push_back(std::move(group));
        if (steps.size() > 1) steps.emplace_back();
    }
    return steps;
}

Lists<int32_t> input_scopes(const Rows& rows, const Lists<int32_t>& inputs, int64_t longest) {
    Lists<int32_t> scopes = inputs;
    std::vector<int32_t> scope;
    for (int32_t row = 0; row < rows.rows(); ++row) {
        if (rows.by_row[row].size() > longest) continue;
        scope.clear();
        for (const Entry& term : rows.by_row[row]) {
            const Span<int32_t> own = inputs[term.index];
            if (own.empty()) scope.push_back(term.index);
            scope.insert(scope.end(), own.begin(), own.end());
        }
        std::sort(scope.begin(), scope.end());
        scope.erase(std::unique(scope.begin(), scope.end()), scope.end());
        scopes.append(scope);
    }
    return scopes;
}

Steps tree_steps(const Rows& rows, const Lists<int32_t>& inputs) {
    constexpr int64_t kShortRow = 3;
    constexpr int64_t kMostNeighbours = 24;
    const int32_t size = rows.variables();
    const Lists<int32_t> scopes = input_scopes(rows, inputs, kShortRow);
    const auto most_work = kMostNeighbours * static_cast<int64_t>(scopes.items.size() + size);
    const Decomposition tree = decompose(scopes, std::vector<uint8_t>(size), false, 0, most_work);
    if (tree.bags.size() < size || tree.bags.items.empty()) return {};

    std::vector<int32_t> position(size);
    for (int32_t k = 0; k < size; ++k) position[tree.order[k]] = k;
    const auto earlier = [&](int32_t a, int32_t b) { return position[a] < position[b]; };
    std::vector<std::vector<int32_t>> children(size);
    std::vector<std::vector<int32_t>> ending(size);  // the gates whose last input this is
    for (const int32_t variable : tree.order) {
        const Span<int32_t> bag = tree.bags[position[variable]];
        if (bag.size() > kMostNeighbours) return {};
        if (!bag.empty())
            children[*std::min_element(bag.begin(), bag.end(), earlier)].push_back(variable);
        const Span<int32_t> own = inputs[variable];
        if (!own.empty())
            ending[*std::max_element(own.begin(), own.end(), earlier)].push_back(variable);
    }

    Joins joins;
    UnionFind joined(size);
    std::vector<int32_t> table(size);  // by the last variable that each took
    std::vector<size_t> turn(size);
    int32_t all = -1;
    for (const int32_t variable : tree.order) {
        if (!inputs[variable].empty()) continue;
        std::vector<int32_t>& below = children[variable];
        const auto larger = [&](int32_t a, int32_t b) {
            return joins.size(table[a]) > joins.size(table[b]);
        };
        std::stable_sort(below.begin(), below.end(), larger);
        for (size_t k = 0; k < below.size(); ++k) turn[below[k]] = k + 1;
        // Each gate joins as soon as the tables of all its inputs have.
        std::vector<std::vector<int32_t>> ready(below.size() + 1);
        for (const int32_t gate : ending[variable]) {
            size_t last = 0;
            for (const int32_t input : inputs[gate])
                last = std::max(last, turn[joined.root(input)]);
            ready[last].push_back(gate);
        }
        int32_t own = joins.leaf(variable);
        for (size_t k = 0; k <= below.size(); ++k) {
            if (k > 0) own = joins.join(own, table[below[k - 1]]);
            if (k > 0) joined.attach(below[k - 1], variable);
            for (const int32_t gate : ready[k]) own = joins.join(own, joins.leaf(gate));
        }
        table[variable] = own;
        if (tree.bags[position[variable]].empty()) all = all < 0 ? own : joins.join(all, own);
    }
    return joins.postfix(all);
}

}  // namespace truedraw
