/* The advice that follows a replay on a GPU, from an invented run. */
#include "unit.h"

#include "base/units.h"
#include "report/replay/advice.h"
#include "support/json.h"

static json_t *cell(const char *strategy, uint64_t pass_ms, uint64_t held_mib, bool sizing)
{
    return json_pack("{ss ss ss s[f] sf sf sb}", "workload", "trace:job", "strategy", strategy,
                     "verdict", "pass", "pass_ns", (double)(pass_ms * NS_PER_MS), "peak_held_bytes",
                     (double)(held_mib * MiB), "peak_live_bytes", (double)(100 * MiB), "foresight",
                     sizing);
}

static json_t *run_from(const char *origin, uint64_t recorded_mib)
{
    json_t *run =
        json_pack("{s{sb} s{ss} s[oooo]}", "system", "is_gpu", true, "trace", "origin", origin,
                  "cells", cell("malloc-free", 800, 160, false), cell("arena", 2, 130, true),
                  cell("vmm", 40, 120, false), cell("driver-pool:threshold=max", 20, 140, false));
    if (recorded_mib)
        json_put(run, "as_recorded",
                 json_pack("{sf}", "peak_held_bytes", (double)(recorded_mib * MiB)));
    return run;
}

static json_t *from_framework(const char *origin, uint64_t setting_mib)
{
    json_t *run = run_from(origin, 240);
    json_put(
        run, "recommendation",
        json_pack("{ss sf}", "headline", "Set it.", "min_cap_bytes", (double)(setting_mib * MiB)));
    return run;
}

/* Takes over the run. With no `words`, there must be no such line. */
static void expect_line(json_t *run, size_t index, const char *words)
{
    replay_add_advice(run);
    const char *line = json_string_value(json_array_get(json_object_get(run, "advice"), index));
    if (words ? !line || !strstr(line, words) : line != NULL)
        fail_msg("expected '%s', got: %s", words ? words : "no line", line ? line : "no line");
    json_decref(run);
}

static void gains_are_over_plain_calls_where_nothing_was_recorded(void **state)
{
    expect_line(run_from("cuda", 0), 0,
                "Use vmm. The job then needs 120 MiB instead of 160 MiB, which is 25% less.");
    /* The arena is faster still, but was sized from the trace itself. */
    expect_line(run_from("cuda", 0), 1, "driver-pool:threshold=max is 40.0x as fast as cudaMalloc");
}

static void the_least_cap_counts_rather_than_what_is_held(void **state)
{
    json_t *run = run_from("cuda", 0);
    json_put(json_array_get(json_object_get(run, "cells"), 3), "min_cap_bytes",
             json_integer(105 * MiB));
    expect_line(run, 0, "Use driver-pool:threshold=max. The job then needs 105 MiB");
}

static void a_new_allocator_must_gain_clearly_more_than_a_setting(void **state)
{
    expect_line(from_framework("pytorch", 124), 0, "Set it.");
    expect_line(from_framework("pytorch", 124), 1, NULL);
    expect_line(from_framework("pytorch", 150), 1, "vmm needs 120 MiB, which is 20% less");
    expect_line(from_framework("pytorch", 150), 1, "PyTorch has no memory statistics");
    expect_line(from_framework("cupy", 150), 1, "examples/cupy/allocator.py");
    expect_line(from_framework("rmm", 150), 1, "write an adapter");
}

static void a_loss_is_not_called_a_gain(void **state)
{
    expect_line(run_from("cuda", 240), 0, "instead of 240 MiB, which is 50% less");
    expect_line(run_from("cuda", 110), 0,
                "No other allocator helps: the job needs 110 MiB as it is");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gains_are_over_plain_calls_where_nothing_was_recorded),
        cmocka_unit_test(the_least_cap_counts_rather_than_what_is_held),
        cmocka_unit_test(a_new_allocator_must_gain_clearly_more_than_a_setting),
        cmocka_unit_test(a_loss_is_not_called_a_gain),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
