#include "formats/common/stored.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "source/dtype.h"

spim_stored_type spim_stored_parse(const char *text)
{
    static const char *const names[] = {"uint", "int", "float"};
    if (strcmp(text, "bool") == 0) return (spim_stored_type){'b', 1};
    char *end;
    for (int i = 0; i < SPIM_COUNT(names); i++) {
        if (!spim_starts_with(text, names[i])) continue;
        unsigned long bits = strtoul(text + strlen(names[i]), &end, 10);
        return (spim_stored_type){text[0], *end || bits % 8 || bits > 64 ? 0 : (int)bits / 8};
    }
    bool big_endian = *text == '>' || (*text == '=' && SPIM_BIG_ENDIAN);
    if (*text && strchr("<>|=", *text)) text++;
    if (strlen(text) != 2) return (spim_stored_type){0};
    return (spim_stored_type){text[0], text[1] - '0', big_endian};
}

spim_stored_type spim_stored_of(spim_dtype dtype)
{
    return (spim_stored_type){spim_dtype_name(dtype)[0], (int)spim_dtype_size(dtype),
                              SPIM_BIG_ENDIAN};
}

spim_phrase spim_stored_code(spim_dtype dtype)
{
    spim_stored_type type = spim_stored_of(dtype);
    spim_phrase code;
    spim_format(code.text, sizeof code.text, "%c%c%d",
                type.size == 1 ? '|' : (type.big_endian ? '>' : '<'), type.kind, type.size);
    return code;
}

static bool is_converted(spim_stored_type type)
{
    return type.kind == 'f' ? type.size == 2 : type.size == 8;
}

spim_dtype spim_stored_dtype(spim_stored_type type)
{
    if (is_converted(type)) type.size = 4;
    for (spim_dtype dtype = SPIM_DTYPE_BOOL; spim_dtype_name(dtype); dtype++)
        if (spim_stored_of(dtype).kind == type.kind && spim_stored_of(dtype).size == type.size)
            return dtype;
    return 0;
}

spim_status spim_stored_check(spim_stored_type type, const char *spelled, const char *path,
                              spim_logger *logger, spim_error *err)
{
    if (!spim_stored_dtype(type))
        return spim_fail(
            err, SPIM_ERR_FORMAT,
            "'%s' holds values of the type '%.40s', which is not supported; save it as "
            "integers or floats",
            path, spelled);
    if (logger && is_converted(type))
        spim_log(logger, SPIM_LOG_NOTE, "'%s' holds %d-bit %s; reading them as %s", path,
                 8 * type.size, type.kind == 'f' ? "floats" : "integers",
                 spim_dtype_name(spim_stored_dtype(type)));
    return SPIM_OK;
}

static float from_half(uint64_t bits)
{
    int exponent = (int)(bits >> 10 & 31), fraction = (int)(bits & 1023);
    float size =
        exponent ? ldexpf((float)(fraction + 1024), exponent - 25) : ldexpf((float)fraction, -24);
    if (exponent == 31) size = fraction ? NAN : INFINITY;
    return bits >> 15 ? -size : size;
}

static spim_status convert_each(spim_stored_type type, const char *from, int64_t stride, void *row,
                                int64_t count, spim_error *err)
{
    const uint64_t lift = type.kind == 'i' ? (uint64_t)1 << 31 : 0;
    for (int64_t i = 0; i < count; i++) {
        uint64_t bits = spim_number_at(from + i * stride, type.size, type.big_endian);
        if (type.kind == 'f')
            ((float *)row)[i] = from_half(bits);
        else if (bits + lift <= UINT32_MAX)
            ((uint32_t *)row)[i] = (uint32_t)bits;
        else
            return spim_fail(err, SPIM_ERR_FORMAT,
                             "the value %.0f does not fit 32 bits; save the array as float64",
                             lift ? (double)(int64_t)bits : (double)bits);
    }
    return SPIM_OK;
}

/* Inlined with a constant size, this is a plain load and store. */
static inline void gather(const char *from, int64_t stride, char *row, int64_t count, int64_t size)
{
    for (int64_t i = 0; i < count; i++) memcpy(row + i * size, from + i * stride, (size_t)size);
}

/* With the stride constant too, as for the two to four channels of a camera, it takes vectors. */
SPIM_WIDE_LOOP static void gather_words(const char *restrict from, int64_t stride,
                                        char *restrict row, int64_t count)
{
    switch (stride) {
    case 4: gather(from, 4, row, count, 2); break;
    case 6: gather(from, 6, row, count, 2); break;
    case 8: gather(from, 8, row, count, 2); break;
    default: gather(from, stride, row, count, 2);
    }
}

spim_status spim_stored_convert(spim_stored_type type, const char *from, int64_t stride, void *row,
                                int64_t count, spim_error *err)
{
    if (is_converted(type)) return convert_each(type, from, stride, row, count, err);
    if (stride == type.size)
        memcpy(row, from, (size_t)(count * stride));
    else if (type.size == 1)
        gather(from, stride, row, count, 1);
    else if (type.size == 2)
        gather_words(from, stride, row, count);
    else if (type.size == 4)
        gather(from, stride, row, count, 4);
    else
        gather(from, stride, row, count, 8);
    if (type.big_endian != SPIM_BIG_ENDIAN) spim_row_swap_bytes(row, (size_t)type.size, count);
    for (int64_t i = 0; type.kind == 'b' && i < count; i++)
        ((uint8_t *)row)[i] = ((uint8_t *)row)[i] != 0;
    return SPIM_OK;
}
