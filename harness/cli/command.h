#pragma once

#include "results/verdict.h"

#include <getopt.h>
#include <jansson.h>
#include <stdint.h>

struct command {
    const char *name, *summary;
    const char *help; /* all that --help prints */
    /* argv[0] is the command's name. --help has been dealt with. */
    enum exit_status (*run)(int argc, char **argv);
};

#define COMMAND(name) extern const struct command name##_command;
#include "cli/commands.def"
#undef COMMAND

/* The whole program. It is apart from main so that tests can add faults first. */
int cli_main(int argc, char **argv);

/* getopt_long with our messages: sets *out_id to the next option's `val`, or to -1 after the last.
 * An unknown option or a missing value is ST_BAD_INPUT, with the valid options in the message.
 * `short_options` is as for getopt, without a leading colon. */
enum status cli_next_option(int argc, char **argv, const char *short_options,
                            const struct option *options, int *out_id);

enum { CLI_MAX_TIMEOUT_S = 24 * 60 * 60 };

/* Reads optarg, the value of `option`. */
enum status cli_parse_number(const char *option, uint64_t least, uint64_t most, uint64_t *out);
/* Reads optarg, a percentage, as a share of 1. */
enum status cli_parse_percent(const char *option, double most, double *out_share);
enum status cli_parse_threshold(double *out_share);

/* Prints failure_message() and gives the exit status for `st`. */
enum exit_status cli_fail(enum status st);

/* Flushes stdout. The program reports a write error when it ends. */
void cli_flush(void);

/* The one document that --json puts on stdout. */
void cli_print_json(const json_t *document);
