#include "formats/common/dims.h"

#include <stdlib.h>

#include "base/text.h"

char spim_axis_letter(const char *name)
{
    static const char *const names[][5] = {{"T", "time", "frame", "timepoint"},
                                           {"C", "channel", "ch", "channels"},
                                           {"Z", "depth", "slice", "plane"},
                                           {"Y", "row", "height"},
                                           {"X", "column", "width"}};
    for (int axis = 0; axis < SPIM_COUNT(names); axis++)
        for (const char *const *known = names[axis]; *known; known++)
            if (spim_same_word(name, *known)) return names[axis][0][0];
    return '?';
}

int spim_dims_find(const spim_dims *dims, char letter)
{
    const char *at = memchr(dims->letters, letter, (size_t)dims->rank);
    return at ? (int)(at - dims->letters) : -1;
}

spim_axes spim_dims_shape(const spim_dims *dims)
{
    return (spim_axes){
        spim_dims_pick(dims, dims->size, 'T', 1), spim_dims_pick(dims, dims->size, 'C', 1),
        spim_dims_pick(dims, dims->size, 'Z', 1), spim_dims_pick(dims, dims->size, 'Y', 1),
        spim_dims_pick(dims, dims->size, 'X', 1)};
}

spim_status spim_dims_parse(const char *text, spim_dims *dims, spim_error *err)
{
    *dims = (spim_dims){0};
    bool valid = *text;
    for (const char *next = text; valid && *next;) {
        char letter = spim_axis_letter((const char[]){*next++, '\0'});
        size_t digits = strspn(next, "0123456789");
        valid = letter != '?' && spim_dims_find(dims, letter) < 0 && digits < 10;
        dims->size[dims->rank] = digits ? strtoll(next, NULL, 10) : 0;
        dims->letters[dims->rank++] = letter;
        next += digits;
    }
    bool has_x = spim_dims_find(dims, 'X') >= 0, has_y = spim_dims_find(dims, 'Y') >= 0;
    if (!valid || has_x != has_y)
        return spim_fail(
            err, SPIM_ERR_ARGUMENT,
            "option 'input-axes': '%s' is not an order such as TZC or ZYXC; use each of "
            "T, C, Z, Y and X once at most",
            text);
    for (const char *letter = has_x ? "" : "YX"; *letter; letter++)
        dims->letters[dims->rank++] = *letter;
    return SPIM_OK;
}

/* Dimensions of size 1 that the user's letters leave over need none. */
static spim_status take_users(spim_dims *dims, const spim_open_request *request, spim_error *err)
{
    spim_dims wish;
    SPIM_TRY(spim_dims_parse(request->input->input_axes, &wish, err));
    int spare = dims->rank - wish.rank, used = 0;
    bool fits = true;
    for (int dim = 0; dim < spim_min(dims->rank, SPIM_MAX_RANK) && fits; dim++) {
        dims->letters[dim] = '?';
        if (spare > 0 && dims->size[dim] == 1) {
            spare--;
            continue;
        }
        fits = used < wish.rank && (!wish.size[used] || wish.size[used] == dims->size[dim]);
        if (fits) dims->letters[dim] = wish.letters[used++];
    }
    if (fits && used == wish.rank) return SPIM_OK;
    char sizes[SPIM_MAX_RANK * 24] = "";
    for (int dim = 0; dim < dims->rank; dim++)
        spim_format(sizes + strlen(sizes), 24, "%s%lld", dim ? ", " : "",
                    (long long)dims->size[dim]);
    return spim_fail(
        err, SPIM_ERR_ARGUMENT,
        "option 'input-axes': %s does not fit '%s', whose shape is (%s); give a letter "
        "for each dimension",
        request->input->input_axes, request->path, sizes);
}

static bool is_letter(char letter)
{
    return letter && strchr("TCZYX", letter);
}

static bool are_stated(const spim_dims *dims)
{
    for (int dim = 0; dim < dims->rank; dim++) {
        char letter = dims->letters[dim];
        bool known = is_letter(letter) && spim_dims_find(dims, letter) == dim;
        if (!known && dims->size[dim] > 1) return false;
    }
    return spim_dims_find(dims, 'X') >= 0 && spim_dims_find(dims, 'Y') >= 0;
}

/* Gives the letters that are free to the dimensions that have none, or that of a faster one. One
 * within a row is never space. False if too few are free. */
static bool fill_in(spim_dims *dims)
{
    char *letters = dims->letters;
    for (int dim = dims->rank - 1; dim >= 0; dim--) {
        if (is_letter(letters[dim]) &&
            !memchr(letters + dim + 1, letters[dim], (size_t)(dims->rank - 1 - dim)))
            continue;
        letters[dim] = '?';
        const char *free = dims->rank == 4 && !dim ? "XYZTC" : "XYZCT";
        if (memchr(letters, 'X', (size_t)dim)) free = "CTZ";
        while (*free && spim_dims_find(dims, *free) >= 0) free++;
        if (*free) letters[dim] = *free;
        if (!*free && dims->size[dim] != 1) return false;
    }
    return dims->rank > 0;
}

spim_status spim_dims_settle(spim_dims *dims, const spim_open_request *request, spim_error *err)
{
    if (request->input->input_axes) return take_users(dims, request, err);
    if (are_stated(dims)) return SPIM_OK;
    bool names_some = false;
    for (int dim = 0; dim < dims->rank; dim++) names_some |= is_letter(dims->letters[dim]);
    bool fits = fill_in(dims) && are_stated(dims);
    if (!fits) {
        memset(dims->letters, '?', (size_t)dims->rank);
        fits = fill_in(dims);
    }
    if (!fits)
        return spim_fail(err, SPIM_ERR_FORMAT,
                         "'%s' has %d dimensions; a volume has 1 to 5, so save a part of it",
                         request->path, dims->rank);
    dims->letters[dims->rank] = '\0';
    if (names_some || dims->rank > 3)
        spim_log(request->logger, SPIM_LOG_NOTE,
                 "'%s' does not name %sits axes; taking them as %s (--input-axes sets them)",
                 request->path, names_some ? "all " : "",
                 dims->letters + strspn(dims->letters, "?"));
    return SPIM_OK;
}
