/* The host runs queued work as late as it may, so a page that is unmapped too early crashes these
 * tests, and one that two blocks share shows as damage. */
#include "tests/unit/strategy_fixture.h"

#include "base/rng.h"
#include "device/device_ops.h"

#include <time.h>

enum { HOLES = 8 };
#define HOLE_BYTES (6 * MiB)

/* Leaves HOLES holes of whole pages between live blocks. */
static void make_holes(struct fixture *f, struct block kept[HOLES])
{
    struct block freed[HOLES];
    for (size_t i = 0; i < HOLES; i++) {
        assert_ok(alloc(f, HOLE_BYTES, 0, &freed[i]));
        assert_ok(alloc(f, 2 * MiB, 0, &kept[i]));
    }
    for (size_t i = 0; i < HOLES; i++)
        free_on(f, &freed[i], 0);
}

static void free_all(struct fixture *f, const struct block *blocks, size_t count)
{
    assert_ok(device_sync_stream(f->device, NULL));
    for (size_t i = 0; i < count; i++)
        if (blocks[i].address)
            free_on(f, &blocks[i], 0);
}

static void holes_are_joined_and_then_reused_with_no_call(void **state)
{
    struct fixture *f = *state;
    struct block kept[HOLES], joined;
    assert_ok(create(f, "vmm-remap"));
    make_holes(f, kept);
    uint64_t held_bytes = f->meter.held_bytes;
    assert_ok(alloc(f, HOLES * HOLE_BYTES, 0, &joined));
    assert_int_equal(f->meter.held_bytes, held_bytes);
    assert_int_equal(f->meter.calls[CALL_SYNC] + f->meter.calls[CALL_UNMAP], 0);

    uint64_t call_count = f->meter.call_count;
    for (uint64_t size_bytes = HOLES * HOLE_BYTES; size_bytes > MiB; size_bytes -= MiB + 1) {
        free_on(f, &joined, 0);
        assert_ok(alloc(f, size_bytes, 0, &joined));
    }
    assert_int_equal(f->meter.call_count, call_count);
    free_on(f, &joined, 0);
    free_all(f, kept, HOLES);
    finish(f);
}

static void a_trim_takes_free_pages_out_of_a_view_in_use(void **state)
{
    struct fixture *f = *state;
    struct block kept[HOLES], joined;
    assert_ok(create(f, "vmm-remap:page=2MiB"));
    make_holes(f, kept);
    assert_ok(alloc(f, HOLES * HOLE_BYTES, 0, &joined));
    free_on(f, &joined, 0);
    assert_ok(alloc(f, 2 * HOLE_BYTES, 0, &joined));
    assert_ok(f->checker.strategy->ops->trim(f->checker.strategy));
    /* The driver keeps a page's memory for as long as any alias of it is left. */
    assert_int_equal(f->meter.calls[CALL_UNMAP], (HOLES - 2) * HOLE_BYTES / (2 * MiB));
    assert_int_equal(f->meter.calls[CALL_UNALIAS], f->meter.calls[CALL_UNMAP]);
    free_on(f, &joined, 0);
    free_all(f, kept, HOLES);
    finish(f);
}

static void slack_buys_memory_instead_of_views(void **state)
{
    struct fixture *f = *state;
    struct block kept[HOLES], joined;
    assert_ok(create(f, "vmm-remap:slack=100"));
    make_holes(f, kept);
    assert_ok(alloc(f, HOLES * HOLE_BYTES, 0, &joined));
    assert_int_equal(f->meter.calls[CALL_ALIAS], 0);
    free_on(f, &joined, 0);
    free_all(f, kept, HOLES);
    finish(f);
}

static void a_full_device_is_used_to_its_last_page(void **state)
{
    struct fixture *f = *state;
    struct block kept[HOLES], joined, refused;
    f->meter.cap_bytes = 70 * MiB;
    assert_ok(create(f, "vmm-remap:page=16MiB,slack=100"));
    assert_ok(alloc(f, 70 * MiB, 0, &joined));
    free_on(f, &joined, 0);
    assert_ok(f->checker.strategy->ops->trim(f->checker.strategy));
    finish(f);

    assert_ok(create(f, "vmm-remap:slack=100"));
    make_holes(f, kept);
    assert_fails(alloc(f, 55 * MiB, 0, &refused), ST_NO_MEMORY, "would exceed the cap");
    assert_ok(alloc(f, 54 * MiB, 0, &joined));
    free_on(f, &joined, 0);
    free_all(f, kept, HOLES);
    finish(f);
}

