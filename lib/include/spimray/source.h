/* Sources: T x C x Z x Y x X arrays that are read box by box. */
#ifndef SPIMRAY_SOURCE_H
#define SPIMRAY_SOURCE_H

#include "context.h"

typedef struct spim_source spim_source;

typedef enum {
    SPIM_DTYPE_BOOL = 1, /* one byte in memory, 0 or 1 */
    SPIM_DTYPE_UINT8,
    SPIM_DTYPE_INT8,
    SPIM_DTYPE_UINT16,
    SPIM_DTYPE_INT16,
    SPIM_DTYPE_UINT32,
    SPIM_DTYPE_INT32,
    SPIM_DTYPE_FLOAT32,
    SPIM_DTYPE_FLOAT64
} spim_dtype;

/* NumPy's name for the type, and its bytes per voxel. NULL and 0 for a value that is no type. */
SPIM_API const char *spim_dtype_name(spim_dtype dtype);
SPIM_API size_t spim_dtype_size(spim_dtype dtype);

/* One number for each axis. */
typedef struct {
    int64_t t, c, z, y, x;
} spim_axes;

/* Voxels from `start` up to but excluding `stop`, each as x, y, z. */
typedef struct {
    int64_t start[3], stop[3];
} spim_box;

typedef struct {
    size_t struct_size;
    int series; /* which image of a file that holds several */
    int level;  /* of the file's pyramid; 0 is the finest */
    /* As the scene options of these names; NULL: what the file says. */
    const char *pattern, *input_axes, *dataset, *raw;
    int64_t stays_local; /* not 0: a file that keeps its voxels on a server is refused */
} spim_open_params;
#define SPIM_OPEN_PARAMS(...) SPIM_PARAMS(spim_open_params, __VA_ARGS__)

/* Opens a file, a folder, a glob or a URL by its content, or the built-in specimen "demo:". Reads
 * no voxels yet. */
SPIM_API spim_status spim_source_open(spim_context *ctx, const char *path,
                                      const spim_open_params *params, spim_source **out,
                                      spim_error *err);

typedef struct {
    size_t struct_size;
    const void *data; /* the voxel with all indices 0; needs no alignment */
    spim_dtype dtype;
    bool swap_bytes;          /* the byte order is not this machine's */
    spim_axes shape;          /* t, c and z may be 0 for 1 */
    const spim_axes *strides; /* bytes, of any sign or 0; NULL: dense, with x fastest */
    double voxel_size_um[3];  /* 0: unknown */
    const char *name;         /* for messages */
    /* Each is NULL, or has an item for every channel or time point. They are copied. */
    const char *const *channel_names;
    const uint32_t *channel_colors; /* 0xRRGGBB */
    const double *times_s;          /* on any clock; they may not fall */
    const double *origin_um;        /* NULL, or x, y, z of the outer corner of voxel 0; copied */
    /* NULL, or in place of the origin three rows of four numbers, which take a point in voxels to
     * µm. Voxel i spans [i, i + 1). They may turn, mirror and shear, and set the voxel size. */
    const double *world_from_voxel;
} spim_array;
#define SPIM_ARRAY(...) SPIM_PARAMS(spim_array, __VA_ARGS__)

/* Borrows the voxels. They are read, and must stay as they are, during the calls that use the
 * source; after a prefetch or a progressive frame, until that renderer is reset or destroyed. */
SPIM_API spim_status spim_source_from_array(const spim_array *array, spim_source **out,
                                            spim_error *err);

/* Says that the voxels have changed, so that renderers load them again. */
SPIM_API void spim_source_changed(spim_source *source);

/* Gives up the caller's hold. Scenes and renderers that use the source keep their own. */
SPIM_API void spim_source_destroy(spim_source *source);

/* Owned by the source; new fields go last. */
typedef struct {
    const char *name, *format;
    spim_axes shape;
    spim_dtype dtype;
    double voxel_size_um[3];       /* 0 for an axis whose size is not stated */
    int level_count, series_count; /* how many the file holds */
    double time_interval_s;        /* between time points; 0 if it is not stated */
    double origin_um[3]; /* where the outer corner of voxel 0 lies; NaN if that is not stated */
} spim_source_info;

typedef struct {
    const char *name;
    const char *color; /* "#rrggbb"; NULL if the file has none */
} spim_channel_info;

/* Its shape, type and voxel size, which never change. */
SPIM_API const spim_source_info *spim_source_describe(const spim_source *source);
/* NULL past the last channel. */
SPIM_API const spim_channel_info *spim_source_channel(const spim_source *source, int64_t channel);

/* How a channel asks to be shown, for a program that draws it by other means. */
typedef struct {
    size_t struct_size;
    /* As in spim_array, for the finest level at time point 0, and with the skew that the file
     * states. Without a voxel size it counts in pixels. */
    double world_from_voxel[12];
    int32_t is_labels, is_inactive;
} spim_display;

/* The caller sets `display->struct_size`. */
SPIM_API spim_status spim_source_display(const spim_source *source, int64_t channel,
                                         spim_display *display, spim_error *err);

/* The seconds from the first time point to this one; NaN if the source does not say. */
SPIM_API double spim_source_time(const spim_source *source, int64_t time);

/* Which part of a source a call works on. */
typedef struct {
    size_t struct_size;
    int64_t time, channel;
    spim_box box; /* all 0: the whole volume */
    spim_progress_fn progress;
    void *progress_user;
} spim_read_params;
#define SPIM_READ_PARAMS(...) SPIM_PARAMS(spim_read_params, __VA_ARGS__)

/* Fills `voxels`, which has room for `bytes`, densely with x fastest, in the source's type and
 * this machine's byte order. Decodes on all cores. */
SPIM_API spim_status spim_source_read(spim_source *source, const spim_read_params *params,
                                      void *voxels, size_t bytes, spim_error *err);

/* Of the finite voxels. With none, `min` and `max` are NaN. */
typedef struct {
    size_t struct_size;
    double min, max, sum;
} spim_stats;

/* Streams the voxels in bounded memory. The caller sets `stats->struct_size`. */
SPIM_API spim_status spim_source_stats(spim_source *source, const spim_read_params *params,
                                       spim_stats *stats, spim_error *err);

typedef struct {
    size_t struct_size;
    spim_progress_fn progress;
    void *progress_user;
    int64_t overwrite;            /* not 0: a volume that has the name already may be replaced */
    const char *ome_zarr_version; /* "0.4", or "0.5", which has shards; NULL is "0.4" */
    /* Not 0: an OME-Zarr goes on from what a killed or failed call has left, if that had the same
     * inputs, steps and version, and what this call finishes stays if it fails too. Arrays are
     * read once more, to know them again. */
    int64_t resume;
} spim_save_params;
#define SPIM_SAVE_PARAMS(...) SPIM_PARAMS(spim_save_params, __VA_ARGS__)

/* Streams all channels and time points, in bounded memory, into the format that `path` ends in:
 * .tif (ImageJ), .ome.tif, .ome.zarr (with a pyramid), .nii[.gz] or .npy. The output appears whole
 * or not at all, and never replaces a file that the source reads, or a store that holds more than
 * its image.
 */
SPIM_API spim_status spim_source_save(spim_context *ctx, spim_source *source, const char *path,
                                      const spim_save_params *params, spim_error *err);

#endif
