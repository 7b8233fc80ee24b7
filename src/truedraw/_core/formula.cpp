#include "formula.hpp"

#include <algorithm>
#include <utility>

namespace truedraw {
namespace {

constexpr size_t kMaxCompared = 1000;  // clauses that one is tried on, for subsumption
constexpr size_t kUsualUses = 8;       // room reserved in a literal's list
constexpr int64_t kCopyWork = 16;  // for each literal: its bytes, so that work bounds memory too

}  // namespace

Formula::Formula(const Lists<Lit>& clauses, int32_t variables, int64_t work)
    : work_left(work),
      values_(2 * static_cast<size_t>(variables)),
      uses_(values_.size()),
      is_touched_(variables),
      marks_(values_.size()) {
    for (int32_t k = 0; k < clauses.size(); ++k) add(clauses[k]);
    propagate();
}

const std::vector<int32_t>& Formula::uses(Lit lit) {
    std::vector<int32_t>& list = uses_[lit];
    work_left -= static_cast<int64_t>(list.size());
    const auto is_gone = [&](int32_t k) { return clauses_[k].size == 0; };
    list.erase(std::remove_if(list.begin(), list.end(), is_gone), list.end());
    return list;
}

Lists<Lit> Formula::clauses() const {
    Lists<Lit> all;
    for (int32_t k = 0; k < count(); ++k) {
        if (clauses_[k].size > 0) all.append(literals(k));
    }
    return all;
}

void Formula::add(Span<Lit> clause) {
    if (std::any_of(clause.begin(), clause.end(), [&](Lit lit) { return holds(lit); })) return;
    Stored stored{static_cast<int64_t>(arena_.size()), 0, 0, 0};
    for (const Lit lit : clause) {
        if (values_[lit] < 0) continue;
        arena_.push_back(lit);
        ++stored.size;
        stored.signature |= uint32_t{1} << (variable_of(lit) % 32);
    }
    if (stored.size == 0) throw Infeasible();
    if (stored.size == 1) return set(arena_.back());
    const int32_t k = count();
    fresh_.push_back(k);
    clauses_.push_back(stored);
    for (const Lit lit : literals(k)) {
        uses_[lit].reserve(kUsualUses);
        uses_[lit].push_back(k);
    }
}

void Formula::remove(int32_t k) {
    for (const Lit lit : literals(k)) {
        if (!std::exchange(is_touched_[variable_of(lit)], 1)) touched_.push_back(variable_of(lit));
    }
    clauses_[k].size = 0;
}

void Formula::strengthen(int32_t k, Lit needless) {
    work_left -= kCopyWork * clauses_[k].size;
    shorter_.assign(literals(k).begin(), literals(k).end());
    shorter_.erase(std::find(shorter_.begin(), shorter_.end(), needless));
    remove(k);
    add(shorter_);
}

void Formula::set(Lit lit) {
    if (values_[lit] < 0) throw Infeasible();
    if (holds(lit)) return;
    values_[lit] = 1;
    values_[negated(lit)] = -1;
    units_.push_back(lit);
}

// A clause is rewritten only once: when it has become a unit, or else after the last unit.
void Formula::propagate() {
    std::vector<std::pair<int32_t, Lit>> shortened;
    while (!units_.empty()) {
        const Lit lit = units_.back();
        units_.pop_back();
        for (const int32_t k : uses_[lit]) remove(k);
        for (const int32_t k : uses_[negated(lit)]) {
            if (clauses_[k].size == 0) continue;
            const int32_t failed = ++clauses_[k].failed;
            if (failed + 1 == clauses_[k].size) {
                strengthen(k, negated(lit));
            } else if (failed == 1) {
                shortened.emplace_back(k, negated(lit));
            }
        }
    }
    for (const auto& [k, needless] : shortened) {
        if (clauses_[k].size > 0) strengthen(k, needless);
    }
}

std::vector<int32_t> Formula::take_touched() {
    for (const int32_t variable : touched_) is_touched_[variable] = 0;
    return std::exchange(touched_, {});
}

void Formula::subsume() {
    while (!fresh_.empty() && work_left > 0) {
        for (const int32_t k : std::exchange(fresh_, {})) {
            if (clauses_[k].size > 0 && work_left > 0) subsume_by(k);
            propagate();
        }
    }
}

// Removes each clause that has all the literals of clause k. One that has all but one, and the
// opposite of that one, loses the opposite. Either kind has k's rarest variable.
void Formula::subsume_by(int32_t k) {
    const auto occurrences = [&](Lit lit) {
        return uses_[lit].size() + uses_[negated(lit)].size();
    };
    const Stored subsumer = clauses_[k];
    Lit rarest = literals(k)[0];
    for (const Lit lit : literals(k))
        rarest = occurrences(lit) < occurrences(rarest) ? lit : rarest;
    if (occurrences(rarest) > kMaxCompared) return;
    work_left -= static_cast<int64_t>(occurrences(rarest));
    for (const Lit lit : literals(k)) marks_[lit] = 1;
    for (const Lit shared : {rarest, negated(rarest)}) {
        // The list may grow on the way.
        for (size_t at = 0, end = uses_[shared].size(); at < end; ++at) {
            const int32_t other = uses_[shared][at];
            const Stored& stored = clauses_[other];
            if (other == k || stored.size < subsumer.size ||
                (subsumer.signature & ~stored.signature)) {
                continue;
            }
            work_left -= stored.size / 4;
            int32_t same = 0;
            Lit opposite = -1;
            for (const Lit lit : literals(other)) {
                same += marks_[lit];
                if (marks_[negated(lit)]) opposite = lit;
            }
            if (same == subsumer.size) remove(other);
            if (same == subsumer.size - 1 && opposite >= 0) strengthen(other, opposite);
        }
    }
    for (const Lit lit : literals(k)) marks_[lit] = 0;
}

}  // namespace truedraw
