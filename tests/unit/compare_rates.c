/* The comparison's error rates on seeded synthetic runs. docs/compare-method.md quotes what this
 * prints when it is given a number of trials. */
#include "unit.h"

#include "base/rng.h"
#include "results/compare/change.h"
#include "results/noise.h"
#include "results/statistics.h"
#include "support/json.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { TIMES_PER_CELL = 3, USUAL_PROCESSES = 5 };
static const enum metric_id times[TIMES_PER_CELL] = {METRIC_WARM_RUN, METRIC_ALLOC, METRIC_FREE};
#define SLOW_MODE (2.8 / 1.7)
#define CPU_STEP 0.047 /* 100 MHz in 2.1 GHz */
#define SLOWDOWN 1.25

static size_t trial_count = 100;

struct machine {
    const char *name;
    size_t cell_count, most_processes;
    double noise;     /* two-sided, as a standard deviation */
    double delay;     /* one-sided, as a mean */
    double stuck;     /* the share of processes in the slow mode */
    double drift;     /* between two whole runs, as a standard deviation */
    double tick_ns;   /* if set, calls take about 45 ns on a clock this coarse */
    double cpu_steps; /* the CPU's speed from process to process, as a standard deviation */
    double on_cpu;    /* how far the timings follow that speed, from 0 to 1 */
    struct {
        double most_false, most_inconclusive, least_found;
    } bounds;
};

static double uniform(struct rng *rng)
{
    return ((double)(rng_next(rng) >> 11) + 0.5) / (double)(UINT64_C(1) << 53);
}

static double normal(struct rng *rng)
{
    double radius = sqrt(-2 * log(uniform(rng)));
    return radius * cos(2 * M_PI * uniform(rng));
}

static void add_process(json_t *cell, const struct machine *machine, double speed, double slowdown,
                        struct rng *rng)
{
    double mode = uniform(rng) < machine->stuck ? SLOW_MODE : 1;
    double cpu = CPU_STEP * round(machine->cpu_steps * normal(rng) / CPU_STEP);
    json_push(json_object_get(cell, "control_ns"), json_real(450000 * exp(cpu)));
    for (size_t i = 0; i < TIMES_PER_CELL; i++) {
        const struct metric *metric = &metrics[times[i]];
        double delay = -machine->delay * log(uniform(rng));
        double scale =
            speed * mode * exp(machine->noise * normal(rng) + delay + machine->on_cpu * cpu);
        double ns = 1700 * scale * (i ? 1 : slowdown);
        if (metric->tolerance == TOLERANCE_CALL_TIME && machine->tick_ns > 0)
            ns = machine->tick_ns * round(45 * scale / machine->tick_ns);
        json_push(json_object_get(cell, metric->key), json_real(ns));
    }
}

/* Runs processes as `bench` does. The slowdown is in one metric alone, the hardest to find. */
static json_t *run_cell(const struct machine *machine, double speed, double slowdown,
                        struct rng *rng, size_t *process_count)
{
    json_t *cell = json_pack("{s[]}", "control_ns");
    for (size_t i = 0; i < TIMES_PER_CELL; i++)
        json_put(cell, metrics[times[i]].key, json_array());
    for (size_t count = 0; count < USUAL_PROCESSES || (count < machine->most_processes &&
                                                       cell_is_noisy(cell, USUAL_PROCESSES));
         count++, ++*process_count)
        add_process(cell, machine, speed, slowdown, rng);
    return cell;
}

static struct run_results *run_cells(const struct machine *machine, double speed, double slowdown,
                                     struct rng *rng, size_t *process_count)
{
    json_t *cells = json_array();
    for (size_t i = 0; i < machine->cell_count; i++)
        json_push(cells, run_cell(machine, speed, slowdown, rng, process_count));
    json_t *run = json_pack("{so}", "cells", cells);
    struct run_results *results = run_results_of(run);
    json_decref(run);
    return results;
}

/* Counts each cell under its worst outcome, and releases `new`. */
static void judge(const struct run_results *old, struct run_results *new,
                  size_t counts[CHANGE_WORSE + 1])
{
    struct change_rules rules = {DEFAULT_THRESHOLD, old->cell_count * TIMES_PER_CELL,
                                 control_level(old->cells, old->cell_count, METRIC_CONTROL),
                                 control_level(new->cells, new->cell_count, METRIC_CONTROL),
                                 .pair_count = 1};
    for (size_t cell = 0; cell < old->cell_count; cell++) {
        enum change_outcome worst = CHANGE_NONE;
        for (size_t i = 0; i < TIMES_PER_CELL; i++) {
            struct change change;
            assert_true(change_of(&old->cells[cell], &new->cells[cell], times[i], &rules, &change));
            worst = change.outcome > worst ? change.outcome : worst;
        }
        counts[worst]++;
    }
    run_results_destroy(new);
}

