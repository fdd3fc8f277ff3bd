#include "results/compare/outliers.h"

#include "base/memory.h"
#include "results/compare/groups.h"
#include "results/compare/json_values.h"
#include "results/noise.h"
#include "results/statistics.h"
#include "support/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Sound hosts differ by up to 50%, and a cold run varies by more on top of that. */
#define LEAST_RATIO 1.6
#define LEAST_COLD_RATIO 2.0
/* In distances from the median to the fastest twentieth, which no slow card can widen. */
#define FENCE_SPREADS 2.5
/* For normal values, the distance from the median to the upper quartile is this share of that. */
#define UPPER_QUARTILE_SHARE 0.41
/* Two steps of a driver's pool. */
#define LEAST_EXTRA_BYTES ((double)(64 * MiB))

static const char cpu_subject[] = "the CPU's speed";

/* One value from each card of a group. All are logarithms of costs, or NAN. */
struct survey {
    const struct run_results *const *runs;
    const struct peer_group *peers;
    double *controls, *costs, *sorted;
    struct outlier *worst; /* of each card, for the subject in hand */
};

struct fence {
    double median, limit; /* NAN with too few values */
};

/* `slope` is how far the costs follow the CPU's speed. */
static double adjusted(const struct survey *survey, size_t card, double slope)
{
    return survey->costs[card] - (slope > 0 ? slope * survey->controls[card] : 0);
}

static struct fence fence_of(const struct survey *survey, double slope)
{
    size_t count = 0;
    for (size_t card = 0; card < survey->peers->card_count; card++)
        if (isfinite(adjusted(survey, card, slope)))
            survey->sorted[count++] = adjusted(survey, card, slope);
    if (count < LEAST_PEERS)
        return (struct fence){NAN, NAN};
    sort_doubles(survey->sorted, count);
    double median = sorted_quantile(survey->sorted, count, 0.5);
    double lower = median - sorted_quantile(survey->sorted, count, 0.05);
    double upper = sorted_quantile(survey->sorted, count, 0.75) - median;
    return (struct fence){median, FENCE_SPREADS * fmax(lower, upper * UPPER_QUARTILE_SHARE)};
}

static double value_of_cost(enum metric_id metric, double log_cost)
{
    if (metric_is_time(metric))
        return as_time(metric, exp(log_cost));
    return exp(metrics[metric].more_is_better ? -log_cost : log_cost);
}

static double log_cost_of(const struct cell_result *cell, enum metric_id metric,
                          double *resolution_ns)
{
    if (!cell || cell->entry.verdict != VERDICT_PASS)
        return NAN;
    if (!metric_is_time(metric))
        return log(cell_median(cell, metric)) * (metrics[metric].more_is_better ? -1 : 1);
    struct sample sample = sample_of(cell, metric, UNSCALED);
    /* Interference only adds time, so of a few processes the fastest is the best guide. */
    double level = sample.count >= LEAST_PROCESSES ? sample.level
                   : sample.count ? fmin(sample.log_ns[0], sample.log_ns[sample.count - 1])
                                  : NAN;
    *resolution_ns = fmax(*resolution_ns, sample.resolution_ns);
    sample_release(&sample);
    return level;
}

/* Keeps each card's worst, and gives the spread of the rest. `least_gap` is in the costs' unit. */
static struct spread judge(struct survey *survey, enum metric_id metric,
                           const struct cell_result *example, double least_gap)
{
    struct fence plain = fence_of(survey, 0), fence = plain;
    bool follows_cpu = example && example->kind != CELL_IN_KERNEL && metric_is_time(metric);
    double slope = 0;
    for (int halves = 1; halves <= 2 && follows_cpu; halves++) {
        struct fence tried = fence_of(survey, halves / 2.0);
        if (tried.limit < fence.limit) {
            fence = tried;
            slope = halves / 2.0;
        }
    }
    double least =
        log(metrics[metric].tolerance == TOLERANCE_COLD_TIME ? LEAST_COLD_RATIO : LEAST_RATIO);
    if (example) /* fmax passes over the NAN of a steady cell */
        least += log1p(fmax(0, cell_median(example, METRIC_LEAST_CHANGE)));
    struct spread spread = {survey->peers, example, .metric = metric, .low = NAN, .high = NAN};
    for (size_t card = 0; card < survey->peers->card_count; card++) {
        double cost = survey->costs[card], ratio = exp(cost - plain.median);
        double excess = adjusted(survey, card, slope) - fence.median;
        if (!(excess > fmax(least, fence.limit) && exp(cost) - exp(plain.median) > least_gap)) {
            spread.low = fmin(spread.low, ratio);
            spread.high = fmax(spread.high, ratio);
        } else if (!survey->worst[card].run || ratio > survey->worst[card].ratio) {
            survey->worst[card] = (struct outlier){survey->runs[card],
                                                   survey->peers,
                                                   NULL,
                                                   metric,
                                                   value_of_cost(metric, cost),
                                                   value_of_cost(metric, plain.median),
                                                   ratio};
        }
    }
    return spread;
}

