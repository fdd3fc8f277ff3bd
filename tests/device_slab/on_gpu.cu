/* device-slab on real warps, caches and schedulers. With --small it leaves out the largest heap,
 * which suits compute-sanitizer. */
#include <allocgauge/allocgauge.h>
#include <allocgauge/device_slab.cuh>

#include "tests/no_gpu.h"

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <cuda_runtime.h>
#include <initializer_list>

using allocgauge::device_slab;

#define REQUIRE(condition) require(condition, #condition, __LINE__)
#define CUDA(call) REQUIRE((call) == cudaSuccess)

constexpr size_t kib = 1024, mib = 1024 * kib, gib = 1024 * mib;
constexpr unsigned slot_count = 1 << 20;

struct tally {
    unsigned long long blocks, nulls, faults;
};

static __device__ tally totals;
static __device__ unsigned long long slots[slot_count];

static void require(bool holds, const char *text, int line)
{
    if (holds)
        return;
    printf("FAIL line %d: %s (%s)\n", line, text, cudaGetErrorName(cudaGetLastError()));
    exit(1);
}

static __device__ unsigned next_random(unsigned &state)
{
    state = state * 747796405U + 2891336453U;
    return (state ^ state >> 15) * 0x9E3779B1U >> 8;
}

/* A block starts with its size in words and a tag. Long ones are only sampled. */
static __device__ void write_block(void *block, unsigned bytes, unsigned tag)
{
    unsigned *words = static_cast<unsigned *>(block);
    words[0] = bytes / 4;
    for (unsigned i = 1; i < bytes / 4; i += i < 64 ? 1 : 61)
        words[i] = tag + i;
}

static __device__ void check_block(const void *block, unsigned most_bytes)
{
    const unsigned *words = static_cast<const unsigned *>(block);
    bool is_wrong = reinterpret_cast<uintptr_t>(block) % 16 != 0 || words[0] < 4;
    for (unsigned i = 2; i < min(words[0], most_bytes / 4); i += i < 64 ? 1 : 61)
        is_wrong |= words[i] != words[1] + i - 1;
    if (is_wrong)
        atomicAdd(&totals.faults, 1ULL);
}

