// The interface of compilers, which build the graph of a program's points a little at a time.
#pragma once

#include <cstdint>
#include <optional>

#include "graph.hpp"

namespace truedraw {

// Its state depends on the work done alone, however that was divided among calls.
class Compilation {
  public:
    Compilation() = default;
    Compilation(const Compilation&) = delete;
    Compilation& operator=(const Compilation&) = delete;
    virtual ~Compilation() = default;

    // Goes on until `work()` reaches `until`, or `bytes()` passes `max_bytes`. True once finished.
    virtual bool run(int64_t until, int64_t max_bytes) = 0;
    virtual int64_t work() const = 0;
    // A guess at the work still to do, or 0 if there is no telling.
    virtual double work_left() const { return 0; }
    virtual int64_t bytes() const = 0;
    // Hands the finished graph over.
    virtual Graph take() = 0;
    // Hands over the graph so far, if that frees memory: see `Graph::cut`. Only sums can use it.
    virtual std::optional<Graph> cut() { return std::nullopt; }
};

}  // namespace truedraw
