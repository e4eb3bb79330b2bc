#include "formats/tiff/imagej.h"

#include <string.h>

#include "base/text.h"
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
    spim_phrase time_unit = entry(description, "tunit");
    imagej.interval_s = number_entry(description, "finterval") *
                        (*time_unit.text ? spim_seconds_in(time_unit.text) : 1);

    static const char *const keys[3] = {"unit", "yunit", "zunit"};
    for (int axis = 0; axis < 3; axis++) {
        spim_phrase unit = entry(description, keys[axis]);
        imagej.unit_um[axis] = *unit.text ? spim_micrometres_in(unit.text) : imagej.unit_um[0];
    }
    return imagej;
}

/* The header is "IJIJ" and pairs of a type and a count, as 32-bit words in the file's order. */
static uint32_t word_at(const unsigned char *bytes, bool big_endian)
{
    return (uint32_t)spim_number_at(bytes, 4, big_endian);
}

/* The offset of the first of `wanted` lookup tables among the blocks, or 0. */
static uint64_t find_tables(TIFF *tiff, const unsigned char *blocks, uint32_t size, int64_t wanted)
{
    const uint32_t tables_type = word_at((const unsigned char *)"luts", true);
    const TIFFField *field = TIFFFindField(tiff, TAG_BLOCK_LENGTHS, TIFF_ANY);
    uint32_t count = 0, *lengths;
    if (!field || TIFFFieldDataType(field) != TIFF_LONG || TIFFFieldSetGetCountSize(field) != 4 ||
        !TIFFGetField(tiff, TAG_BLOCK_LENGTHS, &count, &lengths) || !count || lengths[0] > size)
        return 0;

    uint64_t offset = lengths[0];
    for (uint32_t at = 4, block = 1; at + 8 <= lengths[0]; at += 8) {
        uint32_t of_type = word_at(blocks + at + 4, TIFFIsBigEndian(tiff));
        if (word_at(blocks + at, TIFFIsBigEndian(tiff)) == tables_type) {
            bool whole = of_type >= wanted && offset + (uint64_t)wanted * 3 * TABLE_ENTRIES <= size;
            return whole ? offset : 0;
        }
        for (; of_type && block < count; of_type--) offset += lengths[block++];
    }
    return 0;
}

static uint32_t brightest_color(const unsigned char *tables, int64_t channel)
{
    const unsigned char *last = tables + (3 * channel + 1) * TABLE_ENTRIES - 1;
    return (uint32_t)(last[0] << 16 | last[TABLE_ENTRIES] << 8 |
                      last[TABLE_ENTRIES + TABLE_ENTRIES]);
}

spim_status spim_imagej_read_colors(TIFF *tiff, spim_tiff_image *image, spim_error *err)
{
    const TIFFField *field = TIFFFindField(tiff, TAG_BLOCKS, TIFF_ANY);
    uint32_t size = 0;
    const unsigned char *blocks;
    if (!field || TIFFFieldSetGetCountSize(field) != 4 ||
        !TIFFGetField(tiff, TAG_BLOCKS, &size, &blocks))
        return SPIM_OK;
    int64_t channels = image->info.shape.c;
    uint64_t offset = find_tables(tiff, blocks, size, channels);
    if (!offset) return SPIM_OK;

    /* A table that ends in black is inverted, and no tint. */
    bool differ = false, all_bright = true;
    for (int64_t c = 0; c < channels; c++) {
        differ |= brightest_color(blocks + offset, c) != brightest_color(blocks + offset, 0);
        all_bright &= brightest_color(blocks + offset, c) != 0;
    }
    for (int64_t c = 0; differ && all_bright && c < channels; c++)
        SPIM_TRY(spim_tiff_image_channel(image, c, NULL, brightest_color(blocks + offset, c), err));
    return SPIM_OK;
}
