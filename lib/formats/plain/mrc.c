/* MRC and CCP4 maps, perhaps within gzip; and DeltaVision, which gives their header other uses. */
#include <stdlib.h>

#include "formats/common/fields.h"
#include "formats/common/samples.h"
#include "formats/common/store.h"
#include "formats/plain/plain.h"
#include "source/stamps.h"

/* Offsets in the header. SIZES and STARTS run along columns, rows and sections, and AXES says which
 * of the cell's axes those are. SAMPLES, CELL, ANGLES and ORIGIN run along the cell's. */
enum { SIZES = 0, MODE = 12, STARTS = 16, SAMPLES = 28, CELL = 40, ANGLES = 52, AXES = 64 };
enum { LEAST = 76, SPACE_GROUP = 88, EXTENDED = 92, IMOD = 152, ORIGIN = 196, MAP = 208 };
enum { DV_MARK = 96, DV_INTEGERS = 128, DV_TIMES = 180, DV_ORDER = 182, DV_CHANNELS = 196 };
enum { DV_KIND = 160, DV_PANELS = 880 };
enum { HEADER_BYTES = 1024, RGB = 16, DV_WITH_PANELS = 100 };

typedef struct {
    const char *bytes;
    bool big_endian;
} header;

static int64_t integer(header self, size_t at, int index)
{
    return spim_signed_at(self.bytes + at + 4 * (size_t)index, 4, self.big_endian);
}

static int64_t short_integer(header self, size_t at, int index)
{
    return spim_signed_at(self.bytes + at + 2 * (size_t)index, 2, self.big_endian);
}

static double real(header self, size_t at, int index)
{
    return spim_real_at(self.bytes + at + 4 * (size_t)index, 4, self.big_endian);
}

static bool is_deltavision(header self)
{
    return short_integer(self, DV_MARK, 0) == -16224;
}

static bool names_its_axes(header self)
{
    int seen = 0;
    for (int i = 0; i < 3; i++) seen |= 1 << spim_clamp(integer(self, AXES, i), 0, 4);
    return seen == (2 | 4 | 8);
}

/* Old files have neither the word MAP nor the stamp of their byte order. */
static bool find_header(const char *bytes, header *out)
{
    for (int i = 0; i < 2; i++) {
        *out = (header){bytes, i != (bytes[MAP + 4] == 0x11)};
        bool fits = integer(*out, MODE, 0) >= 0 && integer(*out, MODE, 0) <= 101;
        for (int axis = 0; axis < 3; axis++)
            fits &= integer(*out, SIZES, axis) > 0 && integer(*out, SIZES, axis) < 1 << 24;
        if (fits &&
            (names_its_axes(*out) || is_deltavision(*out) || memcmp(bytes + MAP, "MAP", 3) == 0))
            return true;
    }
    return false;
}

/* Bytes have had a sign only since 2014. IMOD says which it wrote, and others show it by their
 * greatest value. */
static spim_stored_type type_of(header self)
{
    static const spim_stored_type types[] = {{'i', 1}, {'i', 2}, {'f', 4},        [5] = {'i', 2},
                                             {'u', 2}, {'i', 4}, [12] = {'f', 2}, [RGB] = {'u', 1}};
    const int64_t mode = integer(self, MODE, 0);
    spim_stored_type type = mode < SPIM_COUNT(types) ? types[mode] : (spim_stored_type){0};
    const bool is_unsigned = integer(self, IMOD, 0) == 0x444F4D49
                                 ? !(integer(self, IMOD, 1) & 1)
                                 : real(self, LEAST, 0) >= 0 && real(self, LEAST, 1) > 127;
    if (!mode && (is_unsigned || is_deltavision(self))) type.kind = 'u';
    type.big_endian = self.big_endian;
    return type;
}

