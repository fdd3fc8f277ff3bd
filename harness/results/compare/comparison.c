#include "results/compare/comparison.h"

#include "base/memory.h"
#include "results/compare/compare_runs.h"

#include <math.h>
#include <stdlib.h>

static size_t count_gating_times(const struct run_results *run)
{
    size_t count = 0;
    for (size_t cell = 0; cell < run->cell_count; cell++)
        for (enum metric_id id = 0; id < METRIC_COUNT; id++)
            count +=
                metrics[id].gates && metric_is_time(id) && cell_values(&run->cells[cell], id).count;
    return count;
}

static int worst_first(const void *left, const void *right)
{
    const struct finding *a = *(const struct finding *const *)left;
    const struct finding *b = *(const struct finding *const *)right;
    const struct finding *a_lead = a->cause ? a->cause : a, *b_lead = b->cause ? b->cause : b;
    if (a_lead != b_lead) {
        a = a_lead;
        b = b_lead;
    }
    int order = findings_order(a, b);
    return order ? order : (a->place > b->place) - (a->place < b->place);
}

static void link_alike(const struct comparison *comparison, struct finding **findings)
{
    json_t *last_alike = must_have(json_object());
    for (size_t i = 0; i < comparison->finding_count; i++) {
        struct finding *finding = findings[i];
        char *key = must_format("%s\n%d\n%s\n%s", pair_latest(finding->pair)->device, finding->kind,
                                finding->subject, finding_value_name(finding));
        const json_t *last = json_object_get(last_alike, key);
        finding->place = i;
        finding->is_first_alike = !last;
        if (last)
            findings[json_integer_value(last)]->next_alike = finding;
        json_put(last_alike, key, json_integer((json_int_t)i));
        free(key);
    }
    json_decref(last_alike);
}

static void gather_findings(struct comparison *comparison)
{
    struct finding **findings = must_calloc(1, sizeof(struct finding *));
    size_t count = 0, capacity = 1;
    for (size_t p = 0; p < comparison->pair_count; p++) {
        for (size_t i = 0; i < comparison->pairs[p].finding_count; i++) {
            findings = must_grow(findings, count, &capacity, sizeof(struct finding *));
            findings[count] = comparison->pairs[p].findings[i];
            findings[count]->place = count;
            count++;
        }
    }
    qsort(findings, count, sizeof(struct finding *), worst_first);
    comparison->findings = (const struct finding **)findings;
    comparison->finding_count = count;
    link_alike(comparison, findings);
}

/* Its pairs have only their runs so far. `fleet` is the new runs, or NULL if there is no folder. */
static struct comparison *complete(struct comparison *comparison, struct compare_options *options,
                                   const struct run_set *fleet)
{
    bool has_pair = false;
    comparison->options = options;
    for (size_t i = 0; i < comparison->pair_count; i++)
        if (comparison->pairs[i].new)
            comparison->timing_count += count_gating_times(comparison->pairs[i].new);
    for (size_t i = 0; i < comparison->pair_count; i++) {
        struct pair *pair = &comparison->pairs[i];
        pair->index = i;
        pair->options = options;
        pair->rules = (struct change_rules){options->threshold, comparison->timing_count, NAN, NAN,
                                            .pair_count = comparison->pair_count};
        compare_runs(pair);
        comparison->doubt = comparison->doubt ? comparison->doubt : pair->doubt;
        has_pair |= pair_has_both_runs(pair);
    }
    struct decision *decision =
        fleet ? decision_of(comparison->pairs, comparison->pair_count, fleet) : NULL;
    comparison->decision = decision;
    if (decision && decision->is_tolerated)
        comparison->doubt = NULL;
    if (!has_pair && !comparison->doubt)
        comparison->doubt = "no card is in both sets of runs";
    gather_findings(comparison);
    bool gates = (comparison->finding_count && comparison->findings[0]->gates) ||
                 (decision && decision->has_gating_change);
    comparison->exit_status = gates               ? EXIT_FINDING
                              : comparison->doubt ? EXIT_COULD_NOT_SHOW
                                                  : EXIT_NOTHING_WRONG;
    return comparison;
}

static struct comparison *with_room_for(size_t pair_count)
{
    struct comparison *comparison = must_calloc(1, sizeof *comparison);
    comparison->pairs = must_calloc(pair_count, sizeof *comparison->pairs);
    return comparison;
}

struct comparison *compare_two_runs(const struct run_results *old, const struct run_results *new,
                                    struct compare_options *options)
{
    struct comparison *comparison = with_room_for(1);
    comparison->pairs[comparison->pair_count++] = (struct pair){.old = old, .new = new};
    return complete(comparison, options, NULL);
}

struct comparison *compare_sets(const struct run_set *old, const struct run_set *new,
                                struct compare_options *options)
{
    if (!old->is_folder && !new->is_folder)
        return compare_two_runs(old->runs[0], new->runs[0], options);
    struct comparison *comparison = with_room_for(old->count + new->count);
    for (size_t i = 0; i < old->count; i++)
        comparison->pairs[comparison->pair_count++] =
            (struct pair){.old = old->runs[i], .new = run_set_partner(new, old->runs[i])};
    for (size_t i = 0; i < new->count; i++)
        if (!run_set_partner(old, new->runs[i]))
            comparison->pairs[comparison->pair_count++] = (struct pair){.new = new->runs[i]};
    return complete(comparison, options, new);
}

void comparison_destroy(struct comparison *comparison)
{
    if (!comparison)
        return;
    for (size_t i = 0; i < comparison->pair_count; i++)
        pair_release(&comparison->pairs[i]);
    decision_destroy(comparison->decision);
    free(comparison->pairs);
    free(comparison->findings);
    free(comparison);
}

const char *comparison_outcome(const struct comparison *comparison)
{
    return comparison->exit_status == EXIT_FINDING ? "regression"
           : comparison->doubt                     ? "inconclusive"
                                                   : "no-regression";
}

json_t *comparison_devices(const struct comparison *comparison)
{
    json_t *devices = must_have(json_object());
    for (size_t i = 0; i < comparison->finding_count; i++)
        json_put(devices, pair_latest(comparison->findings[i]->pair)->device, json_array());
    for (size_t i = 0; i < comparison->pair_count; i++)
        json_put(devices, pair_latest(&comparison->pairs[i])->device, json_array());
    return devices;
}
