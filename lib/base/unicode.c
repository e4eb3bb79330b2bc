#include "base/unicode.h"

#include <iconv.h>

#include "base/text.h"

spim_status spim_skip_byte_order_mark(const char **text, spim_error *err)
{
    static const char mark[] = "\xEF\xBB\xBF";
    if (spim_starts_with(*text, "\xFF\xFE") || spim_starts_with(*text, "\xFE\xFF"))
        return spim_fail(err, SPIM_ERR_FORMAT, "it is UTF-16; save it as UTF-8");
    if (spim_starts_with(*text, mark)) *text += strlen(mark);
    return SPIM_OK;
}

static bool is_surrogate(uint32_t code)
{
    return code >> 11 == 0x1B;
}

int spim_utf8_decode(const char *text, uint32_t *code)
{
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *next = (const unsigned char *)text;
    *code = *next;
    if (*next < 0x80) return 1;
    int bytes = *next >= 0xF8 ? 0 : (*next >= 0xF0) + (*next >= 0xE0) + 2 * (*next >= 0xC0);
    *code &= 0x7FU >> bytes;
    for (int i = 1; i < bytes; i++) {
        if ((next[i] & 0xC0) != 0x80) return 0;
        *code = *code << 6 | (next[i] & 0x3FU);
    }
    return *code >= least[bytes] && *code <= 0x10FFFF && !is_surrogate(*code) ? bytes : 0;
}

int spim_utf8_length(const char *text)
{
    uint32_t code;
    return spim_utf8_decode(text, &code);
}

void spim_make_utf8(char *text)
{
    for (; *text; text += spim_utf8_length(text))
        if (!spim_utf8_length(text)) *text = '?';
}

/* Returns the bytes written. */
static size_t convert(const char *to, void *out, size_t room, const char *from, const void *in,
                      size_t bytes)
{
    iconv_t converter = iconv_open(to, from);
    if ((intptr_t)converter == -1) {
        spim_error_set_memory(NULL, "a text"); /* for an error scope */
        return 0;
    }
    char *next = out;
    iconv(converter, &(char *){(char *)in}, &bytes, &next, &room);
    iconv_close(converter);
    return (size_t)(next - (char *)out);
}

void spim_utf8_from_16(const unsigned char *units, size_t bytes, bool big_endian, char *text,
                       size_t room)
{
    text[convert("UTF-8", text, room - 1, big_endian ? "UTF-16BE" : "UTF-16LE", units, bytes)] =
        '\0';
}

size_t spim_utf16_from_8(const char *text, uint16_t *units)
{
    return convert("UTF-16LE", units, 2 * strlen(text), "UTF-8", text, strlen(text)) / 2;
}
