#include "report/replay/advice.h"

#include "base/memory.h"
#include "report/ranking.h"
#include "strategy/strategy_facts.h"
#include "support/text.h"
#include "trace/analysis/recommendation.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A new allocator is much more work than a setting, so it must gain more. */
#define NEW_ALLOCATOR_GAIN 0.05

struct adviser {
    const struct run_results *run;
    const json_t *trace;
    const char *origin;
    double cap_bytes; /* or NAN */
};

#define BYTES(amount) metric_format(METRIC_HELD, amount).text

static double needed_bytes(const struct cell_result *cell)
{
    return cost_of(cell, METRIC_MIN_CAP);
}

static bool is_from(const struct adviser *adviser, const char *framework)
{
    return !strncmp(adviser->origin, framework, strlen(framework));
}

/* How the recorded program can take the strategy up, or NULL if it cannot. */
static const char *how_to_use(const struct adviser *adviser, const struct cell_result *cell)
{
    const struct strategy_facts *facts = strategy_facts_of(cell->entry.strategy);
    if (cell->is_model || cell->is_sized_in_advance ||
        !isnan(cell_median(cell, METRIC_HOST_HELD)) ||
        (cell->entry.verdict != VERDICT_PASS && cell->entry.verdict != VERDICT_OOM) ||
        !cell_memory_is_exact(adviser->run, cell))
        return NULL;
    if (is_from(adviser, "pytorch"))
        return facts->is_exact_on_host
                   ? "call allocgauge_torch.install() with that strategy, from the allocgauge "
                     "library. With it, PyTorch has no memory statistics, and cannot share tensors "
                     "between processes"
                   : facts->in_pytorch;
    if (is_from(adviser, "cupy"))
        return facts->is_exact_on_host
                   ? "load the allocgauge library as examples/cupy/allocator.py does"
                   : NULL;
    if (is_from(adviser, "rmm"))
        return facts->is_exact_on_host ? "write an adapter of your own for the allocgauge library, "
                                         "which has none for this framework"
                                       : facts->in_rmm;
    return facts->in_cuda ? facts->in_cuda : "see that allocator's own manual";
}

/* Of those within LEAST_GAIN of one another, the first in the run. */
static const struct cell_result *best_usable(const struct adviser *adviser, enum metric_id metric)
{
    const struct cell_result *best = NULL;
    for (size_t i = 0; i < adviser->run->cell_count; i++) {
        const struct cell_result *cell = &adviser->run->cells[i];
        double cost = cost_of(cell, metric);
        bool rescues =
            best && best->entry.verdict != VERDICT_PASS && cell->entry.verdict == VERDICT_PASS;
        if (how_to_use(adviser, cell) && !isnan(cost) &&
            (!best || rescues || cost < (1 - LEAST_GAIN) * cost_of(best, metric)))
            best = cell;
    }
    return best;
}

static const struct cell_result *plain_calls(const struct adviser *adviser)
{
    for (size_t i = 0; !adviser->run->is_host && i < adviser->run->cell_count; i++)
        if (!strcmp(adviser->run->cells[i].entry.strategy, "malloc-free"))
            return &adviser->run->cells[i];
    return NULL;
}

static char *describe_no_fit(const struct adviser *adviser, const struct cell_result *best)
{
    double live_bytes = number_in(adviser->trace, "peak_live_bytes");
    if (live_bytes > adviser->cap_bytes)
        return must_format(
            "No allocator can fit this in %s: %s is live at once. The program itself "
            "must use less.",
            BYTES(adviser->cap_bytes), BYTES(live_bytes));
    if (!best)
        return must_format(
            "None of the strategies that ran can be recommended: each failed, was sized "
            "in advance, is a model, or needs a GPU to tell its memory.");
    return must_format(
        "No strategy that ran fits in %s. With more memory the first to fit is %s, at %s.",
        BYTES(adviser->cap_bytes), best->entry.strategy, BYTES(needed_bytes(best)));
}

/* NULL if the gain is not worth a change. */
static char *describe_gain(const struct adviser *adviser, const struct cell_result *best,
                           double now_bytes)
{
    double bytes = needed_bytes(best);
    bool fails_now = json_is_true(json_object_get(adviser->trace, "lower_bound")) ||
                     now_bytes > adviser->cap_bytes;
    if (bytes > (1 - LEAST_GAIN) * now_bytes && !(fails_now && bytes < now_bytes))
        return NULL;
    char *text = must_format("Use %s. The job then needs %s", best->entry.strategy, BYTES(bytes));
    if (isnan(now_bytes))
        must_append(&text, " for %s live.", BYTES(number_in(adviser->trace, "peak_live_bytes")));
    else
        must_append(&text, " instead of %s, which is %.0f%% less.", BYTES(now_bytes),
                    100 * (1 - bytes / now_bytes));
    if (bytes <= adviser->cap_bytes)
        must_append(&text, " It fits in %s, with %s to spare.", BYTES(adviser->cap_bytes),
                    BYTES(adviser->cap_bytes - bytes));
    return text;
}

