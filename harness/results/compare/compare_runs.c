#include "results/compare/compare_runs.h"

#include "base/memory.h"
#include "results/compare/compare_entries.h"
#include "results/compare/explain.h"
#include "results/compare/json_values.h"
#include "results/compare/machine_changes.h"
#include "results/compare/run_set.h"
#include "results/noise.h"

#include <stdlib.h>

/* With more than this share of the cases or of the cells undecided, no upgrade is approved. */
#define MOST_UNDECIDED_SHARE 0.25

static char *obstacle_in(const json_t *old, const json_t *new, const char *key, const char *what)
{
    if (!values_differ(json_object_get(old, key), json_object_get(new, key)))
        return NULL;
    char *was = value_text(json_object_get(old, key)), *is = value_text(json_object_get(new, key));
    char *obstacle = must_format("%s was %s and is %s", what, was, is);
    free(was);
    free(is);
    return obstacle;
}

/* Older runs do not say whether they used MIG or MPS, and none of them was loaded with others. */
static char *obstacle_in_sharing(const struct run_results *old, const struct run_results *new)
{
    bool was_together = json_is_true(json_object_get(old->json, "loaded_together"));
    if (was_together != json_is_true(json_object_get(new->json, "loaded_together")))
        return must_format("only the %s run loaded all of its node's GPUs at once",
                           was_together ? "old" : "new");
    if (json_is_boolean(json_object_get(old->system, "mps")) &&
        json_is_boolean(json_object_get(new->system, "mps")) &&
        values_differ(json_object_get(old->system, "mps"), json_object_get(new->system, "mps")))
        return must_format("only one of the runs went through MPS");
    if (json_object_get(old->system, "mig_profile") && json_object_get(new->system, "mig_profile"))
        return obstacle_in(old->system, new->system, "mig_profile", "the MIG profile");
    return NULL;
}

static void find_obstacle(struct pair *pair)
{
    const struct run_results *old = pair->old, *new = pair->new;
    char *obstacle = obstacle_in(old->system, new->system, "device", "the device");
    if (!obstacle)
        obstacle = obstacle_in(old->system, new->system, "is_gpu", "is_gpu");
    pair->same_device = !obstacle;
    if (!obstacle && old->cell_count && new->cell_count) {
        obstacle =
            obstacle_in(old->json, new->json, "method_revision", "the measuring method's revision");
        if (!obstacle)
            obstacle = obstacle_in(old->json, new->json, "seed", "the workloads' seed");
        if (!obstacle)
            obstacle = obstacle_in_sharing(old, new);
    }
    pair->obstacle = obstacle;
    if (obstacle)
        pair_add_finding(pair, FINDING_NOT_COMPARABLE, &(struct subject){.name = "run"},
                         "%s, so no time or memory is compared", obstacle);
}

static void compare_subject(struct pair *pair, const struct entry *old, const struct entry *new)
{
    const struct entry *entry = new ? new : old;
    size_t kind = entry->is_cell ? cell_of_entry(entry)->kind : KIND_CASE;
    pair->counts[kind][compare_entries(pair, &(struct subject){entry->subject, old, new})]++;
}

static void compare_subjects(struct pair *pair)
{
    const struct run_results *old = pair->old, *new = pair->new;
    for (size_t i = 0; i < old->case_count; i++)
        compare_subject(pair, &old->cases[i], run_find_case(new, old->cases[i].subject));
    for (size_t i = 0; i < new->case_count; i++)
        if (!run_find_case(old, new->cases[i].subject))
            compare_subject(pair, NULL, &new->cases[i]);
    for (size_t i = 0; i < old->cell_count; i++) {
        const struct cell_result *match = run_find_cell(new, old->cells[i].entry.subject);
        compare_subject(pair, &old->cells[i].entry, match ? &match->entry : NULL);
    }
    for (size_t i = 0; i < new->cell_count; i++)
        if (!run_find_cell(old, new->cells[i].entry.subject))
            compare_subject(pair, NULL, &new->cells[i].entry);
}

static bool too_many_undecided(const struct pair *pair, bool of_cases)
{
    double undecided = (double)pair_count(pair, of_cases, COVERED_UNDECIDED);
    double decided = (double)pair_count(pair, of_cases, COVERED_DECIDED);
    return undecided > MOST_UNDECIDED_SHARE * (undecided + decided);
}

static char *describe_suspect(const struct pair *pair)
{
    for (size_t i = 0; i < pair->finding_count; i++) {
        const struct finding *finding = pair->findings[i];
        if (finding->change && finding->change->looks_worse && !finding->waiver)
            return must_format("%s looks worse, but could not be decided", finding_title(finding));
    }
    return NULL;
}

static const char *general_doubt(const struct pair *pair)
{
    if (pair->unexplained_count)
        return "the new run has a failure with nothing to compare it with";
    if (pair->old->is_incomplete || pair->new->is_incomplete)
        return "a run was stopped before its end";
    if (!pair_count(pair, true, COVERED_DECIDED) && !pair_count(pair, false, COVERED_DECIDED))
        return "nothing could be decided";
    if (too_many_undecided(pair, false))
        return "more than a quarter of the cells are undecided";
    if (too_many_undecided(pair, true))
        return "more than a quarter of the cases are undecided";
    if (pair->options->is_strict &&
        pair_count(pair, true, COVERED_UNDECIDED) + pair_count(pair, false, COVERED_UNDECIDED))
        return "--strict allows no undecided result";
    return NULL;
}

static void compare_both(struct pair *pair)
{
    find_obstacle(pair);
    pair->rules.old_control =
        control_level(pair->old->cells, pair->old->cell_count, METRIC_CONTROL);
    pair->rules.new_control =
        control_level(pair->new->cells, pair->new->cell_count, METRIC_CONTROL);
    pair->machine_changes = machine_changes(pair->old->json, pair->new->json);
    compare_subjects(pair);
    explain_by_calls(pair);
    pair->doubt = pair->obstacle ? must_format("%s", pair->obstacle) : describe_suspect(pair);
    if (!pair->doubt && general_doubt(pair))
        pair->doubt = must_format("%s", general_doubt(pair));
}

static void report_lone_run(struct pair *pair)
{
    const struct run_results *run = pair_latest(pair);
    char *name = must_format("card %s", run_card_name(run)), *key = run_pairing_key(run);
    const struct finding *finding = pair_add_finding(
        pair, pair->new ? FINDING_NOT_COMPARABLE : FINDING_MISSING, &(struct subject){.name = name},
        "there is no %s %s", pair->new ? "old" : "new", key);
    bool is_undecided = pair->new &&status_of_unsure(finding) == COVERED_UNDECIDED;
    if (is_undecided && run_results_exit_status(run) == EXIT_FINDING)
        pair->doubt = must_format("a card with no old run has failures");
    else if (is_undecided && pair->options->is_strict)
        pair->doubt = must_format("--strict allows no card without an old run");
    free(key);
    free(name);
}

void compare_runs(struct pair *pair)
{
    if (pair_has_both_runs(pair))
        compare_both(pair);
    else
        report_lone_run(pair);
}
