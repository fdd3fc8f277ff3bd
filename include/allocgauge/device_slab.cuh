/* device-slab: malloc, free and realloc inside kernels, from a buffer that the caller supplies.
 *
 *     allocgauge::device_slab heap;
 *     allocgauge::device_slab_create(buffer, buffer_bytes, stream, &heap);
 *     kernel<<<blocks, threads, 0, stream>>>(heap);  // calls heap.malloc(bytes), heap.free(block)
 *
 * The buffer is cut into pages. A page holds blocks of one size class, or is part of a run that
 * makes up one large block. One word per page, its state, decides who owns what. An index says
 * where to look: for each class the set of its pages that have room, and the set of empty pages.
 * No thread ever waits for one outside its own call. docs/device-slab.md has the contract. */
#pragma once

#include "device_slab/slab_bits.cuh"
#include "device_slab/slab_claims.cuh"
#include "device_slab/slab_heap.cuh"
#include "device_slab/slab_index.cuh"
#include "device_slab/slab_last_look.cuh"
#include "device_slab/slab_layout.cuh"
#include "device_slab/slab_runs.cuh"
#include "device_slab/slab_search.cuh"
#include "device_slab/slab_slots.cuh"

#ifdef __CUDACC__
#include "device_slab/slab_gpu.cuh"

namespace allocgauge
{

/* A handle to a heap. Copy it freely, and pass it to kernels by value. */
using device_slab = slab_detail::heap<slab_detail::gpu>;

/* Makes an empty heap of `bytes` of the current device's memory, from 64 KiB to 1 TiB, in stream
 * order. The buffer stays the caller's to free; making a heap of it again frees every block. */
inline cudaError_t device_slab_create(void *buffer, size_t bytes, cudaStream_t stream,
                                      device_slab *out)
{
    return slab_detail::gpu::create(buffer, bytes, stream, out);
}

} // namespace allocgauge
#endif

#undef ALLOCGAUGE_SLAB_ANYWHERE
#undef ALLOCGAUGE_SLAB_FN
#undef ALLOCGAUGE_SLAB_TEXT
#undef ALLOCGAUGE_SLAB_UNROLL
