/* Fused sources, and the one grid of channels that share a ray. */
#include "check.h"
#include "scene/inputs.h"
#include "source/boxes.h"
#include "source/fusion/fusion.h"

enum { SIDE = 8, ACROSS = 32, TILES = ACROSS * ACROSS };

static spim_status count_and_fill(const spim_source *source, spim_region region, spim_block into,
                                  spim_error *err)
{
    (void)err;
    int *own = source->state;
    own[0]++;
    for (int64_t z = 0; z < spim_box_side(region.box, 2); z++)
        for (int64_t y = 0; y < spim_box_side(region.box, 1); y++)
            for (int64_t x = 0; x < spim_box_side(region.box, 0); x++)
                ((int *)spim_block_row(into, y, z))[x] = own[1];
    return SPIM_OK;
}

/* A cube of one value, whose state counts its reads. */
static spim_part tile_at(double x, double y, int value)
{
    static const spim_source_ops ops = {count_and_fill, free};
    spim_error err;
    spim_part part = {.world_from_voxel = spim_affine_identity()};
    part.world_from_voxel.shift = (spim_vec){{x, y, 0}};
    int *own = calloc(2, sizeof *own);
    own[1] = value;
    assert_ok(spim_source_create(
        (spim_source_info){"tile", "test", {1, 1, SIDE, SIDE, SIDE}, SPIM_DTYPE_INT32}, &ops, own,
        &part.source, &err));
    return part;
}

static void read_fused(spim_part *parts, int count, spim_box box, int *voxels, size_t bytes)
{
    spim_error err;
    spim_fusion fusion = {parts, count};
    fusion.grid = spim_fusion_grid(&fusion);
    spim_source *fused;
    assert_ok(spim_source_fused(&fusion, &(spim_logger){0}, &fused, &err));
    assert_ok(spim_source_read(fused, SPIM_READ_PARAMS(.box = box), voxels, bytes, &err));
    spim_source_destroy(fused);
}

TEST(a_box_reads_only_the_tiles_that_it_meets)
{
    static spim_part parts[TILES];
    for (int i = 0; i < TILES; i++) parts[i] = tile_at(6 * (i % ACROSS), 6 * floor(i / 32.0), i);
    int voxels[4];
    read_fused(parts, TILES, (spim_box){{65, 20, 0}, {69, 21, 1}}, voxels, sizeof voxels);
    assert_int_equal(voxels[0], 3 * ACROSS + 10);
    assert_int_equal(voxels[3], 3 * ACROSS + 11);
    for (int i = 0; i < TILES; i++) {
        assert_int_equal(*(int *)parts[i].source->state, i == voxels[0] || i == voxels[3]);
        spim_source_destroy(parts[i].source);
    }
}

TEST(labels_come_from_the_tile_whose_middle_is_nearer)
{
    spim_part parts[] = {tile_at(0, 0, 10), tile_at(4.3, 0, 900)};
    parts[0].source->channels->is_labels = true;
    int voxels[12];
    read_fused(parts, 2, (spim_box){{0, 3, 3}, {12, 4, 4}}, voxels, sizeof voxels);
    for (int x = 0; x < 12; x++) assert_int_equal(voxels[x], x < 6 ? 10 : 900);
    for (int i = 0; i < 2; i++) spim_source_destroy(parts[i].source);
}

/* A ramp of 10 a µm along x, in voxels of that side, from `corner` µm on. */
static void add_ramp(spim_scene *scene, float voxels[SIDE], double side, double corner)
{
    spim_error err;
    for (int x = 0; x < SIDE; x++) voxels[x] = (float)(10 * (corner + (x + 0.5) * side));
    spim_source *source;
    assert_ok(spim_source_from_array(
        SPIM_ARRAY(.data = voxels, .dtype = SPIM_DTYPE_FLOAT32, .shape = {.y = 1, .x = SIDE},
                   .voxel_size_um = {side, 1, 1}, .origin_um = (const double[]){corner, 0, 0}),
        &source, &err));
    assert_ok(spim_scene_add_source(scene, source, &err));
    spim_source_destroy(source);
}

static void describe_sharing(spim_inputs *inputs, spim_context *ctx, const spim_scene *scene,
                             spim_render_desc *desc)
{
    static const spim_mode_row sharing = {"sharing", .shares_ray = true};
    spim_error err;
    assert_ok(spim_inputs_update(inputs, ctx, scene, (spim_progress){0}, &err));
    assert_ok(spim_desc_build(scene, &inputs->shown, &(spim_logger){0}, desc, &err));
    desc->channels[0].mode = desc->channels[1].mode = &sharing;
    assert_ok(spim_desc_share_grid(desc, &inputs->fusions, &err));
}

TEST(channels_that_share_a_ray_get_one_grid_that_lasts)
{
    spim_error err;
    spim_context *ctx;
    spim_scene *scene;
    float ramps[3][SIDE], found[2][20];
    assert_ok(spim_context_create(NULL, &ctx, &err));
    assert_ok(spim_scene_create(&scene, &err));
    add_ramp(scene, ramps[0], 2, 0);
    add_ramp(scene, ramps[1], 1, 12);
    add_ramp(scene, ramps[2], 0.5, 3);
    spim_inputs inputs = {0};
    spim_render_desc desc, next;
    describe_sharing(&inputs, ctx, scene, &desc);
    for (int i = 0; i < 2; i++) {
        const spim_instance *each = &desc.instances[i];
        const spim_affine same = spim_affine_identity();
        assert_true(spim_box_equal(each->region.box, (spim_box){.stop = {20, 1, 1}}));
        assert_true(spim_affine_equal(&each->world_from_voxel, &same));
        assert_ok(spim_source_read(each->source, NULL, found[i], sizeof found[i], &err));
        for (int x = 0; x < 20; x++) {
            const bool is_data = i ? x >= 12 : x < 16;
            const double held = i ? x + 0.5 : fmin(fmax(x + 0.5, 1), 15);
            assert_true(fabs(found[i][x] - (is_data ? 10 * held : 0)) < 1e-4);
            assert_int_equal(is_data, !spim_padding_meets(&each->source->padding, 0, 0,
                                                          (spim_box){{x}, {x + 1, 1, 1}}));
        }
    }
    assert_ptr_equal(desc.instances[2].source, inputs.shown.at[2]);

    assert_ok(spim_scene_set(scene, "crop", "2:7,:,:", &err));
    describe_sharing(&inputs, ctx, scene, &next);
    for (int i = 0; i < 2; i++) {
        assert_ptr_equal(next.instances[i].source, desc.instances[i].source);
        assert_true(spim_box_equal(next.instances[i].region.box, (spim_box){{4}, {14, 1, 1}}));
    }
    spim_desc_clear(&desc);
    spim_desc_clear(&next);
    spim_inputs_clear(&inputs);
    spim_scene_destroy(scene);
    spim_context_destroy(ctx);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_box_reads_only_the_tiles_that_it_meets),
        cmocka_unit_test(labels_come_from_the_tile_whose_middle_is_nearer),
        cmocka_unit_test(channels_that_share_a_ray_get_one_grid_that_lasts)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
