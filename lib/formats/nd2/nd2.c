/* The series of an ND2: one for each stage position. A frame holds all channels, interleaved. */
#include "formats/nd2/nd2.h"

#include <inttypes.h>
#include <stdlib.h>

#include "formats/common/codec.h"
#include "formats/common/samples.h"
#include "formats/common/store.h"
#include "source/stamps.h"

enum { ZLIB, LOSSY, UNCOMPRESSED };
enum { STAMP_BYTES = 8 }; /* a frame starts with its time in milliseconds */

typedef struct {
    spim_names paths;
    spim_file *file;
    spim_nd2_map map;
    json_t *about[ND2_TIMES];
    spim_bytes times; /* of all frames, in milliseconds */
    spim_nd2_loops loops;
    int64_t series_count;
} nd2;

typedef struct {
    const nd2 *file;
    int64_t position;
    spim_stamps stamps;
} series;

static spim_status locate(const spim_file *file, const spim_tile *tile, spim_extent *pixels,
                          spim_error *err)
{
    SPIM_TRY(spim_nd2_locate(file, tile->record, pixels, err));
    pixels->offset += STAMP_BYTES;
    pixels->bytes -= spim_size_min(pixels->bytes, STAMP_BYTES);
    return SPIM_OK;
}

static spim_status decode(void *user, const spim_tile *tile, spim_decoding job, spim_error *err)
{
    (void)user, (void)tile;
    return spim_decode_into("zlib", job.stored, job.pixels, err);
}

static spim_status load_metadata(nd2 *self, spim_error *err)
{
    for (int i = 0; i < ND2_CHUNKS; i++) {
        spim_extent extent;
        spim_bytes chunk = {0};
        if (!self->map.chunks[i]) continue;
        if (!spim_nd2_locate(self->file, self->map.chunks[i], &extent, NULL) &&
            extent.bytes <= SPIM_LARGEST_METADATA)
            SPIM_TRY(spim_file_load_part(self->file, extent.offset, extent.bytes, &chunk, err));
        if (i == ND2_TIMES) {
            self->times = chunk;
            continue;
        }
        self->about[i] = chunk.data ? spim_nd2_parse(chunk) : NULL;
        free(chunk.data);
        if (!self->about[i] && i != ND2_DISPLAY)
            return spim_fail(err, SPIM_ERR_FORMAT,
                             "'%s' is damaged: its metadata at byte %" PRIu64 " cannot be read",
                             self->file->path, self->map.chunks[i]);
    }
    return SPIM_OK;
}

static spim_status survey(nd2 *self, const spim_open_request *request, spim_error *err)
{
    SPIM_TRY(spim_names_add(&self->paths, request->path, err));
    SPIM_TRY(spim_file_open(request->path, &self->file, err));
    SPIM_TRY(spim_nd2_read_map(self->file, request, &self->map, err));
    SPIM_TRY(load_metadata(self, err));
    const spim_nd2_frame *frames = self->map.frames;
    int64_t count = spim_max(spim_nd2_count(self->about[ND2_ATTRIBUTES], "uiSequenceCount"), 1),
            strays = 0;
    for (int64_t i = 0; i < self->map.count; i++) count = spim_max(count, frames[i].number + 1);
    self->loops = spim_nd2_find_loops(self->about[ND2_EXPERIMENT], count);
    self->series_count = 1;
    for (int64_t i = 0; i < self->map.count; i++)
        if (frames[i].number >= self->loops.frames)
            strays++;
        else
            self->series_count = spim_max(
                self->series_count, spim_nd2_place_of(&self->loops, frames[i].number).series + 1);
    if (strays)
        spim_log(request->logger, SPIM_LOG_WARNING,
                 "'%s' has %" PRId64 " frames more than its experiment describes; leaving them out",
                 request->path, strays);
    const int64_t promised = spim_nd2_place_of(&self->loops, self->loops.frames - 1).series + 1;
    if (self->series_count < promised)
        spim_log(request->logger, SPIM_LOG_WARNING,
                 "'%s' was cut short: it has %" PRId64 " of %" PRId64 " positions", request->path,
                 self->series_count, promised);
    return SPIM_OK;
}

