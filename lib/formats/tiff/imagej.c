#include "formats/tiff/imagej.h"

#include <stdlib.h>

#include "base/unicode.h"
#include "formats/common/stored.h"
#include "formats/common/units.h"

enum { TAG_BLOCK_LENGTHS = 50838, TAG_BLOCKS = 50839, TABLE_ENTRIES = 256 };

/* The text after "key=" at the start of a line; empty without one. */
static spim_phrase entry(const char *description, const char *key)
{
    spim_phrase text = {""};
    for (const char *line = description; line; line = strchr(line, '\n')) {
        line += strspn(line, "\n ");
        if (!spim_starts_with(line, key) || line[strlen(key)] != '=') continue;
        const char *value = line + strlen(key) + 1;
        value += strspn(value, " ");
        spim_format(text.text, sizeof text.text, "%.*s", (int)strcspn(value, "\r\n"), value);
        spim_trim(text.text);
        break;
    }
    return text;
}

static double number_entry(const char *description, const char *key)
{
    return spim_stated_number(entry(description, key).text, 0);
}

static int64_t count_entry(const char *description, const char *key, int64_t least)
{
    return (int64_t)fmin(fmax(number_entry(description, key), (double)least), 1e18);
}

/* ImageJ2 lists its axes with the fastest first, in any order. */
static void read_scifio_axes(const char *description, spim_imagej *imagej)
{
    enum { AXES, LENGTHS, SCALES, UNITS, LISTS };
    spim_phrase lists[LISTS] = {entry(description, "axes"), entry(description, "lengths"),
                                entry(description, "scales"), entry(description, "units")};
    char *rest[LISTS];
    for (int i = 0; i < LISTS; i++) rest[i] = lists[i].text;
    spim_dims *order = &imagej->order;
    while (rest[AXES] && *rest[AXES] && order->rank < SPIM_MAX_RANK - 1) {
        const char *item[LISTS];
        for (int i = 0; i < LISTS; i++) item[i] = rest[i] ? spim_split(&rest[i], ',') : "";
        const char letter = spim_axis_letter(item[AXES]);
        const double scale = fabs(spim_stated_number(item[SCALES], 0)),
                     unit_um = spim_micrometres_in(item[UNITS]);
        if (letter == 'T') imagej->interval_s = scale * spim_seconds_in(item[UNITS]);
        if (letter >= 'X' && unit_um > 0) imagej->unit_um[letter - 'X'] = unit_um;
        if (letter == 'Z' && (unit_um > 0 || scale != 1)) imagej->spacing = scale;
        if (letter == 'X' || letter == 'Y') {
            imagej->pixel[letter - 'X'] = scale;
            continue;
        }
        memmove(order->letters + 1, order->letters, (size_t)order->rank);
        memmove(order->size + 1, order->size, (size_t)order->rank++ * sizeof *order->size);
        order->letters[0] = letter;
        order->size[0] = (int64_t)fmin(fmax(spim_stated_number(item[LENGTHS], 1), 1), 1e18);
    }
}

/* Function 0 is the line c0 + c1 x. */
static void read_calibration(const char *description, spim_imagej *imagej)
{
    if (!*entry(description, "cf").text) return;
    const double offset = number_entry(description, "c0");
    const bool is_shift =
        number_entry(description, "cf") == 0 && number_entry(description, "c1") == 1;
    if (!is_shift || offset != 0)
        imagej->values =
            is_shift && offset == INT16_MIN ? SPIM_VALUES_SIGNED : SPIM_VALUES_CALIBRATED;
}

