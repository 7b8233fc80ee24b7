#include "steps.hpp"

#include <algorithm>
#include <iterator>
#include <tuple>
#include <utility>

namespace truedraw {
namespace {

constexpr size_t kMaxExclusive = 64;  // variables in one choice
constexpr size_t kMaxTwins = 32;      // likewise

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

// Moves switches, gates and twins as `path_steps` says. `twin` is from `first_twins`.
Order rearranged(const Rows& rows, Order order, const Lists<int32_t>& inputs,
                 const Switches& switches, const std::vector<int32_t>& twin) {
    const auto size = static_cast<int64_t>(order.size());
    // Twins share the position of their earliest. Positions are odd, to leave room for a switch
    // just before each.
    std::vector<int64_t> position(size, 2 * size);
    for (int64_t k = size - 1; k >= 0; --k) position[twin.at(order[k])] = 2 * k + 1;
    const std::vector<int64_t> unswitched = position;
    for (const auto& [row, variable] : switches) {
        int64_t& of_switch = position[twin.at(variable)];
        for (const Entry& term : rows.by_row[row]) {
            of_switch = std::min(of_switch, unswitched[twin[term.index]] - 1);
        }
    }
    // A gate takes the position of its last input, and its number of inputs puts it after that.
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

}  // namespace

Steps path_steps(const Rows& rows, const Order& order, const Lists<int32_t>& inputs,
                 const Switches& switches) {
    const std::vector<int32_t> twin = first_twins(rows, inputs);
    std::vector<VariableGroup> groups;
    std::vector<int32_t> shared;  // the exclusive rows that hold all of the last group
    for (const int32_t variable : rearranged(rows, order, inputs, switches, twin)) {
        std::vector<int32_t> exclusive = exclusive_rows(rows, variable);
        std::vector<int32_t> still_shared;
        std::set_intersection(shared.begin(), shared.end(), exclusive.begin(), exclusive.end(),
                              std::back_inserter(still_shared));
        const size_t members = groups.empty() ? 0 : groups.back().variables.size();
        const bool is_twin = members > 0 && twin[variable] == twin[groups.back().variables[0]];
        const bool joins_group =
            is_twin ? members < kMaxTwins : !still_shared.empty() && members < kMaxExclusive;
        if (joins_group) {
            groups.back().variables.push_back(variable);
            groups.back().twins = is_twin;
            shared = std::move(still_shared);
        } else {
            groups.push_back({{variable}});
            shared = std::move(exclusive);
        }
    }
    Steps steps;
    for (VariableGroup& group : groups) {
        steps.push_back(std::move(group));
        if (steps.size() > 1) steps.emplace_back();  // a join
    }
    return steps;
}

}  // namespace truedraw
