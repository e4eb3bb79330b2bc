/* The calls of embed.h, and what a program that embeds the library relies on: threads and leaks. */
#include <malloc.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>

#include "check.h"

enum { NX = 37, NY = 23, NZ = 11, THREADS = 4 };
#define SHAPE .dtype = SPIM_DTYPE_UINT16, .shape = {.z = NZ, .y = NY, .x = NX}

static spim_context *ctx;

static uint16_t voxel(int64_t seed, int64_t x, int64_t y, int64_t z)
{
    return (uint16_t)((x * 7919 + y * 104729 + (z + seed) * (z + x * y) * 31) % 60000);
}

typedef struct {
    int seed, closed;
    atomic_int inside, overlaps;
    spim_status answer;
} formula;

static spim_status read_formula(void *user, int64_t time, int64_t channel, const spim_box *box,
                                void *voxels, spim_error *err)
{
    formula *self = user;
    self->overlaps += self->inside++;
    uint16_t *next = voxels;
    for (int64_t z = box->start[2]; z < box->stop[2]; z++)
        for (int64_t y = box->start[1]; y < box->stop[1]; y++)
            for (int64_t x = box->start[0]; x < box->stop[0]; x++)
                *next++ = voxel(self->seed + 10 * time + channel, x, y, z);
    self->inside--;
    if (self->answer) strcpy(err->message, "the camera is off");
    return self->answer;
}

static void close_formula(void *user)
{
    ((formula *)user)->closed++;
}

typedef struct {
    spim_renderer *renderer;
    spim_scene *scene;
} stage;

/* Takes the source. These two run on other threads too, where cmocka cannot assert. */
static bool stage_open(stage *self, spim_context *context, spim_source *source)
{
    *self = (stage){0};
    bool failed = spim_renderer_create(context, &self->renderer, NULL) ||
                  spim_scene_create(&self->scene, NULL) ||
                  spim_scene_add_source(self->scene, source, NULL);
    spim_source_destroy(source);
    return !failed;
}

/* Whether the picture is the maximum along z of that seed's voxels; from behind, mirrored. */
static bool shows(stage self, int seed, bool from_behind)
{
    spim_frame *frame;
    if (spim_scene_set(self.scene, "azimuth", from_behind ? "180" : "0", NULL) ||
        spim_render(self.renderer, self.scene, SPIM_RENDER_PARAMS(.layers = SPIM_LAYER_VALUES),
                    &frame, NULL))
        return false;
    const float *values = spim_frame_layer(frame, SPIM_LAYER_VALUES, 0);
    bool right = true;
    for (int i = 0; i < NX * NY; i++) {
        uint16_t peak = 0;
        for (int z = 0; z < NZ; z++) {
            uint16_t value = voxel(seed, from_behind ? NX - 1 - i % NX : i % NX, i / NX, z);
            if (value > peak) peak = value;
        }
        right &= values[i] == (float)peak;
    }
    spim_frame_destroy(frame);
    return right;
}

static void stage_close(stage self)
{
    spim_scene_destroy(self.scene);
    spim_renderer_destroy(self.renderer);
}

static spim_source *source_of(formula *data)
{
    spim_source *source;
    spim_source_from_reader(
        SPIM_READER(.read = read_formula, .close = close_formula, .user = data, SHAPE), &source,
        NULL);
    return source;
}

TEST(a_reader_gives_the_picture_and_is_closed_by_its_last_holder)
{
    formula data = {.seed = 3};
    stage self;
    assert_true(stage_open(&self, ctx, source_of(&data)));
    assert_true(shows(self, 3, false) && shows(self, 3, true));
    spim_scene_destroy(self.scene);
    assert_int_equal(data.closed, 0);
    spim_renderer_destroy(self.renderer);
    assert_int_equal(data.closed, 1);
}

