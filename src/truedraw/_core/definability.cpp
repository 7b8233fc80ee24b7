#include "definability.hpp"

#include <algorithm>
#include <array>

#include "clauses.hpp"
#include "proof.hpp"
#include "satisfier.hpp"

namespace truedraw {
namespace {

constexpr int64_t kWorkATerm = 1000;
constexpr int64_t kMostWork = 50'000'000;
constexpr std::array<int64_t, 3> kConflicts{2, 30, 500};  // for each question, in successive rounds

// Two copies of the clauses. A variable that is known from the start has one copy for both.
class Twins {
  public:
    Twins(const Lists<Lit>& clauses, const std::vector<uint8_t>& known)
        : twins_(twins_of(known)), solver_(*std::max_element(twins_.begin(), twins_.end()) + 1) {
        std::vector<Lit> copy;
        for (int32_t k = 0; k < clauses.size(); ++k) {
            copy.assign(clauses[k].begin(), clauses[k].end());
            solver_.add(copy);
            for (Lit& lit : copy) lit = twin(lit);
            if (!std::equal(copy.begin(), copy.end(), clauses[k].begin())) solver_.add(copy);
        }
    }

    std::optional<bool> can_differ(int32_t variable, int64_t conflicts) {
        const Lit lit = literal(variable, true);
        return solver_.solve({lit, negated(twin(lit))}, conflicts);
    }
    bool differs(int32_t variable) const {
        return solver_.value(variable) != solver_.value(twins_[variable]);
    }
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
    Twins twins(clauses, known);
    const int64_t most_work =
        std::min(kWorkATerm * static_cast<int64_t>(clauses.items.size()), kMostWork);
    std::vector<uint8_t> is_free(known.size());
    for (const int64_t conflicts : kConflicts) {
        for (int32_t variable = 0; variable < rows.variables(); ++variable) {
            if (twins.work() > most_work) return;
            if (known[variable] || is_free[variable] || rows.upper[variable] != 1) continue;
            const std::optional<bool> can_differ = twins.can_differ(variable, conflicts);
            if (can_differ == false) {
                for (const int32_t each : determiner.mark(variable)) {
                    if (rows.upper[each] == 1) twins.tie(each);
                }
            } else if (can_differ) {
                for (int32_t other = variable; other < rows.variables(); ++other) {
                    is_free[other] |= twins.differs(other) ? 1 : 0;
                }
            }
        }
    }
}

}  // namespace truedraw
