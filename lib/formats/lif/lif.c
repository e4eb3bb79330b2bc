/* The images of a LIF and their blocks. Each dimension and channel states its own stride. */
#include "formats/lif/lif.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/growing.h"
#include "base/json.h"
#include "base/unicode.h"
#include "formats/common/fields.h"
#include "formats/common/missing.h"
#include "formats/common/store.h"
#include "formats/plain/plain.h"

#define BLOCK_MARK "\x70\0\0\0"
enum { FIELD_MARK = 0x2A, XML_AT = 13, MOST_SERIES = 1 << 24 };

typedef struct {
    const spim_xml *element;
    uint64_t offset, bytes; /* of its voxels in the file; no bytes if they are not there */
    int64_t series_count;
} image;

typedef struct {
    spim_xml *document;
    image *images;
    int64_t count, capacity, series_count;
} lif;

static spim_status load_document(const spim_file *file, spim_xml **document, uint64_t *end,
                                 spim_error *err)
{
    char head[XML_AT];
    SPIM_TRY(spim_file_read(file, 0, head, sizeof head, err));
    spim_bytes units;
    SPIM_TRY(spim_file_load_part(
        file, XML_AT, spim_size_min(2 * spim_u32_at(head + 9), 2 * SPIM_LARGEST_METADATA), &units,
        err));
    *end = XML_AT + units.size;
    const size_t room = units.size / 2 * 3 + 1;
    char *text = malloc(room);
    if (text) spim_utf8_from_16((unsigned char *)units.data, units.size, false, text, room);
    free(units.data);
    const spim_status status =
        text ? spim_xml_parse(text, file->path, document, err) : spim_fail_memory(err, "XML");
    free(text);
    return status;
}

/* Depth first, and without recursion, since a file chooses the depth. */
static const spim_xml *element_after(const spim_xml *element)
{
    const spim_xml *next = spim_xml_find(element, "Children/Element");
    for (; element && !next; element = element->parent ? element->parent->parent : NULL)
        next = spim_xml_next(element);
    return next;
}

static const char *name_of(const spim_xml *element)
{
    const char *name = spim_xml_attribute(element, "Name");
    return name ? name : "";
}

/* Whether a path such as "TileScan 1/Region 2" ends at the element. */
static bool has_path(const spim_xml *element, const char *path)
{
    for (size_t left = strlen(path); element;) {
        const size_t length = strlen(name_of(element));
        if (length > left || memcmp(path + left - length, name_of(element), length) != 0) break;
        if (length == left) return true;
        left -= length + 1;
        if (path[left] != '/') break;
        element = element->parent ? element->parent->parent : NULL;
    }
    return false;
}

/* `by_block` gets each image's index, under the id of its block. `wish` is NULL for all images. */
static spim_status list_images(lif *self, const char *path, const char *wish, json_t *by_block,
                               spim_error *err)
{
    spim_phrase names = {""};
    for (const spim_xml *element = spim_xml_child(self->document, "Element"); element;
         element = element_after(element)) {
        const spim_xml *memory = spim_xml_child(element, "Memory");
        const char *id = spim_xml_attribute(memory, "MemoryBlockID");
        if (!id || !spim_lif_count(memory, "Size") ||
            !spim_xml_find(element, "Data/Image/ImageDescription/Channels/ChannelDescription"))
            continue;
        const size_t used = strlen(names.text);
        spim_format(names.text + used, sizeof names.text - used, "%s'%s'", used ? ", " : "",
                    name_of(element));
        if (wish && !has_path(element, wish)) continue;
        SPIM_TRY(SPIM_RESERVE(self->images, self->capacity, self->count, err));
        if (json_object_set_new_nocheck(by_block, id, json_integer(self->count)))
            return spim_fail_memory(err, "the list of images");
        self->images[self->count++] = (image){element};
    }
    if (self->count || !*names.text) return SPIM_OK;
    return spim_fail(err, SPIM_ERR_FORMAT, "'%s' has no dataset '%s'; choose from %s", path, wish,
                     names.text);
}

