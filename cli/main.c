/* The `spimray` command: picks a subcommand. */
#include <string.h>

#include "cli.h"

static const cli_command *const commands[] = {
    /* Pictures */
    &cli_render, &cli_movie, &cli_encode, &cli_view, &cli_serve,
    /* Volumes */
    &cli_filter, &cli_mesh, &cli_convert, &cli_stitch,
    /* Facts */
    &cli_psf, &cli_info, &cli_devices, &cli_filters, &cli_bench, NULL};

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

static spim_status print_manual(const char *name, spim_error *err)
{
    if (!name) {
        cli_print_manual_overview(commands);
        return SPIM_OK;
    }
    const cli_command *command;
    spim_status status = find_command(name, &command, err);
    if (!status) cli_print_manual(command);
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
    if (strcmp(words[0], "--complete") == 0) {
        cli_complete(commands, count - 1, words + 1);
        return SPIM_OK;
    }
    if (strcmp(words[0], "--man") == 0) return print_manual(words[1], err);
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
    return cli_run(command, count - 1, words + 1, err);
}

int main(int argc, char **argv)
{
    if (argc < 2) {
        cli_print_overview(stderr, commands);
        return EXIT_USAGE;
    }
    cli_restart_after_crash(argv);
    spim_error err;
    return cli_exit_status(run(argc - 1, argv + 1, &err), &err);
}
