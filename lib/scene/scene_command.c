/* A scene as a command line. */
#include <stdlib.h>

#include "os/privacy.h"
#include "scene/scene.h"

static char *without_secrets(const char *path, void *unused)
{
    (void)unused;
    char *copy = spim_text_copy(path);
    if (copy) spim_url_strip_secrets(copy);
    return copy;
}

/* NULL if memory runs out. */
static char *text_of(const spim_param *param, const spim_value *value)
{
    char *text = spim_value_text(value, param);
    if (!text || !param->move_paths || !param->verbatim) return text;
    char *bare = param->move_paths(text, without_secrets, NULL);
    free(text);
    return bare;
}

static void add_quoted(spim_builder *line, const char *word)
{
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789%+,-./:=@_";
    const char *quote = *word && !word[strspn(word, plain)] ? "" : "'";
    spim_builder_add(line, "%s", quote);
    for (; *word; word++) spim_builder_add(line, *word == '\'' ? "'\\%c'" : "%c", *word);
    spim_builder_add(line, "%s", quote);
}

static void add_setting(spim_builder *line, const spim_param *param, const spim_value *value)
{
    const spim_option *option = &param->option;
    char *text = text_of(param, value);
    line->failed |= !text;
    if (text && !(option->default_value && strcmp(text, option->default_value) == 0)) {
        spim_builder_add(line, " --%s", option->name);
        if (option->type != SPIM_OPTION_FLAG || strcmp(text, "true") != 0) {
            spim_builder_add(line, "=");
            add_quoted(line, text);
        }
    }
    free(text);
}

spim_status spim_scene_to_command(const spim_scene *scene, char **out, spim_error *err)
{
    SPIM_REQUIRE(out, err);
    *out = NULL;
    SPIM_REQUIRE(scene, err);
    spim_builder line = {0};
    spim_builder_add(&line, "spimray render");
    for (int i = 0; i < scene->input_count; i++) {
        spim_builder_add(&line, "%s", scene->inputs[i].path[0] == '-' ? " ./" : " ");
        char *path = without_secrets(scene->inputs[i].path, NULL);
        line.failed |= !path;
        if (path) add_quoted(&line, path);
        free(path);
    }
    for (spim_option_id id = 0; id < SPIM_OPT_COUNT; id++) {
        const spim_param *param = &spim_options[id];
        const spim_value *value = &scene->values[id];
        int each = param->option.repeatable ? spim_param_width(param) : value->count;
        for (int first = 0; first < value->count; first += each)
            add_setting(&line, param, &(spim_value){value->atoms + first, each});
    }
    *out = spim_builder_finish(&line);
    return *out ? SPIM_OK : spim_fail_memory(err, "a command");
}