/* What all frames have alike. */
static spim_status describe(const nd2 *self, spim_mosaic *mosaic, spim_tile *tile, spim_error *err)
{
    const json_t *about = self->about[ND2_ATTRIBUTES], *picture = self->about[ND2_PICTURE];
    const int64_t width = spim_nd2_count(about, "uiWidth"),
                  height = spim_nd2_count(about, "uiHeight"),
                  channels = spim_nd2_count(about, "uiComp"),
                  bits = spim_nd2_count(about, "uiBpcInMemory"),
                  row_bytes = spim_nd2_count(about, "uiWidthBytes");
    const double compression = spim_nd2_number(about, "eCompression", UNCOMPRESSED);
    if (compression == LOSSY)
        return spim_fail(err, SPIM_ERR_FORMAT,
                         "'%s' is compressed with loss, which is not supported; " SPIM_BFCONVERT,
                         self->file->path);
    if (!width || !height || !channels || channels > SPIM_MAX_CHANNELS ||
        (bits != 8 && bits != 16 && bits != 32) || row_bytes < width * channels * bits / 8)
        return spim_fail(err, SPIM_ERR_FORMAT, "'%s' is damaged: it states no valid size of frame",
                         self->file->path);
    mosaic->type = (spim_stored_type){bits == 32 ? 'f' : 'u', (int)bits / 8};
    *tile = (spim_tile){.record_bytes = (uint64_t)(row_bytes * height),
                        .size = {(int32_t)width, (int32_t)height},
                        .shrink = 1,
                        (int32_t)(channels * bits / 8),
                        row_bytes,
                        .encoding = compression == ZLIB};
    const spim_nd2_place last = spim_nd2_place_of(&self->loops, self->loops.frames - 1);
    const double pixel_um = spim_nd2_number(picture, "bCalibrated", 1) != 0
                                ? spim_nd2_number(picture, "dCalibration", 0)
                                : 0;
    mosaic->info = (spim_source_info){.format = "nd2",
                                      {last.t + 1, channels, last.z + 1},
                                      .voxel_size_um = {pixel_um, pixel_um, self->loops.z_step_um},
                                      .series_count = (int)self->series_count,
                                      self->loops.period_s};
    return SPIM_OK;
}

static double seconds_of(const nd2 *self, spim_nd2_frame frame)
{
    char stamp[STAMP_BYTES];
    spim_extent data;
    if ((uint64_t)frame.number < self->times.size / STAMP_BYTES)
        return spim_real_at(self->times.data + frame.number * STAMP_BYTES, STAMP_BYTES, false) /
               1e3;
    return spim_nd2_locate(self->file, frame.offset, &data, NULL) ||
                   spim_file_read(self->file, data.offset, stamp, sizeof stamp, NULL)
               ? NAN
               : spim_real_at(stamp, STAMP_BYTES, false) / 1e3;
}

/* A plane is a channel, or a colour camera's blue, green and red. Colours are 0xBBGGRR. */
static void name_channels(const nd2 *self, spim_source *source)
{
    const json_t *all = json_object_get(self->about[ND2_PICTURE], "sPicturePlanes");
    json_t *planes = json_object_get(all, "sPlaneNew"), *each;
    if (!json_object_size(planes)) planes = json_object_get(all, "sPlane");
    const int64_t count = source->info.shape.c;
    int64_t c = 0;
    const char *key;
    json_object_foreach (planes, key, each) {
        const int64_t samples = spim_max(spim_nd2_count(each, "uiCompCount"), 1);
        const uint32_t bgr =
            (uint32_t)fmin(fmax(spim_nd2_number(each, "uiColor", 0), 0), UINT32_MAX);
        const char *name = spim_json_word(each, "sDescription");
        for (int i = 0; i < samples && c < count; i++, c++) {
            spim_source_set_name(source, c, name);
            if (bgr & 0xFFFFFF) spim_source_set_color(source, c, __builtin_bswap32(bgr) >> 8);
            if (samples == 3) spim_source_name_sample(source, c, count > 3 ? name : NULL, 2 - i);
        }
    }
    const json_t *display = self->about[ND2_DISPLAY];
    const bool is_float = source->info.dtype == SPIM_DTYPE_FLOAT32;
    c = spim_nd2_count(display, "m_bViewLut") ? 0 : count;
    json_object_foreach (json_object_get(json_object_get(display, "m_sLutParam"), "sCompLutParam"),
                         key, each)
        if (c < count)
            spim_source_set_window(source, c++,
                                   spim_nd2_number(each, is_float ? "fMinSrc" : "uiMinSrc", 0),
                                   spim_nd2_number(each, is_float ? "fMaxSrc" : "uiMaxSrc", 0));
}

