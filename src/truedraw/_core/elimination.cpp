#include "elimination.hpp"

#include <algorithm>
#include <limits>
#include <map>
#include <set>
#include <stdexcept>
#include <utility>

namespace truedraw {
namespace {

constexpr size_t kMaxInputs = 16;  // of a gate
constexpr int64_t kMaxRowTerms = 24;
constexpr double kMaxCells = 1 << 26;        // of one join, which cannot be interrupted
constexpr double kMaxFactorCells = 1 << 18;  // likewise
constexpr int64_t kCellWork = 5;
constexpr int64_t kTableWork = 500;
constexpr int64_t kPlanningPrice = 6;    // the work of one unit that `decompose` counts
constexpr double kJoinsPerBucket = 1.5;  // a guess, for `work_left`

// The variables of each gate and of each row of at most `longest` terms, with gates replaced by
// their inputs. Scopes are sorted; the gates' come first, one for every variable.
Lists<int32_t> input_scopes(const Rows& rows, const Lists<int32_t>& inputs, int64_t longest) {
    Lists<int32_t> scopes = inputs;
    std::vector<int32_t> scope;
    for (int32_t row = 0; row < rows.rows(); ++row) {
        if (rows.by_row[row].size() > longest) continue;
        scope.clear();
        for (const Entry& term : rows.by_row[row]) {
            const Span<int32_t> of_gate = inputs[term.index];
            if (of_gate.empty()) scope.push_back(term.index);
            scope.insert(scope.end(), of_gate.begin(), of_gate.end());
        }
        std::sort(scope.begin(), scope.end());
        scope.erase(std::unique(scope.begin(), scope.end()), scope.end());
        scopes.append(scope);
    }
    return scopes;
}

}  // namespace

Elimination::Elimination(const Rows& rows, const std::vector<RowDefinition>& definitions,
                         int64_t planning_work)
    : rows_(rows),
      inputs_(gate_inputs(rows, definitions, kMaxInputs)),
      computer_(rows, definitions),
      gate_parents_(rows.variables()),
      depth_(rows.variables()),
      position_(rows.variables()),
      factors_(rows.variables() + 1),
      buckets_(rows.variables() + 1),
      point_(rows.variables()),
      graph_(rows.variables()) {
    const Lists<int32_t> scopes = input_scopes(rows, inputs_, kMaxRowTerms);
    if (scopes.size() < rows.variables() + rows.rows()) throw std::length_error("a long row");
    choose_order(scopes, planning_work);
    for (const RowDefinition& gate : definitions) {
        if (inputs_[gate.variable].empty()) continue;
        gate_parents_[gate.variable] = gate.parents;
        for (const int32_t parent : gate.parents) {
            depth_[gate.variable] = std::max(depth_[gate.variable], depth_[parent] + 1);
        }
    }
    std::map<Scope, Factor> factors;
    for (int32_t variable = 0; variable < rows.variables(); ++variable) {
        const Scope scope =
            inputs_[variable].empty() ? Scope{variable} : scope_of(inputs_[variable]);
        factors[scope].variables.push_back(variable);
    }
    for (int32_t row = 0; row < rows.rows(); ++row) {
        factors[scope_of(scopes[rows.variables() + row])].rows.push_back(row);
    }
    for (auto& [scope, factor] : factors) {
        if (cells_in(scope) > kMaxFactorCells) throw std::length_error("a wide row");
        factors_[scope.empty() ? order_.size() : position_[scope.back()]].emplace_back(
            scope, std::move(factor));
    }
    work_ += kTableWork * static_cast<int64_t>(factors.size());
    setup_work_ = work_;
}

// Tries minimum degree, and then minimum fill-in with different tie-breaks. It goes on while that
// costs far less than eliminating in the best order so far, unless two tries look hopeless.
void Elimination::choose_order(const Lists<int32_t>& scopes, int64_t planning_work) {
    constexpr double kPlanningShare = 0.05;
    constexpr double kHopelessCells = 64 * kMaxCells;
    const std::vector<uint8_t> none_late(rows_.variables());
    total_cells_ = widest_cells_ = std::numeric_limits<double>::infinity();
    for (uint64_t seed = 0; seed < 2 || widest_cells_ <= kHopelessCells; ++seed) {
        const double budget =
            std::min(static_cast<double>(planning_work), kPlanningShare * kCellWork * total_cells_);
        if (static_cast<double>(work_) > budget) break;
        Decomposition tried =
            decompose(scopes, none_late, seed > 0, seed, planning_work / kPlanningPrice);
        work_ += kPlanningPrice * tried.work + kTableWork;
        // Stop if `decompose` ran out of work.
        if (tried.bags.size() < rows_.variables()) break;
        double cells = 0;
        double widest = 0;
        for (int32_t k = 0; k < rows_.variables(); ++k) {
            Scope bag(tried.bags[k].begin(), tried.bags[k].end());
            bag.push_back(tried.order[k]);
            cells += cells_in(bag);
            widest = std::max(widest, cells_in(bag));
        }
        if (cells >= total_cells_) continue;
        total_cells_ = cells;
        widest_cells_ = widest;
        order_ = std::move(tried.order);
    }
    if (widest_cells_ > kMaxCells) throw std::length_error("cells");
    for (int32_t k = 0; k < rows_.variables(); ++k) position_[order_[k]] = k;
}

template <typename Range>
Elimination::Scope Elimination::scope_of(const Range& variables) const {
    Scope scope(variables.begin(), variables.end());
    std::sort(scope.begin(), scope.end(),
              [&](int32_t a, int32_t b) { return position_[a] > position_[b]; });
    scope.erase(std::unique(scope.begin(), scope.end()), scope.end());
    return scope;
}

double Elimination::cells_in(const Scope& scope) const {
    double cells = 1;
    for (const int32_t variable : scope) cells *= static_cast<double>(rows_.upper[variable] + 1);
    return cells;
}

double Elimination::work_left() const {
    return std::max(
        0.0, kJoinsPerBucket * kCellWork * total_cells_ - static_cast<double>(work_ - setup_work_));
}

int64_t Elimination::bytes() const {
    // With room for the largest join.
    constexpr size_t kCellBytes = sizeof(Edge) + sizeof(uint32_t) + sizeof(Part);
    const auto next = static_cast<int64_t>(widest_cells_ * kCellBytes);
    return graph_.bytes() + waiting_cells_ * int64_t{sizeof(Part)} + next;
}

// Puts a table in the bucket of its first variable to be eliminated.
void Elimination::add_to_bucket(Cells cells) {
    waiting_cells_ += static_cast<int64_t>(cells.parts.size());
    const size_t bucket = cells.scope.empty() ? order_.size() : position_[cells.scope.back()];
    buckets_[bucket].push_back(std::move(cells));
}

// A factor's table: for each assignment that satisfies its rows, a leaf that sets its variables.
Elimination::Cells Elimination::tabulate(const Scope& scope, const Factor& factor) {
    // Collect the gates that must be computed in each cell.
    std::vector<int32_t> waiting = factor.variables;
    for (const int32_t row : factor.rows) {
        for (const Entry& term : rows_.by_row[row]) waiting.push_back(term.index);
    }
    auto cell_work = static_cast<int64_t>(kCellWork + 2 * waiting.size());
    std::set<std::pair<int32_t, int32_t>> gates;  // by depth, so parents first
    while (!waiting.empty()) {
        const int32_t variable = waiting.back();
        waiting.pop_back();
        if (inputs_[variable].empty() || !gates.emplace(depth_[variable], variable).second)
            continue;
        waiting.insert(waiting.end(), gate_parents_[variable].begin(),
                       gate_parents_[variable].end());
        cell_work += 2 * kCellWork;
    }

    Cells cells{scope, std::vector<Part>(static_cast<size_t>(cells_in(scope)), kNoPoint)};
    for (const int32_t variable : scope) point_[variable] = 0;
    const auto satisfied = [&](int32_t row) { return holds(rows_, row, point_.data()); };
    for (Part& part : cells.parts) {
        for (const auto& gate : gates)
            point_[gate.second] = computer_.value(gate.second, point_.data());
        if (std::all_of(factor.rows.begin(), factor.rows.end(), satisfied)) {
            for (const int32_t variable : factor.variables)
                graph_.add_range(variable, point_[variable], point_[variable]);
            part = graph_.close_leaf();
        }
        // Step to the next assignment, like an odometer.
        for (auto digit = scope.rbegin();
             digit != scope.rend() && ++point_[*digit] > rows_.upper[*digit]; ++digit) {
            point_[*digit] = 0;
        }
    }
    work_ += kTableWork + cell_work * static_cast<int64_t>(cells.parts.size());
    return cells;
}

// The product of two tables. Both scopes end in the bucket's variable, unless both are empty. With
// `eliminates`, that variable is eliminated: the cells that differ only in it are united.
Elimination::Cells Elimination::join(const Cells& left, const Cells& right, bool eliminates) {
    Scope both = left.scope;
    both.insert(both.end(), right.scope.begin(), right.scope.end());
    Cells result{scope_of(both), {}};
    const size_t values = result.scope.empty() ? 1 : rows_.upper[result.scope.back()] + 1;
    const auto total = static_cast<size_t>(cells_in(result.scope));

    // The other variables turn like an odometer, and each moves both tables by its strides.
    struct Wheel {
        size_t size;
        size_t left_stride;
        size_t right_stride;
        size_t value;
    };
    const auto stride = [&](const Scope& scope, int32_t variable) {
        const auto at = std::find(scope.begin(), scope.end(), variable);
        return at == scope.end() ? 0 : static_cast<size_t>(cells_in(Scope(at + 1, scope.end())));
    };
    std::vector<Wheel> wheels;
    for (size_t k = result.scope.size(); k > 1; --k) {
        const int32_t variable = result.scope[k - 2];
        const auto size = static_cast<size_t>(rows_.upper[variable] + 1);
        wheels.push_back({size, stride(left.scope, variable), stride(right.scope, variable), 0});
    }

    result.parts.reserve(eliminates ? total / values : total);
    const Part* lefts = left.parts.data();
    const Part* rights = right.parts.data();
    for (size_t done = 0; done < total; done += values) {
        const size_t first_edge = graph_.edges.size();
        for (size_t value = 0; value < values; ++value) {
            const bool alive = lefts[value] != kNoPoint && rights[value] != kNoPoint;
            if (!eliminates) {
                result.parts.push_back(alive ? graph_.product(lefts[value], rights[value])
                                             : kNoPoint);
            } else if (alive) {
                graph_.edges.push_back({lefts[value], rights[value]});
            }
        }
        if (eliminates)
            result.parts.push_back(graph_.edges.size() > first_edge ? graph_.close_node()
                                                                    : kNoPoint);
        for (Wheel& wheel : wheels) {
            if (++wheel.value < wheel.size) {
                lefts += wheel.left_stride;
                rights += wheel.right_stride;
                break;
            }
            wheel.value = 0;
            lefts -= wheel.left_stride * (wheel.size - 1);
            rights -= wheel.right_stride * (wheel.size - 1);
        }
    }
    if (eliminates) result.scope.pop_back();
    work_ += kTableWork + kCellWork * static_cast<int64_t>(total);
    return result;
}

// Joins the two smallest tables of the current bucket. Its last join eliminates its variable.
void Elimination::next_join() {
    std::vector<Cells>& bucket = buckets_[next_];
    const bool has_variable = next_ < order_.size();
    // Only a join eliminates, so a lone table gets a neutral partner.
    if (bucket.size() == 1) {
        const Scope scope{order_[next_]};
        add_to_bucket({scope, std::vector<Part>(static_cast<size_t>(cells_in(scope)), kZeros)});
    }
    const auto take_smallest = [&] {
        const auto fewer = [](const Cells& a, const Cells& b) {
            return a.parts.size() < b.parts.size();
        };
        // Tables of no scope all have one cell, and may be very many.
        if (has_variable)
            std::swap(*std::min_element(bucket.begin(), bucket.end(), fewer), bucket.back());
        Cells cells = std::move(bucket.back());
        bucket.pop_back();
        waiting_cells_ -= static_cast<int64_t>(cells.parts.size());
        return cells;
    };
    const Cells right = take_smallest();
    const Cells left = take_smallest();
    add_to_bucket(join(left, right, has_variable && bucket.empty()));
}

bool Elimination::run(int64_t until, int64_t max_bytes) {
    while (next_ <= order_.size() && work_ < until && bytes() <= max_bytes) {
        // The last bucket keeps one table, which is the result.
        const size_t tables_to_keep = next_ == order_.size() ? 1 : 0;
        if (!factors_[next_].empty()) {
            add_to_bucket(tabulate(factors_[next_].back().first, factors_[next_].back().second));
            factors_[next_].pop_back();
        } else if (buckets_[next_].size() > tables_to_keep) {
            next_join();
        } else {
            ++next_;
        }
    }
    return next_ > order_.size();
}

Graph Elimination::take() {
    const Part root = buckets_.back().empty() ? kZeros : buckets_.back()[0].parts[0];
    if (root != kNoPoint) graph_.roots = {root};
    graph_.trim();
    return std::move(graph_);
}

std::optional<Graph> Elimination::cut() {
    std::vector<std::vector<Part>*> live;
    for (std::vector<Cells>& bucket : buckets_) {
        for (Cells& cells : bucket) live.push_back(&cells.parts);
    }
    return graph_.cut(Graph(rows_.variables()), live);
}

}  // namespace truedraw
