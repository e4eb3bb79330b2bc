/* A folder or glob as one acquisition. A file tells what it holds, and its name tells where. */
#ifndef SPIM_FORMATS_FOLDER_FOLDER_H
#define SPIM_FORMATS_FOLDER_FOLDER_H

#include "formats/folder/schemes.h"
#include "formats/tiff/image.h"

typedef struct spim_members spim_members;

/* The state of such an input. */
typedef struct {
    spim_names paths, aliases;
    spim_naming naming;
    const spim_scheme *scheme; /* that gave the keys; NULL after a pattern or a guess */
    bool are_tiffs, is_surveyed;

    spim_tiff_set *tiffs;
    const char *first;    /* the TIFF that was looked at first; borrowed */
    spim_tiff_image kept; /* its description, until the first opening takes that */
    bool as_plain;        /* the files' own metadata describes something else than this folder */
    bool shares_metadata; /* so no file tells where it lies itself */
    bool is_one_set;      /* the first file describes them all */
    bool is_split;        /* the pages of a series run on from file to file */

    spim_members *members; /* of any other format */
    int64_t series_inside; /* of each such file */
} spim_folder;

/* listing.c: sets the paths, and begins their naming. */
spim_status spim_folder_list(spim_folder *self, const spim_shared_input *input, spim_error *err);

/* These two look at the first file, and tell the t, c and z that it holds. */
spim_status spim_folder_look_at_tiffs(spim_folder *self, const spim_open_request *request,
                                      spim_axes *inside, spim_error *err);
spim_status spim_folder_look_at_volumes(spim_folder *self, const spim_open_request *request,
                                        spim_axes *inside, spim_error *err);
/* These two need a naming that is ranked. */
spim_status spim_folder_open_tiffs(spim_folder *self, const spim_open_request *request,
                                   spim_source **out, spim_error *err);
spim_status spim_folder_open_volumes(spim_folder *self, const spim_open_request *request,
                                     spim_source **out, spim_error *err);

/* places.c: places a series of TIFFs by its first file, and each channel by the first of its own. A
 * file holds the t, c and z of `inside`. */
spim_status spim_folder_place(const spim_file_run *series, spim_axes inside,
                              const spim_open_request *request, spim_source *source,
                              spim_error *err);

/* members.c: the files that were used last stay open. NULL if memory runs out. */
spim_members *spim_members_create(const spim_shared_input *input);
void spim_members_destroy(spim_members *self);
/* Any thread may call it. `path` must outlive `self`, and `logger` hears only of a new opening. */
spim_status spim_members_open(spim_members *self, const char *path, int series, int level,
                              spim_logger *logger, spim_source **out, spim_error *err);

#endif
