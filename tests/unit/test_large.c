/* How much is read, and when: bricks, cameras that share a pass, prefetching and previews. */
#include <malloc.h>
#include <math.h>
#include <unistd.h>

#include "check.h"
#include "render/renderer.h"
#include "source/boxes.h"

/* A source of any size that counts what is read. It is 0 but for one voxel, which holds the time
 * point plus 1000. */
typedef struct {
    int64_t spot[3];
    _Atomic uint64_t voxels_read;
    int64_t slow_time; /* a time point after the first whose reads take long */
    spim_context *ctx;
    spim_renderer *renderer;
    spim_scene *scene;
    spim_frame *frame;
} fixture;

static spim_status read_spot(const spim_source *source, spim_region region, spim_block into,
                             spim_error *err)
{
    (void)err;
    fixture *self = source->state;
    const spim_box box = region.box;
    self->voxels_read += spim_box_voxels(box);
    if (self->slow_time && region.time == self->slow_time) usleep(200000);
    for (int64_t z = box.start[2]; z < box.stop[2]; z++)
        for (int64_t y = box.start[1]; y < box.stop[1]; y++) {
            uint16_t *row = (uint16_t *)spim_block_row(into, y - box.start[1], z - box.start[2]);
            memset(row, 0, (size_t)spim_box_side(box, 0) * sizeof *row);
            int64_t x = self->spot[0] - box.start[0];
            if (y == self->spot[1] && z == self->spot[2] && x >= 0 && x < spim_box_side(box, 0))
                row[x] = (uint16_t)(1000 + region.time);
        }
    return SPIM_OK;
}

static void leave_open(void *state)
{
    (void)state;
}

static void set(spim_scene *scene, const char *name, double number)
{
    spim_error err;
    assert_ok(spim_scene_set_numbers(scene, name, &number, 1, &err));
}

static void begin(fixture *self, spim_axes shape, uint64_t memory)
{
    static const spim_source_ops ops = {read_spot, leave_open};
    spim_error err;
    *self = (fixture){{shape.x / 3, shape.y / 3, shape.z / 3}};
    spim_source *source;
    spim_source_info info = {"spot", "test", shape, SPIM_DTYPE_UINT16};
    assert_ok(spim_source_create(info, &ops, self, &source, &err));
    assert_ok(spim_context_create(SPIM_CONTEXT_PARAMS(.device_memory = memory), &self->ctx, &err));
    assert_ok(spim_renderer_create(self->ctx, &self->renderer, &err));
    assert_ok(spim_scene_create(&self->scene, &err));
    assert_ok(spim_scene_add_source(self->scene, source, &err));
    assert_ok(spim_scene_set(self->scene, "window", "0:2000", &err));
    spim_source_destroy(source);
}

static void end(fixture *self)
{
    spim_frame_destroy(self->frame);
    spim_scene_destroy(self->scene);
    spim_renderer_destroy(self->renderer);
    spim_context_destroy(self->ctx);
}

static float brightest(const spim_frame *frame)
{
    const spim_frame_info *info = spim_frame_describe(frame);
    const float *values = spim_frame_layer(frame, SPIM_LAYER_VALUES, 0);
    float most = 0;
    for (int i = 0; i < info->width * info->height; i++) most = fmaxf(values[i], most);
    return most;
}

static const spim_frame_info *render(fixture *self, int flags)
{
    spim_error err;
    spim_frame_destroy(self->frame);
    assert_ok(spim_render(self->renderer, self->scene,
                          SPIM_RENDER_PARAMS(.layers = SPIM_LAYER_VALUES, .flags = flags),
                          &self->frame, &err));
    return spim_frame_describe(self->frame);
}

static spim_status check_frame(void *user, size_t index, spim_frame *frame, spim_error *err)
{
    (void)err;
    size_t *taken = user;
    assert_int_equal(index, (*taken)++);
    assert_true(brightest(frame) >= 1000 / 16.0F);
    spim_frame_destroy(frame);
    return SPIM_OK;
}

TEST(many_cameras_read_each_voxel_about_once)
{
    enum { CAMERAS = 6, SIDE = 200 };
    spim_error err;
    fixture self;
    begin(&self, (spim_axes){1, 1, SIDE, SIDE, SIDE}, 4 * SPIM_MIB);
    set(self.scene, "exact", 1);
    spim_scene *scenes[CAMERAS];
    for (int i = 0; i < CAMERAS; i++) {
        set(self.scene, "azimuth", 50 * i);
        assert_ok(spim_scene_copy(self.scene, &scenes[i], &err));
    }
    size_t taken = 0;
    assert_ok(spim_render_many(self.renderer, (const spim_scene *const *)scenes, CAMERAS,
                               SPIM_RENDER_PARAMS(.layers = SPIM_LAYER_VALUES), check_frame, &taken,
                               &err));
    assert_int_equal(taken, CAMERAS);
    assert_in_range(self.voxels_read, SIDE * SIDE * SIDE, SIDE * SIDE * SIDE * 11 / 10);
    for (int i = 0; i < CAMERAS; i++) spim_scene_destroy(scenes[i]);
    end(&self);
}

