/* RMM's real pool_memory_resource, as a plug-in. CMake builds it where it finds RMM:
 *
 *     cmake -B build -DCMAKE_PREFIX_PATH=$CONDA_PREFIX && cmake --build build --target rmm_plugin
 *     allocgauge bench --plugin build/plugins/rmm.so --strategy rmm:initial=1GiB */
#include "rmm_pool.hpp"

#include <allocgauge/plugin.h>

#include <algorithm>

namespace
{

enum { OPTION_INITIAL, OPTION_MAXIMUM };

struct adapter {
    allocgauge_device *device;
    rmm::mr::cuda_memory_resource upstream;
    rmm_pool pool;

    adapter(allocgauge_device *on, size_t initial_bytes, std::optional<size_t> maximum_bytes)
        : device(on), pool(upstream, initial_bytes, maximum_bytes)
    {
    }
};

template <typename Call> int status_of(allocgauge_device *device, Call call)
{
    try {
        call();
        return ALLOCGAUGE_PLUGIN_OK;
    } catch (const rmm::out_of_memory &error) {
        return device->fail(ALLOCGAUGE_PLUGIN_NO_MEMORY, error.what());
    } catch (const std::exception &error) {
        return device->fail(ALLOCGAUGE_PLUGIN_FAILED, error.what());
    }
}

int create(allocgauge_device *device, const uint64_t *options, void **out_self)
{
    uint64_t maximum_bytes = options[OPTION_MAXIMUM];
    return status_of(device, [&] {
        *out_self =
            new adapter(device, options[OPTION_INITIAL],
                        maximum_bytes == UINT64_MAX ? std::nullopt : std::optional(maximum_bytes));
    });
}

int destroy(void *self)
{
    delete static_cast<adapter *>(self);
    return ALLOCGAUGE_PLUGIN_OK;
}

/* RMM gives NULL for no bytes, which is not a block like any other. */
size_t asked_bytes(uint64_t size_bytes)
{
    return std::max<uint64_t>(size_bytes, 1);
}

rmm::cuda_stream_view view_of(const allocgauge_stream *stream)
{
    return static_cast<cudaStream_t>(stream->cuda_stream);
}

int alloc(void *opaque, const allocgauge_request *request, const allocgauge_stream *stream,
          allocgauge_block *out)
{
    auto *self = static_cast<adapter *>(opaque);
    /* RMM's rounding would wrap around for the largest sizes. */
    if (request->size_bytes > self->device->total_bytes)
        return self->device->fail(ALLOCGAUGE_PLUGIN_NO_MEMORY, "it is more than the device has");
    return status_of(self->device, [&] {
        out->address = reinterpret_cast<uint64_t>(
            rmm_allocate(self->pool, view_of(stream), asked_bytes(request->size_bytes)));
    });
}

int free_block(void *opaque, const allocgauge_block *block, const allocgauge_stream *stream)
{
    rmm_free(static_cast<adapter *>(opaque)->pool, view_of(stream),
             reinterpret_cast<void *>(block->address), asked_bytes(block->size_bytes));
    return ALLOCGAUGE_PLUGIN_OK;
}

allocgauge_plugin describe()
{
    allocgauge_plugin plugin{};
    plugin.version = ALLOCGAUGE_PLUGIN_VERSION;
    plugin.struct_bytes = sizeof plugin;
    plugin.name = "rmm";
    plugin.summary = "RMM's pool_memory_resource, over cudaMalloc.";
    plugin.flags = ALLOCGAUGE_PLUGIN_CALLS_CUDA | ALLOCGAUGE_PLUGIN_THREAD_SAFE;
    plugin.alignment_bytes = 256;
    plugin.options[OPTION_INITIAL] = {"initial", "RMM's initial_pool_size", 0, 0, INT64_MAX, 1};
    plugin.options[OPTION_MAXIMUM] = {
        "maximum", "RMM's maximum_pool_size", UINT64_MAX, 0, UINT64_MAX, 1};
    plugin.create = create;
    plugin.destroy = destroy;
    plugin.alloc = alloc;
    plugin.free = free_block;
    return plugin;
}

} // namespace

const allocgauge_plugin *allocgauge_get_plugin(void)
{
    static const allocgauge_plugin plugin = describe();
    return &plugin;
}
