/* Filters. A step is a text such as "median:size=3", and a pipeline is a list of steps;
 * docs/filters.md describes them. A scene holds its pipeline in the option "filter".
 *
 * A message about one step of a pipeline holds "filter step N (name)", with N counted from 1. */
#ifndef SPIMRAY_FILTER_H
#define SPIMRAY_FILTER_H

#include "scene.h"

typedef enum {
    SPIM_KEY_INTEGER, /* whole numbers from `min` to `max` */
    SPIM_KEY_NUMBER,  /* numbers from `min` to `max` */
    SPIM_KEY_CHOICE,  /* a word from `choices` */
    SPIM_KEY_TEXT,    /* other words */
    SPIM_KEY_ARRAY,   /* "@" and the path of an image, or the name of an operand; with `min` below
                         `max`, also a number */
    SPIM_KEY_CODE     /* OpenCL C, or "@" and the path of a file that holds it */
} spim_key_type;

/* A parameter of a filter. Owned by the library; new fields go last. */
typedef struct {
    const char *name;
    const char *summary;       /* one sentence, without a full stop */
    const char *default_value; /* NULL: required, chosen from the data, or off */
    spim_key_type type;
    const char *const *choices; /* NULL-terminated; NULL unless the type is a choice */
    double min, max;
    bool per_axis; /* takes one number for all axes, x,y, or x,y,z */
    bool takes_um; /* a number may end in "um", and need not be whole then */
    bool required;
} spim_filter_key;

/* A row of the filter table. Owned by the library; new fields go last. */
typedef struct {
    const char *name;
    const char *group;                  /* a heading for help and menus */
    const char *summary;                /* one sentence, without a full stop */
    const char *example;                /* a typical step */
    const spim_filter_key *const *keys; /* NULL-terminated */
} spim_filter_info;

/* NULL past the last filter. Those of one group follow each other. */
SPIM_API const spim_filter_info *spim_filter_at(int index);
/* Takes a name or a whole step. NULL if there is no such filter. */
SPIM_API const spim_filter_info *spim_filter_find(const char *step);

/* Checks all that can be told without the data, the step's files and a device. */
SPIM_API spim_status spim_step_check(const char *step, spim_error *err);
/* A key's value without its braces. *out is NULL if the step leaves the key out; otherwise the
 * caller frees it with spim_text_free. */
SPIM_API spim_status spim_step_get(const char *step, const char *key, char **out, spim_error *err);
/* The step with another value for a key, in braces where it needs them; NULL takes the key out.
 * The value is not checked. The caller frees *out with spim_text_free. */
SPIM_API spim_status spim_step_set(const char *step, const char *key, const char *value, char **out,
                                   spim_error *err);

/* A pipeline file has one step a line, and comments that start with "#". Its relative paths start
 * from its own folder. Loading adds its steps to the scene's. */
SPIM_API spim_status spim_scene_load_pipeline(spim_scene *scene, const char *path, spim_error *err);
SPIM_API spim_status spim_scene_save_pipeline(const spim_scene *scene, const char *path,
                                              spim_error *err);

typedef struct {
    size_t struct_size;
    /* In a step, "@" and one of these NULL-terminated names stands for that operand, not a file. */
    const char *const *operand_names;
    spim_source *const *operands;
} spim_filter_params;
#define SPIM_FILTER_PARAMS(...) SPIM_PARAMS(spim_filter_params, __VA_ARGS__)

/* A source whose voxels are those of `source` after the NULL-terminated `steps`. They are computed
 * on the context's device when they are read, in tiles that fit its memory. They follow changes of
 * `source`, and of the operands of `with`, `flat` and `dark`. */
SPIM_API spim_status spim_source_filter(spim_context *ctx, spim_source *source,
                                        const char *const *steps, const spim_filter_params *params,
                                        spim_source **out, spim_error *err);

/* One label of one channel at one time point. Owned by the table; new fields go last. */
typedef struct {
    int64_t time, channel, label, voxels;
    /* A side of a voxel is its length in µm where that is known, and otherwise counts as 1. */
    double volume;                     /* the voxels times dx dy dz */
    double centroid[3];                /* voxel i has its centre at (i + 0.5) dx */
    double mean, max;                  /* of the intensities that are not NaN */
    bool touches_border;               /* a face of the volume, or its padding */
    double volume_um3, centroid_um[3]; /* NaN where a side that it takes is not known */
    double centroid_voxels[3];         /* in voxels of the unfiltered data */
    double sum;                        /* like `mean` */
    /* The corners of the box round its voxels, in the units of the two centroids above. */
    double low_um[3], high_um[3], low_voxels[3], high_voxels[3];
    /* `surface` and `axis_lengths` are in µm if all sides are known, and else in widths of a voxel.
     * A single plane has NaN for the surface and the sphericity. */
    double surface, surface_um2;
    double sphericity; /* the surface of a ball of its volume, over its own */
    /* Of the ellipsoid with the same moments, longest first. Each direction is a unit vector. */
    double axis_lengths[3], axis_lengths_um[3], axis_directions[3][3];
    /* The intensities of each channel, by its number; NaN for one that is not measured. */
    int64_t channel_count;
    const double *means, *sums, *maxima;
} spim_object;

typedef struct spim_object_table spim_object_table;

typedef struct {
    size_t struct_size;
    /* The labels lie on them by their shape, extent or position. NULL: the data that the labels'
     * pipeline began with, after only its geometry steps. Labels with one time point, or one
     * channel that is labels, serve all. */
    spim_source *intensities;
    spim_progress_fn progress;
    void *progress_user;
} spim_measure_params;
#define SPIM_MEASURE_PARAMS(...) SPIM_PARAMS(spim_measure_params, __VA_ARGS__)

/* Measures every label but 0, at all time points, in bounded memory besides the table. */
SPIM_API spim_status spim_source_measure(spim_source *labels, const spim_measure_params *params,
                                         spim_object_table **out, spim_error *err);
/* In order of time, channel and label. NULL past the last. */
SPIM_API const spim_object *spim_object_table_at(const spim_object_table *table, int64_t index);
/* Writes it as CSV. */
SPIM_API spim_status spim_object_table_save(const spim_object_table *table, const char *path,
                                            spim_error *err);
SPIM_API void spim_object_table_destroy(spim_object_table *table);

/* Paths to write; NULL for an output that is not wanted. */
typedef struct {
    size_t struct_size;
    const char *result;       /* as spim_source_save takes it */
    const char *measurements; /* CSV, of the scene's "labels", or else of the result */
    spim_progress_fn progress;
    void *progress_user;
    int64_t overwrite;            /* as in spim_save_params */
    const char *ome_zarr_version; /* likewise */
    int64_t resume;               /* likewise */
} spim_filter_outputs;
#define SPIM_FILTER_OUTPUTS(...) SPIM_PARAMS(spim_filter_outputs, __VA_ARGS__)

/* Checks that the outputs can be written, and runs a scene's pipeline over all time points. The
 * outputs hold what the scene shows: its "channels", "crop", "clip", "slab" and "deskew" apply.
 * The result's channels must be those of one input. */
SPIM_API spim_status spim_filter_to_files(spim_context *ctx, const spim_scene *scene,
                                          const spim_filter_outputs *outputs, spim_error *err);

#endif
