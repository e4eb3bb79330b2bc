/* The index of an NDTiff. A plane's axes are arbitrary, and their values are numbers or words. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/growing.h"
#include "base/json.h"
#include "base/unicode.h"
#include "formats/common/dims.h"
#include "formats/common/fields.h"
#include "formats/common/missing.h"
#include "formats/common/numbering.h"
#include "formats/ndtiff/ndtiff.h"
#include "math/sorting.h"
#include "os/path.h"

enum { FIELD_BYTES = 32 };

/* Each object numbers its keys as they first appear. */
typedef struct {
    const char *folder;
    spim_ndtiff_index *index;
    json_t *words[NDTIFF_AXES], *series, *files;
    json_t *sizes; /* of the files, 0 for one that is missing */
    bool is_cut;
} reading;

/* Negative if memory runs out, which also fails the error scope. */
static int64_t number_for(json_t *numbers, const char *key)
{
    const json_t *known = json_object_get(numbers, key);
    const json_int_t next = (json_int_t)json_object_size(numbers);
    if (known) return json_integer_value(known);
    if (!json_object_set_new_nocheck(numbers, key, json_integer(next))) return next;
    spim_error_set_memory(NULL, "an index");
    return -1;
}

static spim_status find_file(reading *self, const char *name, spim_ndtiff_plane *plane,
                             uint64_t *size, spim_error *err)
{
    plane->file = (int32_t)number_for(self->files, name);
    if (plane->file == self->index->paths.count) {
        char *path = spim_path_join(self->folder, spim_path_name(name));
        spim_file *file = NULL;
        const spim_status status =
            path ? spim_names_add(&self->index->paths, path, err) : spim_fail_memory(err, "a path");
        if (!status) spim_file_open_if_present(path, &file, NULL);
        json_array_append_new(self->sizes, json_integer(file ? (json_int_t)file->size : 0));
        spim_file_close(file);
        free(path);
        if (status) return status;
    }
    const json_t *known = json_array_get(self->sizes, (size_t)plane->file);
    *size = (uint64_t)json_integer_value(known);
    return known ? SPIM_OK : spim_fail_memory(err, "the list of files");
}

/* What is left of the axes without time, channel and z, and the kind of plane, make the series. */
static spim_status take_axes(reading *self, json_t *axes, spim_ndtiff_plane *plane, spim_error *err)
{
    const char *name;
    json_t *value;
    void *next;
    bool is_taken[NDTIFF_AXES] = {0};
    json_object_foreach_safe(axes, next, name, value)
    {
        const char *letter = strchr("TCZ", spim_axis_letter(name));
        const int axis = letter ? (*letter != 'T') + (*letter == 'Z') : 0;
        if (!letter || is_taken[axis]) continue;
        is_taken[axis] = true;
        plane->at[axis] = json_is_string(value)
                              ? (double)number_for(self->words[axis], json_string_value(value))
                              : round(fmin(fmax(json_number_value(value), INT32_MIN), INT32_MAX));
        json_object_del(axes, name);
    }
    spim_key key = {""};
    const size_t room = sizeof key.text - 64,
                 bytes = json_dumpb(axes, key.text, room, JSON_COMPACT | JSON_SORT_KEYS);
    if (!bytes || bytes > room)
        return spim_fail(err, SPIM_ERR_FORMAT, "the axes of a plane are damaged");
    spim_format(key.text + strlen(key.text), 64, " %" PRIu32 " %" PRIu32 " %d", plane->width,
                plane->height, spim_ndtiff_pixel_bytes(plane));
    plane->series = (int32_t)number_for(self->series, key.text);
    return plane->series < 0 ? spim_fail_memory(err, "the list of series") : SPIM_OK;
}

static uint64_t bytes_of(const spim_ndtiff_plane *plane)
{
    return spim_size_mul((uint64_t)plane->width * plane->height,
                         (uint64_t)spim_ndtiff_pixel_bytes(plane));
}

