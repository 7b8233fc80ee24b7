// What every envelope's kernel is asked, and answers.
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

// True with chance exp(excess), which is the target's weight over the envelope's.
inline bool keep(double excess, Random& random) {
    return excess >= 0 || random.exponential() >= -excess;
}

}  // namespace truedraw
