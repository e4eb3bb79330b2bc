#include "session/hashes.h"

#include <string.h>

#include "session/options.h"

/* FNV-1a, with the text's end. */
uint64_t hash_text(uint64_t hash, const char *text)
{
    do hash = (hash ^ (unsigned char)*text) * 0x100000001B3u;
    while (*text++);
    return hash;
}

uint64_t option_hash(const spim_scene *scene, const char *name)
{
    char *text = option_text(scene, name);
    uint64_t hash = hash_text(hash_text(1, name), text);
    spim_text_free(text);
    return hash;
}

uint64_t inputs_hash(const spim_scene *scene)
{
    uint64_t hash = 1;
    for (int i = 0; spim_scene_input(scene, i); i++)
        hash = hash_text(hash, spim_scene_input(scene, i));
    return hash;
}

static bool casts_colors(const spim_scene *scene)
{
    for (int i = 0; spim_scene_word(scene, "mode", i); i++)
        if (spim_mode_takes(spim_scene_word(scene, "mode", i), "light")) return true;
    return false;
}

static stage stage_of(const spim_scene *scene, const spim_option *option)
{
    const char *name = option->name;
    if (strcmp(option->group, "Reading") == 0 ||
        is_among(name, WORDS("series", "filter", "label-overlay")))
        return STAGE_DATASET;
    if (is_among(name, WORDS("time", "crop", "level", "label-ids", "tile-shifts")))
        return STAGE_VOXELS;
    if (is_among(name, WORDS("color", "gamma")))
        return casts_colors(scene) ? STAGE_RAYS : STAGE_COLORS;
    if (strcmp(option->group, "Overlays") == 0 ||
        is_among(name, WORDS("background", "invert", "label-opacity")))
        return STAGE_COLORS;
    return strcmp(name, "window") == 0 ? STAGE_WINDOW : STAGE_RAYS;
}

uint64_t hash_up_to(const spim_scene *scene, stage last)
{
    uint64_t hash = inputs_hash(scene);
    const spim_option *option;
    for (int i = 0; (option = spim_option_at(i)); i++)
        if (last == STAGE_COLORS || stage_of(scene, option) <= last)
            hash = (hash ^ hash >> 31 ^ option_hash(scene, option->name)) * 0x100000001B3u;
    return hash;
}

uint64_t scene_hash(const spim_scene *scene)
{
    return hash_up_to(scene, STAGE_COLORS);
}
