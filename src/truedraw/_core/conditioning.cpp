#include "conditioning.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <tuple>
#include <utility>

namespace truedraw {
namespace {

// The work of passing over an edge, and of planning and building a piece in `SumFilter`.
constexpr int64_t kEdgeWork = 10;
constexpr int64_t kPieceWork = 300;

Graph with_leaves_of(const Graph& graph) {
    Graph copy(graph.variables);
    copy.ranges = graph.ranges;
    copy.leaves = graph.leaves;
    return copy;
}

Part add_leaf(Graph& graph, int64_t variable, Interval values) {
    graph.add_range(static_cast<int32_t>(variable), values.lower, values.upper);
    return graph.close_leaf();
}

Part add_union(Graph& graph, const std::vector<Edge>& edges) {
    if (edges.empty()) return kNoPoint;
    if (edges.size() == 1) return graph.product(edges[0].left, edges[0].right);
    graph.edges.insert(graph.edges.end(), edges.begin(), edges.end());
    return graph.close_node();
}

// What a part has become in a new graph, and how many of the variables that must be nonzero it
// mentions.
struct Image {
    Part part;
    int32_t nonzeros;
};

// A copy of the graph in which each range may be replaced by a part. `replace(range, copy)` gives
// its image, or nothing to leave it as it is.
//
// A variable that a derivation does not mention is 0. So if `nonzeros` variables must be nonzero, a
// derivation stays only if it mentions all of them. It can mention each only once, so at every node
// it must take an edge that mentions the most.
template <typename Replace>
Graph with_ranges_replaced(const Graph& graph, int32_t nonzeros, Replace replace) {
    Graph copy = with_leaves_of(graph);
    std::vector<std::optional<Image>> of_range;
    of_range.reserve(graph.ranges.size());
    for (const Range& range : graph.ranges) of_range.push_back(replace(range, copy));

    std::vector<Image> all(graph.slots());
    Image* const image = all.data() + graph.slot(0);  // indexed by part, so leaves are below 0
    for (int32_t leaf = 0; leaf < graph.leaves.size(); ++leaf) {
        Image& result = image[~leaf] = {kZeros, 0};
        bool has_changed = false;
        for (const int32_t range : graph.leaves[leaf]) {
            if (!of_range[range] || result.part == kNoPoint) continue;
            const auto [part, mentioned] = *of_range[range];
            result.part = part == kNoPoint ? kNoPoint : copy.product(result.part, part);
            result.nonzeros += mentioned;
            has_changed = true;
        }
        if (!has_changed) {
            result.part = ~leaf;
        } else if (result.part != kNoPoint) {
            for (const int32_t range : graph.leaves[leaf]) {
                if (!of_range[range]) copy.leaves.items.push_back(range);
            }
            result.part = copy.product(result.part, copy.close_leaf());
        }
    }

    std::vector<Edge> kept;
    for (Part node = 0; node < graph.nodes(); ++node) {
        int32_t max_mentioned = 0;
        kept.clear();
        for (const Edge& edge : graph.edges_of(node)) {
            const Image left = image[edge.left];
            const Image right = image[edge.right];
            const int32_t mentioned = left.nonzeros + right.nonzeros;
            if (left.part == kNoPoint || right.part == kNoPoint || mentioned < max_mentioned)
                continue;
            if (mentioned > max_mentioned) kept.clear();
            max_mentioned = mentioned;
            kept.push_back({left.part, right.part});
        }
        image[node] = {add_union(copy, kept), max_mentioned};
    }
    const Image root = image[graph.roots.at(0)];
    if (root.part != kNoPoint && root.nonzeros == nonzeros) copy.roots = {root.part};
    copy.trim();
    return copy;
}

// Keeps the points at which each of these variables is in its domain.
Graph with_domains(const Graph& graph, const std::map<int64_t, Runs>& domains) {
    const auto excludes_zero = [](const Runs& runs) { return runs.empty() || runs[0].lower > 0; };
    int32_t nonzeros = 0;
    for (const auto& [variable, runs] : domains) nonzeros += excludes_zero(runs) ? 1 : 0;
    const auto narrow = [&](const Range& range, Graph& copy) -> std::optional<Image> {
        const auto domain = domains.find(range.variable);
        if (domain == domains.end()) return std::nullopt;
        std::vector<Edge> pieces;
        for (const Interval& run : intersection(domain->second, {{range.lower, range.upper}})) {
            pieces.push_back({add_leaf(copy, range.variable, run), kZeros});
        }
        return Image{add_union(copy, pieces), excludes_zero(domain->second) ? 1 : 0};
    };
    return with_ranges_replaced(graph, nonzeros, narrow);
}

// What a part adds to a sum: at least `lower`, at most `upper`, and `lower` plus a multiple of
// `step`. Both ends are attained.
struct SumRange {
    int64_t lower = 0;
    int64_t upper = 0;
    int64_t step = 0;

