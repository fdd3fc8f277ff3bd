/* What one run's processes say about a timing, and how surely. See docs/compare-method.md. */
#pragma once

#include "results/run_results.h"

/* The smallest change that counts, unless the user names another. */
#define DEFAULT_THRESHOLD 0.10

enum { LEAST_PROCESSES = 3 };

/* Times are natural logarithms of nanoseconds, so differences are ratios. */
struct sample {
    double *log_ns; /* of the undisturbed processes, rising */
    size_t count, disturbed_count;
    /* The rest is set only where count is at least LEAST_PROCESSES. */
    double level;    /* the mean of the faster processes */
    double variance; /* of the level */
    double degrees_of_freedom;
    double resolution_ns; /* a smaller change may be the clock's own, or a few page faults */
};

/* A rate becomes the nanoseconds of one call, and the other way round. A time stays as it is. */
static inline double as_time(enum metric_id metric, double value)
{
    return metrics[metric].unit == UNIT_PER_S ? (double)NS_PER_S / value : value;
}

/* The logarithm of the timing control's usual time over a run's cells, or NAN if it has none. */
double control_level(const struct cell_result *cells, size_t count);

/* Unless `control` is NAN, each process is scaled to the CPU speed at which the timing control has
 * that level. This steadies a timing that is CPU work, on a CPU whose clock steps up and down. */
struct sample sample_of(const struct cell_result *cell, enum metric_id metric, double control);
/* False if the runs' processes show that the time hardly moves with the timing control. */
bool follows_cpu_speed(const struct cell_result *old, const struct cell_result *new,
                       enum metric_id metric);
/* The new cell's time over the old one's, process by process, and at one CPU speed if scaled. Only
 * `count`, `level`, `variance` and `degrees_of_freedom` are set, and `count` is 0 if the processes
 * do not pair off. */
struct sample sample_of_ratios(const struct cell_result *old, const struct cell_result *new,
                               enum metric_id metric, bool is_scaled);
void sample_release(struct sample *sample);
/* The smallest change in the metric that counts, as a share, where the user's is `threshold`. */
double threshold_for(enum metric_id metric, double threshold);
bool scaling_helps(double raw_variance, double scaled_variance);

/* Whether one more process would help `compare` to judge this entry of a run's `cells`. */
bool cell_is_noisy(const json_t *entry, size_t usual_count);