/* The stage's position is that of a frame's middle. The camera may be turned against the stage, and
 * the stage's axes reversed; the world has the camera's axes, so that pictures stay upright. */
static void place(const series *own, spim_source *source)
{
    const json_t *picture = own->file->about[ND2_PICTURE];
    const json_t *devices =
        json_object_get(spim_nd2_first(json_object_get(json_object_get(picture, "sPicturePlanes"),
                                                       "sSampleSetting")),
                        "pDeviceSetting");
    spim_vec stage = {{spim_nd2_number(picture, "dXPos", NAN),
                       spim_nd2_number(picture, "dYPos", NAN),
                       spim_nd2_number(picture, "dZPos", NAN)}};
    spim_nd2_stage_position(&own->file->loops, own->position, &stage);
    if (isnan(stage.at[2])) stage.at[2] = 0;
    if (spim_nd2_number(devices, "m_iXOrientation0", 1) < 0) stage.at[0] *= -1;
    if (spim_nd2_number(devices, "m_iYOrientation0", 1) < 0) stage.at[1] *= -1;
    const spim_affine stage_from_camera = {
        {{{spim_nd2_number(picture, "dStgLgCT11", 1), spim_nd2_number(picture, "dStgLgCT21", 0)}},
         {{spim_nd2_number(picture, "dStgLgCT12", 0), spim_nd2_number(picture, "dStgLgCT22", 1)}},
         {{0, 0, 1}}}};
    spim_affine camera_from_stage;
    if (spim_affine_invert(&stage_from_camera, &camera_from_stage))
        stage = spim_affine_point(&camera_from_stage, stage);
    for (int axis = 0; axis < 2; axis++)
        stage.at[axis] -=
            (double)spim_source_box(source).stop[axis] * source->info.voxel_size_um[axis] / 2;
    spim_source_set_origin(source, stage);
}

static spim_status annotate(const void *user, spim_box pixels, spim_source *source, spim_error *err)
{
    (void)pixels;
    const series *own = user;
    name_channels(own->file, source);
    place(own, source);
    return spim_source_set_times(source, &own->stamps, err);
}

static spim_status open_series(series *own, spim_mosaic *mosaic, const spim_open_request *request,
                               spim_source **out, spim_error *err)
{
    const nd2 *self = own->file;
    spim_tile tile;
    SPIM_TRY(describe(self, mosaic, &tile, err));
    for (int64_t i = 0; i < self->map.count; i++) {
        const spim_nd2_frame frame = self->map.frames[i];
        const spim_nd2_place at = spim_nd2_place_of(&self->loops, frame.number);
        if (frame.number >= self->loops.frames || at.series != request->series) continue;
        own->position = at.position;
        if (!at.z) SPIM_TRY(spim_stamps_add(&own->stamps, at.t, seconds_of(self, frame), err));
        tile.record = frame.offset;
        tile.t = (int32_t)at.t;
        tile.z = (int32_t)at.z;
        for (tile.c = 0; tile.c < mosaic->info.shape.c; tile.c++) {
            tile.first = (uint64_t)tile.c * (uint64_t)mosaic->type.size;
            SPIM_TRY(spim_mosaic_add(mosaic, tile, err));
        }
    }
    return spim_mosaic_open(mosaic, annotate, own, request, out, err);
}

static void release(void *state)
{
    nd2 *self = state;
    for (int i = 0; i < SPIM_COUNT(self->about); i++) json_decref(self->about[i]);
    spim_names_clear(&self->paths);
    spim_file_close(self->file);
    free(self->map.frames);
    free(self->times.data);
    free(self);
}

static spim_status nd2_open(const spim_open_request *request, spim_source **out, spim_error *err)
{
    if (!request->input->state) {
        SPIM_TRY(spim_input_begin_state(request->input, sizeof(nd2), release, err));
        SPIM_TRY(survey(request->input->state, request, err));
    }
    series own = {request->input->state};
    SPIM_TRY(spim_check_series(request, own.file->series_count, err));
    spim_mosaic mosaic = {
        .paths = &own.file->paths, {locate, decode}, .file_bytes = own.file->file->size};
    const spim_status status = open_series(&own, &mosaic, request, out, err);
    free(mosaic.tiles);
    free(own.stamps.items);
    return status;
}

static bool nd2_probe(const char head[SPIM_PROBE_BYTES])
{
    return spim_starts_with(head, SPIM_ND2_MAGIC);
}

const spim_format_row spim_format_nd2 = {"ND2", nd2_probe, .open = nd2_open};
