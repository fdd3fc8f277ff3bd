#include "base/memory.h"
#include "cli/command.h"
#include "cli/trace_options.h"
#include "report/trace/trace_text.h"
#include "support/json.h"
#include "trace/analysis/diagnosis.h"
#include "trace/analysis/trace_diff.h"
#include "trace/stacks.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { MOST_OWN_FOLDERS = 32, DEFAULT_DIFF_LINES = 10 };

struct request {
    char **paths;
    size_t path_count;
    const char *output_path, *own_folders[MOST_OWN_FOLDERS];
    size_t own_folder_count;
    int device;
    uint64_t holder_count, budget_bytes; /* 0 if not given */
    double threshold;                    /* the same */
    bool as_json, with_stacks;
};

/* Where `out_message` is given and the file is a message, *out is NULL. */
static enum status load(const struct request *request, const char *path, struct trace **out,
                        struct oom_message *out_message)
{
    TRY(trace_load_or_message(path, request->device, out, out_message));
    if (*out &&
        trace_choose_own_lines(*out, request->own_folders, request->own_folder_count) != ST_OK) {
        trace_destroy(*out);
        return failure(ST_BAD_INPUT, "%s: --own: %s", path, failure_message());
    }
    return ST_OK;
}

static json_t *summarise(const struct request *request, const struct trace *trace)
{
    size_t count = request->holder_count ? request->holder_count : TRACE_DEFAULT_HOLDERS;
    return trace_summarise_with(trace,
                                (struct summary_options){count, request->budget_bytes, false});
}

static size_t diff_line_count(const struct request *request)
{
    return request->holder_count ? request->holder_count : DEFAULT_DIFF_LINES;
}

/* A gate must not pass a file that recorded nothing. */
static enum exit_status cannot_pass(const char *path)
{
    return cli_fail(failure(ST_SYSTEM, "%s records no allocation, so its peak is not known", path));
}

static enum exit_status judge_budget(const json_t *summary, const char *path)
{
    const json_t *budget = json_object_get(summary, "budget");
    if (json_is_true(json_object_get(budget, "is_exceeded")))
        return EXIT_FINDING;
    return budget && !json_integer_value(json_object_get(summary, "allocs")) ? cannot_pass(path)
                                                                             : EXIT_NOTHING_WRONG;
}

static enum exit_status describe_one(const struct request *request)
{
    struct trace *trace;
    struct oom_message message;
    enum status st = load(request, request->paths[0], &trace, &message);
    if (st == ST_OK && !trace && request->budget_bytes)
        st = failure(ST_BAD_INPUT, "--budget needs a trace: a message does not give the peak");
    if (st != ST_OK)
        return cli_fail(st);
    json_t *summary = trace ? summarise(request, trace) : oom_message_summarise(&message);
    if (request->as_json)
        cli_print_json(summary);
    else
        trace_print_summary(summary, request->with_stacks);
    enum exit_status status = judge_budget(summary, request->paths[0]);
    json_decref(summary);
    if (trace)
        trace_destroy(trace);
    return status;
}

/* Adds to `summaries` unless that is NULL. */
static enum status read_profiles(const struct request *request, struct line_profile *profiles,
                                 json_t *summaries)
{
    for (size_t i = 0; i < request->path_count; i++) {
        struct trace *trace;
        TRY(load(request, request->paths[i], &trace, NULL));
        profiles[i] = line_profile_of(trace, request->paths[i]);
        if (summaries)
            json_push(summaries, summarise(request, trace));
        trace_destroy(trace);
    }
    return ST_OK;
}

static enum exit_status show_ranks(const struct request *request,
                                   const struct line_profile *profiles, json_t *summaries)
{
    json_t *comparison = compare_ranks(json_incref(summaries), profiles, diff_line_count(request));
    if (request->as_json)
        cli_print_json(comparison);
    else
        trace_print_ranks(comparison, request->with_stacks);
    json_decref(comparison);
    enum exit_status status = EXIT_NOTHING_WRONG;
    for (size_t i = 0; i < request->path_count && status != EXIT_FINDING; i++) {
        enum exit_status own = judge_budget(json_array_get(summaries, i), request->paths[i]);
        status = own == EXIT_NOTHING_WRONG ? status : own;
    }
    return status;
}

