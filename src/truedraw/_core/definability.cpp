#include "definability.hpp"

#include <algorithm>
#include <array>

#include "clauses.hpp"
#include "proof.hpp"
#include "satisfier.hpp"

namespace truedraw {
namespace {

constexpr int64_t kWorkPerLiteral = 1000;
constexpr int64_t kMaxWork = 50'000'000;
constexpr std::array<int64_t, 3> kMaxConflictsByRound{2, 30, 500};  // for each question, by round

// Two copies of the clauses in one solver. A variable's *twin* stands for it in the second copy.
// One that is known from the start is its own twin.
class DoubledFormula {
  public:
    DoubledFormula(const Lists<Lit>& clauses, const std::vector<uint8_t>& known)
        : twins_(twins_of(known)), solver_(*std::max_element(twins_.begin(), twins_.end()) + 1) {
        std::vector<Lit> copy;
        for (int32_t k = 0; k < clauses.size(); ++k) {
            copy.assign(clauses[k].begin(), clauses[k].end());
            solver_.add(copy);
            for (Lit& lit : copy) lit = twin(lit);
            if (!std::equal(copy.begin(), copy.end(), clauses[k].begin())) solver_.add(copy);
        }
    }

    // Nothing if the solver gives up. By symmetry, only one way to differ need be tried.
    std::optional<bool> can_differ(int32_t variable, int64_t conflicts) {
        const Lit lit = literal(variable, true);
        return solver_.solve({lit, negated(twin(lit))}, conflicts);
    }
    // In the last solution.
    bool differs(int32_t variable) const {
        return solver_.value(variable) != solver_.value(twins_[variable]);
    }
    // Makes the variable equal to its twin from now on.
    void tie(int32_t variable) {
        for (const Lit lit : {literal(variable, true), literal(variable, false)}) {
            solver_.add({lit, negated(twin(lit))});
        }
    }
    int64_t work() const { return solver_.work(); }

  private:
    static std::vector<int32_t> twins_of(const std::vector<uint8_t>& known) {
        std::vector<int32_t> twins;
        auto next = static_cast<int32_t>(known.size());
        twins.reserve(known.size());
        for (const uint8_t is_known : known) {
            twins.push_back(is_known ? static_cast<int32_t>(twins.size()) : next++);
        }
        return twins;
    }
    Lit twin(Lit lit) const { return literal(twins_[variable_of(lit)], value_of(lit)); }

    std::vector<int32_t> twins_;
    Satisfier solver_;
};

}  // namespace

void mark_definable(const Rows& rows, std::vector<uint8_t>& known) {
    Determiner determiner(rows, known);
    if (std::count(known.begin(), known.end(), 0) == 0) return;
    const Lists<Lit> clauses = Constraints(rows).clauses;
    if (clauses.size() == 0) return;
    DoubledFormula doubled(clauses, known);
    const int64_t max_work =
        std::min(kWorkPerLiteral * static_cast<int64_t>(clauses.items.size()), kMaxWork);
    std::vector<uint8_t> is_free(known.size());  // shown not to be determined
    for (const int64_t conflicts : kMaxConflictsByRound) {
        for (int32_t variable = 0; variable < rows.variables(); ++variable) {
            if (doubled.work() > max_work) return;
            if (known[variable] || is_free[variable] || rows.upper[variable] != 1) continue;
            const std::optional<bool> can_differ = doubled.can_differ(variable, conflicts);
            if (!can_differ.has_value()) continue;
            if (!*can_differ) {
                for (const int32_t determined : determiner.mark(variable)) {
                    if (rows.upper[determined] == 1) doubled.tie(determined);
                }
            } else {
                // The same pair of solutions settles every other variable on which they differ.
                for (int32_t other = variable; other < rows.variables(); ++other) {
                    is_free[other] |= doubled.differs(other) ? 1 : 0;
                }
            }
        }
    }
}

}  // namespace truedraw
