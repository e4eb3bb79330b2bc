#include "hand_over.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define TAKEN_OVER "SPIMRAY_TAKEN_OVER"

static bool takes_value(const cli_command *command, const char *name)
{
    for (int i = 0; cli_flag_at(command, i); i++)
        if (strcmp(cli_flag_at(command, i)->name, name) == 0)
            return cli_flag_at(command, i)->syntax;
    return true;
}

/* Fills `words`, whose texts the caller frees. False if memory ran out. */
static bool spell_out(const cli_arguments *arguments, const char *program, char **words)
{
    bool whole = (*words++ = strdup(program));
    for (int i = 0; i < arguments->setting_count && whole; i++, words++) {
        cli_setting setting = arguments->settings[i];
        bool valued = takes_value(arguments->command, setting.name);
        whole = asprintf(words, "--%s%s%s", setting.name, valued ? "=" : "",
                         valued ? setting.value : "") >= 0;
        if (!whole) *words = NULL;
    }
    if (whole) whole = (*words++ = strdup("--"));
    for (int i = 0; i < arguments->input_count && whole; i++)
        whole = (*words++ = strdup(arguments->inputs[i]));
    return whole;
}

static spim_status become(char **words, const char *remedy, spim_error *err)
{
    char path[PATH_MAX + NAME_MAX + 1] = "";
    if (readlink("/proc/self/exe", path, PATH_MAX - 1) > 0 && strrchr(path, '/')) {
        (void)snprintf(strrchr(path, '/') + 1, NAME_MAX + 1, "%s", words[0]);
        execv(path, words);
    }
    execvp(words[0], words);
    return cli_fail(err, SPIM_ERR_IO, "cannot start '%s': %s; %s", words[0], strerror(errno),
                    remedy);
}

spim_status cli_hand_over(const cli_arguments *arguments, const char *program, const char *remedy,
                          spim_error *err)
{
    size_t count = (size_t)arguments->setting_count + (size_t)arguments->input_count + 2;
    char **words = calloc(count + 1, sizeof *words);
    if (!words) return cli_out_of_memory(err);
    spim_status status =
        spell_out(arguments, program, words) ? become(words, remedy, err) : cli_out_of_memory(err);
    for (size_t i = 0; i < count; i++) free(words[i]);
    free(words);
    return status;
}

int cli_take_over(cli_command command,
                  spim_status (*run)(const cli_arguments *, spim_context *, spim_error *), int argc,
                  char **argv)
{
    /* `spimray` leaves its own mark, which must not pass for a second start of this program. */
    if (!getenv(TAKEN_OVER) && !setenv(TAKEN_OVER, "1", 1)) unsetenv("SPIMRAY_RESTARTED");
    cli_restart_after_crash(argv);
    command.run = run;
    spim_error err;
    return cli_exit_status(cli_run(&command, argc - 1, argv + 1, &err), &err);
}
