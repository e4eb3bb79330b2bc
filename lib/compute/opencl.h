/* The OpenCL 1.2 API, for this folder alone, and its error codes as our errors. */
#ifndef SPIM_COMPUTE_OPENCL_H
#define SPIM_COMPUTE_OPENCL_H

#include <CL/cl.h>

#include "base/error.h"
#include "base/text.h"

/* "CL_OUT_OF_RESOURCES (-5)" */
spim_phrase spim_cl_phrase(cl_int code);

/* SPIM_OK for CL_SUCCESS, SPIM_ERR_MEMORY for the codes by which drivers report that an
 * allocation failed, perhaps long after it was made, and SPIM_ERR_DEVICE for the rest. */
static inline spim_status spim_cl_status(cl_int code)
{
    bool memory = code == CL_MEM_OBJECT_ALLOCATION_FAILURE || code == CL_OUT_OF_RESOURCES ||
                  code == CL_OUT_OF_HOST_MEMORY || code == CL_INVALID_BUFFER_SIZE;
    if (code == CL_SUCCESS) return SPIM_OK;
    return memory ? SPIM_ERR_MEMORY : SPIM_ERR_DEVICE;
}

#endif
