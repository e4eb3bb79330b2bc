/* What a viewer asks of frames and renderers. */
#include <math.h>

#include "check.h"

enum { X = 20, Y = 14, Z = 9 };

typedef struct {
    uint16_t voxels[2][Z][Y][X];
    spim_context *ctx;
    spim_renderer *renderer;
    spim_scene *scene;
    spim_frame *frame;
} fixture;

static int set_up(void **state)
{
    spim_error err;
    fixture *self = *state = calloc(1, sizeof *self);
    if (!self) return 1;
    self->voxels[0][2][3][4] = 900;
    self->voxels[1][7][10][15] = 500;
    spim_source *source;
    assert_ok(
        spim_source_from_array(SPIM_ARRAY(.data = self->voxels, .dtype = SPIM_DTYPE_UINT16,
                                          .shape = {1, 2, Z, Y, X}, .voxel_size_um = {1, 1, 2}),
                               &source, &err));
    assert_ok(spim_context_create(NULL, &self->ctx, &err));
    assert_ok(spim_renderer_create(self->ctx, &self->renderer, &err));
    assert_ok(spim_scene_create(&self->scene, &err));
    assert_ok(spim_scene_add_source(self->scene, source, &err));
    spim_source_destroy(source);
    return 0;
}

static int tear_down(void **state)
{
    fixture *self = *state;
    spim_frame_destroy(self->frame);
    spim_scene_destroy(self->scene);
    spim_renderer_destroy(self->renderer);
    spim_context_destroy(self->ctx);
    free(self);
    return 0;
}

static void set(fixture *self, const char *name, const char *text)
{
    spim_error err;
    assert_ok(spim_scene_set(self->scene, name, text, &err));
}

static const spim_frame_info *render(fixture *self, const spim_render_params *params)
{
    spim_error err;
    spim_frame_destroy(self->frame);
    assert_ok(spim_render(self->renderer, self->scene, params, &self->frame, &err));
    return spim_frame_describe(self->frame);
}

static void turn(fixture *self, const char *perspective)
{
    set(self, "azimuth", "40");
    set(self, "elevation", "-20");
    set(self, "center", "9,8,7");
    set(self, "size", "90x70");
    set(self, "perspective", perspective);
}

static void a_pick_finds_the_voxel_that_projects_to_its_pixel(void **state)
{
    spim_error err;
    fixture *self = *state;
    const double points[2][3] = {{4.5, 3.5, 5}, {15.5, 10.5, 15}};
    const int64_t voxels[2][3] = {{4, 3, 2}, {15, 10, 7}};
    for (int i = 0; i < 4; i++) {
        int channel = i % 2;
        turn(self, i < 2 ? "0" : "40");
        set(self, "mode", i < 2 ? "max" : "blend");
        render(self, NULL);
        double place[3], back[3];
        assert_true(spim_frame_project(self->frame, points[channel], place));
        spim_frame_unproject(self->frame, place, back);
        for (int axis = 0; axis < 3; axis++)
            assert_true(fabs(back[axis] - points[channel][axis]) < 1e-9);

        spim_pick pick = {sizeof pick};
        assert_ok(spim_renderer_pick(self->renderer, self->scene, NULL, (int)place[0],
                                     (int)place[1], &pick, &err));
        assert_true(pick.found && pick.channel == channel && pick.value == (channel ? 500 : 900));
        assert_memory_equal(pick.voxel, voxels[channel], sizeof pick.voxel);
        assert_true(render(self, NULL)->kernel_ms == 0);
        assert_ok(spim_renderer_pick(self->renderer, self->scene, NULL, 0, 0, &pick, &err));
        assert_false(pick.found);
    }
}

