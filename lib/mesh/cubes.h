/* The cases of marching cubes. Corner c of a cube lies at bit a of c along axis a, and bit c of a
 * case says whether that corner is inside. */
#ifndef SPIM_MESH_CUBES_H
#define SPIM_MESH_CUBES_H

#include "base/common.h"

enum { SPIM_CUBE_CASES = 256, SPIM_CUBE_EDGES = 12 };

/* It runs from a corner along an axis. */
typedef struct {
    uint8_t corner, axis;
} spim_cube_edge;

typedef struct {
    int edge_count, triangle_count;
    spim_cube_edge edges[SPIM_CUBE_EDGES];     /* that the surface crosses */
    uint8_t triangles[SPIM_CUBE_EDGES - 2][3]; /* among those; counter-clockwise from outside */
} spim_cube_case;

void spim_cube_cases_derive(spim_cube_case cases[SPIM_CUBE_CASES]);

#endif
