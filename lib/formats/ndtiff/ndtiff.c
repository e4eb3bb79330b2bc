/* The series of an NDTiff: one for each position, tile, camera or other axis. */
#include "formats/ndtiff/ndtiff.h"

#include <stdlib.h>

#include "base/json.h"
#include "base/unicode.h"
#include "formats/common/fields.h"
#include "formats/common/samples.h"
#include "formats/common/units.h"
#include "os/path.h"
#include "source/stamps.h"

#define FINEST "Full resolution" /* the folder of version 2, and of a pyramid's level 0 */
enum { MARK_AT = 8, MARK = 483729, SUMMARY_MARK = 2355492, LONGEST_JSON = 1 << 24 };

typedef struct {
    spim_ndtiff_index index;
    json_t *summary, *display; /* NULL if absent or damaged */
} ndtiff;

typedef struct {
    const ndtiff *set;
    const spim_ndtiff_plane *first;
    int series;
} series;

/* NULL unless there is JSON there. */
static json_t *load_json(const char *path, uint64_t offset, uint64_t bytes)
{
    spim_file *file;
    spim_bytes text;
    json_t *json = NULL;
    if (spim_file_open_if_present(path, &file, NULL) || !file) return NULL;
    if (!spim_file_load_part(file, offset,
                             spim_size_min(spim_size_min(bytes, LONGEST_JSON), file->size), &text,
                             NULL)) {
        spim_make_utf8(text.data);
        spim_json_load(text.data, strlen(text.data), JSON_DECODE_INT_AS_REAL, &json, NULL);
    }
    free(text.data);
    spim_file_close(file);
    return json;
}

static json_t *metadata_of(const ndtiff *self, const spim_ndtiff_plane *plane)
{
    return load_json(self->index.paths.items[plane->file], plane->metadata, plane->metadata_bytes);
}

/* Micro-Manager writes some numbers as texts. */
static double number_in(const json_t *object, const char *key, double absent)
{
    const json_t *value = json_object_get(object, key);
    return json_is_number(value) ? json_number_value(value)
                                 : spim_stated_number(json_string_value(value), absent);
}

/* The summary follows the version, of which the minor part came with version 3. */
static spim_status load_summary(ndtiff *self, spim_logger *logger, spim_error *err)
{
    const spim_ndtiff_plane *plane = self->index.planes;
    while (!plane->is_whole) plane++;
    const char *path = self->index.paths.items[plane->file];
    char head[28];
    spim_file *file;
    SPIM_TRY(spim_file_open(path, &file, err));
    const spim_status status = spim_file_read(file, 0, head, sizeof head, err);
    spim_file_close(file);
    if (status) return status;
    if (spim_u32_at(head + MARK_AT) != MARK)
        return spim_fail(err, SPIM_ERR_FORMAT, "'%s' is damaged, or no little-endian NDTiff", path);
    const size_t at = spim_u32_at(head + 16) == SUMMARY_MARK ? 20 : 24;
    self->summary = load_json(path, at + 4, spim_u32_at(head + at));
    if (!self->summary)
        spim_log(logger, SPIM_LOG_WARNING,
                 "the summary in '%s' is damaged, so its voxel size is unknown", path);
    return SPIM_OK;
}

static spim_status survey(ndtiff *self, const char *folder, const spim_open_request *request,
                          spim_error *err)
{
    request->input->container.is_tree = false; /* pictures may be saved beside it */
    SPIM_TRY(spim_ndtiff_read_index(folder, request, &self->index, err));
    char *path =
        spim_path_join(folder, spim_path_ends_with(folder, FINEST) ? "../display_settings.txt"
                                                                   : "display_settings.txt");
    if (!path) return spim_fail_memory(err, "a path");
    self->display = load_json(path, 0, LONGEST_JSON);
    free(path);
    return load_summary(self, request->logger, err);
}

static void name_channel(const ndtiff *self, const spim_ndtiff_plane *plane, int64_t first,
                         int colors, spim_source *source)
{
    const size_t c = (size_t)plane->at[NDTIFF_C];
    const char *name = spim_json_word(json_array_get(self->index.channels, c), NULL);
    if (!*name)
        name = spim_json_word(json_array_get(json_object_get(self->summary, "ChNames"), c), NULL);
    json_t *about = *name ? NULL : metadata_of(self, plane);
    if (!*name) name = spim_json_word(about, "Channel");
    const json_t *look = json_object_get(self->display, name);
    const double argb = number_in(look, "Color", NAN);
    for (int i = 0; i < colors && first + i < source->info.shape.c; i++) {
        spim_source_set_name(source, first + i, name);
        spim_source_set_window(source, first + i, number_in(look, "Min", 0),
                               number_in(look, "Max", 0));
        if (fabs(argb) <= UINT32_MAX)
            spim_source_set_color(source, first + i, (uint32_t)(int64_t)argb);
        if (colors > 1)
            spim_source_name_sample(source, first + i,
                                    self->index.extent[NDTIFF_C] > 1 ? name : NULL, i);
    }
    json_decref(about);
}

