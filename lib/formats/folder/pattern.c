/* --pattern: text with {t}, {c}, {z}, {s} and *, which may stand anywhere in a name. With
 * {t:order}, the numbers give only the files' order. */
#include "base/text.h"
#include "formats/folder/names.h"

static const char letters[] = "tczs", in_order[] = ":order}";

/* The axis of the placeholder that starts the text, or -1. */
static int placeholder_at(const char *text)
{
    const char *letter =
        text[0] == '{' && text[1] && (text[2] == '}' || spim_starts_with(text + 2, in_order))
            ? strchr(letters, text[1] | 32)
            : NULL;
    return letter ? (int)(letter - letters) : -1;
}

/* A whole run of digits; or for a channel or series, a word up to what follows it in the pattern.
 */
static size_t field_length(const char *name, size_t at, int axis, char next)
{
    size_t length = strspn(name + at, "0123456789");
    if (length) return at && spim_is_digit(name[at - 1]) ? 0 : length;
    if ((axis != SPIM_BY_C && axis != SPIM_BY_SERIES) ||
        (at && spim_is_letter(name[at - 1]) && !next))
        return 0;
    while (name[at + length] != next &&
           (spim_is_letter(name[at + length]) || spim_is_digit(name[at + length])))
        length++;
    return length;
}

/* Matches the pattern up to its next * or its end, and moves past both. */
static bool match_at(const char **pattern, const char *name, size_t *position, spim_token *fields)
{
    const char *next = *pattern;
    size_t at = *position;
    while (*next && *next != '*') {
        const int axis = placeholder_at(next);
        if (axis < 0 && name[at++] != *next++) return false;
        if (axis < 0) continue;
        next = strchr(next, '}') + 1;
        fields[axis] = (spim_token){(uint16_t)at, (uint16_t)field_length(name, at, axis, *next)};
        if (!fields[axis].length) return false;
        at += fields[axis].length;
    }
    *pattern = next + (*next == '*');
    *position = at;
    return true;
}

static bool match(const char *pattern, const char *name, spim_token *fields)
{
    for (size_t at = 0; *pattern;)
        while (!match_at(&pattern, name, &at, fields))
            if (!name[at++]) return false;
    return true;
}

static spim_status check(const char *pattern, bool *counts_off, spim_error *err)
{
    int seen = 0;
    bool valid = true;
    for (const char *brace = strchr(pattern, '{'); brace && valid; brace = strchr(brace + 1, '{')) {
        const int axis = placeholder_at(brace);
        valid = axis >= 0 && !(seen >> axis & 1);
        if (valid) seen |= 1 << axis;
        if (valid) counts_off[axis] = brace[2] != '}';
    }
    if (valid && seen) return SPIM_OK;
    return spim_fail(
        err, SPIM_ERR_ARGUMENT,
        "option 'pattern': '%s' needs some of {t}, {c}, {z} and {s}, each once at most, as in "
        "ch{c}_stack{t}",
        pattern);
}

spim_status spim_naming_match(spim_naming *naming, const char *pattern, spim_error *err)
{
    SPIM_TRY(check(pattern, naming->counts_off, err));
    spim_format(naming->pattern, sizeof naming->pattern, "%s", pattern);
    const int64_t all = naming->count;
    const char *example = naming->files->name;
    naming->count = 0;
    for (int64_t i = 0; i < all; i++) {
        spim_token fields[SPIM_NAME_AXES] = {{0}};
        if (!match(pattern, naming->files[i].name, fields)) continue;
        spim_named_file *file = &naming->files[naming->count++];
        *file = naming->files[i];
        for (int axis = 0; axis < SPIM_NAME_AXES; axis++)
            if (fields[axis].length)
                SPIM_TRY(spim_naming_add_key(file, axis, file->name + fields[axis].start,
                                             fields[axis].length, err));
    }
    if (naming->count) return SPIM_OK;
    return spim_fail(err, SPIM_ERR_ARGUMENT,
                     "option 'pattern': '%s' matches none of the names, such as '%s'", pattern,
                     example);
}
