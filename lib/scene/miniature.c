#include "scene/miniature.h"

#include "spimray/embed.h"

enum { SIDE = 8 };

spim_status spim_scene_miniature(const spim_scene *scene, const spim_render_desc *desc,
                                 spim_scene **out, spim_error *err)
{
    static const spim_option_id kept[] = {
        SPIM_OPT_VIEW,   SPIM_OPT_AZIMUTH,       SPIM_OPT_ELEVATION, SPIM_OPT_PERSPECTIVE,
        SPIM_OPT_DESKEW, SPIM_OPT_INTERPOLATION, SPIM_OPT_OCCLUSION};
    /* With a step that is steep enough for texture units. */
    static const uint8_t voxels[SIDE][SIDE][SIDE * sizeof(double)] = {{{0x40, 0x40, 0x40, 0x40}}};
    SPIM_TRY(spim_scene_create(out, err));
    for (int i = 0; i < SPIM_COUNT(kept); i++) SPIM_TRY(spim_scene_take(*out, scene, kept[i], err));
    SPIM_TRY(spim_scene_set(*out, "mode", desc->channels->mode->name, err));
    spim_source *source;
    SPIM_TRY(spim_source_from_array(SPIM_ARRAY(.data = voxels,
                                               .dtype = desc->instances->source->info.dtype,
                                               .shape = {.z = SIDE, .y = SIDE, .x = SIDE}),
                                    &source, err));
    const spim_status status = spim_scene_add_source(*out, source, err);
    spim_source_destroy(source);
    return status;
}
