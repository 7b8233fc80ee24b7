#include "shape.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

namespace truedraw {
namespace {

// What a group's options add to the rows. Option k of one variable is its value, of twins their
// sum, and of exclusive variables the k-th set to 1, with option 0 for none.
struct OptionAmounts {
    int64_t options = 0;
    std::vector<int32_t> rows;
    std::vector<int64_t> least;  // that the variables could add to each row, if they were free
    std::vector<int64_t> most;
    std::vector<int64_t> amounts;  // by row, then by option

    const int64_t* of_row(size_t k) const { return amounts.data() + k * options; }
};

// Whether option k means that the group's variables add up to k.
bool counts_up(const VariableGroup& group) { return group.twins || group.variables.size() == 1; }

// `position` is scratch space. It is -1 for every row, before and after.
OptionAmounts option_amounts(const Rows& rows, const VariableGroup& group,
                             std::vector<int32_t>& position) {
    OptionAmounts added;
    added.options = 1;
    for (const int32_t variable : group.variables) added.options += rows.upper[variable];
    for (size_t member = 0; member < group.variables.size(); ++member) {
        const int32_t variable = group.variables[member];
        for (const auto& [row, coefficient] : rows.by_column[variable]) {
            if (position[row] < 0) {
                position[row] = static_cast<int32_t>(added.rows.size());
                added.rows.push_back(row);
                added.least.push_back(0);
                added.most.push_back(0);
                added.amounts.resize(added.amounts.size() + added.options);
            }
            const int32_t k = position[row];
            (coefficient > 0 ? added.most : added.least)[k] += coefficient * rows.upper[variable];
            int64_t* const amounts = added.amounts.data() + k * added.options;
            if (!counts_up(group)) {
                amounts[member + 1] = coefficient;
            } else if (member == 0) {  // twins have equal columns, so the first stands for all
                for (int64_t sum = 0; sum < added.options; ++sum) amounts[sum] = coefficient * sum;
            }
        }
    }
    for (const int32_t row : added.rows) position[row] = -1;
    return added;
}

// The options under which each row can still hold.
std::vector<int64_t> viable_options(const Rows& rows, const OptionAmounts& added) {
    std::vector<uint8_t> broken(added.options);
    for (size_t k = 0; k < added.rows.size(); ++k) {
        const int32_t row = added.rows[k];
        const int64_t at_most = rows.high[row] - (rows.least[row] - added.least[k]);
        const int64_t at_least = rows.low[row] - (rows.most[row] - added.most[k]);
        for (int64_t option = 0; option < added.options; ++option) {
            const int64_t amount = added.of_row(k)[option];
            if (amount < at_least || amount > at_most) broken[option] = 1;
        }
    }
    std::vector<int64_t> options;
    for (int64_t option = 0; option < added.options; ++option) {
        if (!broken[option]) options.push_back(option);
    }
    if (options.empty()) throw Infeasible();
    return options;
}

// For each sum up to `largest`, a part with all the ways for the twins to have it. They are built
// as in Pascal's triangle, and stay distinct because twins may differ in weight.
std::vector<Part> sums_of_twins(Graph& graph, const std::vector<int32_t>& twins, int64_t largest) {
    std::vector<Part> sums{graph.close_option()};
    for (const int32_t twin : twins) {
        graph.add_range(twin, 1, 1);
        const Part one = graph.close_option();
        if (static_cast<int64_t>(sums.size()) <= largest) sums.push_back(kNoPoint);
        for (size_t sum = sums.size() - 1; sum > 0; --sum) {
            graph.edges.push_back({sums[sum - 1], one});
            if (sums[sum] != kNoPoint) graph.edges.push_back({sums[sum], kZeros});
            sums[sum] = graph.close_node();
        }
    }
    return sums;
}

// Adds a choice to the graph, with a part for each option.
void add_options(Graph& graph, const VariableGroup& group, const std::vector<int64_t>& options) {
    std::vector<Part> sums;
    if (group.twins) sums = sums_of_twins(graph, group.variables, options.back());
    for (const int64_t option : options) {
        if (group.variables.size() == 1 && !group.twins) {
            graph.add_range(group.variables[0], option, option);
        } else if (!group.twins && option > 0) {
            graph.add_range(group.variables[option - 1], 1, 1);
        }
        graph.choices.items.push_back(group.twins ? sums[option] : graph.close_option());
    }
    graph.choices.close();
}

// Measures each amount from the lowest that an option adds to its row. Adds that lowest and the
// highest to the row's totals in `least` and `most`.
Choice choice_of(const OptionAmounts& added, const std::vector<int64_t>& options,
                 std::vector<int64_t>& least, std::vector<int64_t>& most) {
    Choice choice;
    for (size_t k = 0; k < added.rows.size(); ++k) {
        const int64_t* const amounts = added.of_row(k);
        int64_t lowest = amounts[options[0]];
        int64_t highest = lowest;
        for (const int64_t option : options) {
            lowest = std::min(lowest, amounts[option]);
            highest = std::max(highest, amounts[option]);
        }
        least[added.rows[k]] += lowest;
        most[added.rows[k]] += highest;
        if (lowest == highest) continue;
        choice.rows.push_back(added.rows[k]);
        choice.spans.push_back(highest - lowest);
        for (const int64_t option : options) choice.amounts.push_back(amounts[option] - lowest);
    }
    return choice;
}

// Reverses the amounts of the rows that count downwards, and drops the rows that always hold.
Choice in_counter_terms(const Choice& choice, size_t options,
                        const std::vector<Counter>& counters) {
    Choice result;
    for (size_t k = 0; k < choice.rows.size(); ++k) {
        const Counter& counter = counters[choice.rows[k]];
        if (counter.always_holds()) continue;
        result.rows.push_back(choice.rows[k]);
        result.spans.push_back(choice.spans[k]);
        for (size_t option = 0; option < options; ++option) {
            const int64_t amount = choice.amounts[k * options + option];
            result.amounts.push_back(counter.downwards ? choice.spans[k] - amount : amount);
        }
    }
    return result;
}

}  // namespace

Shape::Shape(const Rows& rows, const Steps& steps) : graph(rows.variables()) {
    std::vector<int32_t> position(rows.rows(), -1);
    std::vector<int64_t> least(rows.rows());
    std::vector<int64_t> most(rows.rows());
    for (const VariableGroup& group : steps) {
        is_join.push_back(group.variables.empty() ? 1 : 0);
        if (is_join.back()) continue;
        const OptionAmounts added = option_amounts(rows, group, position);
        const std::vector<int64_t> options = viable_options(rows, added);
        add_options(graph, group, options);
        choices.push_back(choice_of(added, options, least, most));
    }
    graph.first_join = graph.nodes();
    for (int32_t row = 0; row < rows.rows(); ++row) {
        counters.push_back(Counter::of(least[row], most[row], rows.low[row], rows.high[row]));
        if (counters.back().need > counters.back().cap) throw Infeasible();
    }
    for (int32_t k = 0; k < graph.choices.size(); ++k) {
        choices[k] = in_counter_terms(choices[k], graph.choices[k].size(), counters);
    }
}

std::vector<double> Shape::log_edges() const {
    // A dry run of the joins. A table's states are at most the product of its inputs' states, and
    // at most the combinations of its open rows' counters.
    struct TableBound {
        std::map<int32_t, int64_t> spans;
        double open_bits = 0;
        double log_states = 0;
    };
    const auto add = [&](TableBound& table, int32_t row, int64_t span) {
        const auto [entry, opened] = table.spans.try_emplace(row, 0);
        if (opened) table.open_bits += counters[row].log_values();
        entry->second += span;
        if (entry->second < counters[row].total) return;
        table.open_bits -= counters[row].log_values();
        table.spans.erase(entry);
    };
    std::vector<TableBound> stack;
    std::vector<double> sizes;
    int32_t next = 0;
    for (const uint8_t join : is_join) {
        if (join) {
            TableBound other = std::move(stack.back());
            stack.pop_back();
            if (other.spans.size() > stack.back().spans.size()) std::swap(other, stack.back());
            for (const auto& [row, span] : other.spans) add(stack.back(), row, span);
            stack.back().log_states += other.log_states;
            sizes.push_back(stack.back().log_states);
            stack.back().log_states = std::min(stack.back().log_states, stack.back().open_bits);
        } else {
            const Choice& choice = choices[next];
            TableBound& table = stack.emplace_back();
            for (size_t k = 0; k < choice.rows.size(); ++k)
                add(table, choice.rows[k], choice.spans[k]);
            table.log_states = std::log2(static_cast<double>(graph.choices[next++].size()));
        }
    }
    return sizes;
}

std::vector<int32_t> Shape::open_rows() const {
    std::vector<int32_t> open;
    for (size_t row = 0; row < counters.size(); ++row) {
        if (!counters[row].always_holds()) open.push_back(static_cast<int32_t>(row));
    }
    return open;
}

Graph Shape::product() const {
    Graph result = graph;
    Part all = kZeros;
    for (int32_t choice = graph.choices.size() - 1; choice >= 0; --choice) {
        for (const Part option : graph.choices[choice]) result.edges.push_back({all, option});
        all = result.close_node();
    }
    result.roots = {all};
    return result;
}

}  // namespace truedraw