TEST(a_reader_fills_chunks_that_are_narrower_than_the_box_one_at_a_time)
{
    enum { SIDE = 150 };
    static uint16_t voxels[SIDE][SIDE][SIDE];
    formula data = {0};
    spim_error err;
    spim_source *source;
    assert_ok(spim_source_from_reader(SPIM_READER(.read = read_formula, .user = &data,
                                                  .dtype = SPIM_DTYPE_UINT16, .chunk = {64, 64, 16},
                                                  .shape = {3, 2, SIDE, SIDE, SIDE}),
                                      &source, &err));
    assert_ok(spim_source_read(source, SPIM_READ_PARAMS(.time = 2, .channel = 1), voxels,
                               sizeof voxels, &err));
    int wrong = 0;
    for (int z = 0; z < SIDE; z++)
        for (int y = 0; y < SIDE; y++)
            for (int x = 0; x < SIDE; x++) wrong += voxels[z][y][x] != voxel(21, x, y, z);
    assert_int_equal(wrong, 0);
    assert_int_equal(data.overlaps, 0);
    spim_source_destroy(source);
}

TEST(a_readers_failure_reaches_the_caller_and_the_renderer_goes_on)
{
    formula data = {.answer = SPIM_ERR_IO};
    spim_error err;
    spim_frame *frame;
    stage self;
    assert_true(stage_open(&self, ctx, source_of(&data)));
    assert_refused(spim_render(self.renderer, self.scene, NULL, &frame, &err), SPIM_ERR_IO,
                   "cannot read 'array': the camera is off");
    data.answer = SPIM_OK;
    assert_true(shows(self, 0, true));
    stage_close(self);

    spim_source *source;
    assert_refused(spim_source_from_reader(SPIM_READER(SHAPE), &source, &err), SPIM_ERR_ARGUMENT,
                   "no callback");
    assert_refused(spim_source_from_reader(
                       SPIM_READER(.read = read_formula, .close = close_formula, .user = &data),
                       &source, &err),
                   SPIM_ERR_ARGUMENT, "dtype");
    assert_int_equal(data.closed, 1);
}

/* Each plane comes in two halves, from a buffer with padded rows that is wiped at once. */
static spim_status deliver(spim_source *live, int seed)
{
    uint16_t plane[NY][NX + 3];
    const spim_axes strides = {.y = sizeof plane[0], .x = sizeof plane[0][0]};
    spim_status status = SPIM_OK;
    for (int i = 0; i < 2 * NZ && !status; i++) {
        spim_axes start = {.z = i / 2, .x = i % 2 ? 20 : 0};
        for (int y = 0; y < NY; y++)
            for (int x = 0; x < NX; x++) plane[y][x] = voxel(seed, start.x + x, y, start.z);
        status = spim_source_write(live, &start,
                                   SPIM_ARRAY(.data = plane, .dtype = SPIM_DTYPE_UINT16,
                                              .shape = {.y = NY, .x = i % 2 ? NX - 20 : 20},
                                              .strides = &strides),
                                   NULL);
        memset(plane, 0xFF, sizeof plane);
    }
    return status;
}

static void *run_camera(void *live)
{
    for (int seed = 1; seed <= 300; seed++)
        if (deliver(live, seed)) return NULL;
    return live;
}

TEST(a_live_source_shows_what_was_written_last_even_from_another_thread)
{
    spim_error err;
    spim_source *live;
    stage self;
    assert_ok(spim_source_create_live(SPIM_ARRAY(SHAPE), &live, &err));
    assert_true(stage_open(&self, ctx, live));
    assert_false(shows(self, 0, true));
    assert_int_equal(deliver(live, 0), SPIM_OK);
    assert_true(shows(self, 0, true));

    pthread_t camera;
    void *delivered;
    assert_int_equal(pthread_create(&camera, NULL, run_camera, live), 0);
    for (int i = 0; i < 30; i++) shows(self, 0, true);
    pthread_join(camera, &delivered);
    assert_true(delivered && shows(self, 300, true));
    stage_close(self);
}