static const struct entry *entry_like(const struct run_results *run, const struct entry *example)
{
    if (!example->is_cell)
        return run_find_case(run, example->subject);
    const struct cell_result *cell = run_find_cell(run, example->subject);
    return cell ? &cell->entry : NULL;
}

/* `example` is NULL for the CPU. */
static void collect(struct outliers *outliers, struct survey *survey, const struct entry *example)
{
    for (size_t card = 0; card < survey->peers->card_count; card++) {
        struct outlier *worst = &survey->worst[card];
        if (!worst->run)
            continue;
        worst->entry = example ? entry_like(worst->run, example) : NULL;
        outliers->items =
            must_grow(outliers->items, outliers->count, &outliers->capacity, sizeof *worst);
        outliers->items[outliers->count++] = *worst;
        worst->run = NULL;
    }
}

static void judge_verdicts(struct survey *survey, const struct entry *example)
{
    size_t card_count = survey->peers->card_count, sound_count = 0;
    for (size_t card = 0; card < card_count; card++) {
        const struct entry *entry = entry_like(survey->runs[card], example);
        sound_count += entry && verdict_is_sound(entry->verdict);
    }
    for (size_t card = 0; card < card_count && 2 * sound_count > card_count; card++) {
        const struct entry *entry = entry_like(survey->runs[card], example);
        if (entry && (entry->verdict >= VERDICT_FAIL || entry->verdict == VERDICT_OOM))
            survey->worst[card] = (struct outlier){
                survey->runs[card], survey->peers, NULL, METRIC_COUNT, NAN, NAN, NAN};
    }
}

static void judge_metrics(struct outliers *outliers, struct survey *survey,
                          const struct cell_result *example)
{
    for (enum metric_id id = 0; id < METRIC_COUNT; id++) {
        /* A leak shows in the verdict. */
        if (!metrics[id].gates || metrics[id].tolerance == TOLERANCE_LEAK ||
            !cell_values(example, id).count)
            continue;
        double least_gap = metrics[id].unit == UNIT_BYTES ? LEAST_EXTRA_BYTES : 0;
        for (size_t card = 0; card < survey->peers->card_count; card++) {
            const struct cell_result *cell =
                run_find_cell(survey->runs[card], example->entry.subject);
            bool is_same_work = cell && !(fabs(cell->entry.revision - example->entry.revision) > 0);
            survey->costs[card] = log_cost_of(is_same_work ? cell : NULL, id, &least_gap);
        }
        struct spread spread = judge(survey, id, example, least_gap);
        outliers->spreads = must_grow(outliers->spreads, outliers->spread_count,
                                      &outliers->spread_capacity, sizeof spread);
        outliers->spreads[outliers->spread_count++] = spread;
    }
}

static void judge_subject(struct outliers *outliers, struct survey *survey,
                          const struct entry *example, json_t *done)
{
    if (json_object_get(done, example->subject) || !verdict_is_sound(example->verdict))
        return;
    json_put(done, example->subject, json_true());
    judge_verdicts(survey, example);
    if (example->is_cell && !cell_of_entry(example)->is_control)
        judge_metrics(outliers, survey, cell_of_entry(example));
    collect(outliers, survey, example);
}

static void judge_group(struct outliers *outliers, const struct run_results *const *runs,
                        const struct peer_group *peers)
{
    size_t count = peers->card_count;
    double *numbers = must_calloc(3 * count, sizeof *numbers);
    struct survey survey = {runs,
                            peers,
                            numbers,
                            numbers + count,
                            numbers + 2 * count,
                            must_calloc(count, sizeof *survey.worst)};
    json_t *done = must_have(json_object());
    for (size_t card = 0; card < count; card++)
        survey.costs[card] = survey.controls[card] =
            control_level(runs[card]->cells, runs[card]->cell_count, METRIC_CONTROL);
    judge(&survey, METRIC_CONTROL, NULL, 0);
    collect(outliers, &survey, NULL);
    for (size_t card = 0; card < count; card++) {
        for (size_t i = 0; i < runs[card]->case_count; i++)
            judge_subject(outliers, &survey, &runs[card]->cases[i], done);
        for (size_t i = 0; i < runs[card]->cell_count; i++)
            judge_subject(outliers, &survey, &runs[card]->cells[i].entry, done);
    }
    json_decref(done);
    free(survey.worst);
    free(numbers);
}

