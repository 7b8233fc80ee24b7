#include "domain_search.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace truedraw {
namespace {

constexpr int64_t kDecisionWork = 40;
constexpr int64_t kCandidateWork = 4;
constexpr int64_t kComputeWork = 4;
constexpr int64_t kSetUpWork = 40;  // for each term
constexpr int64_t kFirstRestartFailures = 64;
constexpr double kRestartGrowth = 1.3;
constexpr int64_t kMaxListedValues = 64;  // up to this many are tried one by one; more are halved
constexpr size_t kMaxSuspects = 256;

// Marks the nodes to propagate: choices, constraints, implied constraints and the required node.
std::vector<uint8_t> needed(const Network& network,
                            const std::optional<DomainSearch::Requirement>& requirement) {
    std::vector<uint8_t> nodes = network.is_constraint;
    for (int32_t node = 0; node < network.size(); ++node) {
        nodes[node] |= network.is_choice(node) || network.is_implied[node];
    }
    if (requirement) nodes.at(requirement->node) = 1;
    return nodes;
}

// Whether the node is a sum of three or more literals, of which exactly one must hold.
bool needs_one_literal(const Network& network, const Domains& domains, int32_t node) {
    const Span<Literal> literals = network.literals[node];
    const auto counts = [](const Literal& term) { return term.coefficient == 1; };
    return literals.size() > 2 && network.arguments[node].empty() &&
           std::all_of(literals.begin(), literals.end(), counts) && domains.fixed(node) &&
           domains.lower(node) == network.parameters[node][0] + 1;
}

}  // namespace

DomainSearch::DomainSearch(const Network& network, std::optional<Requirement> requirement,
                           std::optional<Seed> seed, std::vector<int64_t> hints)
    : network_(network),
      readers_(network, needed(network, requirement)),
      domains_(network, readers_),
      filters_(network, readers_, domains_),
      hints_(std::move(hints)),
      values_(network.size()),
      branches_on_values_(network.size()),
      failures_(network.size(), 1),
      failures_left_(kFirstRestartFailures) {
    if (seed) random_.emplace(*seed);
    for (int32_t node = 0; node < network.size(); ++node) {
        domains_.work += kSetUpWork * (1 + network.terms(node));
        if (!readers_.live()[node]) {
            unsearched_.push_back(node);
            continue;
        }
        domains_.wake(node);
        const Operation operation = network.operations[node];
        // A computed node is a function of the choices, so branching on it repeats no solution.
        branches_on_values_[node] = network.is_choice(node) || operation == Operation::kMember ||
                                    (readers_.has_literals(node) && operation != Operation::kSum);
        if (network.is_constraint[node]) blame(node);
    }
    is_alive_ = !requirement || domains_.narrow(requirement->node, requirement->within.lower,
                                                requirement->within.upper);
    is_alive_ = is_alive_ && propagate();
    for (int32_t node = 0; node < network.size(); ++node) {
        if (branches_on_values_[node] ||
            (readers_.live()[node] && needs_one_literal(network, domains_, node))) {
            candidates_.push_back(node);
        }
    }
    open_candidates_ = candidates_.size();
}

DomainSearch::Outcome DomainSearch::next(int64_t until) {
    while (work() < until) {
        if (!is_alive_) {
            progress_ += std::exchange(share_, 0);
            if (decisions_.empty()) return Outcome::kExhausted;
            is_alive_ = backtrack();
        } else if (!has_found_ && failures_left_ < 0) {
            restart();
        } else if (const std::optional<int32_t> node = choose_candidate()) {
            is_alive_ = descend(*node);
        } else {
            complete();
            return Outcome::kFound;
        }
    }
    return Outcome::kPaused;
}

bool DomainSearch::propagate() {
    while (const std::optional<int32_t> node = domains_.next_awake()) {
        if (filters_.filter(*node)) continue;
        blame(*node);
        --failures_left_;
        domains_.end_round();
        return false;
    }
    domains_.end_round();
    return true;
}