static void a_block_in_a_view_shrinks_on_a_full_device(void **state)
{
    struct fixture *f = *state;
    struct block kept[HOLES], joined[2];
    assert_ok(create(f, "vmm-remap"));
    make_holes(f, kept);
    f->meter.cap_bytes = f->meter.held_bytes;
    assert_ok(alloc(f, HOLES * HOLE_BYTES, 0, &joined[0]));
    const uint64_t sizes_bytes[] = {HOLES * HOLE_BYTES - 1, 2 * HOLE_BYTES - 1};
    for (size_t i = 0; i < COUNT_OF(sizes_bytes); i++)
        assert_ok(checker_resize(&f->checker, ++f->step, &joined[0], sizes_bytes[i],
                                 &f->device->streams[0]));
    assert_ok(alloc(f, (HOLES - 2) * HOLE_BYTES, 1, &joined[1]));
    free_all(f, joined, COUNT_OF(joined));
    free_all(f, kept, HOLES);
    finish(f);
}

static void another_streams_free_is_awaited_once(void **state)
{
    struct fixture *f = *state;
    struct block kept[HOLES], joined;
    assert_ok(create(f, "vmm-remap"));
    make_holes(f, kept);
    assert_ok(device_order(f->device, &f->device->streams[0], &f->device->streams[1]));
    free_on(f, &kept[0], 1);
    uint64_t event_call_count = f->meter.calls[CALL_EVENT];
    for (int i = 0; i < 3; i++) {
        assert_ok(alloc(f, HOLES * HOLE_BYTES, 0, &joined));
        free_on(f, &joined, 0);
    }
    assert_int_equal(f->meter.calls[CALL_EVENT], event_call_count + 1);
    free_all(f, kept + 1, HOLES - 1);
    finish(f);
}

static struct {
    struct fixture *fixture;
    struct block in_view;
    bool is_armed, has_finished;
} neighbour;

static void *use_own_heap(void *unused)
{
    struct strategy *s = neighbour.fixture->checker.strategy;
    struct stream *stream = &s->device->streams[0];
    struct block block;
    bool has_worked =
        s->ops->free(s, &neighbour.in_view, stream) == ST_OK &&
        s->ops->alloc(s, &(struct request){.size_bytes = MiB}, stream, &block) == ST_OK &&
        s->ops->free(s, &block, stream) == ST_OK;
    return has_worked ? &neighbour : NULL;
}

/* Holds up a driver call until another thread is done, or is plainly blocked. */
static enum status wait_for_neighbour(void)
{
    pthread_t thread;
    void *result = NULL;
    if (!neighbour.is_armed)
        return ST_OK;
    neighbour.is_armed = false;
    assert_int_equal(pthread_create(&thread, NULL, use_own_heap, NULL), 0);
    struct timespec deadline = {.tv_sec = time(NULL) + 20};
    assert_int_equal(pthread_timedjoin_np(thread, &result, &deadline), 0);
    neighbour.has_finished = result != NULL;
    return ST_OK;
}

static void other_streams_go_on_while_the_heap_grows(void **state)
{
    struct fixture *f = *state;
    struct block kept[HOLES], large;
    assert_ok(create(f, "vmm-remap"));
    make_holes(f, kept);
    struct strategy *s = f->checker.strategy;
    assert_ok(s->ops->alloc(s, &(struct request){.size_bytes = HOLES * HOLE_BYTES},
                            &f->device->streams[0], &neighbour.in_view));
    neighbour.fixture = f;
    neighbour.is_armed = true;
    f->meter.before_call = wait_for_neighbour;
    assert_ok(alloc(f, 16 * MiB, 1, &large));
    assert_true(neighbour.has_finished);
    free_all(f, &large, 1);
    free_all(f, kept, HOLES);
    finish(f);
}

static void streams_that_grow_in_turn_each_keep_one_range(void **state)
{
    struct fixture *f = *state;
    struct block blocks[12];
    assert_ok(create(f, "vmm-remap"));
    for (unsigned i = 0; i < COUNT_OF(blocks); i++)
        assert_ok(alloc(f, 2 * MiB, i % 4, &blocks[i]));
    for (unsigned i = 0; i < COUNT_OF(blocks); i++)
        free_on(f, &blocks[i], i % 4);
    uint64_t call_count = f->meter.call_count;
    for (unsigned i = 0; i < 4; i++)
        assert_ok(alloc(f, 6 * MiB, i, &blocks[i]));
    assert_int_equal(f->meter.call_count, call_count);
    free_all(f, blocks, 4);
    finish(f);
}

/* As threads do when one is done before the next has started. */
static void streams_that_take_turns_with_small_blocks_never_meet(void **state)
{
    struct fixture *f = *state;
    struct block blocks[6];
    assert_ok(create(f, "vmm-remap"));
    for (unsigned turn = 0; turn < 8; turn++) {
        for (size_t i = 0; i < COUNT_OF(blocks); i++)
            assert_ok(alloc(f, MiB, turn % 4, &blocks[i]));
        for (size_t i = 0; i < COUNT_OF(blocks); i++)
            free_on(f, &blocks[i], turn % 4);
    }
    assert_int_equal(f->meter.calls[CALL_EVENT], 0);
    finish(f);
}

