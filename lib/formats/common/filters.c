/* Small filters and checksums of chunks. HDF5 has most of them, but only behind its one lock. */
#include "formats/common/codec.h"
#include "formats/common/stored.h"

bool spim_undo_shuffle(const spim_codec *codec, spim_bytes in, spim_bytes *out)
{
    if (in.size > out->size || codec->element_bytes < 1) return false;
    const size_t size = (size_t)codec->element_bytes, count = in.size / size;
    char *restrict to = out->data;
    if (size == 2)
        for (size_t i = 0; i < count; i++) {
            to[2 * i] = in.data[i];
            to[2 * i + 1] = in.data[count + i];
        }
    else
        for (size_t byte = 0; count && byte < size; byte++)
            for (size_t i = 0; i < count; i++) to[i * size + byte] = in.data[byte * count + i];
    memcpy(to + count * size, in.data + count * size, in.size % size);
    out->size = in.size;
    return true;
}

/* Little-endian integers of at most 32 bits: their width and least value, then each one's excess,
 * packed from the highest bit down. All ones stand for the fill value. */
bool spim_undo_scale_offset(const spim_codec *codec, spim_bytes in, spim_bytes *out)
{
    enum { HEADER = 21 };
    const size_t size = (size_t)codec->element_bytes;
    if (in.size < HEADER || size > 4 || codec->elements * size > out->size) return false;
    const uint64_t bits = spim_number_at(in.data, 4, false);
    const uint64_t least = spim_number_at(in.data + 5, 8, false);
    if (bits > 8 * size || (codec->elements * bits + 7) / 8 > in.size - HEADER) return false;
    out->size = codec->elements * size;
    if (bits == 8 * size) {
        memcpy(out->data, in.data + HEADER, out->size);
        return true;
    }
    const unsigned char *next = (const unsigned char *)in.data + HEADER;
    const uint64_t ones = ((uint64_t)1 << bits) - 1;
    uint64_t window = 0, held = 0;
    for (char *to = out->data; to < out->data + out->size;) {
        for (; held < bits; held += 8) window = window << 8 | *next++;
        held -= bits;
        uint64_t excess = window >> held & ones;
        uint64_t value = codec->has_fill && excess == ones ? codec->fill : least + excess;
        for (size_t byte = 0; byte < size; byte++) *to++ = (char)(value >> 8 * byte);
    }
    return true;
}

/* A control byte starts a run of literals, or a copy of earlier output. */
bool spim_undo_lzf(const spim_codec *codec, spim_bytes in, spim_bytes *out)
{
    (void)codec;
    const unsigned char *next = (const unsigned char *)in.data, *end = next + in.size;
    size_t done = 0;
    while (next < end) {
        size_t control = *next++, length = control >> 5;
        if (!length) {
            length = control + 1;
            if (length > (size_t)(end - next) || length > out->size - done) return false;
            memcpy(out->data + done, next, length);
            next += length;
            done += length;
            continue;
        }
        if (end - next < 1 + (length == 7)) return false;
        if (length == 7) length += *next++;
        size_t back = ((control & 31) << 8 | *next++) + 1;
        if (back > done || length + 2 > out->size - done) return false;
        for (length += 2; length; length--, done++) out->data[done] = out->data[done - back];
    }
    out->size = done;
    return true;
}

static bool strip_checksum(spim_bytes in, uint32_t (*sum)(const unsigned char *, size_t),
                           spim_bytes *out)
{
    if (in.size < 4 || in.size - 4 > out->size) return false;
    out->size = in.size - 4;
    memcpy(out->data, in.data, out->size);
    return sum((const unsigned char *)in.data, out->size) ==
           spim_number_at(in.data + out->size, 4, false);
}

uint32_t spim_crc32c(const unsigned char *data, size_t bytes)
{
    uint32_t table[256], crc = UINT32_MAX;
    for (uint32_t i = 0; i < 256; i++) {
        table[i] = i;
        for (int bit = 0; bit < 8; bit++)
            table[i] = table[i] >> 1 ^ (table[i] & 1 ? 0x82F63B78 : 0);
    }
    for (size_t i = 0; i < bytes; i++) crc = crc >> 8 ^ table[(crc ^ data[i]) & 255];
    return ~crc;
}

bool spim_undo_crc32c(const spim_codec *codec, spim_bytes in, spim_bytes *out)
{
    (void)codec;
    return strip_checksum(in, spim_crc32c, out);
}

static uint32_t fletcher32(const unsigned char *data, size_t bytes)
{
    uint32_t low = 0, high = 0;
    for (size_t i = 0; i < bytes; i += 2) {
        low += (uint32_t)data[i] << 8 | (i + 1 < bytes ? data[i + 1] : 0);
        low = (low & 0xFFFF) + (low >> 16);
        high += low;
        high = (high & 0xFFFF) + (high >> 16);
    }
    return high << 16 | low;
}

bool spim_undo_fletcher32(const spim_codec *codec, spim_bytes in, spim_bytes *out)
{
    (void)codec;
    return strip_checksum(in, fletcher32, out);
}
