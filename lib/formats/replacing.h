/* What an output may replace. A slip of a glob puts raw data where an output's name belongs. */
#ifndef SPIM_FORMATS_REPLACING_H
#define SPIM_FORMATS_REPLACING_H

#include "base/error.h"

typedef enum {
    SPIM_FILE_PICTURE,
    SPIM_FILE_LAYER,
    SPIM_FILE_VIDEO,
    SPIM_FILE_SCENE,
    SPIM_FILE_REPORT,
    SPIM_FILE_KEYFRAMES,
    SPIM_FILE_TABLE,
    SPIM_FILE_PIPELINE,
    SPIM_FILE_MESH,
    SPIM_FILE_LINKS
} spim_file_kind;

/* Refuses a name that a file of another kind has. */
spim_status spim_replacing_check(const char *path, spim_file_kind kind, spim_error *err);
/* That, and spim_output_check. */
spim_status spim_output_admit(const char *path, spim_file_kind kind, spim_error *err);

/* Refuses a name that anything has, unless with `overwrite`; and even then that of a folder which
 * holds more than an image's own voxels and metadata. */
spim_status spim_replacing_check_volume(const char *path, bool overwrite, spim_error *err);

#endif
