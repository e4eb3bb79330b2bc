/* The option table. Flags, help, scene JSON and docs/options.md all derive from it. */
#ifndef SPIM_SCENE_OPTIONS_H
#define SPIM_SCENE_OPTIONS_H

#include "base/param.h"

enum {
    SPIM_MAX_SHOWN = 1024, /* channels in one picture, and inputs of one scene */
    SPIM_MAX_CLIPS = 256,
    SPIM_MAX_FILTERS = 256,
    SPIM_MAX_PICTURE_SIDE = 65536,
    SPIM_MAX_PICTURE_PIXELS = 1 << 30
};

typedef enum {
    SPIM_OPT_TIME,
    SPIM_OPT_CHANNELS,
    SPIM_OPT_SERIES,
    SPIM_OPT_LEVEL,
    SPIM_OPT_REDUCE,
    SPIM_OPT_EXACT,
    SPIM_OPT_VOXEL_SIZE,
    SPIM_OPT_TRANSLATE,
    SPIM_OPT_PLACEMENT,
    SPIM_OPT_DESKEW,
    SPIM_OPT_INTERPOLATION,
    SPIM_OPT_LABELS,
    SPIM_OPT_FILTER,
    SPIM_OPT_PATTERN,
    SPIM_OPT_INPUT_AXES,
    SPIM_OPT_DATASET,
    SPIM_OPT_RAW,
    SPIM_OPT_VIEW,
    SPIM_OPT_AZIMUTH,
    SPIM_OPT_ELEVATION,
    SPIM_OPT_ROLL,
    SPIM_OPT_CENTER,
    SPIM_OPT_SIZE,
    SPIM_OPT_PIXEL_SIZE,
    SPIM_OPT_ZOOM,
    SPIM_OPT_PERSPECTIVE,
    SPIM_OPT_RAYS,
    SPIM_OPT_MODELVIEW,
    SPIM_OPT_PROJECTION,
    SPIM_OPT_CROP,
    SPIM_OPT_SLAB,
    SPIM_OPT_CLIP,
    SPIM_OPT_MODE,
    SPIM_OPT_WINDOW,
    SPIM_OPT_GAMMA,
    SPIM_OPT_COLOR,
    SPIM_OPT_ATTENUATION,
    SPIM_OPT_OPACITY,
    SPIM_OPT_OPACITY_CURVE,
    SPIM_OPT_LIGHT,
    SPIM_OPT_ISO,
    SPIM_OPT_SMOOTH,
    SPIM_OPT_OCCLUSION,
    SPIM_OPT_SEE_THROUGH,
    SPIM_OPT_LABEL_STYLE,
    SPIM_OPT_LABEL_IDS,
    SPIM_OPT_LABEL_OPACITY,
    SPIM_OPT_BACKGROUND,
    SPIM_OPT_BITS,
    SPIM_OPT_INVERT,
    SPIM_OPT_POINTS,
    SPIM_OPT_TRACKS,
    SPIM_OPT_TAIL,
    SPIM_OPT_SWC,
    SPIM_OPT_POINT_SIZE,
    SPIM_OPT_POINT_COLOR,
    SPIM_OPT_COLOR_BY,
    SPIM_OPT_SUPERSAMPLE,
    SPIM_OPT_PANELS,
    SPIM_OPT_COLUMNS,
    SPIM_OPT_MARGINS,
    SPIM_OPT_SCALE_BAR,
    SPIM_OPT_BOX,
    SPIM_OPT_AXES,
    SPIM_OPT_COLOR_BAR,
    SPIM_OPT_CHANNEL_NAMES,
    SPIM_OPT_TIME_STAMP,
    SPIM_OPT_TIME_INTERVAL,
    SPIM_OPT_TEXT,
    SPIM_OPT_FONT_SIZE,
    SPIM_OPT_COUNT
} spim_option_id;

/* These follow the order of their option's choices. */

typedef enum { SPIM_VIEW_XY, SPIM_VIEW_XZ, SPIM_VIEW_ZY } spim_view_plane;
typedef enum { SPIM_PLACEMENT_SHARED, SPIM_PLACEMENT_SEPARATE } spim_placement_kind;
typedef enum { SPIM_PANELS_NONE, SPIM_PANELS_ORTHO, SPIM_PANELS_CHANNELS } spim_panels;
typedef enum { SPIM_INTERPOLATION_LINEAR, SPIM_INTERPOLATION_NEAREST } spim_interpolation;

extern const spim_param spim_options[SPIM_OPT_COUNT];

/* Fails with a suggestion for a name that is no option. */
spim_status spim_option_lookup(const char *name, spim_option_id *id, spim_error *err);

#endif