TEST(a_live_source_starts_as_a_copy_and_refuses_what_does_not_fit)
{
    uint8_t voxels[2][2][1][1][3] = {{{{{1, 2, 3}}}, {{{4, 5, 6}}}}, {{{{7, 8, 9}}}}}, row[3];
    const spim_array *all =
        SPIM_ARRAY(.data = voxels, .dtype = SPIM_DTYPE_UINT8, .shape = {2, 2, 1, 1, 3});
    const spim_array *one =
        SPIM_ARRAY(.data = "*", .dtype = SPIM_DTYPE_UINT8, .shape = {.y = 1, 1});
    spim_error err;
    spim_source *live, *borrowed;
    assert_ok(spim_source_create_live(all, &live, &err));
    memset(voxels, 0, sizeof voxels);
    assert_ok(spim_source_write(live, &(spim_axes){.t = 1, .x = 2}, one, &err));
    assert_refused(spim_source_write(live, &(spim_axes){.t = 1}, all, &err), SPIM_ERR_ARGUMENT,
                   "from t = 1");
    assert_refused(spim_source_write(live, &(spim_axes){.x = -1}, one, &err), SPIM_ERR_ARGUMENT,
                   "spans 0:3");
    assert_refused(spim_source_write(live, NULL, SPIM_ARRAY(.data = voxels, SHAPE), &err),
                   SPIM_ERR_ARGUMENT, "uint16 voxels");
    assert_ok(spim_source_read(live, SPIM_READ_PARAMS(.time = 1), row, sizeof row, &err));
    assert_memory_equal(row, ((uint8_t[]){7, 8, '*'}), sizeof row);
    assert_ok(spim_source_read(live, SPIM_READ_PARAMS(.channel = 1), row, sizeof row, &err));
    assert_memory_equal(row, ((uint8_t[]){4, 5, 6}), sizeof row);
    spim_source_destroy(live);

    assert_ok(spim_source_from_array(all, &borrowed, &err));
    assert_refused(spim_source_write(borrowed, NULL, one, &err), SPIM_ERR_ARGUMENT, "create_live");
    spim_source_destroy(borrowed);
    assert_refused(spim_source_create_live(
                       SPIM_ARRAY(.dtype = SPIM_DTYPE_UINT8, .shape = {9, 9, 99999, 99999, 99999}),
                       &live, &err),
                   SPIM_ERR_MEMORY, "more than is free");
}

static bool refuse(void *user, const char *task, double fraction)
{
    (void)user, (void)task, (void)fraction;
    return false;
}

TEST(a_buffer_takes_either_order_and_any_pitch_and_keeps_its_padding)
{
    enum { PITCH = 4 * 3 + 5 };
    static const uint16_t voxels[2][3] = {{0, 51, 102}, {153, 204, 255}};
    spim_error err;
    spim_source *source;
    stage self;
    assert_ok(spim_source_from_array(
        SPIM_ARRAY(.data = voxels, .dtype = SPIM_DTYPE_UINT16, .shape = {.y = 2, 3}), &source,
        &err));
    assert_true(stage_open(&self, ctx, source));
    assert_ok(spim_scene_set(self.scene, "window", "0:255", &err));
    assert_ok(spim_scene_set(self.scene, "color", "#ff5500", &err));
    assert_ok(spim_scene_set(self.scene, "size", "50x50", &err));

    for (int variant = 0; variant < 8; variant++) {
        bool is_bgra = variant & 1, upward = variant & 2;
        uint8_t found[2][PITCH] = {{0}}, expected[2][PITCH] = {{0}};
        for (size_t i = 0; i < 6; i++) {
            uint8_t *pixel = &expected[upward ? 1 - i / 3 : i / 3][1 + 4 * (i % 3)];
            pixel[is_bgra ? 2 : 0] = (uint8_t)voxels[i / 3][i % 3];
            pixel[1] = (uint8_t)(voxels[i / 3][i % 3] / 3);
            pixel[3] = 255;
        }
        spim_pixel_buffer *buffer =
            SPIM_PIXEL_BUFFER(.data = &found[upward][1], .width = 3, .height = 2,
                              .pitch = upward ? -PITCH : PITCH,
                              .order = is_bgra ? SPIM_PIXELS_BGRA : SPIM_PIXELS_RGBA);
        assert_ok(spim_scene_set(self.scene, "bits", variant & 4 ? "16" : "8", &err));
        assert_ok(spim_render_to_buffer(self.renderer, self.scene, NULL, buffer, &err));
        spim_source_changed(source);
        assert_refused(spim_render_to_buffer(self.renderer, self.scene,
                                             SPIM_RENDER_PARAMS(.progress = refuse), buffer, &err),
                       SPIM_ERR_CANCELLED, "");
        buffer->pitch = 3;
        assert_refused(spim_render_to_buffer(self.renderer, self.scene, NULL, buffer, &err),
                       SPIM_ERR_ARGUMENT, "in bytes");
        assert_memory_equal(found, expected, sizeof found);
    }
    stage_close(self);
}

