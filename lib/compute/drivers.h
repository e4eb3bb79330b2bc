/* OpenCL drivers that the loader does not list, and what to install where one is missing. Both
 * depend on how spimray was installed. */
#ifndef SPIM_COMPUTE_DRIVERS_H
#define SPIM_COMPUTE_DRIVERS_H

#include "compute/opencl.h"

bool spim_driver_is_pocl(const char *platform);

/* Before the loader starts, and under the drivers' guard. */
void spim_driver_prepare(void);

/* These load a driver, so they need that guard too. NULL if there is none. */
/* Containers get NVIDIA's library, but not the file that tells the loader of it. */
cl_platform_id spim_driver_load_nvidia(void);
/* The PoCL of the environment that spimray was installed in. */
cl_platform_id spim_driver_load_pocl(spim_error *trouble);

spim_status spim_driver_fail_absent(spim_error *err);
/* On the CPU, PoCL runs a linker for each kernel, and ends the process if there is none. */
spim_status spim_driver_check_linker(cl_device_id device, spim_error *err);

#endif
