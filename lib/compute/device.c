#include "compute/device.h"

#include <stdlib.h>

#include "compute/kernel_cache.h"
#include "compute/memory.h"
#include "compute/program.h"
#include "os/driver_guard.h"
#include "os/system.h"

void spim_device_report(spim_device *device, cl_int code, const char *action, spim_error *err)
{
    spim_status status = spim_cl_status(code);
    if (status == SPIM_ERR_MEMORY) device->refusals++;
    /* A watchdog's reset also shows as CL_OUT_OF_RESOURCES, and leaves the queue dead. */
    if (status == SPIM_ERR_DEVICE || code == CL_OUT_OF_RESOURCES) device->failed = true;
    spim_error_set(err, status, "device '%s' cannot %s: %s; try %s", device->facts.name, action,
                   spim_cl_phrase(code).text,
                   status == SPIM_ERR_MEMORY ? "a smaller --device-memory" : "another --device");
}

/* The driver, the display and the rest of the process need some memory too. */
static uint64_t budget_of(const spim_device_facts *facts, uint64_t memory_cap)
{
    uint64_t budget = facts->memory_bytes / 10 * 9;
    if (facts->shares_host_memory) {
        uint64_t available = spim_os_free_memory();
        uint64_t spared = spim_size_min(available / 2, available / 10 + 400 * SPIM_MIB);
        budget = spim_size_min(budget, available - spared);
    }
    return memory_cap ? spim_size_min(budget, memory_cap) : budget;
}

spim_status spim_device_open(const spim_device_facts *facts, const spim_logger *logger,
                             uint64_t memory_cap, spim_device **out, spim_error *err)
{
    *out = NULL;
    spim_device *device = calloc(1, sizeof *device);
    if (!device) return spim_fail_memory(err, "a device");
    device->facts = *facts;
    device->logger = *logger;
    device->holders = 1;
    device->budget = budget_of(facts, memory_cap);
    spim_lock_init(&device->lock);

    spim_kernel_cache_enter(facts->platform, &device->in_cache);

    cl_int code;
    spim_driver_guard guard;
    spim_driver_enter(&guard, "");
    device->context = clCreateContext(NULL, 1, &facts->id, NULL, NULL, &code);
    if (!code)
        device->queue =
            clCreateCommandQueue(device->context, facts->id, CL_QUEUE_PROFILING_ENABLE, &code);
    spim_driver_leave(&guard);

    spim_status status = spim_device_result(device, code, "be opened", err);
    if (status)
        spim_device_release(device);
    else
        *out = device;
    return status;
}

spim_device *spim_device_hold(spim_device *device)
{
    device->holders++;
    return device;
}

void spim_device_release(spim_device *device)
{
    if (!device || --device->holders > 0) return;
    spim_claim_drop(&device->in_cache);
    spim_host_blocks_drop(device);
    if (device->queue) clFinish(device->queue);

    spim_driver_guard guard;
    spim_driver_enter(&guard, "");
    spim_programs_drop(device);
    if (device->queue) clReleaseCommandQueue(device->queue);
    if (device->context) clReleaseContext(device->context);
    spim_driver_leave(&guard);

    spim_lock_destroy(&device->lock);
    free(device);
}
