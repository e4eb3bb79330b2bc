/* A face's outline follows from its own four corners, so the two cubes that share it agree, and the
 * surface is closed. Where two inside corners lie across a face, it parts them: voxels are joined
 * by their faces, as the filter `label` has it. */
#include "mesh/cubes.h"

enum { CORNERS = 8, SLOTS = 3 * CORNERS, NONE = -1, ON_A_FACE = 1000 };

/* An edge's slot is its axis times 8, plus its corner. */
static int slot_between(int corner, int other)
{
    return ((corner ^ other) >> 1) * CORNERS + (corner & other);
}

/* Around a face, the outline leads from the edge that enters the inside to the next that leaves. */
static void outline_face(int inside, int axis, int side, int next[SLOTS])
{
    const int u = 1 << (axis + 2 - side) % 3, v = 1 << (axis + 1 + side) % 3, base = side << axis;
    const int around[4] = {base, base | u, base | u | v, base | v}; /* counter-clockwise */
    for (int i = 0; i < 4; i++) {
        int last = (i + 1) % 4;
        if (inside >> around[i] & 1 || !(inside >> around[last] & 1)) continue;
        const int entry = slot_between(around[i], around[last]);
        while (inside >> around[(last + 1) % 4] & 1) last = (last + 1) % 4;
        next[entry] = slot_between(around[last], around[(last + 1) % 4]);
    }
}

/* Its length squared. One that lies on a face might be the neighbour's too, and then four triangles
 * would meet in it. */
static int cost_of_diagonal(spim_cube_edge a, spim_cube_edge b)
{
    int cost = 0;
    for (int axis = 0; axis < 3; axis++) {
        const int from = 2 * (a.corner >> axis & 1) + (a.axis == axis),
                  to = 2 * (b.corner >> axis & 1) + (b.axis == axis);
        cost += from == to && from != 1 ? ON_A_FACE : (from - to) * (from - to);
    }
    return cost;
}

/* Fills the loop of the edges from `first` on with the cheapest fan. */
static void fill_loop(spim_cube_case *self, int first)
{
    const spim_cube_edge *loop = self->edges + first;
    const int count = self->edge_count - first;
    int apex = 0, least = INT32_MAX;
    for (int i = 0; i < count; i++) {
        int cost = 0;
        for (int step = 2; step < count - 1; step++)
            cost += cost_of_diagonal(loop[i], loop[(i + step) % count]);
        if (cost >= least) continue;
        least = cost;
        apex = i;
    }
    for (int step = 1; step < count - 1; step++) {
        uint8_t *triangle = self->triangles[self->triangle_count++];
        for (int i = 0; i < 3; i++)
            triangle[i] = (uint8_t)(first + (apex + (i ? step + i - 1 : 0)) % count);
    }
}

void spim_cube_cases_derive(spim_cube_case cases[SPIM_CUBE_CASES])
{
    for (int inside = 0; inside < SPIM_CUBE_CASES; inside++) {
        spim_cube_case *self = memset(&cases[inside], 0, sizeof *self);
        int next[SLOTS];
        for (int slot = 0; slot < SLOTS; slot++) next[slot] = NONE;
        for (int face = 0; face < 6; face++) outline_face(inside, face / 2, face % 2, next);
        for (int start = 0; start < SLOTS; start++) {
            const int first = self->edge_count;
            for (int slot = start, after; next[slot] != NONE; slot = after) {
                self->edges[self->edge_count++] =
                    (spim_cube_edge){(uint8_t)(slot % CORNERS), (uint8_t)(slot / CORNERS)};
                after = next[slot];
                next[slot] = NONE;
            }
            fill_loop(self, first);
        }
    }
}