    // Of the product of two parts.
    SumRange plus(const SumRange& other) const {
        return {lower + other.lower, upper + other.upper, std::gcd(step, other.step)};
    }
    // Of their union.
    SumRange united(const SumRange& other) const {
        return {std::min(lower, other.lower), std::max(upper, other.upper),
                std::gcd(std::gcd(step, other.step), lower - other.lower)};
    }
    int64_t stride() const { return std::max<int64_t>(step, 1); }
    // Shrinks the interval until both ends are values that might occur. It may become empty.
    Interval clip(Interval wanted) const {
        return {lower + stride() * ceil_divide(std::max(wanted.lower, lower) - lower, stride()),
                lower + stride() * floor_divide(std::min(wanted.upper, upper) - lower, stride())};
    }
    int64_t count(Interval clipped) const {
        return clipped.lower > clipped.upper ? 0 : (clipped.upper - clipped.lower) / stride() + 1;
    }
};

std::vector<int64_t> dense_coefficients(const Graph& graph, const std::vector<Entry>& terms) {
    std::vector<int64_t> coefficients(graph.variables);
    for (const Entry& term : terms) coefficients.at(term.index) += term.coefficient;
    return coefficients;
}

// What each part adds to coefficients . x, by slot.
std::vector<SumRange> sum_ranges(const Graph& graph, const std::vector<int64_t>& coefficients) {
    std::vector<SumRange> all(graph.slots());
    SumRange* const sum_range = all.data() + graph.slot(0);
    for (int32_t leaf = 0; leaf < graph.leaves.size(); ++leaf) {
        for (const int32_t position : graph.leaves[leaf]) {
            const auto& [variable, lower, upper] = graph.ranges[position];
            const int64_t a = coefficients[variable];
            if (a == 0) continue;
            const auto [least, most] = std::minmax({a * lower, a * upper});
            sum_range[~leaf] =
                sum_range[~leaf].plus({least, most, lower < upper ? std::abs(a) : 0});
        }
    }
    for (Part node = 0; node < graph.nodes(); ++node) {
        bool is_first = true;
        for (const Edge& edge : graph.edges_of(node)) {
            const SumRange of_edge = sum_range[edge.left].plus(sum_range[edge.right]);
            sum_range[node] =
                std::exchange(is_first, false) ? of_edge : sum_range[node].united(of_edge);
        }
    }
    return all;
}

// Keeps the points at which one sum has an allowed value. A *piece* is the points of a part that
// add a value in some interval to the sum. A pass from the root down lists the pieces that are
// needed, and a pass from the leaves up builds them.
class SumFilter {
  public:
    SumFilter(const Graph& graph, const std::vector<Entry>& terms)
        : coefficients_(dense_coefficients(graph, terms)),
          graph_(with_terms_apart(graph)),
          sum_ranges_(sum_ranges(graph_, coefficients_)),
          first_node_slot_(graph_.slot(0)) {}

