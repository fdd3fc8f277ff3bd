#include "measure/calls/loop_runner.h"

#include "base/memory.h"
#include "measure/calls/cpu_choice.h"
#include "measure/calls/host_pages.h"
#include "measure/workers.h"

#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>

enum { TEAM_ROUNDS = 5, SPINS_BEFORE_YIELDING = 1 << 16 };
#define SERIES_NS NS_PER_MS

struct team_member {
    _Alignas(CACHE_LINE_BYTES) uint64_t call_ns[TEAM_ROUNDS][LOOP_MOST_CALLS];
    enum status status;
    char *message;
};

struct call_team {
    const struct loop_runner *runner;
    atomic_uint arrival_count;
    atomic_bool has_failed;
    struct team_member members[LOOP_THREADS];
};

/* It spins, because the quickest calls are over before a sleeping thread could wake. */
void call_team_meet(struct call_team *team)
{
    unsigned all_count = (team->arrival_count++ / LOOP_THREADS + 1) * LOOP_THREADS;
    for (unsigned spins = 0; team->arrival_count < all_count && !team->has_failed; spins++)
        if (spins > SPINS_BEFORE_YIELDING)
            sched_yield();
}

static enum status open_loop(const struct loop_runner *runner, unsigned thread,
                             struct call_round *out)
{
    const struct call_loop *loop = runner->setting.loop;
    *out = (struct call_round){.ordinal = runner->ordinal,
                               .device = runner->device,
                               .stream =
                                   runner->device ? runner->device->streams[thread].handle : NULL,
                               .size_bytes = runner->setting.size_bytes,
                               .loan = &runner->loan};
    return loop->open ? loop->open(out) : ST_OK;
}

static enum status close_loop(const struct call_loop *loop, struct call_round *round)
{
    return loop->close ? loop->close(round) : ST_OK;
}

static enum status run_round(const struct call_loop *loop, struct call_round *round)
{
    round->call_count = 0;
    TRY(loop->round(round));
    if (round->call_count != loop_call_count(loop))
        return failure(ST_BAD_INPUT, "the loop of %s names %u calls, but timed %u",
                       loop->calls[0].name, loop_call_count(loop), round->call_count);
    return ST_OK;
}

static void keep_round(struct loop_runner *runner, const uint64_t *call_ns, unsigned thread_count)
{
    for (unsigned i = 0; i < loop_call_count(runner->setting.loop); i++)
        times_add(&runner->times[i].calls,
                  (double)call_ns[i] / thread_count / loop_repeats(runner->setting.loop));
}

static enum status time_alone(struct loop_runner *runner)
{
    const struct call_loop *loop = runner->setting.loop;
    const bool repeats = loop->pace == PACE_REPEATED;
    struct call_round round;
    TRY(open_loop(runner, 0, &round));
    TRY(repeats ? run_round(loop, &round) : ST_OK); /* to warm up */
    uint64_t end_ns = clock_ns() + SERIES_NS;
    do {
        TRY(run_round(loop, &round));
        keep_round(runner, round.call_ns, 1);
    } while (repeats && clock_ns() < end_ns);
    runner->context_bytes = round.context_bytes;
    return close_loop(loop, &round);
}

static enum status time_as_member(struct call_team *team, unsigned thread)
{
    const struct call_loop *loop = team->runner->setting.loop;
    struct call_round round;
    TRY(device_bind_thread(team->runner->device));
    TRY(open_loop(team->runner, thread, &round));
    round.team = team;
    TRY(run_round(loop, &round)); /* to warm up */
    for (unsigned r = 0; r < TEAM_ROUNDS && !team->has_failed; r++) {
        TRY(run_round(loop, &round));
        for (unsigned i = 0; i < LOOP_MOST_CALLS; i++)
            team->members[thread].call_ns[r][i] = round.call_ns[i];
    }
    call_team_meet(team);
    return close_loop(loop, &round);
}

static void serve_team(struct workers *workers, uint32_t thread, void *context)
{
    struct call_team *team = context;
    struct team_member *member = &team->members[thread];
    struct cpu_keeper keeper;
    member->status = cpu_keeper_start(&keeper);
    workers_line_up(workers);
    if (member->status == ST_OK) {
        member->status = time_as_member(team, thread);
        cpu_keeper_stop(&keeper);
    }
    if (member->status == ST_OK)
        return;
    member->message = must_format("%s", failure_message());
    team->has_failed = true;
}

static enum status time_in_team(struct loop_runner *runner)
{
    struct call_team team = {.runner = runner};
    struct workers *workers = workers_create(LOOP_THREADS, serve_team, &team);
    enum status st = workers_run(workers);
    workers_destroy(workers);
    for (unsigned thread = 0; thread < LOOP_THREADS; thread++) {
        if (st == ST_OK && team.members[thread].status != ST_OK)
            st = failure(team.members[thread].status, "%s", team.members[thread].message);
        free(team.members[thread].message);
    }
    /* A thread's time is mostly its place in the queue for a lock, which their mean evens out. */
    for (unsigned r = 0; st == ST_OK && r < TEAM_ROUNDS; r++) {
        uint64_t sums_ns[LOOP_MOST_CALLS] = {0};
        for (unsigned thread = 0; thread < LOOP_THREADS; thread++)
            for (unsigned i = 0; i < LOOP_MOST_CALLS; i++)
                sums_ns[i] += team.members[thread].call_ns[r][i];
        keep_round(runner, sums_ns, LOOP_THREADS);
    }
    return st;
}

/* The CPU's control does not see the cost of new pages, so such a loop has a control of its own:
 * as many pages, on the same CPU, straight after its series. */
static enum status time_page_fill(struct loop_runner *runner)
{
    uint64_t size_bytes = runner->setting.size_bytes;
    void *pages;
    TRY(host_pages_fill(size_bytes, &pages)); /* to warm up */
    TRY(host_pages_unmap(pages, size_bytes));
    uint64_t start_ns = clock_ns();
    TRY(host_pages_fill(size_bytes, &pages));
    times_add(&runner->page_fills, (double)(clock_ns() - start_ns));
    return host_pages_unmap(pages, size_bytes);
}

enum status loop_runner_time(struct loop_runner *runner)
{
    TRY(runner->setting.thread_count > 1 ? time_in_team(runner) : time_alone(runner));
    for (unsigned i = 0; i < loop_call_count(runner->setting.loop); i++)
        call_times_end_series(&runner->times[i]);
    return runner->setting.loop->fills_host_pages ? time_page_fill(runner) : ST_OK;
}

struct open_loop {
    const struct call_loop *loop;
    struct call_round round;
};

static enum status run_untimed_round(void *context)
{
    struct open_loop *open = context;
    return run_round(open->loop, &open->round);
}

enum status loop_runner_find_leaks(struct loop_runner *runner, struct leaks *out)
{
    struct open_loop open = {.loop = runner->setting.loop};
    TRY(open_loop(runner, 0, &open.round));
    TRY(leaks_measure(runner->device, run_untimed_round, &open,
                      open.loop->pace == PACE_ONCE ? ROUND_IS_SLOW : ROUND_IS_QUICK, out));
    for (enum resource r = 0; r < RESOURCE_COUNT; r++)
        out->per_round[r] /= loop_repeats(open.loop);
    return close_loop(open.loop, &open.round);
}

void loop_runner_release(struct loop_runner *runner)
{
    for (unsigned i = 0; i < LOOP_MOST_CALLS; i++)
        call_times_release(&runner->times[i]);
    free(runner->page_fills.ns);
}
