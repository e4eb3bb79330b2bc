#include "ui/phrase.h"

#include <ctype.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>

#include "ui/ui.h"

phrase phrase_of(const char *format, ...)
{
    phrase result;
    va_list args;
    va_start(args, format);
    (void)vsnprintf(result.text, sizeof result.text, format, args);
    va_end(args);
    return result;
}

static bool continues_character(char byte)
{
    return (byte & 0xC0) == 0x80;
}

phrase phrase_fitted(const char *text, float width)
{
    phrase result = phrase_of("%s", text);
    int length = (int)strlen(text);
    for (int kept = SDL_min(length, 400) / 2; kept >= 0 && ui_text_size(result.text).x > width;
         kept--) {
        int head = kept, tail = length - kept;
        while (head > 0 && continues_character(text[head])) head--;
        while (continues_character(text[tail])) tail++;
        result = phrase_of("%.*s…%s", head, text, text + tail);
    }
    return result;
}

phrase phrase_title(const char *name)
{
    phrase result = phrase_of("%s", name);
    for (char *letter = result.text; *letter; letter++)
        if (*letter == '-') *letter = ' ';
    result.text[0] = (char)toupper((unsigned char)result.text[0]);
    return result;
}

phrase phrase_number(double value)
{
    return phrase_of(fabs(value) >= 1e5 && fabs(value) < 1e10 ? "%.0f" : "%.5g", value + 0.0);
}

double round_within(double value, double step)
{
    if (!(step > 0) || !isfinite(step)) return value;
    double digits = -floor(log10(step)), power = pow(10, fabs(digits));
    return (digits > 0 ? round(value * power) / power : round(value / power) * power) + 0.0;
}
