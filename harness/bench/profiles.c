#include "bench/profiles.h"

#include "base/memory.h"
#include "cases/workloads/workloads.h"
#include "measure/in_kernel/kernel_allocators.h"
#include "measure/selection.h"
#include "process/plugins.h"
#include "strategy/strategies.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

struct profile_row {
    const char *workload;
    const char *strategies[10]; /* none is every one */
};

#define FIRST_FIVE "malloc-free", "prealloc", "arena", "vmm", "device-heap"
#define WARM_POOL "driver-pool:threshold=max"
#define EVERY_ONE FIRST_FIVE, "vmm-remap", "driver-pool"
#define PINNED_AND_MANAGED "pinned", "managed", "arena:backing=pinned", "arena:backing=managed"
#define EXPANDABLE "pytorch:expandable_segments=True"
#define PYTORCH_MODELS "pytorch", EXPANDABLE
#define MODELS PYTORCH_MODELS, "cupy", "rmm-pool"
#define HEAP_AND_SLAB "device-heap", "device-slab"
#define BUMP_AND_SLAB "device-bump", "device-slab"
#define CHURN_100K "churn:live=100000,steps=50000,max=64KiB"
#define CHURN_LARGE "churn:live=100,min=1MiB,max=256MiB"

static const struct profile_row quick[] = {
    {"solver-loop", {EVERY_ONE}},
    {"grow", {FIRST_FIVE, "vmm-remap"}},
    {"churn:live=200,steps=1000", {FIRST_FIVE, "vmm-remap", WARM_POOL}},
    {"size-sweep:max=64MiB", {"malloc-free", "vmm-remap", "driver-pool"}},
    {0},
};

static const struct profile_row standard[] = {
    {"solver-loop", {EVERY_ONE, "cub"}},
    {"solver-loop", {PINNED_AND_MANAGED}},
    {"grow", {EVERY_ONE}},
    {"persistent", {EVERY_ONE}},
    {"size-sweep", {EVERY_ONE}},
    {"size-sweep:beside=yes", {"malloc-free", "driver-pool:threshold=0"}},
    {"size-sweep:busy=yes", {"malloc-free", "vmm-remap", "driver-pool"}},
    {"size-sweep:beside=yes,busy=yes", {"malloc-free"}},
    {"churn", {"malloc-free", "prealloc", "arena", "vmm", "vmm-remap", "driver-pool", "nothing"}},
    {"churn", {"free-list", "bin-pool", "slab", "ring", "cub"}},
    {CHURN_100K, {"arena", "vmm", "vmm-remap", WARM_POOL, "nothing"}},
    {CHURN_LARGE, {"vmm", "vmm-remap", WARM_POOL}},
    {"fragment", {EVERY_ONE}},
    {"kv-cache", {EVERY_ONE}},
    {"pipeline", {EVERY_ONE, "ring"}},
    {"threads:count=1", {"malloc-free", "arena", "vmm-remap", WARM_POOL}},
    {"threads:count=16", {"malloc-free", "arena", "vmm-remap", WARM_POOL}},
    {"gpt2_train", {"arena", "vmm", "vmm-remap", WARM_POOL, PYTORCH_MODELS}},
    {"gnn_train", {"arena", "vmm", "vmm-remap", WARM_POOL, MODELS}},
    {"llama_generate", {"arena", "vmm", "vmm-remap", WARM_POOL, PYTORCH_MODELS}},
    {"contexts:mode=reuse", {"device-heap"}},
    {"contexts:mode=destroy", {"device-heap"}},
    {"contexts:mode=leak", {"device-heap"}},
    {"kernel-blocks:size=64", {BUMP_AND_SLAB}},
    {"kernel-blocks", {BUMP_AND_SLAB}},
    {"kernel-blocks:heap=64MiB,threads=16384", {HEAP_AND_SLAB}},
    {"kernel-handoff", {"device-slab"}},
    {"kernel-mix:heap=64MiB,threads=4096", {HEAP_AND_SLAB}},
    {"kernel-graph:heap=64MiB,threads=16384", {HEAP_AND_SLAB}},
    {"kernel-reclass", {"device-slab"}},
    {"kernel-fill:heap=16MiB,churn=0", {HEAP_AND_SLAB}},
    {0},
};

