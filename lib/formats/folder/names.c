#include "formats/folder/names.h"

#include <inttypes.h>
#include <stdlib.h>

#include "formats/common/numbering.h"

static const char *const axis_names[SPIM_NAME_AXES] = {"time points", "channels", "planes",
                                                       "series"};

spim_status spim_naming_add_key(spim_named_file *file, int axis, const char *text, size_t length,
                                spim_error *err)
{
    if (axis == SPIM_BY_T) file->time_key = text;
    for (; length > 1 && *text == '0' && spim_is_digit(text[1]); length--) text++;
    spim_builder key = {0};
    const char *before = file->keys[axis];
    spim_builder_add(&key, "%s%s%.*s", before ? before : "", before ? "_" : "", (int)length, text);
    const bool is_number = !before && length <= 15 && strspn(text, "0123456789") == length;
    file->numbers[axis] = is_number ? (double)strtoll(text, NULL, 10) : NAN;
    free(file->keys[axis]);
    file->keys[axis] = spim_builder_finish(&key);
    return file->keys[axis] ? SPIM_OK : spim_fail_memory(err, "a name");
}

void spim_naming_clear(spim_naming *naming)
{
    for (int64_t i = 0; i < naming->count; i++)
        for (int axis = 0; axis < SPIM_NAME_AXES; axis++) free(naming->files[i].keys[axis]);
    free(naming->files);
    free(naming->stamps.items);
    *naming = (spim_naming){0};
}

static int compare_keys(const spim_named_file *a, const spim_named_file *b, int axis)
{
    const int order = spim_natural_order(a->keys[axis], b->keys[axis]);
    return order ? order : spim_natural_order(a->name, b->name);
}

static int by_time(const void *a, const void *b)
{
    return compare_keys(a, b, SPIM_BY_T);
}

static int by_channel(const void *a, const void *b)
{
    return compare_keys(a, b, SPIM_BY_C);
}

static int by_depth(const void *a, const void *b)
{
    return compare_keys(a, b, SPIM_BY_Z);
}

static int by_series(const void *a, const void *b)
{
    return compare_keys(a, b, SPIM_BY_SERIES);
}

/* Sorts the files by their keys, and counts those off. */
static void count_off(spim_naming *naming, int axis)
{
    static int (*const orders[])(const void *, const void *) = {by_time, by_channel, by_depth,
                                                                by_series};
    qsort(naming->files, (size_t)naming->count, sizeof *naming->files, orders[axis]);
    for (int64_t i = 0; i < naming->count; i++) {
        spim_named_file *file = &naming->files[i];
        naming->size[axis] += i && strcmp(file->keys[axis], file[-1].keys[axis]) != 0;
        file->index[axis] = (int32_t)naming->size[axis] - 1;
    }
}

/* Lists the number of each index. False unless they may count something: channels are also
 * numbered by their wavelengths. */
static bool list_numbers(const spim_naming *naming, int axis, double *numbers)
{
    enum { SHORTEST_WAVELENGTH = 200 };
    for (const spim_named_file *file = naming->files; file < naming->files + naming->count; file++)
        numbers[file->index[axis]] = file->numbers[axis];
    for (int64_t i = 1; i < naming->size[axis]; i++)
        if (!(numbers[i] > numbers[i - 1])) return false;
    return axis != SPIM_BY_C || numbers[naming->size[axis] - 1] < SHORTEST_WAVELENGTH;
}

/* The file that follows the widest step. */
static const spim_named_file *after_widest_step(const spim_naming *naming, int axis)
{
    const spim_named_file *widest = naming->files + 1;
    for (const spim_named_file *file = widest; file < naming->files + naming->count; file++)
        if (file->numbers[axis] - file[-1].numbers[axis] >
            widest->numbers[axis] - widest[-1].numbers[axis])
            widest = file;
    return widest;
}

static spim_status refuse_numbers(const spim_naming *naming, int axis, const char *path,
                                  spim_error *err)
{
    const spim_named_file *after = after_widest_step(naming, axis);
    const char *field = strcasestr(naming->pattern, axis == SPIM_BY_T ? "{t}" : "{z}");
    const int split = field ? (int)(field - naming->pattern) + 2 : 0;
    return spim_fail(
        err, SPIM_ERR_FORMAT,
        "the numbers of the %s in '%s' are too uneven to tell which are missing, as from '%s' to "
        "'%s'; "
        "choose files with a quoted glob, or close them up with --pattern '%.*s:order%s'",
        axis_names[axis], path, after[-1].name, after->name, split, naming->pattern,
        naming->pattern + split);
}

