/* The mode table. A mode is a row here and a step in kernels/, and nothing else knows it by name.
 */
#ifndef SPIM_SCENE_MODE_H
#define SPIM_SCENE_MODE_H

#include "scene/options.h"

/* What a block of a downsampled volume keeps. Its total is held as a mean in which NaN counts as 0.
 */
typedef enum { SPIM_KEEP_MEAN, SPIM_KEEP_MAX, SPIM_KEEP_MIN, SPIM_KEEP_TOTAL } spim_keep;

static inline bool spim_keep_is_extreme(spim_keep keep)
{
    return keep == SPIM_KEEP_MAX || keep == SPIM_KEEP_MIN;
}

/* What a ray's result is shown as. */
typedef enum { SPIM_SHOWS_BRIGHTNESS, SPIM_SHOWS_DEPTH, SPIM_SHOWS_SURFACE } spim_showing;

/* One pixel's planes, in the order of kernels/render/cast_job.h. Those that a film lacks are 0. */
typedef struct {
    float value, depth;
    union {
        float carry, color[3];
    };
    float near, far;
} spim_ray_result;

typedef struct {
    const char *name;
    const char *step, *defines; /* its file of kernels/render/, and the variant of that */
    /* Joins the results of two stretches of a ray. `black` is the window's low end. */
    spim_ray_result (*merge)(spim_ray_result front, spim_ray_result back, float black);
    int merge_planes; /* that `merge` needs, whatever the picture does */
    spim_keep reduce_by;
    int extreme; /* 1 or -1 if it keeps a ray's largest or smallest sample, and so loses no spot */
    spim_showing shows;
    const char *occlusion;     /* the kernel for that option; NULL if it has no effect */
    spim_option_id density;    /* the option that gives K, if it absorbs */
    const char *usual_density; /* the value of that, if it is not given */
    bool absorbs; /* the window decides what gets through, so the order of merging matters */
    bool window_from_film; /* the automatic window comes from its own result, not the volume */
    bool shows_front;      /* what lies in front hides the maximum, so its window is narrower */
    bool has_depth;
    bool skips;      /* by the range grid */
    bool adds_up;    /* its result grows with the way, in steps of a voxel */
    bool is_plane;   /* a ray takes one sample, in the plane through the centre */
    bool shares_ray; /* with the other channels of such a mode, and so their grid */
} spim_mode_row;

/* In the order of the option's choices, which are the names. */
extern const spim_mode_row spim_modes[];
extern const char *const spim_mode_names[];
/* What labels take instead of any mode but a plane. */
extern const spim_mode_row spim_label_mode, spim_lit_label_mode;
/* What stands in where a mode without depth must say where it looks. */
extern const spim_mode_row *const spim_pick_mode;

static inline bool spim_mode_is_maximum(const spim_mode_row *mode)
{
    return mode->extreme > 0 && mode->shows == SPIM_SHOWS_BRIGHTNESS;
}

/* Whether a mosaic's tiles can be cast and painted one by one. */
static inline bool spim_mode_shows_tiles(const spim_mode_row *mode)
{
    return spim_mode_is_maximum(mode) || mode->is_plane;
}

#endif
