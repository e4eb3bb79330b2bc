#include <spimray.h>
#include <stdio.h>

int main(void)
{
    static uint16_t voxels[32][64][64];
    for (size_t i = 0; i < 32; i++) voxels[i][2 * i][16 + i] = 1000;

    spim_error err;
    spim_context *ctx = NULL;
    spim_renderer *renderer = NULL;
    spim_source *source = NULL;
    spim_scene *scene = NULL;
    const spim_array *array = SPIM_ARRAY(.data = voxels, .dtype = SPIM_DTYPE_UINT16,
                                         .shape = {.z = 32, .y = 64, .x = 64});
    bool failed = spim_context_create(NULL, &ctx, &err) ||
                  spim_renderer_create(ctx, &renderer, &err) ||
                  spim_source_from_array(array, &source, &err) || spim_scene_create(&scene, &err) ||
                  spim_scene_add_source(scene, source, &err) ||
                  spim_scene_set(scene, "azimuth", "30", &err) ||
                  spim_render_to_files(renderer, scene, SPIM_OUTPUTS(.picture = "embed.png"), &err);
    if (failed) (void)fprintf(stderr, "%s\n", err.message);
    spim_scene_destroy(scene);
    spim_source_destroy(source);
    spim_renderer_destroy(renderer);
    spim_context_destroy(ctx);
    return failed;
}