static spim_status add_plane(reading *self, spim_bytes axes, spim_bytes name, const char *fields,
                             spim_error *err)
{
    uint32_t numbers[FIELD_BYTES / 4];
    for (size_t i = 0; i < SPIM_COUNT(numbers); i++)
        numbers[i] = (uint32_t)spim_u32_at(fields + 4 * i);
    spim_ndtiff_plane plane = {
        .offset = numbers[0], numbers[1], numbers[2], numbers[3], numbers[5], numbers[6]};
    if (plane.pixel_type >= NDTIFF_TYPES || numbers[4])
        return spim_fail(err, SPIM_ERR_FORMAT,
                         "a plane has the pixel type %" PRIu32 " and the compression %" PRIu32
                         ", which is not supported",
                         plane.pixel_type, numbers[4]);
    uint64_t size, bytes = bytes_of(&plane);
    SPIM_TRY(find_file(self, spim_key_in("", "%.*s", (int)name.size, name.data).text, &plane, &size,
                       err));
    plane.is_whole = bytes && spim_size_add(plane.offset, bytes) <= size &&
                     spim_max(plane.width, plane.height) <= SPIM_MAX_SIDE;
    self->index->lost += !plane.is_whole;
    json_t *parsed;
    spim_make_utf8(axes.data); /* version 3.0 wrote the system's encoding */
    SPIM_TRY(spim_json_load(axes.data, axes.size, 0, &parsed, err));
    const spim_status status = take_axes(self, parsed, &plane, err);
    json_decref(parsed);
    if (status) return status;
    spim_ndtiff_index *index = self->index;
    SPIM_TRY(SPIM_RESERVE(index->planes, index->capacity, index->count, err));
    index->planes[index->count++] = plane;
    return SPIM_OK;
}

/* An entry is the axes and a file's name, each after its length, and then numbers. While the index
 * is written, zeros follow the last. */
static spim_status read_entries(reading *self, spim_bytes all, spim_error *err)
{
    for (size_t at = 0; at < all.size && (all.size - at < 4 || spim_u32_at(all.data + at));) {
        spim_bytes texts[2] = {{0}};
        for (int i = 0; i < 2 && at + 4 <= all.size; i++) {
            texts[i] = (spim_bytes){all.data + at + 4, spim_u32_at(all.data + at)};
            at += 4 + texts[i].size;
        }
        at += FIELD_BYTES;
        self->is_cut = at > all.size || !texts[0].data || !texts[1].data;
        if (self->is_cut) break;
        texts[0].data[texts[0].size] = '\0';
        SPIM_TRY(add_plane(self, texts[0], texts[1], all.data + at - FIELD_BYTES, err));
    }
    return SPIM_OK;
}

/* A file may have its full size from the start. A plane's metadata follows its pixels. */
static void drop_faded_planes(spim_ndtiff_index *index)
{
    for (int64_t i = index->count - 1; i >= 0;) {
        const int32_t number = index->planes[i].file;
        spim_file *file;
        spim_file_open_if_present(index->paths.items[number], &file, NULL);
        for (bool is_faded = file; i >= 0 && index->planes[i].file == number; i--) {
            spim_ndtiff_plane *plane = &index->planes[i];
            if (!is_faded || !plane->is_whole) continue;
            const uint64_t last_word =
                (uint64_t)plane->metadata + plane->metadata_bytes - sizeof last_word;
            is_faded = plane->metadata_bytes &&
                       spim_file_fades_out(file, plane->offset + bytes_of(plane), last_word);
            plane->is_whole = !is_faded;
            index->lost += is_faded;
        }
        spim_file_close(file);
    }
}

/* Replaces the planes' numbers along an axis by their places. */
static spim_status settle_axis(spim_ndtiff_index *index, int axis, spim_error *err)
{
    double *numbers = malloc((size_t)index->count * (sizeof(double) + sizeof(int64_t)));
    if (!numbers) return spim_fail_memory(err, "the list of planes");
    int64_t *places = (int64_t *)(numbers + index->count), last = 0;
    for (int64_t i = 0; i < index->count; i++) numbers[i] = index->planes[i].at[axis];
    spim_sort_doubles(numbers, (size_t)index->count);
    for (int64_t i = 0; i < index->count; i++)
        if (numbers[i] != numbers[last]) numbers[++last] = numbers[i];
    spim_numbering_fit(numbers, last + 1, places);
    for (int64_t i = 0; i < index->count; i++) {
        double *at = &index->planes[i].at[axis];
        const double *found =
            bsearch(at, numbers, (size_t)last + 1, sizeof *numbers, spim_double_order);
        *at = (double)places[found - numbers];
    }
    index->extent[axis] = places[last] + 1;
    if (axis == NDTIFF_Z)
        index->z_stride = last ? (numbers[last] - *numbers) / (double)places[last] : 1;
    free(numbers);
    return SPIM_OK;
}

