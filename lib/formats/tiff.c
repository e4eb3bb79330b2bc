/* TIFF stacks and ImageJ hyperstacks: which page is which plane, and how large a voxel is. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "formats/format.h"
#include "formats/imagej.h"
#include "formats/tiff_pages.h"

/* A source's channels are the samples of its first page, then those of its second, and so on. */
static spim_status tiff_read(const spim_source *source, spim_region region, spim_block into,
                             spim_error *err)
{
    spim_tiff_pages *pages = source->state;
    const spim_axes *shape = &source->info.shape;
    int64_t samples = pages->kinds[pages->pages[0].series].samples;
    for (int64_t z = region.box.start[2]; z < region.box.stop[2]; z++) {
        int64_t plane = (region.time * shape->z + z) * shape->c + region.channel;
        SPIM_TRY(spim_tiff_decode(pages, plane / samples, plane % samples, region.box, into, err));
        into.data += into.plane_bytes;
    }
    return SPIM_OK;
}

static void tiff_close(void *pages)
{
    spim_tiff_pages_close(pages);
}

static const char *description_of(TIFF *tiff)
{
    const char *description = NULL;
    TIFFGetField(tiff, TIFFTAG_IMAGEDESCRIPTION, &description);
    return description;
}

static spim_status fail_missing_planes(const spim_tiff_pages *pages, int64_t promised, int64_t held,
                                       spim_error *err)
{
    return spim_fail(err, SPIM_ERR_FORMAT,
                     "'%s' is truncated: its header claims a size of %" PRId64
                     " planes, but it holds %" PRId64,
                     pages->file->path, promised, held);
}

/* Past 4 GiB, ImageJ writes one directory, and all planes back to back. */
static spim_status list_planes_after_first(spim_tiff_pages *pages, int64_t images, spim_error *err)
{
    spim_tiff_page page = pages->pages[0];
    const spim_tiff_kind *kind = &pages->kinds[0];
    uint64_t plane_bytes = (uint64_t)(kind->width * kind->height * kind->bits / 8);
    int64_t held = (int64_t)((pages->file->size - page.plain) / plane_bytes);
    if (held < images) return fail_missing_planes(pages, images, held, err);
    while (pages->count < images) {
        page.plain += plane_bytes;
        SPIM_TRY(spim_tiff_pages_add(pages, page, err));
    }
    return SPIM_OK;
}

static spim_status list_planes(spim_tiff_pages *pages, const spim_imagej *imagej, spim_error *err)
{
    bool one_directory = TIFFLastDirectory(pages->idle->tiff);
    SPIM_TRY(spim_tiff_pages_scan(pages, err));
    if (pages->count * pages->kinds[0].samples >= imagej->images) return SPIM_OK;
    if (one_directory && pages->pages[0].plain)
        return list_planes_after_first(pages, imagej->images, err);
    return fail_missing_planes(pages, imagej->images, pages->count, err);
}

static void keep_series(spim_tiff_pages *pages, const spim_open_request *request)
{
    int series = request->series >= 0 && request->series < pages->series ? request->series : 0;
    int64_t all = pages->count;
    pages->count = 0;
    for (int64_t i = 0; i < all; i++)
        if (pages->pages[i].series == series) pages->pages[pages->count++] = pages->pages[i];
    if (pages->series > 1)
        spim_log(request->logger, SPIM_LOG_WARNING,
                 "'%s' has pages of %d sizes or types; using series %d, which has %" PRId64
                 " of the %" PRId64 " pages (--series picks another)",
                 request->path, pages->series, series, pages->count, all);
}

/* tifffile describes its arrays as {"shape": [...]}. */
static int dimensions_described(const char *description)
{
    if (!description || !spim_starts_with(description, "{\"shape\": [")) return 0;
    int dimensions = 0;
    for (const char *next = strchr(description, '['); next && *next != ']';
         next = strpbrk(next + 1, ",]"))
        dimensions += strtoll(next + 1, NULL, 10) > 1;
    return dimensions;
}

