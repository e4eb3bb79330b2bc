#include "formats/folder/names.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/text.h"

static const char *const axis_names[SPIM_NAME_AXES] = {"time points", "channels", "planes",
                                                       "series"};

spim_status spim_naming_add_key(spim_named_file *file, int axis, const char *text, size_t length,
                                spim_error *err)
{
    for (; length > 1 && *text == '0' && spim_is_digit(text[1]); length--) text++;
    spim_builder key = {0};
    const char *before = file->keys[axis];
    spim_builder_add(&key, "%s%s%.*s", before ? before : "", before ? "_" : "", (int)length, text);
    free(file->keys[axis]);
    file->keys[axis] = spim_builder_finish(&key);
    return file->keys[axis] ? SPIM_OK : spim_fail_memory(err, "a name");
}

void spim_naming_clear(spim_naming *naming)
{
    for (int64_t i = 0; i < naming->count; i++)
        for (int axis = 0; axis < SPIM_NAME_AXES; axis++) free(naming->files[i].keys[axis]);
    free(naming->files);
    *naming = (spim_naming){0};
}

typedef struct {
    const char *key;
    spim_named_file *file;
} keyed;

static int compare_keys(const void *a, const void *b)
{
    return spim_natural_order(((const keyed *)a)->key, ((const keyed *)b)->key);
}

/* How far a file's number is from the one before; 0 if they are alike, or no plain numbers. */
static int64_t step_to(const keyed *item)
{
    for (int i = -1; i <= 0; i++)
        if (strlen(item[i].key) > 15 || item[i].key[strspn(item[i].key, "0123456789")]) return 0;
    return strtoll(item->key, NULL, 10) - strtoll(item[-1].key, NULL, 10);
}

/* Numbers may go in any steady step. */
static void warn_of_gaps(const keyed *sorted, int64_t count, int axis,
                         const spim_open_request *request)
{
    int64_t step = INT64_MAX, gaps = 0;
    for (int64_t i = 1; i < count; i++)
        if (step_to(&sorted[i]) > 0) step = spim_min(step, step_to(&sorted[i]));
    const keyed *first = NULL;
    for (int64_t i = 1; i < count; i++)
        if (step_to(&sorted[i]) > step && !gaps++) first = &sorted[i];
    if (!first) return;
    char missing[48] = "";
    if (step_to(first) % step == 0)
        spim_format(missing, sizeof missing, ", where %lld is missing",
                    strtoll(first[-1].key, NULL, 10) + step);
    spim_log(request->logger, SPIM_LOG_WARNING,
             "the numbering of the %s in '%s' has %" PRId64
             " gap%s between '%s' and '%s'%s; the files close up",
             axis_names[axis], request->path, gaps, gaps > 1 ? "s, the first" : "",
             first[-1].file->name, first->file->name, missing);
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
    keyed *sorted = malloc((size_t)naming->count * sizeof *sorted);
    if (!sorted) return spim_fail_memory(err, "a list of files");
    for (int axis = 0; axis < SPIM_NAME_AXES; axis++) {
        naming->size[axis] = 1;
        if (!naming->files->keys[axis]) continue;
        for (int64_t i = 0; i < naming->count; i++)
            sorted[i] = (keyed){naming->files[i].keys[axis], &naming->files[i]};
        qsort(sorted, (size_t)naming->count, sizeof *sorted, compare_keys);
        for (int64_t i = 0; i < naming->count; i++) {
            naming->size[axis] += i && strcmp(sorted[i].key, sorted[i - 1].key) != 0;
            sorted[i].file->index[axis] = (int32_t)naming->size[axis] - 1;
        }
        if (axis == SPIM_BY_T || axis == SPIM_BY_Z)
            warn_of_gaps(sorted, naming->count, axis, request);
    }
    free(sorted);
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
