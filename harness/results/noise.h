/* What one run's processes say about a timing, and how surely. See docs/compare-method.md. */
#pragma once

#include "results/run_results.h"

#include <math.h>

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

/* A control is the time of work that uses no driver: METRIC_CONTROL or METRIC_PAGE_FILL. Its level
 * is the logarithm of its usual time over a run's cells, or NAN if they do not have it. */
double control_level(const struct cell_result *cells, size_t count, enum metric_id control);

/* Scales each process to the speed at which `control` has `level`, unless that is NAN. This
 * steadies a timing that is CPU work, for example, on a CPU whose clock steps up and down. */
struct scaling {
    enum metric_id control;
    double level;
};
#define UNSCALED ((struct scaling){METRIC_CONTROL, NAN})

struct sample sample_of(const struct cell_result *cell, enum metric_id metric,
                        struct scaling scaling);

/* How a time moves with a control, from process to process within each of two runs. */
struct dependence {
    bool is_likely;    /* false if they show that it hardly moves */
    double sure_share; /* of a change in the control that it is sure to follow, from 0 to 1 */
};
struct dependence dependence_on(enum metric_id control, const struct cell_result *old,
                                const struct cell_result *new, enum metric_id metric);

/* The new cell's time over the old one's, process by process. Only `count`, `level`, `variance` and
 * `degrees_of_freedom` are set, and `count` is 0 if the processes do not pair off. */
struct sample sample_of_ratios(const struct cell_result *old, const struct cell_result *new,
                               enum metric_id metric, struct scaling scaling);
void sample_release(struct sample *sample);
/* The smallest change in the metric that counts, as a share, where the user's is `threshold`. */
double threshold_for(enum metric_id metric, double threshold);
bool scaling_helps(double raw_variance, double scaled_variance);

/* Whether one more process would help `compare` to judge this entry of a run's `cells`. */
bool cell_is_noisy(const json_t *entry, size_t usual_count);
