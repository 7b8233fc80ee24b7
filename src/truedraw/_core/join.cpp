#include "join.hpp"

#include <algorithm>
#include <numeric>
#include <stdexcept>

namespace truedraw {
namespace {

constexpr size_t kPairsAtOnce = 512;  // few enough for the slots that they fetch to stay in cache

// The work of an edge: for each word, a fixed part, and more once the states outgrow the cache.
constexpr int64_t kEdgeWordWork = 3;
constexpr int64_t kJoinEdgeWork = 12;
constexpr int64_t kCacheMissWork = 12;
constexpr uint32_t kStatesInCache = 1 << 16;

// `kWords` is the number of words if it is known when compiling, and otherwise 0.
template <size_t kWords>
bool can_hold(const uint64_t* left, const uint64_t* right, const std::vector<WordRule>& rules) {
    uint64_t failures = 0;
    for (size_t word = 0; word < (kWords == 0 ? rules.size() : kWords); ++word) {
        failures |= rules[word].can_hold.failures(left[word] + right[word]);
    }
    return failures == 0;
}

}  // namespace

void Table::widen(size_t wider) {
    if (wider == words) return;
    Bulk<uint64_t> moved(size() * wider);
    for (size_t state = 0; state < size(); ++state) {
        std::copy_n(states.data() + state * words, words, moved.data() + state * wider);
    }
    states = std::move(moved);
    words = wider;
}

void WordRule::add(const Counter& counter, const Field& field, int64_t rest) {
    if (counter.capped()) can_hold.at_most(field, counter.cap);
    if (counter.need > rest) can_hold.at_least(field, counter.need - rest);
    if (rest == 0) {
        closed |= field.with_guard();
        return;
    }
    // Nothing merges if at most one value is sure to hold.
    if (counter.capped() && counter.need >= counter.cap - rest) return;
    if (counter.capped()) must_hold.at_most(field, counter.cap - rest);
    must_hold.at_least(field, counter.need);
    needs |= field.holding(counter.need);
    const auto same_width = [&](const auto& entry) { return entry.first == field.bits; };
    auto entry = std::find_if(guards_by_width.begin(), guards_by_width.end(), same_width);
    if (entry == guards_by_width.end()) entry = guards_by_width.insert(entry, {field.bits, 0});
    entry->second |= field.guard();
}

inline uint64_t WordRule::canonical(uint64_t word) const {
    const uint64_t passed = ~must_hold.failures(word);
    uint64_t fields = 0;
    for (const auto& [bits, guards] : guards_by_width) {
        const uint64_t passed_guards = passed & guards;
        // Spread each guard over the bits of its field.
        fields |= passed_guards | (passed_guards - (passed_guards >> bits));
    }
    return ((word & ~fields) | (needs & fields)) & ~closed;
}

double likely_edges(const Table& left, const Table& right, const std::vector<WordRule>& rules) {
    constexpr size_t kSampledPairs = 2048;
    const double pairs = static_cast<double>(left.size()) * static_cast<double>(right.size());
    size_t passed = 0;
    for (uint64_t k = 1; k <= kSampledPairs; ++k) {
        const uint64_t bits = mix(k);
        // Each half of the bits is scaled to the index of a state.
        const size_t a = ((bits >> 32) * left.size()) >> 32;
        const size_t b = (static_cast<uint32_t>(bits) * uint64_t{right.size()}) >> 32;
        passed += can_hold<0>(&left.states[a * left.words], &right.states[b * right.words], rules);
    }
    return pairs * static_cast<double>(passed) / kSampledPairs;
}

Join::Join(Table left, Table right, std::vector<WordRule> rules)
    : left_(std::move(left)),
      right_(std::move(right)),
      rules_(std::move(rules)),
      states_(rules_.size(), left_.size()) {
    edges_.reserve(2 * left_.size());
    targets_.reserve(2 * left_.size());
}

int64_t Join::bytes() const {
    const size_t state_bytes = sizeof(uint64_t) * rules_.size() + sizeof(Part);
    // Each edge is copied to the graph in the end.
    const size_t edge_bytes = 2 * sizeof(Edge) + sizeof(uint32_t);
    const size_t held = state_bytes * (left_.size() + right_.size()) + edge_bytes * edges_.size();
    return states_.bytes() + static_cast<int64_t>(held);
}

// Joins the left states from `first` to before `last`. It takes three passes, so that the hash
// slots are prefetched before they are read: test the pairs, hash their sums, and number those.
template <size_t kWords>
void Join::add_edges(size_t first, size_t last) {
    const size_t words = kWords == 0 ? rules_.size() : kWords;
    const uint64_t* const lefts = left_.states.data();
    const uint64_t* const rights = right_.states.data();
    const auto options = static_cast<uint32_t>(right_.size());
    pairs_.resize((last - first) * options);
    size_t count = 0;
    for (auto a = static_cast<uint32_t>(first); a < last; ++a) {
        for (uint32_t b = 0; b < options; ++b) {
            pairs_[count] = {a, b};
            count += can_hold<kWords>(lefts + a * words, rights + b * words, rules_);
        }
    }

    sums_.resize(count * words);
    hashes_.resize(count);
    for (size_t k = 0; k < count; ++k) {
        const auto [a, b] = pairs_[k];
        for (size_t word = 0; word < words; ++word) {
            const uint64_t sum = lefts[a * words + word] + rights[b * words + word];
            sums_[k * words + word] = rules_[word].canonical(sum);
        }
        hashes_[k] = states_.hash<kWords>(&sums_[k * words]);
        states_.prefetch_slot(hashes_[k]);
    }
    for (size_t k = 0; k < count; ++k) {
        targets_.push_back(states_.find_or_add<kWords>(&sums_[k * words], hashes_[k]));
        edges_.push_back({left_.parts[pairs_[k].first], right_.parts[pairs_[k].second]});
    }
}

int64_t Join::advance() {
    const size_t first = next_;
    const int64_t before = edges();
    next_ = std::min(left_.size(), first + 1 + kPairsAtOnce / right_.size());
    if (rules_.size() == 1) {
        add_edges<1>(first, next_);
    } else if (rules_.size() == 2) {
        add_edges<2>(first, next_);
    } else {
        add_edges<0>(first, next_);
    }
    if (edges() > std::numeric_limits<Part>::max()) throw std::length_error("edges");
    const auto words = static_cast<int64_t>(rules_.size());
    const auto pairs = static_cast<int64_t>(pairs_.size());
    const int64_t misses = states_.size() > kStatesInCache ? kCacheMissWork : 0;
    return pairs * words + (edges() - before) * (kJoinEdgeWork + kEdgeWordWork * words + misses);
}

Table Join::finish(Graph& graph) {
    Table table{rules_.size(), states_.take(), std::vector<Part>(states_.size()), {}};
    if (graph.edges.size() + edges_.size() >= std::numeric_limits<Part>::max()) {
        throw std::length_error("edges");
    }
    // A counting sort of the edges by the state that they make.
    Bulk<uint32_t> places(table.size());
    for (const uint32_t target : targets_) ++places[target];
    std::iota(table.parts.begin(), table.parts.end(), graph.nodes());
    for (uint32_t& place : places) {
        const uint32_t degree = std::exchange(place, graph.starts.back());
        graph.starts.push_back(place + degree);
    }
    graph.edges.resize(graph.starts.back());
    for (size_t k = 0; k < edges_.size(); ++k) graph.edges[places[targets_[k]]++] = edges_[k];
    return table;
}

}  // namespace truedraw
