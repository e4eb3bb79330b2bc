/* Clocks in the names of files: "880msec", "12-58-10", "20240501_125810", or Unix time. */
#include <stdlib.h>

#include "formats/common/units.h"
#include "formats/folder/names.h"

enum { WITH_UNIT, DATE_AND_TIME, TIME_OF_DAY, UNIX_TIME, FORMS };

typedef struct {
    double seconds; /* NaN if there is no clock here */
    const char *end;
} reading;

/* Takes `count` digits, after one mark such as '-' or 'T' if there is one; -1 without them. */
static int take_digits(const char **text, int count)
{
    const char *at = *text + (**text && strchr("-_.: T", **text));
    int number = 0;
    for (int i = 0; i < count; i++) {
        if (!spim_is_digit(at[i])) return -1;
        number = 10 * number + at[i] - '0';
    }
    *text = at + count;
    return number;
}

static reading time_of_day(const char *text, bool has_date)
{
    static const int digits[] = {4, 2, 2, 2, 2, 2}, least[] = {1990, 1, 1, 0, 0, 0},
                     most[] = {2100, 12, 31, 23, 59, 59};
    double parts[6] = {2000, 1, 1};
    for (int i = has_date ? 0 : 3; i < 6; i++) {
        parts[i] = take_digits(&text, digits[i]);
        if (parts[i] < least[i] || parts[i] > most[i]) return (reading){NAN};
    }
    return (reading){spim_is_digit(*text) ? NAN : spim_seconds_of_date(parts), text};
}

static reading with_unit(const char *text)
{
    double number = NAN;
    spim_numbers_in(text, '.', &number, 1);
    const char *unit = text + strspn(text, "0123456789.");
    char word[16] = "";
    const size_t length =
        spim_size_min(strspn(unit, "abcdefghijklmnopqrstuvwxyz"), sizeof word - 1);
    memcpy(word, unit, length);
    /* The s in "t3s1" labels what follows it, and a d is as often no day. */
    const bool is_unit = !spim_is_digit(unit[length]) && *word != 'd' && spim_seconds_in(word) > 0;
    return (reading){is_unit ? number * spim_seconds_in(word) : NAN, unit};
}

/* Six bare digits may as well be a count, which has a label or starts with zeros. */
static reading read_clock(const spim_named_file *file, spim_token token, int form)
{
    const char *text = spim_token_text(file, token);
    const bool is_bare = !token.start || !spim_is_letter(text[-1]);
    if (form == WITH_UNIT) return with_unit(text);
    if (form == DATE_AND_TIME) return time_of_day(text, true);
    if (form == TIME_OF_DAY && (token.length == 2 || (is_bare && !spim_starts_with(text, "00"))))
        return time_of_day(text, false);
    const bool is_unix =
        form == UNIX_TIME && *text == '1' && (token.length == 10 || token.length == 13);
    return (reading){is_unix ? (double)strtoll(text, NULL, 10) / (token.length == 13 ? 1000 : 1)
                             : NAN,
                     text + token.length};
}

/* Leaves no stamps unless each time point's first file has a later reading than the one before. */
static spim_status try_clock(spim_naming *naming, int token, int form, bool *is_key,
                             spim_error *err)
{
    double first = NAN, latest = -INFINITY;
    for (const spim_named_file *file = naming->files; file < naming->files + naming->count;
         file++) {
        if (file > naming->files && file->index[SPIM_BY_T] == file[-1].index[SPIM_BY_T]) continue;
        const spim_tokens all = spim_tokens_of(file);
        const char *text = spim_token_text(file, all.at[token]);
        const reading found = token < all.count && spim_is_digit(*text)
                                  ? read_clock(file, all.at[token], form)
                                  : (reading){NAN};
        /* Where the last two digits go up by one, they count files or days. */
        if (!(found.seconds > latest + (form == TIME_OF_DAY))) {
            naming->stamps.count = 0;
            *is_key = false;
            return SPIM_OK;
        }
        if (isnan(first)) first = found.seconds;
        latest = found.seconds;
        *is_key = file->time_key >= text && file->time_key < found.end;
        SPIM_TRY(spim_stamps_add(&naming->stamps, file->index[SPIM_BY_T],
                                 round((latest - first) * 1e6) / 1e6, err));
    }
    return SPIM_OK;
}

spim_status spim_naming_read_clock(spim_naming *naming, bool *is_key, spim_error *err)
{

    const int tokens = naming->size[SPIM_BY_T] > 1 ? spim_tokens_of(naming->files).count : 0;
    *is_key = false;
    for (int i = 0; i < FORMS * tokens && !naming->stamps.count; i++)
        SPIM_TRY(try_clock(naming, i % tokens, i / tokens, is_key, err));
    return SPIM_OK;
}
