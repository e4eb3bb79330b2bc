/* An image whose planes are stored one by one, each as one or more tiles. A format lists the tiles,
 * and this makes them a source. */
#ifndef SPIM_FORMATS_MOSAIC_H
#define SPIM_FORMATS_MOSAIC_H

#include "formats/common/stored.h"
#include "formats/format.h"

enum { SPIM_MAX_TILES = 1 << 24 };

/* A rectangle of one channel. It lies in a record, perhaps beside other channels or planes. */
typedef struct {
    uint64_t record;       /* its offset in its file */
    uint64_t record_bytes; /* of its pixels, decoded */
    uint64_t first;        /* the tile's first sample among those */
    int64_t start[2];      /* in pixels of level 0, from any origin */
    int32_t size[2];       /* in its own pixels */
    int32_t shrink;        /* how many pixels of level 0 lie along one of its own */
    int32_t pixel_bytes;
    int64_t row_bytes;
    int32_t t, c, z;
    int32_t layer;    /* the higher lies on top, and among equals the later in the file */
    int32_t file;     /* an index into the paths */
    int32_t encoding; /* the format's own number; 0 for bare pixels */
} spim_tile;

typedef struct {
    uint64_t offset, bytes;
} spim_extent;

typedef struct {
    spim_bytes stored, pixels; /* the latter is to be filled */
    char *spare;               /* as large as the pixels */
} spim_decoding;

/* Any thread may call these. The message of a failure gives the cause alone. */
typedef struct {
    /* Where a record's pixels are. NULL if a record is bare pixels and nothing else. */
    spim_status (*locate)(const spim_file *file, const spim_tile *tile, spim_extent *pixels,
                          spim_error *err);
    spim_status (*decode)(void *user, const spim_tile *tile, spim_decoding job, spim_error *err);
    void *user;
} spim_record_ops;

/* Starts zeroed. What it points to, but for the tiles, must last as long as the input. */
typedef struct {
    /* The shape has the channels, and any time points and planes that the metadata promises. */
    spim_source_info info;
    spim_stored_type type;
    const spim_names *paths;
    spim_record_ops ops;
    bool is_finished;    /* its files are whole, though the acquisition may have been stopped */
    uint64_t file_bytes; /* if not 0, more tiles than this are only claimed */
    spim_tile *tiles;    /* its owner frees them */
    int64_t count, capacity;
} spim_mosaic;

spim_status spim_mosaic_add(spim_mosaic *mosaic, spim_tile tile, spim_error *err);

/* Gives a source all that the metadata says, as for level 0, which spans `pixels` in x and y. */
typedef spim_status spim_mosaic_annotator(const void *user, spim_box pixels, spim_source *source,
                                          spim_error *err);

/* The image is the bounding box of the tiles. What they leave uncovered is padding. */
spim_status spim_mosaic_open(spim_mosaic *mosaic, spim_mosaic_annotator *annotate, const void *user,
                             const spim_open_request *request, spim_source **out, spim_error *err);

#endif
