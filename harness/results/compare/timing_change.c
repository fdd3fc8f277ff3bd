#include "results/compare/judges.h"

#include "base/units.h"
#include "results/noise.h"
#include "results/statistics.h"

#include <math.h>

/* Whole runs differ by about this much, which no spread inside either run shows. */
#define DRIFT 0.03
/* The chance that noise alone makes any one of all the times look surely slower. */
#define FALSE_ALARM_BUDGET 0.01
/* A run may have been in a slow mode throughout, unless the chance of that is under this. */
#define STUCK_CHANCE_LIMIT 0.003
#define INTERVAL_TAIL 0.025
/* Beyond this, Student's t hardly differs from the normal curve. */
#define MOST_DEGREES_OF_FREEDOM 100.0
/* A timed call's p99 comes from the busiest CPU, where two runs of one driver differed by 140%. */
#define LEAST_CALL_TAIL_CHANGE 2.0

#define RUN_AGAIN "; run it again with twice as many --processes"
#define SPEED_CHANGED(rules, ending)                                                               \
    ((rules)->is_control_page_fill ? "the time to fill host pages changed" ending                  \
                                   : "the CPU's speed changed" ending)

/* All in logarithms, from the faster run to the slower, so that one rule serves both directions. */
struct evidence {
    const struct sample *faster, *slower;
    double gap, error, threshold;
    double margin;  /* how much of the gap must be sure */
    double machine; /* how far the timing control moved the same way */
    unsigned degrees_of_freedom;
};

static struct evidence weigh(const struct sample *a, const struct sample *b, double threshold)
{
    const struct sample *faster = a->level <= b->level ? a : b, *slower = faster == a ? b : a;
    double variance = a->variance + b->variance;
    double welch = variance * variance /
                   (a->variance * a->variance / a->degrees_of_freedom +
                    b->variance * b->variance / b->degrees_of_freedom);
    double resolution = fmax(a->resolution_ns, b->resolution_ns) / exp(faster->level);
    return (struct evidence){
        .faster = faster,
        .slower = slower,
        .gap = slower->level - faster->level,
        .error = sqrt(variance),
        .threshold = log1p(fmax(threshold, resolution)),
        .degrees_of_freedom = (unsigned)lround(fmin(welch, MOST_DEGREES_OF_FREEDOM)),
    };
}

/* The faster run may show that the slower run's level is only a mode that processes fall into. */
static bool may_be_stuck(const struct evidence *evidence)
{
    size_t below = 0, beside = 0;
    double reach = evidence->gap / 3;
    for (size_t i = 0; i < evidence->faster->count; i++) {
        double distance = evidence->faster->log_ns[i] - evidence->slower->level;
        below += distance < -reach;
        beside += fabs(distance) <= reach;
    }
    /* Fisher's exact test: with no change, would every process of one run land in that mode? */
    double chance = 1;
    for (size_t i = 1; i <= evidence->slower->count; i++)
        chance *= (double)(beside + i) / (double)(below + beside + i);
    return beside && chance > STUCK_CHANCE_LIMIT;
}

static const char *doubt_about_change(const struct evidence *evidence,
                                      const struct change_rules *rules)
{
    double tail = FALSE_ALARM_BUDGET / fmax(1, (double)rules->timing_count);
    double surely =
        evidence->gap - student_t_bound(tail, evidence->degrees_of_freedom) * evidence->error;
    if (surely <= evidence->margin)
        return "the runs vary too much to be sure" RUN_AGAIN;
    /* A call whose unscaled time did not move is never blamed, however it follows its control. */
    double explained_share =
        evidence->gap > evidence->machine + DRIFT ? rules->surely_scaled_share : 0;
    if (surely <= evidence->machine * (1 - explained_share))
        return SPEED_CHANGED(rules, " too, so it may be the machine");
    if (may_be_stuck(evidence))
        return "both runs have processes at the slower level, so one may have been stuck there";
    return NULL;
}

/* The nth process of each run takes the calls in the same order, and the order moves some of them
 * by 15%. Ratios process by process cancel that, but not interference, so the tighter is used. */