static spim_axes shape_of(const spim_tiff_pages *pages, const spim_imagej *imagej,
                          const char *description, const spim_open_request *request)
{
    const spim_tiff_kind *kind = &pages->kinds[pages->pages[0].series];
    spim_axes stack = {1, kind->samples, pages->count, kind->height, kind->width};
    uint64_t stated =
        spim_size_product((const int64_t[]){imagej->channels, imagej->slices, imagej->frames});
    if (stated == (uint64_t)pages->count)
        stack = (spim_axes){imagej->frames, imagej->channels * kind->samples, imagej->slices,
                            kind->height, kind->width};
    else if (stated > 1)
        spim_log(request->logger, SPIM_LOG_WARNING,
                 "the ImageJ header of '%s' does not match its %" PRId64
                 " pages; reading them as one z stack",
                 request->path, pages->count);
    else if (description && (strstr(description, "<OME") || strstr(description, ":OME")))
        spim_log(request->logger, SPIM_LOG_WARNING,
                 "the OME-XML in '%s' is not read; taking its %" PRId64 " pages as one z stack",
                 request->path, pages->count);
    else if (dimensions_described(description) > 3 + (kind->samples > 1))
        spim_log(request->logger, SPIM_LOG_WARNING,
                 "'%s' holds an array of more than three dimensions; reading its %" PRId64
                 " pages as one z stack. Save it as an ImageJ hyperstack to keep its axes",
                 request->path, pages->count);
    return stack;
}

/* What programs write when they know no pixel size. */
static bool is_placeholder(double resolution, double unit_um)
{
    static const double for_print[] = {72, 96, 144, 150, 300, 600};
    double per_inch = resolution * 25400 / unit_um;
    for (int i = 0; i < SPIM_COUNT(for_print); i++)
        if (fabs(per_inch - for_print[i]) < 0.05) return true;
    return per_inch < 72;
}

static double pixel_size_um(TIFF *tiff, const spim_imagej *imagej, int axis)
{
    float resolution = 0;
    uint16_t unit = RESUNIT_NONE;
    TIFFGetField(tiff, axis ? TIFFTAG_YRESOLUTION : TIFFTAG_XRESOLUTION, &resolution);
    TIFFGetField(tiff, TIFFTAG_RESOLUTIONUNIT, &unit);
    double tag_um = unit == RESUNIT_CENTIMETER ? 1e4 : (unit == RESUNIT_INCH ? 25400 : 0);
    double described_um = imagej->unit_um[axis];

    if (!(resolution > 0)) return described_um;
    if (tag_um > 0 && !is_placeholder(resolution, tag_um)) return tag_um / resolution;
    if (unit == RESUNIT_CENTIMETER) return described_um > 0 ? tag_um / resolution : 0;
    /* Inches are also what writers put when they are given no unit. */
    return unit == RESUNIT_INCH && resolution >= 72 ? 0 : described_um / resolution;
}

static void read_voxel_size(TIFF *tiff, const spim_imagej *imagej, spim_source_info *info,
                            spim_logger *logger)
{
    double *size = info->voxel_size_um;
    for (int axis = 0; axis < 2; axis++) /* the tags hold no more than a float's digits */
        size[axis] = spim_round_to_digits(pixel_size_um(tiff, imagej, axis), 7);
    if (size[0] > 0)
        size[2] = spim_round_to_digits(
            (imagej->spacing > 0 ? imagej->spacing : 1) * imagej->unit_um[2], 15);

    if (size[2] > 0 && imagej->spacing == 0 && info->shape.z > 1)
        spim_log(
            logger, SPIM_LOG_NOTE,
            "'%s' states no z step; taking one unit, %g µm, as ImageJ does (--voxel-size sets it)",
            info->name, size[2]);
    if (size[2] == 0 && imagej->spacing > 0 && imagej->spacing != 1)
        spim_log(
            logger, SPIM_LOG_WARNING,
            "'%s' states a z step of %g in no known unit, so it is not used (--voxel-size sets it)",
            info->name, imagej->spacing);
}

