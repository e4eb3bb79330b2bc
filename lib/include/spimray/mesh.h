/* Meshes: the iso-surfaces or the labels of a scene, as triangles. */
#ifndef SPIMRAY_MESH_H
#define SPIMRAY_MESH_H

#include "scene.h"

typedef struct spim_mesh spim_mesh;

/* One closed surface, which may have several parts. Owned by the mesh; new fields go last. */
typedef struct {
    int64_t channel; /* counted across all inputs; -1 for the option "labels" */
    int64_t label;   /* 0 for an iso-surface */
    double iso;      /* NaN for a label */
    int64_t vertices, triangles;
} spim_surface;

typedef struct {
    size_t struct_size;
    spim_progress_fn progress;
    void *progress_user;
} spim_mesh_params;
#define SPIM_MESH_PARAMS(...) SPIM_PARAMS(spim_mesh_params, __VA_ARGS__)

/* A surface for each of the scene's "labels", or without that option for each channel on show: at
 * its level "iso", or else around each of its labels, or else at the level that the mode iso would
 * take. It goes by the scene's time, filters, deskew and cuts, at full resolution, and fails if
 * there is no surface. A large mesh waits in a temporary file, and not in memory. */
SPIM_API spim_status spim_mesh_create(spim_context *ctx, const spim_scene *scene,
                                      const spim_mesh_params *params, spim_mesh **out,
                                      spim_error *err);
SPIM_API void spim_mesh_destroy(spim_mesh *mesh);

/* In order of channel and label. NULL past the last. */
SPIM_API const spim_surface *spim_mesh_at(const spim_mesh *mesh, int64_t index);
/* Stores x, y, z of each vertex of a surface, in the scene's µm, and three of its vertices for each
 * triangle, counter-clockwise as seen from outside. */
SPIM_API spim_status spim_mesh_read(const spim_mesh *mesh, int64_t index, float *vertices,
                                    uint32_t *triangles, spim_error *err);

/* Makes the same mesh, and writes it as .ply, .stl, .obj or .glb. With "{label}" in the path, each
 * surface gets a file. It replaces only a mesh. */
SPIM_API spim_status spim_mesh_to_file(spim_context *ctx, const spim_scene *scene, const char *path,
                                       const spim_mesh_params *params, spim_error *err);

#endif
