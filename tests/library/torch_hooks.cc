/* The adapter's hooks on pretend GPUs, called in the order in which PyTorch calls them. The adapter
 * is set up once in a process, so each test has its own. */
#include "api/torch/hooks.h"
#include "tests/library/check.h"
#include "tests/library/pretend_cuda.h"
#include "tests/library/pretend_pytorch.h"

#include <memory>
#include <random>
#include <stdexcept>
#include <sys/wait.h>
#include <unistd.h>

namespace
{

constexpr size_t MiB = 1 << 20;
CUstream_st *side;

/* Its storage is freed on the stream that allocated it. */
using tensor = std::shared_ptr<void>;

tensor filled(size_t size_bytes, CUstream_st *stream, uint64_t value, int device = 0)
{
    tensor made(allocgauge_torch_malloc(size_bytes, device, stream),
                [=](void *pointer) { allocgauge_torch_free(pointer, size_bytes, device, stream); });
    pretend_write(stream, made.get(), value);
    return made;
}

bool runs_out(size_t size_bytes, CUstream_st *stream = nullptr)
{
    return throws<c10::OutOfMemoryError>("CUDA out of memory",
                                         [=] { filled(size_bytes, stream, 0); });
}

size_t held_after_empty_cache()
{
    allocgauge_torch_empty_cache();
    return pretend_used_bytes(0);
}

/* CUDAGraph::capture_begin, whose filter compares captures. */
pretend_graph *capture_begin(pool_id pool, CUstream_st *stream)
{
    auto graph = std::make_shared<pretend_graph *>();
    set_current_pytorch_stream(stream);
    allocgauge_torch_begin_pool(0, pool, [graph](CUstream_st *asked) {
        return *graph && pretend_capture_of(asked) == *graph;
    });
    return *graph = pretend_begin_capture(stream);
}

void capture_end(pool_id pool, pretend_graph *graph)
{
    pretend_end_capture(graph);
    allocgauge_torch_end_pool(0, pool);
}

unsigned damage_in_prefetching(CUstream_st *reader, bool records)
{
    for (uint64_t step = 1; step <= 20; step++) {
        tensor batch = filled(16 * MiB, side, step);
        pretend_order(side, reader);
        if (records)
            allocgauge_torch_record_stream(batch.get(), reader);
        pretend_expect(reader, batch.get(), step);
    }
    return pretend_damage(side);
}

void prefetching_needs_record_stream()
{
    CHECK(damage_in_prefetching(nullptr, false) == 19);
    CHECK(damage_in_prefetching(nullptr, true) == 0); /* 20 batches overfill the device */
    CHECK(damage_in_prefetching(pretend_stream(0), true) == 0);
    CHECK(damage_in_prefetching(pretend_stream(1), true) == 0);
    CHECK(held_after_empty_cache() == 0);
}

void a_block_waits_for_its_recorded_stream_alone()
{
    CUstream_st *reader = pretend_stream(0);
    tensor busy = filled(MiB, nullptr, 1), lent = filled(2 * MiB, side, 2);
    const void *address = lent.get();
    allocgauge_torch_record_stream(lent.get(), reader);
    pretend_order(side, reader);
    pretend_expect(reader, lent.get(), 2);
    uint64_t wait_count = pretend_wait_count();
    lent.reset();
    pretend_finish(reader);
    CHECK(filled(2 * MiB, side, 3).get() == address && pretend_wait_count() == wait_count);
    int foreign = 0;
    allocgauge_torch_record_stream(&foreign, reader);
    allocgauge_torch_record_stream(nullptr, reader);
}

void another_devices_default_stream_is_covered()
{
    tensor lent = filled(100 * MiB, side, 1);
    pretend_finish(side);
    pretend_set_device(1);
    tensor far = filled(MiB, nullptr, 0, 1);
    pretend_expect(nullptr, lent.get(), 1);
    pretend_set_device(0);
    allocgauge_torch_record_stream(lent.get(), nullptr);
    lent.reset();
    filled(100 * MiB, side, 2);
    CHECK(pretend_damage(side) == 0);
}

void running_out_is_pytorchs_error_and_passes()
{
    tensor kept = filled(64 * MiB, nullptr, 1);
    CHECK(runs_out(65 * MiB) && runs_out(SIZE_MAX));
    tensor next = filled(60 * MiB, nullptr, 2);
    pretend_expect(nullptr, kept.get(), 1);
    CHECK(pretend_damage(nullptr) == 0);
    size_t size_bytes = 0;
    CHECK(allocgauge_torch_base_allocation(next.get(), &size_bytes) == next.get());
    CHECK(size_bytes == 60 * MiB);
}

void the_fraction_limits_what_is_held()
{
    allocgauge_torch_set_memory_fraction(0.25, 0);
    CHECK(!runs_out(32 * MiB) && runs_out(33 * MiB) && held_after_empty_cache() == 0);
    allocgauge_torch_set_memory_fraction(0, 0);
    CHECK(runs_out(1));
    allocgauge_torch_set_memory_fraction(1, 0);
    CHECK(!runs_out(PRETEND_DEVICE_BYTES));
}

/* Ten layers, each of which drops the one before. The last holds 10. */
tensor run_layers(CUstream_st *stream)
{
    tensor state = filled(16 * MiB, stream, 0);
    for (uint64_t layer = 1; layer <= 10; layer++) {
        tensor next = filled(16 * MiB, stream, layer);
        pretend_expect(stream, state.get(), layer - 1);
        state = next;
    }
    return state;
}

void a_graph_keeps_its_memory_until_its_pool_is_released()
{
    /* What the capture must take was last used by another stream, whose work is still queued. */
    pretend_expect(nullptr, filled(120 * MiB, nullptr, 7).get(), 7);
    pretend_graph *graph = capture_begin({1, 0}, side);
    tensor output = run_layers(side);
    capture_end({1, 0}, graph);
    CHECK(held_after_empty_cache() == 32 * MiB);
    std::vector<tensor> others(6);
    for (uint64_t i = 0; i < others.size(); i++)
        others[i] = filled(16 * MiB, side, 100 + i);
    pretend_replay(graph, side);
    for (uint64_t i = 0; i < 6; i++)
        pretend_expect(side, others[i].get(), 100 + i);
    pretend_expect(side, output.get(), 10);
    CHECK(pretend_damage(side) == 0);
    others.clear();
    allocgauge_torch_release_pool(0, {1, 0});
    CHECK(held_after_empty_cache() == 16 * MiB);
    output.reset();
    CHECK(held_after_empty_cache() == 0);
}

void a_released_pool_waits_for_the_last_replay()
{
    pretend_graph *graph = capture_begin({1, 0}, side);
    filled(100 * MiB, side, 1);
    capture_end({1, 0}, graph);
    CUstream_st *player = pretend_stream(0);
    pretend_replay(graph, player);
    allocgauge_torch_release_pool(0, {1, 0});
    tensor next = filled(100 * MiB, nullptr, 2);
    pretend_finish(nullptr);
    pretend_finish(player);
    pretend_expect(nullptr, next.get(), 2);
    CHECK(pretend_damage(nullptr) == 0);
}

void graphs_share_a_pool_until_both_are_gone()
{
    for (int i = 0; i < 2; i++) {
        pretend_graph *graph = capture_begin({0, 1}, side);
        allocgauge_torch_record_stream(run_layers(side).get(), nullptr);
        capture_end({0, 1}, graph);
    }
    allocgauge_torch_release_pool(0, {0, 1});
    CHECK(held_after_empty_cache() == 32 * MiB);
    allocgauge_torch_release_pool(0, {0, 1});
    CHECK(held_after_empty_cache() == 0);
}

void everything_else_may_happen_in_a_capture()
{
    CUstream_st *fork = pretend_stream(0), *outside = pretend_stream(0);
    tensor early = filled(8 * MiB, side, 1), lent = filled(8 * MiB, outside, 2);
    allocgauge_torch_record_stream(lent.get(), side);
    filled(64 * MiB, nullptr, 3);
    pretend_graph *graph = capture_begin({1, 0}, side);
    early.reset();
    lent.reset();
    allocgauge_torch_empty_cache();
    CHECK(runs_out(127 * MiB, side) && runs_out(SIZE_MAX, side));
    std::thread([=] { pretend_expect(outside, filled(32 * MiB, outside, 4).get(), 4); }).join();
    pretend_join_capture(fork, graph);
    tensor shared = filled(MiB, side, 5);
    const void *shared_address = shared.get(), *forks_address = filled(MiB, fork, 6).get();
    allocgauge_torch_record_stream(shared.get(), fork);
    shared.reset();
    tensor first = filled(MiB, side, 7), second = filled(MiB, side, 8);
    for (const void *address : {first.get(), second.get()})
        CHECK(address != shared_address && address != forks_address);
    first = second = nullptr;
    capture_end({1, 0}, graph);
    filled(100 * MiB, nullptr, 9);
    CHECK(pretend_damage(nullptr) == 0);
    allocgauge_torch_release_pool(0, {1, 0});
    CHECK(held_after_empty_cache() == 0);
}

void streams_outside_a_capture_stay_in_order()
{
    CUstream_st *first = pretend_stream(0), *second = pretend_stream(0);
    tensor before = filled(100 * MiB, nullptr, 1);
    pretend_finish(nullptr);
    pretend_expect(nullptr, before.get(), 1);
    before.reset();
    pretend_graph *graph = capture_begin({1, 0}, side);
    tensor during = filled(100 * MiB, first, 2);
    pretend_finish(first);
    during.reset();
    CHECK(runs_out(100 * MiB, second)); /* it could not wait for the first */
    capture_end({1, 0}, graph);
    CHECK(!runs_out(100 * MiB, second) && pretend_damage(second) == 0);
}

/* The 257th stream takes over the first one's memory, with no wait while the capture lasts. */
void a_stream_slot_may_change_owner_in_a_capture()
{
    CUstream_st *oldest = pretend_stream(0), *newest = pretend_stream(0);
    tensor block = filled(100 * MiB, oldest, 1);
    pretend_graph *graph = capture_begin({1, 0}, side);
    pretend_expect(oldest, block.get(), 1);
    block.reset();
    for (uintptr_t tag = 1; tag <= 255; tag++) {
        void *kept = nullptr;
        (void)allocgauge_malloc(allocgauge_torch_allocator(0), &kept, SIZE_MAX,
                                reinterpret_cast<CUstream_st *>(16 * tag));
    }
    CHECK(runs_out(SIZE_MAX, newest));
    capture_end({1, 0}, graph);
    block = filled(100 * MiB, newest, 2);
    CHECK(pretend_damage(newest) == 0);
}

void another_device_does_not_touch_a_captured_stream()
{
    CUstream_st *far = pretend_stream(1);
    tensor lent = filled(MiB, far, 1, 1);
    allocgauge_torch_record_stream(lent.get(), side);
    pretend_graph *graph = capture_begin({1, 0}, side);
    lent.reset();
    filled(MiB, far, 2, 1);
    capture_end({1, 0}, graph);
    allocgauge_torch_empty_cache();
    CHECK(pretend_used_bytes(1) == 0);
}

/* When cudaStreamEndCapture fails, PyTorch calls no hook. */
void a_failed_capture_is_noticed()
{
    pretend_end_capture(capture_begin({1, 0}, side));
    for (int i = 0; i < 3; i++)
        CHECK(!runs_out(100 * MiB));
    pretend_graph *unannounced = pretend_begin_capture(side);
    CHECK(throws<std::runtime_error>("announced", [] { filled(MiB, side, 0); }));
    pretend_end_capture(unannounced);
    pretend_graph *graph = capture_begin({2, 0}, side);
    run_layers(side);
    capture_end({2, 0}, graph);
    CHECK(held_after_empty_cache() == 32 * MiB);
}

void a_conditional_node_does_not_end_the_capture()
{
    CUstream_st *child = pretend_stream(0);
    tensor early = filled(MiB, nullptr, 1);
    pretend_graph *graph = capture_begin({1, 0}, side);
    allocgauge_torch_end_pool(0, {1, 0});
    allocgauge_torch_begin_pool(0, {1, 0}, [=](CUstream_st *asked) { return asked == child; });
    pretend_graph *body = pretend_begin_capture(child);
    run_layers(child);
    pretend_end_capture(body);
    set_current_pytorch_stream(child);
    allocgauge_torch_end_pool(0, {1, 0});
    allocgauge_torch_begin_pool(0, {1, 0}, [](CUstream_st *asked) { return asked == side; });
    run_layers(side);
    capture_end({1, 0}, graph);
    early.reset();
    CHECK(held_after_empty_cache() >= 64 * MiB);
}

void a_pools_blocks_never_overlap_and_merge_again()
{
    std::mt19937 rng(1); // NOLINT(bugprone-random-generator-seed): the same steps in every run
    std::map<char *, std::pair<size_t, tensor>> live;
    pretend_graph *graph = capture_begin({1, 0}, side);
    for (int step = 0; step < 800; step++) {
        size_t size_bytes = 1 + rng() % (64 << 10);
        tensor made = filled(size_bytes, side, 0);
        auto *start = static_cast<char *>(made.get());
        auto after = live.lower_bound(start);
        CHECK(reinterpret_cast<uintptr_t>(start) % 256 == 0);
        CHECK(after == live.end() || start + size_bytes <= after->first);
        CHECK(after == live.begin() ||
              std::prev(after)->first + std::prev(after)->second.first <= start);
        live[start] = {size_bytes, made};
        if (live.size() > 20)
            live.erase(std::next(live.begin(), static_cast<long>(rng() % live.size())));
    }
    live.clear();
    filled(2 * MiB, side, 0);
    capture_end({1, 0}, graph);
    CHECK(held_after_empty_cache() == 2 * MiB);
}

void threads_allocate_beside_captures()
{
    std::atomic<bool> is_over{false};
    std::thread other([&, own = pretend_stream(0), reader = pretend_stream(0)] {
        for (uint64_t step = 0; !is_over && step < 2000; step++) {
            tensor lent = filled(8 << 10, own, step);
            pretend_order(own, reader);
            allocgauge_torch_record_stream(lent.get(), reader);
            pretend_expect(reader, lent.get(), step);
            pretend_finish(own);
            std::this_thread::yield();
        }
    });
    for (unsigned long long id = 1; id <= 20; id++) {
        pretend_graph *graph = capture_begin({id, 0}, side);
        run_layers(side);
        std::this_thread::yield();
        capture_end({id, 0}, graph);
        pretend_replay(graph, side);
        allocgauge_torch_release_pool(0, {id, 0});
    }
    is_over = true;
    other.join();
    CHECK(pretend_damage(side) == 0 && held_after_empty_cache() == 0);
}

void a_mem_pools_segments_are_like_cudamallocs()
{
    void *first = allocgauge_torch_segment_malloc(100 * MiB, 0, side);
    CHECK(first && !allocgauge_torch_segment_malloc(100 * MiB, 0, side));
    pretend_write(side, first, 1);
    pretend_expect(side, first, 1);
    allocgauge_torch_segment_free(first, 100 * MiB, 0, side);
    CHECK(pretend_used_bytes(0) == 0);
    pretend_graph *graph = pretend_begin_capture(side);
    CHECK(allocgauge_torch_segment_malloc(100 * MiB, 0, side));
    pretend_end_capture(graph);
    CHECK(pretend_damage(side) == 0);
    CHECK(!allocgauge_torch_segment_malloc(MiB, PRETEND_DEVICES, side));
}

void two_functions_alone_refuse_a_capture()
{
    CHECK(!runs_out(MiB, side) && runs_out(SIZE_MAX, side));
    pretend_begin_capture(side);
    CHECK(throws<std::runtime_error>("being captured", [] { filled(MiB, side, 0); }));
}

bool passes(const char *name, void (*test)(), bool has_hooks)
{
    int status = 0;
    pid_t child = fork();
    if (!child) {
        pretend_set_device(0);
        side = pretend_stream(0);
        allocgauge_torch_choose("vmm-remap");
        if (has_hooks)
            allocgauge_torch_init(PRETEND_DEVICES);
        test();
        std::exit(EXIT_SUCCESS);
    }
    bool has_passed = child > 0 && waitpid(child, &status, 0) == child && status == 0;
    std::fprintf(stderr, "%s %s\n", has_passed ? "pass" : "FAIL", name);
    return has_passed;
}

} // namespace

