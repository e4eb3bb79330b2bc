/* Arithmetic on single voxels for a device that lacks the doubles which it takes. */
#ifndef SPIM_FILTER_HOST_OPERATION_H
#define SPIM_FILTER_HOST_OPERATION_H

#include "filter/build.h"

/* As spim_tile_operate, for the operations up to VOXEL_EQUAL. */
void spim_tile_operate_on_host(spim_run *run, spim_operation operation, spim_tile a, spim_tile b,
                               spim_tile out);

#endif
