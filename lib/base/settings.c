#include "base/settings.h"

#include <math.h>
#include <stdlib.h>

#include "base/text.h"

/* The brace that closes the one at `open`, or NULL. */
static const char *closing_brace(const char *open)
{
    for (int depth = 0; *open; open++) {
        depth += (*open == '{') - (*open == '}');
        if (!depth) return open;
    }
    return NULL;
}

/* A colon is a URL's own, unless a key follows it that is no part of a password. */
static bool ends_url(const char *colon, bool is_past_host)
{
    const char *after = colon + 1 + strspn(colon + 1, "abcdefghijklmnopqrstuvwxyz-_ ");
    return (!*after || *after == '=') && (is_past_host || after[strcspn(after, "@/")] != '@');
}

/* The first colon outside braces and URLs, or the text's end. NULL if the braces do not pair up. */
static const char *field_end(const char *text)
{
    for (const char *host = NULL; *text; text++) {
        if (*text == '}' || (*text == '{' && !(text = closing_brace(text)))) return NULL;
        if (*text != ':') continue;
        if (spim_starts_with(text, "://"))
            host = text + strlen("://");
        else if (!host || ends_url(text, memchr(host, '/', (size_t)(text - host))))
            break;
    }
    return text;
}

spim_phrase spim_excerpt(const char *typed)
{
    char whole[8192];
    spim_format(whole, sizeof whole, "%s", typed);
    spim_redact(whole, sizeof whole);
    spim_phrase excerpt;
    spim_format(excerpt.text, sizeof excerpt.text, "%.80s", whole);
    return excerpt;
}

static char *cut_field(char **rest)
{
    char *field = *rest, *end = field + (field_end(field) - field);
    *rest = *end ? end + 1 : NULL;
    *end = '\0';
    return spim_trim(field);
}

bool spim_braces_pair_up(const char *text)
{
    while ((text = field_end(text)) && *text) text++;
    return text;
}

/* "@{path}" is "{@path}". */
static char *without_braces(char *value)
{
    char *open = value + (*value == '@');
    if (*open != '{' || closing_brace(open)[1]) return value;
    open[strlen(open) - 1] = '\0';
    if (open == value) return open + 1;
    *open = '@';
    return open;
}

spim_status spim_settings_split(const char *text, bool is_named, spim_settings *settings,
                                spim_error *err)
{
    *settings = (spim_settings){.text = spim_text_copy(text), .name = ""};
    if (!settings->text) return spim_fail_memory(err, "the settings");
    if (!spim_braces_pair_up(text))
        return spim_fail(err, SPIM_ERR_ARGUMENT, "the braces of '%s' do not pair up",
                         spim_excerpt(text).text);
    char *rest = settings->text;
    if (is_named) settings->name = cut_field(&rest);
    while (rest) {
        char *value = cut_field(&rest);
        if (!*value) continue;
        const char *key = spim_trim(spim_split(&value, '='));
        if (!value || !spim_braces_pair_up(value))
            return spim_fail(err, SPIM_ERR_ARGUMENT,
                             "'%s' is not key=value; a value that holds ':' goes in braces",
                             spim_excerpt(key).text);
        if (settings->count == SPIM_MAX_KEYS)
            return spim_fail(err, SPIM_ERR_ARGUMENT, "more than %d keys are given", SPIM_MAX_KEYS);
        settings->keys[settings->count] = key;
        settings->values[settings->count++] = without_braces(spim_trim(value));
    }
    return SPIM_OK;
}

static spim_phrase list_of(const char *const *names)
{
    spim_phrase list = {""};
    size_t used = 0;
    for (int i = 0; names[i] && used < sizeof list.text; i++)
        used += spim_format(list.text + used, sizeof list.text - used, i ? ", %s" : "%s", names[i]);
    return list;
}

spim_status spim_name_find(const char *what, const char *typed, const char *const *names,
                           int *index, spim_error *err)
{
    for (*index = 0; names[*index]; ++*index)
        if (spim_same_word(typed, names[*index])) return SPIM_OK;
    const char *suggestion = spim_suggest(typed, names);
    return spim_fail(err, SPIM_ERR_ARGUMENT, "unknown %s '%s'; %s%s%schoose from %s", what,
                     spim_excerpt(typed).text, suggestion ? "did you mean '" : "",
                     suggestion ? suggestion : "", suggestion ? "'? " : "", list_of(names).text);
}

bool spim_cut_micrometres(char *word)
{
    /* The last is the micro sign as Windows and Latin-1 have it. */
    static const char *const spellings[] = {"um", "\u00B5m", "\u03BCm", "\xB5m"};
    for (int i = 0; i < SPIM_COUNT(spellings); i++) {
        char *unit = strstr(word, spellings[i]);
        if (!unit || strcmp(unit, spellings[i]) != 0) continue;
        *unit = '\0';
        return true;
    }
    return false;
}

spim_status spim_number_check(double number, double min, double max, bool is_whole, spim_error *err)
{
    if (!isfinite(number))
        return spim_fail(err, SPIM_ERR_ARGUMENT, "%g is not a finite number", number);
    if (is_whole && number != floor(number))
        return spim_fail(err, SPIM_ERR_ARGUMENT, "%.15g is not a whole number", number);
    if (number >= min && number <= max) return SPIM_OK;
    return spim_fail(err, SPIM_ERR_ARGUMENT, "%.15g is outside the range from %.15g to %.15g",
                     number, min, max);
}
