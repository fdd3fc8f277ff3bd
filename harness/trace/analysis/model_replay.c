#include "trace/analysis/model_replay.h"

#include "base/memory.h"
#include "placement/models/pool_models.h"
#include "placement/models/pytorch_model.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Only the length of an expandable segment's range depends on it, and that is never reached. */
#define DEVICE_BYTES (4 * TRACE_MAX_BLOCK_BYTES)
/* The least cap is sought in fewer steps on a long trace, and for a pool that never flushes. */
enum { LONG_TRACE_OPERATIONS = 200000, FINE_SEARCH = 12, COARSE_SEARCH = 2 };

const struct spec_schema model_schemas[MODEL_KINDS] = {PYTORCH_SCHEMA, CUPY_SCHEMA,
                                                       RMM_POOL_SCHEMA};
static const struct model_rules *const rules[MODEL_KINDS] = {&pytorch_rules, &cupy_rules,
                                                             &rmm_pool_rules};

enum model_kind model_kind_named(const char *strategy_name)
{
    enum model_kind kind = 0;
    while (kind < MODEL_KINDS && strcmp(model_schemas[kind].name, strategy_name) != 0)
        kind++;
    return kind;
}

enum model_kind model_kind_of_trace(const struct trace *trace)
{
    return trace_is_pytorch(trace)        ? MODEL_PYTORCH
           : trace->origin == ORIGIN_CUPY ? MODEL_CUPY
           : trace->origin == ORIGIN_RMM  ? MODEL_RMM
                                          : MODEL_KINDS;
}

/* PyTorch ignores white space, and of two values for one option takes the last. */
static void take_setting(struct spec *spec, char *pair, char **others)
{
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.:";
    size_t key_length = strcspn(pair, ":");
    for (size_t i = 0; pair[key_length] && i < PYTORCH_OPTIONS; i++) {
        const struct spec_option *option = &spec->schema->options[i];
        uint64_t value;
        if (strlen(option->key) != key_length || strncmp(option->key, pair, key_length) != 0)
            continue;
        if (spec_parse_value(option, pair + key_length + 1, &value) == ST_OK)
            spec->values[i] = value;
        return;
    }
    if (others && pair[key_length] && !pair[strspn(pair, plain)]) /* it will stand in a command */
        must_append(others, "%s,", pair);
}

struct spec model_as_recorded(const struct trace *trace, char **out_others)
{
    struct spec spec = {.schema = &model_schemas[model_kind_of_trace(trace)]};
    for (size_t i = 0; i < SPEC_MAX_OPTIONS; i++)
        spec.values[i] = spec.schema->options[i].preset;
    if (out_others)
        *out_others = must_format("%s", "");
    const char *settings = trace_is_pytorch(trace) ? trace->allocator_settings : NULL;
    char *copy = must_calloc(settings ? strlen(settings) + 1 : 1, 1), *rest = copy;
    for (size_t length = 0; settings && *settings; settings++)
        if (*settings != ' ')
            copy[length++] = *settings;
    for (char *pair; (pair = spec_next_pair(&rest));)
        take_setting(&spec, pair, out_others);
    free(copy);
    if (trace->origin == ORIGIN_PYTORCH_EXPANDABLE)
        spec.values[PYTORCH_EXPANDABLE] = true;
    return spec_of_values(spec.schema, spec.values);
}

void model_name_in_replay(const struct trace *trace, struct spec *spec)
{
    if (trace_is_pytorch(trace) && !strcmp(spec->text, "pytorch") &&
        strcmp(model_as_recorded(trace, NULL).text, "pytorch") != 0)
        snprintf(spec->text, sizeof spec->text, "pytorch:expandable_segments=False");
}

struct model_replay model_replay_open(const struct trace *trace, enum model_kind kind,
                                      bool with_failed)
{
    return (struct model_replay){trace, kind,
                                 trace_to_script(trace, with_failed, kind == MODEL_PYTORCH)};
}

void model_replay_close(struct model_replay *replay)
{
    model_script_release(&replay->script);
}

struct model_run model_run_under(const uint64_t *options, struct recorded_limit limit)
{
    return (struct model_run){options, limit.bytes == TRACE_UNKNOWN ? 0 : max_u64(limit.bytes, 1),
                              .is_full_card = limit.kind == LIMIT_DEVICE};
}

/* A driver that only counts. */
struct counted_model {
    struct model model;
    const struct trace *trace;
    size_t next_range; /* or range_count, once the run has departed from the recording */
    uint64_t card_bytes, lowest_place, highest_place;
    bool places_fall;
};

static enum status admit(const struct model *model, uint64_t size_bytes)
{
    const struct counted_model *counted = (const struct counted_model *)model;
    return model->held_bytes + size_bytes > counted->card_bytes ? ST_NO_MEMORY : ST_OK;
}

static enum status place_segment(struct model *model, struct chunk *segment)
{
    struct counted_model *counted = (struct counted_model *)model;
    const struct trace_range *ranges = counted->trace->ranges;
    size_t count = counted->trace->range_count, next = counted->next_range;
    while (next < count &&
           (ranges[next].change != SEGMENT_TAKEN || ranges[next].device != counted->trace->device))
        next++;
    bool is_recorded = next < count && ranges[next].size_bytes == segment->size_bytes;
    counted->next_range = is_recorded ? next + 1 : count;
    segment->place = is_recorded            ? (UINT64_C(1) << 63) + ranges[next].address
                     : counted->places_fall ? counted->lowest_place - segment->size_bytes
                                            : counted->highest_place;
    counted->lowest_place = min_u64(counted->lowest_place, segment->place);
    counted->highest_place = max_u64(counted->highest_place, segment->place + segment->size_bytes);
    return ST_OK;
}

