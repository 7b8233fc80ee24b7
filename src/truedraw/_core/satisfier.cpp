#include "satisfier.hpp"

#include <algorithm>
#include <numeric>

namespace truedraw {
namespace {

constexpr int64_t kRestartGap = 100;  // conflicts
constexpr int32_t kNone = -1;

}  // namespace

Satisfier::Satisfier(int32_t variables)
    : learner_(variables),
      phases_(variables),
      earlier_(variables),
      later_(variables),
      stamps_(variables),
      latest_(variables - 1),
      cursor_(latest_) {
    std::iota(earlier_.begin(), earlier_.end(), kNone);
    std::iota(later_.begin(), later_.end(), 1);
    std::iota(stamps_.begin(), stamps_.end(), 0);
}

void Satisfier::add(const std::vector<Lit>& clause) { learner_.add(span_of(clause)); }

// Moves a variable, which must be set, to the latest end of the list.
void Satisfier::bump(int32_t variable) {
    if (variable == latest_) return;
    if (variable == cursor_) cursor_ = later_[variable];
    earlier_[later_[variable]] = earlier_[variable];
    if (earlier_[variable] != kNone) later_[earlier_[variable]] = later_[variable];
    earlier_[variable] = latest_;
    later_[latest_] = variable;
    stamps_[variable] = stamps_[latest_] + 1;
    latest_ = variable;
}

void Satisfier::backtrack(int32_t level) {
    const std::vector<Lit>& trail = learner_.trail();
    for (size_t place = learner_.level_start(level + 1); place < trail.size(); ++place) {
        const int32_t variable = variable_of(trail[place]);
        phases_[variable] = value_of(trail[place]) ? 1 : 0;
        if (cursor_ == kNone || stamps_[variable] > stamps_[cursor_]) cursor_ = variable;
    }
    learner_.backtrack(level);
}

std::optional<Lit> Satisfier::next_decision() {
    for (; cursor_ != kNone && learner_.is_set(cursor_); cursor_ = earlier_[cursor_]) ++work_;
    if (cursor_ == kNone) return std::nullopt;
    return literal(cursor_, value(cursor_));
}

std::optional<bool> Satisfier::solve(const std::vector<Lit>& assumed, int64_t conflicts) {
    std::optional<bool> answer;
    while (!answer && conflicts >= 0) {
        if (!learner_.propagate()) {
            if (!learner_.learn()) return false;  // at level 0
            bumped_ = learner_.involved();
            std::sort(bumped_.begin(), bumped_.end(),
                      [&](int32_t a, int32_t b) { return stamps_[a] < stamps_[b]; });
            for (const int32_t variable : bumped_) bump(variable);
            work_ += 4 * static_cast<int64_t>(bumped_.size());
            --conflicts;
            const bool restarts = conflicts % kRestartGap == 0;
            backtrack(restarts ? 0 : learner_.asserting_level());
            learner_.assert_latest();
        } else if (const size_t level = learner_.level(); level < assumed.size()) {
            // The first levels each take one assumption.
            if (learner_.fails(assumed[level])) answer = false;
            learner_.open_level();
            if (!learner_.is_set(variable_of(assumed[level]))) {
                learner_.assign(assumed[level], Learner::kDecision);
            }
        } else if (const std::optional<Lit> lit = next_decision()) {
            learner_.open_level();
            learner_.assign(*lit, Learner::kDecision);
        } else {
            for (const Lit assigned : learner_.trail())
                phases_[variable_of(assigned)] = value_of(assigned);
            answer = true;
        }
    }
    backtrack(0);
    return answer;
}

}  // namespace truedraw
