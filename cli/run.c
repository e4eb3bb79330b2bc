/* Runs one command. */
#include "cli.h"

static spim_status run_parsed(const cli_arguments *arguments, spim_error *err)
{
    if (cli_value(arguments, "help")) {
        cli_print_help(arguments->command);
        return SPIM_OK;
    }
    cli_signals_begin();
    cli_terminal_begin(cli_value(arguments, "quiet")     ? SPIM_LOG_WARNING
                       : cli_value(arguments, "verbose") ? SPIM_LOG_DEBUG
                                                         : SPIM_LOG_NOTE);
    spim_context *ctx;
    spim_status status = cli_context(arguments, &ctx, err);
    if (!status) status = arguments->command->run(arguments, ctx, err);
    spim_context_destroy(ctx);
    cli_terminal_end();
    return status;
}

spim_status cli_run(const cli_command *command, int count, char **words, spim_error *err)
{
    cli_arguments arguments;
    spim_status status = cli_parse(command, count, words, &arguments, err);
    if (!status) status = run_parsed(&arguments, err);
    cli_arguments_clear(&arguments);
    return status;
}
