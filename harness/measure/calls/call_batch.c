#include "measure/calls/call_batch.h"

#include "base/memory.h"
#include "base/rng.h"
#include "measure/calls/cpu_choice.h"
#include "measure/calls/loop_runner.h"
#include "measure/surroundings.h"
#include "results/metrics.h"
#include "results/run_file.h"

#include <math.h>
#include <stdlib.h>

/* Each sweep takes every setting in a new order, so that neither a slow moment nor what one loop
 * leaves behind falls on one call alone. */
enum { SWEEPS = 8, TEAM_SWEEPS = 6 };
/* Interference only adds time: a busy thread on the same core adds 70%. So a call's time is that of
 * its fastest series, and the control's that of its fastest readings. Threads cannot avoid a busy
 * core, and all their series count. */
#define QUIET_SERIES_SHARE 0.25
#define QUIET_CONTROL_QUANTILE 0.1

struct session {
    const struct call_batch *batch;
    struct device *device;
    struct loop_runner *runners;
    json_t *results; /* one has no verdict for as long as it goes well */
    size_t *order;
    struct rng rng;
    cpu_set_t cpus;
    struct times controls;
};

static bool is_alive(const struct session *session, size_t index)
{
    return !json_object_get(json_array_get(session->results, index), "verdict");
}

/* A failure costs only its own setting, unless it has spoilt the context. */
static enum status settle(const struct session *session, size_t index, enum status st)
{
    if (st == ST_OK)
        return ST_OK;
    entry_set_verdict(json_array_get(session->results, index), verdict_of_status(st),
                      failure_message());
    return session->device ? device_sync_stream(session->device, NULL) : st;
}

static enum status check_room(const struct session *session, const struct loop_setting *setting)
{
    uint64_t need_bytes = setting->size_bytes * setting->thread_count;
    uint64_t limit_bytes = session->batch->memory_limit_bytes, free_bytes = UINT64_MAX;
    if (need_bytes > limit_bytes)
        return failure(ST_UNSUPPORTED, "it needs %s, and may use %s; allow more with --memory",
                       format_bytes(need_bytes).text, format_bytes(limit_bytes).text);
    /* More managed memory than is free would be granted, and can hang the GPU. */
    TRY(session->device->is_gpu ? device_free_bytes(session->device, &free_bytes) : ST_OK);
    if (need_bytes > free_bytes / 2)
        return failure(ST_NO_MEMORY, "it needs %s, and the GPU has only %s free",
                       format_bytes(need_bytes).text, format_bytes(free_bytes).text);
    return ST_OK;
}

static enum status prepare(const struct session *session, size_t index)
{
    struct loop_runner *runner = &session->runners[index];
    const struct call_loop *loop = runner->setting.loop;
    int cpu_count = CPU_COUNT(&session->cpus);
    runner->device = session->device;
    if (runner->setting.thread_count > (unsigned)cpu_count)
        return failure(ST_UNSUPPORTED, "it needs a CPU for each of its %u threads, and has %d",
                       runner->setting.thread_count, cpu_count);
    TRY(loop->check_support ? loop->check_support(session->device) : ST_OK);
    TRY(check_room(session, &runner->setting));
    return loop->lend ? session->batch->borrow(index, &runner->loan, session->batch->context)
                      : ST_OK;
}

static enum status time_each(struct session *session, enum loop_pace pace, unsigned thread_count)
{
    for (size_t i = 0; i < session->batch->count; i++) {
        size_t index = session->order[i];
        struct loop_runner *runner = &session->runners[index];
        if (runner->setting.loop->pace != pace || runner->setting.thread_count != thread_count ||
            !is_alive(session, index))
            continue;
        enum status st = session->device ? check_room(session, &runner->setting) : ST_OK;
        TRY(settle(session, index, st == ST_OK ? loop_runner_time(runner) : st));
        times_add(&session->controls, (double)brief_control_loop_ns());
    }
    return ST_OK;
}

static void put_times(struct loop_runner *runner, uint64_t clock_read_ns, json_t *result)
{
    json_t *medians = json_array(), *tails = json_array();
    double share = runner->setting.thread_count > 1 ? 1 : QUIET_SERIES_SHARE;
    for (unsigned i = 0; i < loop_call_count(runner->setting.loop); i++) {
        struct call_times *times = &runner->times[i];
        json_push(medians,
                  json_integer(llround(times_mean_of_fastest(&times->series_medians, share))));
        json_push(tails, json_integer(llround(times_quantile(&times->calls, 0.99))));
    }
    json_put(result, "p50_ns", medians);
    json_put(result, "p99_ns", tails);
    json_put(result, metrics[METRIC_CLOCK].key,
             json_integer((json_int_t)(clock_read_ns / loop_repeats(runner->setting.loop))));
    if (runner->page_fills.count)
        json_put(result, metrics[METRIC_PAGE_FILL].key,
                 json_integer(llround(times_mean_of_fastest(&runner->page_fills, share))));
    if (runner->context_bytes)
        json_put(result, metrics[METRIC_CONTEXT].key,
                 json_integer((json_int_t)runner->context_bytes));
}

