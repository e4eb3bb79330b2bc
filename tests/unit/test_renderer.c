/* The library's manners: cancelling, threads, signals, and memory that stays flat. */
#include "check.h"

#include <pthread.h>
#include <signal.h>
#include <stdio.h>

#include "compute/context.h"
#include "compute/memory.h"

enum { SIDE = 48 };

/* A renderer with a volume of its own, whose one lit voxel is at (5, 6, 7). */
typedef struct {
    uint16_t voxels[SIDE][SIDE][SIDE];
    spim_source *source;
    spim_scene *scene;
    spim_renderer *renderer;
    int wrong_frames;
} client;

static client *client_create(spim_context *ctx)
{
    spim_error err;
    client *self = calloc(1, sizeof *self);
    assert_ok(spim_source_from_array(SPIM_ARRAY(.data = self->voxels, .dtype = SPIM_DTYPE_UINT16,
                                                .shape = {.z = SIDE, .y = SIDE, .x = SIDE}),
                                     &self->source, &err));
    assert_ok(spim_scene_create(&self->scene, &err));
    assert_ok(spim_scene_add_source(self->scene, self->source, &err));
    assert_ok(spim_renderer_create(ctx, &self->renderer, &err));
    return self;
}

static void client_destroy(client *self)
{
    spim_source_destroy(self->source);
    spim_scene_destroy(self->scene);
    spim_renderer_destroy(self->renderer);
    free(self);
}

static bool shows_new_value(client *self, int value)
{
    self->voxels[7][6][5] = (uint16_t)value;
    spim_source_changed(self->source);
    spim_frame *frame;
    bool right = !spim_render(self->renderer, self->scene,
                              SPIM_RENDER_PARAMS(.layers = SPIM_LAYER_VALUES | SPIM_LAYER_DEPTH),
                              &frame, NULL) &&
                 spim_frame_layer(frame, SPIM_LAYER_VALUES, 0)[6 * SIDE + 5] == (float)value;
    spim_frame_destroy(frame);
    return right;
}

static spim_context *new_context(void)
{
    spim_error err;
    spim_context *ctx;
    assert_ok(spim_context_create(NULL, &ctx, &err));
    return ctx;
}

static void on_signal(int number)
{
    (void)number;
}

/* Runs first, since the driver installs its handlers once in a process. */
TEST(the_callers_signal_handlers_stay)
{
    const int numbers[] = {SIGINT, SIGTERM, SIGUSR2, SIGABRT};
    for (int i = 0; i < SPIM_COUNT(numbers); i++)
        sigaction(numbers[i], &(struct sigaction){.sa_handler = on_signal}, NULL);
    spim_context *ctx = new_context();
    client *self = client_create(ctx);
    assert_true(shows_new_value(self, 1000));
    client_destroy(self);
    spim_context_destroy(ctx);
    for (int i = 0; i < SPIM_COUNT(numbers); i++)
        assert_true(signal(numbers[i], SIG_DFL) == on_signal);
}

static bool count_down(void *calls_left, const char *task, double fraction)
{
    assert_true(task && fraction >= 0 && fraction <= 1);
    return --*(int *)calls_left >= 0;
}

TEST(a_render_can_be_cancelled_at_any_report_and_the_next_one_works)
{
    spim_error err;
    spim_context *ctx = new_context();
    client *self = client_create(ctx);
    int allowed = 0;
    for (;; allowed++) {
        int calls_left = allowed;
        spim_frame *frame;
        spim_source_changed(self->source);
        spim_status status = spim_render(
            self->renderer, self->scene,
            SPIM_RENDER_PARAMS(.progress = count_down, .progress_user = &calls_left), &frame, &err);
        spim_frame_destroy(frame);
        if (calls_left >= 0) break;
        assert_refused(status, SPIM_ERR_CANCELLED, "cancelled while");
        assert_null(frame);
        assert_true(shows_new_value(self, 1000 + allowed));
    }
    assert_true(allowed >= 2);
    client_destroy(self);
    spim_context_destroy(ctx);
}

static spim_status render_at(client *self, const char *size, int calls_left, spim_frame **frame)
{
    spim_error err;
    assert_ok(spim_scene_set(self->scene, "size", size, &err));
    return spim_render(self->renderer, self->scene,
                       SPIM_RENDER_PARAMS(.progress = count_down, .progress_user = &calls_left),
                       frame, NULL);
}

