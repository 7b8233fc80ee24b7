// A Metropolis-Hastings chain on all points of the box, in which rows may break at a price.
//
// It is a worm algorithm (Prokof'ev and Svistunov, 2001) for general rows: most proposals change a
// variable of a broken row in the direction that mends it, which may break another row in turn.
//
// A *move* is a variable and a direction: 2j lowers variable j, and 2j + 1 raises it.
// A *side* is a way for a row to be broken: 2r when row r is too high, and 2r + 1 when too low.
// The *total violation* adds up the rows' violations, each in its own units and rounded up.
// A *gate* is a variable that others determine. It has no moves: it is computed.
#pragma once

#include <cstdint>
#include <vector>

#include "markov_chain.hpp"
#include "random.hpp"
#include "rows.hpp"

namespace truedraw {

// An entry of a move in the list of a side, from which the move can then be proposed.
struct Listing {
    int32_t side;
    bool with_opposite;  // the variable's other move is listed there too
};

// What every chain on a program shares.
struct Landscape {
    // `mending` has, for each move, the sides from which it is proposed. `gate_rows` lists the rows
    // that define each of `gate_variables`, which come parents first.
    Landscape(Rows program, std::vector<double> row_units, const Lists<int32_t>& mending,
              std::vector<int32_t> gate_variables, const Lists<int32_t>& gate_rows);

    Rows rows;
    std::vector<double> units;  // by row: the violation that counts as 1
    // By move. Two extra sides follow those of the rows, for proposals that ignore the broken rows:
    // one lists all moves down, and the other all moves up. A move's last listing is in one of
    // them.
    Lists<Listing> listings;
    std::vector<int32_t> move_of_listing;
    std::vector<int64_t> side_starts;  // where each side's listings are kept in a chain
    std::vector<int32_t> gates;
    Lists<Entry> definitions;  // by gate: its rows, and its coefficients in them
    Lists<int32_t> children;   // by variable: the gates that it is a parent of
};

// ln weight = base·x + blend·potential, where
// potential = (c − base)·x − Σ prices[side]·violation − penalty(total violation).
// With blend = 1 and no row broken, that is c·x.
struct Weights {
    std::vector<double> c;
    std::vector<double> base;
    std::vector<double> prices;
    double focus;  // the chance of proposing from a broken row, if there is one
};

class Chain : public MarkovChain {
  public:
    static constexpr int32_t kNone = -1;

    // The gates of `point` are computed anew. The variable `fixed`, if any, never changes.
    Chain(const Landscape& landscape, Weights weights, Penalties penalties,
          std::vector<int64_t> point, const Seed& seed, int32_t fixed);

    const std::vector<int64_t>& point() override { return point_; }
    int64_t total_violation() const override { return totals_.violation; }

  private:
    struct RowState {
        int64_t activity;
        int64_t low;
        int64_t high;
        double per_unit;

        // Positive when the row is too high, and negative when too low.
        int64_t violation() const;
    };

    struct Totals {
        int64_t broken = 0;  // the number of broken rows
        int64_t violation = 0;
        // Changes during the current step: in Σ prices·violation, in c·x and in base·x.
        double price = 0;
        double c = 0;
        double base = 0;
    };

    int64_t step(double blend) override;
    void try_move(double blend);
    int32_t pick_side();
    double proposal_chance(int32_t move, bool opened, bool opposite_closed) const;

    void shift(int32_t variable, int64_t by);
    void count_violation(int32_t row, int64_t violation, int sign);
    void follow_gates(int32_t variable);
    void update_gate(int32_t gate);
    void undo();
    void update_broken(int32_t row);
    void open(int32_t move);
    void close(int32_t move);

    const Landscape& landscape_;
    Weights weights_;
    std::vector<int64_t> point_;
    Random random_;
    int32_t fixed_;

    std::vector<RowState> rows_;
    Totals totals_;
    std::vector<int32_t> broken_;           // the broken rows, in no order
    std::vector<int32_t> place_in_broken_;  // by row, or kNone
    // A move is open unless its variable is at the bound that it goes toward. Each side keeps the
    // listings of its open moves together, so that one can be picked in constant time.
    std::vector<int64_t> open_listings_;
    std::vector<int64_t> place_of_listing_;
    std::vector<int32_t> open_count_;  // by side

    std::vector<Entry> changes_;    // of the current step: a variable, and by how much
    std::vector<int32_t> touched_;  // the rows whose violation it has changed
    std::vector<int32_t> waiting_;  // a heap of gates whose parents have changed
};

}  // namespace truedraw
