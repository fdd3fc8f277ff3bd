#include "bench/call_cells.h"

#include "base/memory.h"
#include "cases/calls/calls.h"
#include "measure/leak_watch.h"
#include "results/metrics.h"
#include "results/run_file.h"

#include <fnmatch.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static const enum metric_id leak_metrics[RESOURCE_COUNT] = {
    [RESOURCE_DEVICE_BYTES] = METRIC_LEAKED_DEVICE,
    [RESOURCE_RESIDENT_BYTES] = METRIC_LEAKED_RESIDENT,
    [RESOURCE_HEAP_BYTES] = METRIC_LEAKED_HEAP,
    [RESOURCE_DESCRIPTORS] = METRIC_LEAKED_DESCRIPTORS,
    [RESOURCE_MAPPINGS] = METRIC_LEAKED_MAPPINGS,
    [RESOURCE_THREADS] = METRIC_LEAKED_THREADS,
};

/* Adds a part, unless it is NULL, to a text that may be NULL. */
static void append(char **text, const char *separator, const char *part)
{
    if (!part)
        return;
    char *earlier = *text;
    *text = must_format("%s%s%s", earlier ? earlier : "", earlier ? separator : "", part);
    free(earlier);
}

static struct call_cell timed_cell(const struct loop_setting *settings, size_t index, unsigned call)
{
    const struct loop_setting *setting = &settings[index];
    const struct timed_call *timed = &setting->loop->calls[call];
    struct call_cell cell = {setting->loop->family, .setting = index, .call = call,
                             .name = timed->name,
                             .driver_call = timed->driver_call ? timed->driver_call : timed->name};
    char *options = NULL, part[64];
    append(&options, ",", timed->option);
    append(&cell.variant, ", ", timed->variant);
    if (setting->thread_count > 1) {
        snprintf(part, sizeof part, "threads=%u", setting->thread_count);
        append(&options, ",", part);
        snprintf(part, sizeof part, "%u threads", setting->thread_count);
        append(&cell.variant, ", ", part);
    }
    append(&cell.title, ", ", timed->name);
    append(&cell.title, ", ", cell.variant);
    if (setting->size_bytes) {
        struct quantity size = format_exact_bytes(setting->size_bytes);
        int digit_count = (int)strspn(size.text, "0123456789");
        snprintf(part, sizeof part, "size=%s", size.text);
        append(&options, ",", part);
        snprintf(part, sizeof part, "%.*s %s", digit_count, size.text,
                 size.text[digit_count] ? size.text + digit_count : "B");
        append(&cell.title, ", ", part);
    }
    append(&cell.id, ":", timed->name);
    append(&cell.id, ":", options);
    free(options);
    return cell;
}

static struct call_cell leak_cell(const char *family)
{
    return (struct call_cell){family, true, .name = "leaks",
                              .id = must_format("leaks:family=%s", family),
                              .title = must_format("Leak check, %s", family)};
}

static void release_cell(struct call_cell *cell)
{
    free(cell->id);
    free(cell->title);
    free(cell->variant);
}

static bool matches(const struct call_cell *cell, const char *pattern)
{
    const char *names[] = {"all", cell->id, cell->family, cell->name, cell->driver_call};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (names[i] && fnmatch(pattern, names[i], FNM_CASEFOLD) == 0)
            return true;
    return false;
}

struct choice {
    const char *const *patterns;
    size_t pattern_count;
    bool *has_matched;
};

static void offer(struct call_selection *selection, const struct choice *choice,
                  struct call_cell cell)
{
    bool is_chosen = false;
    for (size_t i = 0; i < choice->pattern_count; i++)
        if (matches(&cell, choice->patterns[i]))
            is_chosen = choice->has_matched[i] = true;
    if (!is_chosen) {
        release_cell(&cell);
        return;
    }
    selection->cells =
        must_grow(selection->cells, selection->count, &selection->capacity, sizeof cell);
    selection->cells[selection->count++] = cell;
}

static bool starts_family(const struct loop_setting *settings, size_t index)
{
    for (size_t i = 0; i < index; i++)
        if (!strcmp(settings[i].loop->family, settings[index].loop->family))
            return false;
    return true;
}

