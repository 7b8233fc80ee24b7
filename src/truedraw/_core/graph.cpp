#include "graph.hpp"

#include <stdexcept>
#include <utility>

namespace truedraw {

int64_t Graph::bytes() const {
    constexpr size_t kMapEntryBytes = 64;
    const size_t in_ranges = sizeof(Range) * ranges.size() + kMapEntryBytes * other_ranges_.size();
    const size_t in_leaves =
        sizeof(int64_t) * leaves.size() + sizeof(int32_t) * leaves.items.size();
    const size_t in_nodes = sizeof(uint32_t) * starts.size() + sizeof(Edge) * edges.size();
    return static_cast<int64_t>(in_ranges + in_leaves + in_nodes);
}

void Graph::add_range(int32_t variable, int64_t lower, int64_t upper) {
    if (upper == 0) return;  // a variable that is not mentioned is 0
    bit_ranges_.resize(2 * static_cast<size_t>(variables), -1);
    int32_t& position = upper == 1
                            ? bit_ranges_[2 * int64_t{variable} + lower]
                            : other_ranges_.try_emplace({variable, lower, upper}, -1).first->second;
    if (position < 0) {
        position = static_cast<int32_t>(ranges.size());
        ranges.push_back({variable, lower, upper});
    }
    leaves.items.push_back(position);
}

Part Graph::close_leaf() {
    if (leaves.starts.back() == static_cast<int64_t>(leaves.items.size())) return kZeros;
    return close_option();
}

Part Graph::close_option() {
    if (leaves.size() == std::numeric_limits<Part>::max() - 1) throw std::length_error("leaves");
    leaves.close();
    return ~(leaves.size() - 1);
}

Part Graph::close_node() {
    if (edges.size() >= std::numeric_limits<Part>::max()) throw std::length_error("edges");
    starts.push_back(static_cast<uint32_t>(edges.size()));
    return nodes() - 1;
}

Part Graph::product(Part left, Part right) {
    if (left == kZeros) return right;
    if (right == kZeros) return left;
    edges.push_back({left, right});
    return close_node();
}

void Graph::trim() {
    std::vector<uint8_t> used(slots());
    for (const Part root : roots) used[slot(root)] = 1;
    for (Part node = nodes() - 1; node >= first_join; --node) {
        if (!used[slot(node)]) continue;
        for (const Edge& edge : edges_of(node)) used[slot(edge.left)] = used[slot(edge.right)] = 1;
    }

    std::vector<Part> renamed(nodes());
    const auto rename = [&](Part part) { return part < first_join ? part : renamed[part]; };
    // Move the used nodes and their edges down, in place.
    Part kept = first_join;
    uint32_t read = starts[first_join];
    for (Part node = first_join; node < nodes(); ++node) {
        const uint32_t end = starts[node + 1];
        if (used[slot(node)]) {
            uint32_t write = starts[kept];
            for (; read < end; ++read) {
                edges[write++] = {rename(edges[read].left), rename(edges[read].right)};
            }
            renamed[node] = kept++;
            starts[kept] = write;
        }
        read = end;
    }
    for (Part& root : roots) root = rename(root);
    starts.resize(kept + 1);
    edges.resize(starts.back());
    starts.shrink_to_fit();
    edges.shrink_to_fit();
}

Graph Graph::cut(const Graph& blank, const std::vector<std::vector<Part>*>& live) {
    Graph done = std::exchange(*this, blank);
    for (std::vector<Part>* parts : live) {
        for (Part& part : *parts) {
            if (part == kNoPoint) continue;
            done.roots.push_back(part);
            part = close_node();
        }
    }
    first_join = nodes();  // so that no input is trimmed
    return done;
}

}  // namespace truedraw