spim_imagej spim_imagej_parse(const char *description)
{
    spim_imagej imagej = {.channels = 1, .slices = 1, .frames = 1};
    imagej.present =
        spim_starts_with(description, "ImageJ=") || spim_starts_with(description, "SCIFIO=");
    if (!imagej.present) return imagej;
    imagej.images = count_entry(description, "images", 0);
    imagej.channels = count_entry(description, "channels", 1);
    imagej.slices = count_entry(description, "slices", 1);
    imagej.frames = count_entry(description, "frames", 1);
    imagej.spacing = fabs(number_entry(description, "spacing"));
    imagej.window[0] = number_entry(description, "min");
    imagej.window[1] = number_entry(description, "max");
    spim_phrase time_unit = entry(description, "tunit");
    imagej.interval_s = number_entry(description, "finterval") *
                        (*time_unit.text ? spim_seconds_in(time_unit.text) : 1);

    static const char *const keys[3] = {"unit", "yunit", "zunit"};
    for (int axis = 0; axis < 3; axis++) {
        spim_phrase unit = entry(description, keys[axis]);
        imagej.unit_um[axis] = *unit.text ? spim_micrometres_in(unit.text) : imagej.unit_um[0];
        const spim_phrase origin =
            entry(description, (const char *[]){"xorigin", "yorigin", "zorigin"}[axis]);
        imagej.has_origin |= *origin.text != '\0';
        imagej.origin.at[axis] = spim_stated_number(origin.text, 0);
    }
    if (*description == 'S') read_scifio_axes(description, &imagej);
    read_calibration(description, &imagej);
    return imagej;
}

/* ImageJ's blocks of metadata lie back to back in one tag, and their lengths in another. The first
 * is "IJIJ" and pairs of a type and a count, as 32-bit words in the file's order. */
typedef struct {
    const unsigned char *data;
    const uint32_t *lengths;
    int64_t count;
    bool big_endian;
} block_list;

static const void *private_tag(TIFF *tiff, uint32_t tag, int width, uint32_t *count)
{
    const TIFFField *field = TIFFFindField(tiff, tag, TIFF_ANY);
    const void *values = NULL;
    if (field && TIFFDataWidth(TIFFFieldDataType(field)) == width &&
        TIFFFieldSetGetCountSize(field) == 4)
        TIFFGetField(tiff, tag, count, &values);
    return values;
}

static block_list blocks_of_type(TIFF *tiff, const char *type)
{
    uint32_t count = 0, size = 0;
    block_list all = {private_tag(tiff, TAG_BLOCKS, 1, &size),
                      private_tag(tiff, TAG_BLOCK_LENGTHS, 4, &count), count,
                      TIFFIsBigEndian(tiff)};
    uint64_t total = 0;
    for (int64_t i = 0; all.lengths && i < all.count; i++) total += all.lengths[i];
    if (!all.data || !total || total > size) return (block_list){0};

    const unsigned char *header = all.data;
    const uint32_t header_bytes = all.lengths[0];
    for (uint64_t at = 4, skipped = 1; at + 8 <= header_bytes; at += 8) {
        for (; skipped && all.count; skipped--, all.count--) all.data += *all.lengths++;
        skipped = spim_number_at(header + at + 4, 4, all.big_endian);
        if (spim_number_at(header + at, 4, all.big_endian) != spim_number_at(type, 4, true))
            continue;
        all.count = spim_min(all.count, (int64_t)skipped);
        return all;
    }
    return (block_list){0};
}

static uint32_t brightest_color(const unsigned char *tables, int64_t channel)
{
    const unsigned char *last = tables + (3 * channel + 1) * TABLE_ENTRIES - 1;
    return (uint32_t)(last[0] << 16 | last[TABLE_ENTRIES] << 8 |
                      last[TABLE_ENTRIES + TABLE_ENTRIES]);
}

/* The colour that a table runs straight to from black; 0 for gray, and for any other table. */
static uint32_t tint_of(const unsigned char *table)
{
    for (int i = 0; i < 3 * TABLE_ENTRIES; i++)
        if (abs(255 * table[i] - i % TABLE_ENTRIES * table[i | (TABLE_ENTRIES - 1)]) > 2 * 255)
            return 0;
    return brightest_color(table, 0) == 0xFFFFFF ? 0 : brightest_color(table, 0);
}

/* A lone channel has its table in TIFF's own tag, with 256 entries whatever its type. libtiff drops
 * that from all but 8 bits. */
static spim_status read_tint(const spim_tiff_look *look, block_list tables, spim_tiff_image *image,
                             spim_error *err)
{
    const spim_raw_tag map = spim_raw_find(look->raw, TIFFTAG_COLORMAP);
    unsigned char words[3 * TABLE_ENTRIES][2], table[3 * TABLE_ENTRIES] = {0};
    if (map.count == sizeof table &&
        !spim_file_read(look->file, map.offset, words, sizeof words, NULL))
        for (size_t i = 0; i < sizeof table; i++) table[i] = words[i][!look->raw->big_endian];
    else if (tables.count && tables.lengths[0] == sizeof table)
        memcpy(table, tables.data, sizeof table);
    return tint_of(table) ? spim_tiff_image_channel(image, 0, NULL, tint_of(table), err) : SPIM_OK;
}