    std::optional<Graph> keep(const Runs& allowed, int64_t& work_left) {
        const Part root = graph_.roots.at(0);
        for (const Interval& run : allowed) want(root, run);
        // Backwards, so that the pieces which `want` inserts for children are still to come.
        for (auto piece = pieces_.end(); piece != pieces_.begin();) {
            const auto [part, lower, upper] = (--piece)->first;
            for (int64_t at = 0; part >= 0 && at < graph_.edges_of(part).size(); ++at) {
                const Division division = divide(graph_.edges_of(part)[at], {lower, upper});
                if (division.border_values >= work_left / kPieceWork) return std::nullopt;
                work_left -= kPieceWork * (1 + division.border_values);
                for_each_pair(division, [&](Interval split_values, Interval other_values) {
                    want(division.split_side, split_values);
                    want(division.other_side, other_values);
                });
            }
        }
        for (auto& [key, built] : pieces_) {
            const auto [part, lower, upper] = key;
            built = part < 0 ? build_leaf(part, {lower, upper}) : build_node(part, {lower, upper});
        }
        std::vector<Edge> edges;
        for (const Interval& run : allowed) add_edge(edges, piece_of(root, run), kZeros);
        graph_.roots.clear();
        if (!edges.empty()) graph_.roots = {add_union(graph_, edges)};
        graph_.trim();
        return std::move(graph_);
    }

  private:
    // How to keep an edge's sum in `wanted`, by cases on the value of its `split_side` side. Only
    // values in `possible` can work. With those in `safe`, any value of the `other_side` side will
    // do. Each of the remaining `border_values` needs its own piece of that side.
    struct Division {
        Part split_side;
        Part other_side;
        Interval wanted;
        Interval possible;
        Interval safe;
        int64_t border_values;
    };

    // Each range that can add several values to the sum becomes a leaf of its own.
    Graph with_terms_apart(const Graph& graph) const {
        const auto set_apart = [&](const Range& range, Graph& copy) -> std::optional<Image> {
            if (coefficients_[range.variable] == 0 || range.lower == range.upper) return {};
            return Image{add_leaf(copy, range.variable, {range.lower, range.upper}), 0};
        };
        return with_ranges_replaced(graph, 0, set_apart);
    }

    const SumRange& sum_range(Part part) const { return sum_ranges_[first_node_slot_ + part]; }

    bool is_whole(Part part, Interval clipped) const {
        return clipped.lower == sum_range(part).lower && clipped.upper == sum_range(part).upper;
    }

    // Notes that a piece is needed, unless it is empty or the whole part.
    void want(Part part, Interval values) {
        const Interval clipped = sum_range(part).clip(values);
        if (clipped.lower > clipped.upper || is_whole(part, clipped)) return;
        pieces_.try_emplace({part, clipped.lower, clipped.upper}, kNoPoint);
    }

    Part piece_of(Part part, Interval values) const {
        const Interval clipped = sum_range(part).clip(values);
        if (clipped.lower > clipped.upper) return kNoPoint;
        return is_whole(part, clipped) ? part : pieces_.at({part, clipped.lower, clipped.upper});
    }

    Division divide_by(Part split_side, Part other_side, Interval wanted) const {
        const SumRange& split = sum_range(split_side);
        const SumRange& other = sum_range(other_side);
        const Interval possible =
            split.clip({wanted.lower - other.upper, wanted.upper - other.lower});
        const Interval safe = split.clip({wanted.lower - other.lower, wanted.upper - other.upper});
        return {split_side, other_side, wanted,
                possible,   safe,       split.count(possible) - split.count(safe)};
    }

    // Splits on whichever side needs fewer pieces.
    Division divide(Edge edge, Interval wanted) const {
        const Division by_left = divide_by(edge.left, edge.right, wanted);
        const Division by_right = divide_by(edge.right, edge.left, wanted);
        return by_left.border_values <= by_right.border_values ? by_left : by_right;
    }

    // Calls `visit` with the values of both sides in each case. The cases share no point, since
    // their values of the `split_side` side differ.
    template <typename Visit>
    void for_each_pair(const Division& division, Visit visit) const {
        const auto [split_side, other_side, wanted, possible, safe, border_values] = division;
        for (int64_t value = possible.lower; value <= possible.upper;
             value += sum_range(split_side).stride()) {
            if (value == safe.lower && safe.lower <= safe.upper) {
                visit(safe, Interval{sum_range(other_side).lower, sum_range(other_side).upper});
                value = safe.upper;
            } else {
                visit(Interval{value, value}, Interval{wanted.lower - value, wanted.upper - value});
            }
        }
    }

