/* Building a step's nodes. A failure sticks, and makes further nodes stand for their input, so only
 * the end needs a check. */
#ifndef SPIM_FILTER_BUILD_H
#define SPIM_FILTER_BUILD_H

#include "filter/step.h"
#include "filter/work.h"

enum { SPIM_MAX_OPERANDS = 2 };

/* What a step has made, and must free. Starts zeroed. */
typedef struct {
    spim_node *newest_node;
    struct spim_allocation *allocations;
    spim_source *operands[SPIM_MAX_OPERANDS];
    const spim_setting *operand_settings[SPIM_MAX_OPERANDS]; /* that name them */
} spim_parts;

struct spim_build {
    spim_context *ctx;
    const spim_step *step;
    const spim_filter_params *params;
    const spim_names *foreign_paths; /* as in spim_step_context */
    const spim_source *source;       /* the step's input */
    const char *title;
    spim_parts *parts;
    bool follows; /* it repeats a geometry step of other data, to keep the two aligned */
    /* Of a voxel, and whether they are in µm. A geometry step changes them to its result's. */
    double sides[3];
    bool in_um[3];
    /* What it makes of the voxels' coordinates. A result that is turned or mirrored lies upright
     * from `corner` on, in voxels of the input. */
    spim_affine input_from_output;
    spim_vec corner;
    bool cuts;                  /* the result is only a part of the input */
    bool keeps_scale;           /* starts as the row has it */
    bool has_patches;           /* the input is not marked as labels, but looks like them */
    spim_deskew scan;           /* as in spim_step_context */
    int64_t halo[3];            /* a step sets this if it is so wide that boxes should be large */
    const spim_parts *followed; /* of the step that it follows, or NULL */
    spim_source *const *inputs; /* as in spim_step_context */
    int input_count;
    spim_status status;
    spim_error *err;
};

#define spim_build_fail(build, ...)                      \
    ((build)->status = (build)->status ? (build)->status \
                                       : spim_fail((build)->err, SPIM_ERR_ARGUMENT, __VA_ARGS__))

/* Zeroed memory that lives as long as the step; NULL after a failure. */
void *spim_build_allocate(spim_build *build, uint64_t bytes);
/* Takes what the nodes have kept out of a device's tile cache. That must come before they are
 * cleared. */
void spim_parts_leave(const spim_parts *parts, spim_device *device);
void spim_parts_clear(spim_parts *parts);

void spim_build_check_size(spim_build *build, const int64_t size[3]);
/* Copies the node and its state. A type that is left out is that of `like`, and so is a size,
 * which brings its padding along. */
spim_node *spim_node_add(spim_build *build, spim_node *like, spim_node node, const void *state,
                         size_t state_bytes);

/* A key's three numbers in voxels. `neutral` stands in for those that are left out, and for z in a
 * single plane. */
void spim_build_triple(spim_build *build, const spim_node *input, const char *key, double neutral,
                       double values[3]);

/* The keys `mode` and `cval`. */
extern const spim_filter_key spim_mode_key, spim_cval_key;
spim_border spim_build_border(spim_build *build);

/* The source that a key names with "@". It lives as long as the step; NULL after a failure. */
spim_source *spim_build_operand(spim_build *build, const char *key);

/* Reads a source. Its one channel or time point, if it has no more, serves for all. */
spim_node *spim_node_reading(spim_build *build, const spim_source *source, spim_content content);
/* Reads the image that a key names, which has the input's size or is one plane for all. NULL after
 * a failure. */
spim_node *spim_node_beside(spim_build *build, const char *key, const spim_node *input);
/* From such a node, for a box of the input. */
spim_tile spim_pull_beside(spim_run *run, const spim_node *node, spim_box box);
/* `result` pulls from `input` more than once, up to `reach` beyond a box; this computes that once.
 */
spim_node *spim_node_sharing(spim_build *build, spim_node *input, const int64_t reach[3],
                             spim_node *result);

/* operation.c */

typedef struct {
    int operation; /* VOXEL_... */
    double first, second;
} spim_operation;

/* Fills `out`; `b` may be zeroed. */
void spim_tile_operate(spim_run *run, spim_operation operation, spim_tile a, spim_tile b,
                       spim_tile out);
/* `b` may be NULL, or one plane for all. */
spim_node *spim_node_operate(spim_build *build, spim_operation operation, spim_node *a,
                             spim_node *b, spim_dtype dtype);
/* For an operation after which a mask is still a mask, and labels are labels. */
spim_node *spim_node_keeping_content(spim_build *build, spim_operation operation, spim_node *input,
                                     spim_dtype dtype);
/* a + factor * b in their real type; b alone if `a` is NULL. */
spim_node *spim_node_plus(spim_build *build, spim_node *a, double factor, spim_node *b);
/* `input` itself if it has that type. */
spim_node *spim_node_cast(spim_build *build, spim_node *input, spim_dtype dtype);
/* The same, but labels that the type would merge make the run fail. */
spim_node *spim_node_cast_keeping_labels(spim_build *build, spim_node *input, spim_dtype dtype);
/* In its real type. */
spim_node *spim_node_real(spim_build *build, spim_node *input);
/* What a filter that computes starts from: `input`, unless it is wide and the device has no
 * doubles. Then it is rounded, with a warning. */
spim_node *spim_node_computable(spim_build *build, spim_node *input);
/* Applies the operation with the two numbers that `study` finds. */
spim_node *spim_node_studying(spim_build *build, spim_node *input, spim_operation operation,
                              spim_dtype dtype,
                              void (*study)(spim_run *, const spim_node *, spim_facts *));

/* smoothing.c */

enum { SPIM_LARGEST_SIGMA = 1000 };

spim_node *spim_node_gaussian(spim_build *build, spim_node *input, const double sigma[3],
                              spim_border border);

#endif
