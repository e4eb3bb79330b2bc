/* Reading the names of a folder: by --pattern, by an instrument's scheme, or by a guess. */
#include "formats/folder/folder.h"

#include <inttypes.h>
#include <stdlib.h>

#include "os/path.h"

static void release(void *state)
{
    spim_folder *self = state;
    spim_tiff_image_clear(&self->kept);
    spim_tiff_set_destroy(self->tiffs);
    spim_members_destroy(self->members);
    spim_naming_clear(&self->naming);
    spim_names_clear(&self->aliases);
    spim_names_clear(&self->paths);
    free(self);
}

static spim_status tell_of_others(const spim_folder *self, const spim_open_request *request,
                                  spim_error *err)
{
    const spim_naming *naming = &self->naming;
    if (naming->count == self->paths.count) return SPIM_OK;
    bool *is_taken = calloc((size_t)self->paths.count, sizeof *is_taken);
    if (!is_taken) return spim_fail_memory(err, "a list of files");
    for (int64_t i = 0; i < naming->count; i++) is_taken[naming->files[i].listed_as] = true;
    int64_t other = 0;
    while (is_taken[other]) other++;
    free(is_taken);
    spim_log(request->logger, request->input->pattern ? SPIM_LOG_NOTE : SPIM_LOG_WARNING,
             "passing over %" PRId64 " %sfile(s) named otherwise, such as '%s'",
             self->paths.count - naming->count, self->are_tiffs ? "TIFF " : "",
             self->paths.items[other]);
    return SPIM_OK;
}

static void explain(const spim_folder *self, const spim_open_request *request)
{
    const spim_naming *naming = &self->naming;
    char sizes[128] = "";
    for (int axis = 0; axis < SPIM_NAME_AXES; axis++)
        if (naming->files->keys[axis] &&
            !(self->is_split && (axis == SPIM_BY_T || naming->size[axis] == 1)))
            spim_format(sizes + strlen(sizes), sizeof sizes / SPIM_NAME_AXES,
                        "%s%" PRId64 " of {%c}", *sizes ? ", " : ", with ", naming->size[axis],
                        "tczs"[axis]);
    spim_log(request->logger, SPIM_LOG_NOTE, "reading the %" PRId64 " files of '%s' as %s%s%s",
             naming->count, request->path, naming->pattern, sizes,
             request->input->pattern || *naming->proposal
                 ? ""
                 : " (--pattern reads the names otherwise)");
    if (*naming->proposal)
        spim_log(request->logger, naming->is_doubtful ? SPIM_LOG_WARNING : SPIM_LOG_NOTE,
                 "the names in '%s' do not say what their numbers count, so %s is a guess; if it "
                 "is wrong, give another, such as --pattern '%s'",
                 request->path, naming->pattern, naming->proposal);
    if (naming->stamps.count)
        spim_log(request->logger, SPIM_LOG_NOTE,
                 "taking the times of '%s' from the clock in its names", request->path);
}

/* A scheme that fails on all files may hold once projections and the like are passed over. */
static spim_status choose_files(spim_folder *self, const char *pattern, spim_error *err)
{
    if (pattern) return spim_naming_match(&self->naming, pattern, err);
    SPIM_TRY(spim_naming_by_scheme(&self->naming, false, &self->scheme, err));
    if (self->scheme) return SPIM_OK;
    SPIM_TRY(spim_naming_choose(&self->naming, err));
    return self->naming.count == self->paths.count
               ? SPIM_OK
               : spim_naming_by_scheme(&self->naming, false, &self->scheme, err);
}

static spim_status survey(spim_folder *self, const spim_open_request *request, spim_error *err)
{
    const char *pattern = request->input->pattern;
    spim_axes inside;
    SPIM_TRY(choose_files(self, pattern, err));
    SPIM_TRY(self->are_tiffs ? spim_folder_look_at_tiffs(self, request, &inside, err)
                             : spim_folder_look_at_volumes(self, request, &inside, err));
    self->is_surveyed = true;
    if (self->is_one_set) return SPIM_OK;
    if (!pattern && !self->scheme) SPIM_TRY(spim_naming_guess(&self->naming, inside, err));
    SPIM_TRY(spim_naming_rank(&self->naming, request, err));
    explain(self, request);
    return tell_of_others(self, request, err);
}