static void push_text(json_t *list, char *text)
{
    json_push(list, json_text(text));
    free(text);
}

static json_t *recommend_a_strategy(const struct adviser *adviser)
{
    const struct cell_result *best = best_usable(adviser, METRIC_MIN_CAP),
                             *plain = plain_calls(adviser);
    const json_t *recorded = json_object_get(adviser->run->json, "as_recorded");
    double now_bytes = recorded ? number_in(recorded, "peak_held_bytes")
                       : plain  ? needed_bytes(plain)
                                : NAN;
    double bytes = best ? needed_bytes(best) : NAN;
    bool fits = best && best->entry.verdict == VERDICT_PASS;
    char *gain = fits ? describe_gain(adviser, best, now_bytes) : NULL;
    char *headline = gain ? gain
                     : !fits
                         ? describe_no_fit(adviser, best)
                         : must_format("No other allocator helps: the job needs %s as it is, and "
                                       "%s with the best of them, %s.",
                                       BYTES(now_bytes), BYTES(bytes), best->entry.strategy);
    json_t *details = must_have(json_array());
    if (gain)
        push_text(details, must_format("To use it, %s.", how_to_use(adviser, best)));
    if (json_is_true(json_object_get(adviser->trace, "lower_bound")))
        json_push(details, json_text(LOWER_BOUND_CAVEAT));
    json_t *recommendation = must_have(json_pack(
        "{so sn sn so so so so}", "strategy", json_text(gain ? best->entry.strategy : NULL),
        "setting", "paste", "min_cap_bytes", best ? json_integer((json_int_t)bytes) : json_null(),
        "fits", isnan(adviser->cap_bytes) ? json_null() : json_boolean(fits), "headline",
        json_text(headline), "details", details));
    free(headline);
    return recommendation;
}

static void suggest_new_allocator(const struct adviser *adviser, const json_t *recommendation,
                                  json_t *advice)
{
    const struct cell_result *best = best_usable(adviser, METRIC_MIN_CAP);
    double setting_bytes = number_in(recommendation, "min_cap_bytes");
    if (!best || !(needed_bytes(best) <= (1 - NEW_ALLOCATOR_GAIN) * setting_bytes))
        return;
    double bytes = needed_bytes(best), limit_bytes = number_in(recommendation, "limit_bytes");
    if (bytes > limit_bytes)
        return;
    push_text(advice,
              must_format("Another allocator would gain more than any setting: %s needs %s, "
                          "which is %.0f%% less. To use it, %s.",
                          best->entry.strategy, BYTES(bytes), 100 * (1 - bytes / setting_bytes),
                          how_to_use(adviser, best)));
    if (adviser->run->is_host)
        json_push(advice, json_text("It may well be slower. A replay on a GPU times it."));
}

/* A framework's cache has this gain already. */
static void name_the_fastest(const struct adviser *adviser, json_t *advice)
{
    const struct cell_result *best = best_usable(adviser, METRIC_WARM_RUN),
                             *plain = plain_calls(adviser);
    double ratio =
        best && plain ? cost_of(plain, METRIC_WARM_RUN) / cost_of(best, METRIC_WARM_RUN) : NAN;
    if (best && ratio > 2)
        push_text(advice,
                  must_format("For speed rather than memory: %s is %s as fast as cudaMalloc and "
                              "cudaFree on this trace, and holds %s. To use it, %s.",
                              best->entry.strategy, format_times(ratio).text,
                              BYTES(cell_median(best, METRIC_HELD)), how_to_use(adviser, best)));
}

void replay_add_advice(json_t *run)
{
    struct run_results *results = run_results_of(run);
    const json_t *trace = json_object_get(run, "trace");
    struct adviser adviser = {results, trace, text_of(trace, "origin", ""),
                              number_in(trace, "cap_bytes")};
    bool has_settings = json_object_get(run, "recommendation");
    if (!has_settings)
        json_put(run, "recommendation", recommend_a_strategy(&adviser));
    const json_t *recommendation = json_object_get(run, "recommendation");
    json_t *advice = must_have(json_pack("[O]", json_object_get(recommendation, "headline")));
    if (has_settings)
        suggest_new_allocator(&adviser, recommendation, advice);
    else
        name_the_fastest(&adviser, advice);
    run_results_destroy(results);
    json_put(run, "advice", advice);
}
