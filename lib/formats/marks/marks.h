/* Marks: places in a specimen and the links between them, as points, tracks and traces give them.
 */
#ifndef SPIM_FORMATS_MARKS_H
#define SPIM_FORMATS_MARKS_H

#include <stdatomic.h>

#include "base/log.h"
#include "base/text.h"
#include "math/geometry.h"
#include "spimray/embed.h"

enum { SPIM_MAX_MARKS = 100000000, SPIM_ANY_TIME = -1, SPIM_NO_GROUP = -1 };

typedef enum { SPIM_POINTS, SPIM_TRACKS, SPIM_TRACES, SPIM_MARK_KINDS } spim_mark_kind;

typedef struct {
    float at[3];
    float radius;  /* of a trace's node */
    float value;   /* what it is coloured by; NaN if it has none */
    int32_t time;  /* or SPIM_ANY_TIME */
    int32_t group; /* its track or tree, counted from 0; or SPIM_NO_GROUP */
} spim_mark;

/* In a track, it runs forwards in time. */
typedef struct {
    int32_t from, to;
} spim_link;

/* They never change once they are read. */
typedef struct {
    atomic_int holders;
    spim_mark *at;
    spim_link *links;
    int64_t count, capacity, link_count, link_capacity;
    int32_t group_count;
    int32_t last_time;  /* SPIM_ANY_TIME if they have no times */
    int32_t time_count; /* how many time points they span; at least 1 */

    /* Other programs count along the axes of the image's file, from the centre of voxel 0. */
    bool is_in_file;
    bool is_in_voxels; /* and not in µm */
    bool has_z;
    spim_vec stated_sides; /* of the image's voxels, if the marks' file knows them; else 0 */

    bool has_values;
    float range[2];   /* of the values */
    spim_phrase hint; /* without values: which columns there are */
} spim_marks;

typedef struct {
    spim_mark_kind kind;
    const char *path;        /* or, for a table in memory, its name */
    const spim_table *table; /* NULL for a file */
    const char *column;      /* that gives the values, or NULL */
    spim_axes shape;         /* of the image, which says what numbered axes are */
    spim_logger *logger;
    spim_progress progress;
} spim_marks_request;

/* The most that a file seems to hold, or SPIM_MARK_KINDS if that is no marks. */
spim_mark_kind spim_marks_probe(const char *path);
spim_status spim_marks_read(const spim_marks_request *request, spim_marks **out, spim_error *err);
/* Both accept NULL. */
spim_marks *spim_marks_hold(spim_marks *marks);
void spim_marks_release(spim_marks *marks);

#endif
