#include "formats/common/units.h"

#include <math.h>

#include "base/text.h"

typedef struct {
    double size;
    const char *spellings[14];
} unit_row;

static double size_of(const char *unit, const unit_row *rows)
{
    for (; unit && rows->size > 0; rows++)
        for (const char *const *spelling = rows->spellings; *spelling; spelling++)
            if (spim_same_word(unit, *spelling)) return rows->size;
    return 0;
}

/* The power of ten of a unit that is an SI prefix, spelled out, before `base`. NaN for any other.
 */
static double power_of(const char *unit, const char *base)
{
    static const struct {
        const char *name;
        int power;
    } prefixes[] = {{"yocto", -24}, {"zepto", -21}, {"atto", -18}, {"femto", -15}, {"pico", -12},
                    {"centi", -2},  {"deci", -1},   {"deca", 1},   {"hecto", 2},   {"kilo", 3},
                    {"mega", 6},    {"giga", 9},    {"tera", 12},  {"peta", 15},   {"exa", 18},
                    {"zetta", 21},  {"yotta", 24}};
    for (int i = 0; unit && i < SPIM_COUNT(prefixes); i++)
        if (spim_starts_with(unit, prefixes[i].name) &&
            strcmp(unit + strlen(prefixes[i].name), base) == 0)
            return prefixes[i].power;
    return NAN;
}

double spim_micrometres_in(const char *unit)
{
    /* Micro comes as a Java escape, in UTF-8 or in Latin-1, and as the sign or the Greek letter. */
    static const unit_row lengths[] = {
        {1,
         {"um", "micron", "microns", "micrometer", "micrometers", "micrometre", "micrometres",
          "\\u00B5m", "\\u03BCm", "\xC2\xB5m", "\xCE\xBCm", "\xB5m"}},
        {1e-6, {"pm", "picometer", "picometre"}},
        {1e-4, {"angstrom", "\\u00C5", "\xC3\x85", "\xE2\x84\xAB"}},
        {1e-3, {"nm", "nanometer", "nanometers", "nanometre", "nanometres"}},
        {1e3, {"mm", "millimeter", "millimeters", "millimetre", "millimetres"}},
        {1e4, {"cm", "centimeter", "centimeters", "centimetre", "centimetres"}},
        {1e5, {"dm"}},
        {25400, {"inch", "inches", "in"}},
        {304800, {"foot", "ft"}},
        {914400, {"yard", "yd"}},
        {1609344e3, {"mile", "mi"}},
        {1e6, {"m", "meter", "meters", "metre", "metres"}},
        {0}};
    const double power = power_of(unit, "meter");
    return isnan(power) ? size_of(unit, lengths) : pow(10, power + 6);
}

double spim_seconds_in(const char *unit)
{
    static const unit_row times[] = {
        {1e-12, {"ps"}},
        {1e-9, {"ns", "nanosecond"}},
        {1e-6, {"us", "usec", "microsecond", "\\u00B5s", "\xC2\xB5s", "\xCE\xBCs", "\xB5s"}},
        {1e-3, {"ms", "msec", "millisecond", "milliseconds"}},
        {1e-2, {"cs"}},
        {1e-1, {"ds"}},
        {1e3, {"ks"}},
        {1, {"s", "sec", "secs", "second", "seconds"}},
        {60, {"min", "mins", "minute", "minutes"}},
        {3600, {"h", "hr", "hrs", "hour", "hours"}},
        {86400, {"d", "day", "days"}},
        {0}};
    const double power = power_of(unit, "second");
    return isnan(power) ? size_of(unit, times) : pow(10, power);
}

double spim_seconds_of_date(const double parts[6])
{
    double year = parts[0] - (parts[1] < 3), month = fmod(parts[1] + 9, 12);
    double days = 365 * year + floor(year / 4) - floor(year / 100) + floor(year / 400) +
                  floor((153 * month + 2) / 5) + parts[2];
    return ((days * 24 + parts[3]) * 60 + parts[4]) * 60 + parts[5];
}

double spim_stated_number(const char *text, double absent)
{
    char copy[64];
    if (!text || strlen(text) >= sizeof copy) return absent;
    memcpy(copy, text, strlen(text) + 1);
    char *comma = strchr(copy, ',');
    if (comma) *comma = '.';
    double number;
    return spim_parse_number(spim_trim(copy), &number) && isfinite(number) ? number : absent;
}

static size_t digits_at(const char *text)
{
    return strspn(text, "0123456789");
}

/* Of the number that starts the text, or 0. */
static size_t number_length(const char *text, char point)
{
    size_t length = *text == '-' ? 1 : 0, digits = digits_at(text + length);
    length += digits;
    if ((text[length] == '.' || text[length] == point) && digits_at(text + length + 1))
        length += 1 + digits_at(text + length + 1);
    else if (!digits)
        return 0;
    if (text[length] != 'e' && text[length] != 'E') return length;
    size_t mark = text[length + 1] == '-' || text[length + 1] == '+' ? 2 : 1;
    digits = digits_at(text + length + mark);
    return digits ? length + mark + digits : length;
}

int spim_numbers_in(const char *text, char point, double *numbers, int most)
{
    int count = 0;
    while (text && *text && count < most) {
        size_t length = number_length(text, point);
        if (length) {
            char word[64];
            spim_format(word, sizeof word, "%.*s", (int)spim_size_min(length, sizeof word), text);
            numbers[count++] = spim_stated_number(word, 0);
        }
        text += length;
        if (*text) text++; /* so a dash between numbers is no sign */
    }
    return count;
}
