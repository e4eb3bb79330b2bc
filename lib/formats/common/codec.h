/* Undoing the compressions, filters and checksums of chunks. */
#ifndef SPIM_FORMATS_CODEC_H
#define SPIM_FORMATS_CODEC_H

#include "os/file.h"

enum { SPIM_MAX_CODECS = 8 };

typedef struct spim_codec spim_codec;

/* Fills `out`, whose size is its room at first. False if the input is damaged. */
typedef bool (*spim_decoder)(const spim_codec *codec, spim_bytes in, spim_bytes *out);

typedef struct {
    const char *name;
    spim_decoder decode;
    uint64_t best_ratio; /* that its format can reach; no more memory is taken on its word */
} spim_codec_row;

struct spim_codec {
    const spim_codec_row *row;
    int element_bytes; /* for shuffle and scale-offset, as are the next */
    bool has_fill;
    uint64_t fill;
    uint64_t elements;
};

/* In the order in which the writer applied them. */
typedef struct {
    spim_codec steps[SPIM_MAX_CODECS];
    int count;
} spim_codecs;

/* NULL for a name that is not known. */
const spim_codec_row *spim_codec_find(const char *name);
/* Adds a step, or refuses it in the name of the array at `path`. */
spim_status spim_codecs_add(spim_codecs *codecs, const char *name, int element_bytes,
                            const char *path, spim_error *err);

/* The most that a chunk of `bytes` may take when it is stored. */
static inline uint64_t spim_stored_limit(uint64_t bytes)
{
    return bytes + bytes / 4 + 4096;
}

/* Replaces `chunk` by the `bytes` that it encodes. Bit i of `skipped` leaves step i out. The
 * message of a failure gives the cause alone. */
spim_status spim_decode(const spim_codecs *codecs, uint32_t skipped, uint64_t bytes,
                        spim_bytes *chunk, spim_error *err);

/* The same for one step, which must fill `out`. */
spim_status spim_decode_into(const char *codec, spim_bytes in, spim_bytes out, spim_error *err);

/* filters.c: the steps that no library offers. */
bool spim_undo_shuffle(const spim_codec *codec, spim_bytes in, spim_bytes *out);
bool spim_undo_scale_offset(const spim_codec *codec, spim_bytes in, spim_bytes *out);
bool spim_undo_lzf(const spim_codec *codec, spim_bytes in, spim_bytes *out);
bool spim_undo_crc32c(const spim_codec *codec, spim_bytes in, spim_bytes *out);
bool spim_undo_fletcher32(const spim_codec *codec, spim_bytes in, spim_bytes *out);

uint32_t spim_crc32c(const unsigned char *data, size_t bytes);

#endif
