#include "decomposition.hpp"

#include <algorithm>
#include <functional>
#include <queue>
#include <tuple>

#include "hashing.hpp"

namespace truedraw {
namespace {

// An undirected graph whose vertices can be removed. Removing one does not walk its neighbours'
// lists, so a hub costs no more than any other vertex.
class Neighbours {
  public:
    explicit Neighbours(size_t size) : lists_(size), degrees_(size), removed_(size) {}

    int64_t degree(int32_t vertex) const { return degrees_[vertex]; }
    bool removed(int32_t vertex) const { return removed_[vertex] != 0; }
    bool linked(int32_t a, int32_t b) const { return edges_[position(edge_key(a, b))] != 0; }

    // The vertex's neighbours. Removed ones are dropped from its list only now.
    const std::vector<int32_t>& of(int32_t vertex) {
        std::vector<int32_t>& list = lists_[vertex];
        const auto gone = [&](int32_t other) { return removed(other); };
        list.erase(std::remove_if(list.begin(), list.end(), gone), list.end());
        return list;
    }

    void link_all(Span<int32_t> clique) {
        for (int64_t k = 0; k < clique.size(); ++k) {
            for (int64_t earlier = 0; earlier < k; ++earlier) link(clique[earlier], clique[k]);
        }
    }

    void remove(int32_t vertex) {
        for (const int32_t other : of(vertex)) --degrees_[other];
        removed_[vertex] = 1;
    }

  private:
    static uint64_t edge_key(uint64_t a, uint64_t b) {
        return (std::min(a, b) << 32) | std::max(a, b);
    }

    size_t position(uint64_t key) const {
        const size_t mask = edges_.size() - 1;
        size_t at = mix(key) & mask;
        while (edges_[at] != 0 && edges_[at] != key) at = (at + 1) & mask;
        return at;
    }

    void link(int32_t a, int32_t b) {
        uint64_t& slot = edges_[position(edge_key(a, b))];
        if (a == b || slot != 0) return;
        slot = edge_key(a, b);
        lists_[a].push_back(b);
        lists_[b].push_back(a);
        ++degrees_[a];
        ++degrees_[b];
        if (3 * ++edge_count_ <= edges_.size()) return;
        std::vector<uint64_t> old(4 * edges_.size());
        old.swap(edges_);
        for (const uint64_t key : old) {
            if (key != 0) edges_[position(key)] = key;
        }
    }

    std::vector<std::vector<int32_t>> lists_;
    std::vector<int32_t> degrees_;
    std::vector<uint8_t> removed_;
    // The edges, in a hash set with linear probing. 0 is an empty slot.
    std::vector<uint64_t> edges_ = std::vector<uint64_t>(1024);
    size_t edge_count_ = 0;
};

// The fill-in of a vertex: the pairs of its neighbours that its removal would link.
int64_t fill(Neighbours& graph, int32_t vertex, int64_t& work) {
    constexpr int64_t kMaxCounted = 48;  // with more neighbours, all pairs are assumed
    const int64_t degree = graph.degree(vertex);
    if (degree > kMaxCounted) return degree * (degree - 1) / 2;
    const std::vector<int32_t>& neighbours = graph.of(vertex);
    int64_t missing = 0;
    for (size_t k = 0; k < neighbours.size(); ++k) {
        for (size_t earlier = 0; earlier < k; ++earlier) {
            missing += graph.linked(neighbours[earlier], neighbours[k]) ? 0 : 1;
        }
    }
    work += degree * degree / 2;
    return missing;
}

}  // namespace

Decomposition decompose(const Lists<int32_t>& scopes, const std::vector<uint8_t>& late,
                        bool by_fill, uint64_t seed, int64_t max_work) {
    Decomposition result;
    Neighbours graph(late.size());
    for (int32_t scope = 0; scope < scopes.size() && result.work < max_work; ++scope) {
        result.work += scopes[scope].size() * scopes[scope].size() / 2;
        if (result.work < max_work) graph.link_all(scopes[scope]);
    }

    // (late, cost, tie-break, vertex). An entry whose cost is out of date is skipped when popped.
    using Rank = std::tuple<uint8_t, int64_t, uint64_t, int32_t>;
    std::priority_queue<Rank, std::vector<Rank>, std::greater<>> waiting;
    std::vector<int64_t> cost(late.size());
    const auto enqueue = [&](int32_t vertex) {
        cost[vertex] = by_fill ? fill(graph, vertex, result.work) : graph.degree(vertex);
        const uint64_t tie = seed == 0 ? 0 : mix(mix(seed) + vertex);
        waiting.emplace(late[vertex], cost[vertex], tie, vertex);
    };
    for (size_t vertex = 0; vertex < late.size(); ++vertex) enqueue(static_cast<int32_t>(vertex));

    while (!waiting.empty()) {
        const int64_t queued_cost = std::get<1>(waiting.top());
        const int32_t vertex = std::get<3>(waiting.top());
        waiting.pop();
        if (graph.removed(vertex) || queued_cost != cost[vertex]) continue;
        result.order.push_back(vertex);
        graph.remove(vertex);
        if (result.work >= max_work) continue;
        const std::vector<int32_t>& neighbours = graph.of(vertex);
        result.bags.items.insert(result.bags.items.end(), neighbours.begin(), neighbours.end());
        result.bags.close();
        const Span<int32_t> bag = result.bags[result.bags.size() - 1];
        graph.link_all(bag);
        constexpr int64_t kQueueWork = 8;
        result.work += bag.size() * (bag.size() / 2 + kQueueWork);
        for (const int32_t other : bag) enqueue(other);
    }
    return result;
}

Lists<int32_t> scopes_of(const Rows& rows, int32_t longest) {
    Lists<int32_t> scopes;
    for (int32_t row = 0; row < rows.rows(); ++row) {
        const Span<Entry> terms = rows.by_row[row];
        for (int64_t k = 0; k < terms.size(); ++k) {
            scopes.items.push_back(terms[k].index);
            if (terms.size() > longest && k > 0) {
                scopes.close();
                scopes.items.push_back(terms[k].index);
            }
        }
        scopes.close();
    }
    return scopes;
}

}  // namespace truedraw
