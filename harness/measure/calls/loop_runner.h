/* Runs one loop setting within one process. */
#pragma once

#include "measure/calls/call_times.h"
#include "measure/calls/loop_setting.h"
#include "measure/leak_watch.h"

struct loop_runner {
    struct loop_setting setting;
    int ordinal;
    struct device *device; /* with a stream for each thread; NULL until it is open */
    struct loan loan;

    struct call_times times[LOOP_MOST_CALLS];
    struct times page_fills; /* one for each series, if the loop fills host pages */
    uint64_t context_bytes;
};

/* Times one series: a millisecond's worth of rounds, or the one round of a loop that is not
 * repeated. */
enum status loop_runner_time(struct loop_runner *runner);
enum status loop_runner_find_leaks(struct loop_runner *runner, struct leaks *out);
void loop_runner_release(struct loop_runner *runner);
