/* The C++ header against the toolkit's own CCCL, on pretend GPUs and with Thrust on the host. */
#define THRUST_DEVICE_SYSTEM THRUST_DEVICE_SYSTEM_CPP
#include <thrust/device_vector.h>

#include "allocgauge/memory_resource.hpp"
#include "tests/library/check.h"
#include "tests/library/pretend_cuda.h"

#if CCCL_VERSION >= 3001000
using resource_ref = cuda::mr::resource_ref<cuda::mr::device_accessible>;
#define ALLOCATE(resource, size_bytes, stream) (resource).allocate(stream, size_bytes, 16)
#define DEALLOCATE(resource, block, stream) (resource).deallocate(stream, block, 0, 16)
#else
using resource_ref = cuda::mr::async_resource_ref<cuda::mr::device_accessible>;
#define ALLOCATE(resource, size_bytes, stream) (resource).allocate_async(size_bytes, 16, stream)
#define DEALLOCATE(resource, block, stream) (resource).deallocate_async(block, 0, 16, stream)
#endif

namespace
{

constexpr size_t LARGE_BYTES = size_t{100} << 20;

uint64_t live_bytes(allocgauge_allocator *allocator)
{
    allocgauge_stats stats{};
    CHECK(allocgauge_get_stats(allocator, &stats, sizeof stats) == ALLOCGAUGE_OK);
    return stats.live_bytes;
}

void check_thrust(allocgauge_allocator *allocator)
{
    allocgauge::thrust_resource resource(allocator);
    {
        thrust::device_vector<int, allocgauge::thrust_allocator<int>> numbers(1000, 7, &resource);
        CHECK(live_bytes(allocator) == 1000 * sizeof(int));
        numbers.resize(5000, 8);
        CHECK(throws<std::bad_alloc>("more than", [&] { numbers.reserve(size_t{1} << 40); }));
        CHECK(numbers[999] == 7 && numbers[1000] == 8);
    }
    CHECK(live_bytes(allocator) == 0);
}

void check_cccl(allocgauge_allocator *allocator)
{
    CUstream_st *first = pretend_stream(0), *second = pretend_stream(0);
    allocgauge::memory_resource resource(allocator, second);
    resource_ref erased(resource);
    void *block = ALLOCATE(erased, LARGE_BYTES, first);
    pretend_write(first, block, 1);
    pretend_finish(first);
    pretend_expect(first, block, 1);
    CHECK(throws<std::bad_alloc>("", [&] { (void)ALLOCATE(erased, size_t{1} << 40, first); }));
    DEALLOCATE(erased, block, first);

    block = resource.allocate_sync(LARGE_BYTES); /* so any stream may use it at once */
    pretend_write(nullptr, block, 2);
    CHECK(pretend_damage(nullptr) == 0);
    resource.deallocate_sync(block, LARGE_BYTES);
    CHECK(throws<std::runtime_error>("not to 512", [&] { resource.allocate(1, 512); }));
    CHECK(live_bytes(allocator) == 0);
    CHECK(resource == allocgauge::memory_resource(allocator));
    CHECK(resource != allocgauge::memory_resource(nullptr));
}

} // namespace

// NOLINTNEXTLINE(bugprone-exception-escape): an exception fails the test, and prints its text.
int main()
{
    allocgauge_allocator *allocator = nullptr;
    pretend_set_device(0);
    CHECK(allocgauge_create(&allocator, 0, "vmm-remap", 0) == ALLOCGAUGE_OK);
    check_thrust(allocator);
    check_cccl(allocator);
    CHECK(allocgauge_destroy(allocator) == ALLOCGAUGE_OK);
}