static void a_frames_matrices_give_its_camera_again(void **state)
{
    spim_error err;
    fixture *self = *state;
    for (int i = 0; i < 2; i++) {
        set(self, "modelview", NULL);
        set(self, "projection", NULL);
        turn(self, i ? "50" : "0");
        render(self, NULL);
        const double corner[3] = {X, 0, 2 * Z};
        double before[3], after[3];
        assert_true(spim_frame_project(self->frame, corner, before));
        const spim_frame_geometry_info *geometry = spim_frame_geometry(self->frame);
        assert_ok(spim_scene_set_numbers(self->scene, "modelview", geometry->modelview, 16, &err));
        assert_ok(
            spim_scene_set_numbers(self->scene, "projection", geometry->projection, 16, &err));
        render(self, NULL);
        assert_true(spim_frame_project(self->frame, corner, after));
        assert_true(fabs(after[0] - before[0]) < 1e-6 && fabs(after[1] - before[1]) < 1e-6);
        assert_int_equal(spim_frame_geometry(self->frame)->perspective, i);
    }
}

static void hidden_channels_are_listed_and_have_histograms(void **state)
{
    spim_error err;
    fixture *self = *state;
    set(self, "channels", "1");
    set(self, "crop", "2:,:,:");
    render(self, NULL);
    const spim_frame_channel_info *hidden = spim_frame_channel(self->frame, 0);
    const spim_frame_channel_info *shown = spim_frame_channel(self->frame, 1);
    assert_true(hidden->place == -1 && shown->place == 0 && shown->range[1] == 500);
    assert_null(spim_frame_channel(self->frame, 2));
    const spim_frame_geometry_info *geometry = spim_frame_geometry(self->frame);
    assert_true(geometry->crop_low[0] == 2 && geometry->whole_high[2] == 2 * Z &&
                geometry->shape.x == X);

    uint64_t counts[3];
    assert_ok(spim_renderer_histogram(self->renderer, self->scene,
                                      SPIM_HISTOGRAM_PARAMS(.high = 900), counts, 3, &err));
    assert_true(counts[0] == (X - 2) * Y * Z - 1 && counts[1] == 0 && counts[2] == 1);
    assert_refused(spim_renderer_histogram(self->renderer, self->scene,
                                           SPIM_HISTOGRAM_PARAMS(.channel = 2, .high = 1), counts,
                                           3, &err),
                   SPIM_ERR_ARGUMENT, "no channel 2");
}

static void viewports_keep_their_own_rays(void **state)
{
    fixture *self = *state;
    for (int round = 0; round < 2; round++)
        for (int viewport = 0; viewport < 3; viewport++) {
            set(self, "view", (const char *[]){"xz", "zy", "xz"}[viewport]);
            int flags = viewport == 2 ? SPIM_RENDER_DRAFT : 0;
            double ms =
                render(self, SPIM_RENDER_PARAMS(.viewport = viewport, .flags = flags))->kernel_ms;
            assert_int_equal(ms > 0, round == 0);
        }
}

static void a_command_quotes_what_a_shell_would_change(void **state)
{
    spim_error err;
    fixture *self = *state;
    spim_scene_clear_inputs(self->scene);
    assert_ok(spim_scene_add_path(self->scene, "-it's $x.tif", &err));
    set(self, "exact", "true");
    set(self, "azimuth", "-30");
    set(self, "clip", "1,0,0,5,0,1,0,6");
    char *line;
    assert_ok(spim_scene_to_command(self->scene, &line, &err));
    assert_string_equal(line, "spimray render ./'-it'\\''s $x.tif' --exact --azimuth=-30 "
                              "--clip=1,0,0,5 --clip=0,1,0,6");
    spim_text_free(line);
}

#define WITH_FIXTURE(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        WITH_FIXTURE(a_pick_finds_the_voxel_that_projects_to_its_pixel),
        WITH_FIXTURE(a_frames_matrices_give_its_camera_again),
        WITH_FIXTURE(hidden_channels_are_listed_and_have_histograms),
        WITH_FIXTURE(viewports_keep_their_own_rays),
        WITH_FIXTURE(a_command_quotes_what_a_shell_would_change)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
