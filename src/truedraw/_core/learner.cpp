#include "learner.hpp"

#include <algorithm>
#include <limits>
#include <stdexcept>
#include <utility>

namespace truedraw {
namespace {

// A clause's glue is the number of levels in it (Audemard and Simon, 2009). Given ones have 0.
constexpr int32_t kLastingGlue = 2;
constexpr int32_t kUnused = 1 << 20;      // added to the glue of a clause that no conflict has used
constexpr int64_t kForgettingGap = 4000;  // conflicts
constexpr size_t kMostRecent = 8;
constexpr size_t kMostUnits = 256;      // since each is asserted anew at every level
constexpr int64_t kScannedInAStep = 8;  // false literals
constexpr int32_t kDeepest = 20;
constexpr uint8_t kInClause = 1;
constexpr uint8_t kNotImplied = 2;

}  // namespace

Learner::Learner(int32_t variables, Explain explain)
    : explain_(std::move(explain)),
      values_(2 * static_cast<size_t>(variables)),
      causes_(variables),
      watches_(values_.size()),
      next_forgetting_(kForgettingGap),
      is_involved_(variables) {}

int64_t Learner::bytes() const { return static_cast<int64_t>(3 * sizeof(int32_t) * arena_.size()); }

Learner::Reason Learner::add(Span<Lit> clause) {
    scratch_.clear();
    for (const Lit lit : clause) {
        if (holds(lit)) return kDecision;
        if (!fails(lit)) scratch_.push_back(lit);
    }
    work_ += 2 * clause.size();
    if (scratch_.size() > 1) return store(scratch_, 0);
    if (scratch_.empty()) {
        is_alive_ = false;
    } else {
        assign(scratch_[0], kDecision);
    }
    return kDecision;
}

void Learner::drop(int32_t clause) {
    const auto is_own = [clause](const Watch& each) {
        return each.clause == clause || each.clause == ~clause;
    };
    for (const Lit lit : {literals_of(clause)[0], literals_of(clause)[1]}) {
        std::vector<Watch>& own = watches_[lit];
        work_ += static_cast<int64_t>(own.size());
        own.erase(std::find_if(own.begin(), own.end(), is_own));
    }
}

int32_t Learner::store(const std::vector<Lit>& literals, int32_t glue) {
    if (arena_.size() + literals.size() + 2 > std::numeric_limits<int32_t>::max()) {
        throw std::length_error("clauses");
    }
    const auto clause = static_cast<int32_t>(arena_.size());
    arena_.insert(arena_.end(), {static_cast<int32_t>(literals.size()), glue});
    arena_.insert(arena_.end(), literals.begin(), literals.end());
    watch(clause);
    return clause;
}

void Learner::watch(int32_t clause) {
    if (size_of(clause) < 2) return;
    const Lit* const literals = literals_of(clause);
    const int32_t name = size_of(clause) == 2 ? ~clause : clause;
    watches_[literals[0]].push_back({literals[1], name});
    watches_[literals[1]].push_back({literals[0], name});
}

void Learner::assign(Lit lit, Reason reason) {
    values_[lit] = 1;
    values_[negated(lit)] = -1;
    causes_[variable_of(lit)] = {reason, level(), static_cast<int32_t>(trail_.size())};
    trail_.push_back(lit);
}

inline bool Learner::visit_watches(Lit falsified) {
    std::vector<Watch>& watches = watches_[falsified];
    Watch* kept = watches.data();
    const Watch* next = kept;
    const Watch* const end = next + watches.size();
    work_ += 1 + static_cast<int64_t>(watches.size());
    bool is_consistent = true;
    while (next != end && is_consistent) {
        Watch own = *next++;
        if (own.clause >= 0 && !holds(own.blocker)) {
            ++work_;
            Lit* const literals = literals_of(own.clause);
            own.blocker = literals[0] ^ literals[1] ^ falsified;
            Lit* const last = literals + size_of(own.clause);
            Lit* other = holds(own.blocker) ? last : literals + 2;
            const Lit* const first = other;
            while (other != last && fails(*other)) ++other;
            work_ += (other - first) / kScannedInAStep;
            if (other != last) {
                literals[0] = own.blocker;
                literals[1] = std::exchange(*other, falsified);
                watches_[literals[1]].push_back(own);
                continue;
            }
        }
        *kept++ = own;
        if (holds(own.blocker)) continue;
        const int32_t clause = own.clause < 0 ? ~own.clause : own.clause;
        if (fails(own.blocker)) {
            conflict_ = clause;
            is_consistent = false;
        } else {
            assign(own.blocker, clause);
        }
    }
    kept = std::copy(next, end, kept);
    watches.resize(kept - watches.data());
    return is_consistent;
}

bool Learner::propagate() {
    while (is_alive_ && propagated_ < trail_.size()) {
        if (visit_watches(negated(trail_[propagated_++]))) continue;
        is_alive_ = level() > 0;
        return false;
    }
    return is_alive_;
}

void Learner::backtrack(int32_t level) {
    if (level >= this->level()) return;
    for (const size_t start = level_starts_[level]; trail_.size() > start; trail_.pop_back()) {
        values_[trail_.back()] = values_[negated(trail_.back())] = 0;
    }
    level_starts_.resize(level);
    propagated_ = std::min(propagated_, trail_.size());
    const auto has_lapsed = [level](const Asserting& each) { return each.level > level; };
    recent_.erase(std::remove_if(recent_.begin(), recent_.end(), has_lapsed), recent_.end());
    if (conflicts_ >= next_forgetting_) forget_half();
}

bool Learner::antecedents(Reason reason, Lit implied, std::vector<Lit>& literals) {
    literals.clear();
    if (reason < 0) return reason != kDecision && explain_(-2 - reason, implied, literals);
    glue_of(reason) %= kUnused;
    const Lit* const own = literals_of(reason);
    std::remove_copy(own, own + size_of(reason), std::back_inserter(literals), implied);
    return true;
}

bool Learner::learn() {
    involved_.clear();
    if (!is_alive_ || level() == 0) return false;
    learned_.assign(1, kConflict);
    Reason reason = conflict_;
    Lit implied = kConflict;
    size_t place = trail_.size();
    int32_t open = 0;  // literals of this level that are yet to be resolved
    bool is_explained = false;
    while (antecedents(reason, implied, scratch_)) {
        work_ += 2 * static_cast<int64_t>(scratch_.size());
        for (const Lit lit : scratch_) {
            const int32_t variable = variable_of(lit);
            if (is_involved_[variable] || causes_[variable].level == 0) continue;
            is_involved_[variable] = kInClause;
            involved_.push_back(variable);
            if (causes_[variable].level == level()) {
                ++open;
            } else {
                learned_.push_back(lit);
            }
        }
        if (open == 0) break;
        while (!is_involved_[variable_of(trail_[--place])]) {
        }
        implied = trail_[place];
        reason = causes_[variable_of(implied)].reason;
        is_explained = --open == 0;
        if (is_explained) break;
    }
    if (is_explained) {
        learned_[0] = negated(implied);
        const auto is_needless = [&](Lit lit) { return is_implied_by_learned(lit, 0); };
        learned_.erase(std::remove_if(learned_.begin() + 1, learned_.end(), is_needless),
                       learned_.end());
        keep_learned();
    }
    for (const int32_t variable : involved_) is_involved_[variable] = 0;
    for (const int32_t variable : marked_) is_involved_[variable] = 0;
    marked_.clear();
    return is_explained;
}

// Whether the false literal is made false by others of the learned clause, through clauses.
bool Learner::is_implied_by_learned(Lit lit, int32_t depth) {
    const Reason reason = causes_[variable_of(lit)].reason;
    if (reason < 0 || depth > kDeepest) return false;
    work_ += size_of(reason);
    const Lit* const own = literals_of(reason);
    return std::all_of(own, own + size_of(reason), [&](Lit other) {
        const int32_t variable = variable_of(other);
        if (variable == variable_of(lit) || causes_[variable].level == 0) return true;
        if (!is_involved_[variable]) {
            is_involved_[variable] =
                is_implied_by_learned(other, depth + 1) ? kInClause : kNotImplied;
            marked_.push_back(variable);
        }
        return is_involved_[variable] == kInClause;
    });
}

void Learner::keep_learned() {
    const auto level_of = [&](Lit lit) { return causes_[variable_of(lit)].level; };
    std::sort(learned_.begin() + 1, learned_.end(), [&](Lit a, Lit b) {
        return causes_[variable_of(a)].place > causes_[variable_of(b)].place;
    });
    int32_t glue = 1;
    for (size_t k = 1; k < learned_.size(); ++k) {
        glue += level_of(learned_[k]) != level_of(learned_[k - 1]) ? 1 : 0;
    }
    const int32_t level = learned_.size() > 1 ? level_of(learned_[1]) : 0;
    if (recent_.size() == kMostRecent) recent_.erase(recent_.begin());
    recent_.push_back({learned_[0], store(learned_, glue), level});
    if (level == 0) {
        if (units_.size() == kMostUnits) units_.erase(units_.begin());
        units_.push_back(recent_.back());
    }
    ++conflicts_;
}

void Learner::assert_latest() {
    if (!recent_.empty()) assign(recent_.back().lit, recent_.back().clause);
    recent_.clear();
    units_.clear();
}

bool Learner::assert_learned() {
    for (const std::vector<Asserting>* list : {&units_, &recent_}) {
        work_ += static_cast<int64_t>(list->size());
        for (const Asserting& each : *list) {
            if (fails(each.lit)) {
                conflict_ = each.clause;
                return false;
            }
            if (!holds(each.lit)) assign(each.lit, each.clause);
        }
    }
    return true;
}

// Drops the worse half of the learned clauses that are neither reasons nor asserting.
void Learner::forget_half() {
    next_forgetting_ = conflicts_ + kForgettingGap + conflicts_ / 50;
    const auto end = static_cast<int32_t>(arena_.size());
    std::vector<int32_t> glues;
    for (int32_t clause = 0; clause < end; clause += 2 + size_of(clause)) {
        if (glue_of(clause) > kLastingGlue) glues.push_back(glue_of(clause));
    }
    if (glues.empty()) return;
    const auto middle = glues.begin() + static_cast<int64_t>(glues.size() / 2);
    std::nth_element(glues.begin(), middle, glues.end());

    std::vector<int32_t*> uses;
    for (const Lit lit : trail_) {
        if (Reason& reason = causes_[variable_of(lit)].reason; reason >= 0) uses.push_back(&reason);
    }
    for (Asserting& each : recent_) uses.push_back(&each.clause);
    for (Asserting& each : units_) uses.push_back(&each.clause);
    std::sort(uses.begin(), uses.end(), [](const int32_t* a, const int32_t* b) { return *a < *b; });

    for (std::vector<Watch>& watches : watches_) watches.clear();
    auto use = uses.begin();
    int32_t kept = 0;
    for (int32_t clause = 0, length = 0; clause < end; clause += length) {
        length = 2 + size_of(clause);
        bool is_used = false;
        for (; use != uses.end() && **use == clause; ++use, is_used = true) **use = kept;
        if (!is_used && glue_of(clause) >= *middle) continue;
        std::copy_n(arena_.begin() + clause, length, arena_.begin() + kept);
        if (glue_of(kept) > kLastingGlue) glue_of(kept) = glue_of(kept) % kUnused + kUnused;
        watch(kept);
        kept += length;
    }
    arena_.resize(kept);
    work_ += end;
}

}  // namespace truedraw
