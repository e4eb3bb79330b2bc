/* The shape of an object, from sums over its voxels. */
#ifndef SPIM_FILTER_SHAPE_H
#define SPIM_FILTER_SHAPE_H

#include "math/geometry.h"

enum { SPIM_CROFTON_LINES = 13 };

/* Crofton's formula: a surface's area follows from how often lines of all directions cross it. */
typedef struct {
    /* From a voxel to the next on its line. The first is (1, 0, 0), and none goes up in z. */
    int64_t steps[SPIM_CROFTON_LINES][3];
    double areas[SPIM_CROFTON_LINES]; /* that each voxel adds whose next one is outside */
} spim_crofton;

spim_crofton spim_crofton_for(const spim_affine *world_from_voxel);

/* Sums over an object's voxels, of their indices and of the products of those. */
typedef struct {
    double count, first[3], second[3][3]; /* of the second, only those with i <= j */
} spim_moments;

/* The variances along the principal axes in the world, largest first, and their unit vectors. */
void spim_principal_axes(const spim_moments *moments, const spim_affine *world_from_voxel,
                         double variances[3], spim_vec directions[3]);

#endif
