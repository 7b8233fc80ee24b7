#include "renaming.hpp"

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "propagator.hpp"

namespace truedraw {
namespace {

// Shifts each variable so that `lower` becomes 0, and drops those with one value.
Renaming shifted(std::vector<int64_t> lower, const std::vector<int64_t>& upper) {
    Renaming renaming{{}, std::vector<int64_t>(lower.size(), 1), std::move(lower), {}};
    for (size_t variable = 0; variable < upper.size(); ++variable) {
        const int64_t width = upper[variable] - renaming.offsets[variable];
        if (width < 0) throw Infeasible();
        renaming.sources.push_back(width > 0 ? static_cast<int32_t>(renaming.upper.size()) : -1);
        if (width > 0) renaming.upper.push_back(width);
    }
    return renaming;
}

// Whether the row caps a plain sum of more than two variables, as a place of an assignment does.
bool is_place(const Rows& rows, int32_t row) {
    const Span<Entry> terms = rows.by_row[row];
    const auto is_one = [](const Entry& term) { return term.coefficient == 1; };
    return terms.size() > 2 && rows.high[row] < rows.most[row] &&
           std::all_of(terms.begin(), terms.end(), is_one);
}

// Marks the rows x + y = b and x - y = b. A choice between two of an assignment's places is left
// out, so that the engine can still recognise the assignment.
std::vector<uint8_t> copying_rows(const Rows& rows) {
    std::vector<uint8_t> at_place(rows.variables());
    for (int32_t row = 0; row < rows.rows(); ++row) {
        if (!is_place(rows, row)) continue;
        for (const Entry& term : rows.by_row[row]) at_place[term.index] = 1;
    }
    std::vector<uint8_t> copying(rows.rows());
    for (int32_t row = 0; row < rows.rows(); ++row) {
        const Span<Entry> terms = rows.by_row[row];
        if (terms.size() != 2 || rows.low[row] != rows.high[row]) continue;
        const Entry& x = terms[0];
        const Entry& y = terms[1];
        const bool is_choice = x.coefficient == 1 && y.coefficient == 1 && rows.high[row] == 1;
        const bool between_places = is_choice && at_place[x.index] && at_place[y.index];
        copying[row] =
            std::abs(x.coefficient) == 1 && std::abs(y.coefficient) == 1 && !between_places;
    }
    return copying;
}

}  // namespace

Renaming Renaming::then(const Renaming& next) const {
    Renaming both{sources, signs, offsets, next.upper};
    for (size_t variable = 0; variable < sources.size(); ++variable) {
        const int32_t middle = sources[variable];
        if (middle < 0) continue;
        both.sources[variable] = next.sources.at(middle);
        both.offsets[variable] += signs[variable] * next.offsets[middle];
        both.signs[variable] *= next.signs[middle];
    }
    return both;
}

// Nothing overflows: an offset is a value of its variable, so no sum is more than the old row's
// could be.
Rows Renaming::applied_to(const Rows& rows) const {
    Lists<Entry> terms;
    terms.items.reserve(rows.by_row.items.size());
    std::vector<int64_t> low = rows.low;
    std::vector<int64_t> high = rows.high;
    std::vector<int64_t> sums(upper.size());
    for (int32_t row = 0; row < rows.rows(); ++row) {
        for (const auto& [variable, coefficient] : rows.by_row[row]) {
            low[row] -= coefficient * offsets.at(variable);
            high[row] -= coefficient * offsets[variable];
            if (sources[variable] >= 0) sums[sources[variable]] += coefficient * signs[variable];
        }
        for (const Entry& term : rows.by_row[row]) {
            const int32_t source = sources[term.index];
            if (source >= 0 && sums[source] != 0)
                terms.items.push_back({source, std::exchange(sums[source], 0)});
        }
        terms.close();
    }
    return {std::move(terms), std::move(low), std::move(high), upper};
}

std::optional<Renaming> tighten_bounds(const Rows& rows) {
    Propagator state(rows);
    if (!state.propagate()) throw Infeasible();
    std::vector<int64_t> lower;
    std::vector<int64_t> upper;
    bool changed = state.mark() > 0;
    for (int32_t variable = 0; variable < rows.variables(); ++variable) {
        lower.push_back(state.lower(variable));
        upper.push_back(state.upper(variable));
        changed = changed || state.fixed(variable);
    }
    if (!changed) return std::nullopt;
    return shifted(std::move(lower), upper);
}

std::optional<Renaming> merge_copies(const Rows& rows) {
    const std::vector<uint8_t> copying = copying_rows(rows);
    if (std::find(copying.begin(), copying.end(), 1) == copying.end()) return std::nullopt;
    // Each family of copies is written in terms of its first member, whose range they all narrow.
    const size_t size = rows.variables();
    Renaming copies{std::vector<int32_t>(size, -1),
                    std::vector<int64_t>(size, 1),
                    std::vector<int64_t>(size),
                    {}};
    std::vector<int64_t> lower(size);
    std::vector<int64_t> upper(size);
    std::vector<int32_t> family;
    for (int32_t root = 0; root < rows.variables(); ++root) {
        if (copies.sources[root] >= 0) continue;
        copies.sources[root] = root;
        upper[root] = rows.upper[root];
        family.assign(1, root);
        for (size_t next = 0; next < family.size(); ++next) {
            const int32_t member = family[next];
            for (const auto& [row, member_coefficient] : rows.by_column[member]) {
                if (!copying[row]) continue;
                const Span<Entry> terms = rows.by_row[row];
                const auto [copy, coefficient] = terms[terms[0].index == member ? 1 : 0];
                if (copies.sources[copy] >= 0) continue;
                // Solve the row for the copy: copy = offset + sign * root.
                const int64_t sign = -coefficient * member_coefficient * copies.signs[member];
                const int64_t offset =
                    coefficient * (rows.high[row] - member_coefficient * copies.offsets[member]);
                lower[root] = std::max(lower[root], sign > 0 ? -offset : offset - rows.upper[copy]);
                upper[root] = std::min(upper[root], sign > 0 ? rows.upper[copy] - offset : offset);
                if (lower[root] > upper[root]) throw Infeasible();
                copies.sources[copy] = root;
                copies.signs[copy] = sign;
                copies.offsets[copy] = offset;
                family.push_back(copy);
            }
        }
    }
    return copies.then(shifted(std::move(lower), upper));
}

}  // namespace truedraw
