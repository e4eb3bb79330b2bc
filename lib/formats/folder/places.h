/* Where the files of a folder say that they lie. */
#ifndef SPIM_FORMATS_FOLDER_PLACES_H
#define SPIM_FORMATS_FOLDER_PLACES_H

#include "formats/folder/names.h"

/* Places a series of a folder by its first file, and each channel by the first of its own. A file
 * holds the t, c and z of `inside`. */
spim_status spim_folder_place(const spim_naming *naming, spim_axes inside,
                              const spim_open_request *request, spim_source *source,
                              spim_error *err);

#endif
