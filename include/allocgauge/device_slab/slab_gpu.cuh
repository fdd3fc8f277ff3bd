/* The GPU as a heap's machine: its atomics and warp collectives, and making a heap there. */
#pragma once

#include "slab_heap.cuh"

namespace allocgauge
{
namespace slab_detail
{

/* Before Volta there are no ordered atomics, so a fence stands beside a plain one. */
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 700
#define ALLOCGAUGE_SLAB_PTX(volta, older) volta
#else
#define ALLOCGAUGE_SLAB_PTX(volta, older) older
#endif
#define ALLOCGAUGE_SLAB_ATOMIC(name, order, operation, older_before, older_after)                  \
    static ALLOCGAUGE_SLAB_FN uint64_t name(uint64_t *word, uint64_t operand)                      \
    {                                                                                              \
        uint64_t before;                                                                           \
        asm volatile(ALLOCGAUGE_SLAB_PTX("atom." order ".gpu.global." operation " %0, [%1], %2;",  \
                                         older_before "atom.global." operation                     \
                                                      " %0, [%1], %2;" older_after)                \
                     : "=l"(before)                                                                \
                     : "l"(__cvta_generic_to_global(word)), "l"(operand)                           \
                     : "memory");                                                                  \
        return before;                                                                             \
    }

#define ALLOCGAUGE_SLAB_WRITE(name, volta, older)                                                  \
    static ALLOCGAUGE_SLAB_FN void name(uint64_t *word, uint64_t operand)                          \
    {                                                                                              \
        asm volatile(ALLOCGAUGE_SLAB_PTX(volta, older) " [%0], %1;"                                \
                     :                                                                             \
                     : "l"(__cvta_generic_to_global(word)), "l"(operand)                           \
                     : "memory");                                                                  \
    }

/* Atomics have the scope of the device, and are relaxed unless their names say otherwise. */
struct gpu {
    ALLOCGAUGE_SLAB_ATOMIC(add, "relaxed", "add.u64", "", "")
    ALLOCGAUGE_SLAB_ATOMIC(add_acquire, "acquire", "add.u64", "", "membar.gl;")
    ALLOCGAUGE_SLAB_ATOMIC(or_acquire, "acquire", "or.b64", "", "membar.gl;")
    ALLOCGAUGE_SLAB_ATOMIC(and_acquire, "acquire", "and.b64", "", "membar.gl;")
    ALLOCGAUGE_SLAB_ATOMIC(or_release, "release", "or.b64", "membar.gl;", "")
    ALLOCGAUGE_SLAB_WRITE(store, "st.relaxed.gpu.global.u64", "st.volatile.global.u64")
    /* These two do not wait for an answer. */
    ALLOCGAUGE_SLAB_WRITE(post_and, "red.relaxed.gpu.global.and.b64", "red.global.and.b64")
    ALLOCGAUGE_SLAB_WRITE(post_add, "red.relaxed.gpu.global.add.u64", "red.global.add.u64")

    static ALLOCGAUGE_SLAB_FN uint64_t swap_acquire(uint64_t *word, uint64_t expected,
                                                    uint64_t value)
    {
        uint64_t before;
        asm volatile(ALLOCGAUGE_SLAB_PTX("atom.acquire.gpu.global.cas.b64 %0, [%1], %2, %3;",
                                         "atom.global.cas.b64 %0, [%1], %2, %3; membar.gl;")
                     : "=l"(before)
                     : "l"(__cvta_generic_to_global(word)), "l"(expected), "l"(value)
                     : "memory");
        return before;
    }

    static ALLOCGAUGE_SLAB_FN uint64_t load(const uint64_t *word)
    {
        uint64_t value;
        asm volatile(ALLOCGAUGE_SLAB_PTX("ld.relaxed.gpu", "ld.volatile") ".global.u64 %0, [%1];"
                     : "=l"(value)
                     : "l"(__cvta_generic_to_global(word))
                     : "memory");
        return value;
    }

    static ALLOCGAUGE_SLAB_FN void fence()
    {
        asm volatile(ALLOCGAUGE_SLAB_PTX("fence.acq_rel.gpu;", "membar.gl;")::: "memory");
    }

    static ALLOCGAUGE_SLAB_FN uint32_t active_lanes()
    {
        return __activemask();
    }

    static ALLOCGAUGE_SLAB_FN uint32_t lane()
    {
        uint32_t number;
        asm("mov.u32 %0, %%laneid;" : "=r"(number));
        return number;
    }

    static ALLOCGAUGE_SLAB_FN void sync(uint32_t lanes)
    {
        __syncwarp(lanes);
    }

    static ALLOCGAUGE_SLAB_FN bool any(uint32_t lanes, bool condition)
    {
        return __any_sync(lanes, condition);
    }

    template <class Value>
    static ALLOCGAUGE_SLAB_FN Value shuffle(uint32_t lanes, Value value, uint32_t from_lane)
    {
        return __shfl_sync(lanes, value, int(from_lane));
    }