static int worst_first(const void *left, const void *right)
{
    /* fmin puts a failure first. */
    double a = fmin(((const struct outlier *)left)->ratio, INFINITY);
    double b = fmin(((const struct outlier *)right)->ratio, INFINITY);
    return (a < b) - (a > b);
}

/* `run` is not its card's latest. */
static void extend_history(struct outliers *outliers, const struct run_results *run,
                           const struct run_results *latest)
{
    if (!run->cell_count || !run->started || !latest->started ||
        !strncmp(run->started, latest->started, strlen("YYYY-MM-DD")))
        return;
    if (!outliers->history_start || strcmp(run->started, outliers->history_start) < 0)
        outliers->history_start = run->started;
    if (!outliers->history_end || strcmp(latest->started, outliers->history_end) > 0)
        outliers->history_end = latest->started;
}

struct outliers outliers_of(const struct run_set *set)
{
    struct groups groups = {0};
    struct outliers outliers = {0};
    for (size_t i = 0; i < set->count; i++) {
        const struct run_results *latest = run_set_partner(set, set->runs[i]);
        if (latest != set->runs[i]) {
            extend_history(&outliers, set->runs[i], latest);
            continue;
        }
        if (run_results_exit_status(set->runs[i]) == EXIT_FINDING && !outliers.failed_count++)
            outliers.first_failed = set->runs[i];
        char *kind = run_kind_key(set->runs[i]), *driver = describe_drivers(set->runs[i]);
        groups_add(&groups, set->runs[i], "%s\n%s", kind, driver);
        free(driver);
        free(kind);
    }
    outliers.groups = must_calloc(groups.count + 1, sizeof *outliers.groups);
    for (size_t i = 0; i < groups.count; i++) {
        const struct group *group = &groups.items[i];
        struct peer_group *peers = &outliers.groups[outliers.group_count++];
        *peers = (struct peer_group){group->members[0], group->count};
        *(group->count < LEAST_PEERS ? &outliers.unjudged_count : &outliers.judged_count) +=
            group->count;
        if (group->count >= LEAST_PEERS)
            judge_group(&outliers, (const struct run_results *const *)group->members, peers);
    }
    groups_release(&groups);
    if (outliers.count)
        qsort(outliers.items, outliers.count, sizeof *outliers.items, worst_first);
    return outliers;
}

void outliers_release(struct outliers *outliers)
{
    free(outliers->items);
    free(outliers->spreads);
    free(outliers->groups);
    *outliers = (struct outliers){0};
}

const char *outlier_subject(const struct outlier *outlier)
{
    return outlier->entry ? outlier->entry->subject : cpu_subject;
}

char *describe_outlier(const struct outlier *outlier)
{
    const struct entry *entry = outlier->entry;
    const char *title = entry ? entry_subject_for_people(entry) : cpu_subject;
    if (entry && outlier->metric == METRIC_COUNT)
        return must_format("%s: most of %zu cards pass, but its verdict is %s%s%s", title,
                           outlier->peers->card_count, verdict_name(entry->verdict),
                           entry->reason ? ": " : "", entry->reason ? entry->reason : "");
    return must_format("%s: %s %s, which is %s worse than the median of %zu cards", title,
                       metrics[outlier->metric].name,
                       metric_format(outlier->metric, outlier->value).text,
                       format_times(outlier->ratio).text, outlier->peers->card_count);
}

json_t *outliers_json(const struct outliers *outliers)
{
    json_t *list = must_have(json_array());
    for (size_t i = 0; i < outliers->count; i++) {
        const struct outlier *outlier = &outliers->items[i];
        char *detail = describe_outlier(outlier);
        json_push(
            list,
            json_pack("{ss ss so ss ss so so so}", "card", run_card_name(outlier->run), "subject",
                      outlier_subject(outlier), "ratio", json_number_or_null(outlier->ratio),
                      "device", outlier->run->device, "figure",
                      outlier->metric == METRIC_COUNT ? "verdict" : metrics[outlier->metric].key,
                      "value", json_number_or_null(outlier->value), "median",
                      json_number_or_null(outlier->median), "detail", json_text(detail)));
        free(detail);
    }
    return list;
}
