/* Stacks of pages, with the axes that ImageJ, tifffile or --input-axes give them. */
#include <inttypes.h>

#include "base/json.h"
#include "formats/common/store.h"
#include "formats/common/units.h"
#include "formats/tiff/imagej.h"

static uint64_t product_of(const spim_dims *dims)
{
    uint64_t product = 1;
    for (int dim = 0; dim < dims->rank; dim++)
        product = spim_size_mul(product, (uint64_t)dims->size[dim]);
    return product;
}

static void append(spim_dims *dims, char letter, int64_t size)
{
    dims->letters[dims->rank] = letter;
    dims->size[dims->rank++] = size;
    dims->letters[dims->rank] = '\0';
}

/* tifffile writes {"shape": [...], "axes": "..."}, and once wrote shape=(...). This keeps the
 * dimensions that lie outside a page; their letters may be missing. False without such a note. */
static bool read_shape(const char *description, const spim_tiff_kind *kind, spim_dims *dims)
{
    *dims = (spim_dims){0};
    const char *list = strstr(description, *description == '{' ? "\"shape\"" : "shape=(");
    if (!list || (*description != '{' && list != description)) return false;
    spim_phrase text;
    spim_format(text.text, sizeof text.text, "%.*s", (int)spim_size_min(strcspn(list, "])"), 300),
                list);
    double sizes[SPIM_MAX_RANK], inside = 1;
    const int rank = spim_numbers_in(text.text, '.', sizes, SPIM_MAX_RANK);
    const double page = (double)(kind->width * kind->height) * (double)kind->samples;
    int outer = rank;
    while (outer && (inside < page || rank - outer < 2)) inside *= sizes[--outer];
    if (inside != page) return false;

    json_t *about;
    spim_json_load(description, strlen(description), 0, &about, NULL);
    const char *axes = spim_json_word(about, "axes");
    if (strlen(axes) != (size_t)rank) axes = "????????";
    for (int dim = 0; dim < outer; dim++)
        append(dims, spim_axis_letter((const char[]){axes[dim], '\0'}),
               (int64_t)fmin(fmax(sizes[dim], 1), 1e18));
    json_decref(about);
    return true;
}

int64_t spim_tiff_pages_described(const char *description, const spim_tiff_kind *kind)
{
    spim_dims dims;
    if (read_shape(description, kind, &dims))
        return (int64_t)spim_size_min(product_of(&dims), INT64_MAX);
    return spim_imagej_parse(description).images;
}

uint64_t spim_tiff_array_described(const char *description, const spim_tiff_kind *kind)
{
    spim_dims dims;
    if (!read_shape(description, kind, &dims)) return 0;
    return spim_hash(1, dims.size, sizeof dims.size);
}

typedef struct {
    const spim_open_request *request;
    const spim_tiff_kind *kind;
    int64_t pages;
    bool is_cut;
} page_run;

static spim_dims by_imagej(const page_run *run, const spim_imagej *imagej)
{
    spim_dims dims = {3, {imagej->frames, imagej->slices, imagej->channels}, "TZC"};
    if (imagej->order.rank) dims = imagej->order;
    /* SCIFIO counts a page's samples among its axes. */
    const int channels = spim_dims_find(&imagej->order, 'C');
    if (channels >= 0 && dims.size[channels] == run->kind->samples) dims.size[channels] = 1;
    const uint64_t stated = product_of(&dims), held = (uint64_t)run->pages;
    if (stated == held || (stated > held && (run->is_cut || stated == (uint64_t)imagej->images)))
        return dims;
    if (stated > 1)
        spim_log(run->request->logger, SPIM_LOG_WARNING,
                 "the ImageJ header of '%s' does not match its %" PRId64
                 " pages; reading them as one z stack",
                 run->request->path, run->pages);
    const bool lacks_pages = stated == 1 && imagej->images > run->pages * run->kind->samples;
    return (spim_dims){1, {lacks_pages ? imagej->images : run->pages}, "Z"};
}

