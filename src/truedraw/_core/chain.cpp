#include "chain.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <functional>
#include <numeric>
#include <stdexcept>
#include <utility>

namespace truedraw {
namespace {

// The work of a step, and of each entry of a column that it changes.
constexpr int64_t kStepWork = 70;
constexpr int64_t kEntryWork = 11;

Lists<Listing> listings_of(const Lists<int32_t>& mending, const std::vector<int32_t>& gates,
                           int32_t row_sides) {
    std::vector<bool> is_gate(mending.size() / 2);
    for (const int32_t variable : gates) is_gate.at(variable) = true;
    // While a move is listed, marks the sides of its opposite, which is `move ^ 1`.
    std::vector<int32_t> marked_by(row_sides, Chain::kNone);
    Lists<Listing> listings;
    for (int32_t move = 0; move < mending.size(); ++move) {
        if (!is_gate[move / 2]) {
            for (const int32_t side : mending[move ^ 1]) marked_by.at(side) = move;
            for (const int32_t side : mending[move]) {
                listings.items.push_back({side, marked_by.at(side) == move});
            }
            listings.items.push_back({row_sides + move % 2, false});
        }
        listings.close();
    }
    return listings;
}

}  // namespace

Landscape::Landscape(Rows program, std::vector<double> row_units, const Lists<int32_t>& mending,
                     std::vector<int32_t> gate_variables, const Lists<int32_t>& gate_rows)
    : rows(std::move(program)),
      units(std::move(row_units)),
      listings(listings_of(mending, gate_variables, 2 * rows.rows())),
      side_starts(2 * static_cast<size_t>(rows.rows()) + 3),
      gates(std::move(gate_variables)) {
    for (int32_t move = 0; move < listings.size(); ++move) {
        for (const Listing& listing : listings[move]) {
            move_of_listing.push_back(move);
            ++side_starts[listing.side + 1];
        }
    }
    std::partial_sum(side_starts.begin(), side_starts.end(), side_starts.begin());

    std::vector<std::vector<int32_t>> gates_of(rows.variables());
    for (int32_t gate = 0; gate < gate_rows.size(); ++gate) {
        for (const int32_t row : gate_rows[gate]) {
            for (const Entry& term : rows.by_row[row]) {
                std::vector<int32_t>& child_gates = gates_of[term.index];
                if (term.index == gates[gate]) {
                    definitions.items.push_back({row, term.coefficient});
                } else if (child_gates.empty() || child_gates.back() != gate) {
                    child_gates.push_back(gate);
                }
            }
        }
        definitions.close();
    }
    for (const std::vector<int32_t>& child_gates : gates_of) {
        children.items.insert(children.items.end(), child_gates.begin(), child_gates.end());
        children.close();
    }
}

int64_t Chain::RowState::violation() const {
    return activity - std::min(std::max(activity, low), high);
}

Chain::Chain(const Landscape& landscape, Weights weights, Penalties penalties,
             std::vector<int64_t> point, const Seed& seed, int32_t fixed)
    : MarkovChain(std::move(penalties)),
      landscape_(landscape),
      weights_(std::move(weights)),
      point_(std::move(point)),
      random_(seed),
      fixed_(fixed),
      place_in_broken_(landscape.rows.rows(), kNone),
      open_listings_(landscape.move_of_listing.size()),
      place_of_listing_(landscape.move_of_listing.size()),
      open_count_(landscape.side_starts.size() - 1) {
    const Rows& rows = landscape.rows;
    const size_t size = rows.upper.size();
    if (point_.size() != size || weights_.c.size() != size || weights_.base.size() != size ||
        weights_.prices.size() != 2 * rows.low.size()) {
        throw std::invalid_argument("the point and the weights do not fit the landscape");
    }
    for (int32_t variable = 0; variable < rows.variables(); ++variable) {
        if (point_[variable] < 0 || point_[variable] > rows.upper[variable]) {
            throw std::invalid_argument("the point is outside the box");
        }
    }
    for (int32_t row = 0; row < rows.rows(); ++row) {
        int64_t activity = 0;
        for (const Entry& term : rows.by_row[row]) {
            activity += term.coefficient * point_[term.index];
        }
        rows_.push_back({activity, rows.low[row], rows.high[row], 1 / landscape.units.at(row)});
        count_violation(row, rows_[row].violation(), +1);
    }
    for (int32_t gate = 0; gate < landscape.definitions.size(); ++gate) update_gate(gate);
    for (int32_t row = 0; row < rows.rows(); ++row) update_broken(row);
    unpenalised_ = -totals_.price;
    for (int32_t variable = 0; variable < rows.variables(); ++variable) {
        const int64_t value = point_[variable];
        if (value > 0) open(2 * variable);
        if (value < rows.upper[variable]) open(2 * variable + 1);
        unpenalised_ +=
            (weights_.c[variable] - weights_.base[variable]) * static_cast<double>(value);
    }
    work_ += kEntryWork * static_cast<int64_t>(rows.by_row.items.size() + size);
}

int64_t Chain::step(double blend) {
    try_move(blend);
    return totals_.violation;
}

void Chain::try_move(double blend) {
    work_ += kStepWork;
    const int32_t side = pick_side();
    if (open_count_[side] == 0) return;
    const auto choice = random_.pick(static_cast<uint32_t>(open_count_[side]));
    const int32_t move =
        landscape_.move_of_listing[open_listings_[landscape_.side_starts[side] + choice]];
    const int32_t variable = move / 2;
    const bool rises = move % 2 == 1;
    const int64_t range = landscape_.rows.upper[variable];
    const int64_t room = rises ? range - point_[variable] : point_[variable];
    // The size does not depend on the point, so its chance cancels in the Hastings ratio.
    const int64_t size = random_.log_uniform(range);
    if (size > room || variable == fixed_) return;
    const bool opens_opposite = room == range;
    const bool closes_itself = size == room;

    const double forward = proposal_chance(move, false, false);
    const Totals before{totals_.broken, totals_.violation};
    totals_ = before;
    changes_.clear();
    touched_.clear();
    shift(variable, rises ? size : -size);
    follow_gates(variable);

    const double gain = totals_.c - totals_.base - totals_.price;
    const double penalty_rise = penalties_.of(totals_.violation) - penalties_.of(before.violation);
    const double log_ratio = totals_.base + blend * (gain - penalty_rise);
    // Accept if u < exp(log_ratio) * backward / forward, for a uniform u. The backward chance is at
    // most 1, so most hopeless moves are refused without computing it.
    const double min_backward = random_.uniform() * forward * std::exp(-log_ratio);
    if (!(min_backward < 1 &&
          min_backward < proposal_chance(move ^ 1, opens_opposite, closes_itself))) {
        undo();
        totals_ = before;
        return;
    }
    ++accepted_;
    unpenalised_ += gain;
    if (opens_opposite) open(move ^ 1);
    if (closes_itself) close(move);
    for (const int32_t row : touched_) update_broken(row);
}

// With chance `focus`, the side of a random broken row. Otherwise one of the two extra sides.
int32_t Chain::pick_side() {
    if (broken_.empty() || random_.uniform() >= weights_.focus) {
        return 2 * landscape_.rows.rows() + static_cast<int32_t>(random_.bits() >> 63);
    }
    const int32_t row = broken_[random_.pick(static_cast<uint32_t>(broken_.size()))];
    return 2 * row + (rows_[row].violation() < 0 ? 1 : 0);
}

// The chance that a step picks this move, with the rows as they stand. The lists of open moves
// change only on acceptance, so for the backward chance the caller says whether the step will have
// `opened` this move, and whether it will have closed the opposite one.
double Chain::proposal_chance(int32_t move, bool opened, bool opposite_closed) const {
    const auto share = [&](const Listing& listing) {
        const bool one_fewer = opposite_closed && listing.with_opposite;
        return 1.0 / (open_count_[listing.side] + (opened ? 1 : 0) - (one_fewer ? 1 : 0));
    };
    const Span<Listing> listings = landscape_.listings[move];
    const int64_t last = listings.size() - 1;
    const double unfocused = share(listings[last]) / 2;
    if (totals_.broken == 0) return unfocused;
    double focused = 0;
    for (int64_t at = 0; at < last; ++at) {
        const int32_t side = listings[at].side;
        const RowState& row = rows_[side / 2];
        if (side % 2 == 0 ? row.activity > row.high : row.activity < row.low) {
            focused += share(listings[at]);
        }
    }
    return weights_.focus * focused / static_cast<double>(totals_.broken) +
           (1 - weights_.focus) * unfocused;
}

void Chain::shift(int32_t variable, int64_t by) {
    changes_.push_back({variable, by});
    point_[variable] += by;
    totals_.c += weights_.c[variable] * static_cast<double>(by);
    totals_.base += weights_.base[variable] * static_cast<double>(by);
    const Span<Entry> column = landscape_.rows.by_column[variable];
    work_ += kEntryWork * column.size();
    for (const Entry& term : column) {
        RowState& row = rows_[term.index];
        const int64_t before = row.violation();
        row.activity += term.coefficient * by;
        const int64_t after = row.violation();
        if (before == after) continue;
        count_violation(term.index, before, -1);
        count_violation(term.index, after, +1);
        touched_.push_back(term.index);
    }
}

// Adds a row's violation to the totals, or with a `sign` of -1 takes it out.
inline void Chain::count_violation(int32_t row, int64_t violation, int sign) {
    if (violation == 0) return;
    const auto size = static_cast<double>(std::abs(violation));
    totals_.broken += sign;
    totals_.violation += sign * (1 + static_cast<int64_t>((size - 1) * rows_[row].per_unit));
    totals_.price += sign * size * weights_.prices[2 * row + (violation < 0 ? 1 : 0)];
}

// Recomputes the gates that depend on the variable. They are numbered parents first, so taking the
// lowest each time computes each only once.
void Chain::follow_gates(int32_t variable) {
    const auto wake_children = [&](int32_t parent) {
        for (const int32_t gate : landscape_.children[parent]) {
            waiting_.push_back(gate);
            std::push_heap(waiting_.begin(), waiting_.end(), std::greater<>());
        }
    };
    wake_children(variable);
    int32_t latest = kNone;
    while (!waiting_.empty()) {
        std::pop_heap(waiting_.begin(), waiting_.end(), std::greater<>());
        const int32_t gate = waiting_.back();
        waiting_.pop_back();
        if (gate == latest) continue;
        latest = gate;
        const size_t changed = changes_.size();
        update_gate(gate);
        if (changes_.size() > changed) wake_children(landscape_.gates[gate]);
    }
}

// Sets a gate to the largest value that its rows' upper limits on it permit. The rows allow at most
// one value, so if there is one, this is it. Even if there is none, the result depends on the
// parents alone, and so a step can be reversed.
void Chain::update_gate(int32_t gate) {
    const int32_t variable = landscape_.gates[gate];
    if (variable == fixed_) return;
    int64_t by = landscape_.rows.upper[variable] - point_[variable];
    for (const Entry& term : landscape_.definitions[gate]) {
        const RowState& row = rows_[term.index];
        const int64_t slack =
            term.coefficient > 0 ? row.high - row.activity : row.activity - row.low;
        const int64_t size = std::abs(term.coefficient);
        by = std::min(by, size == 1 ? slack : floor_divide(slack, size));
        work_ += kEntryWork;
    }
    by = std::max(by, -point_[variable]);
    if (by != 0) shift(variable, by);
}

void Chain::undo() {
    for (const Entry& change : changes_) {
        point_[change.index] -= change.coefficient;
        for (const Entry& term : landscape_.rows.by_column[change.index]) {
            rows_[term.index].activity -= term.coefficient * change.coefficient;
        }
    }
}

void Chain::update_broken(int32_t row) {
    const int32_t place = place_in_broken_[row];
    const bool is_broken = rows_[row].violation() != 0;
    if (is_broken == (place != kNone)) return;
    if (is_broken) {
        place_in_broken_[row] = static_cast<int32_t>(broken_.size());
        broken_.push_back(row);
        return;
    }
    broken_[place] = broken_.back();
    place_in_broken_[broken_.back()] = place;
    broken_.pop_back();
    place_in_broken_[row] = kNone;
}

void Chain::open(int32_t move) {
    const Lists<Listing>& listings = landscape_.listings;
    for (int64_t at = listings.starts[move]; at < listings.starts[move + 1]; ++at) {
        const int32_t side = listings.items[at].side;
        const int64_t place = landscape_.side_starts[side] + open_count_[side]++;
        open_listings_[place] = at;
        place_of_listing_[at] = place;
    }
}

void Chain::close(int32_t move) {
    const Lists<Listing>& listings = landscape_.listings;
    for (int64_t at = listings.starts[move]; at < listings.starts[move + 1]; ++at) {
        const int32_t side = listings.items[at].side;
        const int64_t last = open_listings_[landscape_.side_starts[side] + --open_count_[side]];
        open_listings_[place_of_listing_[at]] = last;
        place_of_listing_[last] = place_of_listing_[at];
    }
}

}  // namespace truedraw
