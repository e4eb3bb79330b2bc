/* Voxels from a read callback. The volume would take 2 TB, and only the crop is asked for. */
#include <spimray.h>
#include <stdio.h>

static spim_status read_ramp(void *user, int64_t time, int64_t channel, const spim_box *box,
                             void *voxels, spim_error *err)
{
    (void)user, (void)time, (void)channel, (void)err;
    uint16_t *next = voxels;
    for (int64_t z = box->start[2]; z < box->stop[2]; z++)
        for (int64_t y = box->start[1]; y < box->stop[1]; y++)
            for (int64_t x = box->start[0]; x < box->stop[0]; x++) *next++ = (uint16_t)(x + y + z);
    return SPIM_OK;
}

int main(void)
{
    const spim_reader *reader = SPIM_READER(.read = read_ramp, .dtype = SPIM_DTYPE_UINT16,
                                            .shape = {.z = 10000, .y = 10000, .x = 10000});
    spim_error err;
    spim_context *ctx = NULL;
    spim_renderer *renderer = NULL;
    spim_source *source = NULL;
    spim_scene *scene = NULL;
    spim_frame *frame = NULL;
    bool failed =
        spim_context_create(NULL, &ctx, &err) || spim_renderer_create(ctx, &renderer, &err) ||
        spim_source_from_reader(reader, &source, &err) || spim_scene_create(&scene, &err) ||
        spim_scene_add_source(scene, source, &err) ||
        spim_scene_set(scene, "crop", "1000:1064,200:264,:50", &err) ||
        spim_render(renderer, scene, SPIM_RENDER_PARAMS(.layers = SPIM_LAYER_VALUES), &frame, &err);
    if (failed)
        (void)fprintf(stderr, "%s\n", err.message);
    else
        printf("%g\n", spim_frame_layer(frame, SPIM_LAYER_VALUES, 0)[0]); /* prints: 1249 */
    spim_frame_destroy(frame);
    spim_scene_destroy(scene);
    spim_source_destroy(source);
    spim_renderer_destroy(renderer);
    spim_context_destroy(ctx);
    return failed;
}