static spim_status find_dims(header self, const char *path, spim_dims *dims, spim_error *err)
{
    static const char *const orders[] = {"CTZ", "TZC", "TCZ"};
    const int64_t sections = integer(self, SIZES, 2);
    int64_t times = 1, channels = 1, order = 0;
    if (is_deltavision(self)) {
        times = spim_max(short_integer(self, DV_TIMES, 0) & UINT16_MAX, 1);
        channels = spim_max(short_integer(self, DV_CHANNELS, 0), 1);
        order = short_integer(self, DV_ORDER, 0) & UINT16_MAX;
        /* Programs that know no panels may have put a title in the place of their count. */
        const int64_t panels =
            short_integer(self, DV_KIND, 0) == DV_WITH_PANELS ? integer(self, DV_PANELS, 0) : 0;
        if ((panels > 1 && panels <= sections) || order >= SPIM_COUNT(orders))
            return spim_fail(err, SPIM_ERR_FORMAT,
                             "'%s' has its sections in panels, which spimray does not read; "
                             "convert it with 'bfconvert IN OUT.ome.tif'",
                             path);
    } else if (integer(self, SPACE_GROUP, 0) > 400 && integer(self, SAMPLES, 2) > 0) {
        times = spim_max(sections / integer(self, SAMPLES, 2), 1); /* a stack of volumes */
    }
    if (sections % (times * channels))
        return spim_fail(
            err, SPIM_ERR_FORMAT,
            "'%s' is damaged: its %d sections do not make %d time points of %d channels", path,
            (int)sections, (int)times, (int)channels);
    *dims = (spim_dims){0};
    const bool is_rgb = integer(self, MODE, 0) == RGB;
    for (const char *letter = is_rgb ? "TZ" : orders[order]; *letter; letter++) {
        dims->letters[dims->rank] = *letter;
        dims->size[dims->rank++] =
            *letter == 'T' ? times : (*letter == 'C' ? channels : sections / (times * channels));
    }
    for (int i = 0; i < 2 + is_rgb; i++) {
        dims->letters[dims->rank] = "YXC"[i];
        dims->size[dims->rank++] = i < 2 ? integer(self, SIZES, 1 - i) : 3;
    }
    return SPIM_OK;
}

static int cell_axis(header self, int axis)
{
    return names_its_axes(self) && !is_deltavision(self) ? (int)integer(self, AXES, axis) - 1
                                                         : axis;
}

/* The voxels stay in their stored order, and the map turns them into the cell, which may lean. */
static void place_in_cell(header self, spim_source *source)
{
    double cosines[3];
    for (int i = 0; i < 3; i++) {
        const double degrees = real(self, ANGLES, i);
        cosines[i] =
            degrees > 0 && degrees < 180 && degrees != 90 ? cos(degrees * SPIM_PI / 180) : 0;
    }
    const double sine = sqrt(1 - cosines[2] * cosines[2]),
                 lean = (cosines[0] - cosines[1] * cosines[2]) / sine;
    const spim_vec cell[3] = {
        {{1, 0, 0}},
        {{cosines[2], sine, 0}},
        {{cosines[1], lean, sqrt(1 - cosines[1] * cosines[1] - lean * lean)}}};
    spim_affine map = {0};
    spim_vec start;
    for (int axis = 0; axis < 3; axis++) {
        map.column[axis] =
            spim_vec_scale(cell[cell_axis(self, axis)], spim_source_sides(source).at[axis]);
        map.shift.at[axis] =
            memcmp(self.bytes + MAP, "MAP", 3) == 0 ? 1e-4 * real(self, ORIGIN, axis) : 0;
        start.at[axis] = (double)integer(self, STARTS, axis);
    }
    if (integer(self, IMOD, 0) == 0x444F4D49 && !(integer(self, IMOD, 1) & 4))
        map.shift = spim_vec_scale(map.shift, -1); /* IMOD's origin is where 0 lies in the volume */
    if (spim_vec_length(map.shift) == 0) map.shift = spim_affine_direction(&map, start);
    spim_source_place(source, spim_affine_from_centres(map),
                      spim_vec_length(map.shift) > 0 ? SPIM_POSITION_STATED : SPIM_POSITION_NONE);
}

