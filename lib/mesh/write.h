/* Meshes as PLY, STL, OBJ and binary glTF. */
#ifndef SPIM_MESH_WRITE_H
#define SPIM_MESH_WRITE_H

#include "base/text.h"
#include "mesh/mesh.h"

/* Refuses a name whose ending is that of no such format. */
spim_status spim_mesh_check_ending(const char *path, spim_error *err);

/* What tells a surface from the mesh's others: its label, its channel, or "CHANNEL_LABEL". */
spim_phrase spim_surface_name(const spim_mesh *mesh, const spim_surface *surface);

/* Writes `count` surfaces, from the `first` on. */
spim_status spim_mesh_write(const spim_mesh *mesh, int64_t first, int64_t count, const char *path,
                            spim_progress progress, spim_error *err);

#endif