static bool prefer_ratios(const struct sample *ratios, struct evidence *evidence, double shift)
{
    if (!ratios->count || ratios->level * shift <= 0 || sqrt(ratios->variance) >= evidence->error)
        return false;
    evidence->gap = fabs(ratios->level);
    evidence->error = sqrt(ratios->variance);
    evidence->degrees_of_freedom =
        (unsigned)fmin(ratios->degrees_of_freedom, MOST_DEGREES_OF_FREEDOM);
    return true;
}

/* `ratios` is NULL but for a timed call. */
static void judge(const struct sample *old, const struct sample *new, const struct sample *ratios,
                  const struct change_rules *rules, struct change *change)
{
    struct evidence evidence = weigh(old, new, threshold_for(change->metric, rules->threshold));
    double shift = new->level - old->level, machine_shift = rules->new_control - rules->old_control;
    /* Only a call's fastest series count, so most drift by about 1%, well under DRIFT. */
    evidence.margin = ratios ? DRIFT : fmax(DRIFT, evidence.threshold / 2);
    if (ratios && prefer_ratios(ratios, &evidence, shift)) {
        shift = ratios->level;
        change->new = change->old *exp(shift);
    }
    double noise = student_t_bound(INTERVAL_TAIL, evidence.degrees_of_freedom) * evidence.error;
    /* It takes in the ratio with the control's change divided out. fmax passes over a NAN. */
    double low = shift - noise - fmax(DRIFT, machine_shift);
    double high = shift + noise + fmax(DRIFT, -machine_shift);
    /* Some calls have two modes, by the luck of their addresses. */
    if (ratios && shift >= evidence.threshold && may_be_stuck(&evidence))
        low = fmin(low, 0);
    change->ratio = exp(shift);
    change->low = exp(low);
    change->high = exp(high);
    evidence.machine = fmax(0, shift > 0 ? machine_shift : -machine_shift);
    if (evidence.gap >= evidence.threshold) {
        change->remark = doubt_about_change(&evidence, rules);
        if (!change->remark)
            change->outcome = shift > 0 ? CHANGE_WORSE : CHANGE_BETTER;
        /* Among hundreds of cards, some interval is always off by chance, so there it is wider. */
        double tail = INTERVAL_TAIL / fmax(1, (double)rules->pair_count);
        double wider_noise = student_t_bound(tail, evidence.degrees_of_freedom) * evidence.error;
        change->looks_worse = change->remark && low + noise - wider_noise > evidence.threshold;
    } else if (fmax(high, -low) < 2 * evidence.threshold) {
        change->outcome = CHANGE_NONE;
    } else if (evidence.gap + noise + DRIFT < 2 * evidence.threshold) {
        change->remark = SPEED_CHANGED(rules, ", which may hide a change");
    } else {
        change->remark = "the runs vary too much to rule out a change" RUN_AGAIN;
    }
}

/* Both are scaled by the control or neither is, since scaling also moves the level a little. */
static void take_samples(const struct cell_result *old_cell, const struct cell_result *new_cell,
                         enum metric_id metric, const struct change_rules *rules,
                         struct sample *old, struct sample *new)
{
    struct sample olds[] = {
        sample_of(old_cell, metric, UNSCALED),
        sample_of(old_cell, metric, (struct scaling){METRIC_CONTROL, rules->old_control})};
    struct sample news[] = {
        sample_of(new_cell, metric, UNSCALED),
        sample_of(new_cell, metric, (struct scaling){METRIC_CONTROL, rules->new_control})};
    bool scaled =
        scaling_helps(olds[0].variance + news[0].variance, olds[1].variance + news[1].variance);
    *old = olds[scaled];
    *new = news[scaled];
    sample_release(&olds[!scaled]);
    sample_release(&news[!scaled]);
}

/* Earlier runs have only the CPU's control. */
static enum metric_id control_of(const struct cell_result *old, const struct cell_result *new)
{
    bool have_page_fill =
        cell_values(old, METRIC_PAGE_FILL).count && cell_values(new, METRIC_PAGE_FILL).count;
    return have_page_fill ? METRIC_PAGE_FILL : METRIC_CONTROL;
}