/* Threads swap blocks through a few slots, so most are freed on another multiprocessor. */
static __global__ void swap_blocks(device_slab heap, unsigned doublings, unsigned used_slots)
{
    unsigned state = ((blockIdx.y * gridDim.x + blockIdx.x) << 10) +
                     (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
    for (unsigned step = next_random(state) % 8; step; step--) {
        const unsigned bytes = (16 + next_random(state) % 16) << next_random(state) % doublings;
        void *block = heap.malloc(bytes);
        atomicAdd(block ? &totals.blocks : &totals.nulls, 1ULL);
        if (block)
            write_block(block, bytes, state);
        if (block && next_random(state) % 4 == 0) {
            const unsigned new_bytes = 16 + next_random(state) % (2 * bytes);
            if (void *moved = heap.realloc(block, new_bytes)) {
                check_block(block = moved, new_bytes);
                write_block(block, new_bytes, state);
            }
        }
        __threadfence();
        void *other = reinterpret_cast<void *>(atomicExch(
            &slots[next_random(state) % used_slots], reinterpret_cast<unsigned long long>(block)));
        __threadfence();
        if (other)
            check_block(other, ~0U);
        heap.free(other);
    }
}

/* No fence here: only the heap orders one owner's stores and cached lines before the next's. */
static __global__ void reuse_at_once(device_slab heap)
{
    unsigned state = blockIdx.x * blockDim.x + threadIdx.x;
    for (unsigned step = 0; step < 16; step++) {
        const unsigned bytes = 16U << next_random(state) % 4;
        void *block = heap.malloc(bytes);
        atomicAdd(block ? &totals.blocks : &totals.nulls, 1ULL);
        if (!block)
            continue;
        write_block(block, bytes, state);
        asm volatile("" ::: "memory");
        check_block(block, bytes);
        heap.free(block);
    }
}

static __global__ void take_one_each(device_slab heap, size_t bytes, unsigned count)
{
    const unsigned thread = blockIdx.x * blockDim.x + threadIdx.x;
    if (thread >= count)
        return;
    void *block = heap.malloc(bytes);
    atomicAdd(block ? &totals.blocks : &totals.nulls, 1ULL);
    if (block)
        write_block(block, bytes < mib ? unsigned(bytes) : mib, thread);
    slots[thread] = reinterpret_cast<unsigned long long>(block);
}

static __global__ void free_slots(device_slab heap, bool tags_are_slots)
{
    const unsigned slot = (blockIdx.x * blockDim.x + threadIdx.x) * 7919 % slot_count;
    unsigned *block = reinterpret_cast<unsigned *>(slots[slot]);
    if (block)
        check_block(block, ~0U);
    if (block && tags_are_slots && block[1] != slot + 1)
        atomicAdd(&totals.faults, 1ULL);
    heap.free(block);
    slots[slot] = 0;
}

static tally take_totals()
{
    tally seen, zero = {};
    CUDA(cudaGetLastError());
    CUDA(cudaMemcpyFromSymbol(&seen, totals, sizeof seen));
    CUDA(cudaMemcpyToSymbol(totals, &zero, sizeof zero));
    REQUIRE(seen.faults == 0);
    return seen;
}

static unsigned long long count_given(device_slab heap, size_t bytes, size_t count)
{
    take_one_each<<<unsigned(count / 100 + 1), 100>>>(heap, bytes, unsigned(count));
    free_slots<<<slot_count / 256, 256>>>(heap, true);
    return take_totals().blocks;
}

static void test_heap(char *buffer, size_t buffer_bytes)
{
    device_slab heap;
    CUDA(allocgauge::device_slab_create(buffer, buffer_bytes, nullptr, &heap));
    const size_t capacity = heap.capacity_bytes();
    for (unsigned doublings : {3, 9, 14}) {
        swap_blocks<<<dim3(20, 13), dim3(7, 5, 3)>>>(heap, doublings, 1024);
        free_slots<<<slot_count / 256, 256>>>(heap, false);
        const tally seen = take_totals();
        printf("%zu KiB, sizes below %u: %llu blocks, %llu nulls\n", buffer_bytes / kib,
               16U << doublings, seen.blocks, seen.nulls);
        REQUIRE(seen.blocks > 0);
        REQUIRE(seen.nulls == 0 || capacity < size_t{1 << 15} * (16 << doublings));
    }
    reuse_at_once<<<512, 128>>>(heap);
    REQUIRE(take_totals().nulls == 0 || capacity < 16 * mib);

    for (size_t bytes = 16; bytes <= 16 * mib; bytes *= 8) {
        const size_t fits = capacity / bytes, asked = fits < slot_count / 2 ? fits : slot_count / 2;
        const unsigned long long given = count_given(heap, bytes, asked);
        const unsigned long long most = count_given(heap, bytes, 2 * asked);
        printf("%zu KiB, %zu bytes: %llu of %zu, and %llu of twice that\n", buffer_bytes / kib,
               bytes, given, asked, most);
        REQUIRE(given >= asked - asked / 100);
        REQUIRE(most <= fits && most >= asked - asked / 100);
    }
    REQUIRE(count_given(heap, capacity, 3) == 1);
}

/* For the threads below that stand still in mid-call for ever. */
static __device__ void end_thread()
{
    asm volatile("exit;");
}

static __device__ struct {
    device_slab heap;
    void *first, *rest;                   /* blocks at the start of the heap */
    unsigned claims_left, clearings_left; /* of the thread that will stand still */
} scene;

/* One copy of the inlined calls serves all these kernels. */
static __device__ __noinline__ void *resize(void *block, size_t bytes)
{
    void *resized = scene.heap.realloc(block, bytes);
    atomicAdd(resized ? &totals.blocks : &totals.nulls, 1ULL);
    return resized;
}

/* Stands still before it claims a page; or just after it clears a bit of the index, with nearly the
 * whole heap freed since it chose to. */
struct stalling_gpu : allocgauge::slab_detail::gpu {
    static __device__ uint64_t add(uint64_t *word, uint64_t amount)
    {
        if (--scene.claims_left == 0)
            end_thread();
        return gpu::add(word, amount);
    }

    static __device__ __noinline__ uint64_t and_acquire(uint64_t *word, uint64_t bits)
    {
        const bool is_last = --scene.clearings_left == 0;
        if (is_last)
            scene.heap.free(scene.rest);
        const uint64_t before = gpu::and_acquire(word, bits);
        if (is_last)
            end_thread();
        return before;
    }
};

/* With a heap of 64 MiB. */
constexpr size_t page_bytes = 64 * kib;

/* Fills the heap with `first` of one page, then `rest`, and leaves the last page empty. */
static __global__ void set_scene(device_slab heap)
{
    scene.heap = heap;
    scene.first = resize(nullptr, page_bytes);
    scene.rest = resize(nullptr, heap.capacity_bytes() - 2 * page_bytes);
}

static __global__ void pin_last_page_and_free_rest()
{
    resize(nullptr, page_bytes);
    scene.heap.free(scene.rest);
}

/* Grows `first` to so many bytes, or with `is_new` allocates them. A count of 0 never runs out. */
static __global__ void stall(bool is_new, size_t bytes, unsigned claims, unsigned clearings)
{
    allocgauge::slab_detail::heap<stalling_gpu> stalling;
    memcpy(&stalling, &scene.heap, sizeof stalling);
    scene.claims_left = claims;
    scene.clearings_left = clearings;
    stalling.realloc(is_new ? nullptr : scene.first, bytes);
    atomicAdd(&totals.faults, 1ULL); /* it should never have got here */
}

/* Thread block 0 keeps failing to grow `first` across the heap, while the others ask for little. */
static __global__ void ask_beside_failing_claims(size_t bytes)
{
    for (unsigned turn = 0; turn < 100; turn++)
        if (blockIdx.x)
            scene.heap.free(resize(nullptr, bytes));
        else if (resize(scene.first, scene.heap.capacity_bytes()))
            atomicAdd(&totals.faults, 1ULL);
}

/* In a heap of 1 MiB, every page keeps one block, and no class has pages in most of the heap. */
static __global__ void leave_pages_sparse(device_slab heap)
{
    scene.heap = heap;
    const size_t pages = heap.capacity_bytes() / (4 * kib);
    unsigned spare = 0;
    for (size_t page = 0; page < pages; page++) {
        const size_t bytes = 320 + 64 * (4 * page / pages);
        for (size_t slot = 0; slot < 4 * kib / bytes; slot++)
            slots[spare++] = reinterpret_cast<unsigned long long>(resize(nullptr, bytes));
        slots[--spare] = 0;
    }
    while (spare--) {
        heap.free(reinterpret_cast<void *>(slots[spare]));
        slots[spare] = 0;
    }
}

static __global__ void take_one_of_each_class(device_slab heap)
{
    scene.heap = heap;
    for (size_t bytes = 16; bytes <= 2 * kib;) {
        const void *block = resize(nullptr, bytes);
        bytes = block ? heap.usable_bytes(block) + 1 : SIZE_MAX;
    }
}

static void test_nearly_empty_heap()
{
    char *buffer;
    device_slab heap;
    CUDA(cudaMalloc(&buffer, 64 * mib));
    const auto start_over = [&](bool has_pinned_ends) {
        CUDA(allocgauge::device_slab_create(buffer, 64 * mib, nullptr, &heap));
        set_scene<<<1, 1>>>(heap);
        if (has_pinned_ends)
            pin_last_page_and_free_rest<<<1, 1>>>();
        REQUIRE(take_totals().nulls == 0);
    };
    for (size_t bytes : {size_t{16}, kib, page_bytes, 2 * mib}) {
        printf("nearly empty, %zu bytes\n", bytes);
        const size_t count = bytes <= kib ? 4096 : 4;
        start_over(true);
        const size_t whole = heap.capacity_bytes();
        stall<<<1, 1>>>(false, whole, unsigned(whole / page_bytes - 1), 0);
        REQUIRE(count_given(heap, bytes, count) == count);

        start_over(true);
        ask_beside_failing_claims<<<5, 1>>>(bytes);
        REQUIRE(take_totals().blocks == 4 * 100);

        /* Taking the last empty page clears a bit at each of the index's three levels. */
        for (unsigned clearings = 1; clearings <= 3; clearings++) {
            start_over(false);
            stall<<<1, 1>>>(true, 16, 0, clearings);
            REQUIRE(count_given(heap, bytes, count) == count);
        }
    }
    CUDA(allocgauge::device_slab_create(buffer, mib, nullptr, &heap));
    leave_pages_sparse<<<1, 1>>>(heap);
    REQUIRE(take_totals().nulls == 0);
    REQUIRE(count_given(heap, 16, 64) == 64);

    CUDA(allocgauge::device_slab_create(buffer, 64 * kib, nullptr, &heap));
    take_one_of_each_class<<<1, 1>>>(heap);
    REQUIRE(take_totals().nulls == 0);
    CUDA(cudaFree(buffer));
}

/* The library maps the range, piece by piece. */
static void test_heap_in_vmm_range(size_t buffer_bytes)
{
    allocgauge_allocator *range;
    const allocgauge_status status = allocgauge_create(&range, 0, "vmm:mapping=2MiB", 0);
    if (status == ALLOCGAUGE_UNSUPPORTED) {
        printf("not tried in a VMM range: %s\n", allocgauge_error());
        return;
    }
    void *buffer;
    REQUIRE(status == ALLOCGAUGE_OK);
    REQUIRE(allocgauge_malloc(range, &buffer, buffer_bytes, nullptr) == ALLOCGAUGE_OK);
    puts("in a VMM range:");
    test_heap(static_cast<char *>(buffer), buffer_bytes);
    REQUIRE(allocgauge_free(range, buffer, nullptr) == ALLOCGAUGE_OK);
    REQUIRE(allocgauge_destroy(range) == ALLOCGAUGE_OK);
}

/* Every size class is a multiple of 16 bytes, and a warp has 32 lanes. */
static __global__ void count_wrong_quotients()
{
    const unsigned divisor = blockIdx.x < 32 ? blockIdx.x + 1 : 16 * (blockIdx.x - 31);
    for (unsigned dividend = threadIdx.x; dividend <= 128 * kib; dividend += blockDim.x)
        if (allocgauge::slab_detail::gpu::divide(dividend, divisor) != dividend / divisor)
            atomicAdd(&totals.faults, 1ULL);
}

static void test_division()
{
    count_wrong_quotients<<<32 + 64 * kib / 16, 256>>>();
    take_totals(); /* which fails on any fault */
}

int main(int argc, char **argv)
{
    device_slab unused;
    char byte;
    REQUIRE(allocgauge::device_slab_create(nullptr, mib, nullptr, &unused) ==
            cudaErrorInvalidValue);
    REQUIRE(allocgauge::device_slab_create(&byte, kib, nullptr, &unused) == cudaErrorInvalidValue);
    int device_count = 0;
    if (cudaGetDeviceCount(&device_count) != cudaSuccess || !device_count)
        return exit_status_without_gpu();
    setvbuf(stdout, nullptr, _IOLBF, 0);
    size_t free_bytes, total_bytes;
    CUDA(cudaMemGetInfo(&free_bytes, &total_bytes));
    const bool is_small = (argc > 1 && strcmp(argv[1], "--small") == 0) || free_bytes < 6 * gib;
    for (size_t bytes : {64 * kib, mib + 1, 64 * mib, 5 * gib}) {
        if (is_small && bytes > gib)
            break;
        char *buffer;
        CUDA(cudaMalloc(&buffer, bytes + 3));
        test_heap(buffer + 3, bytes);
        CUDA(cudaFree(buffer));
    }
    test_division();
    test_nearly_empty_heap();
    test_heap_in_vmm_range(64 * mib);
    return 0;
}
