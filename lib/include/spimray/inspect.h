/* What a viewer asks about a picture: where things lie in it, and what the data holds there. */
#ifndef SPIMRAY_INSPECT_H
#define SPIMRAY_INSPECT_H

#include "render.h"

/* The camera and the boxes of a frame, in the world. Owned by the frame; new fields go last. */
typedef struct {
    double right[3], down[3], forward[3], center[3];
    bool perspective;
    double modelview[16], projection[16]; /* row by row; as options they give this camera */
    double whole_low[3], whole_high[3];   /* the box around all inputs */
    double crop_low[3], crop_high[3];

    /* The voxels that the crop counts. `shape.t` is that of the longest input, and `shape.c` the
     * sum of all. */
    spim_axes shape;
    double voxel_size[3];
    int64_t time;
    double time_interval_s; /* 0 if it is not stated */
    double time_s;          /* since the first time point; NaN if that is not known */

    /* The outer corner of voxel 0, and a voxel's edges along its x, y and z, in the world. */
    double voxel_corner[3], voxel_edges[3][3];
    int64_t series_count;     /* the most that an input holds */
    int64_t shows_all_series; /* 1 or 0 */
} spim_frame_geometry_info;

/* Directions are unit vectors, and points are lengths from the world's origin. */
SPIM_API const spim_frame_geometry_info *spim_frame_geometry(const spim_frame *frame);

/* Owned by the frame; new fields go last. */
typedef struct {
    const char *name;
    spim_dtype dtype;
    bool is_labels;
    int place;    /* among the frame's layers and windows; -1 if the channel is hidden */
    float rgb[3]; /* from 0 to 1; of a colour map, its top end */
    /* NaN for a hidden channel. The range is that of the finite voxels that were loaded. */
    double window[2], range[2], iso;
    int64_t has_labels_over; /* 1: by "label-overlay"; the other fields are then its signal's */
} spim_frame_channel_info;

/* Channels are counted across all inputs, hidden ones too. NULL past the last. */
SPIM_API const spim_frame_channel_info *spim_frame_channel(const spim_frame *frame,
                                                           int64_t channel);

/* A place in a picture is u, v and depth. Pixel (i, j) spans [i, i + 1) and [j, j + 1), and depth
 * is the distance behind the plane through the centre. False if the point is not before the eye. */
SPIM_API bool spim_frame_project(const spim_frame *frame, const double point[3], double place[3]);
/* The way back. */
SPIM_API void spim_frame_unproject(const spim_frame *frame, const double place[3], double point[3]);

typedef struct {
    size_t struct_size;
    bool found; /* false: the pixel shows nothing, and the other fields are 0 */
    int64_t channel;
    int64_t voxel[3];
    double point[3]; /* in the world */
    double value;    /* of the voxel, as the source holds it; the ray's while filters still load */
} spim_pick;

/* The voxel that column u of row v shows: on the nearest surface, or else in the channel that is
 * brightest there. For the modes that add samples up, it is the ray's maximum. Pass the scene and
 * the `params` of the frame, so that nothing is loaded anew. The caller sets `pick->struct_size`.
 */
SPIM_API spim_status spim_renderer_pick(spim_renderer *renderer, const spim_scene *scene,
                                        const spim_render_params *params, int u, int v,
                                        spim_pick *pick, spim_error *err);

typedef struct {
    size_t struct_size;
    spim_progress_fn progress;
    void *progress_user;
    int64_t channel;  /* counted across all inputs */
    double low, high; /* the outer edges of the bins; values beyond are left out */
} spim_histogram_params;
#define SPIM_HISTOGRAM_PARAMS(...) SPIM_PARAMS(spim_histogram_params, __VA_ARGS__)

/* Counts a channel's voxels within the crop, at the scene's time, into equal bins. Of a large
 * volume it takes a few million voxels, from boxes spread through it. */
SPIM_API spim_status spim_renderer_histogram(spim_renderer *renderer, const spim_scene *scene,
                                             const spim_histogram_params *params, uint64_t *counts,
                                             size_t bins, spim_error *err);

#endif