static enum exit_status show_diff(const struct request *request, const struct line_profile *old,
                                  const struct line_profile *new)
{
    bool is_gated = request->threshold > 0;
    if (is_gated && !(old->has_history && new->has_history))
        return cannot_pass(old->has_history ? new->file : old->file);
    json_t *diff = trace_diff(old, new, diff_line_count(request));
    bool is_exceeded = (double)new->peak_live_bytes - (double)old->peak_live_bytes >
                           request->threshold *(double)old->peak_live_bytes ||
                       (new->ended_in_failure && !old->ended_in_failure);
    if (is_gated)
        json_put(
            diff, "threshold",
            json_pack("{sfsb}", "percent", 100 * request->threshold, "is_exceeded", is_exceeded));
    if (request->as_json)
        cli_print_json(diff);
    else
        trace_print_diff(diff);
    json_decref(diff);
    return is_gated && is_exceeded ? EXIT_FINDING : EXIT_NOTHING_WRONG;
}

static enum exit_status compare_files(const struct request *request, bool as_ranks)
{
    struct line_profile *profiles = must_calloc(request->path_count, sizeof *profiles);
    json_t *summaries = as_ranks ? must_have(json_array()) : NULL;
    enum status st = read_profiles(request, profiles, summaries);
    enum exit_status status = st != ST_OK ? cli_fail(st)
                              : as_ranks  ? show_ranks(request, profiles, summaries)
                                          : show_diff(request, &profiles[0], &profiles[1]);
    for (size_t i = 0; i < request->path_count; i++)
        line_profile_release(&profiles[i]);
    free(profiles);
    json_decref(summaries);
    return status;
}

static enum exit_status info(const struct request *request)
{
    return request->path_count == 1 ? describe_one(request) : compare_files(request, true);
}

static enum exit_status diff(const struct request *request)
{
    return compare_files(request, false);
}

static bool is_same_file(const char *path, const char *other_path)
{
    struct stat one, other;
    return stat(path, &one) == 0 && stat(other_path, &other) == 0 && one.st_dev == other.st_dev &&
           one.st_ino == other.st_ino;
}

static enum status write_converted(const struct request *request)
{
    struct trace *trace;
    if (!request->output_path)
        return failure(ST_BAD_INPUT, "trace convert needs -o FILE");
    if (is_same_file(request->paths[0], request->output_path))
        return failure(ST_BAD_INPUT, "-o names the file that is being read; choose another");
    if (request->device == TRACE_BUSIEST_DEVICE)
        TRY(trace_read(request->paths[0], &trace));
    else
        TRY(trace_load(request->paths[0], request->device, &trace));
    enum status st = trace_save(trace, request->output_path);
    trace_destroy(trace);
    return st;
}

static enum exit_status convert(const struct request *request)
{
    enum status st = write_converted(request);
    return st == ST_OK ? EXIT_NOTHING_WRONG : cli_fail(st);
}

static const struct option options[] = {{"json", no_argument, NULL, 'j'},
                                        {"trace-device", required_argument, NULL, 'd'},
                                        {"output", required_argument, NULL, 'o'},
                                        {"holders", required_argument, NULL, 'n'},
                                        {"stacks", no_argument, NULL, 's'},
                                        {"own", required_argument, NULL, 'w'},
                                        {"budget", required_argument, NULL, 'b'},
                                        {"threshold", required_argument, NULL, 't'},
                                        {0}};

static const struct action {
    const char *name, *option_ids;
    size_t least_files, most_files;
    enum exit_status (*run)(const struct request *);
} actions[] = {
    {"info", "jdnswb", 1, SIZE_MAX, info},
    {"diff", "jdnwt", 2, 2, diff},
    {"convert", "do", 1, 1, convert},
};