/* Series are numbered in the natural order of their axes, whichever was saved first. */
static spim_status settle_series(reading *self, spim_error *err)
{
    spim_ndtiff_index *index = self->index;
    spim_names keys = {0};
    int32_t *ranks = malloc(json_object_size(self->series) * sizeof *ranks);
    spim_status status = ranks ? SPIM_OK : spim_fail_memory(err, "the list of series");
    const char *key;
    json_t *value;
    json_object_foreach (self->series, key, value)
        if (!status) status = spim_names_add(&keys, key, err);
    spim_names_sort(&keys);
    index->series = json_array();
    for (int32_t i = 0; i < keys.count && !status; i++) {
        ranks[json_integer_value(json_object_get(self->series, keys.items[i]))] = i;
        json_t *axes;
        status = spim_json_load(keys.items[i], strlen(keys.items[i]), JSON_DISABLE_EOF_CHECK, &axes,
                                err);
        index->series = spim_json_appended(index->series, axes);
    }
    for (int64_t i = 0; i < index->count && !status; i++)
        index->planes[i].series = ranks[index->planes[i].series];
    index->channels = json_array();
    json_object_foreach (self->words[NDTIFF_C], key, value)
        index->channels = spim_json_appended(index->channels, json_string_nocheck(key));
    spim_names_clear(&keys);
    free(ranks);
    return status || (index->series && index->channels)
               ? status
               : spim_fail_memory(err, "the list of series");
}

static spim_status read_index(reading *self, const char *path, const spim_open_request *request,
                              spim_error *err)
{
    spim_ndtiff_index *index = self->index;
    spim_bytes all;
    SPIM_TRY(spim_names_add(&request->input->container.files, path, err));
    SPIM_TRY(spim_path_load(path, SPIM_LARGEST_METADATA, &all, err));
    const spim_status status = read_entries(self, all, err);
    free(all.data);
    if (status) return spim_fail_within(err, status, "cannot read '%s'", path);
    drop_faded_planes(index);
    if (index->count == index->lost)
        return spim_fail(
            err, SPIM_ERR_FORMAT,
            "'%s' lists no plane that is whole; its TIFF files must lie beside it, under "
            "their own names",
            path);
    index->lost += self->is_cut;
    if (index->lost)
        spim_log(request->logger, SPIM_LOG_WARNING,
                 "'%s' is truncated or still being written: %" PRId64 " of the %" PRId64
                 " planes in its index are not whole in its files",
                 request->path, index->lost, index->count + self->is_cut);
    for (int axis = 0; axis < NDTIFF_AXES; axis++) SPIM_TRY(settle_axis(index, axis, err));
    SPIM_TRY(settle_series(self, err));
    return spim_names_append(&request->input->container.files, &index->paths, err);
}

spim_status spim_ndtiff_read_index(const char *folder, const spim_open_request *request,
                                   spim_ndtiff_index *index, spim_error *err)
{
    reading self = {folder,        index,         {json_object(), json_object(), json_object()},
                    json_object(), json_object(), json_array()};
    char *path = spim_path_join(folder, SPIM_NDTIFF_INDEX);
    const spim_status status =
        path ? read_index(&self, path, request, err) : spim_fail_memory(err, "a path");
    json_t *all[] = {self.words[0], self.words[1], self.words[2],
                     self.series,   self.files,    self.sizes};
    for (int i = 0; i < SPIM_COUNT(all); i++) json_decref(all[i]);
    free(path);
    return status;
}
