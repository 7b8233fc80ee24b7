#include "search.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <utility>

namespace truedraw {

Search::Search(const Rows& rows, int32_t sampled, Branching branching,
               const std::vector<Interval>& box, Fault fault)
    : fault_(fault),
      constraints_(rows),
      branching_(std::move(branching)),
      state_(constraints_),
      components_(constraints_, state_),
      cache_(fault == Fault::kShortKeys ? 0xf : ~uint64_t{0}),
      graph_(sampled) {
    // The root decides nothing: it is one "half" that holds everything.
    Frame& root = frames_.emplace_back(Frame{components_.whole(), {-1, true, 0}, 0});
    root.halves_begun = 2;
    for (int32_t variable = 0; variable < static_cast<int32_t>(box.size()); ++variable) {
        const Interval current = state_.range(variable);
        if (box[variable].lower > current.upper || box[variable].upper < current.lower) return;
        state_.narrow(variable, box[variable]);
    }
    expand(root);
    for (const Component& child : children_) largest_ = std::max(largest_, child.size());
}

// Extrapolates to the largest component, taking the work to finish one as a power of its size. The
// exponent comes from how much the finished size grew while the work grew kLookBack times. In a
// search that will never end, it soon grows large.
double Search::work_left() const {
    constexpr double kLookBack = 8;
    constexpr double kMaxLogRatio = 40;
    const auto now = static_cast<double>(work());
    const auto later = std::partition_point(
        milestones_.begin(), milestones_.end(),
        [&](const Milestone& old) { return static_cast<double>(old.work) * kLookBack <= now; });
    if (frames_.empty() || later == milestones_.begin()) return 0;
    const double size = milestones_.back().size;
    const double log_growth = std::log((size + 1) / std::prev(later)->size);
    const double log_growth_left = std::log(std::max(size + 1, 1.0 * largest_) / size);
    return now *
           std::expm1(std::min(kMaxLogRatio, std::log(kLookBack) * log_growth_left / log_growth));
}

int64_t Search::bytes() const {
    const size_t stacks = frames_.size() * sizeof(Frame) + children_.size() * sizeof(Component);
    return graph_.bytes() + cache_.bytes() + state_.learner().bytes() +
           static_cast<int64_t>(stacks);
}

Graph Search::take() {
    cache_ = Cache();
    graph_.trim();
    return std::move(graph_);
}

void Search::begin_half(Frame& frame) {
    const int32_t variable = frame.decision.variable;
    const auto [lower, upper] = state_.range(variable);
    const int64_t middle = lower + (upper - lower) / 2;
    state_.open_level();
    const bool is_first = frame.halves_begun++ == 0;
    state_.narrow(variable, is_first ? Interval{middle + 1, upper} : Interval{lower, middle});
    ++decisions_;
    expand(frame);
}

// Propagates the current half, and lists the components that it leaves.
void Search::expand(Frame& frame) {
    frame.first_child = frame.next_child = children_.size();
    frame.cache_mark = cache_.mark();
    if (state_.propagate()) {
        frame.product = kZeros;
        frame.settled_end = components_.split(frame.whole, children_);
    } else {
        frame.product = kNoPoint;
        branching_.note_conflict(state_.learner().involved());
    }
}

void Search::multiply(Frame& frame, Part child) {
    frame.product = child == kNoPoint ? kNoPoint : graph_.product(frame.product, child);
    ++frame.next_child;
}

// Makes the half's edge, from its children and a leaf of its settled variables, and undoes its
// decision.
void Search::end_half(Frame& frame) {
    if (frame.product != kNoPoint) {
        for (int32_t place = frame.whole.begin; place < frame.settled_end; ++place) {
            const int32_t variable = components_.variable(place);
            if (variable >= graph_.variables) continue;
            const Interval values = state_.range(variable);
            graph_.add_range(variable, values.lower, values.upper);
        }
        frame.edges[frame.edge_count++] = {frame.product, graph_.close_leaf()};
    } else if (children_.size() > frame.first_child + 1 && state_.learner().has_learned() &&
               fault_ != Fault::kNoDiscarding) {
        // A sibling of the empty component may have been cached with too few points.
        cache_.discard_since(frame.cache_mark);
    }
    children_.resize(frame.first_child);
    if (frames_.size() == 1) return;  // the root has no decision to undo
    components_.undo(frame.mark);
    state_.close_level();
}

// A component with no sampled variable is done as soon as one half has a point.
bool Search::needs_another_half(const Frame& frame) const {
    return frame.halves_begun < 2 && (frame.decision.has_sampled || frame.edge_count == 0);
}

Part Search::union_of_halves(const Frame& frame) {
    if (frame.edge_count == 0) return kNoPoint;
    if (frame.edge_count == 1) return graph_.product(frame.edges[0].left, frame.edges[0].right);
    graph_.edges.insert(graph_.edges.end(), frame.edges.begin(), frame.edges.end());
    return graph_.close_node();
}

bool Search::run(int64_t until, int64_t max_bytes) {
    while (!frames_.empty() && work() < until && bytes() <= max_bytes) {
        Frame& frame = frames_.back();
        if (frame.product != kNoPoint && frame.next_child < children_.size()) {
            const Component child = children_[frame.next_child];
            if (const auto cached = cache_.find(child.key)) {
                multiply(frame, *cached);
            } else {
                const auto decision = branching_.choose(child, components_, frame.decision.cursor);
                begin_half(frames_.emplace_back(Frame{child, decision, components_.mark()}));
            }
            continue;
        }
        end_half(frame);
        if (needs_another_half(frame)) {
            begin_half(frame);
            continue;
        }
        const Part part = union_of_halves(frame);
        const Fingerprint key = frame.whole.key;
        if (milestones_.empty() || frame.whole.size() > milestones_.back().size) {
            milestones_.push_back({work(), frame.whole.size()});
        }
        frames_.pop_back();
        if (!frames_.empty()) {
            cache_.insert(key, part);
            multiply(frames_.back(), part);
        } else if (part != kNoPoint) {
            graph_.roots = {part};
        }
    }
    return frames_.empty();
}

std::optional<bool> has_point(const Rows& rows, const std::vector<Interval>& box, int64_t max_work,
                              int64_t& work) {
    constexpr int64_t kMaxBytes = int64_t{1} << 26;
    const size_t size = rows.upper.size();
    // With no variable sampled, the search stops at the first point.
    Search search(rows, 0, {0, std::vector<uint8_t>(size), std::vector<double>(size)}, box);
    const bool finished = search.run(max_work, kMaxBytes);
    work += search.work();
    if (!finished) return std::nullopt;
    return !search.take().roots.empty();
}

}  // namespace truedraw