/* Each section has some integers, and then floats: a light reading, the seconds, and the stage. */
static spim_status read_sections(header self, const spim_plain_array *array,
                                 const spim_open_request *request, spim_source *source,
                                 spim_error *err)
{
    const int64_t integers = short_integer(self, DV_INTEGERS, 0),
                  floats = short_integer(self, DV_INTEGERS, 1),
                  extended = spim_min(integer(self, EXTENDED, 0), SPIM_LARGEST_METADATA);
    if (integers < 0 || floats < 5 || extended <= 0) return SPIM_OK;
    const spim_axes shape = source->info.shape;
    const size_t first = HEADER_BYTES + 4 * (size_t)integers,
                 step = (size_t)(4 * (integers + floats) * shape.z *
                                 (short_integer(self, DV_ORDER, 0) ? shape.c : 1));
    spim_bytes all;
    SPIM_TRY(spim_plain_load_start(request, array->is_gzip, HEADER_BYTES + (uint64_t)extended, &all,
                                   err));
    const header each = {all.data, self.big_endian};
    spim_stamps stamps = {0};
    spim_vec start = {{0}};
    bool moves = false;
    spim_status status = SPIM_OK;
    for (size_t t = 0; t < (size_t)shape.t && first + t * step + 20 <= all.size && !status; t++) {
        const size_t at = first + t * step;
        status = spim_stamps_add(&stamps, (int64_t)t, spim_as_written(real(each, at, 1)), err);
        spim_vec stage;
        for (int axis = 0; axis < 3; axis++)
            stage.at[axis] = spim_as_written(real(each, at, 2 + axis));
        if (!t) start = stage;
        moves |= hypot(stage.at[0] - start.at[0], stage.at[1] - start.at[1]) >
                 source->info.voxel_size_um[0];
    }
    if (spim_vec_length(start) > 0) spim_source_set_origin(source, start);
    if (moves)
        spim_log(request->logger, SPIM_LOG_WARNING,
                 "the stage moves between the time points of '%s', so they may be positions; "
                 "'bfconvert IN OUT.ome.tif' makes series of those",
                 request->path);
    if (!status) status = spim_source_set_times(source, &stamps, err);
    free(stamps.items);
    free(all.data);
    return status;
}

static spim_status mrc_open(const spim_open_request *request, spim_source **out, spim_error *err)
{
    enum { MOST_WAVELENGTHS = 5 };
    char head[SPIM_PROBE_BYTES];
    spim_plain_array array = {request->path};
    SPIM_TRY(spim_plain_read_head(request, head, &array.is_gzip, err));
    header self;
    if (!find_header(head, &self) || integer(self, EXTENDED, 0) < 0)
        return spim_fail(err, SPIM_ERR_FORMAT, "the header of '%s' is damaged", request->path);
    array.type = type_of(self);
    SPIM_TRY(spim_stored_check(array.type,
                               spim_key_in("", "mode %d", (int)integer(self, MODE, 0)).text,
                               request->path, request->logger, err));
    SPIM_TRY(find_dims(self, request->path, &array.dims, err));
    *(array.is_gzip ? &array.skipped : &array.offset) =
        HEADER_BYTES + (uint64_t)integer(self, EXTENDED, 0);

    /* The cell is in ångströms. DeltaVision has a voxel's sides there, in µm. */
    spim_source_info info = {.format = is_deltavision(self) ? "deltavision" : "mrc"};
    for (int axis = 0; axis < 3; axis++) {
        const double side = real(self, CELL, cell_axis(self, axis)),
                     samples = (double)integer(self, SAMPLES, cell_axis(self, axis));
        info.voxel_size_um[axis] =
            spim_as_written(is_deltavision(self) ? side : 1e-4 * side / samples);
    }
    SPIM_TRY(spim_plain_source(info, &array, request, out, err));
    for (int c = 0; c < spim_min((*out)->info.shape.c, MOST_WAVELENGTHS); c++) {
        const int wavelength = (int)short_integer(self, DV_CHANNELS, 1 + c);
        if (integer(self, MODE, 0) == RGB)
            spim_source_name_sample(*out, c, NULL, c);
        else if (is_deltavision(self) && wavelength > 0)
            spim_source_set_name(*out, c, spim_key_in("", "%d nm", wavelength).text);
    }
    if (is_deltavision(self)) return read_sections(self, &array, request, *out, err);
    if (spim_source_is_calibrated(*out)) place_in_cell(self, *out);
    return SPIM_OK;
}

static bool mrc_probe(const char head[SPIM_PROBE_BYTES])
{
    char plain[SPIM_PROBE_BYTES];
    spim_gzip_peek(head, plain);
    return find_header(plain, &(header){0});
}

const spim_format_row spim_format_mrc = {"MRC", mrc_probe, .open = mrc_open};