/* Tiles of a grid lie by their row and column. Others lie at the stage's position, which is their
 * middle, along the camera's axes; the summary has the matrix from pixels to stage, by columns. */
static void place(const series *own, spim_source *source)
{
    const json_t *summary = own->set->summary,
                 *axes = json_array_get(own->set->index.series, (size_t)own->series);
    json_t *about = metadata_of(own->set, own->first);
    spim_vec corner = {
        {number_in(about, "XPosition_um_Intended", number_in(about, "XPositionUm", NAN)),
         number_in(about, "YPosition_um_Intended", number_in(about, "YPositionUm", NAN)),
         number_in(about, "ZPosition_um_Intended", number_in(about, "ZPositionUm", 0))}};
    json_decref(about);
    const spim_vec sides = spim_source_sides(source);
    corner.at[2] -= own->first->at[NDTIFF_Z] * source->info.voxel_size_um[2];
    double matrix[4];
    spim_affine camera_from_stage;
    if (spim_numbers_in(spim_json_word(summary, "AffineTransform"), '.', matrix, 4) == 4 &&
        spim_affine_invert(&(spim_affine){{spim_vec_unit((spim_vec){{matrix[0], matrix[1]}}),
                                           spim_vec_unit((spim_vec){{matrix[2], matrix[3]}}),
                                           {{0, 0, 1}}}},
                           &camera_from_stage))
        corner = spim_affine_point(&camera_from_stage, corner);
    for (int axis = 0; axis < 2; axis++) {
        const double side = (double)spim_source_box(source).stop[axis],
                     in_grid =
                         number_in(axes, axis ? "row" : "column", NAN) *
                         (side - number_in(summary,
                                           axis ? "GridPixelOverlapY" : "GridPixelOverlapX", NAN));
        corner.at[axis] =
            isnan(in_grid) ? corner.at[axis] - side / 2 * sides.at[axis] : in_grid * sides.at[axis];
    }
    spim_source_set_origin(source, corner);
}

static spim_status annotate(const void *user, spim_box pixels, spim_source *source, spim_error *err)
{
    (void)pixels;
    const series *own = user;
    const spim_ndtiff_index *index = &own->set->index;
    const int colors = own->first->pixel_type == NDTIFF_RGB ? 3 : 1;
    bool is_named[SPIM_MAX_CHANNELS] = {0};
    spim_stamps stamps = {0};
    spim_status status = SPIM_OK;
    double last_time = -1;
    for (size_t c = 0; c < (size_t)source->info.shape.c; c++) /* also those that it lacks */
        spim_source_set_name(
            source, (int64_t)c,
            json_string_value(json_array_get(index->channels, c / (size_t)colors)));
    for (const spim_ndtiff_plane *plane = own->first;
         plane < index->planes + index->count && !status; plane++) {
        const int64_t c = (int64_t)plane->at[NDTIFF_C] * colors;
        if (plane->series != own->series || !plane->is_whole || c >= source->info.shape.c) continue;
        if (!is_named[c]) name_channel(own->set, plane, c, colors, source);
        is_named[c] = true;
        if (source->info.shape.t == 1 || plane->at[NDTIFF_T] == last_time) continue;
        last_time = plane->at[NDTIFF_T];
        json_t *about = metadata_of(own->set, plane);
        status = spim_stamps_add(&stamps, (int64_t)last_time,
                                 number_in(about, "ElapsedTime-ms", NAN) / 1e3, err);
        json_decref(about);
    }
    if (!status) status = spim_source_set_times(source, &stamps, err);
    free(stamps.items);
    place(own, source);
    return status;
}