    /* The lanes that have the same key as this one. */
    static ALLOCGAUGE_SLAB_FN uint32_t match(uint32_t lanes, uint64_t key)
    {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 700
        return __match_any_sync(lanes, key);
#else
        uint32_t group = 0;
        for (uint32_t left = lanes; left;) {
            const bool is_same = key == shuffle(lanes, key, lowest_bit(left));
            const uint32_t same = __ballot_sync(lanes, is_same);
            group = is_same ? same : group;
            left &= ~same;
        }
        return group;
#endif
    }

    static ALLOCGAUGE_SLAB_FN uint64_t or_lanes(uint32_t lanes, uint64_t bits)
    {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
        const uint64_t high = __reduce_or_sync(lanes, uint32_t(bits >> 32));
        return high << 32 | __reduce_or_sync(lanes, uint32_t(bits));
#else
        uint64_t all = 0;
        for (uint32_t left = __ballot_sync(lanes, bits != 0); left; left &= left - 1)
            all |= shuffle(lanes, bits, lowest_bit(left));
        return all;
#endif
    }

    static ALLOCGAUGE_SLAB_FN uint32_t count_bits(uint32_t bits)
    {
        return uint32_t(__popc(bits));
    }

    static ALLOCGAUGE_SLAB_FN uint32_t count_bits(uint64_t bits)
    {
        return uint32_t(__popcll(bits));
    }

    static ALLOCGAUGE_SLAB_FN uint32_t lowest_bit(uint64_t bits)
    {
        return uint32_t(__ffsll(static_cast<long long>(bits)) - 1);
    }

    static ALLOCGAUGE_SLAB_FN uint32_t highest_bit(uint64_t bits)
    {
        return uint32_t(63 - __clzll(static_cast<long long>(bits)));
    }

    /* Exact up to 2^17: the half keeps the quotient further from a whole number than its error.
     * A GPU has no instruction that divides integers. */
    static ALLOCGAUGE_SLAB_FN uint32_t divide(uint32_t dividend, uint32_t divisor)
    {
        return uint32_t(__fdividef(float(dividend) + 0.5F, float(divisor)));
    }

    static ALLOCGAUGE_SLAB_FN uint32_t shard()
    {
        return (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
    }

    static ALLOCGAUGE_SLAB_FN uint32_t thread_in_block()
    {
        return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
    }

    static ALLOCGAUGE_SLAB_FN uint32_t warp_in_block()
    {
        return thread_in_block() / 32;
    }

    static ALLOCGAUGE_SLAB_FN uint32_t warps_per_block()
    {
        return (blockDim.x * blockDim.y * blockDim.z + 31) / 32;
    }

    static ALLOCGAUGE_SLAB_FN uint32_t seed()
    {
        return (shard() * 1024 + thread_in_block()) * 0x85EBCA6BU + uint32_t(clock());
    }

    static ALLOCGAUGE_SLAB_FN void copy(void *to, const void *from, size_t units_of_16_bytes)
    {
        for (size_t i = 0; i < units_of_16_bytes; i++)
            static_cast<uint4 *>(to)[i] = static_cast<const uint4 *>(from)[i];
    }

    static ALLOCGAUGE_SLAB_FN void list_pages(const heap<gpu> &created)
    {
        const uint32_t first = 64 * (blockIdx.x * blockDim.x + threadIdx.x);
        created.add_empty_pages(first, min(first + 64, created.page_count));
    }

    static cudaError_t create(void *buffer, size_t bytes, cudaStream_t stream, heap<gpu> *out);
};

/* A template, so that every file that includes this header may have it. */
template <class Machine> __global__ void list_pages(heap<Machine> created)
{
    Machine::list_pages(created);
}

inline cudaError_t gpu::create(void *buffer, size_t bytes, cudaStream_t stream, heap<gpu> *out)
{
    if (!buffer || bytes < heap<gpu>::min_buffer_bytes || bytes > heap<gpu>::max_buffer_bytes)
        return cudaErrorInvalidValue;
    heap<gpu> created;
    created.lay_out(buffer, bytes);
    const size_t metadata_bytes = size_t(created.pages - reinterpret_cast<char *>(created.index));
    cudaError_t error = cudaMemsetAsync(created.index, 0, metadata_bytes, stream);
    void *arguments[] = {&created};
    if (error == cudaSuccess)
        error = cudaLaunchKernel(slab_detail::list_pages<gpu>, created.row_count, 64, arguments, 0,
                                 stream);
    if (error == cudaSuccess)
        *out = created;
    return error;
}

#undef ALLOCGAUGE_SLAB_ATOMIC
#undef ALLOCGAUGE_SLAB_WRITE
#undef ALLOCGAUGE_SLAB_PTX

} // namespace slab_detail
} // namespace allocgauge