// Counts a failure against the node, and a share of one against its ancestors, as far as the
// nearest that have values to branch on.
void DomainSearch::blame(int32_t failed) {
    suspects_.assign(1, failed);
    const double share = 1 / static_cast<double>(1 + network_.terms(failed));
    for (size_t next = 0; next < suspects_.size(); ++next) {
        const int32_t node = suspects_[next];
        failures_[node] += next == 0 ? 1 : share;
        if ((next > 0 && branches_on_values_[node]) || suspects_.size() > kMaxSuspects) continue;
        for (const Entry& term : network_.arguments[node]) suspects_.push_back(term.index);
        for (const Literal& term : network_.literals[node]) suspects_.push_back(term.node);
    }
    domains_.work += kCandidateWork * static_cast<int64_t>(suspects_.size());
}

// Nothing if no candidate is open, which means that the domains are a solution.
std::optional<int32_t> DomainSearch::choose_candidate() {
    // The last-conflict heuristic: stay with a candidate that has just failed.
    if (last_failed_ && count_options(*last_failed_) > 1) return last_failed_;
    domains_.work += kCandidateWork * static_cast<int64_t>(open_candidates_);
    std::optional<int32_t> best;
    double best_score = 0;
    for (size_t at = 0; at < open_candidates_; ++at) {
        const int32_t node = candidates_[at];
        // Counting a sum's literals is slow, so skip one that would lose even with only two.
        if (best && !branches_on_values_[node] && 2 / failures_[node] > best_score) continue;
        const int64_t options = count_options(node);
        if (options < 2) {
            // Close it, and look at this position again.
            std::swap(candidates_[at--], candidates_[--open_candidates_]);
            continue;
        }
        const double score = static_cast<double>(options) / failures_[node];
        if (!best || score < best_score || (score == best_score && node < *best)) {
            best = node;
            best_score = score;
        }
    }
    return best;
}

int64_t DomainSearch::count_options(int32_t candidate) {
    if (branches_on_values_[candidate]) return domains_.size(candidate);
    const Span<Literal> literals = network_.literals[candidate];
    domains_.work += literals.size();
    return std::count_if(literals.begin(), literals.end(),
                         [this](const Literal& term) { return is_open(term); });
}

bool DomainSearch::is_open(const Literal& literal) const {
    return !domains_.fixed(literal.node) && domains_.contains(literal.node, literal.value);
}

// The values to try first. `Domains::remove` must be able to take them out again, so they are an
// interval at one end of the domain, or one value of a narrow domain.
Interval DomainSearch::choose_values(int32_t node) {
    const int64_t lower = domains_.lower(node);
    const int64_t upper = domains_.upper(node);
    int64_t wanted = lower;
    if (follows_hints()) {
        wanted = std::clamp(hints_[node], lower, upper);
    } else if (random_ && restarts_ % 3 != 2) {  // the least values suit schedules
        wanted += static_cast<int64_t>(random_->below(upper - lower + 1));
    } else if (!random_ && domains_.size(node) > kMaxListedValues) {
        return {lower, lower + (upper - lower) / 2};
    }
    wanted = domains_.at_least(node, wanted);
    if (domains_.is_narrow(node)) return {wanted, wanted};
    const int64_t middle = lower + (upper - lower) / 2;
    return wanted <= middle ? Interval{lower, middle} : Interval{middle + 1, upper};
}

// An open literal of the sum: a hinted one if any, and otherwise the first from a random start.
const Literal& DomainSearch::choose_literal(int32_t sum) {
    const Span<Literal> literals = network_.literals[sum];
    const int64_t first = random_ ? random_->pick(static_cast<uint32_t>(literals.size())) : 0;
    const Literal* chosen = nullptr;
    for (int64_t at = first; at < first + literals.size(); ++at) {
        const Literal& literal = literals[at % literals.size()];
        const bool is_hinted = follows_hints() && hints_[literal.node] == literal.value;
        if (is_open(literal) && (!chosen || is_hinted)) chosen = &literal;
    }
    return *chosen;
}

