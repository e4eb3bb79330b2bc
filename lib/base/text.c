#include "base/text.h"

#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "spimray/base.h"

/* Switches this thread alone to the C locale, and returns what leave_c_locale needs. */
static locale_t enter_c_locale(void)
{
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    return plain ? uselocale(plain) : (locale_t)0;
}

static void leave_c_locale(locale_t previous)
{
    if (previous) freelocale(uselocale(previous));
}

size_t spim_vformat(char *buffer, size_t size, const char *format, va_list args)
{
    locale_t previous = enter_c_locale();
    int length = vsnprintf(buffer, size, format, args);
    leave_c_locale(previous);
    return length < 0 ? 0 : (size_t)length;
}

size_t spim_format(char *buffer, size_t size, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    size_t length = spim_vformat(buffer, size, format, args);
    va_end(args);
    return length;
}

bool spim_parse_number(const char *text, double *number)
{
    char *end;
    locale_t previous = enter_c_locale();
    *number = strtod(text, &end);
    leave_c_locale(previous);
    return end != text && end[strspn(end, " \t\r")] == '\0';
}

double spim_round_to_digits(double number, int digits)
{
    char text[32];
    spim_format(text, sizeof text, "%.*g", digits, number);
    spim_parse_number(text, &number);
    return number;
}

int spim_digits_needed(double number)
{
    int digits = 15; /* %g drops trailing zeros, so fewer would print the same */
    while (digits < 17 && spim_round_to_digits(number, digits) != number) digits++;
    return digits;
}

spim_phrase spim_bytes_phrase(uint64_t bytes)
{
    static const char *const units[] = {"bytes", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    double amount = (double)bytes;
    int unit = 0;
    while (amount >= 1024 && unit + 1 < SPIM_COUNT(units)) {
        amount /= 1024;
        unit++;
    }
    spim_phrase phrase;
    spim_format(phrase.text, sizeof phrase.text, "%.4g %s", amount, units[unit]);
    return phrase;
}

bool spim_same_word(const char *a, const char *b)
{
    while (*a && spim_folded(*a) == spim_folded(*b)) {
        a++;
        b++;
    }
    return *a == *b;
}

bool spim_contains_word(const char *text, const char *word)
{
    for (; *text; text++)
        if (strncasecmp(text, word, strlen(word)) == 0) return true;
    return false;
}

bool spim_starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

void spim_make_one_line(char *text)
{
    for (; *text; text++)
        if ((unsigned char)*text < ' ') *text = ' ';
}

char *spim_trim(char *text)
{
    static const char spaces[] = " \t\r\n";
    text += strspn(text, spaces);
    size_t length = strlen(text);
    while (length && strchr(spaces, text[length - 1])) text[--length] = '\0';
    return text;
}

char *spim_split(char **rest, char separator)
{
    char *piece = *rest, *end = strchr(piece, separator);
    if (end) *end++ = '\0';
    *rest = end;
    return piece;
}

char *spim_text_copy(const char *text)
{
    return strdup(text);
}

void spim_text_free(char *text)
{
    free(text);
}

void spim_builder_add(spim_builder *builder, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    size_t needed = builder->length + spim_vformat(NULL, 0, format, args) + 1;
    va_end(args);
    if (needed > builder->capacity) {
        char *grown = realloc(builder->text, 2 * needed);
        if (!grown) {
            builder->failed = true;
            return;
        }
        builder->text = grown;
        builder->capacity = 2 * needed;
    }
    va_start(args, format);
    builder->length +=
        spim_vformat(builder->text + builder->length, needed - builder->length, format, args);
    va_end(args);
}

char *spim_builder_finish(spim_builder *builder)
{
    spim_builder built = *builder;
    *builder = (spim_builder){0};
    if (!built.failed) return built.text ? built.text : spim_text_copy("");
    free(built.text);
    return NULL;
}