/* By how much the heap grows when one of two streams with 64 small blocks each takes over so many
 * from the other. */
static uint64_t growth_bytes_after_moving(struct fixture *f, size_t moved_count)
{
    struct block blocks[2][64];
    assert_ok(create(f, "vmm-remap"));
    for (size_t i = 0; i < 2 * COUNT_OF(blocks[0]); i++)
        assert_ok(alloc(f, MiB, i % 2, &blocks[i % 2][i / 2]));
    uint64_t held_bytes = f->meter.held_bytes;
    for (size_t i = 0; i < moved_count; i++)
        free_on(f, &blocks[1][i], 1);
    for (size_t i = 0; i < moved_count; i++)
        assert_ok(alloc(f, MiB, 0, &blocks[1][i]));
    uint64_t growth_bytes = f->meter.held_bytes - held_bytes;
    free_all(f, blocks[0], COUNT_OF(blocks[0]));
    free_all(f, blocks[1], COUNT_OF(blocks[1]));
    finish(f);
    return growth_bytes;
}

static void small_blocks_take_only_large_holes_from_other_streams(void **state)
{
    assert_int_equal(growth_bytes_after_moving(*state, 14), 14 * MiB);
    assert_in_range(growth_bytes_after_moving(*state, 64), 0, 24 * MiB);
}

static void a_growth_limit_costs_only_addresses(void **state)
{
    struct fixture *f = *state;
    struct block blocks[2];
    assert_ok(create(f, "vmm-remap"));
    for (unsigned i = 0; i < COUNT_OF(blocks); i++)
        assert_ok(checker_alloc(&f->checker, ++f->step, &(struct request){MiB, UINT64_MAX, 0},
                                &f->device->streams[0], &blocks[i]));
    assert_int_equal(f->meter.held_bytes, COUNT_OF(blocks) * 2 * MiB);
    free_all(f, blocks, COUNT_OF(blocks));
    finish(f);
}

static void a_page_is_a_power_of_two(void **state)
{
    struct spec spec;
    assert_fails(strategy_parse("vmm-remap:page=6MiB", &spec), ST_BAD_INPUT, "a power of two");
    assert_fails(strategy_parse("vmm-remap:page=1MiB", &spec), ST_BAD_INPUT, "from 2 MiB");
}

struct crowd {
    struct block blocks[32];
    unsigned streams[32];
};

static enum status random_step(struct fixture *f, struct crowd *crowd, struct rng *rng)
{
    uint64_t i = rng_below(rng, COUNT_OF(crowd->blocks));
    uint64_t size_bytes = rng_log_uniform(rng, 64 * KiB, 96 * MiB);
    unsigned stream = (unsigned)rng_below(rng, 4);
    struct stream *streams = f->device->streams;
    struct block *block = &crowd->blocks[i], made;
    if (block->address)
        assert_ok(device_order(f->device, &streams[crowd->streams[i]], &streams[stream]));
    crowd->streams[i] = stream;
    if (!block->address) {
        TRY(alloc(f, size_bytes, stream, &made));
        *block = made;
    } else if (block->size_bytes < 6 * MiB && rng_below(rng, 4) == 0) {
        TRY(checker_resize(&f->checker, ++f->step, block, size_bytes, &streams[stream]));
    } else {
        TRY(checker_free(&f->checker, block, &streams[stream]));
        block->address = 0;
    }
    return ST_OK;
}

/* Returns how many calls failed. */
static unsigned play_crowd(struct fixture *f, unsigned step_count, bool is_rough)
{
    struct crowd crowd = {0};
    struct rng rng = {5};
    unsigned failure_count = 0;
    assert_ok(create(f, "vmm-remap"));
    for (unsigned step = 0; step < step_count; step++) {
        if (is_rough && step % 4 == 0)
            f->meter.refused_call = f->meter.call_count + rng_log_uniform(&rng, 1, 100);
        enum status st = is_rough && step % 64 == 0
                             ? f->checker.strategy->ops->trim(f->checker.strategy)
                             : random_step(f, &crowd, &rng);
        assert_true(st == ST_OK || st == ST_NO_MEMORY || st == ST_DEVICE);
        failure_count += st != ST_OK;
        if (step % 16 == 0)
            assert_ok(device_sync_stream(f->device, &f->device->streams[rng_below(&rng, 4)]));
    }
    f->meter.refused_call = 0;
    free_all(f, crowd.blocks, COUNT_OF(crowd.blocks));
    assert_ok(f->checker.strategy->ops->trim(f->checker.strategy));
    assert_int_equal(f->meter.held_bytes, 0);
    finish(f);
    return failure_count;
}

