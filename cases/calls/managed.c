/* Managed memory gets its pages when it is first touched or prefetched, so that is timed too. */
#include "cases/calls/calls.h"
#include "kernels/basic.h"

#include <string.h>

#if CUDART_VERSION >= 13000
#define GPU_LOCATION(round) ((struct cudaMemLocation){cudaMemLocationTypeDevice, (round)->ordinal})
#define PREFETCH_TO_GPU(round) GPU_LOCATION(round), 0
#define PREFETCH_TO_CPU (struct cudaMemLocation){cudaMemLocationTypeHost, 0}, 0
#else
#define GPU_LOCATION(round) (round)->ordinal
#define PREFETCH_TO_GPU(round) (round)->ordinal
#define PREFETCH_TO_CPU cudaCpuDeviceId
#endif

static enum status require_paging(const struct device *device)
{
    return require_attribute(device, CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS,
                             "managed memory that moves on demand");
}

static enum status allocate(const struct call_round *round, void **out_block)
{
    return RUNTIME(cudaMallocManaged(out_block, round->size_bytes, cudaMemAttachGlobal));
}

static enum status advise_and_free(struct call_round *round)
{
    void *block;
    TRY(TIMED(round, allocate(round, &block)));
    TRY(TIMED_RUNTIME(round,
                      cudaMemAdvise(block, round->size_bytes, cudaMemAdviseSetPreferredLocation,
                                    GPU_LOCATION(round))));
    return TIMED_RUNTIME(round, cudaFree(block));
}

const struct call_loop managed_loop = {
    .family = "managed",
    .revision = 1,
    .calls = {{"cudaMallocManaged", .driver_call = "cuMemAllocManaged"},
              {"cudaMemAdvise", .driver_call = "cuMemAdvise"},
              {"cudaFree", "cuMemFree", "managed=untouched", .variant = "managed and untouched"}},
    .sizes_bytes = {2 * MiB, 64 * MiB},
    .round = advise_and_free,
    .check_support = require_paging,
};

static enum status write_on_gpu(const struct call_round *round, void *block)
{
    TRY(RUNTIME(
        launch_fill((struct pattern){(uintptr_t)block, round->size_bytes, 1}, round->stream)));
    return RUNTIME(cudaDeviceSynchronize());
}

static enum status touch_on_gpu(struct call_round *round)
{
    void *block;
    TRY(allocate(round, &block));
    TRY(TIMED(round, write_on_gpu(round, block)));
    return RUNTIME(cudaFree(block));
}

const struct call_loop gpu_touch_loop = {
    .family = "managed",
    .revision = 1,
    /* Which faults the driver gets to serve together is a race, and decides the time. */
    .calls = {{"first-touch-on-gpu", .least_change = 0.4}},
    .sizes_bytes = {2 * MiB, 16 * MiB},
    .round = touch_on_gpu,
    .check_support = require_paging,
};

static enum status walk_on_gpu(const struct call_round *round, void *block)
{
    TRY(RUNTIME(launch_walk(block, round->size_bytes, round->stream)));
    return RUNTIME(cudaDeviceSynchronize());
}

static enum status touch_pages_in_turn(struct call_round *round)
{
    void *block;
    TRY(allocate(round, &block));
    TRY(TIMED(round, walk_on_gpu(round, block)));
    return RUNTIME(cudaFree(block));
}

const struct call_loop gpu_walk_loop = {
    .family = "managed",
    .revision = 1,
    .calls = {{"first-touch-on-gpu", .option = "faults=in-turn", .variant = "one fault at a time"}},
    /* At 8 MiB, runs of one driver differ by 10%, which is twice as much as at 32 MiB. */
    .sizes_bytes = {32 * MiB, 64 * MiB},
    .round = touch_pages_in_turn,
    .check_support = require_paging,
};

static enum status touch_on_cpu(struct call_round *round)
{
    void *block;
    TRY(allocate(round, &block));
    TRY(TIMED(round, (explicit_bzero(block, round->size_bytes), ST_OK)));
    return RUNTIME(cudaFree(block));
}

const struct call_loop cpu_touch_loop = {
    .family = "managed",
    .revision = 1,
    .calls = {{.name = "first-touch-on-cpu"}},
    .sizes_bytes = {2 * MiB, 8 * MiB},
    .fills_host_pages = true,
    .round = touch_on_cpu,
    .check_support = require_paging,
};

/* The block is prefetched. After a kernel's page faults, freeing 2 MiB takes 40 or 80 us. */
static enum status free_from_gpu(struct call_round *round)
{
    void *block;
    TRY(allocate(round, &block));
    TRY(RUNTIME(
        cudaMemPrefetchAsync(block, round->size_bytes, PREFETCH_TO_GPU(round), round->stream)));
    TRY(RUNTIME(cudaStreamSynchronize(round->stream)));
    return TIMED_RUNTIME(round, cudaFree(block));
}

const struct call_loop resident_free_loop = {
    .family = "managed",
    .revision = 2,
    .calls = {{"cudaFree", "cuMemFree", "managed=on-gpu", .variant = "managed and on the GPU"}},
    .sizes_bytes = {2 * MiB, 16 * MiB},
    .round = free_from_gpu,
    .check_support = require_paging,
};

static enum status prefetch_both_ways(struct call_round *round)
{
    void *block;
    size_t size_bytes = round->size_bytes;
    TRY(allocate(round, &block));
    TRY(TIMED_RUNTIME(
        round, cudaMemPrefetchAsync(block, size_bytes, PREFETCH_TO_GPU(round), round->stream)));
    TRY(RUNTIME(cudaStreamSynchronize(round->stream)));
    TRY(TIMED_RUNTIME(round,
                      cudaMemPrefetchAsync(block, size_bytes, PREFETCH_TO_CPU, round->stream)));
    TRY(RUNTIME(cudaStreamSynchronize(round->stream)));
    return RUNTIME(cudaFree(block));
}

const struct call_loop prefetch_loop = {
    .family = "managed",
    .revision = 1,
    .calls = {{"cudaMemPrefetchAsync", "cuMemPrefetchAsync", "to=gpu", .variant = "to the GPU"},
              {"cudaMemPrefetchAsync", "cuMemPrefetchAsync", "to=cpu", .variant = "to the CPU"}},
    .sizes_bytes = {2 * MiB, 8 * MiB},
    .round = prefetch_both_ways,
    .check_support = require_paging,
};
