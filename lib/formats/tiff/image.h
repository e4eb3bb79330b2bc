/* An image in TIFF files: which page is which plane, and what the metadata says of it. Each flavour
 * of TIFF describes one, and stack.c makes it a source. */
#ifndef SPIM_FORMATS_TIFF_IMAGE_H
#define SPIM_FORMATS_TIFF_IMAGE_H

#include <jansson.h>

#include "formats/common/dims.h"
#include "formats/common/missing.h"
#include "formats/common/xml.h"
#include "formats/tiff/file.h"
#include "source/stamps.h"

typedef struct {
    spim_tiff_file *file;
    uint64_t page; /* its index, or the offset of its directory */
    int32_t sample, t, c, z;
} spim_tiff_plane;

/* Starts zeroed. */
typedef struct {
    /* t, c and z are what the metadata promises, and x and y are unset. So is the type, except for
     * ImageJ's int16, which is stored as uint16 with 32768 added. */
    spim_source_info info;
    spim_tiff_plane *planes;
    spim_channel *channels; /* an empty name or colour is not stated */
    int64_t count, capacity, channel_count, channel_capacity;
    bool pages_are_offsets, spans_files, z_step_is_assumed;
    bool is_split; /* its pages may run on in the next file of a folder */
    spim_vec proportions;
    /* Of voxel 0's outer corner: in µm, or as ImageJ has it, in voxels. */
    enum { SPIM_NO_ORIGIN, SPIM_ORIGIN_IN_UM, SPIM_ORIGIN_IN_VOXELS } origin_kind;
    spim_vec origin;
    bool shares_zero;     /* with the other images of its OME-XML, */
    spim_vec series_zero; /* which is the origin of the first */
    spim_stated_skew skew;
    spim_stamps stamps;
    json_t *record;
    const char *gap_remark; /* for the warning of missing planes, or NULL; borrowed */
} spim_tiff_image;

void spim_tiff_image_clear(spim_tiff_image *image);
/* A plane outside the promised shape is left out. */
spim_status spim_tiff_image_add(spim_tiff_image *image, spim_tiff_plane plane, spim_error *err);
/* Sets the shape, and adds the samples of the pages of one kind, less the first `skipped` of them.
 * They run through `order`, in which a letter may stand twice. */
spim_status spim_tiff_image_fill(spim_tiff_image *image, spim_tiff_file *file, int kind,
                                 const spim_dims *order, int64_t skipped, spim_error *err);

/* `name` may be NULL, and `rgb` negative, for none. */
spim_status spim_tiff_image_channel(spim_tiff_image *image, int64_t channel, const char *name,
                                    int64_t rgb, spim_error *err);
spim_status spim_tiff_image_window(spim_tiff_image *image, int64_t channel, double low, double high,
                                   spim_error *err);
int64_t spim_tiff_count_pages(const spim_tiff_file *file, int kind);

/* The files of one input, and the metadata that its series share. */
typedef struct {
    spim_shared_input *input;
    spim_tiff_file **files;
    int64_t count, capacity, pages_scanned;
    json_t *indices; /* into `files`, by path */

    spim_xml *ome;
    char *ome_path; /* of the file that holds it */
    struct spim_micromanager *micromanager;
    /* The files through which the pages of the one in hand run on, if any do; borrowed. */
    const spim_names *run;
    bool is_surveying; /* a file that is split need only say so */
} spim_tiff_set;

/* NULL if memory runs out. */
spim_tiff_set *spim_tiff_set_create(spim_shared_input *input);
void spim_tiff_set_destroy(spim_tiff_set *set);
/* The input's set, which is made at the first call. */
spim_status spim_tiff_set_of(spim_shared_input *input, spim_tiff_set **out, spim_error *err);
spim_status spim_tiff_set_file(spim_tiff_set *set, const char *path, spim_tiff_file **out,
                               spim_error *err);
/* Scans a file unless the set has many pages listed already: it is then left for its first read. */
spim_status spim_tiff_set_scan(spim_tiff_set *set, spim_tiff_file *file, bool insist,
                               spim_error *err);

/* What a flavour gets to see. */
typedef struct {
    const spim_open_request *request;
    spim_tiff_set *set;
    spim_tiff_file *tiff;
    const spim_file *file;
    const spim_raw_directory *raw; /* the first directory */
    TIFF *first;                   /* the same; NULL if libtiff cannot read it */
} spim_tiff_look;

/* Sets image->info.format if the file is of this flavour. */
typedef spim_status spim_tiff_flavour(const spim_tiff_look *look, spim_tiff_image *image,
                                      spim_error *err);
spim_tiff_flavour spim_describe_micromanager, spim_describe_ome, spim_describe_lsm,
    spim_describe_stk, spim_describe_scanimage, spim_describe_plain;

/* tiff.c: tries the flavours, or with `as_plain` only the last. */
spim_status spim_tiff_describe(spim_tiff_set *set, spim_tiff_file *tiff, bool as_plain,
                               const spim_open_request *request, spim_tiff_image *image,
                               spim_error *err);

/* The record in a file's first description, for the caller to release; NULL without one. */
json_t *spim_tiff_record(spim_tiff_file *tiff);

void spim_micromanager_destroy(struct spim_micromanager *index);

/* cut.c: shortens the image's shape to the part that was finished, and says so. `presence` is the
 * caller's in any case. */
spim_status spim_tiff_image_cut(spim_tiff_image *image, const spim_open_request *request,
                                spim_presence *presence, spim_error *err);
/* stack.c */
/* For a source that has the image's voxel size. */
void spim_tiff_image_place(const spim_tiff_image *image, spim_source *source);
spim_status spim_tiff_stack_open(spim_tiff_image *image, const spim_open_request *request,
                                 spim_source **out, spim_error *err);

#endif
