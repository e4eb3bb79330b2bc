/* Numbers as files store them. */
#ifndef SPIM_FORMATS_STORED_H
#define SPIM_FORMATS_STORED_H

#include "base/log.h"
#include "base/text.h"
#include "spimray/source.h"

#define SPIM_BIG_ENDIAN (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)

static inline uint64_t spim_number_at(const void *bytes, int size, bool big_endian)
{
    uint64_t number = 0;
    for (int i = 0; i < size; i++)
        number = number << 8 | ((const unsigned char *)bytes)[big_endian ? i : size - 1 - i];
    return number;
}

typedef struct {
    char kind; /* NumPy's letter: b, u, i or f */
    int size;  /* bytes */
    bool big_endian;
} spim_stored_type;

/* Takes NumPy's codes, such as "<u2", and its names, which mean little-endian. */
spim_stored_type spim_stored_parse(const char *text);
spim_stored_type spim_stored_of(spim_dtype dtype);
spim_phrase spim_stored_code(spim_dtype dtype);

/* The type in which a source offers them, or 0. float16 widens, and 64-bit integers narrow. */
spim_dtype spim_stored_dtype(spim_stored_type type);
/* Refuses a type that has no dtype, and announces one that is converted unless `logger` is NULL.
 * `spelled` is its name. */
spim_status spim_stored_check(spim_stored_type type, const char *spelled, const char *path,
                              spim_logger *logger, spim_error *err);

/* Numbers that lie `stride` bytes apart, to a dense and aligned row of their dtype. */
spim_status spim_stored_convert(spim_stored_type type, const char *from, int64_t stride, void *row,
                                int64_t count, spim_error *err);

#endif