/* A call that follows its control is scaled to the old run's speed. The machine may then have made
 * a change through that scaling, which works the other way, so the two levels swap places. */
static struct change_rules take_call_samples(const struct cell_result *old_cell,
                                             const struct cell_result *new_cell,
                                             enum metric_id metric,
                                             const struct change_rules *rules, struct sample *old,
                                             struct sample *new, struct sample *ratios)
{
    enum metric_id control = control_of(old_cell, new_cell);
    double old_control = control_level(old_cell, 1, control);
    double new_control = control_level(new_cell, 1, control);
    struct dependence dependence = dependence_on(control, old_cell, new_cell, metric);
    bool is_scaled = control == METRIC_PAGE_FILL || dependence.is_likely;
    struct scaling scaling = {control, is_scaled ? old_control : NAN};
    *old = sample_of(old_cell, metric, scaling);
    *new = sample_of(new_cell, metric, scaling);
    *ratios = sample_of_ratios(old_cell, new_cell, metric, scaling);
    double least =
        metrics[metric].gates ? cell_median(new_cell, METRIC_LEAST_CHANGE) : LEAST_CALL_TAIL_CHANGE;
    return (struct change_rules){fmax(rules->threshold, least),
                                 rules->timing_count,
                                 .old_control = is_scaled ? new_control : old_control,
                                 .new_control = is_scaled ? old_control : new_control,
                                 .pair_count = rules->pair_count,
                                 .surely_scaled_share = is_scaled ? dependence.sure_share : 0,
                                 .is_control_page_fill = control == METRIC_PAGE_FILL};
}

/* With too few good processes there is no interval. The medians of all still show a gross change.
 */
static void judge_scant(const struct sample *old, const struct sample *new,
                        const struct change_rules *rules, struct change *change)
{
    double old_ns = as_time(change->metric, change->old),
           new_ns = as_time(change->metric, change->new);
    double least_ratio = fmax(FAR_WORSE, 1 + threshold_for(change->metric, rules->threshold));
    change->ratio = new_ns > 0 ? new_ns / old_ns : NAN;
    change->remark = old->disturbed_count + new->disturbed_count
                         ? "a run has fewer than 3 processes that were not disturbed"
                         : "a run has fewer than 3 processes";
    change->looks_worse = change->ratio >= least_ratio && new_ns - old_ns > change->resolution_ns;
    /* Not every process of an earlier release timed its cold run. */
    if (metrics[change->metric].tolerance == TOLERANCE_COLD_TIME && !change->looks_worse)
        change->gates = false;
}

void judge_time(const struct cell_result *old_cell, const struct cell_result *new_cell,
                const struct change_rules *rules, struct change *change)
{
    struct sample old, new, ratios = {0};
    struct change_rules own_rules = *rules;
    /* The GPU timed it, so the CPU's speed explains nothing. */
    if (new_cell->kind == CELL_IN_KERNEL)
        own_rules.old_control = own_rules.new_control = NAN;
    if (new_cell->kind == CELL_CALL)
        own_rules =
            take_call_samples(old_cell, new_cell, change->metric, rules, &old, &new, &ratios);
    else
        take_samples(old_cell, new_cell, change->metric, &own_rules, &old, &new);
    double threshold = rules->threshold;
    rules = &own_rules;
    change->outcome = CHANGE_UNSURE;
    change->resolution_ns = fmax(old.resolution_ns, new.resolution_ns);
    if (old.count >= LEAST_PROCESSES && new.count >= LEAST_PROCESSES) {
        change->old = as_time(change->metric, exp(old.level));
        change->new = as_time(change->metric, exp(new.level));
        judge(&old, &new, new_cell->kind == CELL_CALL ? &ratios : NULL, rules, change);
    } else {
        judge_scant(&old, &new, rules, change);
    }
    change->has_wider_threshold =
        threshold_for(change->metric, rules->threshold) > threshold ||
        change->resolution_ns > threshold * as_time(change->metric, change->old);
    sample_release(&old);
    sample_release(&new);
}
