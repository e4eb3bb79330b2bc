/* The `spimray` command: picks a subcommand, and turns its outcome into an exit status. */
#include <stdlib.h>
#include <string.h>

#include "cli.h"

static const cli_command *const commands[] = {&cli_render, &cli_info, &cli_devices, &cli_bench,
                                              NULL};

static spim_status find_command(const char *name, const cli_command **found, spim_error *err)
{
    const char *names[sizeof commands / sizeof(void *)] = {0};
    for (int i = 0; commands[i]; i++) {
        *found = commands[i];
        names[i] = commands[i]->name;
        if (strcmp(name, names[i]) == 0) return SPIM_OK;
    }
    const char *suggestion = strpbrk(name, "./:") ? NULL : spim_suggest(name, names);
    if (suggestion)
        return cli_usage_error(err, "unknown command '%s'; did you mean '%s'?", name, suggestion);
    return cli_usage_error(err, "unknown command '%s'; 'spimray --help' lists the commands", name);
}

static spim_status run_parsed(const cli_arguments *arguments, spim_error *err)
{
    if (cli_value(arguments, "help")) {
        cli_print_help(arguments->command);
        return SPIM_OK;
    }
    cli_terminal_begin(cli_value(arguments, "verbose") ? SPIM_LOG_DEBUG : SPIM_LOG_NOTE,
                       cli_value(arguments, "quiet"));
    spim_context *ctx;
    spim_status status = cli_context(arguments, &ctx, err);
    if (!status) status = arguments->command->run(arguments, ctx, err);
    spim_context_destroy(ctx);
    cli_terminal_end();
    return status;
}

static spim_status run(int count, char **words, spim_error *err)
{
    bool wants_help = strcmp(words[0], "--help") == 0 || strcmp(words[0], "-h") == 0 ||
                      strcmp(words[0], "help") == 0;
    if (strcmp(words[0], "--version") == 0) {
        printf("spimray %s\n", spim_version());
        return SPIM_OK;
    }
    if (wants_help && count == 1) {
        cli_print_overview(stdout, commands);
        return SPIM_OK;
    }
    const cli_command *command;
    spim_status status = find_command(words[wants_help], &command, err);
    if (status) return status;
    if (wants_help) {
        cli_print_help(command);
        return SPIM_OK;
    }
    cli_arguments arguments;
    status = cli_parse(command, count - 1, words + 1, &arguments, err);
    if (!status) status = run_parsed(&arguments, err);
    cli_arguments_clear(&arguments);
    return status;
}

int main(int argc, char **argv)
{
    if (argc < 2) {
        cli_print_overview(stderr, commands);
        return EXIT_USAGE;
    }
    spim_error err = {SPIM_ERR_IO, "cannot write to standard output"};
    spim_status status = run(argc - 1, argv + 1, &err);
    if (!status && fflush(stdout) == 0 && !ferror(stdout)) return EXIT_SUCCESS;

    (void)fprintf(stderr, "spimray: %s%s\n",
                  status == SPIM_ERR_CANCELLED ? "" : "error: ", err.message);
    if (status == SPIM_ERR_CANCELLED) return EXIT_INTERRUPTED;
    return status == SPIM_ERR_ARGUMENT ? EXIT_USAGE : EXIT_FAILURE;
}
