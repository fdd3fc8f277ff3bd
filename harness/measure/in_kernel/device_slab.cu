#include <allocgauge/device_slab.cuh>
#include <allocgauge/in_kernel_adapter.cuh>

struct device_slab_adapter {
    allocgauge::device_slab heap;

    cudaError_t create(void *buffer, size_t heap_bytes)
    {
        return allocgauge::device_slab_create(buffer, heap_bytes, nullptr, &heap);
    }

    __device__ void *malloc(size_t size_bytes)
    {
        return heap.malloc(size_bytes);
    }

    __device__ void free(void *block)
    {
        heap.free(block);
    }

    __device__ void *realloc(void *block, size_t size_bytes)
    {
        return heap.realloc(block, size_bytes);
    }
};

ALLOCGAUGE_IN_KERNEL_ALLOCATOR(device_slab_adapter, "device-slab",
                               "allocgauge's own malloc and free for kernels, which keeps pages of "
                               "size classes in one cudaMalloc buffer.",
                               3)
