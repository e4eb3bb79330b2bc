/* A list of tiles as one input, whose series they are. */
#ifndef SPIM_FORMATS_TILES_H
#define SPIM_FORMATS_TILES_H

#include "base/text.h"
#include "formats/bdv/bdv.h"
#include "formats/format.h"

enum { SPIM_MOST_LISTED_TILES = 1 << 15 };

/* Where a tile's voxels are kept. */
typedef struct {
    const char *path; /* NULL for a tile in memory */
    int series;
    bool is_one_of_many; /* series of that file */
} spim_tile_home;

/* list.c */

typedef struct spim_tile_list spim_tile_list;

/* Makes an empty list the input's state. */
spim_status spim_tile_list_begin(spim_shared_input *input, spim_tile_list **out, spim_error *err);
/* For a name in the list's own file. `series` is -1 if the list names none. `corner` is in voxels
 * of the first tile; with NaN, the tile lies where its file says. */
spim_status spim_tile_list_add_named(spim_tile_list *self, const spim_open_request *request,
                                     const char *name, int series, spim_vec corner,
                                     spim_error *err);
/* If all tiles are one file, they become its series in their order, unless it has only one. That
 * is how Fiji lists the series of a file. */
void spim_tile_list_count_repeats(spim_tile_list *self);
/* For a BigDataViewer XML: its setups, each of whose series is a tile. Otherwise it has none. */
spim_bdv *spim_tile_list_views(spim_tile_list *self);
/* The `open` of a format whose state is a list. */
spim_status spim_tile_list_open(const spim_open_request *request, spim_source **out,
                                spim_error *err);

/* Opens the first series of a list that no file holds. Each tile is one of `sources`, or where
 * that is NULL, one of `paths`. */
spim_status spim_tiles_gather(spim_context *ctx, const spim_names *paths,
                              spim_source *const *sources, const spim_open_params *params,
                              spim_source **out, spim_error *err);
/* Adds the files of a folder or glob, unless their names make them the series of one input. */
spim_status spim_tiles_in_folder(spim_context *ctx, const char *path,
                                 const spim_open_params *params, spim_names *paths,
                                 spim_error *err);

/* Of any series, through any filters. The path lives as long as the source. */
spim_tile_home spim_tile_home_of(const spim_source *tile);
spim_phrase spim_tile_name(const spim_source *tile);

/* bdv_read.c: gives a tile the voxel size, places and names of its setups. */
spim_status spim_tile_place_as_view(const spim_bdv *views, int series, spim_source *tile,
                                    spim_error *err);

/* Writing positions */

typedef struct {
    const spim_source *source; /* as its file has it */
    spim_affine map;           /* of its finest level, where it is found to lie */
    spim_vec shift;            /* to there from where its file has it, in those voxels */
} spim_placed_tile;

typedef struct {
    const spim_placed_tile *tiles;
    int64_t count;
    bool is_in_um;
    spim_logger *logger;
} spim_tile_layout;

/* These give the text of a file at `path`, for the caller to free: Fiji's TileConfiguration.txt,
 * and BigDataViewer's XML. A message gives the cause alone. */
spim_status spim_tile_xml_text(const spim_tile_layout *layout, const char *path, char **text,
                               spim_error *err);
spim_status spim_tile_configuration_text(const spim_tile_layout *layout, const char *path,
                                         char **text, spim_error *err);

#endif