TEST(an_exact_slice_reads_only_the_planes_around_it)
{
    fixture self;
    begin(&self, (spim_axes){1, 1, 30000, 300, 300}, 8 * SPIM_MIB);
    spim_error err;
    set(self.scene, "exact", 1);
    assert_ok(spim_scene_set(self.scene, "mode", "slice", &err));
    assert_ok(spim_scene_set(self.scene, "center", "150,150,10000.5", &err));
    render(&self, 0);
    assert_true(brightest(self.frame) == 1000 && self.voxels_read <= 300UL * 300 * 8);
    end(&self);
}

static void play(fixture *self, int64_t times)
{
    for (int64_t time = 0; time < times; time++) {
        set(self->scene, "time", (double)time);
        render(self, 0);
        assert_true(brightest(self->frame) == (float)(1000 + time));
        spim_renderer_prefetch(self->renderer, (int64_t[]){(time + 1) % times, (time + 2) % times},
                               2);
    }
}

TEST(a_thousand_time_points_load_ahead_once_each_and_take_no_more_memory)
{
    enum { TIMES = 1000, VOXELS = 16 * 32 * 32 };
    fixture self;
    begin(&self, (spim_axes){TIMES, 1, 16, 32, 32}, 0);
    play(&self, TIMES);
    while (self.voxels_read < (TIMES + 2UL) * VOXELS) usleep(1000); /* with no call of ours */
    uint64_t device = spim_frame_describe(self.frame)->peak_device_bytes;
    size_t host = mallinfo2().uordblks;
    play(&self, TIMES);
    assert_true(self.voxels_read <= (2UL * TIMES + 2) * VOXELS);
    assert_int_equal(spim_frame_describe(self.frame)->peak_device_bytes, device);
    assert_true(mallinfo2().uordblks < host + 100000);
    end(&self);
}

TEST(a_filter_that_runs_ahead_makes_way_for_the_volume_on_show)
{
    spim_error err;
    fixture self;
    begin(&self, (spim_axes){2, 1, 128, 128, 128}, 8 * SPIM_MIB);
    self.slow_time = 1;
    assert_ok(spim_scene_set(self.scene, "filter", "top-hat:size=15", &err));
    assert_ok(spim_scene_set(self.scene, "crop", "0:128,0:128,0:20", &err));
    render(&self, 0);
    uint64_t before = self.voxels_read;
    spim_renderer_prefetch(self.renderer, (int64_t[]){1}, 1);
    while (self.voxels_read == before) usleep(1000);

    assert_ok(spim_scene_set(self.scene, "crop", "0:128,0:128,0:128", &err));
    const spim_frame_info *info = render(&self, 0);
    assert_int_equal(info->reduction[0] * info->reduction[1] * info->reduction[2], 1);
    assert_true(brightest(self.frame) == 1000);
    end(&self);
}

static const spim_frame_info *settle(fixture *self)
{
    while (render(self, SPIM_RENDER_PROGRESSIVE)->loaded < 1) usleep(20000);
    return spim_frame_describe(self->frame);
}

TEST(a_progressive_picture_starts_from_a_preview_and_sharpens_where_it_is_looked_at)
{
    spim_error err;
    fixture self;
    begin(&self, (spim_axes){1, 1, 900, 600, 600}, 64 * SPIM_MIB);
    assert_ok(spim_scene_set(self.scene, "size", "64x64", &err));
    const spim_frame_info *info = render(&self, SPIM_RENDER_PROGRESSIVE);
    assert_true(info->skips_voxels && info->loaded < 1);

    info = settle(&self);
    assert_true(!info->skips_voxels && info->reduction[0] > 1 &&
                brightest(self.frame) >= 1000 / 16.0F);

    assert_ok(spim_scene_set(self.scene, "center", "200,200,450", &err));
    set(self.scene, "pixel-size", 1);
    uint64_t before = self.voxels_read;
    assert_true(render(&self, SPIM_RENDER_PROGRESSIVE | SPIM_RENDER_DRAFT)->loaded == 1);
    assert_int_equal(self.voxels_read, before);
    info = settle(&self);
    assert_true(info->reduction[0] * info->reduction[1] * info->reduction[2] == 1);
    assert_true(spim_frame_layer(self.frame, SPIM_LAYER_VALUES, 0)[32 * 64 + 32] == 1000);
    assert_true(self.voxels_read - before < 100UL * 100 * 900 &&
                info->peak_device_bytes <= 64 * SPIM_MIB);

    before = self.voxels_read;
    set(self.scene, "pixel-size", 10);
    assert_true(settle(&self)->reduction[0] > 1 && self.voxels_read == before);
    end(&self);
}

