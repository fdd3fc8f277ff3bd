/* What a file in cases/calls gives the harness: a short loop of driver calls, each timed by itself.
 * One round of a loop makes each of its calls once, and gives back all that it took. */
#pragma once

#include "base/clock.h"
#include "device/device.h"

enum { LOOP_MOST_CALLS = 8, LOOP_MOST_SIZES = 3, LOOP_THREADS = 8 };

struct timed_call {
    const char *name;        /* as a program spells it: "cudaMalloc" */
    const char *driver_call; /* the driver's entry point, if that has another name: "cuMemAlloc" */
    /* What tells it from the same call in another loop, in its id and for people. */
    const char *option, *variant;
    const char *device_calls[2]; /* the keys of a workload's driver_calls_by_kind that it serves */
    double least_change; /* as a share, where two runs of one driver can differ by more than 10% */
};

/* What a second process hands over, such as an IPC handle. */
struct loan {
    unsigned char bytes[64];
};

struct call_team;

/* One thread's view of a loop. */
struct call_round {
    int ordinal;
    struct device *device; /* NULL in a PACE_AT_START loop, as is the stream */
    void *stream;
    uint64_t size_bytes;
    const struct loan *loan;
    void *kept;             /* the loop's own, from `open` to `close` */
    uint64_t context_bytes; /* set by a loop whose first call makes a context */

    struct call_team *team; /* NULL with one thread */
    unsigned call_count;
    uint64_t start_ns, call_ns[LOOP_MOST_CALLS];
};

enum loop_pace {
    PACE_REPEATED,
    PACE_AT_START, /* one round, before anything else in the process has touched CUDA */
    PACE_ONCE,     /* one round in each process, because it is slow */
};

struct call_loop {
    const char *family;
    struct timed_call calls[LOOP_MOST_CALLS]; /* in the order that a round times them */
    uint64_t sizes_bytes[LOOP_MOST_SIZES];    /* rising; none if size means nothing here */
    unsigned revision;     /* raise it when times stop being comparable with earlier ones */
    bool has_threads;      /* also run the first size on LOOP_THREADS threads */
    bool fills_host_pages; /* of its size, which takes most of its time */
    enum loop_pace pace;
    unsigned repeats; /* if set, each TIMED makes its call this often, as it is too quick for the
                         clock */

    enum status (*round)(struct call_round *);
    /* The rest is optional. ST_UNSUPPORTED, with the reason, if the GPU lacks what the loop needs.
     */
    enum status (*check_support)(const struct device *);
    /* On each thread, around a series of rounds. */
    enum status (*open)(struct call_round *);
    enum status (*close)(struct call_round *);
    /* Runs in a second process, which lives for as long as the first. */
    enum status (*lend)(struct device *, struct loan *out);
};

struct call_suite {
    const struct call_loop *const *loops;
    size_t loop_count;
    bool needs_gpu;
};

/* Waits for the team's other threads, so that only calls of one kind ever run at once. */
void call_team_meet(struct call_team *team);

static inline void call_begins(struct call_round *round)
{
    if (round->team)
        call_team_meet(round->team);
    round->start_ns = clock_ns();
}

static inline enum status call_ended(struct call_round *round, enum status st)
{
    uint64_t end_ns = clock_ns();
    round->call_ns[round->call_count++ % LOOP_MOST_CALLS] = end_ns - round->start_ns;
    if (round->team)
        call_team_meet(round->team);
    return st;
}

/* Times the round's next call, an expression that yields a status, and yields that status. */
#define TIMED(round, call) (call_begins(round), call_ended(round, call))
