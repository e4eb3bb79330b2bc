#include "compute/fft.h"

#include <stdlib.h>

#include "base/text.h"

enum { CPU_LANES = 8, GPU_GROUP = 256, GPU_SCRATCH = 5120, MOST_LINE_BITS = 6, ALIGNMENT = 128 };
enum { TABLE_BYTES = 16 }; /* for each element of a line: a twiddle factor, and two slots */

/* How a device's kernels share the lines. */
typedef struct {
    int lanes, group, scratch;
} form;

static form form_of(const spim_device *device)
{
    const spim_device_facts *facts = &device->facts;
    if (facts->type != SPIM_DEVICE_GPU && device->form != SPIM_FORM_IMAGE)
        return (form){CPU_LANES, 1, SPIM_FFT_LONGEST};
    const int64_t fitting = (int64_t)facts->local_bytes / 8 - 128; /* drivers keep a little */
    return (form){1, facts->type == SPIM_DEVICE_GPU ? GPU_GROUP : 4,
                  (int)spim_clamp(fitting, SPIM_FFT_LONGEST, GPU_SCRATCH)};
}

/* 0 for a length with another factor, and for 1. Odd radices come last, where the elements of a
 * butterfly are neighbours: even ones would crowd into a few banks of a GPU's local memory. */
static uint64_t radices_of(int64_t length)
{
    static const int radices[] = {8, 4, 2, 5, 9, 3};
    uint64_t found = 0;
    for (int i = 0, stage = 0; i < SPIM_COUNT(radices); i++)
        for (; length % radices[i] == 0 && stage < 8; length /= radices[i])
            found |= (uint64_t)radices[i] << 8 * stage++;
    return length == 1 ? found : 0;
}

int64_t spim_fft_length(int64_t least)
{
    int64_t length = spim_max(least, 1);
    while (length > 1 && length < SPIM_FFT_LONGEST && !radices_of(length)) length++;
    return length;
}

static int64_t table_start(const spim_fft *fft, int axis)
{
    int64_t start = 0;
    for (int before = 0; before < axis; before++) start += TABLE_BYTES * fft->length[before];
    return start;
}

spim_fft spim_fft_plan(spim_device *device, const int64_t size[3], const int64_t kernel_size[3],
                       const int64_t length[3])
{
    spim_fft fft = {.device = device};
    memcpy(fft.size, size, sizeof fft.size);
    memcpy(fft.kernel_size, kernel_size, sizeof fft.kernel_size);
    memcpy(fft.length, length, sizeof fft.length);
    fft.halved = length[2] > 2 ? 2 : 1;
    fft.second = 3 - fft.halved;

    /* On a CPU, odd steps keep a line's elements out of each other's cache sets. */
    const int64_t odd = form_of(device).lanes > 1;
    const int64_t width = spim_round_up(spim_max(size[0], kernel_size[0]), SPIM_FFT_WIDTH);
    fft.row_bytes = 8 * width + 64 * odd;
    fft.rows_per_sheet = length[fft.second] | odd;
    fft.rows = fft.rows_per_sheet * (length[fft.halved] / 2 + 1);
    const int64_t rows = spim_round_up(fft.rows, 1 << MOST_LINE_BITS);
    fft.spectrum = spim_round_up(table_start(&fft, 3), ALIGNMENT);
    fft.transfer = fft.spectrum + rows * fft.row_bytes;
    fft.bytes = fft.transfer + rows * length[0] * 8;
    return fft;
}

/* Where the forward transform leaves a frequency. */
static cl_int slot_of(int64_t frequency, int64_t length)
{
    int64_t slot = 0;
    for (uint64_t radices = radices_of(length); radices; radices >>= 8) {
        const int64_t radix = (int64_t)(radices & 255);
        length /= radix;
        slot += frequency % radix * length;
        frequency /= radix;
    }
    return (cl_int)slot;
}

/* Each stage's twiddle factors, and then the slots of each frequency and of its negative. */
static spim_status write_table(const spim_fft *fft, int axis, spim_error *err)
{
    const int64_t length = fft->length[axis];
    float *table = calloc((size_t)length, TABLE_BYTES), *next = table;
    if (!table) return spim_fail_memory(err, "a Fourier transform");
    int64_t block = length;
    for (uint64_t radices = radices_of(length); radices; radices >>= 8) {
        const int64_t radix = (int64_t)(radices & 255), span = block / radix;
        for (int64_t i = span; i < block; i++) {
            const int64_t turns = i / span * (i % span);
            const double angle = -2 * SPIM_PI * (double)turns / (double)block;
            *next++ = (float)cos(angle);
            *next++ = (float)sin(angle);
        }
        block = span;
    }
    for (int64_t k = 0; k < length; k++) {
        const cl_int slots[] = {slot_of(k, length), slot_of((length - k) % length, length)};
        memcpy(table + 2 * (length + k), slots, sizeof slots);
    }
    spim_status status =
        spim_buffer_write(fft->memory, (uint64_t)(fft->start + table_start(fft, axis)), table,
                          (size_t)length * TABLE_BYTES, err);
    free(table);
    return status;
}

