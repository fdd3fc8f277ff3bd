/* The options of the PyTorch model, and the searches for a chunk and for the least cap.
 * tests/models has the rest. */
#include "unit.h"

#include "base/rng.h"
#include "placement/models/pytorch_model.h"
#include "trace/analysis/model_replay.h"

#include <stdio.h>

static enum status parse(const char *options, struct spec *out)
{
    char text[SPEC_MAX_TEXT];
    const struct spec_schema *schema = &model_schemas[MODEL_PYTORCH];
    snprintf(text, sizeof text, "pytorch:%s", options);
    return spec_parse(text, "strategy", &schema, 1, out);
}

static void a_list_of_divisions_fills_intervals_as_pytorch_does(void **state)
{
    static const uint64_t expected[][2] = {{0, 2},    {255, 2},  {511, 2},    {512, 1},
                                           {1024, 4}, {2048, 8}, {1 << 20, 8}};
    struct spec spec, again;
    assert_int_equal(
        parse("roundup_power2_divisions=[256:2, 1024:4, >:8],max_split_size_mb=64", &spec), ST_OK);
    for (size_t i = 0; i < COUNT_OF(expected); i++)
        assert_int_equal(pytorch_divisions(spec.values[PYTORCH_DIVISIONS], expected[i][0] * MiB),
                         expected[i][1]);
    assert_int_equal(parse(strchr(spec.text, ':') + 1, &again), ST_OK);
    assert_memory_equal(again.values, spec.values, sizeof spec.values);
}

static void values_that_pytorch_refuses_are_refused(void **state)
{
    static const char *const wrong[] = {
        "roundup_power2_divisions=3",     "roundup_power2_divisions=[8:2",
        "roundup_power2_divisions=[7:2]", "roundup_power2_divisions=[8:2]x",
        "garbage_collection_threshold=1", "garbage_collection_threshold=nan",
        "max_split_size_mb=19",           "max_split_size_mb=32,large_segment_size_mb=64"};
    for (size_t i = 0; i < COUNT_OF(wrong); i++)
        assert_int_equal(parse(wrong[i], &(struct spec){0}), ST_BAD_INPUT);
}

/* It fits from 1,100 MiB up, but not between 1,600 and 1,700 MiB. */
static enum status fit_with_a_gap(void *context, uint64_t cap_bytes, struct cap_fit *out)
{
    *out = (struct cap_fit){cap_bytes, 1};
    bool is_in_gap = cap_bytes >= 1600 * MiB && cap_bytes < 1700 * MiB;
    return cap_bytes < 1100 * MiB || is_in_gap ? ST_NO_MEMORY : ST_OK;
}

static void the_least_cap_lies_above_a_gap(void **state)
{
    struct cap_fit fit = {4000 * MiB, 0};
    assert_int_equal(
        search_least_cap(&(struct cap_search){fit_with_a_gap, NULL, 1024 * MiB, 12}, &fit), ST_OK);
    assert_int_equal(fit.needed_bytes, 1700 * MiB);
}

static void expect_search_to_agree_with_walk(struct chunks *chunks, uint64_t least_bytes)
{
    struct chunk *found = chunks_yielding_from(chunks, 0, least_bytes);
    for (struct chunk *chunk = chunks_from(chunks, 0); chunk; chunk = chunk_next(chunks, chunk)) {
        uint64_t bytes = chunk->is_unmapped ? 0 : chunk_whole_pages_bytes(chunk), count = 0;
        for (const struct chunk *at = chunk_run_start(chunk);
             chunk->is_unmapped && at && at->is_free; at = at->above, count++)
            bytes += at->size_bytes;
        assert_int_equal(chunk == found, bytes >= least_bytes || count > 16);
        found = chunk == found ? chunk_next_yielding(chunks, chunk, least_bytes) : found;
    }
    assert_null(found);
}

/* Pieces of one range change between live, free and unmapped, so runs keep joining and parting. */
static void a_search_by_yield_finds_what_a_walk_would(void **state)
{
    struct chunks chunks = {0};
    struct rng rng = {1};
    struct chunk *pieces[200];
    assert_int_equal(chunks_prepare(&chunks), ST_OK);
    pieces[0] = chunk_new(&chunks, (struct chunk){.size_bytes = 2000, .page_bytes = 4});
    for (size_t i = 1; i < COUNT_OF(pieces); i++) {
        assert_int_equal(chunks_prepare(&chunks), ST_OK);
        pieces[i] = chunk_cut(&chunks, pieces[i - 1], 1 + rng_below(&rng, 9));
        pieces[i]->is_unmapped = i % 2; /* so no two merge */
    }
    for (unsigned round = 0; round < 5000; round++) {
        struct chunk *piece = pieces[rng_below(&rng, COUNT_OF(pieces))];
        if (!piece->is_free)
            chunk_put(&chunks, piece);
        else if (!rng_below(&rng, 6))
            chunk_take(&chunks, piece);
        expect_search_to_agree_with_walk(&chunks, rng_log_uniform(&rng, 1, 200));
    }
    chunks_release(&chunks);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_list_of_divisions_fills_intervals_as_pytorch_does),
        cmocka_unit_test(values_that_pytorch_refuses_are_refused),
        cmocka_unit_test(a_search_by_yield_finds_what_a_walk_would),
        cmocka_unit_test(the_least_cap_lies_above_a_gap),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
