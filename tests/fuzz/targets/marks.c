/* Reads the first file as points, tracks or a trace, by its name, and draws it. The text names the
 * column to colour by. */
#include <stdlib.h>

#include "figure/marking.h"
#include "fuzz.h"

static void check_marks(const spim_marks *marks)
{
    fuzz_say("%d marks, %d links, %d groups", (int)marks->count, (int)marks->link_count,
             marks->group_count);
    for (int64_t i = 0; i < marks->link_count; i++) {
        const spim_link link = marks->links[i];
        fuzz_require(spim_min(link.from, link.to) >= 0 &&
                         spim_max(link.from, link.to) < marks->count &&
                         marks->at[link.from].time <= marks->at[link.to].time,
                     "a link joins two marks, forwards in time", "");
    }
}

static spim_status draw(const spim_scene *scene, spim_source *specimen, spim_error *err)
{
    const spim_sources sources = {&specimen, 1};
    spim_logger logger = {0};
    spim_render_desc desc;
    spim_marks_cache cache = {0};
    spim_annotations all = {0};
    spim_bitmap bitmap;
    FUZZ_SUCCEEDS(spim_desc_build(scene, &sources, &logger, &desc, err), err);
    FUZZ_SUCCEEDS(spim_bitmap_create(desc.camera.width, desc.camera.height, 8, &bitmap, err), err);
    spim_bitmap_fill(bitmap, desc.look.background);
    const spim_status status = spim_annotations_build(scene, &sources, &desc, &cache, &logger,
                                                      (spim_progress){0}, &all, err);
    for (int kind = 0; kind < SPIM_MARK_KINDS && !status; kind++)
        if (all.of[kind].marks) check_marks(all.of[kind].marks);
    if (!status)
        FUZZ_SUCCEEDS(spim_annotations_draw(&all, &desc, 1, false, (spim_veil){0}, bitmap,
                                            (spim_progress){0}, err),
                      err);
    free(bitmap.pixels);
    spim_annotations_clear(&all);
    spim_marks_cache_clear(&cache);
    spim_desc_clear(&desc);
    return status;
}

spim_status fuzz_marks(const fuzz_input *input, spim_error *err)
{
    static const char json[] =
        "{\"spimray\": 1, \"size\": [40, 24], \"azimuth\": 30, \"perspective\": 50, \"time\": 2}";
    const char *name = input->first;
    const bool is_kind = strcmp(name, "tracks") == 0 || strcmp(name, "swc") == 0;
    spim_scene *scene;
    spim_source *specimen = fuzz_specimen();
    FUZZ_SUCCEEDS(spim_scene_from_json(json, NULL, &scene, err), err);
    FUZZ_SUCCEEDS(spim_scene_add_source(scene, specimen, err), err);
    spim_status status = spim_scene_set(scene, is_kind ? name : "points", name, err);
    if (!status && *input->text) status = spim_scene_set(scene, "color-by", input->text, err);
    if (!status) status = draw(scene, specimen, err);
    spim_scene_destroy(scene);
    spim_source_destroy(specimen);
    return status;
}
