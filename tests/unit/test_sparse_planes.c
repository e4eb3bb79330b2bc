/* A preview's planes are padding just where the planes that they show are. */
#include "check.h"
#include "source/sparse_planes.h"

enum { DEPTH = 9, WIDTH = 12 };

static double sum_of_plane(spim_source *source, int64_t z)
{
    spim_stats stats = {sizeof stats};
    assert_int_equal(spim_source_stats(source,
                                       SPIM_READ_PARAMS(.box = {{0, 0, z}, {WIDTH, 1, z + 1}}),
                                       &stats, NULL),
                     SPIM_OK);
    return stats.sum;
}

static void a_preview_has_the_padding_of_its_planes(void **state)
{
    (void)state;
    uint8_t ones[DEPTH * WIDTH];
    memset(ones, 1, sizeof ones);
    spim_source *whole, *sparse;
    assert_int_equal(spim_source_from_array(SPIM_ARRAY(.data = ones, .dtype = SPIM_DTYPE_UINT8,
                                                       .shape = {1, 1, DEPTH, 1, WIDTH}),
                                            &whole, NULL),
                     SPIM_OK);
    /* The first z voxels of plane z. */
    const spim_pad wedge = {SPIM_EVERY, SPIM_EVERY, 1, {{{{1, 0, -1}}, -0.5}}};
    assert_int_equal(spim_padding_add(&whole->padding, wedge, NULL), SPIM_OK);
    for (int64_t step = 2; step < 6; step++) {
        assert_int_equal(spim_source_sparse_planes(whole, step, &sparse, NULL), SPIM_OK);
        for (int64_t z = 0; z < sparse->info.shape.z; z++)
            assert_int_equal(sum_of_plane(sparse, z),
                             WIDTH - spim_min(z * step + step / 2, DEPTH - 1));
        spim_source_destroy(sparse);
    }
    spim_source_destroy(whole);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_preview_has_the_padding_of_its_planes)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
