// Depth-first search for the solutions of a network, each of which it meets once.
//
// It branches on the node with the fewest values for its share of the failures so far (dom/wdeg:
// Boussemart and others, 2004). A sum in which exactly one literal must hold competes too, with its
// open literals as its values. Restarts come at growing intervals, until the first solution.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "compilation.hpp"
#include "domains.hpp"
#include "filters.hpp"
#include "network.hpp"
#include "random.hpp"

namespace truedraw {

class DomainSearch {
  public:
    enum class Outcome { kFound, kExhausted, kPaused };

    struct Requirement {
        int32_t node;
        Interval within;
    };

    // Solutions must also meet the `requirement`. With a seed it tries values at random. `hints`,
    // if given, has a value to try first for every node.
    explicit DomainSearch(const Network& network, std::optional<Requirement> requirement = {},
                          std::optional<Seed> seed = {}, std::vector<int64_t> hints = {});
    DomainSearch(const DomainSearch&) = delete;
    DomainSearch& operator=(const DomainSearch&) = delete;

    // Goes on to the next solution, or until `work()` reaches `until`.
    Outcome next(int64_t until);
    // Of every node, at the solution just found.
    const std::vector<int64_t>& values() const { return values_; }
    const Network& network() const { return network_; }
    int64_t work() const { return domains_.work; }
    // A guess at the share of the search that is done.
    double progress() const { return progress_; }
    int64_t bytes() const { return domains_.bytes(); }

  private:
    // A node is held to the interval `tried`, and on backtracking is kept out of it.
    struct Decision {
        int32_t node;
        Interval tried;
        size_t mark;  // of `domains_`, before the decision
        size_t open_candidates;
        double other_share;  // of the search, that lies outside the interval
    };

    bool propagate();
    void blame(int32_t failed);
    std::optional<int32_t> choose_candidate();
    int64_t count_options(int32_t candidate);
    bool is_open(const Literal& literal) const;
    Interval choose_values(int32_t node);
    const Literal& choose_literal(int32_t sum);
    // With a seed, restarts cycle through three ways to pick values: hints, at random, and lowest.
    bool follows_hints() const { return !hints_.empty() && restarts_ % 3 == 0; }
    bool descend(int32_t candidate);
    bool backtrack();
    void restart();
    void complete();

    const Network& network_;
    Readers readers_;
    Domains domains_;
    Filters filters_;
    std::optional<Random> random_;
    std::vector<int64_t> hints_;
    std::vector<int32_t> unsearched_;  // computed nodes that no constraint needs
    std::vector<int64_t> values_;

    std::vector<int32_t> candidates_;  // to branch on, the open ones first
    size_t open_candidates_ = 0;
    std::vector<uint8_t> branches_on_values_;  // by node; other candidates branch on literals
    std::vector<double> failures_;             // by node: its weight in dom/wdeg
    std::vector<int32_t> suspects_;            // the queue of `blame`
    std::optional<int32_t> last_failed_;       // the candidate whose decision has just failed

    std::vector<Decision> decisions_;
    bool is_alive_ = false;  // whether the present branch may hold a new solution
    bool has_found_ = false;
    double share_ = 1;  // of the search, that lies in the present branch
    double progress_ = 0;
    int64_t restarts_ = 0;
    int64_t failures_left_;  // before the next restart
};

// Compiles a network by listing its solutions, a leaf each.
class Enumeration : public Compilation {
  public:
    explicit Enumeration(const Network& network);

    bool run(int64_t until, int64_t max_bytes) override;
    int64_t work() const override { return search_.work() + leaf_work_; }
    double work_left() const override;
    int64_t bytes() const override;
    Graph take() override;

  private:
    DomainSearch search_;
    Graph graph_;
    std::vector<Part> solutions_;
    int64_t leaf_work_ = 0;
};

}  // namespace truedraw
