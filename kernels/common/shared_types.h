/* The headers in this folder are read by both C and OpenCL C, so the two cannot disagree about
 * a struct. Members go in order of falling alignment. */
#ifndef SPIM_KERNELS_SHARED_TYPES_H
#define SPIM_KERNELS_SHARED_TYPES_H

#ifdef __OPENCL_VERSION__
#define SHARED(type) type
#else
#include <CL/cl_platform.h>
#define SHARED(type) cl_##type
#endif

#endif
