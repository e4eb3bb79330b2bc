/* Micro-Manager's stacks. Each file has an index of its planes, which outlives a crash and is right
 * whatever the order of the pages. A series is a stage position. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/growing.h"
#include "base/json.h"
#include "formats/common/store.h"
#include "formats/common/stored.h"
#include "formats/common/units.h"
#include "formats/tiff/imagej.h"
#include "formats/tiff/ome.h"
#include "os/path.h"

enum {
    INDEX_OFFSET_MARK = 54773648,
    INDEX_MARK = 3453623,
    DISPLAY_MARK = 347834724,
    ENTRY_BYTES = 20,
    TAG_PLANE_JSON = 51123
};

typedef struct {
    spim_tiff_plane plane;
    int32_t position;
} entry;

typedef struct spim_micromanager {
    json_t *summary;
    double pixel_um;
    spim_tiff_image display; /* only its channels' windows */
    entry *entries;
    int32_t *positions;      /* those of the file that was opened come first */
    json_t *known_positions; /* the same, as a set */
    int64_t count, capacity, position_count, position_capacity;
} micromanager;

void spim_micromanager_destroy(micromanager *index)
{
    if (!index) return;
    json_decref(index->summary);
    spim_tiff_image_clear(&index->display);
    json_decref(index->known_positions);
    free(index->entries);
    free(index->positions);
    free(index);
}

/* Numbers may be written as strings. */
static double number_in(const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    return spim_stated_number(json_string_value(value), json_number_value(value));
}

static spim_status add_entry(micromanager *self, entry found, spim_error *err)
{
    SPIM_TRY(SPIM_RESERVE(self->entries, self->capacity, self->count, err));
    self->entries[self->count++] = found;
    if (self->count > 1 && self->entries[self->count - 2].position == found.position)
        return SPIM_OK;
    char key[16];
    spim_format(key, sizeof key, "%" PRId32, found.position);
    if (json_object_get(self->known_positions, key)) return SPIM_OK;
    if (json_object_set_new(self->known_positions, key, json_true()))
        return spim_fail_memory(err, "an index");
    SPIM_TRY(SPIM_RESERVE(self->positions, self->position_capacity, self->position_count, err));
    self->positions[self->position_count++] = found.position;
    return SPIM_OK;
}

static bool is_whole(spim_tiff_lease *lease, uint64_t directory)
{
    spim_tiff_page page;
    spim_tiff_kind kind;
    bool whole = false;
    return !spim_tiff_visit(lease, directory, NULL) &&
           !spim_tiff_inspect(lease->handle, &page, &kind, &whole, NULL) && whole;
}

/* After a crash the count is still 0, and the entries end with the first that is empty. */
static spim_status read_index(micromanager *self, spim_tiff_lease *lease, spim_error *err)
{
    const spim_file *file = lease->file;
    const uint64_t at = spim_raw_word(file, 12);
    if (spim_raw_word(file, 8) != INDEX_OFFSET_MARK || spim_raw_word(file, at) != INDEX_MARK)
        return SPIM_OK;
    uint64_t count = spim_raw_word(file, at + 4), first_page = spim_raw_word(file, 4);
    if (!count && first_page > at + 8) count = (first_page - at - 8) / ENTRY_BYTES;
    count = spim_size_min(count, (file->size - spim_size_min(file->size, at + 8)) / ENTRY_BYTES);
    spim_bytes table;
    SPIM_TRY(spim_file_load_part(file, at + 8, count * ENTRY_BYTES, &table, err));

    const int64_t before = self->count;
    spim_status status = SPIM_OK;
    for (size_t i = 0; i < count && !status; i++) {
        uint32_t word[5];
        for (size_t k = 0; k < 5; k++)
            word[k] = (uint32_t)spim_number_at(table.data + i * ENTRY_BYTES + 4 * k, 4, false);
        if (!word[4]) break;
        const spim_tiff_plane plane = {lease->owner,     word[4],          0,
                                       (int32_t)word[2], (int32_t)word[0], (int32_t)word[1]};
        if (word[4] < file->size) status = add_entry(self, (entry){plane, (int32_t)word[3]}, err);
    }
    free(table.data);
    while (self->count > before && !is_whole(lease, self->entries[self->count - 1].plane.page))
        self->count--;
    return status;
}

static spim_status read_file(micromanager *self, spim_tiff_set *set, const char *path,
                             spim_error *err)
{
    spim_tiff_file *tiff;
    SPIM_TRY(spim_tiff_set_file(set, path, &tiff, err));
    spim_tiff_lease lease;
    spim_status status =
        spim_tiff_borrow(tiff, &lease, NULL) ? SPIM_OK : read_index(self, &lease, err);
    spim_tiff_give_back(&lease);
    return status ? status : spim_interrupt_check(set->input->interrupt, err);
}

