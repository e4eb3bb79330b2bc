/* The context: a device, its memory budget, its compiled kernels and the log. */
#ifndef SPIMRAY_CONTEXT_H
#define SPIMRAY_CONTEXT_H

#include "base.h"

typedef struct spim_context spim_context;

typedef struct {
    size_t struct_size;
    /* "gpu", "cpu", an index or part of a name. NULL: $SPIMRAY_DEVICE, else the best GPU that
     * passes the self-check, else the CPU. A device that is named here is never swapped. */
    const char *device;
    uint64_t device_memory; /* bytes; caps all device memory. 0: what the device has */
    spim_log_fn log;
    void *log_user;
    /* Asked, on any thread, while a file opens or a server keeps a read waiting; true cancels the
     * call. It must stay valid for as long as a source that the context has opened. */
    bool (*interrupted)(void *user);
    void *interrupted_user;
} spim_context_params;
#define SPIM_CONTEXT_PARAMS(...) SPIM_PARAMS(spim_context_params, __VA_ARGS__)

/* The device is opened by the first call that needs it, so this works without OpenCL. */
SPIM_API spim_status spim_context_create(const spim_context_params *params, spim_context **out,
                                         spim_error *err);
SPIM_API void spim_context_destroy(spim_context *ctx);

typedef enum { SPIM_DEVICE_CPU, SPIM_DEVICE_GPU } spim_device_type;

/* Owned by the library; new fields go last. */
typedef struct {
    int index;
    spim_device_type type;
    const char *name, *platform, *driver;
    int compute_units;
    uint64_t memory_bytes, max_alloc_bytes;
    int64_t max_image_size[3]; /* voxels; 0 without 3D images */
    const char *sampling;      /* "image" or "buffer"; NULL if the device is unusable */
    const char *problem;       /* why it is unusable; NULL if it is usable */
    bool chosen;               /* whether the context renders on it */
} spim_device_info;

typedef struct spim_device_list spim_device_list;

/* Finds every OpenCL device and runs the self-check on each. Having none is an error. */
SPIM_API spim_status spim_device_list_create(spim_context *ctx, spim_device_list **out,
                                             spim_error *err);
/* NULL past the last device. Valid while the list lives. */
SPIM_API const spim_device_info *spim_device_list_at(const spim_device_list *list, int index);
SPIM_API void spim_device_list_destroy(spim_device_list *list);

/* For a handler of SIGABRT, SIGBUS or exit: a message while an OpenCL driver starts, compiles or
 * loads a kernel, and otherwise NULL. PoCL crashes there if its kernel cache is damaged or its disk
 * full; the next process mends the cache. */
SPIM_API const char *spim_crash_cause(void);

#endif
