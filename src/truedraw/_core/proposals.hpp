// What the envelopes' kernels share: the result of `accept`, and the test of rejection sampling.
#pragma once

#include <cstdint>
#include <vector>

#include "random.hpp"

namespace truedraw {

struct Accepted {
    std::vector<double> points;  // one after another, in the order proposed
    std::vector<int64_t> boxes;  // that the points came from, if the envelope has boxes
    int64_t count = 0;
    int64_t proposed = 0;
    int64_t steps = 0;  // the work done

    // Makes room for one more point, all zeros.
    double* add(int32_t variables) {
        points.resize(points.size() + variables);
        return points.data() + count++ * variables;
    }
};

// True with chance exp(excess), where `log_ratio` is ln(target / envelope) at the proposal.
inline bool keep(double log_ratio, Random& random) {
    return log_ratio >= 0 || random.exponential() >= -log_ratio;
}

}  // namespace truedraw
