// The base of the Markov chains. Each walks over points that may break constraints, at a penalty
// that grows with their total violation. Samples are taken only where that is 0.
#pragma once

#include <algorithm>
#include <cstdint>
#include <stdexcept>
#include <utility>
#include <vector>

namespace truedraw {

struct Penalties {
    std::vector<double> table;  // by total violation, from 0
    double tail_slope;          // past the end of the table

    double of(int64_t violation) const {
        const auto last = static_cast<int64_t>(table.size()) - 1;
        if (violation <= last) return table[violation];
        return table[last] + tail_slope * static_cast<double>(violation - last);
    }
};

// ln weight = a fixed part + blend * potential, where the *potential* is the rest of the log weight
// less the penalty. The *blend* is an inverse temperature, and is 1 for sampling.
class MarkovChain {
  public:
    explicit MarkovChain(Penalties penalties)
        : penalties_(std::move(penalties)), histogram_(penalties_.table.size() + 1) {
        if (penalties_.table.empty()) throw std::invalid_argument("no penalties");
    }
    MarkovChain(const MarkovChain&) = delete;
    MarkovChain& operator=(const MarkovChain&) = delete;
    virtual ~MarkovChain() = default;

    // Appends the point at every `spacing`-th step that ends with no violation, the first after
    // `wait` of them, until there are `count` or `budget` is spent. Returns what is left to wait.
    // Rejected moves count as steps: that is what makes the points follow the target.
    int64_t watch(int64_t wait, int64_t spacing, int64_t count, int64_t budget,
                  std::vector<int64_t>& points) {
        const int64_t stop = work_ + budget;
        const auto last_level = static_cast<int64_t>(histogram_.size()) - 1;
        while (count > 0 && work_ < stop) {
            ++steps_;
            const int64_t level = step(1);
            ++histogram_[std::min(level, last_level)];
            if (level == 0 && --wait == 0) {
                const std::vector<int64_t>& now = point();
                points.insert(points.end(), now.begin(), now.end());
                work_ += static_cast<int64_t>(now.size());
                wait = spacing;
                --count;
            }
        }
        return wait;
    }

    // Makes `steps` steps at each blend, and returns the potential before each blend was taken up.
    std::vector<double> anneal(const std::vector<double>& blends, int64_t steps,
                               bool until_feasible) {
        std::vector<double> potentials;
        for (const double blend : blends) {
            potentials.push_back(unpenalised_ - penalties_.of(total_violation()));
            for (int64_t done = 0; done < steps; ++done) {
                if (until_feasible && total_violation() == 0) return potentials;
                ++steps_;
                step(blend);
            }
        }
        return potentials;
    }

    virtual const std::vector<int64_t>& point() = 0;
    virtual int64_t total_violation() const = 0;
    int64_t work() const { return work_; }
    int64_t steps() const { return steps_; }
    int64_t accepted() const { return accepted_; }
    // How many steps of `watch` ended at each total violation. The last entry counts all that are
    // past the table of penalties.
    const std::vector<int64_t>& histogram() const { return histogram_; }

  protected:
    // Makes one step, and returns the total violation after it.
    virtual int64_t step(double blend) = 0;

    Penalties penalties_;
    double unpenalised_ = 0;  // the potential without its penalty
    int64_t work_ = 0;
    int64_t accepted_ = 0;

  private:
    int64_t steps_ = 0;
    std::vector<int64_t> histogram_;
};

}  // namespace truedraw
