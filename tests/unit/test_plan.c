/* Plans, for a device that exists only on paper and a source that must not be read. */
#include <stdlib.h>

#include "check.h"
#include "render/plan.h"
#include "source/boxes.h"

enum { SIDE = 600 };
#define VOLUME_BYTES ((uint64_t)SIDE * SIDE * SIDE * sizeof(uint16_t))

typedef struct {
    spim_device device;
    spim_source *source;
    spim_scene *scene;
    spim_plan_terms terms;
    spim_render_desc desc;
    spim_plan plan;
} fixture;

static spim_status refuse_to_read(const spim_source *source, spim_region region, spim_block into,
                                  spim_error *err)
{
    (void)source, (void)region, (void)into, (void)err;
    fail_msg("a plan read voxels");
    return SPIM_ERR_IO;
}

static void leave_open(void *state)
{
    (void)state;
}

/* `options` are names and values in turn, up to a NULL. */
static void describe(fixture *self, const char *const *options, spim_render_desc *desc)
{
    spim_error err;
    for (; *options; options += 2)
        assert_ok(spim_scene_set(self->scene, options[0], options[1], &err));
    assert_ok(spim_desc_build(self->scene, &(spim_sources){&self->source, 1}, &(spim_logger){0},
                              desc, &err));
}

#define OPTIONS(...) ((const char *const[]){__VA_ARGS__, NULL})

static void begin(fixture *self, uint64_t budget, const char *const *options)
{
    static const spim_source_ops ops = {refuse_to_read, leave_open};
    spim_error err;
    *self =
        (fixture){.device.facts = {.type = SPIM_DEVICE_CPU, .max_alloc_bytes = (uint64_t)1 << 40}};
    self->terms = (spim_plan_terms){&self->device, budget, {.parts = 1}};
    assert_ok(spim_source_create(
        (spim_source_info){"cube", "test", {1, 1, SIDE, SIDE, SIDE}, SPIM_DTYPE_UINT16}, &ops, NULL,
        &self->source, &err));
    assert_ok(spim_scene_create(&self->scene, &err));
    assert_ok(spim_scene_add_source(self->scene, self->source, &err));
    describe(self, options, &self->desc);
    assert_ok(spim_plan_make(&self->terms, &self->desc, &self->plan, &err));
    assert_true(self->plan.for_films + self->plan.for_voxels <= budget);
}

static void end(fixture *self)
{
    spim_desc_clear(&self->desc);
    spim_scene_destroy(self->scene);
    spim_source_destroy(self->source);
}

static spim_pass pass_of(const fixture *self, bool gathers_statistics)
{
    spim_error err;
    spim_pass pass = {0, 1, gathers_statistics};
    assert_ok(spim_plan_pass(&self->plan, &(const spim_render_desc *){&self->desc}, &pass, &err));
    return pass;
}

static uint64_t owned_voxels(const spim_pass *pass)
{
    uint64_t sum = 0;
    for (int64_t i = 0; i < pass->brick_count; i++) sum += spim_box_voxels(pass->bricks[i].owned);
    return sum;
}

TEST(a_volume_that_fits_is_one_whole_brick)
{
    fixture self;
    begin(&self, 2 * VOLUME_BYTES, OPTIONS("exact", "true"));
    assert_false(self.plan.streams || spim_is_reduced(self.plan.factors));
    spim_pass pass = pass_of(&self, false);
    assert_true(pass.brick_count == 1 && pass.bricks->is_whole);
    free(pass.bricks);
    end(&self);
}

TEST(a_volume_that_does_not_fit_is_reduced_no_further_than_it_must_be)
{
    fixture self;
    begin(&self, VOLUME_BYTES, OPTIONS("mode", "max"));
    assert_false(self.plan.streams);
    assert_memory_equal(self.plan.factors, ((const int64_t[]){1, 1, 2}), sizeof self.plan.factors);
    end(&self);
}

