#include "pretend_runtime.h"

#include "base/memory.h"
#include "base/units.h"
#include "device/device.h"
#include "kernels/basic.h"
#include "tests/wrap.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

WRAP(cudaMalloc);
WRAP(cudaFree);
WRAP(cudaMemset);
WRAP(cudaMemcpy);
WRAP(cudaEventCreate);
WRAP(cudaEventDestroy);
WRAP(cudaEventRecord);
WRAP(cudaEventSynchronize);
WRAP(cudaEventElapsedTime);
WRAP(cudaDeviceSynchronize);
WRAP(cudaDeviceGetAttribute);
WRAP(cudaDeviceSetLimit);
WRAP(cudaDeviceGetLimit);
WRAP(launch_spin);
WRAP(measure_longest_stall);
WRAP(device_need_streams);
WRAP(device_free_bytes);

struct pretend_gpu pretend_gpu;
static double now_ns;
static size_t heap_limit_bytes;
static void *allocations[32];

void pretend_kernel_ran(unsigned long long thread_count)
{
    now_ns += (double)thread_count * pretend_gpu.thread_ns;
}

unsigned pretend_process_ends(void)
{
    unsigned count = 0;
    for (size_t i = 0; i < COUNT_OF(allocations); i++) {
        count += allocations[i] != NULL;
        free(allocations[i]);
        allocations[i] = NULL;
    }
    return count;
}

static void **place_of(const void *allocation)
{
    for (size_t i = 0; i < COUNT_OF(allocations); i++)
        if (allocations[i] == allocation)
            return &allocations[i];
    abort();
}

cudaError_t wrapped_cudaMalloc(void **out, size_t size_bytes)
{
    /* Not zeroed, as nothing may count on that. */
    *out = *place_of(NULL) = memset(must_have(malloc(size_bytes)), 0xa5, size_bytes);
    return cudaSuccess;
}

cudaError_t wrapped_cudaFree(void *allocation)
{
    *place_of(allocation) = NULL;
    free(allocation);
    return cudaSuccess;
}

cudaError_t wrapped_cudaMemset(void *to, int value, size_t size_bytes)
{
    memset(to, value, size_bytes);
    return cudaSuccess;
}

cudaError_t wrapped_cudaMemcpy(void *to, const void *from, size_t size_bytes,
                               enum cudaMemcpyKind kind)
{
    memcpy(to, from, size_bytes);
    return cudaSuccess;
}

cudaError_t wrapped_cudaEventCreate(cudaEvent_t *out)
{
    return wrapped_cudaMalloc((void **)out, sizeof now_ns);
}

cudaError_t wrapped_cudaEventDestroy(cudaEvent_t event)
{
    return wrapped_cudaFree(event);
}

cudaError_t wrapped_cudaEventRecord(cudaEvent_t event, cudaStream_t stream)
{
    *(double *)event = now_ns;
    return cudaSuccess;
}

cudaError_t wrapped_cudaEventSynchronize(cudaEvent_t event)
{
    return cudaSuccess;
}

cudaError_t wrapped_cudaEventElapsedTime(float *out_ms, cudaEvent_t start, cudaEvent_t stop)
{
    double ns = *(double *)stop - *(double *)start;
    pretend_gpu.longest_kernel_ns = fmax(pretend_gpu.longest_kernel_ns, ns);
    *out_ms = (float)(ns / NS_PER_MS);
    return cudaSuccess;
}

cudaError_t wrapped_cudaDeviceSynchronize(void)
{
    return cudaSuccess;
}

cudaError_t wrapped_cudaDeviceGetAttribute(int *out, enum cudaDeviceAttr attribute, int device)
{
    *out = pretend_gpu.has_watchdog;
    return attribute == cudaDevAttrKernelExecTimeout ? cudaSuccess : cudaErrorInvalidValue;
}

/* It is clamped in silence, as on an H100. */
cudaError_t wrapped_cudaDeviceSetLimit(enum cudaLimit limit, size_t size_bytes)
{
    heap_limit_bytes = min_u64(max_u64(size_bytes, 4 * MiB), 16 * GiB);
    return cudaSuccess;
}

cudaError_t wrapped_cudaDeviceGetLimit(size_t *out_bytes, enum cudaLimit limit)
{
    *out_bytes = heap_limit_bytes;
    return cudaSuccess;
}

cudaError_t wrapped_launch_spin(uint64_t duration_ns, cudaStream_t stream)
{
    now_ns += (double)duration_ns;
    return cudaSuccess;
}

cudaError_t wrapped_measure_longest_stall(uint64_t duration_ns, uint64_t *out_stall_ns)
{
    *out_stall_ns = 0;
    return cudaSuccess;
}

enum status wrapped_device_need_streams(struct device *device, uint32_t count)
{
    return ST_OK;
}

enum status wrapped_device_free_bytes(struct device *device, uint64_t *out_bytes)
{
    *out_bytes = device->total_bytes;
    return ST_OK;
}
