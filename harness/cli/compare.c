#include "base/files.h"
#include "base/memory.h"
#include "base/units.h"
#include "cli/command.h"
#include "cli/publish.h"
#include "report/compare/change_plots.h"
#include "report/compare/comparison_page.h"
#include "report/compare/junit_findings.h"
#include "report/compare/summary.h"
#include "results/compare/comparison_json.h"
#include "results/noise.h"
#include "support/json.h"

#include <stdlib.h>
#include <string.h>

struct request {
    struct compare_options options;
    const char *out_folder, *junit_path;
    bool as_json, as_markdown;
    struct run_set old, new;
};

static enum status parse(int argc, char **argv, struct request *out)
{
    static const struct option options[] = {
        {"threshold", required_argument, NULL, 't'}, {"gate-behaviour", no_argument, NULL, 'g'},
        {"waivers", required_argument, NULL, 'w'},   {"json", no_argument, NULL, 'j'},
        {"markdown", no_argument, NULL, 'm'},        {"junit", required_argument, NULL, 'u'},
        {"out", required_argument, NULL, 'o'},       {"strict", no_argument, NULL, 's'},
        {"tolerate", required_argument, NULL, 'T'},  {0}};
    for (int id = 0; id != -1;) {
        TRY(cli_next_option(argc, argv, "", options, &id));
        if (id == 't')
            TRY(cli_parse_threshold(&out->options.threshold));
        if (id == 'T')
            TRY(cli_parse_percent("--tolerate", 100, &out->options.tolerated_share));
        if (id == 'w')
            TRY(waivers_add_file(&out->options.waivers, optarg));
        out->options.gate_behaviour |= id == 'g';
        out->options.is_strict |= id == 's';
        out->as_json |= id == 'j';
        out->as_markdown |= id == 'm';
        out->junit_path = id == 'u' ? optarg : out->junit_path;
        out->out_folder = id == 'o' ? optarg : out->out_folder;
    }
    if (argc - optind != 2)
        return failure(ST_BAD_INPUT,
                       "name two runs, or two folders of runs: the old, then the new");
    if (out->as_json && out->as_markdown)
        return failure(ST_BAD_INPUT, "choose either --json or --markdown");
    if (out->options.tolerated_share > 0 && !is_folder_of_runs(argv[optind]) &&
        !is_folder_of_runs(argv[optind + 1]))
        return failure(ST_BAD_INPUT, "--tolerate is for folders with the runs of many cards");
    TRY(run_set_load(argv[optind], &out->old));
    TRY(run_set_load(argv[optind + 1], &out->new));
    if (out->out_folder && make_writable_folder(out->out_folder) != ST_OK)
        return failure(ST_BAD_INPUT, "%s; choose another folder with --out", failure_message());
    return ST_OK;
}

static enum status save_json(const struct comparison *comparison, const char *path)
{
    struct atomic_file file;
    TRY(atomic_file_open(path, &file));
    comparison_print_json(comparison, file.stream);
    return atomic_file_commit(&file);
}

static enum status save_in_folder(const struct request *request,
                                  const struct comparison *comparison)
{
    static const struct {
        const char *name;
        enum status (*save)(const struct comparison *, const char *path);
    } files[] = {{"comparison.json", save_json},
                 {"comparison.md", summary_save_markdown},
                 {"comparison.xml", junit_save_findings}};
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        char *path = must_format("%s/%s", request->out_folder, files[i].name);
        enum status st = files[i].save(comparison, path);
        free(path);
        TRY(st);
    }
    struct content *content = page_of_comparison(comparison);
    add_comparison_plots(&content->album, comparison);
    return publish_page(content,
                        &(struct publication){.folder = request->out_folder,
                                              .remedy = "Run this command again where it is."});
}

static enum status publish(const struct request *request, const struct comparison *comparison)
{
    if (request->as_json)
        comparison_print_json(comparison, stdout);
    else if (request->as_markdown)
        summary_print_markdown(comparison, stdout);
    else
        summary_print_text(comparison, stdout);
    cli_flush();
    if (request->junit_path)
        TRY(junit_save_findings(comparison, request->junit_path));
    return request->out_folder ? save_in_folder(request, comparison) : ST_OK;
}

static enum exit_status compare(struct request *request)
{
    struct comparison *comparison = compare_sets(&request->old, &request->new, &request->options);
    enum exit_status exit_status = comparison->exit_status;
    enum status st = publish(request, comparison);
    comparison_destroy(comparison);
    if (st == ST_OK)
        return exit_status;
    enum exit_status of_failure = cli_fail(st);
    /* A file that could not be written does not hide a regression. */
    return exit_status == EXIT_FINDING ? EXIT_FINDING : of_failure;
}

static enum exit_status run(int argc, char **argv)
{
    struct request request = {.options.threshold = DEFAULT_THRESHOLD};
    enum status st = parse(argc, argv, &request);
    enum exit_status exit_status = st == ST_OK ? compare(&request) : cli_fail(st);
    run_set_release(&request.old);
    run_set_release(&request.new);
    waivers_release(&request.options.waivers);
    return exit_status;
}

const struct command compare_command = {
    .name = "compare",
    .summary = "say what a driver upgrade broke, changed or slowed",
    .help = "Usage: allocgauge compare OLD NEW [OPTIONS]\n"
            "\n"
            "Compares two runs, such as those before and after a driver upgrade. It names\n"
            "what broke, slowed or leaks, and its last line says what was covered. OLD and\n"
            "NEW are each a run's folder, its run.json, or a folder with the runs of many\n"
            "cards, which are paired by card. It needs no GPU.\n"
            "\n"
            "Example:\n"
            "  allocgauge compare before after --out comparison\n"
            "\n"
            "Options:\n"
            "  --threshold PERCENT  The smallest change in time or memory that counts. The\n"
            "                       default is 10.\n"
            "  --strict             Exit with 3 if any result is undecided.\n"
            "  --tolerate PERCENT   Accept up to this share of bad or missing cards in a\n"
            "                       fleet. A change on most cards is still a regression.\n"
            "  --gate-behaviour     Exit with 1 for a change in undocumented behaviour too.\n"
            "  --waivers FILE       Accept the findings in FILE, which has one on each line\n"
            "                       as KIND SUBJECT # reason. May be repeated.\n"
            "  --json               Print JSON instead of text.\n"
            "  --markdown           Print Markdown instead of text.\n"
            "  --junit FILE         Also write JUnit XML.\n"
            "  --out DIR            Also write an HTML page, plots, and the comparison as\n"
            "                       JSON, Markdown and JUnit XML.\n"
            "\n"
            "The exit status is 0 for no regression, 1 for a regression, 2 for bad input,\n"
            "and 3 if there is too little evidence to approve the new run.\n",
    .run = run,
};