// Makes a decision on the candidate, and propagates. False on a failure.
bool DomainSearch::descend(int32_t candidate) {
    domains_.work += kDecisionWork;
    const auto options = static_cast<double>(count_options(candidate));
    int32_t node = candidate;
    Interval tried{};
    if (branches_on_values_[candidate]) {
        tried = choose_values(node);
    } else {
        const Literal& literal = choose_literal(candidate);
        node = literal.node;
        tried = {literal.value, literal.value};
    }
    const size_t mark = domains_.mark();
    domains_.narrow(node, tried.lower, tried.upper);
    const double inside = static_cast<double>(domains_.size(node)) / options;
    decisions_.push_back({node, tried, mark, open_candidates_, share_ * (1 - inside)});
    share_ *= inside;
    const bool holds = propagate();
    last_failed_ = holds ? std::nullopt : std::optional(candidate);
    return holds;
}

// Undoes the last decision, rules out the values that it tried, and propagates.
bool DomainSearch::backtrack() {
    const Decision last = decisions_.back();
    decisions_.pop_back();
    domains_.undo(last.mark);
    domains_.work += kDecisionWork;
    open_candidates_ = last.open_candidates;
    share_ = last.other_share;
    domains_.remove(last.node, last.tried.lower, last.tried.upper);
    return propagate();
}

// What has been ruled out before the first decision stays so.
void DomainSearch::restart() {
    if (!decisions_.empty()) domains_.undo(decisions_.front().mark);
    decisions_.clear();
    open_candidates_ = candidates_.size();
    share_ = 1;
    progress_ = 0;
    ++restarts_;
    failures_left_ =
        static_cast<int64_t>(kFirstRestartFailures * std::pow(kRestartGrowth, restarts_));
}

// Records the solution in `values_`.
void DomainSearch::complete() {
    for (int32_t node = 0; node < network_.size(); ++node) values_[node] = domains_.lower(node);
    network_.fill(unsearched_, values_.data());
    domains_.work += network_.size();
    for (const int32_t node : unsearched_) domains_.work += kComputeWork * network_.terms(node);
    has_found_ = true;
    is_alive_ = false;
}

Enumeration::Enumeration(const Network& network)
    : search_(network), graph_(static_cast<int32_t>(network.outputs.size())) {}

bool Enumeration::run(int64_t until, int64_t max_bytes) {
    constexpr int64_t kWideValueWork = 40;
    while (work() < until && bytes() <= max_bytes) {
        const auto outcome = search_.next(until - leaf_work_);
        if (outcome != DomainSearch::Outcome::kFound) {
            return outcome == DomainSearch::Outcome::kExhausted;
        }
        for (int32_t variable = 0; variable < graph_.variables; ++variable) {
            const int64_t value = search_.values()[search_.network().outputs[variable]];
            graph_.add_range(variable, value, value);
            leaf_work_ += value > 1 ? kWideValueWork : kComputeWork;
        }
        solutions_.push_back(graph_.close_leaf());
    }
    return false;
}

double Enumeration::work_left() const {
    constexpr double kMinProgress = 1e-18;
    const double done = std::clamp(search_.progress(), kMinProgress, 1.0);
    return static_cast<double>(work()) * (1 - done) / done;
}

int64_t Enumeration::bytes() const {
    const auto edges = static_cast<int64_t>(solutions_.size() * (sizeof(Part) + sizeof(Edge)));
    return search_.bytes() + graph_.bytes() + edges;
}

// The union is a tree, so that no node has more than a few edges.
Graph Enumeration::take() {
    constexpr size_t kMaxEdges = 32;
    std::vector<Part> parts = std::move(solutions_);
    while (parts.size() > 1) {
        std::vector<Part> unions;
        for (size_t at = 0; at < parts.size(); ++at) {
            graph_.edges.push_back({parts[at], kZeros});
            if ((at + 1) % kMaxEdges == 0 || at + 1 == parts.size()) {
                unions.push_back(graph_.close_node());
            }
        }
        parts = std::move(unions);
    }
    graph_.roots = std::move(parts);
    return std::move(graph_);
}

}  // namespace truedraw
