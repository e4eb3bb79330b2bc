/* One image in a tree: an array, or a group that holds a pyramid of them. */
#ifndef SPIM_FORMATS_TREE_IMAGE_H
#define SPIM_FORMATS_TREE_IMAGE_H

#include "formats/tree/tree.h"

/* All lists run along the arrays' dimensions. */
typedef struct {
    spim_key path;
    double scale[SPIM_MAX_RANK];       /* 0: not stated */
    double translation[SPIM_MAX_RANK]; /* of the first voxel's centre */
} spim_tree_level;

typedef struct {
    const char *format;
    int count;
    spim_tree_level levels[SPIM_MAX_LEVELS];
    char letters[SPIM_MAX_RANK + 1];
    double unit[SPIM_MAX_RANK]; /* in micrometres or seconds; 0 for none */
    bool has_position, keeps_maxima;
    bool has_unread_step;     /* a coordinate transformation that is no list of scales or shifts */
    const json_t *attributes; /* of an OME-Zarr image, else NULL; borrowed */
} spim_tree_image;

/* `first` is the first series; it may be `image` itself. */
spim_status spim_tree_image_open(spim_tree *tree, const spim_tree_image *image,
                                 const spim_tree_image *first, const spim_open_request *request,
                                 spim_source **out, spim_error *err);

/* annotations.c: what programs note on a bare array, or on a group of levels s0, s1 and so on. */
spim_status spim_bare_image_read(spim_tree *tree, const char *path, spim_node_kind kind,
                                 const json_t *attributes, spim_tree_image *image, spim_error *err);

/* The same for an image that has its levels. `noted` is what its group says of the finest. */
spim_status spim_bare_image_annotate(spim_tree *tree, const json_t *noted, spim_tree_image *image,
                                     spim_error *err);

/* ome_zarr.c. These take a group's attributes. */
bool spim_ome_zarr_is_image(const json_t *attributes);
spim_status spim_ome_zarr_read(const spim_tree *tree, const char *path, const json_t *attributes,
                               spim_tree_image *image, spim_error *err);
/* Channels, and the record, for a source that is still level 0. `finest` is that level's shape. */
spim_status spim_ome_zarr_annotate(const json_t *attributes, spim_axes finest, spim_source *source,
                                   spim_error *err);
/* Version 0.5 has its metadata one level down. */
json_t *spim_ome_zarr_member(const json_t *attributes, const char *key);
/* Adds the images of a plate, a well or a converted file; none if the group is none of these. */
spim_status spim_ome_zarr_list_series(spim_tree *tree, const char *path, const json_t *attributes,
                                      spim_names *images, spim_error *err);

/* formats.c: the tree and the group of a source that was opened as "ome-zarr". Both are borrowed.
 */
spim_tree *spim_ome_zarr_home(const spim_source *source, const char **group);

/* imaris.c */
#define SPIM_IMARIS_MARK "DataSet/ResolutionLevel 0"
spim_status spim_imaris_open(spim_tree *tree, const spim_open_request *request, spim_source **out,
                             spim_error *err);

#endif