enum status calls_select(const char *const *patterns, size_t pattern_count,
                         struct call_selection *out)
{
    struct choice choice = {patterns, pattern_count, must_calloc(pattern_count + 1, sizeof(bool))};
    char *families = NULL;
    *out = (struct call_selection){0};
    out->settings = loop_settings(driver_call_suite(), &out->setting_count);
    for (size_t i = 0; i < out->setting_count; i++)
        for (unsigned call = 0; call < loop_call_count(out->settings[i].loop); call++)
            offer(out, &choice, timed_cell(out->settings, i, call));
    for (size_t i = 0; i < out->setting_count; i++) {
        if (!starts_family(out->settings, i))
            continue;
        offer(out, &choice, leak_cell(out->settings[i].loop->family));
        append(&families, ", ", out->settings[i].loop->family);
    }
    enum status st = ST_OK;
    for (size_t i = 0; st == ST_OK && i < pattern_count; i++)
        if (!choice.has_matched[i])
            st = failure(ST_BAD_INPUT,
                         "no call matches '%s'; give all, leaks, a family (%s) or a name from "
                         "`allocgauge list calls`",
                         patterns[i], families);
    free(families);
    free(choice.has_matched);
    return st;
}

void call_selection_release(struct call_selection *selection)
{
    for (size_t i = 0; i < selection->count; i++)
        release_cell(&selection->cells[i]);
    free(selection->cells);
    free(selection->settings);
}

bool call_cell_needs(const struct call_selection *selection, const struct call_cell *cell,
                     size_t setting)
{
    if (!cell->is_leak_check)
        return setting == cell->setting;
    return setting_is_leak_checked(&selection->settings[setting]) &&
           !strcmp(selection->settings[setting].loop->family, cell->family);
}

static const json_t *last_of(const json_t *list)
{
    return json_array_get(list, json_array_size(list) - 1);
}

/* One value a process: the member itself, or its item for `call` if it is a list. */
static json_t *by_process(const json_t *results, const char *key, unsigned call)
{
    json_t *values = json_array();
    for (size_t i = 0; i < json_array_size(results); i++) {
        json_t *value = json_object_get(json_array_get(results, i), key);
        value = json_is_array(value) ? json_array_get(value, call) : value;
        json_push(values, value ? json_incref(value) : json_null());
    }
    return values;
}

/* Neither threads nor a call that is made once can be timed only when their CPU is quiet. */
static double least_change_of(const struct loop_setting *setting, const struct timed_call *call)
{
    bool meets_interference = setting->thread_count > 1 || setting->loop->pace != PACE_REPEATED;
    return fmax(call->least_change, meets_interference ? 0.25 : 0);
}

static void put_timed_call(json_t *entry, const struct loop_setting *setting,
                           const struct call_cell *cell, const json_t *results)
{
    const struct timed_call *call = &setting->loop->calls[cell->call];
    const json_t *last = last_of(results);
    json_t *device_calls = json_array();
    for (size_t i = 0; i < COUNT_OF(call->device_calls) && call->device_calls[i]; i++)
        json_push(device_calls, json_text(call->device_calls[i]));
    json_put(entry, "workload_revision", json_integer(setting->loop->revision));
    json_put(entry, "call", json_text(call->name));
    json_put(entry, "driver_call", json_text(cell->driver_call));
    if (cell->variant)
        json_put(entry, "variant", json_text(cell->variant));
    if (setting->size_bytes)
        json_put(entry, "size_bytes", json_integer((json_int_t)setting->size_bytes));
    if (setting->loop->repeats)
        json_put(entry, metrics[METRIC_CALLS_PER_CLOCK_READ].key,
                 json_integer(setting->loop->repeats));
    if (least_change_of(setting, call) > 0)
        json_put(entry, metrics[METRIC_LEAST_CHANGE].key,
                 json_real(least_change_of(setting, call)));
    json_put(entry, "device_calls", device_calls);
    entry_set_verdict(entry, entry_verdict(last), text_of(last, "reason", NULL));
    json_put(entry, "disturbed", by_process(results, "disturbed", 0));
    if (entry_verdict(last) != VERDICT_PASS)
        return;
    json_put(entry, metrics[METRIC_CALL].key, by_process(results, "p50_ns", cell->call));
    if (setting->loop->pace == PACE_REPEATED)
        json_put(entry, metrics[METRIC_CALL_P99].key, by_process(results, "p99_ns", cell->call));
    if (cell->call == 0 && json_object_get(last, metrics[METRIC_CONTEXT].key))
        json_put(entry, metrics[METRIC_CONTEXT].key,
                 by_process(results, metrics[METRIC_CONTEXT].key, 0));
    if (setting->loop->fills_host_pages)
        json_put(entry, metrics[METRIC_PAGE_FILL].key,
                 by_process(results, metrics[METRIC_PAGE_FILL].key, 0));
    json_put(entry, metrics[METRIC_CONTROL].key,
             by_process(results, metrics[METRIC_CONTROL].key, 0));
    json_put(entry, metrics[METRIC_CLOCK].key, by_process(results, metrics[METRIC_CLOCK].key, 0));
}

