/* From the words of a command line to flags and inputs. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli.h"

static const cli_flag device_flags[] = {
    {"device", "gpu|cpu|INDEX|NAME", "The device; $SPIMRAY_DEVICE or the best one by default", 0},
    {"device-memory", "SIZE", "Cap all device memory, as in 512M or 4G", 0},
    {0}};

static const cli_flag filter_flags[] = {
    {"pipeline", "FILE", "Filters from a file, one step a line", 0},
    {"allow-code", NULL, "Run the code that a stored scene's filters hold", 0},
    {"allow-network", NULL, "Read from the hosts that a stored scene names", 0},
    {0}};

static const cli_flag common_flags[] = {{"quiet", NULL, "Print only warnings and errors", 'q'},
                                        {"verbose", NULL, "Print timings and choices too", 'v'},
                                        {"help", NULL, "Print this help", 'h'},
                                        {0}};

const cli_flag *cli_flag_at(const cli_command *command, int index)
{
    const cli_flag *const lists[] = {command->flags,
                                     cli_takes_option(command, "filter") ? filter_flags : NULL,
                                     command->uses_device ? device_flags : NULL, common_flags};
    for (int i = 0; i < 4; i++)
        for (const cli_flag *flag = lists[i]; flag && flag->name; flag++)
            if (index-- == 0) return flag;
    return NULL;
}

bool cli_takes_option(const cli_command *command, const char *name)
{
    const char *const *only = command->scene_options;
    while (only && *only && strcmp(*only, name) != 0) only++;
    return !only || *only;
}

cli_flag cli_option_flag(const spim_option *option)
{
    return (cli_flag){option->name, option->syntax, option->summary,
                      strcmp(option->name, "filter") == 0 ? 'f' : '\0'};
}

enum { MOST_NAMES = 256 };

/* The command's flags and scene options as one list, ended by a NULL name. */
static void list_flags(const cli_command *command, cli_flag all[MOST_NAMES])
{
    int count = 0;
    for (int i = 0; cli_flag_at(command, i); i++) all[count++] = *cli_flag_at(command, i);
    for (int i = 0; spim_option_at(i) && count + 1 < MOST_NAMES; i++) {
        const spim_option *option = spim_option_at(i);
        if (cli_takes_option(command, option->name)) all[count++] = cli_option_flag(option);
    }
    all[count] = (cli_flag){0};
}

/* `word` is "--name", "--name=value" or "-l". */
static spim_status find_flag(const cli_command *command, const char *word, cli_flag *found,
                             spim_error *err)
{
    cli_flag all[MOST_NAMES];
    list_flags(command, all);
    const char *names[MOST_NAMES] = {0}, *start = word + (word[1] == '-' ? 2 : 1);
    char name[64];
    (void)snprintf(name, sizeof name, "%.*s", (int)strcspn(start, "="), start);
    for (int i = 0; all[i].name; i++) {
        *found = all[i];
        names[i] = all[i].name;
        if (word[1] == '-' ? strcmp(name, all[i].name) == 0
                           : name[0] && name[0] == all[i].letter && !name[1])
            return SPIM_OK;
    }
    const char *suggestion = spim_suggest(name, names);
    int length = (int)strcspn(word, "=");
    if (suggestion)
        return cli_usage_error(err, "unknown option '%.*s'; did you mean '--%s'?", length, word,
                               suggestion);
    return cli_usage_error(err, "unknown option '%.*s'; see 'spimray %s --help'", length, word,
                           command->name);
}

bool cli_value_is_optional(cli_flag flag)
{
    return flag.syntax && strncmp(flag.syntax, "[=", 2) == 0;
}

/* For "--scale-bar 50": a number, perhaps with a unit, that names no file. */
static bool is_stray_length(const char *word)
{
    char *unit;
    return strtod(word, &unit) > 0 && strlen(unit) <= strlen(" µm") && !strpbrk(unit, "./*?") &&
           access(word, F_OK) != 0;
}

spim_status cli_parse(const cli_command *command, int count, char **words, cli_arguments *arguments,
                      spim_error *err)
{
    *arguments =
        (cli_arguments){.command = command,
                        .inputs = calloc((size_t)count + 1, sizeof *arguments->inputs),
                        .settings = calloc((size_t)count + 1, sizeof *arguments->settings)};
    if (!arguments->inputs || !arguments->settings) return cli_out_of_memory(err);

    bool only_inputs = false;
    for (int i = 0; i < count; i++) {
        const char *word = words[i];
        if (only_inputs || word[0] != '-' || !word[1]) {
            arguments->inputs[arguments->input_count++] = word;
            continue;
        }
        only_inputs = strcmp(word, "--") == 0;
        if (only_inputs) continue;

        cli_flag flag;
        spim_status status = find_flag(command, word, &flag, err);
        if (status) return status;
        const char *value = strchr(word, '=');
        if (value && !flag.syntax && !spim_option_find(flag.name))
            return cli_usage_error(err, "option '--%s' takes no value", flag.name);
        if (value)
            value++;
        else if (!flag.syntax)
            value = "true";
        else if (cli_value_is_optional(flag))
            value = i + 1 < count && is_stray_length(words[i + 1]) ? words[++i] : "true";
        else if (i + 1 < count &&
                 (strncmp(words[i + 1], "--", 2) != 0 || strchr(words[i + 1], '.')))
            value = words[++i];
        else
            return cli_usage_error(err, "option '--%s' needs a value: %s", flag.name, flag.syntax);
        arguments->settings[arguments->setting_count++] = (cli_setting){flag.name, value};
    }
    return SPIM_OK;
}

void cli_arguments_clear(cli_arguments *arguments)
{
    free(arguments->inputs);
    free(arguments->settings);
}