#define PASSES(test) passes(#test, test, true)

int main()
{
    const bool results[] = {
        PASSES(prefetching_needs_record_stream),
        PASSES(a_block_waits_for_its_recorded_stream_alone),
        PASSES(another_devices_default_stream_is_covered),
        PASSES(running_out_is_pytorchs_error_and_passes),
        PASSES(the_fraction_limits_what_is_held),
        PASSES(a_graph_keeps_its_memory_until_its_pool_is_released),
        PASSES(a_released_pool_waits_for_the_last_replay),
        PASSES(graphs_share_a_pool_until_both_are_gone),
        PASSES(everything_else_may_happen_in_a_capture),
        PASSES(streams_outside_a_capture_stay_in_order),
        PASSES(a_stream_slot_may_change_owner_in_a_capture),
        PASSES(another_device_does_not_touch_a_captured_stream),
        PASSES(a_failed_capture_is_noticed),
        PASSES(a_conditional_node_does_not_end_the_capture),
        PASSES(a_pools_blocks_never_overlap_and_merge_again),
        PASSES(threads_allocate_beside_captures),
        passes("a MemPool's segments", a_mem_pools_segments_are_like_cudamallocs, false),
        passes("two functions alone", two_functions_alone_refuse_a_capture, false),
    };
    for (bool has_passed : results)
        if (!has_passed)
            return EXIT_FAILURE;
    return EXIT_SUCCESS;
}