/* Half of the threads share the context. */
static void *render_own_volumes(void *user)
{
    formula *data = user;
    spim_context *own = NULL;
    if (data->seed % 2) spim_context_create(NULL, &own, NULL);
    bool right = true;
    for (int round = 0; round < 5; round++, data->seed += THREADS) {
        stage self;
        right &= stage_open(&self, own ? own : ctx, source_of(data));
        for (int i = 0; i < 10; i++) right &= shows(self, data->seed, i % 2);
        stage_close(self);
    }
    spim_context_destroy(own);
    return right ? data : NULL;
}

TEST(four_threads_with_their_own_renderers_give_the_right_pictures)
{
    pthread_t threads[THREADS];
    formula data[THREADS] = {{0}, {1}, {2}, {3}};
    void *right[THREADS];
    for (int i = 0; i < THREADS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, render_own_volumes, &data[i]), 0);
    for (int i = 0; i < THREADS; i++) pthread_join(threads[i], &right[i]);
    for (int i = 0; i < THREADS; i++) assert_non_null(right[i]);
}

typedef struct {
    int64_t host;    /* in use now; a CPU driver's objects count too */
    uint64_t device; /* the ledger's peak, which any leak would drive up */
} footprint;

static footprint footprint_after_frames(stage self, int frames)
{
    spim_error err;
    uint64_t device = 0;
    for (int i = 0; i < frames; i++) {
        spim_frame *frame;
        assert_ok(spim_scene_set_numbers(self.scene, "azimuth", &(double){1 + i % 100}, 1, &err));
        assert_ok(spim_scene_set(self.scene, "size", "16x16", &err));
        assert_ok(spim_render(self.renderer, self.scene, NULL, &frame, &err));
        device = spim_frame_describe(frame)->peak_device_bytes;
        spim_frame_destroy(frame);
    }
    struct mallinfo2 heap = mallinfo2();
    return (footprint){(int64_t)(heap.uordblks + heap.hblkhd), device};
}

static footprint footprint_after_cycles(spim_context *context, int cycles)
{
    footprint last = {0};
    for (int i = 0; i < cycles; i++) {
        formula data = {0};
        stage self;
        assert_true(stage_open(&self, context, source_of(&data)));
        last = footprint_after_frames(self, 1);
        stage_close(self);
        assert_int_equal(data.closed, 1);
    }
    return last;
}

/* The smallest block of the heap takes 32 bytes, so one lost in every round would show. */
static void assert_flat(footprint before, footprint after, int rounds)
{
    print_message("%d rounds: %+d bytes\n", rounds, (int)(after.host - before.host));
    assert_true(after.host - before.host < 24 * (int64_t)rounds);
    assert_int_equal(after.device, before.device);
}

TEST(ten_thousand_frames_and_a_thousand_renderers_leak_nothing)
{
    spim_error err;
    spim_context *own; /* so that the peak is this test's */
    assert_ok(spim_context_create(NULL, &own, &err));
    footprint before = footprint_after_cycles(own, 200);
    assert_flat(before, footprint_after_cycles(own, 1000), 1000);

    formula data = {0};
    stage self;
    assert_true(stage_open(&self, own, source_of(&data)));
    before = footprint_after_frames(self, 200);
    assert_flat(before, footprint_after_frames(self, 10000), 10000);
    stage_close(self);
    spim_context_destroy(own);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_reader_gives_the_picture_and_is_closed_by_its_last_holder),
        cmocka_unit_test(a_reader_fills_chunks_that_are_narrower_than_the_box_one_at_a_time),
        cmocka_unit_test(a_readers_failure_reaches_the_caller_and_the_renderer_goes_on),
        cmocka_unit_test(a_live_source_shows_what_was_written_last_even_from_another_thread),
        cmocka_unit_test(a_live_source_starts_as_a_copy_and_refuses_what_does_not_fit),
        cmocka_unit_test(a_buffer_takes_either_order_and_any_pitch_and_keeps_its_padding),
        cmocka_unit_test(four_threads_with_their_own_renderers_give_the_right_pictures),
        cmocka_unit_test(ten_thousand_frames_and_a_thousand_renderers_leak_nothing),
    };
    if (spim_context_create(NULL, &ctx, NULL)) return 1;
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    spim_context_destroy(ctx);
    return failures;
}
