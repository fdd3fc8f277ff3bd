#include "results/noise.h"

#include "base/memory.h"
#include "base/units.h"
#include "results/statistics.h"

#include <math.h>
#include <stdlib.h>

/* Interference only adds time, so the faster processes are the ones that agree between runs. */
#define FASTER_SHARE 0.6
/* A jump this large from one process to the next slower one starts another mode. */
#define MODE_GAP 0.15
/* Three processes can agree by luck, so their spread is pooled with a typical one. */
#define PRIOR_SPREAD 0.015
#define PRIOR_DEGREES_OF_FREEDOM 2.0
/* Scaling by the control must cut the variance to this share, or it may only have been lucky. */
#define SCALING_GAIN 0.7
/* A call that is CPU work moves by about two thirds as much as the control, whose own noise
 * flattens the slope. One that waits for memory or the GPU does not move with it. */
#define LEAST_CPU_SLOPE (1 / 3.0)
/* A steady CPU shows no slope, so each call is first assumed to follow one step of this size. */
#define PRIOR_CPU_STEP 0.03
#define SLOPE_TAIL 0.01
/* Clocks move in ticks of up to this, whatever a read costs. */
#define LEAST_RESOLUTION_NS 25.0
/* Two levels with standard errors of this share of the threshold show 2.5 thresholds surely. */
#define STEADY_ERROR_SHARE 0.14

/* A process has one cold run, in which it meets page faults and cold caches. Two runs of one driver
 * differ by up to 17% there, and by tens of microseconds however short the run is. */
#define COLD_THRESHOLD_FACTOR 2.5
#define COLD_RESOLUTION_NS 50000.0

enum { ENOUGH_FOR_TWO_MODES = 10 };

static size_t count_faster(const struct sample *sample)
{
    size_t most = (size_t)lround(FASTER_SHARE * (double)sample->count), count = LEAST_PROCESSES;
    while (count < most && sample->log_ns[count] - sample->log_ns[count - 1] < MODE_GAP)
        count++;
    return count;
}

/* A mean trimmed from above, with Yuen's variance: trimmed values count as the slowest one kept. */
static void find_level(struct sample *sample)
{
    size_t faster = count_faster(sample);
    double kept = (double)faster, slowest_kept = sample->log_ns[faster - 1];
    double sum = 0, squares = 0;
    for (size_t i = 0; i < faster; i++) {
        double gap = sample->log_ns[i] - slowest_kept;
        sum += gap;
        squares += gap * gap;
    }
    squares -= sum * sum / (double)sample->count;
    sample->level = slowest_kept + sum / kept;
    sample->degrees_of_freedom = kept - 1 + PRIOR_DEGREES_OF_FREEDOM;
    sample->variance = (squares + PRIOR_DEGREES_OF_FREEDOM * PRIOR_SPREAD * PRIOR_SPREAD) /
                       (kept * sample->degrees_of_freedom);
}

static bool is_disturbed(const struct cell_result *cell, size_t process)
{
    return process < cell->process_count && cell->was_process_disturbed[process];
}

/* The mean of the middle half: a median would jump from one of the CPU's speeds to the next. */
double control_level(const struct cell_result *cells, size_t cell_count, enum metric_id control)
{
    double *logs = NULL, sum = 0;
    size_t count = 0, capacity = 0;
    for (const struct cell_result *cell = cells; cell < cells + cell_count; cell++) {
        struct numbers control_ns = cell_values(cell, control);
        for (size_t i = 0; i < control_ns.count; i++) {
            logs = must_grow(logs, count, &capacity, sizeof *logs);
            if (!is_disturbed(cell, i) && control_ns.values[i] > 0)
                logs[count++] = log(control_ns.values[i]);
        }
    }
    size_t quarter = count / 4;
    if (count)
        sort_doubles(logs, count);
    for (size_t i = quarter; i < count - quarter; i++)
        sum += logs[i];
    free(logs);
    return count ? sum / (double)(count - 2 * quarter) : NAN;
}

struct sample sample_of(const struct cell_result *cell, enum metric_id metric,
                        struct scaling scaling)
{
    struct numbers values = cell_values(cell, metric);
    struct sample sample = {.log_ns = must_calloc(values.count + 1, sizeof(double))};
    for (size_t i = 0; i < values.count; i++) {
        double own_control = numbers_at(cell_values(cell, scaling.control), i);
        double shift =
            !isnan(scaling.level) && own_control > 0 ? scaling.level - log(own_control) : 0;
        if (is_disturbed(cell, i))
            sample.disturbed_count++;
        else if (values.values[i] > 0)
            sample.log_ns[sample.count++] = shift + log(as_time(metric, values.values[i]));
    }
    if (sample.count >= LEAST_PROCESSES) {
        sort_doubles(sample.log_ns, sample.count);
        find_level(&sample);
    }
    if (metrics[metric].tolerance == TOLERANCE_CALL_TIME) /* fmax passes over a NAN */
        sample.resolution_ns =
            fmax(LEAST_RESOLUTION_NS / fmax(1, cell_median(cell, METRIC_CALLS_PER_CLOCK_READ)),
                 cell_median(cell, METRIC_CLOCK));
    if (metrics[metric].tolerance == TOLERANCE_COLD_TIME)
        sample.resolution_ns = COLD_RESOLUTION_NS;
    return sample;
}

/* NAN for a process that does not count. */
static double log_value(const struct cell_result *cell, enum metric_id metric, size_t process)
{
    return is_disturbed(cell, process) ? NAN : log(numbers_at(cell_values(cell, metric), process));
}

/* Of a least-squares line through logarithms, with the control as x. */
struct slope_sums {
    double xx, xy, yy;
    unsigned count;
};

