/* Patterns: text with {t}, {c}, {z}, {s} and *, which may stand anywhere in a name. With
 * {t:order}, the numbers give only the files' order. */
#include "base/text.h"
#include "formats/folder/names.h"

static const char letters[] = "tczs", in_order[] = ":order}", digits[] = "0123456789";

/* The axis of the placeholder that starts the text, or -1. */
static int placeholder_at(const char *text)
{
    const char *letter =
        text[0] == '{' && text[1] && (text[2] == '}' || spim_starts_with(text + 2, in_order))
            ? strchr(letters, text[1] | 32)
            : NULL;
    return letter ? (int)(letter - letters) : -1;
}

int spim_pattern_first_axis(const char *pattern)
{
    return placeholder_at(strchr(pattern, '{'));
}

/* How much of the name, from `at` on, a placeholder with that letter takes. `next` follows it in
 * the pattern. */
typedef size_t field_rule(const char *name, size_t at, char letter, char next);

/* A whole run of digits; or for a channel or series, a word up to what follows it in the pattern.
 */
static size_t users_field(const char *name, size_t at, char letter, char next)
{
    size_t length = strspn(name + at, digits);
    if (length) return at && spim_is_digit(name[at - 1]) ? 0 : length;
    if (!strchr("csCS", letter) || (at && spim_is_letter(name[at - 1]) && !next)) return 0;
    while (name[at + length] != next &&
           (spim_is_letter(name[at + length]) || spim_is_digit(name[at + length])))
        length++;
    return length;
}

static size_t schemes_field(const char *name, size_t at, char letter, char next)
{
    const char *text = name + at;
    if (next == '\n') return strcspn(text, "\r\n");
    if (letter == 'C' || letter == 'S') return users_field(name, at, letter, next);
    const size_t sign = letter == 's' && *text == '-', length = strspn(text + sign, digits);
    if (length) return at && spim_is_digit(text[-1]) ? 0 : sign + length;
    return (letter == 'c' || letter == 's') && *text >= 'A' && *text <= 'Z' && next &&
           text[1] == next;
}

/* Matches the pattern up to its next * or its end, and moves past both. */
static bool match_at(const char **pattern, const char *name, size_t *position, field_rule *rule,
                     spim_match *match)
{
    const char *next = *pattern;
    size_t at = *position;
    int count = match->count;
    while (*next && *next != '*') {
        const int axis = placeholder_at(next);
        at += *next == '\n' && name[at] == '\r';
        if (axis < 0 && name[at++] != *next++) return false;
        if (axis < 0) continue;
        const char letter = next[1];
        next = strchr(next, '}') + 1;
        const size_t length = rule(name, at, letter, *next);
        if (!length || length > UINT16_MAX) return false;
        match->fields[count++] = (spim_field){at, (uint16_t)length, axis};
        at += length;
    }
    *pattern = next + (*next == '*');
    *position = at;
    match->count = count;
    return true;
}

/* Each part between stars takes its first place from `at` on. */
static spim_match match_from(const char *pattern, const char *name, size_t at, field_rule *rule,
                             spim_match match)
{
    while (*pattern)
        while (!match_at(&pattern, name, &at, rule, &match))
            if (!name[at++]) return (spim_match){false};
    match.is_found = true;
    return match;
}

spim_match spim_pattern_find_last(const char *pattern, const char *text)
{
    spim_match match = {false};
    for (size_t start = strlen(text); start--;) {
        const char *rest = pattern;
        size_t at = start;
        if ((*pattern == '{' || *pattern == text[at]) &&
            match_at(&rest, text, &at, schemes_field, &match))
            return match_from(rest, text, at, schemes_field, match);
    }
    return match;
}

spim_status spim_naming_add_keys(spim_named_file *file, const spim_match *match, const char *text,
                                 spim_error *err)
{
    for (const spim_field *field = match->fields; field < match->fields + match->count; field++)
        SPIM_TRY(spim_naming_add_key(file, field->axis, text + field->start, field->length, err));
    return SPIM_OK;
}

static spim_status check(const char *pattern, bool *counts_off, spim_error *err)
{
    int count = 0;
    bool valid = true;
    for (const char *brace = strchr(pattern, '{'); brace && valid; brace = strchr(brace + 1, '{')) {
        const int axis = placeholder_at(brace);
        valid = axis >= 0 && ++count <= SPIM_MAX_FIELDS;
        if (valid) counts_off[axis] |= brace[2] != '}';
    }
    if (valid && count) return SPIM_OK;
    return spim_fail(err, SPIM_ERR_ARGUMENT,
                     "option 'pattern': '%s' needs 1 to %d of {t}, {c}, {z} and {s}, as in "
                     "ch{c}_stack{t}",
                     pattern, SPIM_MAX_FIELDS);
}

spim_status spim_naming_match(spim_naming *naming, const char *pattern, spim_error *err)
{
    SPIM_TRY(check(pattern, naming->counts_off, err));
    spim_format(naming->pattern, sizeof naming->pattern, "%s", pattern);
    const int64_t all = naming->count;
    const char *example = naming->files->name;
    naming->count = 0;
    for (int64_t i = 0; i < all; i++) {
        const spim_match match =
            match_from(pattern, naming->files[i].name, 0, users_field, (spim_match){false});
        if (!match.is_found) continue;
        spim_named_file *file = &naming->files[naming->count++];
        *file = naming->files[i];
        SPIM_TRY(spim_naming_add_keys(file, &match, file->name, err));
    }
    if (naming->count) return SPIM_OK;
    return spim_fail(err, SPIM_ERR_ARGUMENT,
                     "option 'pattern': '%s' matches none of the names, such as '%s'", pattern,
                     example);
}
