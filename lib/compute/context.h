/* The context's inside, and the choice of its device. */
#ifndef SPIM_COMPUTE_CONTEXT_H
#define SPIM_COMPUTE_CONTEXT_H

#include "compute/device.h"
#include "os/interrupt.h"
#include "spimray/team.h"

struct spim_context {
    atomic_int holders;
    spim_logger logger;
    spim_interrupt interrupt;
    char *wish; /* the device that the user named, or NULL */
    uint64_t memory_cap;
    spim_team team;  /* that it leads; of size 0 if none */
    spim_team peers; /* that it has joined; likewise */

    spim_lock lock; /* for the rest */
    spim_device *device;
    bool has_explained_choice;
};

spim_context *spim_context_hold(spim_context *ctx);

/* Chooses and opens the device at the first call, and again after it has failed. The caller
 * releases *out. */
spim_status spim_context_device(spim_context *ctx, spim_device **out, spim_error *err);

/* Opens one device and finds a sampling form in which it passes the self-check. */
spim_status spim_context_try_device(spim_context *ctx, const spim_device_facts *facts,
                                    spim_device **out, spim_error *err);

/* The indices of the devices that the context may use, best first. */
spim_status spim_context_candidates(const spim_context *ctx, const spim_inventory *inventory,
                                    int order[SPIM_MAX_DEVICES], int *count, spim_error *err);

#endif
