/* A format that can be read is one file or folder here and one row in table.c. */
#ifndef SPIM_FORMATS_FORMAT_H
#define SPIM_FORMATS_FORMAT_H

#include "formats/common/cache.h"
#include "os/interrupt.h"
#include "source/source.h"

enum { SPIM_PROBE_BYTES = 4096 };

typedef struct spim_format_row spim_format_row;

/* One input, as all its series and levels share it. */
typedef struct {
    spim_container container;
    const spim_format_row *row;
    char *given, *path; /* as the user gave it, and as the format reads it */
    char *pattern, *input_axes, *dataset, *raw;
    bool stays_local;
    bool is_in_folder; /* of a folder that is read as one, so it stands for no files itself */
    bool is_listed;    /* as a tile of a list */
    bool may_be_tiled; /* its series are one specimen if they adjoin; set when it is opened */
    const char *listed_dataset; /* of such a list: for its tiles, unless `dataset` says */
    spim_interrupt interrupt;
    spim_cache cache;
    spim_lock opening;
    /* What the format keeps from the first opening for later ones. It outlives their sources. */
    void *state;
    void (*release)(void *state);
} spim_shared_input;

typedef struct {
    const char *path;
    /* A format that has only one series or level may ignore these; the caller then refuses. */
    int series, level;
    spim_logger *logger;
    spim_shared_input *input;
} spim_open_request;

enum { SPIM_TAKES_PATTERN = 1, SPIM_TAKES_AXES = 2, SPIM_TAKES_DATASET = 4 };

struct spim_format_row {
    const char *name;
    /* For a file: `head` is its start, padded and ended with zeros. */
    bool (*probe)(const char head[SPIM_PROBE_BYTES]);
    /* For a folder or URL: any one of these files in it tells the format. */
    const char *markers[6];
    /* A source that it leaves in *out when it fails is destroyed by the caller. */
    spim_status (*open)(const spim_open_request *request, spim_source **out, spim_error *err);
    int takes;
};

extern const spim_format_row spim_format_tiff, spim_format_ome_companion, spim_format_mesospim,
    spim_format_png_plane, spim_format_zarr, spim_format_n5, spim_format_hdf5, spim_format_bdv,
    spim_format_nrrd, spim_format_npy, spim_format_spimdata, spim_format_raw, spim_format_czi,
    spim_format_nd2, spim_format_lif, spim_format_klb, spim_format_ndtiff, spim_format_nifti,
    spim_format_mrc, spim_format_tile_configuration, spim_format_bdv_files;

/* How a refusal ends, for what Bio-Formats reads. */
#define SPIM_BFCONVERT "convert it with 'bfconvert IN OUT.ome.tif'"

/* One that has no row yet; NULL if memory runs out. The caller releases its container. */
spim_shared_input *spim_input_create(spim_interrupt interrupt, const char *path,
                                     const spim_open_params *p);
spim_status spim_input_open_part(spim_logger *logger, spim_shared_input *input, int series,
                                 int level, spim_source **out, spim_error *err);

/* Gives an input its state, as zeros. */
spim_status spim_input_begin_state(spim_shared_input *input, size_t bytes,
                                   void (*release)(void *state), spim_error *err);

/* Sets the input's row, and may move its path to the thing that the row opens. */
spim_status spim_format_choose(spim_shared_input *input, spim_error *err);

/* By its content; NULL for a file that cannot be read. */
const spim_format_row *spim_format_of_file(const char *path);

/* Lists the files of a folder, a glob, or a TIFF that may have a sidecar, and sets the input's row.
 * If they are one volume of another format, it gives that one's path instead, for the caller to
 * free. */
spim_status spim_folder_begin(spim_shared_input *input, char **only, spim_error *err);
bool spim_path_may_have_sidecar(const char *path);
/* What a mesoSPIM adds to the whole name of a stack for its sidecar. */
#define SPIM_MESOSPIM_SIDECAR "_meta.txt"

/* Whether a file is a volume, read or not, or marks a folder as one. */
bool spim_format_recognises(const char *path, const char head[SPIM_PROBE_BYTES]);

/* Refuses a series or level that the input does not have. */
spim_status spim_check_series(const spim_open_request *request, int64_t count, spim_error *err);
spim_status spim_check_level(const spim_open_request *request, int64_t count, spim_error *err);

/* For a place that a file names, and not the user. */
spim_status spim_check_host(const spim_open_request *request, const char *place, spim_error *err);

/* Warns that an acquisition holds less than it promises, unless the two shapes agree. */
void spim_warn_cut_short(const spim_open_request *request, spim_axes promised, spim_axes held);

/* tiling.c: opens the other series of a file to see whether they adjoin. */
spim_status spim_series_are_tiles(const spim_source *first, bool *are_tiles, spim_error *err);

/* Another series or level of the file that `source` was opened from. What they share is not read
 * again, so this is the way to open hundreds of them. */
spim_status spim_source_open_beside(spim_context *ctx, const spim_source *source, int series,
                                    int level, spim_source **out, spim_error *err);

/* A file of the folder `outer`, with that one's options. */
spim_status spim_source_open_within(const spim_shared_input *outer, const char *path, int series,
                                    int level, spim_logger *logger, spim_source **out,
                                    spim_error *err);

/* A tile of the list `outer`, with that one's options and cache. `part` is its series and level.
 * `sibling` is another of the same file, or NULL. */
spim_status spim_source_open_listed(spim_shared_input *outer, const char *path,
                                    const spim_source *sibling, const int part[2],
                                    spim_logger *logger, spim_source **out, spim_error *err);

/* Whether a path names no file, as "demo:" does. */
bool spim_path_is_built_in(const char *path);

#endif