/* A block starts with its size, of 4 bytes in version 1, and its id. */
static spim_status find_blocks(lif *self, const spim_file *file, uint64_t at,
                               const json_t *by_block, spim_error *err)
{
    const int width = spim_lif_count(self->document, "Version") == 1 ? 4 : 8;
    const size_t id_at = 14 + (size_t)width;
    for (char head[512], id[256]; spim_size_add(at, id_at) < file->size;) {
        const size_t held = spim_size_min(sizeof head, file->size - at);
        SPIM_TRY(spim_file_read(file, at, head, held, err));
        const uint64_t id_bytes = 2 * spim_u32_at(head + id_at - 4),
                       bytes = spim_number_at(head + 9, width, false);
        if (memcmp(head, BLOCK_MARK, 4) != 0 || head[8] != FIELD_MARK ||
            head[9 + width] != FIELD_MARK || id_at + id_bytes > held)
            break;
        spim_utf8_from_16((unsigned char *)head + id_at, id_bytes, false, id, sizeof id);
        at += id_at + id_bytes;
        const json_t *index = json_object_get(by_block, id);
        const uint64_t end = spim_size_add(at, bytes);
        if (index && !spim_file_fades_out(file, end, end)) {
            self->images[json_integer_value(index)].offset = at;
            self->images[json_integer_value(index)].bytes = spim_size_min(bytes, file->size - at);
        }
        at = end;
    }
    return SPIM_OK;
}

/* Returns how many series the image has. */
static int64_t choose(const image *own, int64_t index, spim_lif_series *series)
{
    *series = (spim_lif_series){
        spim_xml_find(own->element, "Data/Image"),
        .bytes = (uint64_t)spim_lif_count(spim_xml_child(own->element, "Memory"), "Size")};
    for (int id = 0; id <= LIF_TILE; id++) series->along[id] = (spim_lif_dimension){id, 1};
    int64_t count = 1;
    SPIM_XML_EACH (element, spim_xml_find(series->image, "ImageDescription/Dimensions"),
                   "DimensionDescription") {
        const spim_lif_dimension dimension = spim_lif_dimension_of(element);
        const int64_t id = dimension.id;
        if (((id >= LIF_X && id <= LIF_EMISSION) || id == LIF_EXCITATION) &&
            series->along[id].length == 1) {
            series->along[id] = dimension;
            continue;
        }
        const int64_t at = index / count % dimension.length;
        if (id == LIF_TILE) series->tile = at;
        series->first =
            spim_size_add(series->first, spim_size_mul((uint64_t)at, (uint64_t)dimension.stride));
        count = spim_min(count * spim_min(dimension.length, MOST_SERIES), MOST_SERIES);
    }
    return count;
}

/* Series that start past the end of their block are left out. */
static spim_status count_series(lif *self, const spim_open_request *request, spim_error *err)
{
    int64_t promised = 0;
    for (int64_t i = 0; i < self->count; i++) {
        image *own = &self->images[i];
        spim_lif_series series;
        int64_t beyond = choose(own, 0, &series);
        promised += beyond;
        while (own->series_count < beyond) {
            const int64_t middle = (own->series_count + beyond) / 2;
            choose(own, middle, &series);
            if (series.first < own->bytes && (uint64_t)middle < own->bytes)
                own->series_count = middle + 1;
            else
                beyond = middle;
        }
        self->series_count = spim_min(self->series_count + own->series_count, MOST_SERIES);
    }
    if (!self->series_count)
        return spim_fail(err, SPIM_ERR_FORMAT, "'%s' %s", request->path,
                         promised ? "is truncated or damaged: the voxels of its images are missing"
                                  : "holds no image");
    if (self->series_count < promised)
        spim_log(request->logger, SPIM_LOG_WARNING,
                 "'%s' is truncated or was cut short: opening %" PRId64 " of its %" PRId64
                 " series",
                 request->path, self->series_count, promised);
    return SPIM_OK;
}

/* A project may hold many specimens, and a tile scan both as it was taken and merged. */
static void tell_of_tiles(const lif *self, const spim_open_request *request)
{
    request->input->may_be_tiled = self->count == 1;
    for (int64_t i = 0, first = 0; i < self->count && self->count > 1; i++) {
        const image *own = &self->images[i];
        spim_lif_series last;
        choose(own, spim_max(own->series_count - 1, 0), &last);
        if (last.tile) {
            spim_log(request->logger, SPIM_LOG_NOTE,
                     "series %" PRId64 " to %" PRId64 " of '%s' are a tile scan; --dataset '%s' "
                     "opens it as a whole",
                     first, first + own->series_count - 1, request->path, name_of(own->element));
            return;
        }
        first += own->series_count;
    }
}

static spim_status survey(lif *self, const spim_open_request *request, spim_error *err)
{
    spim_file *file;
    SPIM_TRY(spim_file_open(request->path, &file, err));
    json_t *by_block = json_object();
    uint64_t end;
    spim_status status = load_document(file, &self->document, &end, err);
    if (!status) status = list_images(self, request->path, request->input->dataset, by_block, err);
    if (!status) status = find_blocks(self, file, end, by_block, err);
    json_decref(by_block);
    spim_file_close(file);
    SPIM_TRY(status ? status : count_series(self, request, err));
    tell_of_tiles(self, request);
    return SPIM_OK;
}

