/* Zeiss CZI: a file of segments, most of which are subblocks, each a rectangle of pixels. */
#ifndef SPIM_FORMATS_CZI_H
#define SPIM_FORMATS_CZI_H

#include "formats/common/fields.h"
#include "formats/common/xml.h"
#include "formats/mosaic/mosaic.h"
#include "os/isolation.h"

/* The dimensions from S on tell series apart: scene, view, rotation, illumination, phase, block. */
#define SPIM_CZI_LETTERS "XYZCTMSVRIHB"
enum { CZI_X, CZI_Y, CZI_Z, CZI_C, CZI_T, CZI_M, CZI_S, CZI_V, CZI_R, CZI_I, CZI_DIMENSIONS = 12 };

typedef struct {
    uint64_t offset;
    int32_t file, pixel_type, compression;
    int32_t start[CZI_DIMENSIONS];
    int32_t size[2], stored[2]; /* in pixels of level 0, and in its own */
    int32_t depth, deep;        /* how many planes it holds, and along which dimension */
} spim_czi_subblock;

/* Starts zeroed. */
typedef struct {
    spim_names paths; /* a large acquisition is split over files */
    spim_czi_subblock *subblocks;
    int64_t count, capacity;
    uint64_t bytes; /* of all files */
    bool is_cut;
    spim_xml *document; /* NULL if it is missing or damaged */
    spim_bytes stamps;  /* the attachment TimeStamps, if there is one */
} spim_czi_contents;

/* directory.c */
spim_status spim_czi_load(const spim_open_request *request, spim_czi_contents *contents,
                          spim_error *err);
spim_status spim_czi_locate(const spim_file *file, const spim_tile *tile, spim_extent *pixels,
                            spim_error *err);

/* decode.c and jpeg_xr.c. Colours come out as blue, green, red; only JPEG XR has red first. */
enum { CZI_JPEG_XR = 4, CZI_ZSTD0, CZI_ZSTD1 };
/* `user` is an isolation of spim_czi_undo_jpeg_xr. */
spim_status spim_czi_decode(void *user, const spim_tile *tile, spim_decoding job, spim_error *err);
spim_status spim_czi_decode_jpeg_xr(spim_isolation *decoder, spim_tile tile, spim_decoding job,
                                    spim_error *err);
spim_isolated_fn spim_czi_undo_jpeg_xr;

/* One series, as its metadata is looked up. */
typedef struct {
    const spim_czi_contents *contents;
    spim_logger *logger;
    const spim_czi_subblock *model; /* any of its subblocks */
    int32_t first_time, first_plane;
    /* The first scene, and the pixel in its middle. Its place on the stage fixes all pixels'. */
    int32_t first_scene;
    double middle[2];
    /* The file's channels that it has, rising, and the source's first channel for each. */
    int32_t channels[SPIM_MAX_CHANNELS], firsts[SPIM_MAX_CHANNELS + 1];
    int channel_count;
} spim_czi_series;

/* metadata.c: the voxel size and the promised time points; and all else, given a series. */
void spim_czi_describe(const spim_czi_contents *contents, spim_source_info *info);
spim_mosaic_annotator spim_czi_annotate;
/* Whether it has several views, all at one angle, as the tiles of a Lightsheet Z.1 are. */
bool spim_czi_has_parallel_views(const spim_czi_contents *contents);

#endif