/* The brightest colour of each lookup table, unless all are alike. A table that ends in black is
 * inverted, and no tint. */
static spim_status read_colors(block_list tables, spim_tiff_image *image, spim_error *err)
{
    const int64_t channels = image->info.shape.c;
    bool differ = false;
    for (int64_t c = 0; c < channels; c++) {
        if (c >= tables.count || tables.lengths[c] != 3 * TABLE_ENTRIES) return SPIM_OK;
        differ |= brightest_color(tables.data, c) != brightest_color(tables.data, 0);
    }
    for (int64_t c = 0; differ && c < channels; c++)
        if (brightest_color(tables.data, c))
            SPIM_TRY(spim_tiff_image_channel(image, c, NULL, brightest_color(tables.data, c), err));
    return SPIM_OK;
}

/* The planes' labels name the channels if they repeat with them. They are UTF-16. */
static spim_status read_names(block_list labels, spim_tiff_image *image, spim_error *err)
{
    const int64_t channels = image->info.shape.c;
    if (channels < 2 || labels.count < channels) return SPIM_OK;
    size_t period = 0;
    for (int64_t c = 0; c < channels; c++) period += labels.lengths[c];
    const unsigned char *label = labels.data;
    for (int64_t i = 0; i < labels.count; label += labels.lengths[i++])
        if (i >= channels && (labels.lengths[i] != labels.lengths[i - channels] ||
                              memcmp(label, label - period, labels.lengths[i]) != 0))
            return SPIM_OK;
    label = labels.data;
    for (int64_t c = 0; c < channels; label += labels.lengths[c++]) {
        char name[sizeof image->channels->name];
        spim_utf8_from_16(label, labels.lengths[c], labels.big_endian, name, sizeof name);
        /* Bio-Formats' "c:1/2 - file" is no name, and further lines are a plane's own notes. */
        name[spim_starts_with(name, "c:") ? 0 : strcspn(name, "\n")] = '\0';
        SPIM_TRY(spim_tiff_image_channel(image, c, name, -1, err));
    }
    return SPIM_OK;
}

spim_status spim_imagej_read_ranges(TIFF *tiff, int64_t channels, spim_tiff_image *image,
                                    spim_error *err)
{
    const block_list ranges = blocks_of_type(tiff, "rang");
    double ends[2];
    for (int64_t c = 0;
         ranges.count && c < spim_min(channels, (int64_t)(ranges.lengths[0] / sizeof ends)); c++) {
        for (int64_t i = 0; i < 2; i++)
            memcpy(&ends[i],
                   &(uint64_t){spim_number_at(ranges.data + 8 * (2 * c + i), 8, ranges.big_endian)},
                   sizeof ends[i]);
        SPIM_TRY(spim_tiff_image_window(image, c, ends[0], ends[1], err));
    }
    return SPIM_OK;
}

spim_status spim_imagej_read_channels(const spim_tiff_look *look, TIFF *tiff,
                                      const spim_imagej *imagej, spim_tiff_image *image,
                                      spim_error *err)
{
    const int64_t channels = image->info.shape.c;
    const block_list tables = blocks_of_type(tiff, "luts");
    SPIM_TRY(channels == 1 ? read_tint(look, tables, image, err) : read_colors(tables, image, err));
    if (channels == imagej->channels) SPIM_TRY(spim_imagej_read_ranges(tiff, channels, image, err));
    /* Without ranges of their own, ImageJ shows all channels alike. */
    const bool has_ranges = channels > 1 && blocks_of_type(tiff, "rang").count;
    for (int64_t c = 0; !has_ranges && imagej->window[0] < imagej->window[1] &&
                        c < spim_min(channels, SPIM_MAX_CHANNELS);
         c++)
        SPIM_TRY(spim_tiff_image_window(image, c, imagej->window[0], imagej->window[1], err));
    return read_names(blocks_of_type(tiff, "labl"), image, err);
}
