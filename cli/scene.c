/* The scene that a command line describes: a stored one or a new one, with its overrides. */
#include <string.h>

#include "cli.h"

static const char *option_set_by(cli_setting setting)
{
    return strcmp(setting.name, "pipeline") == 0 ? "filter" : setting.name;
}

static bool was_given_before(const cli_arguments *arguments, int index)
{
    const char *name = option_set_by(arguments->settings[index]);
    for (int i = 0; i < index; i++)
        if (strcmp(option_set_by(arguments->settings[i]), name) == 0) return true;
    return false;
}

static spim_status apply(const cli_arguments *arguments, spim_scene *scene, spim_error *err)
{
    spim_status status = SPIM_OK;
    if (arguments->input_count) spim_scene_clear_inputs(scene);
    for (int i = 0; i < arguments->input_count && !status; i++)
        status = spim_scene_add_path(scene, arguments->inputs[i], err);

    for (int i = 0; i < arguments->setting_count && !status; i++) {
        cli_setting setting = arguments->settings[i];
        const spim_option *option = spim_option_find(option_set_by(setting));
        if (!option) continue;
        /* The first of a repeated option replaces what a loaded scene had. */
        bool adds = option->repeatable && was_given_before(arguments, i);
        if (strcmp(setting.name, "pipeline") != 0) {
            status = (adds ? spim_scene_append : spim_scene_set)(scene, option->name, setting.value,
                                                                 err);
            continue;
        }
        if (!adds) status = spim_scene_set(scene, option->name, NULL, err);
        if (!status) status = spim_scene_load_pipeline(scene, setting.value, err);
    }
    /* The user's own steps replace those of a stored scene. */
    if (cli_value(arguments, "allow-code") || cli_value(arguments, "filter") ||
        cli_value(arguments, "pipeline"))
        spim_scene_allow_code(scene);
    if (cli_value(arguments, "allow-network")) spim_scene_allow_network(scene);
    if (!status && !spim_scene_input(scene, 0) && !arguments->command->input_optional)
        return cli_usage_error(
            err, "no input is given; name a file, or demo: for the built-in specimen");
    return status;
}

/* Whoever asks for the exact picture of a stored scene does not want its resolution. */
static spim_status free_resolution(const cli_arguments *arguments, spim_scene *scene,
                                   spim_error *err)
{
    const char *exact = cli_value(arguments, "exact");
    if (!exact || strcmp(exact, "false") == 0) return SPIM_OK;
    spim_status status = spim_scene_set(scene, "reduce", NULL, err);
    return status ? status : spim_scene_set(scene, "level", NULL, err);
}

spim_status cli_scene(const cli_arguments *arguments, spim_scene **out, spim_error *err)
{
    const char *stored = cli_value(arguments, "scene");
    spim_status status = stored ? spim_scene_load(stored, out, err) : spim_scene_create(out, err);
    if (!status && stored && cli_value(arguments, "channels"))
        status = cli_choose_channels(arguments, *out, err);
    if (!status && stored) status = free_resolution(arguments, *out, err);
    if (!status) status = apply(arguments, *out, err);
    if (status) {
        spim_scene_destroy(*out);
        *out = NULL;
    }
    return status;
}