TEST(exact_bricks_own_each_voxel_once_and_two_of_them_fit)
{
    fixture self;
    begin(&self, VOLUME_BYTES / 20, OPTIONS("exact", "true", "azimuth", "30"));
    assert_true(self.plan.streams && !spim_is_reduced(self.plan.factors));
    spim_pass pass = pass_of(&self, false);
    assert_int_equal(owned_voxels(&pass), (uint64_t)SIDE * SIDE * SIDE);
    for (const spim_brick *each = pass.bricks; each < pass.bricks + pass.brick_count; each++) {
        assert_true(spim_box_holds(each->loaded, each->owned));
        assert_true(2 * sizeof(uint16_t) * spim_box_voxels(each->loaded) <= self.plan.for_voxels);
        for (const spim_brick *other = pass.bricks; other < each; other++)
            assert_true(spim_box_is_empty(spim_box_meet(each->owned, other->owned)));
    }
    free(pass.bricks);
    end(&self);
}

TEST(only_statistics_need_the_bricks_that_are_out_of_sight)
{
    fixture self;
    begin(&self, VOLUME_BYTES / 20, OPTIONS("exact", "true", "slab", "10"));
    spim_pass seen = pass_of(&self, false), all = pass_of(&self, true);
    assert_in_range(owned_voxels(&seen), 10 * SIDE * SIDE, 20 * SIDE * SIDE);
    assert_int_equal(owned_voxels(&all), (uint64_t)SIDE * SIDE * SIDE);
    free(seen.bricks);
    free(all.bricks);
    end(&self);
}

TEST(statistics_come_first_only_where_rays_need_an_automatic_window)
{
    static const struct {
        const char *mode, *window;
        bool comes_first;
    } rows[] = {{"max", NULL, false},
                {"mean", NULL, false},
                {"blend", NULL, true},
                {"iso", NULL, true},
                {"blend", "0:9", false}};
    for (int i = 0; i < SPIM_COUNT(rows); i++) {
        fixture self;
        begin(&self, VOLUME_BYTES / 4,
              OPTIONS("exact", "true", "mode", rows[i].mode, "window", rows[i].window));
        assert_int_equal(self.plan.statistics_first, rows[i].comes_first);
        end(&self);
    }
}

TEST(ranks_share_the_voxels_evenly_in_slabs_along_one_axis)
{
    enum { RANKS = 3 };
    fixture self;
    spim_error err;
    begin(&self, 2 * VOLUME_BYTES, OPTIONS("mode", "blend"));
    self.terms.ranks = RANKS;
    for (self.terms.rank = 0; self.terms.rank < RANKS; self.terms.rank++) {
        assert_ok(spim_plan_make(&self.terms, &self.desc, &self.plan, &err));
        spim_pass pass = pass_of(&self, false);
        assert_int_equal(owned_voxels(&pass), (uint64_t)SIDE * SIDE * SIDE / RANKS);
        assert_int_equal(pass.bricks->owned.start[pass.sharing_axis],
                         self.terms.rank * SIDE / RANKS);
        free(pass.bricks);
    }
    end(&self);
}

TEST(another_camera_joins_a_streaming_plan_and_another_crop_does_not)
{
    fixture self;
    spim_render_desc turned, cropped;
    begin(&self, VOLUME_BYTES / 4, OPTIONS("exact", "true"));
    describe(&self, OPTIONS("azimuth", "40"), &turned);
    describe(&self, OPTIONS("crop", "1:,:,:"), &cropped);
    assert_true(spim_plan_join(&self.plan, &self.desc, &turned));
    assert_false(spim_plan_join(&self.plan, &self.desc, &cropped));
    spim_desc_clear(&turned);
    spim_desc_clear(&cropped);
    end(&self);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_volume_that_fits_is_one_whole_brick),
        cmocka_unit_test(a_volume_that_does_not_fit_is_reduced_no_further_than_it_must_be),
        cmocka_unit_test(exact_bricks_own_each_voxel_once_and_two_of_them_fit),
        cmocka_unit_test(only_statistics_need_the_bricks_that_are_out_of_sight),
        cmocka_unit_test(statistics_come_first_only_where_rays_need_an_automatic_window),
        cmocka_unit_test(ranks_share_the_voxels_evenly_in_slabs_along_one_axis),
        cmocka_unit_test(another_camera_joins_a_streaming_plan_and_another_crop_does_not)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
