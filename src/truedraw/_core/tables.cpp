#include "tables.hpp"

#include <algorithm>
#include <utility>

namespace truedraw {
namespace {

constexpr int64_t kTableStepWork = 400;
constexpr int64_t kRowWork = 60;
constexpr int64_t kStateWork = 12;
constexpr double kPairsPerEdge = 32;  // that a join may test, for each edge it is allowed

int64_t bytes_of(const Table& table) {
    return static_cast<int64_t>(table.size() * (sizeof(uint64_t) * table.words + sizeof(Part)));
}

// The distinct states that remain after masking each with `kept`.
Bulk<uint64_t> distinct(const Bulk<uint64_t>& states, const std::vector<uint64_t>& kept) {
    const size_t words = kept.size();
    States set(words, states.size() / words);
    std::vector<uint64_t> state(words);
    for (size_t first = 0; first < states.size(); first += words) {
        for (size_t word = 0; word < words; ++word) state[word] = states[first + word] & kept[word];
        set.find_or_add<0>(state.data(), set.hash<0>(state.data()));
    }
    return set.take();
}

}  // namespace

Tables::Tables(const Shape& shape, std::optional<Relaxation> relaxation)
    : shape_(shape),
      relaxation_(std::move(relaxation)),
      graph_(shape.graph),
      field_of_(shape.counters.size()),
      is_relaxed_(shape.counters.size()),
      last_choice_(shape.counters.size()) {
    for (size_t choice = 0; choice < shape.choices.size(); ++choice) {
        for (const int32_t row : shape.choices[choice].rows)
            last_choice_[row] = static_cast<int32_t>(choice);
    }
}

bool Tables::run(int64_t until, int64_t max_bytes) {
    while (!finished() && !empty_ && work_ < until && bytes() <= max_bytes) {
        if (join_ && join_->done()) {
            end_join();
            if (std::exchange(cut_wanted_, false)) break;
        } else if (join_) {
            const int64_t work = join_->advance();
            work_ += work;
            join_work_ += work;
        } else if (shape_.is_join[step_]) {
            begin_join();
        } else {
            push_choice();
        }
    }
    return finished() || empty_;
}

double Tables::work_left() const {
    // Each join to come is guessed to cost as much as the latest, or as the top table's size
    // implies. Tables that are still growing go on doing so, and the others shrink towards the end.
    const auto joins_left = static_cast<double>(shape_.is_join.size() - step_) / 2;
    const double states = stack_.empty() ? 0 : static_cast<double>(stack_.back().size());
    return joins_left * std::max(static_cast<double>(join_work_), kStateWork * states);
}

int64_t Tables::bytes() const {
    return graph_.bytes() + stack_bytes_ + (join_ ? join_->bytes() : 0);
}

Graph Tables::take() {
    if (!empty_) {
        // Every row is closed, so all states are equal. They are several if no join merged them.
        const std::vector<Part> parts =
            stack_.empty() ? std::vector<Part>{kZeros} : stack_[0].parts;
        for (const Part part : parts) graph_.edges.push_back({kZeros, part});
        graph_.roots = {graph_.close_node()};
    }
    graph_.trim();
    return std::move(graph_);
}

std::optional<Graph> Tables::cut() {
    cut_wanted_ = join_.has_value();
    if (cut_wanted_) return std::nullopt;
    std::vector<std::vector<Part>*> live;
    live.reserve(stack_.size());
    for (Table& table : stack_) live.push_back(&table.parts);
    return graph_.cut(shape_.graph, live);
}

std::vector<int32_t> Tables::relaxed_rows() const {
    std::vector<int32_t> rows;
    for (size_t row = 0; row < is_relaxed_.size(); ++row) {
        if (is_relaxed_[row]) rows.push_back(static_cast<int32_t>(row));
    }
    return rows;
}

// Pushes the table of the next choice, with a state for each option under which its rows can hold.
void Tables::push_choice() {
    const Choice& choice = shape_.choices[next_choice_];
    const Span<Part> options = graph_.choices[next_choice_];
    Table table;
    for (size_t k = 0; k < choice.rows.size(); ++k) {
        const int32_t row = choice.rows[k];
        // A row that no other choice moves is decided here, and needs no field.
        if (is_relaxed_[row] || choice.spans[k] == shape_.counters[row].total) continue;
        if (field_of_[row].word < 0) field_of_[row] = fields_.take(shape_.counters[row].bits());
        table.spans[row] = choice.spans[k];
    }
    table.words = fields_.words();
    std::vector<uint64_t> state;
    for (int64_t option = 0; option < options.size(); ++option) {
        state.assign(table.words, 0);
        bool can_hold = true;
        for (size_t k = 0; k < choice.rows.size() && can_hold; ++k) {
            if (is_relaxed_[choice.rows[k]]) continue;
            const Counter& counter = shape_.counters[choice.rows[k]];
            const int64_t rest = counter.total - choice.spans[k];
            const int64_t amount = choice.amounts[k * options.size() + option];
            can_hold = counter.need - rest <= amount && amount <= counter.cap;
            if (rest == 0 || !can_hold) continue;
            const bool must_hold = counter.need <= amount && amount <= counter.cap - rest;
            const Field& field = field_of_[choice.rows[k]];
            state[field.word] += field.holding(must_hold ? counter.need : amount);
        }
        if (!can_hold) continue;
        table.states.insert(table.states.end(), state.begin(), state.end());
        table.parts.push_back(options[option]);
    }
    work_ += kTableStepWork +
             static_cast<int64_t>(kRowWork * choice.rows.size() + choice.amounts.size());
    empty_ = table.size() == 0;
    stack_bytes_ += bytes_of(table);
    stack_.push_back(std::move(table));
    ++next_choice_;
    ++step_;
}

// The tests for the rows that both tables move. Any other row keeps a value that is already tested.
std::vector<WordRule> Tables::rules_of(const Table& left, const Table& right) const {
    std::vector<WordRule> rules(fields_.words());
    const bool left_has_fewer = left.spans.size() < right.spans.size();
    const auto& more_spans = (left_has_fewer ? right : left).spans;
    for (const auto& [row, span] : (left_has_fewer ? left : right).spans) {
        const auto other = more_spans.find(row);
        if (other == more_spans.end()) continue;
        const Counter& counter = shape_.counters[row];
        rules[field_of_[row].word].add(counter, field_of_[row],
                                       counter.total - span - other->second);
    }
    return rules;
}

// The most edges for the next join. The graph is kept, so all joins share the memory. One may take
// several times an even share, since few are as large as the largest.
double Tables::edges_allowed() {
    constexpr double kMaxEvenShares = 2.5;
    constexpr double kMaxShare = 0.25;
    constexpr double kMinEdges = 4;
    const auto joins_left = static_cast<double>(shape_.is_join.size() - step_ + 1) / 2;
    const double spare = relaxation_->edges_in_all - static_cast<double>(graph_.edges.size());
    const double fits = spare * std::min(kMaxShare / fields_.words(), kMaxEvenShares / joins_left);
    short_of_memory_ = short_of_memory_ || fits < relaxation_->max_edges;
    return std::max(kMinEdges, std::min(fits, relaxation_->max_edges));
}

// Starts to join the top two tables. If that would make too many edges, it shrinks the larger one
// instead, and `run` comes back to the same step.
void Tables::begin_join() {
    Table& left = stack_[stack_.size() - 2];
    Table& right = stack_.back();
    if (left.size() < right.size()) std::swap(left, right);
    for (Table* table : {&left, &right}) {
        stack_bytes_ -= bytes_of(*table);
        table->widen(fields_.words());
        stack_bytes_ += bytes_of(*table);
    }
    std::vector<WordRule> rules = rules_of(left, right);
    work_ += kTableStepWork +
             kRowWork * static_cast<int64_t>(std::min(left.spans.size(), right.spans.size()));

    const double pairs = static_cast<double>(left.size()) * static_cast<double>(right.size());
    // A table of one state cannot shrink, and a choice's own options are no burden.
    const bool can_shrink = relaxation_ && !left.spans.empty() && right.size() > 1;
    if (const double allowed = can_shrink ? edges_allowed() : pairs; pairs > allowed) {
        const double edges = std::max(likely_edges(left, right, rules), pairs / kPairsPerEdge);
        if (edges > allowed) return shrink(allowed / edges);
    }

    if (left.spans.size() < right.spans.size()) left.spans.swap(right.spans);
    joined_spans_ = std::move(left.spans);
    for (const auto& [row, span] : right.spans) {
        joined_spans_[row] += span;
        if (joined_spans_[row] < shape_.counters[row].total) continue;
        joined_spans_.erase(row);
        fields_.give_back(std::exchange(field_of_[row], {}));
    }
    stack_bytes_ -= bytes_of(left) + bytes_of(right);
    join_.emplace(std::move(left), std::move(right), std::move(rules));
    stack_.resize(stack_.size() - 2);
    join_work_ = 0;
    ++step_;
}

void Tables::end_join() {
    Table table = join_->finish(graph_);
    join_.reset();
    table.spans = std::move(joined_spans_);
    empty_ = table.size() == 0;
    stack_bytes_ += bytes_of(table);
    stack_.push_back(std::move(table));
}

// The table's open rows, in the order in which to relax them: by the acceptance lost for each bit
// of state saved, and for each further choice during which the row would stay open.
std::vector<int32_t> Tables::cheapest_to_relax(const Table& table) const {
    constexpr int32_t kMinLifetime = 4;
    std::vector<std::pair<double, int32_t>> prices;
    for (const auto& entry : table.spans) {
        const int32_t row = entry.first;
        const int32_t lifetime = std::max(last_choice_[row] - next_choice_, 0) + kMinLifetime;
        const double bits = shape_.counters[row].log_values();
        prices.emplace_back(relaxation_->losses.at(row) / bits / lifetime, row);
    }
    std::sort(prices.begin(), prices.end());
    std::vector<int32_t> rows;
    rows.reserve(prices.size());
    for (const auto& price : prices) rows.push_back(price.second);
    return rows;
}

// Clears the rows' fields in `kept`.
void Tables::relax(Span<int32_t> rows, std::vector<uint64_t>& kept) {
    for (const int32_t row : rows) {
        const Field field = std::exchange(field_of_[row], {});
        kept[field.word] &= ~field.with_guard();
        fields_.give_back(field);
        is_relaxed_[row] = 1;
        for (Table& table : stack_) table.spans.erase(row);
    }
}

// Relaxes rows of the larger top table until it has about `share` of its states, and merges those.
void Tables::shrink(double share) {
    constexpr double kMargin = 0.8;
    Table& large = stack_[stack_.size() - 2];
    const double min_states = static_cast<double>(stack_.back().size()) / 2;
    const double goal =
        std::max({1.0, kMargin * share * static_cast<double>(large.size()), min_states});
    const std::vector<int32_t> rows = cheapest_to_relax(large);
    std::vector<uint64_t> kept(large.words, ~uint64_t{0});
    Bulk<uint64_t> states = large.states;
    size_t done = 0;
    do {
        // The batches grow, so that relaxing many rows takes few passes over the states.
        const size_t end = std::min(rows.size(), done + 1 + done / 4);
        relax({rows.data() + done, rows.data() + end}, kept);
        done = end;
        work_ += kTableStepWork + kStateWork * static_cast<int64_t>(states.size());
        states = distinct(states, kept);
    } while (done < rows.size() &&
             static_cast<double>(states.size()) > goal * static_cast<double>(large.words));

    for (Table& table : stack_) {
        for (size_t first = 0; first < table.states.size(); first += table.words) {
            for (size_t word = 0; word < table.words; ++word)
                table.states[first + word] &= kept[word];
        }
    }
    // A join with the table of no choice merges the states that have become equal.
    Table identity{large.words, Bulk<uint64_t>(large.words), {kZeros}, {}};
    std::vector<WordRule> no_rules(large.words);
    std::swap(large, stack_.back());
    joined_spans_ = std::move(stack_.back().spans);
    stack_bytes_ -= bytes_of(stack_.back());
    join_.emplace(std::move(stack_.back()), std::move(identity), std::move(no_rules));
    stack_.pop_back();
}

}  // namespace truedraw
