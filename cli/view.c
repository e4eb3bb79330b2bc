/* spimray view: hands over to the viewer, so that this program needs no display library. */
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli.h"

#define VIEWER "spimray-view"

static bool takes_value(const cli_command *command, const char *name)
{
    for (int i = 0; cli_flag_at(command, i); i++)
        if (strcmp(cli_flag_at(command, i)->name, name) == 0)
            return cli_flag_at(command, i)->syntax;
    return true;
}

/* Fills `words`, whose texts the caller frees. False if memory ran out. */
static bool spell_out(const cli_arguments *arguments, char **words)
{
    bool whole = (*words++ = strdup(VIEWER));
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

/* The viewer beside this program, or else the one on the path. Returns only if there is none. */
static spim_status become_viewer(char **words, spim_error *err)
{
    char path[PATH_MAX + sizeof VIEWER] = "";
    if (readlink("/proc/self/exe", path, PATH_MAX - 1) > 0 && strrchr(path, '/')) {
        memcpy(strrchr(path, '/') + 1, VIEWER, sizeof VIEWER);
        execv(path, words);
    }
    execvp(VIEWER, words);
    return cli_fail(err, SPIM_ERR_IO,
                    "cannot start '" VIEWER
                    "': %s; build with -DSPIMRAY_VIEWER=ON, or use 'spimray "
                    "render'",
                    strerror(errno));
}

static spim_status view(const cli_arguments *arguments, spim_context *ctx, spim_error *err)
{
    (void)ctx;
    size_t count = (size_t)arguments->setting_count + (size_t)arguments->input_count + 2;
    char **words = calloc(count + 1, sizeof *words);
    if (!words) return cli_out_of_memory(err);
    spim_status status =
        spell_out(arguments, words) ? become_viewer(words, err) : cli_out_of_memory(err);
    for (size_t i = 0; i < count; i++) free(words[i]);
    free(words);
    return status;
}

const cli_command cli_view = {
    .name = "view",
    .operands = "[IN...] [OPTION...]",
    .summary = "Open a volume in a window",
    .example = "spimray view stack.tif --save-scene view.json",
    .flags = {CLI_SCENE_FLAG,
              {"save-scene", "OUT.json", "Write the scene on show when the viewer ends", 0},
              {"ui-scale", "FACTOR",
               "The size of the panels and their type; the display's by default", 0}},
    .uses_device = true,
    .input_optional = true,
    .run = view,
};
