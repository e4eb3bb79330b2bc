#include "job/frame_list.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/error_scope.h"
#include "job/frame_link.h"
#include "job/frame_names.h"
#include "os/path.h"

#define REMEDY \
    "'spimray movie --resume' completes it, or a quoted glob joins the frames as they are"

/* The last run of digits in a file's name, or -1. */
static int64_t number_in(const char *path)
{
    const char *name = spim_path_name(path), *end = spim_path_extension(name);
    while (end > name && !strchr("0123456789", end[-1])) end--;
    const char *start = end;
    while (start > name && strchr("0123456789", start[-1])) start--;
    return start < end && end - start < 18 ? strtoll(start, NULL, 10) : -1;
}

/* `pattern` is NULL if any numbered PNG will do. */
static spim_status add_if_frame(spim_names *paths, const char *folder, const char *name,
                                const spim_frame_names *pattern, spim_error *err)
{
    if (!spim_same_word(spim_path_extension(name), ".png") || number_in(name) < 0) return SPIM_OK;
    char *path = pattern ? spim_frame_name(pattern, number_in(name)) : spim_path_join(folder, name);
    if (!path) return spim_fail_memory(err, "a path");
    spim_status status =
        strcmp(spim_path_name(path), name) == 0 ? spim_names_add(paths, path, err) : SPIM_OK;
    free(path);
    return status;
}

static spim_status check_numbers(const spim_names *paths, spim_error *err)
{
    for (int64_t i = 1; i < paths->count; i++) {
        const char *before = paths->items[i - 1], *after = paths->items[i];
        if (number_in(after) > number_in(before) + 1)
            return spim_fail(err, SPIM_ERR_FORMAT,
                             "frame %" PRId64 " is missing after '%s'; " REMEDY,
                             number_in(before) + 1, before);
        if (number_in(after) <= number_in(before))
            return spim_fail(err, SPIM_ERR_FORMAT,
                             "'%s' and '%s' are frames of different movies; name one, as in "
                             "frames/a%%04d.png",
                             before, after);
    }
    return SPIM_OK;
}

static void drop_leftovers(spim_names *paths, int64_t count, spim_logger *logger)
{
    spim_log(logger, SPIM_LOG_WARNING,
             "the movie ends with '%s'; the %" PRId64
             " PNGs after it are left from a longer one, and are left out",
             paths->items[count - 1], paths->count - count);
    while (paths->count > count) free(paths->items[--paths->count]);
}

static spim_status check_sequel(const spim_names *paths, int64_t index, spim_frame_link before,
                                spim_frame_link link, spim_error *err)
{
    const char *path = paths->items[index];
    if (before.number < 0 && link.number > 0 && number_in(path) == link.number)
        return spim_fail(err, SPIM_ERR_FORMAT, "the movie lacks its frames before '%s'; " REMEDY,
                         path);
    if (before.next && (link.own != before.next || link.number != before.number + 1))
        return spim_fail(err, SPIM_ERR_FORMAT,
                         "'%s' and '%s' are frames of different movies; " REMEDY,
                         paths->items[index - 1], path);
    return SPIM_OK;
}

/* Titles and other movies may stand before and after one, under numbers of the user's own. */
static spim_status check_links(spim_names *paths, spim_logger *logger, spim_error *err)
{
    spim_frame_link before = {-1}, link;
    for (int64_t i = 0; i < paths->count; i++, before = link) {
        SPIM_TRY(spim_frame_link_read(paths->items[i], &link, err));
        if (before.number >= 0 && !before.next && link.number == number_in(paths->items[i])) {
            drop_leftovers(paths, i, logger);
            return SPIM_OK;
        }
        SPIM_TRY(check_sequel(paths, i, before, link, err));
    }
    if (!before.next) return SPIM_OK;
    return spim_fail(err, SPIM_ERR_FORMAT, "the movie is unfinished after '%s'; " REMEDY,
                     paths->items[paths->count - 1]);
}

/* A glob is the user's own choice, and may leave frames out. */
static spim_status list_matches(const char *glob, spim_logger *logger, spim_names *paths,
                                spim_error *err)
{
    SPIM_TRY(spim_names_matching(paths, glob, err));
    spim_frame_link before = {-1}, link;
    for (int64_t i = 0; i < paths->count; i++, before = link) {
        SPIM_TRY(spim_frame_link_read(paths->items[i], &link, err));
        if (before.number < 0 || link.number != before.number + 1 || link.own == before.next)
            continue;
        spim_log(logger, SPIM_LOG_WARNING, "'%s' and '%s' are frames of different movies",
                 paths->items[i - 1], paths->items[i]);
        break;
    }
    return SPIM_OK;
}

static spim_status list_frames(const char *frames, spim_logger *logger, spim_names *paths,
                               spim_error *err)
{
    spim_frame_names pattern;
    bool is_folder = spim_path_is_folder(frames);
    if (!spim_frame_names_parse(frames, &pattern)) return list_matches(frames, logger, paths, err);

    spim_names names = {0};
    char *folder = is_folder ? spim_text_copy(frames) : spim_path_folder(frames);
    spim_status status =
        folder ? spim_names_in_folder(&names, folder, err) : spim_fail_memory(err, "a path");
    for (int64_t i = 0; i < names.count && !status; i++)
        status = add_if_frame(paths, folder, names.items[i], is_folder ? NULL : &pattern, err);
    spim_names_clear(&names);
    free(folder);
    if (!status) status = check_numbers(paths, err);
    return status ? status : check_links(paths, logger, err);
}

spim_status spim_frames_list(const char *frames, spim_logger *logger, spim_names *paths,
                             spim_error *err)
{
    SPIM_TRY(SPIM_IN_ERROR_SCOPE(list_frames(frames, logger, paths, err), err));
    if (!paths->count)
        return spim_fail(err, SPIM_ERR_IO,
                         "'%s' has no numbered PNGs; 'spimray movie -o frames/' writes them",
                         frames);
    if (number_in(paths->items[0]) > 0)
        spim_log(logger, SPIM_LOG_NOTE, "the frames begin with '%s'", paths->items[0]);
    return SPIM_OK;
}
