#include "matching.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace truedraw {
namespace {

// Each person is one of the screen's choices, with that person's cells as its options.
Screen screen_of(const Places& places, const Rows& rows, const Relaxed& relaxed) {
    Lists<Entry> options;
    Lists<int32_t> choices;
    for (int32_t cell = 0; cell < places.size * places.size; ++cell) {
        if (places.variables.at(cell) >= 0) options.items.push_back({places.variables[cell], 1});
        options.close();
        if (places.shares.at(cell) > 0) choices.items.push_back(cell);
        if ((cell + 1) % places.size == 0) choices.close();
    }
    return {rows, relaxed, options, choices};
}

}  // namespace

Matching::Matching(Places places, const Rows& rows, const Relaxed& relaxed)
    : places_(std::move(places)),
      variables_(rows.variables()),
      screen_(screen_of(places_, rows, relaxed)) {}

// Takes a place from `free`, or gives -1 for a rejection.
inline int32_t Matching::choose(size_t person, std::vector<int32_t>& free, Random& random) const {
    const double* const shares = places_.shares.data() + person * places_.size;
    const double* const shrinks = places_.shrinks.data() + person * places_.size;
    double shrink = 0;
    for (const int32_t place : free) shrink += shrinks[place];
    double height = random.uniform() * std::exp(-shrink);
    for (int32_t& entry : free) {
        height -= shares[entry];
        if (height >= 0) continue;
        const int32_t place = std::exchange(entry, free.back());
        free.pop_back();
        return place;
    }
    return -1;
}

Accepted Matching::accept(int64_t max_proposals, int64_t wanted, Random& random) const {
    constexpr int64_t kChoiceSteps = 24;  // besides one for each free place
    Accepted accepted;
    std::vector<int32_t> free;
    std::vector<int32_t> cells;
    Screen::Draw draw;
    for (; accepted.proposed < max_proposals && accepted.count < wanted; ++accepted.proposed) {
        free.resize(places_.size);
        std::iota(free.begin(), free.end(), 0);
        cells.clear();
        screen_.begin(draw);
        bool alive = screen_.possible();
        for (int32_t person = 0; alive && person < places_.size; ++person) {
            accepted.steps += kChoiceSteps + static_cast<int64_t>(free.size());
            const int32_t place = choose(person, free, random);
            cells.push_back(person * places_.size + place);
            alive = place >= 0 && screen_.take(cells.back(), draw);
        }
        if (!alive || !keep(draw.log_ratio, random)) continue;
        double* const point = accepted.add(variables_);
        for (const int32_t cell : cells) {
            if (places_.variables[cell] >= 0) point[places_.variables[cell]] = 1;
        }
    }
    return accepted;
}

std::vector<int32_t> Matching::complete(std::vector<int32_t> taken, Random& random) const {
    std::vector<int32_t> free(places_.size);
    std::iota(free.begin(), free.end(), 0);
    for (const int32_t place : taken) free.at(place) = -1;
    free.erase(std::remove(free.begin(), free.end(), -1), free.end());
    while (!free.empty()) {
        taken.push_back(choose(taken.size(), free, random));
        if (taken.back() < 0) return {};
    }
    return taken;
}

}  // namespace truedraw
