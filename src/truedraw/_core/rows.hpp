// A program's rows, by row and by column: integers 0 <= x <= upper with low <= Ax <= high.
#pragma once

#include <cstdint>
#include <exception>
#include <vector>

namespace truedraw {

// A row's *activity* is its value of Ax. None is larger than this in size, so sums of a few
// activities cannot overflow.
constexpr int64_t kMaxActivity = int64_t{1} << 60;

// Stands for a missing bound on a row.
constexpr int64_t kNoBound = 4 * kMaxActivity;

// Thrown on a proof that the rows have no point.
struct Infeasible : std::exception {};

// Rounded down, for a divisor other than 0.
inline int64_t floor_divide(int64_t a, int64_t b) {
    return a / b - (a % b != 0 && (a < 0) != (b < 0) ? 1 : 0);
}
inline int64_t ceil_divide(int64_t a, int64_t b) { return -floor_divide(-a, b); }

struct Interval {
    int64_t lower;
    int64_t upper;
};

struct Entry {
    int32_t index;  // the variable in a row, or the row in a column
    int64_t coefficient;
};

// A view of consecutive elements, as C++20's std::span.
template <typename T>
struct Span {
    const T* first = nullptr;
    const T* last = nullptr;

    const T* begin() const { return first; }
    const T* end() const { return last; }
    int64_t size() const { return last - first; }
    bool empty() const { return first == last; }
    const T& operator[](int64_t at) const { return first[at]; }
};

template <typename T>
Span<T> span_of(const std::vector<T>& items) {
    return {items.data(), items.data() + items.size()};
}

// Lists of different lengths in one block of memory, as in the CSR format.
template <typename T>
struct Lists {
    std::vector<int64_t> starts{0};
    std::vector<T> items;

    int32_t size() const { return static_cast<int32_t>(starts.size()) - 1; }
    Span<T> operator[](int64_t at) const {
        return {items.data() + starts[at], items.data() + starts[at + 1]};
    }
    // Ends the list that the latest items belong to.
    void close() { starts.push_back(static_cast<int64_t>(items.size())); }
    template <typename Range>
    void append(const Range& list) {
        items.insert(items.end(), list.begin(), list.end());
        close();
    }
};

struct Rows {
    // Throws std::overflow_error past kMaxActivity. Each row's terms are sorted by variable.
    Rows(Lists<Entry> terms, std::vector<int64_t> row_lower, std::vector<int64_t> row_upper,
         std::vector<int64_t> variable_upper);

    int32_t variables() const { return by_column.size(); }
    int32_t rows() const { return by_row.size(); }

    Lists<Entry> by_row;
    Lists<Entry> by_column;
    std::vector<int64_t> upper;  // by variable; the vectors below are by row
    std::vector<int64_t> least;  // the least and the most activity within the variables' bounds
    std::vector<int64_t> most;
    std::vector<int64_t> low;  // the row's bounds; a missing one is `least` or `most`
    std::vector<int64_t> high;
};

// One inequality of a row: 2 * row is Ax <= high, and 2 * row + 1 is -Ax <= -low.
using Side = int32_t;

inline int32_t row_of(Side side) { return side / 2; }
inline int64_t sign_of(Side side) { return side % 2 == 0 ? 1 : -1; }
inline int64_t bound_of(const Rows& rows, Side side) {
    return side % 2 == 0 ? rows.high[row_of(side)] : -rows.low[row_of(side)];
}
// By how much the side can be broken at most; 0 if it always holds.
inline int64_t worst_violation(const Rows& rows, Side side) {
    const int32_t row = row_of(side);
    return side % 2 == 0 ? rows.most[row] - rows.high[row] : rows.low[row] - rows.least[row];
}

inline bool operator==(const Entry& a, const Entry& b) {
    return a.index == b.index && a.coefficient == b.coefficient;
}
inline bool by_index(const Entry& a, const Entry& b) { return a.index < b.index; }

// For each list, the index of the first one that equals it.
std::vector<int32_t> first_equal(const Lists<Entry>& lists);

}  // namespace truedraw
