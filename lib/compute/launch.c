#include "compute/launch.h"

#include <string.h>

#include "compute/kernel_cache.h"
#include "os/driver_guard.h"

static bool type_matches(const char *declared, const char *given)
{
    if (!*declared) return true;
    if (strcmp(given, "*") == 0) return strchr(declared, '*');
    /* Drivers may put a qualifier or "struct" before the name. */
    const char *space = strrchr(declared, ' ');
    return strcmp(space ? space + 1 : declared, given) == 0;
}

static spim_status check_arguments(const spim_kernel *kernel, const spim_arg *args, spim_error *err)
{
    int count = 0;
    while (args[count].type) count++;
    if (count != kernel->arguments || count > SPIM_MAX_ARGUMENTS)
        return spim_fail(err, SPIM_ERR_ARGUMENT, "kernel '%s' takes %d arguments, got %d",
                         kernel->name, kernel->arguments, count);
    for (int i = 0; i < count; i++)
        if (!type_matches(kernel->types[i], args[i].type))
            return spim_fail(err, SPIM_ERR_ARGUMENT, "kernel '%s': argument %d is %s, got %s",
                             kernel->name, i, kernel->types[i],
                             strcmp(args[i].type, "*") == 0 ? "a buffer" : args[i].type);
    return SPIM_OK;
}

static cl_int enqueue(spim_kernel *kernel, spim_range range, const spim_arg *args, cl_event *event)
{
    for (int i = 0; i < kernel->arguments; i++) {
        const void *value = args[i].address ? args[i].address : &args[i].small;
        cl_int code = clSetKernelArg(kernel->handle, (cl_uint)i, args[i].size, value);
        if (code) return code;
    }
    size_t items[3], group[3];
    for (int axis = 0; axis < 3; axis++) {
        int64_t side = spim_max(range.group[axis], 1);
        group[axis] = (size_t)side;
        items[axis] = (size_t)spim_round_up(spim_max(range.items[axis], 1), side);
    }
    bool group_fits = group[0] * group[1] * group[2] <= kernel->largest_group;
    return clEnqueueNDRangeKernel(kernel->device->queue, kernel->handle, 3, NULL, items,
                                  group_fits ? group : NULL, 0, NULL, event);
}

/* PoCL compiles once more at a kernel's first launch. */
static cl_int enqueue_first(spim_kernel *kernel, spim_range range, const spim_arg *args,
                            cl_event *event)
{
    spim_driver_guard guard;
    spim_driver_enter(&guard, spim_kernel_cache_advice(kernel->device->facts.platform).text);
    cl_int code = enqueue(kernel, range, args, event);
    if (!code) code = clFinish(kernel->device->queue);
    spim_driver_leave(&guard);
    kernel->has_run = !code;
    return code;
}

spim_status spim_launch(spim_kernel *kernel, spim_range range, const spim_arg *args,
                        spim_error *err)
{
    spim_device *device = kernel->device;
    SPIM_TRY(check_arguments(kernel, args, err));

    cl_event event = NULL, *wanted = range.watch ? &event : NULL;
    spim_lock_take(&device->lock);
    cl_int code = kernel->has_run ? enqueue(kernel, range, args, wanted)
                                  : enqueue_first(kernel, range, args, wanted);
    spim_lock_give(&device->lock);

    spim_status status = SPIM_OK;
    if (range.watch) {
        status = spim_stopwatch_stop(range.watch, device, err);
        range.watch->running = event;
    }
    return code ? spim_device_result(device, code, "run a kernel", err) : status;
}

spim_status spim_stopwatch_stop(spim_stopwatch *watch, spim_device *device, spim_error *err)
{
    if (!watch->running) return SPIM_OK;
    cl_ulong start = 0, end = 0;
    cl_int code = clWaitForEvents(1, &watch->running);
    clGetEventProfilingInfo(watch->running, CL_PROFILING_COMMAND_START, sizeof start, &start, NULL);
    clGetEventProfilingInfo(watch->running, CL_PROFILING_COMMAND_END, sizeof end, &end, NULL);
    clReleaseEvent(watch->running);
    watch->running = NULL;
    if (end > start) watch->ms += 1e-6 * (double)(end - start);
    return spim_device_result(device, code, "finish a kernel", err);
}