/* The files of an acquisition share their name up to "MMStack". */
static spim_status read_siblings(micromanager *self, spim_tiff_set *set, const char *path,
                                 spim_error *err)
{
    const char *name = spim_path_name(path), *mark = strstr(name, "MMStack");
    if (!mark) return SPIM_OK;
    char *folder = spim_path_folder(path);
    spim_names names = {0};
    spim_status status =
        folder ? spim_names_in_folder(&names, folder, err) : spim_fail_memory(err, "a path");
    for (int64_t i = 0; !status && i < names.count; i++) {
        const char *other = names.items[i];
        if (strncmp(other, name, (size_t)(mark - name) + strlen("MMStack")) != 0 ||
            strcmp(other, name) == 0 || !spim_path_ends_with(other, ".tif"))
            continue;
        char *sibling = spim_path_join(folder, other);
        status = sibling ? read_file(self, set, sibling, err) : spim_fail_memory(err, "a path");
        free(sibling);
    }
    spim_names_clear(&names);
    free(folder);
    return status;
}

/* NULL if there is none. It may be followed by padding. */
static json_t *json_at(const spim_file *file, uint64_t offset, uint64_t bytes)
{
    spim_bytes text;
    json_t *json = NULL;
    if (!spim_file_load_part(file, offset, spim_size_min(bytes, 16 * SPIM_MIB), &text, NULL))
        spim_json_load(text.data, strlen(text.data), JSON_DISABLE_EOF_CHECK, &json, NULL);
    free(text.data);
    return json;
}

/* Version 1.4 lists its display settings by channel, and all versions leave ImageJ's ranges. */
static spim_status read_display(const spim_tiff_look *look, spim_tiff_image *display,
                                spim_error *err)
{
    const uint64_t at = spim_raw_word(look->file, 20);
    json_t *channels = spim_raw_word(look->file, at) == DISPLAY_MARK
                           ? json_at(look->file, at + 8, spim_raw_word(look->file, at + 4))
                           : NULL;
    spim_status status = SPIM_OK;
    for (size_t c = 0; c < json_array_size(channels) && !status; c++)
        status = spim_tiff_image_window(display, (int64_t)c,
                                        number_in(json_array_get(channels, c), "Min"),
                                        number_in(json_array_get(channels, c), "Max"), err);
    json_decref(channels);
    return status || !look->first
               ? status
               : spim_imagej_read_ranges(look->first, SPIM_MAX_CHANNELS, display, err);
}

static spim_status load(const spim_tiff_look *look, spim_error *err)
{
    micromanager *self = look->set->micromanager = calloc(1, sizeof *self);
    if (!self) return spim_fail_memory(err, "an index");
    self->known_positions = json_object();
    SPIM_TRY(read_file(self, look->set, look->tiff->path, err));
    if (!self->count) return SPIM_OK;
    SPIM_TRY(read_siblings(self, look->set, look->tiff->path, err));

    self->summary = json_at(look->file, 40, spim_raw_word(look->file, 36));
    self->pixel_um = number_in(self->summary, "PixelSize_um");
    if (self->pixel_um <= 0) {
        const spim_raw_tag tag = spim_raw_find(look->raw, TAG_PLANE_JSON);
        json_t *plane = json_at(look->file, tag.offset, tag.count);
        self->pixel_um = number_in(plane, "PixelSizeUm");
        json_decref(plane);
    }
    SPIM_TRY(read_display(look, &self->display, err));
    return spim_ome_load(look, err);
}

static spim_status list_planes(const micromanager *self, int32_t position, int32_t samples,
                               spim_tiff_image *image, spim_error *err)
{
    spim_axes *shape = &image->info.shape;
    *shape = (spim_axes){
        (int64_t)fmin(fabs(number_in(self->summary, "Frames")), INT32_MAX),
        (int64_t)fmin(fabs(number_in(self->summary, "Channels")), SPIM_MAX_CHANNELS) * samples,
        (int64_t)fmin(fabs(number_in(self->summary, "Slices")), INT32_MAX)};
    for (const entry *each = self->entries; each < self->entries + self->count; each++) {
        spim_tiff_plane plane = each->plane;
        if (each->position != position || plane.c < 0 || plane.c >= SPIM_MAX_CHANNELS) continue;
        *shape = (spim_axes){spim_max(shape->t, (int64_t)plane.t + 1),
                             spim_max(shape->c, (plane.c + 1L) * samples),
                             spim_max(shape->z, (int64_t)plane.z + 1)};
        for (plane.c *= samples; plane.sample < samples; plane.sample++, plane.c++)
            SPIM_TRY(spim_tiff_image_add(image, plane, err));
    }
    return SPIM_OK;
}

/* Without OME-XML, as after a crash: from the page with which each time point begins. */
static spim_status read_stamps(const spim_tiff_look *look, spim_tiff_image *image, spim_error *err)
{
    for (int64_t i = 0; i < image->count && image->info.shape.t > 1; i++) {
        const spim_tiff_plane *plane = &image->planes[i];
        if (i && plane->t == plane[-1].t) continue;
        spim_tiff_lease lease;
        const double milliseconds = spim_tiff_borrow(plane->file, &lease, NULL)
                                        ? NAN
                                        : spim_raw_noted(lease.file, look->raw, plane->page,
                                                         TAG_PLANE_JSON, "\"ElapsedTime-ms\"");
        spim_tiff_give_back(&lease);
        if (isnan(milliseconds) && !i) break;
        SPIM_TRY(spim_stamps_add(&image->stamps, plane->t, milliseconds / 1000, err));
        SPIM_TRY(spim_interrupt_check(look->set->input->interrupt, err));
    }
    return SPIM_OK;
}

