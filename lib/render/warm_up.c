#include "render/warm_up.h"

#include "source/boxes.h"
#include "source/dtype.h"
#include "spimray/embed.h"

enum { SIDE = 8 };
#define WORTH_IT (256 * SPIM_MIB)

static spim_status render_few(void *user, spim_progress progress, spim_error *err)
{
    const spim_warm_up *self = user;
    spim_renderer *renderer;
    spim_frame *frame = NULL;
    SPIM_TRY(spim_renderer_create(self->ctx, &renderer, err));
    renderer->logger = (spim_logger){0};
    renderer->ceiling = SPIM_MIB / 16;
    const spim_status status =
        spim_render(renderer, self->scene,
                    SPIM_RENDER_PARAMS(.layers = self->layers, .progress = progress.callback,
                                       .progress_user = progress.user),
                    &frame, err);
    spim_frame_destroy(frame);
    spim_renderer_destroy(renderer);
    return status;
}

/* Only what picks a kernel's variant. The voxels are steep, as texture units need them. */
static spim_status imitate(const spim_scene *scene, const spim_render_desc *desc, spim_scene **out)
{
    static const spim_option_id kept[] = {
        SPIM_OPT_VIEW,   SPIM_OPT_AZIMUTH,       SPIM_OPT_ELEVATION, SPIM_OPT_PERSPECTIVE,
        SPIM_OPT_DESKEW, SPIM_OPT_INTERPOLATION, SPIM_OPT_OCCLUSION};
    static const uint8_t voxels[SIDE * SIDE * SIDE * sizeof(double)] = {0x40, 0x40, 0x40, 0x40};
    SPIM_TRY(spim_scene_create(out, NULL));
    for (int i = 0; i < SPIM_COUNT(kept); i++) {
        spim_value_clear(&(*out)->values[kept[i]]);
        SPIM_TRY(spim_value_copy(&scene->values[kept[i]], &(*out)->values[kept[i]], NULL));
    }
    SPIM_TRY(spim_scene_set(*out, "mode", desc->channels->mode->name, NULL));
    spim_source *source;
    SPIM_TRY(spim_source_from_array(SPIM_ARRAY(.data = voxels,
                                               .dtype = desc->instances->source->info.dtype,
                                               .shape = {.z = SIDE, .y = SIDE, .x = SIDE}),
                                    &source, NULL));
    const spim_status status = spim_scene_add_source(*out, source, NULL);
    spim_source_destroy(source);
    return status;
}

void spim_warm_up_begin(spim_warm_up *self, const spim_renderer *renderer, const spim_scene *scene,
                        const spim_render_desc *desc, uint64_t layers)
{
    const spim_instance *first = desc->instances;
    const uint64_t bytes =
        spim_box_voxels(first->region.box) * spim_dtype_size(first->source->info.dtype);
    if (bytes < WORTH_IT || spim_brick_cache_bytes(&renderer->cache) || first->source->input ||
        desc->channels->is_labels)
        return;
    *self = (spim_warm_up){renderer->ctx, .layers = layers, .chore = {render_few, self}};
    if (imitate(scene, desc, &self->scene)) {
        spim_scene_destroy(self->scene);
        self->scene = NULL;
        return;
    }
    spim_background_init(&self->background);
    spim_background_add(&self->background, &self->chore);
}

void spim_warm_up_end(spim_warm_up *self)
{
    if (!self->scene) return;
    spim_background_cancel(&self->background, &self->chore);
    spim_background_destroy(&self->background);
    spim_scene_destroy(self->scene);
}
