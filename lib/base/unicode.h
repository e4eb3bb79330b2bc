/* Texts from files, in the encodings that they come in and go to. */
#ifndef SPIM_BASE_UNICODE_H
#define SPIM_BASE_UNICODE_H

#include "base/error.h"

/* Moves past the byte-order mark that an editor may begin a file with. Refuses UTF-16. */
spim_status spim_skip_byte_order_mark(const char **text, spim_error *err);

/* Both give the bytes of the character that starts the text, or 0 if it is not valid. */
int spim_utf8_decode(const char *text, uint32_t *code);
int spim_utf8_length(const char *text);
/* Replaces each byte that is no part of a valid character by '?'. */
void spim_make_utf8(char *text);

/* Both end before anything that is not valid. The first cuts the text to its room. The second needs
 * room for a unit for each byte, gives little-endian ones, and returns the count. */
void spim_utf8_from_16(const unsigned char *units, size_t bytes, bool big_endian, char *text,
                       size_t room);
size_t spim_utf16_from_8(const char *text, uint16_t *units);

#endif
