/* An open device: its queue, its compiled kernels and the ledger of its memory. */
#ifndef SPIM_COMPUTE_DEVICE_H
#define SPIM_COMPUTE_DEVICE_H

#include <stdatomic.h>

#include "compute/inventory.h"
#include "os/claim.h"
#include "os/thread.h"

typedef enum { SPIM_FORM_BUFFER, SPIM_FORM_IMAGE } spim_form;

/* Host memory that the device copies to and from at full speed. */
typedef struct {
    void *data;
    uint64_t bytes;
    cl_mem pinned; /* NULL if it is ordinary memory */
} spim_host_block;

typedef struct {
    spim_device_facts facts;
    spim_logger logger;
    cl_context context;
    cl_command_queue queue;
    spim_claim in_cache;
    spim_form form; /* in which volumes are stored and sampled */
    atomic_int holders;
    atomic_bool failed;   /* the context opens a fresh device for the next job */
    atomic_uint refusals; /* counts allocations that the ledger or the driver turned down */

    spim_lock lock; /* for everything below, and from setting a kernel's arguments to its launch */
    struct spim_program *programs;
    uint64_t budget, used, peak;
    uint64_t reserve, used_of_reserve; /* see spim_memory_reserve */
    spim_host_block spare_blocks[8];
    struct spim_memory *tile_cache; /* the longest unused first */
    uint64_t cached_bytes;          /* its part of `used` */
} spim_device;

/* Does not run the self-check. `memory_cap` 0 means none. */
spim_status spim_device_open(const spim_device_facts *facts, const spim_logger *logger,
                             uint64_t memory_cap, spim_device **out, spim_error *err);
spim_device *spim_device_hold(spim_device *device);
void spim_device_release(spim_device *device);

/* How many rays or pixels a work item takes, when it reads buffers. */
static inline int spim_device_lanes(const spim_device *device)
{
    return device->facts.type == SPIM_DEVICE_CPU ? 8 : 1;
}

static inline const char *spim_form_name(spim_form form)
{
    return form == SPIM_FORM_IMAGE ? "image" : "buffer";
}

void spim_device_report(spim_device *device, cl_int code, const char *action, spim_error *err);

/* Turns the result of an OpenCL call into a status. `action` completes "cannot ...". */
static inline spim_status spim_device_result(spim_device *device, cl_int code, const char *action,
                                             spim_error *err)
{
    if (code != CL_SUCCESS) spim_device_report(device, code, action, err);
    return spim_cl_status(code);
}

#endif
