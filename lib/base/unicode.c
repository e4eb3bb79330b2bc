#include "base/unicode.h"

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

/* Returns the bytes of the character that starts the text, or 0 if it is not valid. */
static int decode(const char *text, uint32_t *code)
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
    return decode(text, &code);
}

void spim_make_utf8(char *text)
{
    for (; *text; text += spim_utf8_length(text))
        if (!spim_utf8_length(text)) *text = '?';
}

void spim_utf8_from_16(const unsigned char *units, size_t bytes, bool big_endian, char *text,
                       size_t room)
{
    const char *end = text + room;
    for (size_t at = 0; at + 1 < bytes && end - text > 3; at += 2) {
        uint32_t code = (uint32_t)units[at + !big_endian] << 8 | units[at + big_endian];
        if (is_surrogate(code)) code = '?';
        int more = (code >= 0x80) + (code >= 0x800);
        *text++ = (char)(more ? 0xFF80U >> more | code >> 6 * more : code);
        while (more--) *text++ = (char)(0x80 | (code >> 6 * more & 0x3F));
    }
    *text = '\0';
}

size_t spim_utf16_from_8(const char *text, uint16_t *units)
{
    size_t count = 0;
    while (*text) {
        uint32_t code;
        const int bytes = decode(text, &code);
        units[count++] = bytes && code <= UINT16_MAX ? (uint16_t)code : '?';
        text += spim_max(bytes, 1);
    }
    return count;
}