/* Arrays of one shape that were appended to each other add a dimension. */
static spim_dims by_shape(const page_run *run, const char *description)
{
    spim_dims stated, dims = {0};
    const uint64_t held = (uint64_t)run->pages;
    if (!read_shape(description, run->kind, &stated) || !stated.rank ||
        (product_of(&stated) < held && held % product_of(&stated)))
        return (spim_dims){1, {run->pages}, "?"};
    if (product_of(&stated) < held) append(&dims, '?', (int64_t)(held / product_of(&stated)));
    for (int dim = 0; dim < stated.rank; dim++)
        append(&dims, stated.letters[dim], stated.size[dim]);
    return dims;
}

static spim_dims squeezed(const spim_dims *dims)
{
    spim_dims rest = {0};
    for (int dim = 0; dim < dims->rank; dim++)
        if (dims->size[dim] > 1) append(&rest, dims->letters[dim], dims->size[dim]);
    return rest;
}

/* Gives the one axis that has no size the pages that are left. False if that is not possible. */
static bool divide_pages(spim_dims *wish, int64_t pages)
{
    int open = -1;
    for (int dim = 0; dim < wish->rank; dim++) {
        if (wish->size[dim]) continue;
        if (open >= 0) return false;
        wish->size[open = dim] = 1;
    }
    const uint64_t known = spim_size_min(product_of(wish), INT32_MAX);
    if (open >= 0) wish->size[open] = spim_ceil_div(pages, (int64_t)known);
    return open >= 0 || known >= (uint64_t)pages;
}

/* The letters may name the file's own dimensions, with or without a page's samples as the last. */
static spim_status take_users(const page_run *run, spim_dims *dims, bool *has_samples,
                              spim_error *err)
{
    const char *text = run->request->input->input_axes;
    spim_dims wish;
    SPIM_TRY(spim_dims_parse(text, &wish, err));
    const char *plane = strstr(wish.letters, "YX");
    const bool fits = plane && strlen(plane) <= 2 + (size_t)(run->kind->samples > 1);
    wish.rank = 0;
    for (int dim = 0; wish.letters[dim]; dim++)
        if (!strchr("YX", wish.letters[dim])) {
            wish.letters[wish.rank] = wish.letters[dim];
            wish.size[wish.rank++] = wish.size[dim];
        }
    spim_dims choices[4] = {*dims, squeezed(dims), *dims, squeezed(dims)};
    for (int i = 0; fits && !strpbrk(text, "0123456789") && i < (run->kind->samples > 1 ? 4 : 2);
         i++) {
        *has_samples = i >= 2;
        if (*has_samples) append(&choices[i], 'C', run->kind->samples);
        if (choices[i].rank != wish.rank) continue;
        *dims = choices[i];
        memcpy(dims->letters, wish.letters, (size_t)wish.rank);
        return SPIM_OK;
    }
    *has_samples = false;
    *dims = wish;
    if (fits && divide_pages(dims, run->pages)) return SPIM_OK;
    return spim_fail(err, SPIM_ERR_ARGUMENT,
                     "option 'input-axes': %s does not tell how the %" PRId64
                     " pages of '%s' divide; "
                     "give the sizes of all axes but one, as in TZ20C2, and leave Y and X last",
                     text, run->pages, run->request->path);
}

/* Dimensions without a name are z, or t and z, or t, c and z. */
static void name_the_rest(const page_run *run, spim_dims *dims)
{
    *dims = squeezed(dims);
    int count = 0;
    for (int dim = 0; dim < dims->rank; dim++) count += !strchr("TCZ", dims->letters[dim]);
    const char *usual = count >= 3 ? "ZCT" : "ZTC";
    for (int dim = dims->rank - 1; dim >= 0; dim--) {
        if (strchr("TCZ", dims->letters[dim])) continue;
        while (*usual && strchr(dims->letters, *usual)) usual++;
        dims->letters[dim] = (char)(*usual ? *usual : 'T');
    }
    if (count && dims->rank > 1)
        spim_log(run->request->logger, SPIM_LOG_NOTE,
                 "'%s' does not name its axes; taking them as %sYX (--input-axes sets them)",
                 run->request->path, dims->letters);
}