static spim_status folder_open(const spim_open_request *request, spim_source **out, spim_error *err)
{
    spim_folder *self = request->input->state;
    const bool is_first = !self->is_surveyed;
    if (is_first) SPIM_TRY(survey(self, request, err));
    SPIM_TRY(self->are_tiffs ? spim_folder_open_tiffs(self, request, out, err)
                             : spim_folder_open_volumes(self, request, out, err));
    if (!self->naming.are_tiles || self->naming.size[SPIM_BY_SERIES] < 2 ||
        (*out)->position != SPIM_POSITION_STATED)
        return SPIM_OK;
    (*out)->is_tile = true;
    if (is_first)
        spim_log(request->logger, SPIM_LOG_NOTE,
                 "the series of '%s' are tiles at their stage positions, and are shown together "
                 "unless --series picks one",
                 request->path);
    return SPIM_OK;
}

static const spim_format_row tiffs = {"TIFF files", .open = folder_open,
                                      SPIM_TAKES_PATTERN | SPIM_TAKES_AXES},
                             volumes = {"a folder of volumes", .open = folder_open,
                                        SPIM_TAKES_PATTERN | SPIM_TAKES_AXES | SPIM_TAKES_DATASET};

/* fish.czi may name fish(1).czi as its part. */
static bool first_holds_the_rest(const spim_folder *self, const spim_shared_input *input)
{
    const spim_naming *naming = &self->naming;
    spim_source *first = NULL;
    if (self->aliases.count == 1)
        spim_source_open_within(input, naming->files->path, 0, 0, &(spim_logger){0}, &first, NULL);
    const bool holds = first && spim_names_hold(&first->container->files, naming->files[1].path);
    spim_source_destroy(first);
    return holds;
}

static spim_status is_an_instruments(const spim_shared_input *input, bool *is, spim_error *err)
{
    spim_folder *trial = calloc(1, sizeof *trial);
    if (!trial) return spim_fail_memory(err, "a list of files");
    spim_status status = spim_folder_list(trial, input, err);
    if (!status) status = spim_naming_by_scheme(&trial->naming, false, &trial->scheme, err);
    *is = !status && trial->scheme && (trial->scheme->has_tiles || trial->scheme->read_sidecar);
    release(trial);
    return status == SPIM_ERR_FORMAT ? SPIM_OK : status;
}

/* Fiji leaves its list with the tiles. An instrument's own notes come first, since such a list
 * often names one channel. And a list may name the folder that it lies in. */
static spim_status find_tile_list(const spim_shared_input *input, char **list, spim_error *err)
{
    if (input->pattern || input->is_listed) return SPIM_OK;
    char *path = spim_path_join(input->path, "TileConfiguration.txt");
    if (!path) return spim_fail_memory(err, "a path");
    bool yields =
        !spim_path_exists(path) || spim_format_of_file(path) != &spim_format_tile_configuration;
    const spim_status status = yields ? SPIM_OK : is_an_instruments(input, &yields, err);
    if (status || yields)
        free(path);
    else
        *list = path;
    return status;
}

spim_status spim_folder_begin(spim_shared_input *input, char **only, spim_error *err)
{
    *only = NULL;
    SPIM_TRY(find_tile_list(input, only, err));
    if (*only) return SPIM_OK;
    SPIM_TRY(spim_input_begin_state(input, sizeof(spim_folder), release, err));
    spim_folder *self = input->state;
    SPIM_TRY(spim_folder_list(self, input, err));
    input->row = self->are_tiffs ? &tiffs : &volumes;
    if (self->are_tiffs || (self->paths.count > 1 && !first_holds_the_rest(self, input)))
        return SPIM_OK;
    *only = spim_text_copy(self->naming.files->path);
    release(self);
    input->state = NULL;
    input->row = NULL;
    return *only ? SPIM_OK : spim_fail_memory(err, "a path");
}
