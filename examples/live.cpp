// A live source that a camera writes to, rendered into the caller's own pixels, and a pick.
#include <cstdio>
#include <memory>
#include <spimray.h>
#include <stdexcept>
#include <vector>

static spim_error err;

static void check(spim_status status)
{
    if (status != SPIM_OK) throw std::runtime_error(err.message);
}

template <class T> using Owner = std::unique_ptr<T, void (*)(T *)>;

int main()
{
    spim_array stack{};
    stack.struct_size = sizeof stack;
    stack.dtype = SPIM_DTYPE_UINT16;
    stack.shape = {1, 1, 20, 48, 64};

    spim_context *ctx;
    check(spim_context_create(nullptr, &ctx, &err));
    Owner<spim_context> own_ctx(ctx, spim_context_destroy);
    spim_renderer *renderer;
    check(spim_renderer_create(ctx, &renderer, &err));
    Owner<spim_renderer> own_renderer(renderer, spim_renderer_destroy);
    spim_source *live;
    check(spim_source_create_live(&stack, &live, &err));
    Owner<spim_source> own_live(live, spim_source_destroy);
    spim_scene *scene;
    check(spim_scene_create(&scene, &err));
    Owner<spim_scene> own_scene(scene, spim_scene_destroy);
    check(spim_scene_add_source(scene, live, &err));
    check(spim_scene_set(scene, "window", "0:1000", &err));
    check(spim_scene_set(scene, "color", "red", &err));

    std::vector<uint16_t> exposure(48 * 64);
    exposure[10 * 64 + 30] = 1000;
    spim_array plane = stack;
    plane.data = exposure.data();
    plane.shape.z = 1;
    const spim_axes place = {0, 0, 7, 0, 0};
    check(spim_source_write(live, &place, &plane, &err));

    std::vector<uint8_t> screen(48 * 512);
    const spim_pixel_buffer buffer = {sizeof buffer, screen.data(), 64, 48, SPIM_PIXELS_BGRA, 512};
    check(spim_render_to_buffer(renderer, scene, nullptr, &buffer, &err));
    const uint8_t *pixel = &screen[10 * 512 + 30 * 4];
    std::printf("%d %d %d %d\n", pixel[0], pixel[1], pixel[2], pixel[3]); // prints: 0 0 255 255

    spim_pick pick{};
    pick.struct_size = sizeof pick;
    check(spim_scene_set(scene, "size", "64x48", &err));
    check(spim_renderer_pick(renderer, scene, nullptr, 30, 10, &pick, &err));
    std::printf("z = %d: %g\n", int(pick.voxel[2]), pick.value); // prints: z = 7: 1000
}