/* The least that any process saw, so that a leak must show in all. */
static struct leaks agreed_leaks(const json_t *results)
{
    struct leaks leaks = {0};
    for (size_t i = 0; i < json_array_size(results); i++) {
        const json_t *amounts = json_object_get(json_array_get(results, i), "leaks");
        for (enum resource r = 0; r < RESOURCE_COUNT; r++) {
            double amount = json_number_value(json_array_get(amounts, r));
            leaks.per_round[r] = i ? fmin(leaks.per_round[r], amount) : amount;
        }
    }
    return leaks;
}

bool setting_leaks(const json_t *setting_results)
{
    struct leaks leaks = agreed_leaks(setting_results);
    for (enum resource r = 0; r < RESOURCE_COUNT; r++)
        if (leaks.per_round[r] > 0)
            return true;
    return false;
}

static char *describe_loop(const struct call_selection *selection, size_t setting)
{
    const struct call_loop *loop = selection->settings[setting].loop;
    char *text = NULL;
    for (unsigned i = 0; i < loop_call_count(loop); i++)
        append(&text, i + 1 < loop_call_count(loop) ? ", " : " and ", loop->calls[i].name);
    char *whole = loop->calls[0].variant
                      ? must_format("the loop of %s (%s)", text, loop->calls[0].variant)
                      : must_format("the loop of %s", text);
    free(text);
    return whole;
}

/* What a family's loops add up to. */
struct family_leaks {
    bool lacks_device_count;
    struct leaks most;
    char *findings, *troubles;
    enum verdict worst; /* of those that were not checked */
    const char *disturbance;
    const struct call_loop *last_named;
    unsigned checked_count, revision;
};

static void add_setting(struct family_leaks *family, const struct call_selection *selection,
                        size_t setting, const json_t *results)
{
    const struct call_loop *loop = selection->settings[setting].loop;
    const json_t *last = last_of(results);
    struct leaks leaks = agreed_leaks(results);
    enum verdict verdict = entry_verdict(last);
    char *name = describe_loop(selection, setting), *amounts = leaks_describe(&leaks, "call");
    family->revision += loop->revision;
    if (verdict != VERDICT_PASS) {
        if (verdict > family->worst) {
            free(family->troubles);
            family->troubles =
                must_format("%s was not checked: %s", name, text_of(last, "reason", ""));
            family->worst = verdict;
        }
    } else {
        family->checked_count++;
        family->lacks_device_count |=
            json_is_null(json_array_get(json_object_get(last, "leaks"), RESOURCE_DEVICE_BYTES));
        family->disturbance = text_of(last, "disturbed", family->disturbance);
        for (enum resource r = 0; r < RESOURCE_COUNT; r++)
            family->most.per_round[r] = fmax(family->most.per_round[r], leaks.per_round[r]);
    }
    if (verdict == VERDICT_PASS && amounts && family->last_named != loop) {
        append(&family->findings, "; ", name);
        append(&family->findings, " leaks ", amounts);
        family->last_named = loop;
    }
    free(amounts);
    free(name);
}

static void put_leak_check(json_t *entry, const struct call_selection *selection,
                           const struct call_cell *cell, const json_t *results)
{
    struct family_leaks family = {0};
    for (size_t i = 0; i < selection->setting_count; i++)
        if (call_cell_needs(selection, cell, i))
            add_setting(&family, selection, i, json_array_get(results, i));
    json_put(entry, "workload_revision", json_integer(family.revision));
    if (family.findings)
        entry_set_verdict(entry, VERDICT_FAIL, family.findings);
    else /* a loop that the GPU does not support is named, and takes nothing from the others */
        entry_set_verdict(entry,
                          family.worst == VERDICT_SKIP && family.checked_count ? VERDICT_PASS
                                                                               : family.worst,
                          family.troubles);
    json_put(entry, "disturbed", must_have(json_pack("[s?]", family.disturbance)));
    for (enum resource r = 0; family.checked_count && r < RESOURCE_COUNT; r++)
        json_put(entry, metrics[leak_metrics[r]].key,
                 must_have(json_pack("[f]", family.most.per_round[r])));
    if (family.lacks_device_count)
        json_object_del(entry, metrics[METRIC_LEAKED_DEVICE].key);
    free(family.findings);
    free(family.troubles);
}

json_t *call_cell_entry(const struct call_selection *selection, const struct call_cell *cell,
                        const json_t *results)
{
    json_t *entry =
        must_have(json_pack("{ss ss si ss ss}", "workload", cell->id, "strategy", "driver",
                            "strategy_revision", 1, "title", cell->title, "family", cell->family));
    if (cell->is_leak_check)
        put_leak_check(entry, selection, cell, results);
    else
        put_timed_call(entry, &selection->settings[cell->setting], cell,
                       json_array_get(results, cell->setting));
    return entry;
}