TEST(a_cancelled_frame_of_another_size_leaves_no_trace)
{
    spim_error err;
    spim_context *ctx = new_context();
    client *self = client_create(ctx);
    memset(self->voxels[9], 9, sizeof self->voxels[9]);
    assert_ok(spim_scene_set(self->scene, "channels", "0,0,0", &err));
    assert_ok(spim_scene_set(self->scene, "azimuth", "30", &err));
    spim_frame *expected, *frame;
    assert_int_equal(render_at(self, "128x128", 999, &frame), SPIM_OK);
    spim_frame_destroy(frame);
    assert_int_equal(render_at(self, "64x64", 999, &expected), SPIM_OK);
    for (int calls = 0; calls < 4; calls++) {
        assert_int_equal(render_at(self, "128x128", calls, &frame), SPIM_ERR_CANCELLED);
        assert_int_equal(render_at(self, "64x64", 999, &frame), SPIM_OK);
        assert_memory_equal(spim_frame_pixels(frame), spim_frame_pixels(expected),
                            sizeof(uint8_t[64][64][4]));
        spim_frame_destroy(frame);
    }
    spim_frame_destroy(expected);
    client_destroy(self);
    spim_context_destroy(ctx);
}

static void *render_many(void *user)
{
    client *self = user;
    for (int i = 0; i < 50; i++)
        self->wrong_frames += !shows_new_value(self, 200 + (int)((uintptr_t)self % 9973) + i);
    return NULL;
}

TEST(renderers_work_on_separate_threads_with_shared_and_separate_contexts)
{
    spim_context *contexts[2] = {new_context(), new_context()};
    client *clients[4];
    pthread_t threads[4];
    for (int i = 0; i < 4; i++) {
        clients[i] = client_create(contexts[i % 2]);
        assert_int_equal(pthread_create(&threads[i], NULL, render_many, clients[i]), 0);
    }
    for (int i = 0; i < 2; i++) spim_context_destroy(contexts[i]);
    for (int i = 0; i < 4; i++) {
        pthread_join(threads[i], NULL);
        assert_int_equal(clients[i]->wrong_frames, 0);
        client_destroy(clients[i]);
    }
}

static long resident_kib(void)
{
    char line[128] = "";
    FILE *file = fopen("/proc/self/status", "r");
    while (fgets(line, sizeof line, file) && strncmp(line, "VmRSS:", 6) != 0) continue;
    (void)fclose(file);
    return strtol(line + 6, NULL, 10);
}

/* A sanitizer holds on to freed memory. */
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
enum { SANITIZED = true };
#else
enum { SANITIZED = false };
#endif

TEST(a_thousand_rounds_of_loading_and_rendering_keep_memory_flat)
{
    spim_error err;
    spim_context *ctx = new_context();
    spim_device *device;
    assert_ok(spim_context_device(ctx, &device, &err));
    uint64_t room = spim_memory_room(device);
    long settled_kib = 0;
    for (int round = 0; round < 1100; round++) {
        if (round == 100) settled_kib = resident_kib();
        client *self = client_create(ctx);
        assert_true(shows_new_value(self, 500 + round));
        client_destroy(self);
        assert_int_equal(spim_memory_room(device), room);
    }
    assert_true(settled_kib > 0 && (SANITIZED || resident_kib() < settled_kib + 2048));
    spim_device_release(device);
    spim_context_destroy(ctx);
}

TEST(after_a_device_error_the_next_render_opens_the_device_anew)
{
    spim_error err;
    spim_context *ctx = new_context();
    client *self = client_create(ctx);
    assert_true(shows_new_value(self, 1000));
    spim_device *before, *after;
    assert_ok(spim_context_device(ctx, &before, &err));
    assert_refused(spim_device_result(before, CL_INVALID_COMMAND_QUEUE, "run", &err),
                   SPIM_ERR_DEVICE, "CL_INVALID_COMMAND_QUEUE");
    assert_true(shows_new_value(self, 2000));
    assert_ok(spim_context_device(ctx, &after, &err));
    assert_ptr_not_equal(before, after);
    assert_int_equal(spim_memory_room(before), before->budget);
    spim_device_release(after);
    spim_device_release(before);
    client_destroy(self);
    spim_context_destroy(ctx);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_callers_signal_handlers_stay),
        cmocka_unit_test(a_render_can_be_cancelled_at_any_report_and_the_next_one_works),
        cmocka_unit_test(a_cancelled_frame_of_another_size_leaves_no_trace),
        cmocka_unit_test(renderers_work_on_separate_threads_with_shared_and_separate_contexts),
        cmocka_unit_test(a_thousand_rounds_of_loading_and_rendering_keep_memory_flat),
        cmocka_unit_test(after_a_device_error_the_next_render_opens_the_device_anew),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
