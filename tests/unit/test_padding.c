/* Padding that a reader declares, on its way through a pipeline. */
#include <math.h>

#include "check.h"
#include "filter/pipeline.h"
#include "source/dtype.h"

enum { SIDE = 6, PLANE = SIDE * SIDE, VOXELS = SIDE * PLANE };

typedef struct {
    spim_context *ctx;
    spim_source *source;
    uint16_t voxels[2][VOXELS];
} stack;

/* Plane z holds 100 + z, but at time 1 the planes 1, 2 and 3 were never written. */
static int open_stack(void **state)
{
    static stack self;
    for (int i = 0; i < VOXELS; i++) {
        self.voxels[0][i] = (uint16_t)(100 + i / PLANE);
        self.voxels[1][i] = i < PLANE || i >= 4 * PLANE ? self.voxels[0][i] : 0;
    }
    assert_int_equal(spim_context_create(NULL, &self.ctx, NULL), SPIM_OK);
    assert_int_equal(
        spim_source_from_array(SPIM_ARRAY(.data = self.voxels, .dtype = SPIM_DTYPE_UINT16,
                                          .shape = {2, 1, SIDE, SIDE, SIDE}),
                               &self.source, NULL),
        SPIM_OK);
    for (int z = 1; z < 4; z++) {
        spim_pad plane = spim_pad_of_box(1, SPIM_EVERY, (spim_box){{0, 0, z}, {SIDE, SIDE, z + 1}});
        assert_int_equal(spim_padding_add(&self.source->padding, plane, NULL), SPIM_OK);
    }
    self.source->channels[0].window[1] = 200;
    *state = &self;
    return 0;
}

static int close_stack(void **state)
{
    stack *self = *state;
    spim_source_destroy(self->source);
    spim_context_destroy(self->ctx);
    return 0;
}

/* The first voxel of each plane, with NaN for padding. `step` may be NULL. */
static void assert_column(const stack *self, const char *step, int time, const float expected[SIDE])
{
    spim_source *filtered = NULL;
    if (step)
        assert_int_equal(spim_source_filter(self->ctx, self->source, (const char *[]){step, NULL},
                                            NULL, &filtered, NULL),
                         SPIM_OK);
    spim_source *source = step ? filtered : self->source;
    const spim_axes shape = source->info.shape;
    char stored[VOXELS * sizeof(double)];
    assert_int_equal(
        spim_source_read(source, SPIM_READ_PARAMS(.time = time), stored, sizeof stored, NULL),
        SPIM_OK);
    for (int z = 0; z < shape.z && z < SIDE; z++) {
        double found;
        spim_row_to_double(source->info.dtype,
                           stored + (size_t)(z * shape.y * shape.x) *
                                        spim_dtype_size(source->info.dtype),
                           &found, 1);
        spim_padding_blank(&source->padding, time, 0, (const int64_t[]){0, 0, z}, &found, 1);
        assert_true(isnan(expected[z]) ? isnan(found) : fabs(found - expected[z]) < 1e-4);
    }
    spim_source_destroy(filtered);
}

static void missing_planes_are_no_data_at_their_own_time(void **state)
{
    const stack *self = *state;
    assert_column(self, NULL, 0, (const float[SIDE]){100, 101, 102, 103, 104, 105});
    assert_column(self, NULL, 1, (const float[SIDE]){100, NAN, NAN, NAN, 104, 105});
    assert_column(self, "flip:axis=z", 1, (const float[SIDE]){105, 104, NAN, NAN, NAN, 100});
    assert_column(self, "minimum", 1, (const float[SIDE]){100, NAN, NAN, NAN, 104, 104});
    assert_column(self, "mean", 1, (const float[SIDE]){100, NAN, NAN, NAN, 313 / 3.0F, 314 / 3.0F});
    assert_column(self, "normalize", 1, (const float[SIDE]){0, NAN, NAN, NAN, 0.8F, 1});
    assert_column(self, "otsu", 1, (const float[SIDE]){0, NAN, NAN, NAN, 1, 1});
    assert_column(self, "bin", 1, (const float[SIDE]){100, NAN, 104.5F});
    assert_column(self, "project:reduce=mean", 1, (const float[SIDE]){103});
}

static void a_display_range_lasts_while_the_scale_does(void **state)
{
    const stack *self = *state;
    static const char *const steps[] = {"gaussian", "median",    "bin",
                                        "top-hat",  "normalize", "bin:reduce=sum"};
    for (int i = 0; i < SPIM_COUNT(steps); i++) {
        spim_source *filtered;
        assert_int_equal(spim_source_filter(self->ctx, self->source,
                                            (const char *[]){steps[i], NULL}, NULL, &filtered,
                                            NULL),
                         SPIM_OK);
        assert_true(filtered->channels[0].window[1] == (i < 3 ? 200 : 0));
        spim_source_destroy(filtered);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(missing_planes_are_no_data_at_their_own_time),
        cmocka_unit_test(a_display_range_lasts_while_the_scale_does)};
    return cmocka_run_group_tests(tests, open_stack, close_stack);
}