static void streams_share_pages(void **state)
{
    struct fixture *f = *state;
    assert_int_equal(play_crowd(f, 2500, false), 0);
    assert_true(f->meter.calls[CALL_ALIAS] > 300);
}

/* Each round frees another half of the pages, and asks for all of them as one block. */
static void join_random_halves(struct fixture *f, unsigned round_count)
{
    enum { PAGES = 128 };
    struct block pages[PAGES], joined;
    size_t order[PAGES];
    struct rng rng = {9};
    for (size_t i = 0; i < PAGES; i++)
        assert_ok(alloc(f, 2 * MiB, 0, &pages[order[i] = i]));
    for (unsigned round = 0; round < round_count; round++) {
        rng_shuffle(&rng, order, PAGES);
        for (size_t i = 0; i < PAGES / 2; i++)
            free_on(f, &pages[order[i]], 0);
        assert_ok(alloc(f, PAGES * MiB, 0, &joined));
        free_on(f, &joined, 0);
        for (size_t i = 0; i < PAGES / 2; i++)
            assert_ok(alloc(f, 2 * MiB, 0, &pages[order[i]]));
    }
    free_all(f, pages, PAGES);
}

static void views_that_do_not_pay_give_way_to_growth(void **state)
{
    struct fixture *f = *state;
    assert_ok(create(f, "vmm-remap"));
    join_random_halves(f, 8);
    assert_in_range(f->meter.calls[CALL_ALIAS], 64, 4 * 64);
    assert_in_range(f->meter.held_bytes, 256 * MiB + 1, 384 * MiB);
    finish(f);

    assert_ok(create(f, "vmm-remap:slack=0"));
    join_random_halves(f, 6);
    assert_int_equal(f->meter.held_bytes, 256 * MiB);
    finish(f);
}

static void a_full_device_gets_views_at_any_price_and_old_ones_are_undone(void **state)
{
    struct fixture *f = *state;
    f->meter.cap_bytes = 256 * MiB;
    assert_ok(create(f, "vmm-remap"));
    join_random_halves(f, 36);
    assert_int_equal(f->meter.calls[CALL_ALIAS], 36 * 64);
    assert_int_equal(f->meter.calls[CALL_SYNC], 1);
    assert_true(f->meter.calls[CALL_UNALIAS] > 1024);
    finish(f);
}

static const struct device_ops *host_ops;
static unsigned refused_alias_count;

/* As Linux does at its limit on mappings, and a GPU when it has no room for page tables. */
static enum status scarce_alias(struct device *device, uint64_t address, uint64_t size_bytes,
                                uint64_t memory)
{
    if (device->meter->open_count < 300)
        return host_ops->alias(device, address, size_bytes, memory);
    refused_alias_count++;
    return failure(ST_NO_MEMORY, "too many mappings");
}

static void idle_views_make_way_when_mappings_run_out(void **state)
{
    struct fixture *f = *state;
    static struct device_ops ops;
    host_ops = f->device->ops;
    ops = *host_ops;
    ops.alias = scarce_alias;
    f->device->ops = &ops;
    assert_int_equal(play_crowd(f, 2500, false), 0);
    assert_true(refused_alias_count > 0);
}

static void refusals_and_trims_lose_nothing(void **state)
{
    struct fixture *f = *state;
    f->meter.cap_bytes = 320 * MiB;
    assert_true(play_crowd(f, 2500, true) > 100);
    assert_true(f->meter.calls[CALL_ALIAS] > 500);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_HOST(holes_are_joined_and_then_reused_with_no_call),
        ON_HOST(a_trim_takes_free_pages_out_of_a_view_in_use),
        ON_HOST(slack_buys_memory_instead_of_views),
        ON_HOST(a_full_device_is_used_to_its_last_page),
        ON_HOST(a_block_in_a_view_shrinks_on_a_full_device),
        ON_HOST(another_streams_free_is_awaited_once),
        ON_HOST(other_streams_go_on_while_the_heap_grows),
        ON_HOST(streams_that_grow_in_turn_each_keep_one_range),
        ON_HOST(streams_that_take_turns_with_small_blocks_never_meet),
        ON_HOST(small_blocks_take_only_large_holes_from_other_streams),
        ON_HOST(a_growth_limit_costs_only_addresses),
        cmocka_unit_test(a_page_is_a_power_of_two),
        ON_HOST(streams_share_pages),
        ON_HOST(views_that_do_not_pay_give_way_to_growth),
        ON_HOST(a_full_device_gets_views_at_any_price_and_old_ones_are_undone),
        ON_HOST(idle_views_make_way_when_mappings_run_out),
        ON_HOST(refusals_and_trims_lose_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
