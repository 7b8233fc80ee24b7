#include "learner.hpp"

#include <algorithm>
#include <limits>
#include <stdexcept>
#include <utility>

namespace truedraw {
namespace {

// A learned clause's glue, or LBD, is the number of levels in it (Audemard and Simon, 2009). Given
// clauses have 0. Up to this glue, a clause is never forgotten.
constexpr int32_t kMaxPermanentGlue = 2;
constexpr int32_t kUnusedPenalty = 1 << 20;  // added to the glue until a conflict uses the clause
constexpr int64_t kForgettingGap = 4000;     // conflicts
constexpr size_t kMaxRecent = 8;
constexpr size_t kMaxUnits = 256;        // since each is asserted anew at every level
constexpr int64_t kLiteralsPerWork = 8;  // false literals skipped for one unit of work
constexpr int32_t kMaxDepth = 20;        // of the recursion that minimises a learned clause
// Marks of variables. The first is also for those that the learned clause's literals imply.
constexpr uint8_t kInClause = 1;
constexpr uint8_t kNotImplied = 2;

}  // namespace

Learner::Learner(int32_t variables, Explain explain)
    : explain_(std::move(explain)),
      values_(2 * static_cast<size_t>(variables)),
      causes_(variables),
      watches_(values_.size()),
      next_forgetting_(kForgettingGap),
      marks_(variables) {}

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
    const auto is_its_watch = [clause](const Watch& entry) {
        return entry.clause == clause || entry.clause == ~clause;
    };
    for (const Lit lit : {literals_of(clause)[0], literals_of(clause)[1]}) {
        std::vector<Watch>& watches = watches_[lit];
        work_ += static_cast<int64_t>(watches.size());
        watches.erase(std::find_if(watches.begin(), watches.end(), is_its_watch));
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

// For each clause that watches a literal which has become false: watches another literal, or else
// assigns the last one left. False on a conflict.
inline bool Learner::visit_watches(Lit falsified) {
    std::vector<Watch>& watches = watches_[falsified];
    Watch* kept = watches.data();
    const Watch* next = kept;
    const Watch* const end = next + watches.size();
    work_ += 1 + static_cast<int64_t>(watches.size());
    bool is_consistent = true;
    while (next != end && is_consistent) {
        Watch current = *next++;
        if (current.clause >= 0 && !holds(current.blocker)) {
            ++work_;
            Lit* const literals = literals_of(current.clause);
            // One of the two watched literals is `falsified`, so XOR gives the other.
            current.blocker = literals[0] ^ literals[1] ^ falsified;
            Lit* const last = literals + size_of(current.clause);
            Lit* replacement = holds(current.blocker) ? last : literals + 2;
            const Lit* const first = replacement;
            while (replacement != last && fails(*replacement)) ++replacement;
            work_ += (replacement - first) / kLiteralsPerWork;
            if (replacement != last) {
                literals[0] = current.blocker;
                literals[1] = std::exchange(*replacement, falsified);
                watches_[literals[1]].push_back(current);
                continue;
            }
        }
        *kept++ = current;
        if (holds(current.blocker)) continue;
        const int32_t clause = current.clause < 0 ? ~current.clause : current.clause;
        if (fails(current.blocker)) {
            conflict_ = clause;
            is_consistent = false;
        } else {
            assign(current.blocker, clause);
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
    const auto has_lapsed = [level](const Asserting& asserting) { return asserting.level > level; };
    recent_.erase(std::remove_if(recent_.begin(), recent_.end(), has_lapsed), recent_.end());
    if (conflicts_ >= next_forgetting_) forget_half();
}

// Sets `literals` to the false ones that made the reason imply a literal. False if it has no
// clause.
bool Learner::antecedents(Reason reason, Lit implied, std::vector<Lit>& literals) {
    literals.clear();
    if (reason < 0) return reason != kDecision && explain_(-2 - reason, implied, literals);
    glue_of(reason) %= kUnusedPenalty;  // it has now been used
    const Lit* const clause = literals_of(reason);
    std::remove_copy(clause, clause + size_of(reason), std::back_inserter(literals), implied);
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
    // Resolve backwards along the trail, until one literal of this level is left.
    while (antecedents(reason, implied, scratch_)) {
        work_ += 2 * static_cast<int64_t>(scratch_.size());
        for (const Lit lit : scratch_) {
            const int32_t variable = variable_of(lit);
            if (marks_[variable] || causes_[variable].level == 0) continue;
            marks_[variable] = kInClause;
            involved_.push_back(variable);
            if (causes_[variable].level == level()) {
                ++open;
            } else {
                learned_.push_back(lit);
            }
        }
        if (open == 0) break;
        do {
            --place;
        } while (!marks_[variable_of(trail_[place])]);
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
    for (const int32_t variable : involved_) marks_[variable] = 0;
    for (const int32_t variable : marked_) marks_[variable] = 0;
    marked_.clear();
    return is_explained;
}

// Recursive clause minimisation: whether the false literal is made false by the others of the
// learned clause, through clauses alone. If so, the clause can do without it.
bool Learner::is_implied_by_learned(Lit lit, int32_t depth) {
    const Reason reason = causes_[variable_of(lit)].reason;
    if (reason < 0 || depth > kMaxDepth) return false;
    work_ += size_of(reason);
    const Lit* const clause = literals_of(reason);
    return std::all_of(clause, clause + size_of(reason), [&](Lit other) {
        const int32_t variable = variable_of(other);
        if (variable == variable_of(lit) || causes_[variable].level == 0) return true;
        if (!marks_[variable]) {
            marks_[variable] = is_implied_by_learned(other, depth + 1) ? kInClause : kNotImplied;
            marked_.push_back(variable);
        }
        return marks_[variable] == kInClause;
    });
}

// Stores `learned_` with its latest literals first, as those are the ones to watch.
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
    if (recent_.size() == kMaxRecent) recent_.erase(recent_.begin());
    recent_.push_back({learned_[0], store(learned_, glue), level});
    if (level == 0) {
        if (units_.size() == kMaxUnits) units_.erase(units_.begin());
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
        for (const Asserting& asserting : *list) {
            if (fails(asserting.lit)) {
                conflict_ = asserting.clause;
                return false;
            }
            if (!holds(asserting.lit)) assign(asserting.lit, asserting.clause);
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
        if (glue_of(clause) > kMaxPermanentGlue) glues.push_back(glue_of(clause));
    }
    if (glues.empty()) return;
    const auto median = glues.begin() + static_cast<int64_t>(glues.size() / 2);
    std::nth_element(glues.begin(), median, glues.end());

    // Compacting the arena renumbers the clauses, so collect every reference to one, in order.
    std::vector<int32_t*> references;
    for (const Lit lit : trail_) {
        if (Reason& reason = causes_[variable_of(lit)].reason; reason >= 0)
            references.push_back(&reason);
    }
    for (Asserting& asserting : recent_) references.push_back(&asserting.clause);
    for (Asserting& asserting : units_) references.push_back(&asserting.clause);
    std::sort(references.begin(), references.end(),
              [](const int32_t* a, const int32_t* b) { return *a < *b; });

    for (std::vector<Watch>& watches : watches_) watches.clear();
    auto reference = references.begin();
    int32_t kept = 0;
    for (int32_t clause = 0, length = 0; clause < end; clause += length) {
        length = 2 + size_of(clause);
        bool is_used = false;
        for (; reference != references.end() && **reference == clause; ++reference) {
            **reference = kept;
            is_used = true;
        }
        if (!is_used && glue_of(clause) >= *median) continue;
        std::copy_n(arena_.begin() + clause, length, arena_.begin() + kept);
        if (glue_of(kept) > kMaxPermanentGlue)
            glue_of(kept) = glue_of(kept) % kUnusedPenalty + kUnusedPenalty;
        watch(kept);
        kept += length;
    }
    arena_.resize(kept);
    work_ += end;
}

}  // namespace truedraw
