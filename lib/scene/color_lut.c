/* ImageJ's .lut files: planes of red, green and blue, bare or behind NIH Image's header; or text
 * with a row for each entry. */
#include <stdlib.h>

#include "base/text.h"
#include "base/unicode.h"
#include "os/file.h"
#include "scene/color.h"

enum { HEADER_BYTES = 32, LARGEST_FILE = 1 << 16 };

static bool take_planes(const unsigned char *bytes, size_t size, int entries, spim_color *color)
{
    if (entries < 2 || entries > SPIM_LUT_ENTRIES || size < 3 * (size_t)entries) return false;
    for (size_t part = 0; part < 3; part++)
        memcpy(color->lut[part], bytes + part * (size_t)entries, (size_t)entries);
    color->lut_entries = entries;
    return true;
}

/* A row is "red green blue", or those after an index. Words head the columns. */
static bool take_row(char *row, spim_color *color)
{
    double numbers[4];
    int count = 0;
    for (char *at = row; *at; at++)
        if (strchr(",;\t\r", *at)) *at = ' ';
    while (row) {
        const char *field = spim_split(&row, ' ');
        if (!*field) continue;
        if (count == 4) return false;
        if (!spim_parse_number(field, &numbers[count++])) return count == 1 && !color->lut_entries;
    }
    if (count < 3 || color->lut_entries == SPIM_LUT_ENTRIES) return count == 0;
    for (int part = 0; part < 3; part++) {
        double level = numbers[count - 3 + part];
        if (!(level >= 0 && level <= UINT8_MAX)) return false;
        color->lut[part][color->lut_entries] = (uint8_t)level;
    }
    color->lut_entries++;
    return true;
}

static bool take_table(char *text, size_t size, spim_color *color)
{
    const unsigned char *bytes = (const unsigned char *)text;
    if (size > HEADER_BYTES && spim_starts_with(text, "ICOL"))
        return take_planes(bytes + HEADER_BYTES, size - HEADER_BYTES, bytes[6] << 8 | bytes[7],
                           color);
    if (size == sizeof color->lut) return take_planes(bytes, size, SPIM_LUT_ENTRIES, color);
    const char *first = text;
    if (spim_skip_byte_order_mark(&first, NULL)) return false;
    for (char *rest = text + (first - text); rest;)
        if (!take_row(spim_split(&rest, '\n'), color)) return false;
    return color->lut_entries >= 2;
}

spim_status spim_color_read_lut(const char *path, spim_color *color, spim_error *err)
{
    spim_file *file;
    SPIM_TRY(spim_file_open(path, &file, err));
    size_t size = spim_size_min(file->size, LARGEST_FILE);
    char *text = calloc(size + 1, 1);
    spim_status status =
        text ? spim_file_read(file, 0, text, size, err) : spim_fail_memory(err, "a colour map");
    if (!status && (size < file->size || !take_table(text, size, color)))
        status = spim_fail(err, SPIM_ERR_FORMAT,
                           "'%s' is no lookup table; expected 768 bytes, or up to 256 rows of red, "
                           "green and blue from 0 to 255, as ImageJ saves them",
                           path);
    free(text);
    spim_file_close(file);
    return status;
}
