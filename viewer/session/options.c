#include "session/options.h"

#include <math.h>
#include <string.h>

#include "session/must.h"

bool is_among(const char *word, const char *const *list)
{
    while (*list && strcmp(*list, word) != 0) list++;
    return *list;
}

spim_scene *scene_copy(const spim_scene *scene)
{
    spim_scene *copy;
    spim_scene_copy(scene, &copy, NULL);
    return must(copy);
}

char *option_text(const spim_scene *scene, const char *name)
{
    char *text;
    spim_scene_get(scene, name, &text, NULL);
    return must(text);
}

int option_numbers(const spim_scene *scene, const char *name, double *numbers, int capacity)
{
    size_t count = 0;
    spim_scene_get_numbers(scene, name, numbers, (size_t)capacity, &count, NULL);
    return (int)count;
}

bool option_is_set(const spim_scene *scene, const char *name)
{
    return option_numbers(scene, name, NULL, 0) > 0;
}

double option_number(const spim_scene *scene, const char *name)
{
    double number = NAN;
    option_numbers(scene, name, &number, 1);
    return number;
}

phrase option_phrase(const spim_scene *scene, const char *name)
{
    char *text = option_text(scene, name);
    phrase result = phrase_of("%s", text);
    spim_text_free(text);
    return result;
}

void option_set_number(spim_scene *scene, const char *name, double number)
{
    spim_scene_set_numbers(scene, name, &number, 1, NULL);
}

void option_scale(spim_scene *scene, const char *name, double factor)
{
    const spim_option *option = spim_option_find(name);
    double value = fmin(fmax(option_number(scene, name) * factor, option->min), option->max);
    if (option_is_set(scene, name)) option_set_number(scene, name, value);
}

void option_copy(const spim_scene *from, spim_scene *to, const char *name)
{
    char *text = option_text(from, name);
    spim_scene_set(to, name, option_is_set(from, name) ? text : NULL, NULL);
    spim_text_free(text);
}

void scene_clear_view(spim_scene *scene)
{
    for (int i = 0; spim_option_at(i); i++) {
        const spim_option *option = spim_option_at(i);
        if (is_among(option->group, WORDS("Camera", "Cuts", "Overlays", "Figure")) &&
            strcmp(option->name, "crop") != 0)
            spim_scene_set(scene, option->name, NULL, NULL);
    }
}