static const struct profile_row full[] = {
    {"solver-loop", {0}},
    {"solver-loop", {PINNED_AND_MANAGED}},
    {"grow", {0}},
    {"grow:buffers=1,max=8GiB,step=64MiB,rounds=1", {0}},
    {"persistent", {0}},
    {"size-sweep", {0}},
    {"size-sweep:beside=yes", {0}},
    {"size-sweep:busy=yes", {0}},
    {"size-sweep:beside=yes,busy=yes", {0}},
    {"size-sweep:max=16GiB", {0}},
    {"size-sweep:max=64MiB", {PINNED_AND_MANAGED}},
    {"churn", {0}},
    {"churn", {"nothing"}},
    {"churn", {PINNED_AND_MANAGED}},
    {CHURN_100K, {0}},
    {CHURN_100K, {"nothing"}},
    {CHURN_LARGE, {0}},
    {"fragment", {0}},
    {"kv-cache", {0}},
    {"pipeline", {0}},
    {"pipeline", {PINNED_AND_MANAGED}},
    {"threads:count=1", {0}},
    {"threads:count=2", {0}},
    {"threads:count=4", {0}},
    {"threads:count=8", {0}},
    {"threads:count=16", {0}},
    {"gpt2_train", {0}},
    {"gpt2_train", {EXPANDABLE}},
    {"gnn_train", {0}},
    {"gnn_train", {EXPANDABLE}},
    {"llama_generate", {0}},
    {"llama_generate", {EXPANDABLE}},
    {"contexts:mode=reuse", {"device-heap"}},
    {"contexts:mode=destroy", {"device-heap"}},
    {"contexts:mode=leak", {"device-heap"}},
    {"kernel-blocks:size=16", {0}},
    {"kernel-blocks:size=64", {0}},
    {"kernel-blocks:size=1KiB", {BUMP_AND_SLAB}},
    {"kernel-blocks", {BUMP_AND_SLAB}},
    {"kernel-blocks:size=1KiB,threads=65536", {0}},
    {"kernel-blocks:threads=65536", {0}},
    {"kernel-blocks:size=16,heap=8MiB,threads=65536", {HEAP_AND_SLAB}},
    {"kernel-blocks:size=16,heap=64MiB,threads=65536", {HEAP_AND_SLAB}},
    {"kernel-blocks:size=16,heap=1GiB,threads=65536", {HEAP_AND_SLAB}},
    {"kernel-handoff", {"device-slab"}},
    {"kernel-handoff:threads=65536", {HEAP_AND_SLAB}},
    {"kernel-mix", {"device-slab"}},
    {"kernel-mix:threads=65536", {HEAP_AND_SLAB}},
    {"kernel-graph", {BUMP_AND_SLAB}},
    {"kernel-graph:threads=65536", {0}},
    {"kernel-reclass", {"device-slab"}},
    {"kernel-reclass:from=1KiB,heap=64MiB", {HEAP_AND_SLAB}},
    {"kernel-fill:size=1KiB", {"device-slab"}},
    {"kernel-fill", {"device-slab"}},
    {"kernel-fill:size=1KiB,heap=64MiB,churn=0", {0}},
    {"kernel-fill:heap=64MiB,churn=0", {0}},
    {"kernel-fill:heap=8MiB", {HEAP_AND_SLAB}},
    {0},
};

enum { CALL_PROCESSES = 8 };

static const struct profile_row no_rows[] = {{0}};

/* That of `startup` counts the whole machine's kernel memory, so GPUs would have to take turns. */
static const char *const quick_leak_checks[] = {
    "leaks:family=plain", "leaks:family=array",  "leaks:family=vmm",
    "leaks:family=pool",  "leaks:family=pinned", "leaks:family=managed",
    "leaks:family=graph", "leaks:family=ipc",    NULL};

static const struct profile profiles[] = {
    {"health", no_rows, "health",
     .leaves_out = {"timings", "workloads", "the slow cases", "leaks of contexts and processes"},
     .calls = quick_leak_checks, .health_deadline_s = 24, .timeout_s = 60},
    {"gate", no_rows, "documented",
     .leaves_out = {"workloads", "allocation inside kernels",
                    "the cases of undocumented behaviour"},
     .call_processes = 2 * CALL_PROCESSES, .timeout_s = 60},
    {"quick", quick, NULL,
     .leaves_out = {"the conformance cases", "most workloads", "allocation inside kernels"},
     .call_processes = 5, .timeout_s = 60, .gpu_budget_s = 56, .host_budget_s = 20},
    /* The budget leaves half a minute of the eight for the last process and the plots. */
    {"standard", standard, "*", .leaves_out = {"some pairs of a workload and a strategy"},
     .call_processes = CALL_PROCESSES, .timeout_s = 120, .gpu_budget_s = 450, .host_budget_s = 280,
     .is_budget_firm = true},
    {"full", full, "*", .call_processes = 2 * CALL_PROCESSES, .timeout_s = 600},
};

