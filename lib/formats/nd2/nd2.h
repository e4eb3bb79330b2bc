/* Nikon ND2: a file of named chunks, one for each frame and some with metadata. */
#ifndef SPIM_FORMATS_ND2_H
#define SPIM_FORMATS_ND2_H

#include <jansson.h>

#include "formats/common/fields.h"
#include "formats/mosaic/mosaic.h"

#define SPIM_ND2_MAGIC "\xDA\xCE\xBE\x0A"

/* The chunks of metadata that are used. */
typedef enum {
    ND2_ATTRIBUTES,
    ND2_PICTURE,
    ND2_EXPERIMENT,
    ND2_DISPLAY,
    ND2_TIMES,
    ND2_CHUNKS
} spim_nd2_chunk;

typedef struct {
    uint64_t offset;
    int64_t number;
} spim_nd2_frame;

/* Starts zeroed. */
typedef struct {
    uint64_t chunks[ND2_CHUNKS]; /* their offsets; 0 for one that is absent */
    spim_nd2_frame *frames;      /* in any order; its owner frees them */
    int64_t count, capacity;
} spim_nd2_map;

/* chunks.c */
spim_status spim_nd2_read_map(const spim_file *file, const spim_open_request *request,
                              spim_nd2_map *map, spim_error *err);
spim_status spim_nd2_locate(const spim_file *file, uint64_t chunk, spim_extent *data,
                            spim_error *err);

/* variant.c: a chunk of metadata, binary or XML, as nested objects whose members keep their order.
 * Numbers and truths are reals, and bytes a list of them. NULL if it is damaged. */
json_t *spim_nd2_parse(spim_bytes chunk);

static inline json_t *spim_nd2_first(const json_t *object)
{
    return json_object_iter_value(json_object_iter((json_t *)object));
}

static inline double spim_nd2_number(const json_t *object, const char *key, double absent)
{
    const json_t *value = json_object_get(object, key);
    return json_is_number(value) ? json_number_value(value) : absent;
}

static inline int64_t spim_nd2_count(const json_t *object, const char *key)
{
    return (int64_t)fmin(fmax(spim_nd2_number(object, key, 0), 0), INT32_MAX);
}

/* loops.c: the frames are numbered through nested loops. */
typedef struct {
    int count;
    struct {
        char axis; /* T, Z, P for stage positions, or S for any other; the last two are series */
        int64_t length;
        const json_t *about;
    } loops[SPIM_MAX_RANK]; /* the outermost first */
    int64_t frames;
    double z_step_um, period_s;
} spim_nd2_loops;

typedef struct {
    int64_t t, z, series;
    int64_t position; /* the part of `series` that counts stage positions */
} spim_nd2_place;

/* Without any loop, the `frames` are time points. */
spim_nd2_loops spim_nd2_find_loops(const json_t *experiment, int64_t frames);
spim_nd2_place spim_nd2_place_of(const spim_nd2_loops *loops, int64_t frame);
/* Leaves alone what the loops do not state. */
void spim_nd2_stage_position(const spim_nd2_loops *loops, int64_t position, spim_vec *stage_um);

#endif