/* Each run is taken about its own mean, so that a change between them plays no part. */
static void add_to_slope(struct slope_sums *sums, const struct cell_result *cell,
                         enum metric_id metric, enum metric_id control)
{
    double mean_x = 0, mean_y = 0, count = 0;
    for (size_t i = 0; i < cell_values(cell, metric).count; i++) {
        double x = log_value(cell, control, i), y = log_value(cell, metric, i);
        if (!isfinite(x + y))
            continue;
        double step_x = x - mean_x, step_y = y - mean_y;
        mean_x += step_x / ++count;
        mean_y += step_y / count;
        sums->xx += step_x * (x - mean_x);
        sums->xy += step_x * (y - mean_y);
        sums->yy += step_y * (y - mean_y);
        sums->count++;
    }
}

/* The slope's lower confidence bound, kept between 0 and 1. */
static double sure_slope(const struct slope_sums *sums)
{
    enum { FITTED_COUNT = 3 }; /* two means and the slope */
    if (sums->count <= FITTED_COUNT || sums->xx <= 0)
        return 0;
    unsigned degrees_of_freedom = sums->count - FITTED_COUNT + (unsigned)PRIOR_DEGREES_OF_FREEDOM;
    double slope = sums->xy / sums->xx;
    double squares =
        sums->yy - slope * sums->xy + PRIOR_DEGREES_OF_FREEDOM * PRIOR_SPREAD * PRIOR_SPREAD;
    double error = sqrt(squares / degrees_of_freedom / sums->xx);
    return fmin(1, fmax(0, slope - student_t_bound(SLOPE_TAIL, degrees_of_freedom) * error));
}

struct dependence dependence_on(enum metric_id control, const struct cell_result *old,
                                const struct cell_result *new, enum metric_id metric)
{
    struct slope_sums sums = {0};
    add_to_slope(&sums, old, metric, control);
    add_to_slope(&sums, new, metric, control);
    double prior = PRIOR_CPU_STEP * PRIOR_CPU_STEP;
    return (struct dependence){.is_likely = sums.xy + prior >= LEAST_CPU_SLOPE * (sums.xx + prior),
                               .sure_share = sure_slope(&sums)};
}

static double log_ratio_of(const struct cell_result *old, const struct cell_result *new,
                           enum metric_id metric, size_t process)
{
    return log_value(new, metric, process) - log_value(old, metric, process);
}

struct sample sample_of_ratios(const struct cell_result *old, const struct cell_result *new,
                               enum metric_id metric, struct scaling scaling)
{
    size_t count = cell_values(old, metric).count;
    double sum = 0, squares = 0;
    for (size_t i = 0; i < count; i++) {
        double log_ratio = log_ratio_of(old, new, metric, i) -
                           (isnan(scaling.level) ? 0 : log_ratio_of(old, new, scaling.control, i));
        sum += log_ratio;
        squares += log_ratio * log_ratio;
    }
    if (count < LEAST_PROCESSES || count != cell_values(new, metric).count || !isfinite(sum))
        return (struct sample){0};
    struct sample ratios = {.count = count,
                            .level = sum / (double)count,
                            .degrees_of_freedom = (double)count - 1 + PRIOR_DEGREES_OF_FREEDOM};
    /* A ratio has the spread of both its processes. */
    double prior_squares = PRIOR_DEGREES_OF_FREEDOM * 2 * PRIOR_SPREAD * PRIOR_SPREAD;
    ratios.variance = (squares - sum * ratios.level + prior_squares) /
                      ((double)count * ratios.degrees_of_freedom);
    return ratios;
}

double threshold_for(enum metric_id metric, double threshold)
{
    return threshold *
           (metrics[metric].tolerance == TOLERANCE_COLD_TIME ? COLD_THRESHOLD_FACTOR : 1);
}

void sample_release(struct sample *sample)
{
    free(sample->log_ns);
    *sample = (struct sample){0};
}

bool scaling_helps(double raw_variance, double scaled_variance)
{
    return scaled_variance < SCALING_GAIN * raw_variance;
}

static bool sample_is_noisy(const struct sample *sample, double least_share, size_t usual_count)
{
    if (sample->count < usual_count)
        return sample->count + sample->disturbed_count > 0;
    double threshold = log1p(fmax(least_share, sample->resolution_ns / exp(sample->level)));
    if (sqrt(sample->variance) > STEADY_ERROR_SHARE * threshold)
        return true;
    /* With a second mode in sight, it takes more processes to show that it is the rarer one. */
    return sample->count < ENOUGH_FOR_TWO_MODES &&
           sample->log_ns[sample->count - 1] > sample->level + 1.5 * threshold;
}

static bool metric_is_noisy(const struct cell_result *cell, enum metric_id metric,
                            size_t usual_count)
{
    struct scaling scaling = {METRIC_CONTROL, log(cell_median(cell, METRIC_CONTROL))};
    struct sample raw = sample_of(cell, metric, UNSCALED),
                  scaled = sample_of(cell, metric, scaling);
    bool noisy = sample_is_noisy(scaling_helps(raw.variance, scaled.variance) ? &scaled : &raw,
                                 threshold_for(metric, DEFAULT_THRESHOLD), usual_count);
    sample_release(&raw);
    sample_release(&scaled);
    return noisy;
}

bool cell_is_noisy(const json_t *entry, size_t usual_count)
{
    struct cell_result cell = cell_result_of(entry);
    bool noisy = false;
    for (enum metric_id id = 0; id < METRIC_COUNT && !noisy && !cell.is_control; id++)
        noisy = metrics[id].gates && metric_is_time(id) && metric_is_noisy(&cell, id, usual_count);
    cell_result_release(&cell);
    return noisy;
}