static enum status take_option(int id, struct request *request)
{
    request->as_json |= id == 'j';
    request->with_stacks |= id == 's';
    if (id == 'o')
        request->output_path = optarg;
    if (id == 'd')
        TRY(parse_trace_device(optarg, &request->device));
    if (id == 'n')
        TRY(cli_parse_number("--holders", 1, TRACE_MAX_SITES, &request->holder_count));
    if (id == 't')
        TRY(cli_parse_threshold(&request->threshold));
    if (id == 'b' && parse_size(optarg, &request->budget_bytes) != ST_OK)
        return failure(ST_BAD_INPUT, "--budget: %s", failure_message());
    if (id == 'b' && !request->budget_bytes)
        return failure(ST_BAD_INPUT, "--budget takes a size over 0, such as 24GiB");
    if (id == 'w' && request->own_folder_count == MOST_OWN_FOLDERS)
        return failure(ST_BAD_INPUT, "--own can be given at most %d times", MOST_OWN_FOLDERS);
    if (id == 'w')
        request->own_folders[request->own_folder_count++] = optarg;
    return ST_OK;
}

static enum status parse(int argc, char **argv, struct request *request, const struct action **out)
{
    bool is_given['z' + 1] = {0};
    for (int id;;) {
        TRY(cli_next_option(argc, argv, "o:", options, &id));
        if (id == -1)
            break;
        TRY(take_option(id, request));
        is_given[id] = true;
    }
    for (const struct action *action = actions;
         optind < argc && action < actions + COUNT_OF(actions); action++) {
        request->paths = argv + optind + 1;
        request->path_count = (size_t)(argc - optind - 1);
        if (strcmp(argv[optind], action->name) != 0 || request->path_count < action->least_files ||
            request->path_count > action->most_files)
            continue;
        for (const struct option *option = options; option->name; option++)
            if (is_given[option->val] && !strchr(action->option_ids, option->val))
                return failure(ST_BAD_INPUT, "trace %s has no --%s", action->name, option->name);
        *out = action;
        return ST_OK;
    }
    return failure(ST_BAD_INPUT,
                   "expected `trace info FILE...` (- is standard input), `trace diff OLD "
                   "NEW` or `trace convert FILE -o FILE`");
}

static enum exit_status run(int argc, char **argv)
{
    struct request request = {.device = TRACE_BUSIEST_DEVICE};
    const struct action *action = actions;
    enum status st = parse(argc, argv, &request, &action);
    return st == ST_OK ? action->run(&request) : cli_fail(st);
}

const struct command trace_command = {
    .name = "trace",
    .summary = "explain why a job ran out of memory, compare two traces, or convert one",
    .help =
        "Usage: allocgauge trace info FILE... [--budget SIZE] [--stacks] [OPTIONS]\n"
        "       allocgauge trace diff OLD NEW [--threshold PERCENT] [OPTIONS]\n"
        "       allocgauge trace convert FILE -o FILE [--trace-device N]\n\n"
        "info says where a job's memory went, why it ran out, and which of your lines hold it. It\n"
        "takes several files as the ranks of one job. diff says which lines hold more at the "
        "peak.\n\n"
        "These formats are detected, gzipped or not: a PyTorch memory snapshot or profile, an\n"
        "RMM log, a minimalloc problem, or allocgauge's own text format. info also reads "
        "PyTorch's\n"
        "out-of-memory message, alone or in a log. The file - is standard input.\n\n"
        "  --budget SIZE        exit 1 if more than this was ever live\n"
        "  --threshold PERCENT  exit 1 if the peak grew by more than this, or only NEW ran out\n"
        "  --holders N          list this many lines (default 5, and 10 for diff)\n"
        "  --stacks             print whole stacks\n"
        "  --own FOLDER         only code in this folder is yours; may be repeated. By default, "
        "all\n"
        "                       code is yours but installed packages and generated code\n"
        "  --trace-device N     the recorded device to take, or `host` for pinned memory. By "
        "default\n"
        "                       it is the one with the most events, and convert keeps all\n"
        "  --json               print one JSON document\n"
        "  -o, --output FILE    where convert writes the text format; gzipped if it ends in .gz\n",
    .run = run,
};