static spim_status name_channels(const json_t *summary, spim_tiff_image *image, spim_error *err)
{
    const json_t *names = json_object_get(summary, "ChNames"),
                 *colors = json_object_get(summary, "ChColors");
    /* White for a lone channel, and one colour for all, are defaults. */
    bool differ = json_array_size(colors) == 1 &&
                  (json_integer_value(json_array_get(colors, 0)) + 1) & 0xFFFFFE;
    for (size_t c = 1; c < json_array_size(colors); c++)
        differ |= !json_equal(json_array_get(colors, c), json_array_get(colors, 0));
    for (size_t c = 0; c < json_array_size(names); c++)
        SPIM_TRY(spim_tiff_image_channel(
            image, (int64_t)c, spim_json_word(json_array_get(names, c), NULL),
            differ ? json_integer_value(json_array_get(colors, c)) & 0xFFFFFF : -1, err));
    return SPIM_OK;
}

/* Version 2 moves a plugin's notes into the user's data, each with its type. */
static const json_t *plugin_note(const json_t *summary, const char *key)
{
    const json_t *note = json_object_get(json_object_get(summary, "UserData"), key);
    if (json_is_object(note)) return json_object_get(note, "scalar");
    return note ? note : json_object_get(summary, key);
}

/* In a stage scan of ASI's diSPIM plugin, each plane shifts along x by the planes' spacing, as in
 * its own deskewing. Side B goes the other way, unless the sides share the stage's direction. */
static void read_stage_scan(const json_t *summary, const spim_open_request *request,
                            spim_tiff_image *image)
{
    const char *mode = spim_json_word(plugin_note(summary, "SPIMmode"), NULL);
    if (!spim_starts_with(mode, "Stage scan")) return;
    const json_t *sides = plugin_note(summary, "NumberOfSides");
    const bool turns_back = strcmp(mode, "Stage scan") == 0,
               has_two = spim_stated_number(json_string_value(sides), json_number_value(sides)) > 1,
               is_b = *spim_json_word(plugin_note(summary, "FirstSide"), NULL) == 'B';
    const spim_deskew scan = {turns_back && is_b ? 45 : 135, 0, NAN, image->info.voxel_size_um[2]};
    if (turns_back && has_two)
        spim_log(request->logger, SPIM_LOG_WARNING,
                 "'%s' is a stage scan whose two views lean opposite ways, and is shown as it is "
                 "stored; for the even channels give --deskew angle=%g:axis=x:spacing=%g, and for "
                 "the odd ones angle=%g",
                 request->path, scan.angle, scan.spacing, 180 - scan.angle);
    else if (image->info.voxel_size_um[0] > 0 && !spim_deskew_check(&scan, NULL))
        image->skew.deskew = scan;
    else
        spim_log(request->logger, SPIM_LOG_WARNING,
                 "'%s' is a stage scan, but states no pixel size or step; give --voxel-size and "
                 "--deskew",
                 request->path);
}

spim_status spim_describe_micromanager(const spim_tiff_look *look, spim_tiff_image *image,
                                       spim_error *err)
{
    if (look->raw->word != 4 || spim_raw_word(look->file, 8) != INDEX_OFFSET_MARK) return SPIM_OK;
    if (!look->set->micromanager) SPIM_TRY(load(look, err));
    const micromanager *self = look->set->micromanager;
    if (!self->count) return SPIM_OK;
    SPIM_TRY(spim_check_series(look->request, self->position_count, err));

    const int32_t position = self->positions[look->request->series];
    const int32_t samples =
        (int32_t)spim_clamp((int64_t)spim_raw_find(look->raw, TIFFTAG_SAMPLESPERPIXEL).first, 1, 4);
    image->info =
        (spim_source_info){.format = "micro-manager",
                           .voxel_size_um = {self->pixel_um, self->pixel_um,
                                             fabs(number_in(self->summary, "z-step_um"))},
                           .series_count = (int)self->position_count,
                           .time_interval_s = number_in(self->summary, "Interval_ms") / 1000};
    image->pages_are_offsets = image->spans_files = true;
    SPIM_TRY(list_planes(self, position, samples, image, err));
    spim_log(look->request->logger, SPIM_LOG_NOTE,
             "reading '%s' by its Micro-Manager index: stage position %" PRId32 " of %" PRId64,
             look->request->path, position, self->position_count);
    SPIM_TRY(spim_ome_annotate(look->set->ome, position, image, err));
    read_stage_scan(self->summary, look->request, image);
    if (!image->stamps.count) SPIM_TRY(read_stamps(look, image, err));
    if (samples > 1) return SPIM_OK;
    for (int64_t c = 0; c < self->display.channel_count; c++) {
        const double *window = self->display.channels[c].window;
        SPIM_TRY(spim_tiff_image_window(image, c, window[0], window[1], err));
    }
    return name_channels(self->summary, image, err);
}
