#include "shape.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

namespace truedraw {
namespace {

// What a group's options add to the rows. Option k of one variable is its value, of twins their
// sum, and of exclusive variables the k-th set to 1, with option 0 for none.
struct Offer {
    int64_t options = 0;
    std::vector<int32_t> rows;
    std::vector<int64_t> least;  // that the variables could add to each row, if they were free
    std::vector<int64_t> most;
    std::vector<int64_t> amounts;  // by row, then by option

    const int64_t* of_row(size_t k) const { return amounts.data() + k * options; }
};

bool counts_up(const Group& group) { return group.twins || group.variables.size() == 1; }

// `position` is -1 for every row, before and after.
Offer offer_of(const Rows& rows, const Group& group, std::vector<int32_t>& position) {
    Offer offer;
    offer.options = 1;
    for (const int32_t variable : group.variables) offer.options += rows.upper[variable];
    for (size_t member = 0; member < group.variables.size(); ++member) {
        const int32_t variable = group.variables[member];
        for (const auto& [row, coefficient] : rows.by_column[variable]) {
            if (position[row] < 0) {
                position[row] = static_cast<int32_t>(offer.rows.size());
                offer.rows.push_back(row);
                offer.least.push_back(0);
                offer.most.push_back(0);
                offer.amounts.resize(offer.amounts.size() + offer.options);
            }
            const int32_t k = position[row];
            (coefficient > 0 ? offer.most : offer.least)[k] += coefficient * rows.upper[variable];
            int64_t* const amounts = offer.amounts.data() + k * offer.options;
            if (!counts_up(group)) amounts[member + 1] = coefficient;
            if (!counts_up(group) || member > 0) continue;
            for (int64_t sum = 0; sum < offer.options; ++sum) amounts[sum] = coefficient * sum;
        }
    }
    for (const int32_t row : offer.rows) position[row] = -1;
    return offer;
}

// The options under which each row can still hold.
std::vector<int64_t> viable(const Rows& rows, const Offer& offer) {
    std::vector<uint8_t> broken(offer.options);
    for (size_t k = 0; k < offer.rows.size(); ++k) {
        const int32_t row = offer.rows[k];
        const int64_t at_most = rows.high[row] - (rows.least[row] - offer.least[k]);
        const int64_t at_least = rows.low[row] - (rows.most[row] - offer.most[k]);
        for (int64_t option = 0; option < offer.options; ++option) {
            const int64_t amount = offer.of_row(k)[option];
            if (amount < at_least || amount > at_most) broken[option] = 1;
        }
    }
    std::vector<int64_t> options;
    for (int64_t option = 0; option < offer.options; ++option) {
        if (!broken[option]) options.push_back(option);
    }
    if (options.empty()) throw Infeasible();
    return options;
}

// For each sum up to `largest`, the ways for the twins to have it, each with its own weight.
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

void add_options(Graph& graph, const Group& group, const std::vector<int64_t>& options) {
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

// Measures each amount from the least of its row, and adds that least and the most to the totals.
Choice choice_of(const Offer& offer, const std::vector<int64_t>& options,
                 std::vector<int64_t>& least, std::vector<int64_t>& most) {
    Choice choice;
    for (size_t k = 0; k < offer.rows.size(); ++k) {
        const int64_t* const amounts = offer.of_row(k);
        int64_t lowest = amounts[options[0]];
        int64_t highest = lowest;
        for (const int64_t option : options) {
            lowest = std::min(lowest, amounts[option]);
            highest = std::max(highest, amounts[option]);
        }
        least[offer.rows[k]] += lowest;
        most[offer.rows[k]] += highest;
        if (lowest == highest) continue;
        choice.rows.push_back(offer.rows[k]);
        choice.spans.push_back(highest - lowest);
        for (const int64_t option : options) choice.amounts.push_back(amounts[option] - lowest);
    }
    return choice;
}

// Turns the amounts the way that their counters run, and drops the rows that always hold.
Choice counted(const Choice& choice, size_t options, const std::vector<Counter>& counters) {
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
    for (const Group& group : steps) {
        is_join.push_back(group.variables.empty() ? 1 : 0);
        if (is_join.back()) continue;
        const Offer offer = offer_of(rows, group, position);
        const std::vector<int64_t> options = viable(rows, offer);
        add_options(graph, group, options);
        choices.push_back(choice_of(offer, options, least, most));
    }
    graph.first_join = graph.nodes();
    for (int32_t row = 0; row < rows.rows(); ++row) {
        counters.push_back(Counter::of(least[row], most[row], rows.low[row], rows.high[row]));
        if (counters.back().need > counters.back().cap) throw Infeasible();
    }
    for (int32_t k = 0; k < graph.choices.size(); ++k) {
        choices[k] = counted(choices[k], graph.choices[k].size(), counters);
    }
}

std::vector<double> Shape::log_edges() const {
    struct Table {
        std::map<int32_t, int64_t> spans;
        double open_bits = 0;
        double log_states = 0;
    };
    const auto add = [&](Table& table, int32_t row, int64_t span) {
        const auto [entry, opened] = table.spans.try_emplace(row, 0);
        if (opened) table.open_bits += counters[row].log_values();
        entry->second += span;
        if (entry->second < counters[row].total) return;
        table.open_bits -= counters[row].log_values();
        table.spans.erase(entry);
    };
    std::vector<Table> stack;
    std::vector<double> sizes;
    int32_t next = 0;
    for (const uint8_t join : is_join) {
        if (join) {
            Table other = std::move(stack.back());
            stack.pop_back();
            if (other.spans.size() > stack.back().spans.size()) std::swap(other, stack.back());
            for (const auto& [row, span] : other.spans) add(stack.back(), row, span);
            stack.back().log_states += other.log_states;
            sizes.push_back(stack.back().log_states);
            stack.back().log_states = std::min(stack.back().log_states, stack.back().open_bits);
        } else {
            const Choice& choice = choices[next];
            Table& table = stack.emplace_back();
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
