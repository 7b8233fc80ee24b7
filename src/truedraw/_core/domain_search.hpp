// Depth-first search for the solutions of a network, each of which it meets once.
//
// It branches on the node with the fewest values for its share of the failures so far (Boussemart
// and others, 2004), or on the literals of a sum that needs one of them, if those are fewer still.
// It starts again now and then until it has found a first solution.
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

    // Solutions must also meet the `requirement`. With a seed it tries values at random, and
    // before those any `hints`, which has a value for every node.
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
    // A node is held to an interval, and later kept out of it.
    struct Decision {
        int32_t node;
        Interval tried;
        size_t mark;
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
    std::vector<uint8_t> branches_on_values_;
    std::vector<double> failures_;
    std::vector<int32_t> suspects_;
    std::optional<int32_t> last_failed_;

    std::vector<Decision> decisions_;
    bool is_alive_ = false;  // whether the present branch may hold a new solution
    bool has_found_ = false;
    double share_ = 1;
    double progress_ = 0;
    int64_t restarts_ = 0;
    int64_t failures_left_;
};

// Compiles a network by listing its solutions, a leaf each.
class Enumeration : public Compilation {
  public:
    explicit Enumeration(const Network& network);

    bool run(int64_t until, int64_t room) override;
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
