/* Kernels, built on first use from the sources inside the library. Drivers cache the binaries. */
#ifndef SPIM_COMPUTE_PROGRAM_H
#define SPIM_COMPUTE_PROGRAM_H

#include "compute/device.h"

enum { SPIM_MAX_ARGUMENTS = 40 };

/* Lives as long as its device. */
typedef struct spim_kernel {
    struct spim_kernel *next;
    spim_device *device;
    cl_kernel handle;
    char name[32];
    size_t largest_group;
    bool has_run;
    int arguments;
    char types[SPIM_MAX_ARGUMENTS][32]; /* as declared; empty if the driver does not tell */
} spim_kernel;

/* `defines` holds -D options, and must not hold text from users. A failed build logs the
 * compiler's messages as a warning. */
spim_status spim_kernel_get(spim_device *device, const char *file, const char *defines,
                            const char *name, spim_kernel **out, spim_error *err);

/* The same with a user's code before the file. A mistake in that is SPIM_ERR_ARGUMENT, with the
 * compiler's first error as the message. */
spim_status spim_kernel_get_with(spim_device *device, const char *users_code, const char *file,
                                 const char *defines, const char *name, spim_kernel **out,
                                 spim_error *err);

void spim_programs_drop(spim_device *device);

#endif
