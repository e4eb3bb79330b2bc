/* BigDataViewer: an XML file that describes views, and an HDF5, N5 or Zarr container that holds
 * them. */
#ifndef SPIM_FORMATS_BDV_H
#define SPIM_FORMATS_BDV_H

#include "formats/common/xml.h"
#include "formats/tree/tree.h"

enum {
    SPIM_BDV_MOST_SETUPS = 1 << 15,
    SPIM_BDV_MOST_TIMES = 1 << 17,
    SPIM_BDV_MOST_VOLUMES = 1 << 20,
    SPIM_BDV_MOST_BINNING = 16
};

/* One channel of one tile, angle and illumination. */
typedef struct {
    int id, channel, series;
    uint64_t view; /* a hash of all its attributes but the channel */
    char name[128];
    double size[3], voxel_size[3], unit_um; /* 0: not stated */
} spim_bdv_setup;

typedef struct {
    int setup, time; /* ids */
    bool is_missing;
    spim_affine world_from_index; /* a voxel's centre lies on its whole index */
} spim_bdv_view;

typedef struct {
    spim_tree *tree;
    spim_bdv_setup *setups;
    spim_bdv_view *views; /* sorted */
    int *times;
    int64_t setup_count, setup_capacity, view_count, view_capacity, time_count, time_capacity;
    int series_count;
    /* Only for Zarr: the path of each volume's OME-Zarr image, under "SETUP TIME"; and of one of
     * each setup's, under "SETUP". */
    json_t *images;
} spim_bdv;

typedef struct {
    const spim_bdv *bdv;
    const spim_bdv_setup *finest; /* whose grid all channels are read on */
    int64_t channels;
    spim_level level; /* that is read */
    struct {
        const spim_bdv_setup *setup;
        int level;      /* of its own pyramid */
        spim_vec steps; /* of the source's voxels, in those of that level */
    } at[];
} spim_bdv_series;

/* The sides of a setup's voxels, in those of the finest. */
spim_vec spim_bdv_binning(const spim_bdv_series *self, const spim_bdv_setup *setup);
/* Gives a source of that series the placements of its finest level. */
spim_status spim_bdv_place(const spim_bdv_series *self, spim_source *source, spim_error *err);

/* Fills in all but the tree, and names the container, for the caller to free. */
spim_status spim_bdv_read_xml(const char *path, spim_bdv *bdv, char **container,
                              spim_tree_starter *start, spim_error *err);
/* The same for a document, wherever its images are. */
spim_status spim_bdv_read_document(const spim_xml *root, const char *path, spim_bdv *bdv,
                                   spim_error *err);
/* Sorts the time points by their ids, and keeps each once. */
void spim_bdv_order_times(spim_bdv *bdv);
/* NULL if the XML says nothing of it. */
const spim_bdv_view *spim_bdv_find_view(const spim_bdv *bdv, int setup, int time);

/* layout.c: where the containers keep things. */
bool spim_bdv_is_layout(spim_tree *tree);
spim_key spim_bdv_volume_path(const spim_bdv *bdv, int setup, int time, int level);
spim_status spim_bdv_volume(const spim_bdv *bdv, int setup, int time, int level, spim_chunked **out,
                            spim_error *err);
/* Sets the factors of a setup's levels. */
spim_status spim_bdv_read_levels(const spim_bdv *bdv, int setup, spim_level *levels, int *count,
                                 spim_error *err);
/* The setups and time points of a container that has no XML. */
spim_status spim_bdv_read_container(spim_bdv *bdv, spim_error *err);

/* Takes the tree, and makes the input a BigDataViewer one. */
spim_status spim_bdv_open_container(spim_tree *tree, const spim_open_request *request,
                                    spim_source **out, spim_error *err);

#endif
