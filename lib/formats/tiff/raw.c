#include "formats/tiff/raw.h"

#include <math.h>
#include <stdlib.h>
#include <tiffio.h>

#include "formats/common/stored.h"
#include "formats/common/units.h"

spim_status spim_raw_next(const spim_file *file, spim_raw_directory *directory, spim_error *err)
{
    const int word = directory->word, count_bytes = word == 8 ? 8 : 2;
    const size_t entry_bytes = 4 + 2 * (size_t)word;
    const bool order = directory->big_endian;
    const uint64_t at = directory->offset = spim_size_min(directory->next, file->size);
    unsigned char bytes[SPIM_TIFF_RAW_TAGS * 20];
    SPIM_TRY(spim_file_read(file, at, bytes, (size_t)count_bytes, err));
    const uint64_t all = spim_number_at(bytes, count_bytes, order) & 0xFFFF;
    directory->count = (int)spim_size_min(all, SPIM_TIFF_RAW_TAGS);
    SPIM_TRY(spim_file_read(file, at + (uint64_t)count_bytes, bytes,
                            (size_t)directory->count * entry_bytes, err));
    for (int i = 0; i < directory->count; i++) {
        const unsigned char *entry = bytes + (size_t)i * entry_bytes, *value = entry + 4 + word;
        const int width = TIFFDataWidth((TIFFDataType)spim_number_at(entry + 2, 2, order));
        directory->tags[i] = (spim_raw_tag){
            (uint16_t)spim_number_at(entry, 2, order), spim_number_at(entry + 4, word, order),
            spim_number_at(value, word, order),
            spim_number_at(value, (int)spim_min(width, word), order)};
    }
    const bool has_next = !spim_file_read(file, at + (uint64_t)count_bytes + all * entry_bytes,
                                          bytes, (size_t)word, NULL);
    directory->next = has_next ? spim_number_at(bytes, word, order) : 0;
    return SPIM_OK;
}

spim_status spim_raw_first(const spim_file *file, spim_raw_directory *directory, spim_error *err)
{
    unsigned char head[16];
    SPIM_TRY(spim_file_read(file, 0, head, sizeof head, err));
    directory->big_endian = head[0] == 'M';
    const uint64_t version = spim_number_at(head + 2, 2, directory->big_endian);
    if (!strchr("IM", head[0]) || (version != TIFF_VERSION_CLASSIC && version != TIFF_VERSION_BIG))
        return spim_fail(err, SPIM_ERR_FORMAT, "'%s' is not a TIFF file", file->path);
    directory->word = version == TIFF_VERSION_BIG ? 8 : 4;
    directory->next =
        spim_number_at(head + directory->word, directory->word, directory->big_endian);
    if (!directory->next)
        return spim_fail(err, SPIM_ERR_FORMAT, "'%s' is truncated: it has no page", file->path);
    return spim_raw_next(file, directory, err);
}

spim_raw_tag spim_raw_find(const spim_raw_directory *directory, uint16_t id)
{
    for (int i = 0; i < directory->count; i++)
        if (directory->tags[i].id == id) return directory->tags[i];
    return (spim_raw_tag){id};
}

double spim_raw_noted(const spim_file *file, const spim_raw_directory *first, uint64_t offset,
                      uint16_t id, const char *key)
{
    enum { LONGEST_TEXT = 1 << 16 };
    spim_raw_directory directory = {first->big_endian, first->word, .next = offset};
    if (spim_raw_next(file, &directory, NULL)) return NAN;
    const spim_raw_tag tag = spim_raw_find(&directory, id);
    spim_bytes text;
    if (!tag.count ||
        spim_file_load_part(file, tag.offset, spim_size_min(tag.count, LONGEST_TEXT), &text, NULL))
        return NAN;
    const char *at = strstr(text.data, key);
    double number = NAN;
    if (at) {
        at += strlen(key);
        at += strspn(at, " :=\"");
        if (*at && strchr("-0123456789", *at)) spim_numbers_in(at, '.', &number, 1);
    }
    free(text.data);
    return number;
}

static uint64_t little_endian_at(const spim_file *file, uint64_t offset, int size)
{
    char bytes[8];
    return spim_file_read(file, offset, bytes, (size_t)size, NULL)
               ? 0
               : spim_number_at(bytes, size, false);
}

uint32_t spim_raw_word(const spim_file *file, uint64_t offset)
{
    return (uint32_t)little_endian_at(file, offset, 4);
}

double spim_raw_double(const spim_file *file, uint64_t offset)
{
    double number;
    memcpy(&number, &(uint64_t){little_endian_at(file, offset, 8)}, sizeof number);
    return number;
}
