/* Zarr, N5 and HDF5 are all trees of groups and chunked arrays with attributes. The layouts that
 * microscopy puts on top are written once, against this. */
#ifndef SPIM_FORMATS_TREE_H
#define SPIM_FORMATS_TREE_H

#include "formats/common/chunked.h"

typedef enum { SPIM_NODE_NONE, SPIM_NODE_GROUP, SPIM_NODE_ARRAY } spim_node_kind;

typedef struct spim_tree spim_tree;

/* A path has no separator at its ends, and the root's is "". Any thread may call these. */
typedef struct {
    /* `attributes` may be NULL. Otherwise the caller releases it; it is NULL if there are none. */
    spim_status (*node)(spim_tree *tree, const char *path, spim_node_kind *kind,
                        json_t **attributes, spim_error *err);
    /* The names may include some that are no nodes. */
    spim_status (*list)(spim_tree *tree, const char *group, spim_names *names, spim_error *err);
    /* Leaves *out NULL if there is no such array. One that it sets is the caller's in any case. */
    spim_status (*array)(spim_tree *tree, const char *path, spim_key name, spim_chunked **out,
                         spim_error *err);
    void (*close)(spim_tree *tree);
} spim_tree_ops;

struct spim_tree {
    const spim_tree_ops *ops;
    const char *format;
    char *path;
    spim_cache *cache;
    spim_store *store; /* Zarr and N5 */
    int64_t handle;    /* HDF5's file, or Zarr's version */
};

/* These take a tree that has its path and cache. */
typedef spim_status (*spim_tree_starter)(spim_tree *tree, spim_interrupt interrupt,
                                         spim_error *err);
spim_status spim_zarr_start(spim_tree *tree, spim_interrupt interrupt, spim_error *err);
spim_status spim_n5_start(spim_tree *tree, spim_interrupt interrupt, spim_error *err);
spim_status spim_hdf5_start(spim_tree *tree, spim_interrupt interrupt, spim_error *err);
bool spim_hdf5_probe(const char head[SPIM_PROBE_BYTES]);
/* A dataset that is one text, or its bytes, for the caller to free; NULL for anything else. */
spim_status spim_hdf5_text(spim_tree *tree, const char *path, char **out, spim_error *err);

spim_status spim_tree_open(spim_tree_starter start, const char *path, spim_cache *cache,
                           spim_interrupt interrupt, spim_tree **out, spim_error *err);
void spim_tree_close(spim_tree *tree);

spim_status spim_tree_has(spim_tree *tree, const char *path, bool *found, spim_error *err);
/* Whether so many nodes may be looked for while an input opens. If not, one that is missing is an
 * error when it is read. */
bool spim_tree_may_look_for(const spim_tree *tree, int64_t count);
spim_status spim_tree_attributes(spim_tree *tree, const char *path, json_t **out, spim_error *err);
/* An array of a type that is supported. It must be closed before the tree. */
spim_status spim_tree_array(spim_tree *tree, const char *path, spim_chunked **out, spim_error *err);
/* The same for one volume, whose dimensions are taken as z, y, x. */
spim_status spim_tree_volume(spim_tree *tree, const char *path, spim_chunked **out,
                             spim_error *err);

/* For the trees that lie in a store. */
spim_status spim_tree_list_store(spim_tree *tree, const char *group, spim_names *names,
                                 spim_error *err);

/* Sets the letters from a list of names, or of objects with a "name". */
void spim_letters_from_names(const json_t *names, bool fastest_first, int rank, char *letters);

#endif