/* Sets the type, the count of detectors, and where each channel starts. */
static spim_status find_channels(spim_lif_series *series, const char *path, spim_stored_type *type,
                                 uint64_t *offsets, int64_t *count, spim_error *err)
{
    SPIM_XML_EACH (channel, spim_xml_find(series->image, "ImageDescription/Channels"),
                   "ChannelDescription") {
        const int64_t bits = spim_lif_count(channel, "Resolution");
        const spim_stored_type own = {spim_lif_count(channel, "DataType") ? 'f' : 'u',
                                      1 << ((bits > 8) + (bits > 16) + (bits > 32))};
        if (series->detectors && (own.kind != type->kind || own.size != type->size))
            return spim_fail(err, SPIM_ERR_FORMAT,
                             "an image in '%s' has channels of several types, which is not "
                             "supported; export them one by one",
                             path);
        *type = own;
        if (series->detectors < SPIM_MAX_CHANNELS)
            offsets[series->detectors] = (uint64_t)spim_lif_count(channel, "BytesInc");
        series->detectors++;
    }
    *count = series->detectors;
    for (int i = 0; i < 2; i++) {
        const spim_lif_dimension sweep = series->along[i ? LIF_EXCITATION : LIF_EMISSION];
        const int64_t before = *count;
        if (spim_size_mul((uint64_t)before, (uint64_t)sweep.length) > SPIM_MAX_CHANNELS)
            return spim_fail(err, SPIM_ERR_FORMAT, "an image in '%s' has more than %d channels",
                             path, SPIM_MAX_CHANNELS);
        for (; *count < before * sweep.length; ++*count)
            offsets[*count] = offsets[*count - before] + (uint64_t)sweep.stride;
    }
    return SPIM_OK;
}

static spim_status open_series(const lif *self, uint64_t *offsets, const spim_open_request *request,
                               spim_source **out, spim_error *err)
{
    const image *own = self->images;
    int64_t index = request->series, strides[SPIM_MAX_RANK] = {0};
    for (; index >= own->series_count; own++) index -= own->series_count;
    spim_lif_series series;
    choose(own, index, &series);
    spim_plain_array array = {request->path, spim_size_add(own->offset, series.first),
                              .strides = strides, offsets, own->offset + own->bytes};
    spim_dims *dims = &array.dims;
    SPIM_TRY(find_channels(&series, request->path, &array.type, offsets, &dims->size[4], err));
    SPIM_TRY(spim_stored_check(array.type, "float8", request->path, request->logger, err));

    spim_source_info info = {.format = "lif", .series_count = (int)self->series_count};
    for (int axis = 0; axis < 4; axis++) {
        const spim_lif_dimension along = series.along[LIF_X + axis];
        if (along.length > 1 && along.stride < array.type.size)
            return spim_fail(err, SPIM_ERR_FORMAT, "'%s' is damaged: an image states no stride",
                             request->path);
        *(axis < 3 ? &info.voxel_size_um[axis] : &info.time_interval_s) =
            spim_round_to_digits(fabs(along.step), 9);
        int dim = dims->rank++;
        for (; dim && strides[dim - 1] < along.stride; dim--) {
            strides[dim] = strides[dim - 1];
            dims->size[dim] = dims->size[dim - 1];
            dims->letters[dim] = dims->letters[dim - 1];
        }
        strides[dim] = along.stride;
        dims->size[dim] = along.length;
        dims->letters[dim] = "XYZT"[axis];
    }
    dims->letters[dims->rank++] = 'C';
    SPIM_TRY(spim_plain_source(info, &array, request, out, err));
    return spim_lif_annotate(&series, *out, err);
}

static void release(void *state)
{
    lif *self = state;
    spim_xml_destroy(self->document);
    free(self->images);
    free(self);
}

static spim_status lif_open(const spim_open_request *request, spim_source **out, spim_error *err)
{
    if (!request->input->state) {
        SPIM_TRY(spim_input_begin_state(request->input, sizeof(lif), release, err));
        SPIM_TRY(survey(request->input->state, request, err));
    }
    const lif *self = request->input->state;
    SPIM_TRY(spim_check_series(request, self->series_count, err));
    uint64_t offsets[SPIM_MAX_CHANNELS] = {0};
    return open_series(self, offsets, request, out, err);
}

/* A LOF starts alike, but not with XML. */
static bool lif_probe(const char head[SPIM_PROBE_BYTES])
{
    return memcmp(head, BLOCK_MARK, 4) == 0 && head[8] == FIELD_MARK && head[XML_AT] != 'L';
}

const spim_format_row spim_format_lif = {"LIF", lif_probe, .open = lif_open, SPIM_TAKES_DATASET};