static void check_rates(void **state)
{
    const struct machine *machine = *state;
    struct rng rng = {1};
    size_t unchanged[CHANGE_WORSE + 1] = {0}, slowed[CHANGE_WORSE + 1] = {0};
    size_t false_alarms = 0, processes = 0;
    for (size_t trial = 0; trial < trial_count; trial++) {
        double speed = exp(machine->drift * normal(&rng));
        size_t earlier_alarms = unchanged[CHANGE_WORSE];
        struct run_results *old = run_cells(machine, 1, 1, &rng, &processes);
        judge(old, run_cells(machine, speed, 1, &rng, &processes), unchanged);
        judge(old, run_cells(machine, speed, SLOWDOWN, &rng, &processes), slowed);
        run_results_destroy(old);
        false_alarms += unchanged[CHANGE_WORSE] > earlier_alarms;
    }
    size_t inconclusive = unchanged[CHANGE_UNSURE], found = slowed[CHANGE_WORSE];
    size_t called_same = slowed[CHANGE_NONE] + slowed[CHANGE_BETTER];
    double trials = (double)trial_count, cells = trials * (double)machine->cell_count;
    printf("| %s | %zu | %.1f | %.1f%% | %.1f%% | %.1f%% | %.2f%% |\n", machine->name,
           machine->cell_count * TIMES_PER_CELL, (double)processes / (3 * cells),
           100 * (double)false_alarms / trials, 100 * (double)inconclusive / cells,
           100 * (double)found / cells, 100 * (double)called_same / cells);
    assert_true((double)false_alarms / trials <= machine->bounds.most_false);
    assert_true((double)inconclusive / cells <= machine->bounds.most_inconclusive);
    assert_true((double)found / cells >= machine->bounds.least_found);
    assert_true((double)called_same / cells <= 0.01);
}

static void t_bounds_match_the_tables(void **state)
{
    (void)state;
    assert_true(fabs(student_t_bound(0.025, 1) - 12.706) < 0.001);
    assert_true(fabs(student_t_bound(0.025, 4) - 2.776) < 0.001);
    assert_true(fabs(student_t_bound(0.0005, 9) - 4.781) < 0.001);
    assert_true(fabs(student_t_bound(0.005, 100) - 2.626) < 0.001);
}

int main(int argc, char **argv)
{
    static struct machine machines[] = {
        {"3% noise, 1 in 10 stuck", 100, 10, 0.03, .stuck = 0.1, .bounds = {0.01, 0.01, 0.99}},
        {"The same, with drift", 100, 10, 0.03, .stuck = 0.1, .drift = 0.03,
         .bounds = {0.04, 0.05, 0.95}},
        {"The same, a quick run", 20, 10, 0.03, .stuck = 0.1, .drift = 0.03,
         .bounds = {0.04, 0.05, 0.97}},
        {"The same, with no time to repeat", 20, 5, 0.03, .stuck = 0.1, .drift = 0.03,
         .bounds = {0.04, 0.10, 0.75}},
        {"1% noise, drift", 100, 10, 0.01, .drift = 0.03, .bounds = {0.04, 0.04, 0.99}},
        {"One-sided delays of 5%, drift", 20, 10, 0.01, .delay = 0.05, .drift = 0.03,
         .bounds = {0.04, 0.05, 0.95}},
        {"45 ns calls in 10 ns ticks, drift", 20, 10, 0.03, .stuck = 0.1, .drift = 0.03,
         .tick_ns = 10, .bounds = {0.04, 0.05, 0.97}},
        {"2% noise, CPU speed varies by 5%", 20, 7, 0.02, .cpu_steps = 0.05, .on_cpu = 1,
         .bounds = {0.04, 0.02, 0.97}},
        {"The same, timings half on the CPU", 20, 7, 0.02, .cpu_steps = 0.05, .on_cpu = 0.5,
         .bounds = {0.04, 0.02, 0.95}},
        {"3% noise, half stuck", 20, 10, 0.03, .stuck = 0.5, .bounds = {0.04, 0.15, 0.70}},
        {"10% noise", 100, 10, 0.10, .stuck = 0.1, .bounds = {0.04, 0.70, 0.10}},
    };
    if (argc > 1)
        trial_count = strtoul(argv[1], NULL, 10);
    struct CMUnitTest tests[COUNT_OF(machines) + 1] = {cmocka_unit_test(t_bounds_match_the_tables)};
    for (size_t i = 0; i < COUNT_OF(machines); i++)
        tests[i + 1] = (struct CMUnitTest){machines[i].name, check_rates, NULL, NULL, &machines[i]};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
