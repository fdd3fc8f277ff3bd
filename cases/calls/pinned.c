/* Page-locked host memory. cudaHostAlloc makes the same driver call as cudaMallocHost. */
#include "cases/calls/calls.h"
#include "measure/calls/host_pages.h"

static enum status allocate_and_free(struct call_round *round)
{
    void *block;
    TRY(TIMED_RUNTIME(round, cudaMallocHost(&block, round->size_bytes)));
    return TIMED_RUNTIME(round, cudaFreeHost(block));
}

const struct call_loop pinned_loop = {
    .family = "pinned",
    .revision = 1,
    .calls = {{"cudaMallocHost", .driver_call = "cuMemHostAlloc"},
              {"cudaFreeHost", .driver_call = "cuMemFreeHost"}},
    .sizes_bytes = {2 * MiB, 8 * MiB},
    .fills_host_pages = true,
    .round = allocate_and_free,
};

static enum status keep_small_block(struct call_round *round)
{
    return RUNTIME(cudaMallocHost(&round->kept, 256));
}

static enum status free_small_block(struct call_round *round)
{
    return RUNTIME(cudaFreeHost(round->kept));
}

const struct call_loop pinned_shared_page_loop = {
    .family = "pinned",
    .revision = 1,
    .calls = {{"cudaMallocHost", "cuMemHostAlloc", "page=shared", .variant = "shared page"},
              {"cudaFreeHost", "cuMemFreeHost", "page=shared", .variant = "shared page"}},
    .sizes_bytes = {4 * KiB},
    .round = allocate_and_free,
    .open = keep_small_block,
    .close = free_small_block,
};

static enum status require_registering(const struct device *device)
{
    return require_attribute(device, CU_DEVICE_ATTRIBUTE_HOST_REGISTER_SUPPORTED,
                             "registering of host memory");
}

static enum status map_pages(struct call_round *round)
{
    return host_pages_fill(round->size_bytes, &round->kept);
}

static enum status unmap_pages(struct call_round *round)
{
    return host_pages_unmap(round->kept, round->size_bytes);
}

static enum status register_and_unregister(struct call_round *round)
{
    TRY(TIMED_RUNTIME(round, cudaHostRegister(round->kept, round->size_bytes, 0)));
    return TIMED_RUNTIME(round, cudaHostUnregister(round->kept));
}

const struct call_loop registered_loop = {
    .family = "pinned",
    .revision = 1,
    .calls = {{"cudaHostRegister", .driver_call = "cuMemHostRegister"},
              {"cudaHostUnregister", .driver_call = "cuMemHostUnregister"}},
    .sizes_bytes = {2 * MiB, 8 * MiB},
    .round = register_and_unregister,
    .check_support = require_registering,
    .open = map_pages,
    .close = unmap_pages,
};