static spim_status list_planes(const spim_tiff_look *look, TIFF *first, const spim_imagej *imagej,
                               spim_tiff_image *image, spim_error *err)
{
    const int series = look->request->series;
    const page_run run = {look->request, &look->tiff->kinds[series],
                          spim_tiff_count_pages(look->tiff, series), look->tiff->is_cut};
    if (look->tiff->kind_count > 1)
        spim_log(look->request->logger, series ? SPIM_LOG_NOTE : SPIM_LOG_WARNING,
                 "'%s' has pages of %" PRId64
                 " sizes or types, or arrays of several shapes; using series %d, which has %" PRId64
                 " of the %" PRId64 " pages",
                 look->tiff->path, look->tiff->kind_count, series, run.pages,
                 look->tiff->count - spim_tiff_count_pages(look->tiff, SPIM_TIFF_THUMBNAIL));
    spim_dims dims =
        imagej->present
            ? by_imagej(&run, imagej)
            : by_shape(&run, first ? spim_tiff_text(first, TIFFTAG_IMAGEDESCRIPTION) : "");
    bool has_samples = false;
    if (look->request->input->input_axes)
        SPIM_TRY(take_users(&run, &dims, &has_samples, err));
    else
        name_the_rest(&run, &dims);
    if (!has_samples) append(&dims, 'C', run.kind->samples);
    return spim_tiff_image_fill(image, look->tiff, series, &dims, 0, err);
}

/* The display ranges are in stored values too. */
static void take_calibration(const spim_tiff_look *look, const spim_imagej *imagej,
                             spim_tiff_image *image)
{
    if (imagej->values == SPIM_VALUES_SIGNED &&
        spim_tiff_dtype(look->tiff->kinds[look->request->series]) == SPIM_DTYPE_UINT16) {
        image->info.dtype = SPIM_DTYPE_INT16;
        for (int64_t c = 0; c < image->channel_count; c++)
            for (int end = 0; end < 2; end++) image->channels[c].window[end] += INT16_MIN;
    } else if (imagej->values == SPIM_VALUES_CALIBRATED) {
        spim_log(look->request->logger, SPIM_LOG_WARNING,
                 "'%s' has a calibration function for its values, which is not applied; convert it "
                 "to 32-bit in ImageJ to apply it",
                 look->tiff->path);
    }
}

static spim_status describe_series(const spim_tiff_look *look, TIFF *first, spim_tiff_image *image,
                                   spim_error *err)
{
    const spim_imagej imagej =
        spim_imagej_parse(first ? spim_tiff_text(first, TIFFTAG_IMAGEDESCRIPTION) : "");
    image->info = (spim_source_info){.format = imagej.present ? "imagej" : "tiff",
                                     .series_count = (int)look->tiff->kind_count,
                                     .time_interval_s = imagej.interval_s};
    SPIM_TRY(list_planes(look, first, &imagej, image, err));
    if (!first) return SPIM_OK;
    spim_tiff_calibrate(first, &imagej, look->request, image);
    SPIM_TRY(spim_tiff_name_samples(first, image, err));
    if (imagej.present) SPIM_TRY(spim_imagej_read_channels(look, first, &imagej, image, err));
    take_calibration(look, &imagej, image);
    return SPIM_OK;
}

spim_status spim_describe_plain(const spim_tiff_look *look, spim_tiff_image *image, spim_error *err)
{
    spim_tiff_file *tiff = look->tiff;
    SPIM_TRY(spim_tiff_set_scan(look->set, tiff, true, err));
    SPIM_TRY(spim_check_series(look->request, tiff->kind_count, err));
    const spim_tiff_page *page = tiff->pages;
    while (page->kind != look->request->series) page++;

    spim_tiff_lease lease;
    spim_status status = spim_tiff_borrow(tiff, &lease, err);
    if (!status && page->directory) status = spim_tiff_visit(&lease, page->directory, err);
    if (!status)
        status = describe_series(look, lease.handle ? lease.handle->tiff : NULL, image, err);
    spim_tiff_give_back(&lease);
    return status;
}
