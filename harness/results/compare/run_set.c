#include "results/compare/run_set.h"

#include "base/memory.h"
#include "results/compare/json_values.h"
#include "results/run_files.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

char *run_pairing_key(const struct run_results *run)
{
    return must_format("%s run of %s '%s'", run->command ? run->command : "a",
                       run->gpu_hash ? "the card" : "the label",
                       run->gpu_hash ? run->gpu_hash
                       : run->label  ? run->label
                                     : "");
}

const char *run_card_name(const struct run_results *run)
{
    return run->label ? run->label : run->gpu_hash ? run->gpu_hash : "unlabelled";
}

char *run_node_name(const struct run_results *run)
{
    const char *card = run_card_name(run), *end = strchr(card, '\0');
    for (const char *found = card; (found = strstr(found, "-gpu")); found++)
        if (found > card && isdigit((unsigned char)found[strlen("-gpu")]))
            end = found;
    const char *by_uuid = strstr(card, "-MIG-") ? strstr(card, "-MIG-") : strstr(card, "-GPU-");
    return must_format("%.*s", (int)((by_uuid && by_uuid > card ? by_uuid : end) - card), card);
}

char *run_driver_versions(const struct run_results *run)
{
    const char *user = run->user_driver, *kernel = run->kernel_driver ? run->kernel_driver : user;
    if (!kernel)
        return must_format("no driver");
    const char *cuda = text_of(run->system, "driver_api", NULL);
    if (!user && cuda) /* a copy of libcuda has no version in its name, and may be any driver */
        return must_format("unknown (CUDA %s) on kernel driver %s", cuda, kernel);
    if (!user || !strcmp(user, kernel))
        return must_format("%s", kernel);
    return must_format("%s on kernel driver %s", user, kernel);
}

char *describe_drivers(const struct run_results *run)
{
    char *versions = run_driver_versions(run);
    char *text =
        must_format("%s%s", run->user_driver || run->kernel_driver ? "driver " : "", versions);
    free(versions);
    return text;
}

char *describe_run_kind(const struct run_results *run)
{
    const json_t *seed = json_object_get(run->json, "seed");
    char *text = must_format("%s runs", run->command ? run->command : "all");
    if (json_is_integer(seed) && json_integer_value(seed) != 1)
        must_append(&text, " with seed %" JSON_INTEGER_FORMAT, json_integer_value(seed));
    if (json_is_true(json_object_get(run->system, "mps")))
        must_append(&text, " under MPS");
    if (json_is_true(json_object_get(run->json, "loaded_together")))
        must_append(&text, " with --load-together");
    return text;
}

char *run_kind_key(const struct run_results *run)
{
    static const char *const keys[] = {"command", "method_revision", "seed"};
    char *key = must_format("%s\n%s\n%d%d", run->device, text_of(run->system, "mig_profile", ""),
                            json_is_true(json_object_get(run->system, "mps")),
                            json_is_true(json_object_get(run->json, "loaded_together")));
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        char *value = value_text(json_object_get(run->json, keys[i]));
        must_append(&key, "\n%s", value);
        free(value);
    }
    return key;
}

bool is_folder_of_runs(const char *path)
{
    struct stat info;
    char *own_run = run_file_path(path);
    bool is_folder = stat(path, &info) == 0 && S_ISDIR(info.st_mode) && access(own_run, F_OK) != 0;
    free(own_run);
    return is_folder;
}

void run_set_add(struct run_set *set, struct run_results *run)
{
    if (!set->places)
        set->places = must_have(json_object());
    char *key = run_pairing_key(run);
    const struct run_results *other = run_set_partner(set, run);
    if (!other || !other->started || (run->started && strcmp(run->started, other->started) >= 0))
        json_put(set->places, key, json_integer((json_int_t)set->count));
    set->runs = must_grow(set->runs, set->count, &set->capacity, sizeof(struct run_results *));
    set->runs[set->count++] = run;
    free(key);
}

static enum status add_files(struct run_set *set, const struct run_files *files, bool may_repeat)
{
    struct run_results **runs = must_calloc(files->count, sizeof(struct run_results *));
    enum status st = run_files_load(files, runs);
    for (size_t i = 0; i < files->count; i++) {
        const struct run_results *earlier =
            runs[i] && !may_repeat ? run_set_partner(set, runs[i]) : NULL;
        for (size_t j = 0; j < i && earlier && st == ST_OK; j++) {
            char *key = run_pairing_key(earlier);
            if (runs[j] == earlier)
                st = failure(ST_BAD_INPUT,
                             "%s and %s are each a %s; keep one of them, or name the run",
                             files->paths[j], files->paths[i], key);
            free(key);
        }
        if (runs[i])
            run_set_add(set, runs[i]);
    }
    free(runs);
    return st;
}

static enum status load_folders(char *const *paths, size_t count, bool may_repeat,
                                struct run_set *set)
{
    struct run_files files = {0};
    enum status st = ST_OK;
    set->is_folder = true;
    for (size_t i = 0; i < count && st == ST_OK; i++)
        st = run_files_find(&files, paths[i]);
    if (st == ST_OK)
        st = add_files(set, &files, may_repeat);
    run_files_release(&files);
    return st;
}

enum status run_set_load(char *path, struct run_set *out)
{
    if (is_folder_of_runs(path))
        return load_folders(&path, 1, false, out);
    json_t *json;
    TRY(run_load(path, &json));
    run_set_add(out, run_results_of(json));
    json_decref(json);
    return ST_OK;
}

enum status run_set_load_history(char *const *paths, size_t count, struct run_set *out)
{
    return load_folders(paths, count, true, out);
}

const struct run_results *run_set_partner(const struct run_set *set, const struct run_results *run)
{
    char *key = run_pairing_key(run);
    const json_t *place = json_object_get(set->places, key);
    free(key);
    return place ? set->runs[json_integer_value(place)] : NULL;
}

void run_set_release(struct run_set *set)
{
    for (size_t i = 0; i < set->count; i++)
        run_results_destroy(set->runs[i]);
    free(set->runs);
    json_decref(set->places);
    *set = (struct run_set){0};
}