static bool dawdle_once(void *user, const char *task, double fraction)
{
    (void)fraction;
    int *reports = user;
    if (strcmp(task, "filtering") == 0 && ++*reports == 2) usleep(600000);
    return true;
}

TEST(a_slow_filter_comes_first_where_it_is_looked_at_and_then_everywhere)
{
    enum { SIDE = 600, PLANES = 24 };
    spim_error err;
    fixture self;
    begin(&self, (spim_axes){1, 1, PLANES, SIDE, SIDE}, 32 * SPIM_MIB);
    assert_ok(spim_scene_set(self.scene, "filter", "top-hat:size=15", &err));
    assert_ok(spim_scene_set(self.scene, "size", "64x64", &err));
    assert_ok(spim_scene_set(self.scene, "center", "200,200,12", &err));
    set(self.scene, "pixel-size", 1);
    const int flags = SPIM_RENDER_PROGRESSIVE | SPIM_RENDER_STOP_LOADING;
    assert_ok(spim_render(self.renderer, self.scene,
                          SPIM_RENDER_PARAMS(.layers = SPIM_LAYER_VALUES, .flags = flags,
                                             .progress = dawdle_once, .progress_user = &(int){0}),
                          &self.frame, &err));
    assert_true(spim_frame_describe(self.frame)->skips_voxels);
    assert_true(spim_frame_layer(self.frame, SPIM_LAYER_VALUES, 0)[32 * 64 + 32] == 1000);
    assert_true(self.voxels_read < SIDE * SIDE * PLANES / 2);

    assert_ok(spim_scene_set(self.scene, "center", "500,500,12", &err));
    render(&self, flags);
    assert_true(isnan(spim_frame_layer(self.frame, SPIM_LAYER_VALUES, 0)[0]));
    assert_false(settle(&self)->skips_voxels);
    assert_true(spim_frame_layer(self.frame, SPIM_LAYER_VALUES, 0)[0] == 0);
    end(&self);
}

TEST(loading_in_the_background_stops_and_is_taken_up_again)
{
    const int stop = SPIM_RENDER_PROGRESSIVE | SPIM_RENDER_STOP_LOADING;
    spim_error err;
    fixture self;
    begin(&self, (spim_axes){1, 1, 900, 600, 600}, 64 * SPIM_MIB);
    spim_background *background = &self.renderer->cache.background;
    assert_ok(spim_scene_set(self.scene, "size", "64x64", &err));
    const spim_frame_info *info = render(&self, stop);
    assert_true(info->skips_voxels && info->loaded == 1);
    assert_true(render(&self, SPIM_RENDER_PROGRESSIVE)->loaded < 1);
    render(&self, stop);
    assert_false(spim_background_is_busy(background));
    assert_false(settle(&self)->skips_voxels);

    set(self.scene, "pixel-size", 1);
    uint64_t before = self.voxels_read;
    info = render(&self, stop);
    assert_true(info->reduction[0] > 1 && info->loaded == 1 && self.voxels_read == before);
    assert_int_equal(settle(&self)->reduction[0], 1);
    end(&self);
}

TEST(a_pick_in_a_preview_gives_the_value_of_the_voxel_that_it_names)
{
    spim_error err;
    fixture self;
    begin(&self, (spim_axes){1, 1, 900, 600, 600}, 64 * SPIM_MIB);
    self.spot[2] = 308; /* the plane that stands for 304 to 311 */
    assert_ok(spim_scene_set(self.scene, "size", "1x1", &err));
    assert_ok(spim_scene_set(self.scene, "mode", "slice", &err));
    assert_ok(spim_scene_set(self.scene, "center", "200.5,200.5,306.5", &err));
    spim_pick pick = {sizeof pick};
    assert_ok(spim_renderer_pick(self.renderer, self.scene,
                                 SPIM_RENDER_PARAMS(.flags = SPIM_RENDER_PROGRESSIVE), 0, 0, &pick,
                                 &err));
    assert_true(pick.found && pick.voxel[2] == 306 && pick.value == 0);
    end(&self);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(many_cameras_read_each_voxel_about_once),
        cmocka_unit_test(an_exact_slice_reads_only_the_planes_around_it),
        cmocka_unit_test(a_slow_filter_comes_first_where_it_is_looked_at_and_then_everywhere),
        cmocka_unit_test(loading_in_the_background_stops_and_is_taken_up_again),
        cmocka_unit_test(a_pick_in_a_preview_gives_the_value_of_the_voxel_that_it_names),
        cmocka_unit_test(a_filter_that_runs_ahead_makes_way_for_the_volume_on_show),
        cmocka_unit_test(a_thousand_time_points_load_ahead_once_each_and_take_no_more_memory),
        cmocka_unit_test(
            a_progressive_picture_starts_from_a_preview_and_sharpens_where_it_is_looked_at)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
