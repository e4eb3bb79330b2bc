/* The filter table, and a step that was read against its row. */
#ifndef SPIM_FILTER_STEP_H
#define SPIM_FILTER_STEP_H

#include "base/text.h"
#include "filter/spelling.h"
#include "math/deskew.h"
#include "spimray/filter.h"

typedef struct spim_step spim_step;
typedef struct spim_build spim_build;
typedef struct spim_node spim_node;

enum {
    /* `build` works in its input's real type, and the result is then rounded to float32. */
    SPIM_COMPUTES = 1,
    /* The result is in the input's units, so a saved display range still fits. Geometry is taken
       to. */
    SPIM_KEEPS_SCALE = 2,
    /* It finds labels of its own, whatever those of its input were. */
    SPIM_RELABELS = 4,
    /* It averages, unless its `interpolation` or `reduce` is given, or the voxels are labels. */
    SPIM_RESAMPLES = 8,
    /* It speaks of the camera's frames, so it takes each tile of a mosaic before they are fused. */
    SPIM_TAKES_TILES = 16,
    /* It must know how the stage moved, wherever the user says so. */
    SPIM_NEEDS_SCAN = 256,
    /* It moves voxels, and is treated as geometry is, whatever its group. */
    SPIM_MOVES = 1024,
    SPIM_AVERAGES = SPIM_COMPUTES | SPIM_KEEPS_SCALE
};

typedef struct {
    spim_filter_info info;
    /* The nodes that make the step's result from its input's. */
    spim_node *(*build)(spim_build *build, spim_node *input);
    int variant; /* tells apart the rows that share `build` */
    /* Rules that span keys; may be NULL. The message gives the cause alone. */
    spim_status (*check)(const spim_step *step, spim_error *err);
    unsigned traits;
} spim_filter_row;

/* Each family is a file, and ends with a zeroed row. */
extern const spim_filter_row spim_neighbourhood_filters[], spim_generic_filters[],
    spim_smoothing_filters[], spim_kernel_filters[], spim_voxel_filters[], spim_geometry_filters[],
    spim_pooling_filters[], spim_resampling_filters[], spim_correcting_filters[],
    spim_drift_filters[], spim_deconvolving_filters[], spim_segmenting_filters[],
    spim_splitting_filters[];

/* The group of the filters that move voxels, which measuring applies to the intensities too. */
extern const char spim_geometry_group[];
extern const char spim_restoring_group[];

static inline bool spim_filter_moves(const spim_filter_row *row)
{
    return row->info.group == spim_geometry_group || row->traits & SPIM_MOVES;
}

const spim_filter_row *spim_filter_row_at(int index);

/* For writing rows. Every filter takes `channels`. */
extern const spim_filter_key spim_channels_key;
#define SPIM_KEYS(...) ((const spim_filter_key *const[]){__VA_ARGS__, &spim_channels_key, NULL})
#define SPIM_NO_KEYS ((const spim_filter_key *const[]){&spim_channels_key, NULL})
#define SPIM_KEY(...) (&(const spim_filter_key){__VA_ARGS__})
#define SPIM_CHOICES(...)                                     \
    .type = SPIM_KEY_CHOICE, .choices = (const char *const[]) \
    {                                                         \
        __VA_ARGS__, NULL                                     \
    }
#define SPIM_NUMBERS(low, high) .type = SPIM_KEY_NUMBER, .min = (low), .max = (high)
#define SPIM_INTEGERS(low, high) .type = SPIM_KEY_INTEGER, .min = (low), .max = (high)

typedef struct {
    const char *text; /* as given, or the default; NULL if there is neither */
    bool is_given;
    int count;         /* of numbers; a choice's is its index */
    double numbers[3]; /* NaN where a list leaves one out */
    bool in_um[3];
} spim_setting;

struct spim_step {
    const spim_filter_row *row;
    spim_settings words;
    spim_setting settings[SPIM_MAX_KEYS];
};

/* `number` counts a pipeline's steps from 1, for messages; 0 for a step on its own. The step needs
 * clearing after a failure too. */
spim_status spim_step_read(const char *text, int number, spim_step *step, spim_error *err);
void spim_step_clear(spim_step *step);
spim_phrase spim_step_title(const char *name, int number);

/* For the option table: reads each step of a pipeline. */
spim_status spim_steps_check(const spim_value *steps, spim_error *err);

/* An empty setting for a key that the filter lacks. */
const spim_setting *spim_step_setting(const spim_step *step, const char *key);
bool spim_step_holds_code(const spim_step *step);
/* Sets *scan if the text is that of a `deskew` step. */
void spim_step_find_scan(const char *text, spim_deskew *scan);

static inline bool spim_step_has(const spim_step *step, const char *key)
{
    return spim_step_setting(step, key)->is_given;
}

static inline double spim_step_number(const spim_step *step, const char *key)
{
    return spim_step_setting(step, key)->numbers[0];
}

/* Refuses a step that gives both keys. */
spim_status spim_step_either(const spim_step *step, const char *key, const char *other_key,
                             spim_error *err);

#endif