enum status profile_find(const char *name, const struct profile **out)
{
    for (*out = profiles; *out < profiles + COUNT_OF(profiles); ++*out)
        if (!strcasecmp((*out)->name, name ? name : "standard"))
            return ST_OK;
    return failure(ST_BAD_INPUT,
                   "unknown profile '%s'; choose from: health, gate, quick, standard, full", name);
}

static bool has_cell(const struct cell_list *list, const struct cell_request *cell)
{
    for (size_t i = 0; i < list->count; i++)
        if (!strcmp(list->cells[i].workload.text, cell->workload.text) &&
            !strcmp(list->cells[i].strategy.text, cell->strategy.text))
            return true;
    return false;
}

static void add_cell(struct cell_list *list, const struct cell_request *cell)
{
    if (has_cell(list, cell))
        return;
    list->cells = must_grow(list->cells, list->count, &list->capacity, sizeof *cell);
    list->cells[list->count++] = *cell;
}

/* Whether the workload's calls come from where the strategy can take them: kernels or the host. */
static bool is_match(const struct cell_request *cell)
{
    const struct strategy_ops *strategy = strategy_of_schema(cell->strategy.schema);
    return workload_of_schema(cell->workload.schema)->in_kernel
               ? kernels_can_call(strategy)
               : !(strategy->capabilities & CAP_NO_HOST_CALLS);
}

static enum status add_row(struct cell_list *list, const char *workload,
                           const char *const *strategies, size_t strategy_count)
{
    struct cell_request cell;
    struct spec *specs;
    size_t count;
    TRY(workload_parse(workload, &cell.workload));
    TRY(!strategy_count && workload_of_schema(cell.workload.schema)->in_kernel
            ? strategies_select_in_kernel(&specs, &count)
            : strategies_select(strategies, strategy_count, &specs, &count));
    for (size_t i = 0; i < count; i++) {
        cell.strategy = specs[i];
        add_cell(list, &cell);
    }
    free(specs);
    return ST_OK;
}

/* A plug-in joins every row that makes calls to a strategy. */
static enum status add_plugins(struct cell_list *list, const char *workload)
{
    struct cell_request cell;
    TRY(workload_parse(workload, &cell.workload));
    for (size_t i = 0; !workload_of_schema(cell.workload.schema)->run_own && plugin_at(i); i++) {
        TRY(strategy_parse(plugin_at(i)->schema.name, &cell.strategy));
        if (is_match(&cell))
            add_cell(list, &cell);
    }
    return ST_OK;
}

static bool is_otherwise_unseen(const struct cell_list *list, const struct cell_request *cell,
                                bool is_workload_named)
{
    bool has_workload = !is_workload_named, has_strategy = false;
    for (size_t i = 0; i < list->count; i++) {
        has_workload |= !strcmp(list->cells[i].workload.text, cell->workload.text);
        has_strategy |= !strcmp(list->cells[i].strategy.text, cell->strategy.text);
    }
    return !has_workload || !has_strategy;
}

/* A pair that cannot match stays only where its skip explains why a name has no figures. */
static void drop_mismatches(struct cell_list *list, bool are_workloads_named)
{
    struct cell_list kept = {0};
    for (size_t i = 0; i < list->count; i++)
        if (is_match(&list->cells[i]))
            add_cell(&kept, &list->cells[i]);
    for (size_t i = 0; i < list->count; i++)
        if (is_otherwise_unseen(&kept, &list->cells[i], are_workloads_named))
            add_cell(&kept, &list->cells[i]);
    free(list->cells);
    *list = kept;
}

enum status cells_select(const struct profile *profile, const char *const *workloads,
                         size_t workload_count, const char *const *strategies,
                         size_t strategy_count, struct cell_list *out)
{
    *out = (struct cell_list){0};
    for (size_t i = 0; i < workload_count; i++)
        TRY(add_row(out, workloads[i], strategies, strategy_count));
    for (const struct profile_row *row = profile->rows; !workload_count && row->workload; row++) {
        size_t listed_count = 0;
        while (listed_count < COUNT_OF(row->strategies) && row->strategies[listed_count])
            listed_count++;
        TRY(strategy_count ? add_row(out, row->workload, strategies, strategy_count)
                           : add_row(out, row->workload, row->strategies, listed_count));
        TRY(strategy_count ? ST_OK : add_plugins(out, row->workload));
    }
    if (strategy_count && !out->count)
        return failure(ST_BAD_INPUT,
                       "the profile %s has no workloads to run a strategy on; name one with "
                       "--workload, or choose another profile",
                       profile->name);
    drop_mismatches(out, workload_count > 0);
    return ST_OK;
}
