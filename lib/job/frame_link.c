#include "job/frame_link.h"

#include <inttypes.h>
#include <stdlib.h>

#include "formats/png.h"
#include "scene/scene_json.h"

/* Shards on different devices may choose windows that differ in their last digits. */
static void blur(spim_value *value)
{
    for (int i = 0; i < value->count; i++)
        value->atoms[i].number = spim_round_to_digits(value->atoms[i].number, 3);
}

static spim_status hash_of(const spim_movie_plan *plan, int64_t frame, const char *path,
                           uint64_t *hash, spim_error *err)
{
    spim_scene *scene;
    SPIM_TRY(spim_movie_plan_scene(plan, frame, &scene, err));
    blur(&scene->values[SPIM_OPT_WINDOW]);
    blur(&scene->values[SPIM_OPT_ISO]);
    char *json;
    spim_status status = spim_scene_json_for(scene, path, &json, err);
    if (!status) *hash = spim_hash(0, json, strlen(json)) | 1;
    free(json);
    spim_scene_destroy(scene);
    return status;
}

spim_status spim_frame_link_make(const spim_movie_plan *plan, int64_t frame, const char *path,
                                 spim_frame_link *link, spim_error *err)
{
    *link = (spim_frame_link){frame};
    if (frame + 1 < plan->frames) SPIM_TRY(hash_of(plan, frame + 1, path, &link->next, err));
    return hash_of(plan, frame, path, &link->own, err);
}

spim_phrase spim_frame_link_text(spim_frame_link link)
{
    spim_phrase phrase;
    spim_format(phrase.text, sizeof phrase.text, "%" PRId64 " %" PRIx64 " %" PRIx64, link.number,
                link.own, link.next);
    return phrase;
}

spim_status spim_frame_link_read(const char *path, spim_frame_link *link, spim_error *err)
{
    spim_file *file;
    spim_phrase phrase;
    SPIM_TRY(spim_file_open(path, &file, err));
    spim_status status = spim_png_read_link(file, &phrase, err);
    spim_file_close(file);
    char *rest = phrase.text;
    link->number = *rest ? spim_clamp(strtoll(rest, &rest, 10), 0, SPIM_MAX_FRAMES) : -1;
    link->own = strtoull(rest, &rest, 16);
    link->next = strtoull(rest, &rest, 16);
    return status;
}
