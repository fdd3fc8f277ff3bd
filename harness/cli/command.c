#include "cli/command.h"

#include "base/units.h"
#include "measure/in_kernel/kernel_allocators.h"
#include "process/child.h"
#include "process/roles.h"
#include "support/stop.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

static const struct command *const commands[] = {
#define COMMAND(name) &name##_command,
#include "cli/commands.def"
#undef COMMAND
};

enum status cli_next_option(int argc, char **argv, const char *short_options,
                            const struct option *options, int *out_id)
{
    /* The colon tells a missing value from an unknown option; a leading + must stay first. */
    char format[32];
    bool in_order = short_options[0] == '+';
    snprintf(format, sizeof format, "%s:%s", in_order ? "+" : "", short_options + in_order);
    *out_id = getopt_long(argc, argv, format, options, NULL);
    if (*out_id == ':')
        return failure(ST_BAD_INPUT, "%s needs a value", argv[optind - 1]);
    if (*out_id != '?')
        return ST_OK;
    if (optopt && strncmp(argv[optind - 1], "--", 2) != 0)
        failure_set_message("%s has no option -%c; choose from: ", argv[0], optopt);
    else
        failure_set_message("%s has no option %s; choose from: ", argv[0], argv[optind - 1]);
    for (const struct option *option = options; option->name; option++)
        failure_set_message("%s--%s, ", failure_message(), option->name);
    return failure(ST_BAD_INPUT, "%s--help", failure_message());
}

enum status cli_parse_percent(const char *option, double most, double *out_share)
{
    const char *text = optarg;
    char *end;
    double percent = strtod(text, &end);
    const char *unit = end + strspn(end, " ");
    if (end == text || (*unit && strcmp(unit, "%") != 0) || !(percent >= 0 && percent <= most))
        return failure(ST_BAD_INPUT,
                       "%s takes a percentage up to %g, such as 10 or 2.5%%, not '%s'", option,
                       most, text);
    if (percent > 0 && percent < 1 && !*unit)
        return failure(ST_BAD_INPUT, "%s %s is ambiguous; write %g%% or %g%%", option, text,
                       100 * percent, percent);
    *out_share = percent / 100;
    return ST_OK;
}

enum status cli_parse_threshold(double *out_share)
{
    TRY(cli_parse_percent("--threshold", 1000, out_share));
    return *out_share > 0 ? ST_OK : failure(ST_BAD_INPUT, "--threshold takes a percentage over 0");
}

enum status cli_parse_number(const char *option, uint64_t least, uint64_t most, uint64_t *out)
{
    if (parse_count(optarg, out) != ST_OK || *out < least || *out > most)
        return failure(ST_BAD_INPUT,
                       "%s takes a whole number from %" PRIu64 " to %" PRIu64 ", not '%s'", option,
                       least, most, optarg);
    return ST_OK;
}

enum exit_status cli_fail(enum status st)
{
    fprintf(stderr, "allocgauge: %s\n", failure_message());
    return exit_status_of_status(st);
}

void cli_print_json(const json_t *document)
{
    /* A write error stays on the stream, where cli_main finds it. */
    if (json_dumpf(document, stdout, JSON_COMPACT | JSON_REAL_PRECISION(9)) == 0)
        putchar('\n');
}

static int output_error;

void cli_flush(void)
{
    if ((fflush(stdout) != 0 || ferror(stdout)) && !output_error)
        output_error = errno;
}

static void print_usage(FILE *stream)
{
    fputs("Usage: allocgauge COMMAND [OPTIONS]\n"
          "\n"
          "allocgauge is a benchmark and conformance suite for CUDA memory allocation. It\n"
          "shows which way of allocating suits your program, why a program ran out of\n"
          "memory, and whether a new driver broke or slowed allocation.\n"
          "\n"
          "Commands:\n",
          stream);
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        fprintf(stream, "  %-9s%s\n", commands[i]->name, commands[i]->summary);
    fputs("\n"
          "Options:\n"
          "  --help     Print this help. After a command, print that command's help.\n"
          "  --version  Print the version.\n"
          "\n"
          "Exit status:\n"
          "  0    Nothing was wrong.\n"
          "  1    A check failed, or a regression was found.\n"
          "  2    The command line or an input file was wrong.\n"
          "  3    The command could not run, or had too little evidence to decide.\n"
          "  77   Everything was skipped.\n"
          "  130  The command was stopped with Ctrl-C.\n",
          stream);
}

static bool is_help(const char *argument)
{
    return !strcmp(argument, "--help") || !strcmp(argument, "-h");
}

static const struct command *find_command(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        if (!strcmp(name, commands[i]->name))
            return commands[i];
    return NULL;
}

static enum exit_status run_command(const struct command *command, int argc, char **argv)
{
    for (int i = 1; i < argc && strcmp(argv[i], "--") != 0; i++) {
        if (is_help(argv[i])) {
            fputs(command->help, stdout);
            return EXIT_NOTHING_WRONG;
        }
    }
    return command->run(argc, argv);
}

static enum exit_status dispatch(int argc, char **argv)
{
    if (argc < 2) {
        print_usage(stderr);
        return EXIT_BAD_INPUT;
    }
    if (is_help(argv[1]) || !strcmp(argv[1], "help")) {
        const struct command *subject = argc > 2 ? find_command(argv[2]) : NULL;
        if (subject)
            fputs(subject->help, stdout);
        else
            print_usage(stdout);
        return EXIT_NOTHING_WRONG;
    }
    if (!strcmp(argv[1], "--version")) {
        puts("allocgauge " ALLOCGAUGE_VERSION);
        return EXIT_NOTHING_WRONG;
    }
    const struct command *command = find_command(argv[1]);
    if (command)
        return run_command(command, argc - 1, argv + 1);
    failure_set_message("unknown command '%s'; choose from: ", argv[1]);
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        failure_set_message("%s%s%s", failure_message(), i ? ", " : "", commands[i]->name);
    return cli_fail(ST_BAD_INPUT);
}

/* Unlike SIG_IGN, a handler is not inherited by the programs that we start. */
static void do_nothing(int number)
{
}

int cli_main(int argc, char **argv)
{
    const char *role;
    json_t *job;
    enum status st = in_kernel_register_built_in();
    if (st != ST_OK)
        return (int)cli_fail(st);
    if (child_begin(argc, argv, &role, &job))
        return role_main(role, job);
    /* A file-size limit or a closed pipe then fails a write, rather than kill the run. */
    const struct sigaction carry_on = {.sa_handler = do_nothing, .sa_flags = SA_RESTART};
    if (sigaction(SIGXFSZ, &carry_on, NULL) != 0 || sigaction(SIGPIPE, &carry_on, NULL) != 0)
        return (int)cli_fail(failure(ST_SYSTEM, "sigaction: %s", strerror(errno)));
    st = stop_catch_signals();
    if (st != ST_OK)
        return (int)cli_fail(st);
    enum exit_status exit_status = dispatch(argc, argv);
    /* A step whose failure is only a note, such as drawing a saved run, may have been stopped. */
    if (exit_status != EXIT_INTERRUPTED && stop_check() != ST_OK)
        exit_status = cli_fail(ST_INTERRUPTED);
    /* A reader that has seen enough, such as head, is no failure of ours. */
    cli_flush();
    if (output_error && output_error != EPIPE)
        return (int)cli_fail(
            failure(ST_SYSTEM, "cannot write the output: %s", strerror(output_error)));
    return (int)exit_status;
}
