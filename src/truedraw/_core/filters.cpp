#include "filters.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <optional>

namespace truedraw {
namespace {

constexpr int64_t kFilterWork = 20;
constexpr int64_t kFilterTermWork = 4;
constexpr int64_t kValueWork = 8;
constexpr int64_t kInfinity = kNoBound;  // beyond every domain

}  // namespace

Filters::Filters(const Network& network, const Readers& readers, Domains& domains)
    : network_(network), readers_(readers), domains_(domains), values_(network.size()) {}

bool Filters::filter(int32_t node) {
    domains_.work += kFilterWork + kFilterTermWork * network_.terms(node);
    const Operation operation = network_.operations[node];
    if (operation == Operation::kSum) return sum(node);
    bool all_fixed = true;
    for (const Entry& term : network_.arguments[node]) {
        values_[term.index] = domains_.lower(term.index);
        all_fixed = all_fixed && domains_.fixed(term.index);
    }
    if (all_fixed) {
        const int64_t value = network_.compute(node, values_.data());
        return domains_.narrow(node, value, value);
    }
    switch (operation) {
        case Operation::kMember:
            return member(node);
        case Operation::kProduct:
            return product(node) && by_values(node);
        case Operation::kQuotient:
        case Operation::kRemainder:
            return division(node) && by_values(node);
        case Operation::kAbsolute:
            return absolute(node) && by_values(node);
        case Operation::kMaximum:
            return maximum(node);
        case Operation::kElement:
            return element(node);
        case Operation::kTable:
            return table(node);
        case Operation::kSubtours:
            return subtours(node);
        case Operation::kSteps:
            return true;
        default:
            return by_values(node);
    }
}

template <typename Function>
bool Filters::keep_pairs(int32_t from, int32_t to, Function function) {
    if (!domains_.is_narrow(from)) return true;
    kept_.clear();
    const int64_t last = domains_.upper(from);
    domains_.work += last - domains_.lower(from);
    for (int64_t value = domains_.lower(from); value <= last; ++value) {
        if (!domains_.contains(from, value)) continue;
        domains_.work += kValueWork;
        const std::optional<int64_t> image = function(value);
        if (image && domains_.contains(to, *image)) {
            kept_.push_back(*image);
        } else if (!domains_.remove(from, value)) {
            return false;
        }
    }
    return keep_only(to, kept_);
}

bool Filters::keep_only(int32_t node, const std::vector<int64_t>& values) {
    if (values.empty()) return false;
    const auto [least, most] = std::minmax_element(values.begin(), values.end());
    if (!domains_.narrow(node, *least, *most)) return false;
    if (!domains_.is_narrow(node) || *most - *least < 2) return true;
    marks_.assign(*most - *least + 1, 0);
    domains_.work += *most - *least;
    for (const int64_t value : values) marks_[value - *least] = 1;
    for (int64_t value = *least + 1; value < *most; ++value) {
        if (!marks_[value - *least] && !domains_.remove(node, value)) return false;
    }
    return true;
}

bool Filters::by_values(int32_t node) {
    std::optional<int32_t> open;
    for (const Entry& term : network_.arguments[node]) {
        values_[term.index] = domains_.lower(term.index);
        if (domains_.fixed(term.index) || open == term.index) continue;
        if (open) return true;
        open = term.index;
    }
    return !open || keep_pairs(*open, node, [&](int64_t value) {
        values_[*open] = value;
        return network_.compute(node, values_.data());
    });
}

// Bounds propagation, and then propagation of holes if few terms are open.
bool Filters::sum(int32_t node) {
    int64_t least = network_.parameters[node][0];
    int64_t most = least;
    int64_t widest = 0;
    int64_t open_terms = 0;
    const auto add = [&](int64_t first, int64_t second) {
        least += std::min(first, second);
        most += std::max(first, second);
        widest = std::max(widest, std::abs(first - second));
        open_terms += first != second ? 1 : 0;
    };
    for (const auto& [term, coefficient] : network_.arguments[node]) {
        add(coefficient * domains_.lower(term), coefficient * domains_.upper(term));
    }
    const int64_t open_arguments = open_terms;
    for (const auto& [term, value, coefficient] : network_.literals[node]) {
        if (domains_.contains(term, value))
            add(domains_.fixed(term) ? coefficient : 0, coefficient);
    }
    // Skip narrowing a sum whose new bounds nothing would use.
    const bool is_read = readers_.has_literals(node) || !readers_.of_node(node).empty();
    const bool needs_value = is_read || least == most || domains_.may_have_holes(node);
    if (needs_value && !domains_.narrow(node, least, most)) return false;
    const int64_t rise = domains_.upper(node) - least;
    const int64_t fall = most - domains_.lower(node);
    if (rise < 0 || fall < 0) return false;
    if (std::min(rise, fall) < widest && !sum_terms(node, rise, fall)) return false;
    const int64_t open = open_terms + (domains_.fixed(node) ? 0 : 1);
    const bool has_open_literals = open_terms != open_arguments;
    if (open < 2 || open > 3 || has_open_literals) return true;
    return sum_by_values(node);
}

// No term may be more than `rise` above its least, nor more than `fall` below its most.
bool Filters::sum_terms(int32_t node, int64_t rise, int64_t fall) {
    domains_.work += kFilterTermWork * network_.terms(node);
    const int64_t tightest = std::min(rise, fall);
    for (const auto& [term, value, coefficient] : network_.literals[node]) {
        const int64_t size = std::abs(coefficient);
        if (size <= tightest || domains_.fixed(term) || !domains_.contains(term, value)) continue;
        const bool cannot_hold = size > (coefficient > 0 ? rise : fall);
        if (!(cannot_hold ? domains_.remove(term, value) : domains_.narrow(term, value, value))) {
            return false;
        }
    }
    for (const auto& [term, coefficient] : network_.arguments[node]) {
        const int64_t size = std::abs(coefficient);
        const int64_t lower = domains_.lower(term);
        const int64_t upper = domains_.upper(term);
        if (size * (upper - lower) <= tightest) continue;
        const int64_t up = (coefficient > 0 ? rise : fall) / size;
        const int64_t down = (coefficient > 0 ? fall : rise) / size;
        if (!domains_.narrow(term, upper - down, lower + up)) return false;
    }
    return true;
}

// Where two or three of the node and its arguments are open, holes in one make holes in the others.
bool Filters::sum_by_values(int32_t node) {
    std::array<Entry, 3> open{};
    bool has_holes = false;
    size_t count = 0;
    int64_t rest = network_.parameters[node][0];
    const auto add = [&](const Entry& term) {
        if (domains_.fixed(term.index)) {
            rest += term.coefficient * domains_.lower(term.index);
        } else {
            open.at(count++) = term;
            has_holes = has_holes || domains_.may_have_holes(term.index);
        }
    };
    for (const Entry& term : network_.arguments[node]) add(term);
    add({node, -1});
    if (count < 2 || !has_holes) return true;
    for (const auto& [term, value, coefficient] : network_.literals[node]) {
        rest += domains_.contains(term, value) ? coefficient : 0;
    }
    if (count == 3) return sum_by_windows(open[0], open[1], open[2], rest);
    const Entry from = open[0];
    const Entry to = open[1];
    return keep_pairs(from.index, to.index, [&](int64_t value) -> std::optional<int64_t> {
        const int64_t missing = -rest - from.coefficient * value;
        if (std::abs(to.coefficient) == 1) return missing * to.coefficient;
        if (missing % to.coefficient != 0) return std::nullopt;
        return missing / to.coefficient;
    });
}

// Arc consistency for three terms that add up to -`rest`, by shifting the domains as 64-bit sets.
// It does nothing unless they can be arranged as a + b = c + constant, and all sums fit in one
// word.
bool Filters::sum_by_windows(Entry a, Entry b, Entry c, int64_t rest) {
    // Make c the term whose coefficient differs from the other two.
    if (a.coefficient != b.coefficient) std::swap(a.coefficient == c.coefficient ? b : a, c);
    if (std::abs(a.coefficient) != 1 || b.coefficient != a.coefficient ||
        c.coefficient != -a.coefficient) {
        return true;
    }
    const int64_t first_a = domains_.lower(a.index);
    const int64_t first_b = domains_.lower(b.index);
    const int64_t first_c = first_a + first_b + rest * a.coefficient;
    const int64_t last_shift = domains_.upper(a.index) - first_a;
    const bool are_narrow =
        domains_.is_narrow(a.index) && domains_.is_narrow(b.index) && domains_.is_narrow(c.index);
    if (!are_narrow || last_shift + domains_.upper(b.index) - first_b > 63) return true;
    const uint64_t in_a = domains_.window(a.index, first_a);
    const uint64_t in_b = domains_.window(b.index, first_b);
    const uint64_t in_c = domains_.window(c.index, first_c);
    uint64_t kept_a = 0;
    uint64_t kept_b = 0;
    uint64_t kept_c = 0;
    for (int64_t shift = 0; shift <= last_shift; ++shift) {
        const uint64_t sums = ((in_a >> shift) & 1) != 0 ? (in_b << shift) & in_c : 0;
        kept_a |= uint64_t{sums != 0} << shift;
        kept_b |= sums >> shift;
        kept_c |= sums;
    }
    domains_.work += kFilterWork + kFilterTermWork * last_shift;
    return (kept_a == in_a || domains_.keep_window(a.index, first_a, kept_a)) &&
           (kept_b == in_b || domains_.keep_window(b.index, first_b, kept_b)) &&
           (kept_c == in_c || domains_.keep_window(c.index, first_c, kept_c));
}

// The node is 1 if the item is in one of some intervals. Each of the node's two values stays only
// if the item can be in a run that gives it. If the node lacks the value, the item loses those
// runs.
bool Filters::member(int32_t node) {
    const int32_t item = argument(node, 0);
    const Span<int64_t> ends = network_.parameters[node];
    // Run 0 is below the first interval, run 1 is that interval, run 2 the gap after it, and so on.
    for (const int64_t is_inside : {0, 1}) {
        bool is_possible = false;
        for (int64_t run = is_inside; run <= ends.size() && !is_possible; run += 2) {
            const int64_t from = run == 0 ? -kInfinity : ends[run - 1] + 1 - is_inside;
            const int64_t to = run == ends.size() ? kInfinity : ends[run] - 1 + is_inside;
            if (domains_.contains(node, is_inside)) {
                is_possible = domains_.at_least(item, from) <= std::min(to, domains_.upper(item));
            } else if (!domains_.remove(item, from, to)) {
                return false;
            }
        }
        if (!is_possible && !domains_.remove(node, is_inside)) return false;
    }
    return true;
}

bool Filters::product(int32_t node) {
    const int32_t a = argument(node, 0);
    const int32_t b = argument(node, 1);
    const auto [least, most] =
        std::minmax({domains_.lower(a) * domains_.lower(b), domains_.lower(a) * domains_.upper(b),
                     domains_.upper(a) * domains_.lower(b), domains_.upper(a) * domains_.upper(b)});
    return domains_.narrow(node, least, most) && factor(node, a, b) && factor(node, b, a);
}

// Bounds `unknown` by node / `other`, if `other` has one sign.
bool Filters::factor(int32_t node, int32_t unknown, int32_t other) {
    if (!domains_.contains(node, 0) && !domains_.remove(other, 0)) return false;
    if (domains_.lower(other) <= 0 && domains_.upper(other) >= 0) return true;
    int64_t least = kInfinity;
    int64_t most = -kInfinity;
    for (const int64_t dividend : {domains_.lower(node), domains_.upper(node)}) {
        for (const int64_t divisor : {domains_.lower(other), domains_.upper(other)}) {
            least = std::min(least, ceil_divide(dividend, divisor));
            most = std::max(most, floor_divide(dividend, divisor));
        }
    }
    return domains_.narrow(unknown, least, most);
}

// Bounds propagation, only for a dividend that is at least 0 and a fixed positive divisor.
bool Filters::division(int32_t node) {
    const int32_t dividend = argument(node, 0);
    const int64_t divisor = domains_.lower(argument(node, 1));
    const int64_t lower = domains_.lower(dividend);
    const int64_t upper = domains_.upper(dividend);
    if (!domains_.fixed(argument(node, 1)) || divisor <= 0 || lower < 0) return true;
    if (network_.operations[node] == Operation::kQuotient) {
        return domains_.narrow(node, lower / divisor, upper / divisor) &&
               domains_.narrow(dividend, domains_.lower(node) * divisor,
                               (domains_.upper(node) + 1) * divisor - 1);
    }
    const bool wraps = lower / divisor < upper / divisor;
    if (!domains_.narrow(node, wraps ? 0 : lower % divisor,
                         wraps ? divisor - 1 : upper % divisor)) {
        return false;
    }
    const int64_t least = domains_.lower(node);
    const int64_t most = domains_.upper(node);
    return domains_.narrow(dividend, ceil_divide(lower - most, divisor) * divisor + least,
                           floor_divide(upper - least, divisor) * divisor + most);
}

bool Filters::absolute(int32_t node) {
    const int32_t item = argument(node, 0);
    const int64_t lower = domains_.lower(item);
    const int64_t upper = domains_.upper(item);
    return domains_.narrow(node, std::max({lower, -upper, int64_t{0}}), std::max(-lower, upper)) &&
           domains_.narrow(item, -domains_.upper(node), domains_.upper(node)) &&
           domains_.remove(item, 1 - domains_.lower(node), domains_.lower(node) - 1);
}

bool Filters::maximum(int32_t node) {
    Interval hull{-kInfinity, -kInfinity};
    for (const Entry& item : network_.arguments[node]) {
        hull.lower = std::max(hull.lower, domains_.lower(item.index));
        hull.upper = std::max(hull.upper, domains_.upper(item.index));
    }
    if (!domains_.narrow(node, hull.lower, hull.upper)) return false;
    kept_.clear();  // the items that can be the largest
    for (const Entry& item : network_.arguments[node]) {
        if (!domains_.narrow(item.index, -kInfinity, domains_.upper(node))) return false;
        if (domains_.upper(item.index) >= domains_.lower(node)) kept_.push_back(item.index);
    }
    return kept_.size() != 1 ||
           domains_.narrow(static_cast<int32_t>(kept_[0]), domains_.lower(node), kInfinity);
}

// The node is the item at position `index`, or the first item if the index is out of range.
bool Filters::element(int32_t node) {
    const int32_t index = argument(node, 0);
    const int64_t count = network_.arguments[node].size() - 1;
    if (domains_.lower(index) < 0 || domains_.upper(index) >= count) {
        if (!domains_.fixed(index)) return true;
    }
    if (domains_.fixed(index)) {
        const int64_t position = domains_.lower(index);
        const int32_t item = argument(node, position >= 0 && position < count ? 1 + position : 1);
        const bool has_holes = domains_.may_have_holes(node) || domains_.may_have_holes(item);
        return domains_.narrow(node, domains_.lower(item), domains_.upper(item)) &&
               domains_.narrow(item, domains_.lower(node), domains_.upper(node)) &&
               (!has_holes || keep_pairs(item, node, [](int64_t value) { return value; }));
    }
    // Drop each position whose item cannot equal the node, and bound the node by the others.
    Interval hull{kInfinity, -kInfinity};
    for (int64_t position = 0; position < count; ++position) {
        if (!domains_.contains(index, position)) continue;
        const int32_t item = argument(node, 1 + position);
        const int64_t least =
            domains_.at_least(item, domains_.at_least(node, domains_.lower(item)));
        const int64_t most = std::min(domains_.upper(item), domains_.upper(node));
        if (least <= most) {
            hull = {std::min(hull.lower, least), std::max(hull.upper, most)};
        } else if (!domains_.remove(index, position)) {
            return false;
        }
    }
    return domains_.narrow(node, hull.lower, hull.upper);
}

// The node's own domain holds the rows that are still possible. Drops those that do not fit the
// items' domains, and then the items' values that are in no remaining row.
bool Filters::table(int32_t node) {
    const Span<Entry> items = network_.arguments[node];
    const Span<int64_t> cells = network_.parameters[node];
    rows_.clear();
    const int64_t last = domains_.upper(node);
    domains_.work += last - domains_.lower(node);
    for (int64_t row = domains_.lower(node); row <= last; ++row) {
        if (!domains_.contains(node, row)) continue;
        domains_.work += kValueWork * items.size();
        const int64_t* cell = cells.begin() + row * items.size();
        const auto fits = [&](const Entry& item) { return domains_.contains(item.index, *cell++); };
        if (std::all_of(items.begin(), items.end(), fits)) {
            rows_.push_back(row);
        } else if (!domains_.remove(node, row)) {
            return false;
        }
    }
    for (int64_t at = 0; at < items.size(); ++at) {
        kept_.clear();
        for (const int64_t row : rows_) kept_.push_back(cells[row * items.size() + at]);
        if (!keep_only(items[at].index, kept_)) return false;
    }
    return true;
}

// If no subtour is allowed and the root is certain, a path of fixed successors that misses the root
// may not return to its start.
bool Filters::subtours(int32_t node) {
    const auto count = network_.arguments[node].size();
    const auto next = [&](int64_t stop) { return argument(node, stop); };
    int64_t root = 0;
    while (domains_.fixed(next(root)) && domains_.lower(next(root)) == root) ++root;
    if (domains_.upper(node) > 0 || domains_.contains(next(root), root)) return true;
    for (int64_t start = root + 1; start < count; ++start) {
        int64_t stop = start;
        for (int64_t steps = 0; steps < count && domains_.fixed(next(stop)); ++steps) {
            domains_.work += kFilterTermWork;
            const int64_t following = domains_.lower(next(stop));
            if (following < 0 || following >= count || following == stop) break;
            if (following == start) return false;
            stop = following;
            if (stop == root) break;
        }
        const bool could_close = stop != start && stop != root && !domains_.fixed(next(stop));
        if (could_close && !domains_.remove(next(stop), start)) return false;
    }
    return true;
}

}  // namespace truedraw
