/* The machine's OpenCL devices and their limits, before any is opened. */
#ifndef SPIM_COMPUTE_INVENTORY_H
#define SPIM_COMPUTE_INVENTORY_H

#include "base/log.h"
#include "compute/opencl.h"
#include "spimray/context.h"

typedef struct {
    cl_device_id id;
    int index;
    spim_device_type type;
    char name[256], platform[128], driver[128];
    int compute_units;
    uint64_t memory_bytes, max_alloc_bytes, local_bytes;
    int64_t max_image_size[3]; /* 0 without images */
    bool shares_host_memory, has_doubles;
    double merit; /* higher is likely faster */
} spim_device_facts;

enum { SPIM_MAX_DEVICES = 64 };

typedef struct {
    spim_device_facts devices[SPIM_MAX_DEVICES];
    int count;
} spim_inventory;

/* Fails, naming what to install, if there is no device. The caller frees *out. */
spim_status spim_inventory_take(spim_logger *logger, spim_inventory **out, spim_error *err);

#endif