static void name_samples(TIFF *tiff, const spim_tiff_storage *storage, spim_source *source)
{
    static const char *const names[] = {"red", "green", "blue"};
    uint16_t extras = 0, *kinds = NULL;
    TIFFGetField(tiff, TIFFTAG_EXTRASAMPLES, &extras, &kinds);
    bool has_alpha = extras == 1 && kinds[0] != EXTRASAMPLE_UNSPECIFIED && !storage->via_rgba;
    bool is_rgb = storage->photometric == PHOTOMETRIC_RGB || storage->via_rgba;
    int64_t colors = source->info.shape.c - has_alpha;
    if (source->info.shape.c != storage->kind.samples) return;

    for (int c = 0; is_rgb && colors == 3 && c < 3; c++) {
        spim_source_set_name(source, c, names[c]);
        spim_source_set_color(source, c, 0xFF0000U >> 8 * c);
    }
    if (!has_alpha) return;
    if (colors == 1) spim_source_set_color(source, 0, 0xFFFFFF);
    spim_source_set_name(source, colors, "alpha");
    spim_source_set_color(source, colors, 0); /* black adds nothing */
}

/* Takes `pages`, even when it fails. `first` stands on the series' first page. */
static spim_status make_source(spim_tiff_pages *pages, TIFF *first,
                               const spim_open_request *request, spim_source **out, spim_error *err)
{
    static const spim_source_ops ops = {tiff_read, tiff_close};
    const char *description = description_of(first);
    spim_imagej imagej = spim_imagej_parse(description);
    spim_tiff_storage storage = spim_tiff_storage_of(first);
    spim_source_info info = {.name = request->path,
                             .format = imagej.present ? "imagej" : "tiff",
                             .shape = shape_of(pages, &imagej, description, request),
                             .dtype = spim_tiff_dtype(storage.kind),
                             .series_count = pages->series,
                             .time_interval_s = imagej.interval_s};
    read_voxel_size(first, &imagej, &info, request->logger);
    SPIM_TRY(spim_source_create(info, &ops, pages, out, err));

    if (!pages->pages[0].plain) {
        (*out)->chunk[0] = spim_min(storage.chunk_width, info.shape.x);
        (*out)->chunk[1] = spim_min(storage.chunk_height, info.shape.y);
    }
    name_samples(first, &storage, *out);
    if (imagej.present) spim_imagej_read_colors(first, *out);
    return SPIM_OK;
}

static spim_status tiff_open(const spim_open_request *request, spim_source **out, spim_error *err)
{
    spim_tiff_pages *pages;
    spim_tiff_handle *first = NULL;
    SPIM_TRY(spim_tiff_pages_open(request->path, &pages, err));
    spim_imagej imagej = spim_imagej_parse(description_of(pages->idle->tiff));
    spim_status status = list_planes(pages, &imagej, err);
    if (!status) {
        keep_series(pages, request);
        status = spim_tiff_pages_take(pages, pages->pages[0].directory, &first, err);
    }
    if (status)
        spim_tiff_pages_close(pages);
    else
        status = make_source(pages, first->tiff, request, out, err);
    spim_tiff_close(first);
    return status;
}

static bool tiff_probe(const unsigned char head[SPIM_PROBE_BYTES])
{
    static const char magics[][4] = {"II*\0", "MM\0*", "II+\0", "MM\0+"};
    for (int i = 0; i < SPIM_COUNT(magics); i++)
        if (memcmp(head, magics[i], sizeof magics[i]) == 0) return true;
    return false;
}

const spim_format_row spim_format_tiff = {.name = "TIFF", .probe = tiff_probe, .open = tiff_open};