static spim_status open_series(const ndtiff *self, spim_mosaic *mosaic,
                               const spim_open_request *request, spim_source **out, spim_error *err)
{
    const spim_ndtiff_index *index = &self->index;
    series own = {self, .series = request->series};
    for (const spim_ndtiff_plane *plane = index->planes; plane < index->planes + index->count;
         plane++) {
        if (plane->series != request->series || !plane->is_whole) continue;
        if (!own.first) own.first = plane;
        const int bytes = spim_ndtiff_pixel_bytes(plane), colors = bytes == 3 ? 3 : 1;
        mosaic->type = (spim_stored_type){'u', bytes / colors};
        mosaic->info.shape.c = index->extent[NDTIFF_C] * colors;
        for (int i = 0; i < colors; i++)
            SPIM_TRY(spim_mosaic_add(
                mosaic,
                (spim_tile){plane->offset, (uint64_t)plane->width * plane->height * (uint64_t)bytes,
                            (uint64_t)i, .size = {(int32_t)plane->width, (int32_t)plane->height}, 1,
                            bytes, (int64_t)plane->width * bytes, (int32_t)plane->at[NDTIFF_T],
                            (int32_t)plane->at[NDTIFF_C] * colors + i, (int32_t)plane->at[NDTIFF_Z],
                            .file = plane->file},
                err));
    }
    return spim_mosaic_open(mosaic, annotate, &own, request, out, err);
}

static void release(void *state)
{
    ndtiff *self = state;
    json_t *all[] = {self->summary, self->display, self->index.channels, self->index.series};
    for (int i = 0; i < SPIM_COUNT(all); i++) json_decref(all[i]);
    spim_names_clear(&self->index.paths);
    free(self->index.planes);
    free(self);
}

static bool has_index(const char *folder)
{
    char *path = spim_path_join(folder, SPIM_NDTIFF_INDEX);
    if (!path) spim_error_set_memory(NULL, "a path"); /* for an error scope */
    const bool exists = path && spim_path_exists(path);
    free(path);
    return exists;
}

/* Without its index, a file is only a TIFF. */
static spim_status begin(const spim_open_request *request, spim_error *err)
{
    const char *path = request->path;
    if (spim_path_is_url(path))
        return spim_fail(err, SPIM_ERR_FORMAT, "'%s' is an NDTiff, which must be downloaded first",
                         path);
    char *folder = !spim_path_is_folder(path) ? spim_path_folder(path)
                   : has_index(path)          ? spim_text_copy(path)
                                              : spim_path_join(path, FINEST);
    spim_status status = folder ? SPIM_OK : spim_fail_memory(err, "a path");
    if (!status && !spim_path_is_folder(path) && !has_index(folder)) {
        spim_log(request->logger, SPIM_LOG_WARNING,
                 "'%s' is an NDTiff without its " SPIM_NDTIFF_INDEX
                 ", so its axes are unknown; opening "
                 "its pages as a plain stack",
                 path);
        request->input->row = &spim_format_tiff;
    } else if (!status) {
        status = spim_input_begin_state(request->input, sizeof(ndtiff), release, err);
        if (!status) status = survey(request->input->state, folder, request, err);
    }
    free(folder);
    return status;
}

static spim_status ndtiff_open(const spim_open_request *request, spim_source **out, spim_error *err)
{
    if (!request->input->state) SPIM_TRY(begin(request, err));
    const ndtiff *self = request->input->state;
    if (!self) return spim_format_tiff.open(request, out, err);
    const int64_t count = (int64_t)json_array_size(self->index.series);
    SPIM_TRY(spim_check_series(request, count, err));
    const double pixel_um = number_in(self->summary, "PixelSize_um", 0),
                 step_um = fabs(number_in(self->summary, "z-step_um", 0)) * self->index.z_stride;
    spim_mosaic mosaic = {{.format = "ndtiff",
                           {self->index.extent[NDTIFF_T]},
                           .voxel_size_um = {pixel_um, pixel_um, step_um},
                           .series_count = (int)count,
                           number_in(self->summary, "Interval_ms", 0) / 1e3},
                          .paths = &self->index.paths,
                          .is_finished = !self->index.lost};
    const spim_status status = open_series(self, &mosaic, request, out, err);
    free(mosaic.tiles);
    return status;
}

static bool ndtiff_probe(const char head[SPIM_PROBE_BYTES])
{
    return memcmp(head, "II*", 4) == 0 && spim_u32_at(head + MARK_AT) == MARK;
}

const spim_format_row spim_format_ndtiff = {
    "NDTiff", ndtiff_probe, {SPIM_NDTIFF_INDEX, FINEST "/" SPIM_NDTIFF_INDEX}, ndtiff_open};