/* Each sweep also has a CPU of its own: one may be far from the GPU, or share a busy core. */
static enum status sweep_alone(struct session *session)
{
    uint64_t first_cpu = rng_next(&session->rng) >> 1;
    unsigned step = ((unsigned)CPU_COUNT(&session->cpus) + SWEEPS - 1) / SWEEPS;
    for (unsigned sweep = 0; sweep < SWEEPS; sweep++) {
        TRY(cpus_keep_to_one(&session->cpus, first_cpu + (uint64_t)sweep * step));
        rng_shuffle(&session->rng, session->order, session->batch->count);
        TRY(time_each(session, PACE_REPEATED, 1));
    }
    return cpus_allow(&session->cpus);
}

static enum status time_all(struct session *session, json_t *report)
{
    struct vigil vigil;
    TRY(vigil_begin(&vigil, session->device));
    TRY(sweep_alone(session));
    TRY(time_each(session, PACE_ONCE, 1));
    TRY(vigil_end(&vigil, session->device, 1));
    /* Last, because a pool that has served many streams stays slower. */
    for (unsigned sweep = 0; sweep < TEAM_SWEEPS; sweep++) {
        rng_shuffle(&session->rng, session->order, session->batch->count);
        TRY(time_each(session, PACE_REPEATED, LOOP_THREADS));
    }
    times_add(&session->controls, (double)control_loop_ns());
    json_put(report, metrics[METRIC_CONTROL].key,
             json_integer(llround(times_quantile(&session->controls, QUIET_CONTROL_QUANTILE))));
    uint64_t read_ns = clock_cost_ns();
    json_put(report, "disturbed", json_text(vigil.disturbance));
    for (size_t i = 0; i < session->batch->count; i++)
        if (is_alive(session, i))
            put_times(&session->runners[i], read_ns, json_array_get(session->results, i));
    return ST_OK;
}

static enum status find_leaks(const struct session *session, size_t index)
{
    struct leaks leaks;
    TRY(check_room(session, &session->runners[index].setting));
    TRY(loop_runner_find_leaks(&session->runners[index], &leaks));
    json_t *amounts = json_array();
    for (enum resource r = 0; r < RESOURCE_COUNT; r++)
        json_push(amounts, r == RESOURCE_DEVICE_BYTES && session->device->undependable_count
                               ? json_null()
                               : json_real(leaks.per_round[r]));
    json_put(json_array_get(session->results, index), "leaks", amounts);
    return ST_OK;
}

static enum status find_all_leaks(struct session *session)
{
    rng_shuffle(&session->rng, session->order, session->batch->count);
    for (size_t i = 0; i < session->batch->count; i++)
        if (is_alive(session, session->order[i]))
            TRY(settle(session, session->order[i], find_leaks(session, session->order[i])));
    return ST_OK;
}

static enum status run_session(struct session *session, json_t *report)
{
    const struct call_batch *batch = session->batch;
    TRY(cpus_read_usable(&session->cpus));
    TRY(time_each(session, PACE_AT_START, 1));
    TRY(device_open(batch->ordinal, &session->device));
    TRY(device_need_streams(session->device, LOOP_THREADS));
    for (size_t i = 0; i < batch->count; i++)
        TRY(settle(session, i, prepare(session, i)));
    TRY(batch->finds_leaks ? find_all_leaks(session) : time_all(session, report));
    for (size_t i = 0; i < batch->count; i++)
        if (is_alive(session, i))
            entry_set_verdict(json_array_get(session->results, i), VERDICT_PASS, NULL);
    return device_close(session->device);
}

json_t *call_batch_run(const struct call_batch *batch)
{
    json_t *report = must_have(json_pack("{s[]}", "results"));
    struct session session = {.batch = batch,
                              .runners = must_calloc(batch->count, sizeof *session.runners),
                              .results = json_object_get(report, "results"),
                              .order = must_calloc(batch->count, sizeof *session.order),
                              .rng = {batch->seed}};
    for (size_t i = 0; i < batch->count; i++) {
        session.runners[i] =
            (struct loop_runner){.setting = batch->settings[i], .ordinal = batch->ordinal};
        session.order[i] = i;
        json_push(session.results, json_object());
    }
    enum status st = run_session(&session, report);
    entry_set_verdict(report, verdict_of_status(st), st == ST_OK ? NULL : failure_message());
    for (size_t i = 0; i < batch->count; i++)
        loop_runner_release(&session.runners[i]);
    free(session.controls.ns);
    free(session.runners);
    free(session.order);
    return report;
}