/* Moves the files, which are counted off, to the places that their numbers give. */
static spim_status spread(spim_naming *naming, int axis, double *numbers, int64_t *places,
                          const spim_open_request *request, spim_error *err)
{
    const int64_t count = naming->size[axis];
    if (count < 3 || !list_numbers(naming, axis, numbers)) return SPIM_OK;
    const spim_numbering fit = spim_numbering_fit(numbers, count, places);
    if (fit != SPIM_NUMBERS_IN_STEP && axis == SPIM_BY_C) return SPIM_OK;
    if (fit == SPIM_NUMBERS_SCATTERED) return refuse_numbers(naming, axis, request->path, err);
    const spim_named_file *after = after_widest_step(naming, axis);
    if (fit == SPIM_NUMBERS_UNEVEN)
        spim_log(request->logger, SPIM_LOG_WARNING,
                 "the numbers of the %s in '%s' go in uneven steps, as from '%s' to '%s'; taking "
                 "them as even",
                 axis_names[axis], request->path, after[-1].name, after->name);
    if (places[count - 1] >= count && !*naming->gap_remark.text)
        spim_format(naming->gap_remark.text, sizeof naming->gap_remark.text,
                    "; the names have a gap between '%s' and '%s'", after[-1].name, after->name);
    for (spim_named_file *file = naming->files; file < naming->files + naming->count; file++)
        file->index[axis] = (int32_t)places[file->index[axis]];
    for (int64_t i = 0; axis == SPIM_BY_T && i < naming->stamps.count; i++)
        naming->stamps.items[i].time = places[naming->stamps.items[i].time];
    naming->size[axis] = places[count - 1] + 1;
    return SPIM_OK;
}

/* A clock tells when a time point was taken, and not which one it is. */
static spim_status rank_axis(spim_naming *naming, int axis, const spim_open_request *request,
                             spim_error *err)
{
    naming->size[axis] = 1;
    if (!naming->files->keys[axis]) return SPIM_OK;
    count_off(naming, axis);
    bool is_clock = false;
    if (axis == SPIM_BY_T) SPIM_TRY(spim_naming_read_clock(naming, &is_clock, err));
    if (is_clock || axis == SPIM_BY_SERIES || naming->counts_off[axis]) return SPIM_OK;
    double *numbers = calloc((size_t)naming->size[axis], sizeof *numbers);
    int64_t *places = calloc((size_t)naming->size[axis], sizeof *places);
    spim_status status = numbers && places ? spread(naming, axis, numbers, places, request, err)
                                           : spim_fail_memory(err, "a list of files");
    free(places);
    free(numbers);
    return status;
}

static int compare_places(const void *a, const void *b)
{
    const spim_named_file *left = a, *right = b;
    static const int slowest_first[] = {SPIM_BY_SERIES, SPIM_BY_T, SPIM_BY_C, SPIM_BY_Z};
    for (int i = 0; i < SPIM_NAME_AXES; i++)
        if (left->index[slowest_first[i]] != right->index[slowest_first[i]])
            return left->index[slowest_first[i]] - right->index[slowest_first[i]];
    return 0;
}

spim_status spim_naming_rank(spim_naming *naming, const spim_open_request *request, spim_error *err)
{
    for (int axis = 0; axis < SPIM_NAME_AXES; axis++)
        SPIM_TRY(rank_axis(naming, axis, request, err));
    qsort(naming->files, (size_t)naming->count, sizeof *naming->files, compare_places);
    for (int64_t i = 1; i < naming->count; i++)
        if (!compare_places(&naming->files[i - 1], &naming->files[i]))
            return spim_fail(err, SPIM_ERR_FORMAT,
                             "in '%s', the pattern %s gives '%s' and '%s' the same place; give a "
                             "--pattern that tells them apart, or a glob that takes only one",
                             request->path, naming->pattern, naming->files[i - 1].name,
                             naming->files[i].name);
    return SPIM_OK;
}

spim_file_run spim_naming_series(const spim_naming *naming, int64_t series)
{
    const spim_named_file *const last = naming->files + naming->count - 1, *start = naming->files;
    while (start < last && start->index[SPIM_BY_SERIES] < series) start++;
    const spim_named_file *end = start + 1;
    while (end <= last && end->index[SPIM_BY_SERIES] == series) end++;
    return (spim_file_run){start, end};
}

bool spim_naming_is_at_end(const spim_naming *naming, const spim_named_file *file)
{
    const int slowest = naming->size[SPIM_BY_T] > 1 ? SPIM_BY_T : SPIM_BY_Z;
    return file == naming->files + naming->count - 1 ||
           (naming->size[slowest] > 1 && file->index[slowest] == naming->size[slowest] - 1);
}

spim_phrase spim_naming_channel(const spim_named_file *file)
{
    const char *key = file->keys[SPIM_BY_C];
    spim_phrase name;
    spim_format(name.text, sizeof name.text, "%s%s",
                spim_is_digit(*key) && !strchr(key, ' ') ? "ch" : "", key);
    return name;
}

spim_phrase spim_naming_remedy(const spim_naming *naming)
{
    spim_phrase remedy = {"move it away, or choose the files with a quoted glob"};
    if (strstr(naming->proposal, "{s}") && !strstr(naming->pattern, "{s}"))
        spim_format(remedy.text, sizeof remedy.text,
                    "move it away, or read the files as series with --pattern '%s'",
                    naming->proposal);
    return remedy;
}
