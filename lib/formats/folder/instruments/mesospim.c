/* A mesoSPIM's stack has a sidecar with lines such as "[z_stepsize] 5.0". Raw ones have no header.
 */
#include <inttypes.h>
#include <stdlib.h>

#include "formats/folder/schemes.h"
#include "formats/plain/plain.h"
#include "os/path.h"

enum { MOST_BINNING = 8, SAMPLE = 2048 };

/* That of run.ome.zarr/tile.ome.zarr is run.ome.zarr_tile.ome.zarr_meta.txt. */
char *spim_mesospim_sidecar_path(const char *stack)
{
    spim_builder name = {0};
    spim_builder_add(&name, "%s" SPIM_MESOSPIM_SIDECAR, stack);
    char *path = spim_builder_finish(&name), *separator = path ? strrchr(path, '/') : NULL;
    if (separator && spim_path_ends_with(stack, ".zarr")) *separator = '_';
    return path;
}

static spim_status load(const spim_open_request *request, const char *stack, char **text,
                        spim_error *err)
{
    char *path = spim_mesospim_sidecar_path(stack);
    const spim_status status = spim_sidecar_load(request, path, text, err);
    free(path);
    return status;
}

static double number(const char *text, const char *key)
{
    return spim_sidecar_number(text, key, 0);
}

/* Frames are saved turned by 90°, and both their counts and their pixel size are before binning.
 * The stage's x and y run against the picture's, as in the software's default for BigStitcher. */
static spim_sidecar parse(const char *text, int64_t width)
{
    const double binning = number(text, "[y_pixels]") / (double)width,
                 pixel =
                     fmax(number(text, "[Pixelsize in um]"), number(text, "[Pixelsize_in_um]")) *
                     (binning == 2 || binning == 4 || binning == 8 ? binning : 1),
                 start = number(text, "[z_start]");
    spim_sidecar sidecar = {{{pixel, pixel, fabs(number(text, "[z_stepsize]"))}},
                            .corner_um = {{-number(text, "[x_pos]"), -number(text, "[y_pos]"),
                                           number(text, "[z_end]") < start ? -start : start}},
                            .channel = spim_sidecar_line(text, "[Laser]")};
    if (isnan(start)) sidecar.corner_um.at[2] = 0;
    sidecar.is_placed = spim_vec_length(sidecar.corner_um) < 1e9;
    return sidecar;
}

spim_status spim_mesospim_sidecar(const spim_sidecar_query *query, spim_sidecar *sidecar,
                                  spim_error *err)
{
    char *text;
    SPIM_TRY(load(query->request, query->path, &text, err));
    *sidecar = parse(text, query->width);
    free(text);
    return SPIM_OK;
}

/* How many of the pixels at a plane's end are 0. */
static spim_status count_zeros(const spim_file *file, const spim_dims *dims, int64_t z,
                               double *share, spim_error *err)
{
    uint16_t pixels[SAMPLE];
    const int64_t area = dims->size[1] * dims->size[2], count = spim_min(area, SAMPLE);
    SPIM_TRY(spim_file_read(file, 2 * (uint64_t)((z + 1) * area - count), pixels, 2 * (size_t)count,
                            err));
    int64_t zeros = 0;
    for (int64_t i = 0; i < count; i++) zeros += !pixels[i];
    *share = (double)zeros / (double)count;
    return SPIM_OK;
}

/* The file has its full size from the start, so a run that was stopped, or still goes on, ends in
 * zeros. A camera, with its offset, gives none. */
static spim_status find_written(const spim_file *file, spim_plain_array *array, spim_error *err)
{
    const spim_dims *dims = &array->dims;
    int64_t written = 0, blank = dims->size[0] - 1;
    double first, share;
    SPIM_TRY(count_zeros(file, dims, written, &first, err));
    SPIM_TRY(count_zeros(file, dims, blank, &share, err));
    if (first > 0 || share < 1) return SPIM_OK;
    while (blank - written > 1) {
        const int64_t middle = (written + blank) / 2;
        SPIM_TRY(count_zeros(file, dims, middle, &share, err));
        *(share < 1 ? &written : &blank) = middle;
    }
    array->end = 2 * (uint64_t)(blank * dims->size[1] * dims->size[2]);
    return SPIM_OK;
}

/* Only the file's size tells the binning. */
static spim_status measure(const char *text, const spim_file *file, spim_plain_array *array,
                           spim_error *err)
{
    static const char *const keys[] = {"[z_planes]", "[x_pixels]", "[y_pixels]"};
    int64_t *size = array->dims.size;
    for (int dim = 0; dim < 3; dim++) {
        const double count = number(text, keys[dim]);
        if (!(count >= 1 && count <= SPIM_MAX_SIDE))
            return spim_fail(err, SPIM_ERR_FORMAT,
                             "the sidecar of '%s' lacks a valid %s; describe the stack with --raw",
                             file->path, keys[dim]);
        size[dim] = (int64_t)count;
    }
    for (int binning = 1; binning <= MOST_BINNING; binning *= 2) {
        const int64_t binned[] = {size[0], size[1] / binning, size[2] / binning};
        if (spim_size_mul(spim_size_product(binned), 2) != file->size) continue;
        memcpy(size, binned, sizeof binned);
        return find_written(file, array, err);
    }
    if (file->size < spim_size_mul(spim_size_product(size), 2)) return SPIM_OK;
    return spim_fail(err, SPIM_ERR_FORMAT,
                     "'%s' is larger than the %" PRId64 " planes of %" PRId64 " x %" PRId64
                     " pixels that its sidecar states; describe it with --raw",
                     file->path, size[0], size[2], size[1]);
}

static spim_status mesospim_open(const spim_open_request *request, spim_source **out,
                                 spim_error *err)
{
    spim_plain_array array = {request->path, .type = spim_stored_parse("uint16"), {3, {0}, "ZYX"}};
    spim_file *file = NULL;
    char *text;
    SPIM_TRY(load(request, request->path, &text, err));
    spim_status status = spim_file_open(request->path, &file, err);
    if (!status) status = measure(text, file, &array, err);
    const spim_sidecar sidecar = parse(text, spim_max(array.dims.size[2], 1));
    spim_file_close(file);
    free(text);
    SPIM_TRY(status);
    spim_source_info info = {.format = "mesospim"};
    memcpy(info.voxel_size_um, sidecar.voxel_size_um.at, sizeof info.voxel_size_um);
    SPIM_TRY(spim_plain_source(info, &array, request, out, err));
    if (sidecar.is_placed) spim_source_set_origin(*out, sidecar.corner_um);
    spim_source_set_name(*out, 0, sidecar.channel.text);
    return SPIM_OK;
}

const spim_format_row spim_format_mesospim = {"a mesoSPIM stack", .open = mesospim_open};
