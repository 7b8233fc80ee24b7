#include "resolution.hpp"

#include <algorithm>
#include <array>
#include <numeric>
#include <utility>

namespace truedraw {
namespace {

constexpr size_t kMaxPairs = 400;  // of one variable's clauses
// The truth table of six inputs has 64 lines. These are its columns, with a bit for each line.
constexpr std::array<uint64_t, 6> kColumns{0xaaaaaaaaaaaaaaaa, 0xcccccccccccccccc,
                                           0xf0f0f0f0f0f0f0f0, 0xff00ff00ff00ff00,
                                           0xffff0000ffff0000, 0xffffffff00000000};

class Eliminator {
  public:
    Eliminator(Formula& formula, Allowance allowance) : formula_(formula), allowance_(allowance) {}

    // Eliminates the variable, the *pivot*, if its resolvents fit the allowance.
    void try_variable(int32_t variable) {
        pivot_ = variable;
        clauses_ = formula_.uses(literal(variable, true));
        positives_ = clauses_.size();
        const std::vector<int32_t>& negative = formula_.uses(literal(variable, false));
        if (positives_ * negative.size() > kMaxPairs) return;
        clauses_.insert(clauses_.end(), negative.begin(), negative.end());
        const bool has_gate = positives_ > 1 && negative.size() > 1 && find_gate();
        if (!has_gate) in_gate_.assign(clauses_.size(), 1);
        if (!collect_resolvents()) return;
        for (const int32_t k : clauses_) formula_.remove(k);
        for (int32_t k = 0; k < resolvents_.size(); ++k) formula_.add(resolvents_[k]);
        formula_.propagate();
    }

  private:
    Span<Lit> clause(size_t at) const { return formula_.literals(clauses_[at]); }

    // Fills `resolvents_`, and returns false once they pass the allowance. A *gate* here is some
    // clauses that define the pivot. The resolvents of two clauses outside it follow from the
    // others, and are skipped.
    bool collect_resolvents() {
        resolvents_.starts.resize(1);
        resolvents_.items.clear();
        const int64_t max_resolvents = static_cast<int64_t>(clauses_.size()) + allowance_.growth;
        for (size_t a = 0; a < positives_; ++a) {
            for (size_t b = positives_; b < clauses_.size(); ++b) {
                if (!(in_gate_[a] || in_gate_[b]) || !resolve(clause(a), clause(b))) continue;
                const int64_t length = resolvents_[resolvents_.size() - 1].size();
                if (resolvents_.size() > max_resolvents || length > allowance_.longest)
                    return false;
            }
        }
        return true;
    }

    // Merges two sorted clauses into their resolvent, and appends it. False if it is a tautology.
    bool resolve(Span<Lit> a, Span<Lit> b) {
        std::vector<Lit>& made = resolvents_.items;
        const size_t start = made.size();
        formula_.work_left -= a.size() + b.size();
        for (const Lit *x = a.begin(), *y = b.begin(); x != a.end() || y != b.end();) {
            const Lit lit = y == b.end() || (x != a.end() && *x < *y) ? *x++ : *y++;
            if (variable_of(lit) == pivot_) continue;
            const Lit last = made.size() > start ? made.back() : -1;
            if (last == negated(lit)) {
                made.resize(start);
                return false;
            }
            if (last != lit) made.push_back(lit);
        }
        resolvents_.close();
        return true;
    }

    // A gate's inputs are those of one clause, or of two short ones, as an if-then-else has.
    bool find_gate() {
        in_gate_.resize(clauses_.size());
        for (size_t a = 0; a < clauses_.size(); ++a) {
            if (clause(a).size() > static_cast<int64_t>(kColumns.size()) + 1) continue;
            inputs_.clear();
            add_inputs(a);
            if (mark_gate()) return true;
        }
        for (size_t a = 0; a < positives_; ++a) {
            for (size_t b = 0; b < a && clause(a).size() == 3; ++b) {
                if (clause(b).size() != 3) continue;
                inputs_.clear();
                add_inputs(a);
                add_inputs(b);
                if (inputs_.size() == 3 && mark_gate()) return true;
            }
        }
        return false;
    }

    void add_inputs(size_t at) {
        for (const Lit lit : clause(at)) {
            const int32_t variable = variable_of(lit);
            const bool is_new =
                std::find(inputs_.begin(), inputs_.end(), variable) == inputs_.end();
            if (variable != pivot_ && is_new) inputs_.push_back(variable);
        }
    }

    // Marks the clauses over the inputs alone. True if they leave the pivot at most one value.
    bool mark_gate() {
        // The lines of the truth table on which those clauses hold for both values of the pivot.
        uint64_t pivot_is_free = ~uint64_t{0};
        formula_.work_left -= static_cast<int64_t>(clauses_.size());
        for (size_t at = 0; at < clauses_.size(); ++at) {
            uint64_t holds_without_pivot = 0;
            bool is_inside = clause(at).size() <= static_cast<int64_t>(inputs_.size()) + 1;
            for (const Lit* lit = clause(at).begin(); is_inside && lit != clause(at).end(); ++lit) {
                if (variable_of(*lit) == pivot_) continue;
                const auto input = std::find(inputs_.begin(), inputs_.end(), variable_of(*lit));
                is_inside = input != inputs_.end();
                const uint64_t column = is_inside ? kColumns[input - inputs_.begin()] : 0;
                holds_without_pivot |= value_of(*lit) ? column : ~column;
            }
            in_gate_[at] = is_inside ? 1 : 0;
            if (is_inside) pivot_is_free &= holds_without_pivot;
        }
        return pivot_is_free == 0;
    }

    Formula& formula_;
    Allowance allowance_;
    int32_t pivot_ = 0;
    std::vector<int32_t> clauses_;  // the pivot's, with the `positives_` first
    size_t positives_ = 0;
    std::vector<uint8_t> in_gate_;
    std::vector<int32_t> inputs_;
    Lists<Lit> resolvents_;
};

}  // namespace

void eliminate(Formula& formula, const std::vector<uint8_t>& is_frozen, Allowance allowance) {
    Eliminator eliminator(formula, allowance);
    formula.take_touched();
    std::vector<int32_t> candidates(formula.variables());
    std::iota(candidates.begin(), candidates.end(), 0);
    while (!candidates.empty() && formula.work_left > 0) {
        std::vector<std::pair<size_t, int32_t>> waiting;
        for (const int32_t variable : candidates) {
            if (is_frozen[variable]) continue;
            const size_t positives = formula.uses(literal(variable, true)).size();
            const size_t negatives = formula.uses(literal(variable, false)).size();
            if (positives + negatives > 0) waiting.emplace_back(positives * negatives, variable);
        }
        std::sort(waiting.begin(), waiting.end());
        for (const auto& [pairs, variable] : waiting) {
            if (formula.work_left > 0) eliminator.try_variable(variable);
        }
        formula.subsume();
        candidates = formula.take_touched();
    }
}

}  // namespace truedraw
