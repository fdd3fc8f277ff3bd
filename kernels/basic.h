/* The kernels that every cell and most cases use. None takes a cudaMalloc block for itself: one
 * small live block makes other small cudaMalloc calls many times faster. */
#pragma once

#include "kernels/pattern.h"

#include <cuda_runtime_api.h>

/* Loads them now. A lazy load at the first launch would take time, and may wait for other work. */
C_LINKAGE cudaError_t load_basic_kernels(void);

C_LINKAGE cudaError_t launch_fill(struct pattern pattern, cudaStream_t stream);
C_LINKAGE cudaError_t launch_verify(struct pattern pattern, cudaStream_t stream);
/* Reports and forgets what launch_verify found in this context. Synchronise first. */
C_LINKAGE cudaError_t take_pattern_damage(struct pattern_damage *out);

C_LINKAGE cudaError_t launch_copy(uint64_t to_address, uint64_t from_address, uint64_t size_bytes,
                                  cudaStream_t stream);

/* One thread that reads and writes a byte in every 64 KiB, and so meets one page fault at a time.
 */
C_LINKAGE cudaError_t launch_walk(void *block, uint64_t size_bytes, cudaStream_t stream);

/* One thread that watches the GPU's clock. Keep it under half a second, for display watchdogs. */
C_LINKAGE cudaError_t launch_spin(uint64_t duration_ns, cudaStream_t stream);
/* Spins, waits, and reports the longest time that the kernel was not running: the GPU was then
 * serving another process. */
C_LINKAGE cudaError_t measure_longest_stall(uint64_t duration_ns, uint64_t *out_stall_ns);
