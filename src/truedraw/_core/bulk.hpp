// Vectors that grow to many megabytes and are accessed at random.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#ifdef __linux__
#include <sys/mman.h>
#endif

namespace truedraw {

// An allocator that asks Linux for huge pages, as numpy does. With small ones, most of the time
// goes to page faults and TLB misses.
template <typename T>
struct HugePages {
    using value_type = T;

    HugePages() = default;
    template <typename Other>
    explicit HugePages(const HugePages<Other>& /*other*/) {}

    T* allocate(size_t count) {
        T* const first = std::allocator<T>().allocate(count);
#ifdef MADV_HUGEPAGE
        constexpr size_t kPage = 4096;
        constexpr size_t kMinBytes = size_t{1} << 22;
        if (count * sizeof(T) >= kMinBytes) {
            // madvise needs an address at the start of a page.
            const size_t skipped = kPage - reinterpret_cast<uintptr_t>(first) % kPage;
            madvise(reinterpret_cast<char*>(first) + skipped, count * sizeof(T) - skipped,
                    MADV_HUGEPAGE);
        }
#endif
        return first;
    }
    void deallocate(T* first, size_t count) { std::allocator<T>().deallocate(first, count); }

    bool operator==(const HugePages& /*other*/) const { return true; }
    bool operator!=(const HugePages& /*other*/) const { return false; }
};

template <typename T>
using Bulk = std::vector<T, HugePages<T>>;

}  // namespace truedraw