static enum status count_malloc(struct model *model, struct chunk *segment)
{
    TRY(admit(model, segment->size_bytes));
    return place_segment(model, segment);
}

static enum status count_unmap(struct model *model, struct page_run run, uint64_t *done_bytes)
{
    *done_bytes += run.size_bytes;
    return ST_OK;
}

static enum status count_map(struct model *model, struct page_run run, uint64_t *done_bytes)
{
    TRY(admit(model, run.size_bytes));
    return count_unmap(model, run, done_bytes);
}

static enum status ignore_free(struct model *model, const struct chunk *segment)
{
    return ST_OK;
}

static enum status ignore_sync(struct model *model)
{
    return ST_OK;
}

static enum status ignore_order(struct model *model, uint32_t earlier, uint32_t later)
{
    return ST_OK;
}

static const struct model_driver counting_driver = {count_malloc, place_segment, ignore_free,
                                                    ignore_free,  count_map,     count_unmap,
                                                    ignore_sync,  ignore_order};

static enum status play(struct model *model, const struct op *op, struct chunk **blocks)
{
    if (op->kind == OP_ALLOC) {
        struct chunk *chunk;
        uint16_t pool = op->slot == NO_SLOT ? 0 : (uint16_t)op->slot;
        TRY(model_alloc(model, (struct model_request){op->size_bytes, op->stream, pool}, &chunk));
        blocks[op->block] = chunk;
    } else if (op->kind == OP_FREE) {
        TRY(model_free(model, blocks[op->block], op->stream));
    }
    return ST_OK;
}

static enum status play_all(struct model *model, const struct model_script *script,
                            const struct model_run *run, struct chunk **blocks,
                            struct model_outcome *outcome)
{
    TRY(model_start(model));
    for (size_t i = 0, emptied = 0; i < script->list.count; i++) {
        for (; emptied < script->emptying_count && script->emptyings[emptied] == i; emptied++)
            TRY(model->rules->empty_cache(model));
        enum status st = play(model, &script->list.ops[i], blocks);
        outcome->peak_held_bytes = max_u64(outcome->peak_held_bytes, model->held_bytes);
        if (run->observe)
            run->observe(run->observer, i, model, st == ST_OK);
        TRY(st);
        outcome->granted_count += script->list.ops[i].kind == OP_ALLOC;
    }
    return ST_OK;
}

struct model_outcome model_replay_run(const struct model_replay *replay, struct model_run run)
{
    const struct model_script *script = &replay->script;
    struct counted_model counted = {
        .model = {rules[replay->kind], &counting_driver, .device_bytes = DEVICE_BYTES,
                  .limit_bytes = run.is_full_card ? 0 : run.cap_bytes},
        .trace = replay->trace,
        .card_bytes = run.is_full_card ? run.cap_bytes : TRACE_MAX_TOTAL_BYTES,
        .lowest_place = UINT64_C(1) << 63,
        .highest_place = UINT64_C(1) << 63,
        .places_fall = !run.reverses_ties};
    struct model *model = &counted.model;
    struct model_outcome outcome = {0};
    struct chunk **blocks = must_calloc(script->list.block_count, sizeof(struct chunk *));
    memcpy(model->options, run.options, sizeof model->options);
    if (run.preallocates)
        model->options[POOL_INITIAL] = run.cap_bytes & ~UINT64_C(511);
    enum status st = play_all(model, script, &run, blocks, &outcome);
    must_have(st == ST_SYSTEM ? NULL : model);
    outcome.fits = st == ST_OK;
    outcome.growth_count = model->growth_count;
    outcome.cap = (struct cap_fit){model->most_granted_bytes, model->flush_count};
    chunks_release(&model->chunks);
    free(blocks);
    return outcome;
}

struct capped_run {
    const struct model_replay *replay;
    struct model_run run;
};

static enum status try_cap(void *context, uint64_t cap_bytes, struct cap_fit *out)
{
    struct capped_run *capped = context;
    capped->run.cap_bytes = cap_bytes;
    struct model_outcome outcome = model_replay_run(capped->replay, capped->run);
    *out = outcome.cap;
    return outcome.fits ? ST_OK : ST_NO_MEMORY;
}

struct cap_fit model_least_cap(const struct model_replay *replay, struct model_run run)
{
    const struct op_list *list = &replay->script.list;
    struct capped_run capped = {replay, {run.options, .preallocates = run.preallocates}};
    struct cap_search search = {
        try_cap, &capped, list->peak_live_bytes,
        run.preallocates || list->count > LONG_TRACE_OPERATIONS ? COARSE_SEARCH : FINE_SEARCH};
    struct cap_fit fit;
    uint64_t first_bytes = run.preallocates ? 4 * list->peak_live_bytes + MiB : 0;
    if (try_cap(&capped, min_u64(first_bytes, POOL_MOST_BYTES), &fit) != ST_OK ||
        search_least_cap(&search, &fit) != ST_OK)
        fit.needed_bytes = TRACE_UNKNOWN;
    return fit;
}