    static void add_edge(std::vector<Edge>& edges, Part left, Part right) {
        if (left != kNoPoint && right != kNoPoint) edges.push_back({left, right});
    }

    Part build_leaf(Part leaf, Interval wanted) {
        const int64_t variable = graph_.ranges[graph_.leaves[~leaf][0]].variable;
        return add_leaf(graph_, variable, preimage({wanted}, coefficients_[variable], 0).at(0));
    }

    Part build_node(Part node, Interval wanted) {
        std::vector<Edge> edges;
        for (const Edge& edge : graph_.edges_of(node)) {
            const Division division = divide(edge, wanted);
            for_each_pair(division, [&](Interval split_values, Interval other_values) {
                add_edge(edges, piece_of(division.split_side, split_values),
                         piece_of(division.other_side, other_values));
            });
        }
        return add_union(graph_, edges);
    }

    std::vector<int64_t> coefficients_;
    Graph graph_;
    std::vector<SumRange> sum_ranges_;
    int64_t first_node_slot_;  // in `sum_ranges_`, whatever leaves are added later
    // By part and values. Parts come in the graph's order, so children come before their parents.
    std::map<std::tuple<Part, int64_t, int64_t>, Part> pieces_;
};

}  // namespace

Graph product_of(const std::vector<const Graph*>& graphs) {
    Graph whole(0);
    Part root = kZeros;
    for (const Graph* graph : graphs) {
        const auto first_range = static_cast<int32_t>(whole.ranges.size());
        const int32_t first_leaf = whole.leaves.size();
        const Part first_node = whole.nodes();
        const auto moved = [&](Part part) { return part + (part < 0 ? -first_leaf : first_node); };
        for (const Range& range : graph->ranges) {
            whole.ranges.push_back({whole.variables + range.variable, range.lower, range.upper});
        }
        for (int32_t leaf = 0; leaf < graph->leaves.size(); ++leaf) {
            for (const int32_t range : graph->leaves[leaf]) {
                whole.leaves.items.push_back(first_range + range);
            }
            whole.close_option();
        }
        for (Part node = 0; node < graph->nodes(); ++node) {
            for (const Edge& edge : graph->edges_of(node)) {
                whole.edges.push_back({moved(edge.left), moved(edge.right)});
            }
            whole.close_node();
        }
        root = whole.product(root, moved(graph->roots.at(0)));
        whole.variables += graph->variables;
    }
    whole.roots = {root};
    return whole;
}

Interval range_of(const Graph& graph, const std::vector<Entry>& terms) {
    const SumRange root =
        sum_ranges(graph, dense_coefficients(graph, terms))[graph.slot(graph.roots.at(0))];
    return {root.lower, root.upper};
}

std::optional<Graph> conditioned(const Graph& graph, const std::vector<Requirement>& requirements,
                                 int64_t max_work) {
    std::map<int64_t, Runs> domains;
    std::vector<const Requirement*> sums;
    for (const Requirement& requirement : requirements) {
        if (requirement.terms.size() == 1) {
            const auto [variable, coefficient] = requirement.terms[0];
            Runs& domain = domains.try_emplace(variable, Runs{{0, kNoBound}}).first->second;
            domain = intersection(domain, preimage(requirement.allowed, coefficient, 0));
        } else {
            sums.push_back(&requirement);
        }
    }
    std::optional<Graph> rest = with_domains(graph, domains);
    for (const Requirement* requirement : sums) {
        if (!rest || rest->roots.empty()) break;
        max_work -= kEdgeWork * static_cast<int64_t>(rest->edges.size());
        if (max_work < 0) return std::nullopt;
        rest = SumFilter(*rest, requirement->terms).keep(requirement->allowed, max_work);
    }
    return rest;
}

}  // namespace truedraw
