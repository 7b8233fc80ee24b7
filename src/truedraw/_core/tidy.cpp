#include "tidy.hpp"

#include <algorithm>
#include <cstdlib>
#include <numeric>
#include <utility>

namespace truedraw {
namespace {

// A working copy of one row, with the same fields as in `Rows`.
struct Row {
    std::vector<Entry> terms;
    int64_t low = 0;
    int64_t high = 0;
    int64_t least = 0;
    int64_t most = 0;

    void read(const Rows& rows, int32_t row) {
        terms.assign(rows.by_row[row].begin(), rows.by_row[row].end());
        low = rows.low[row];
        high = rows.high[row];
        least = rows.least[row];
        most = rows.most[row];
    }

    // Whether some point within the variables' bounds breaks the row.
    bool binding() const {
        if (low > high) throw Infeasible();
        return low > least || high < most;
    }

    // Divides by the greatest common divisor, signed to make the first coefficient positive.
    void divide() {
        if (terms[0].coefficient < 0) {
            for (Entry& term : terms) term.coefficient = -term.coefficient;
            low = -std::exchange(high, -low);
            least = -std::exchange(most, -least);
        }
        int64_t divisor = 0;
        for (size_t k = 0; k < terms.size() && divisor != 1; ++k)
            divisor = std::gcd(divisor, terms[k].coefficient);
        if (divisor == 1) return;
        for (Entry& term : terms) term.coefficient /= divisor;
        low = ceil_divide(low, divisor);
        high = floor_divide(high, divisor);
        least /= divisor;
        most /= divisor;
    }

    // Coefficient saturation. A one-sided row holds once its activity is `need` away from its
    // worst, so no coefficient has to be larger than that in size.
    void saturate(const std::vector<int64_t>& upper) {
        const bool capped = high < most;
        if (low == high || (capped && low > least)) return;
        const int64_t need = capped ? most - high : low - least;
        least = most = 0;
        for (Entry& term : terms) {
            term.coefficient = std::clamp(term.coefficient, -need, need);
            (term.coefficient > 0 ? most : least) += term.coefficient * upper[term.index];
        }
        low = capped ? least : least + need;
        high = capped ? most - need : most;
    }
};

// Applies `rewrite` to each row, divides it, and keeps it if it still binds.
template <typename Rewrite>
Rows rewritten(const Rows& rows, Rewrite rewrite) {
    Lists<Entry> terms;
    terms.items.reserve(rows.by_row.items.size());
    std::vector<int64_t> low;
    std::vector<int64_t> high;
    Row row;
    for (int32_t k = 0; k < rows.rows(); ++k) {
        row.read(rows, k);
        rewrite(k, row);
        if (!row.binding()) continue;
        row.divide();
        if (!row.binding()) continue;
        terms.append(row.terms);
        low.push_back(row.low);
        high.push_back(row.high);
    }
    return {std::move(terms), std::move(low), std::move(high), rows.upper};
}

}  // namespace

Rows tidy(const Rows& rows) {
    const Rows divided = rewritten(rows, [](int32_t, Row&) {});
    // The first of parallel rows takes the bounds of them all, and the others are freed.
    const std::vector<int32_t> first = first_equal(divided.by_row);
    std::vector<int64_t> low = divided.least;
    std::vector<int64_t> high = divided.most;
    for (int32_t row = 0; row < divided.rows(); ++row) {
        low[first[row]] = std::max(low[first[row]], divided.low[row]);
        high[first[row]] = std::min(high[first[row]], divided.high[row]);
    }
    return rewritten(divided, [&](int32_t k, Row& row) {
        row.low = low[k];
        row.high = high[k];
        if (row.binding()) row.saturate(rows.upper);
    });
}

}  // namespace truedraw