typedef struct {
    fft_pass pass;
    int64_t sheets;
} launch;

/* The pass along an axis, over an array; or with an origin, over the kernel. */
static launch pass_along(const spim_fft *fft, int axis, spim_fft_array real, const int64_t *origin)
{
    const form shape = form_of(fft->device);
    const int64_t *size = origin ? fft->kernel_size : fft->size, length = fft->length[axis];
    const int64_t pair = 8 * (int64_t)shape.lanes, row = fft->row_bytes;
    const int64_t sheet = row * fft->rows_per_sheet, spectrum = fft->start + fft->spectrum;
    const int64_t real_lines = spim_ceil_div(size[0], 2 * (int64_t)shape.lanes);
    const int64_t steps[] = {0, real.row, real.plane}, table = fft->start + table_start(fft, axis);
    launch one = {{.real = {real.start, steps[fft->halved], pair, steps[fft->second]},
                   .radices = radices_of(length),
                   .twiddles = table,
                   .slots = table + 8 * length,
                   .transfer = fft->start + fft->transfer,
                   .size = (cl_int)size[axis],
                   .length = (cl_int)length,
                   .border = origin ? FFT_ZEROS : FFT_MIRRORED,
                   .origin = origin ? (cl_int)origin[axis] : 0}};
    if (axis == fft->halved) {
        one.pass.spectrum = (fft_place){spectrum, sheet, 2 * pair, row};
        one.pass.lines = (cl_int)real_lines;
        one.sheets = size[fft->second];
    } else if (axis == fft->second) {
        one.pass.spectrum = (fft_place){spectrum, row, pair, sheet};
        one.pass.lines = (cl_int)(2 * real_lines);
        one.sheets = fft->length[fft->halved] / 2 + 1;
    } else {
        one.pass.spectrum = (fft_place){spectrum, pair, row * shape.lanes};
        one.pass.lines = (cl_int)spim_ceil_div(fft->rows, shape.lanes);
        one.sheets = 1;
    }
    for (int lines = 2; lines <= spim_min(shape.group, 1 << MOST_LINE_BITS); lines *= 2)
        one.pass.line_bits += lines * length <= shape.scratch;
    return one;
}

/* `more` are the arguments after the pass, up to three. */
static spim_status run(const spim_fft *fft, const char *file, const char *name, launch one,
                       const spim_arg more[3], spim_error *err)
{
    const form shape = form_of(fft->device);
    char defines[128];
    spim_format(defines, sizeof defines, "-DLANES=%d -DGROUP=%d -DSCRATCH=%d -cl-denorms-are-zero",
                shape.lanes, shape.group, shape.scratch);
    spim_kernel *kernel;
    SPIM_TRY(spim_kernel_get(fft->device, file, defines, name, &kernel, err));
    spim_arg args[6] = {SPIM_ARGS(fft->memory, SPIM_STRUCT(fft_pass, &one.pass))};
    if (more) memcpy(args + 2, more, 3 * sizeof *more);
    const int64_t groups = spim_ceil_div(one.pass.lines, 1 << one.pass.line_bits);
    const spim_range range = {{groups * shape.group, one.sheets}, {shape.group}, fft->watch};
    return spim_launch(kernel, range, args, err);
}

static spim_status multiply(const spim_fft *fft, int product, float whitening,
                            const int64_t *origin, spim_error *err)
{
    const spim_fft_array none = {0};
    const launch second = pass_along(fft, fft->second, none, origin);
    const bool has_second = second.pass.length > 1;
    /* Whitening takes spectra of means, as the squares of sums may overflow. */
    const double voxels = (double)spim_size_product(fft->length);
    const cl_float4 scales = {{(float)(1 / voxels), (float)pow(voxels, 1 - 2 * whitening)}};
    if (has_second) SPIM_TRY(run(fft, "fft.cl", "fft_forward", second, NULL, err));
    SPIM_TRY(run(fft, "fft.cl", "fft_multiply", pass_along(fft, 0, none, origin),
                 (spim_arg[]){SPIM_ARGS(product, whitening, scales)}, err));
    if (!has_second || product == FFT_KEEP) return SPIM_OK;
    return run(fft, "fft.cl", "fft_inverse", second, NULL, err);
}

spim_status spim_fft_begin(const spim_fft *fft, spim_fft_array kernel, const int64_t origin[3],
                           spim_error *err)
{
    for (int axis = 0; axis < 3; axis++) SPIM_TRY(write_table(fft, axis, err));
    const launch first = pass_along(fft, fft->halved, kernel, origin);
    SPIM_TRY(run(fft, "fft.cl", "fft_from_real", first, NULL, err));
    return multiply(fft, FFT_KEEP, 0, origin, err);
}

spim_status spim_fft_real_pass(const spim_fft *fft, const char *file, const char *name,
                               spim_fft_array array, spim_arg job, spim_error *err)
{
    return run(fft, file, name, pass_along(fft, fft->halved, array, NULL), (spim_arg[3]){job}, err);
}

spim_status spim_fft_multiply(const spim_fft *fft, int product, float whitening, spim_error *err)
{
    return multiply(fft, product, whitening, NULL, err);
}
