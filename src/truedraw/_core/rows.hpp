// A program's rows, by row and by column: integers 0 <= x <= upper with low <= Ax <= high.
#pragma once

#include <cstdint>
#include <vector>

namespace truedraw {

// No row's terms add up to more than this in size, so sums of a few activities cannot overflow.
constexpr int64_t kLargestActivity = int64_t{1} << 60;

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

// Lists of different lengths in one block of memory.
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
};

struct Rows {
    // Throws std::overflow_error past kLargestActivity. Row bounds may be infinite.
    Rows(Lists<Entry> terms, const std::vector<double>& row_lower,
         const std::vector<double>& row_upper, std::vector<int64_t> variable_upper);

    int32_t variables() const { return by_column.size(); }
    int32_t rows() const { return by_row.size(); }

    Lists<Entry> by_row;
    Lists<Entry> by_column;
    std::vector<int64_t> upper;
    std::vector<int64_t> least;  // the least that each row can add up to
    std::vector<int64_t> most;
    std::vector<int64_t> low;  // a missing bound is `least` or `most`
    std::vector<int64_t> high;
};

}  // namespace truedraw
