#include "session/phrase.h"

#include <ctype.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>

phrase phrase_of(const char *format, ...)
{
    phrase result;
    va_list args;
    va_start(args, format);
    (void)vsnprintf(result.text, sizeof result.text, format, args);
    va_end(args);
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
