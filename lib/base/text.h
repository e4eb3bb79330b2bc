/* Text: numbers in and out whatever the locale, growing strings, and hints for mistyped names. */
#ifndef SPIM_BASE_TEXT_H
#define SPIM_BASE_TEXT_H

#include <stdarg.h>

#include "base/common.h"

/* snprintf with a decimal point in every locale. Returns the length of the whole text. */
size_t spim_format(char *buffer, size_t size, const char *format, ...) SPIM_PRINTF(3);
size_t spim_vformat(char *buffer, size_t size, const char *format, va_list args)
    __attribute__((format(printf, 3, 0)));

/* Whether all of `text`, spaces aside, is one number. It may be NaN or infinite. */
bool spim_parse_number(const char *text, double *number);

/* The fewest significant digits that read back as the same double. */
int spim_digits_needed(double number);
double spim_round_to_digits(double number, int digits);

/* A short text returned by value, for use as an argument of a message. */
typedef struct {
    char text[320];
} spim_phrase;

spim_phrase spim_bytes_phrase(uint64_t bytes);
/* "; did you mean 'x'?", or else the valid names. `names` ends with NULL. */
spim_phrase spim_hint(const char *typed, const char *const *names);

static inline int spim_folded(char letter)
{
    return letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter;
}

bool spim_same_word(const char *a, const char *b); /* ignores ASCII case */
bool spim_contains_word(const char *text, const char *word);
bool spim_starts_with(const char *text, const char *prefix);
void spim_make_one_line(char *text);
char *spim_trim(char *text);
/* Cuts the piece before the next separator off *rest, which becomes NULL after the last piece. */
char *spim_split(char **rest, char separator);
/* NULL if memory runs out. */
char *spim_text_copy(const char *text);

/* Starts zeroed. A failed allocation is remembered, so only the end needs a check. */
typedef struct {
    char *text;
    size_t length, capacity;
    bool failed;
} spim_builder;

void spim_builder_add(spim_builder *builder, const char *format, ...) SPIM_PRINTF(2);
/* Hands the text to the caller; NULL if memory ran out. */
char *spim_builder_finish(spim_builder *builder);

static inline bool spim_is_digit(char letter)
{
    return letter >= '0' && letter <= '9';
}

/* Bytes beyond ASCII count as letters. */
static inline bool spim_is_letter(char letter)
{
    return ((letter | 32) >= 'a' && (letter | 32) <= 'z') || (unsigned char)letter > 127;
}

#endif
