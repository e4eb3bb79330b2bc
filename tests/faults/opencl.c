/* Stand-ins for every OpenCL call that the library makes.
 *
 * With $FAKE_GPU set, they list the first real device twice, once as "Faulty GPU", which is:
 *
 *   sound      working
 *   build      unable to build a kernel
 *   answer     wrong in its results
 *   images     unable to create images
 *   allocate   unable to create objects of more than 1 MiB
 *   lazy       ready to create such images, but fails at the first launch that follows
 *   reset      failing at one launch, as after a watchdog's reset
 *   busy       slow to create and release buffers, as when other programs use it too
 *
 * All trials share one real context and its programs, since building one takes far longer than a
 * trial, even from the driver's cache. */
#include <CL/cl.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "trial.h"

/* The call's own result, unless it is the one to fail. */
#define ATTEMPT(name, ...)                              \
    (__extension__({                                    \
        cl_int fault = trial_fault(CALL_OPENCL, #name); \
        fault ? fault : SPARED(name, __VA_ARGS__);      \
    }))

/* The same for a call that returns an object, and its code through `code`. */
#define CREATE(name, ...)                                                    \
    (__extension__({                                                         \
        *code = trial_fault(CALL_OPENCL, #name);                             \
        __auto_type object = *code ? NULL : SPARED(name, __VA_ARGS__, code); \
        HOLD("the result of " #name, object);                                \
        object;                                                              \
    }))

/* A call that enqueues a command, with the parameters that they all end in. */
#define AFTER cl_uint waits, const cl_event *awaited, cl_event *event
#define ENQUEUE(name, ...)                                                 \
    (__extension__({                                                       \
        cl_int result = ATTEMPT(name, __VA_ARGS__, waits, awaited, event); \
        if (!result && event) HOLD("an event", *event);                    \
        result;                                                            \
    }))

/* NOLINTBEGIN(bugprone-macro-parentheses): they take types and parameter lists */
#define STAND_IN(name, parameters, how, ...) \
    cl_int name parameters                   \
    {                                        \
        return how(name, __VA_ARGS__);       \
    }
#define RELEASE(name, type)               \
    cl_int name(type object)              \
    {                                     \
        trial_release((uintptr_t)object); \
        return SPARED(name, object);      \
    }
/* NOLINTEND(bugprone-macro-parentheses) */
#define ANSWER size_t size, void *value, size_t *size_out

static const size_t largest_object = 1 << 20;
static char gpu_tag;
#define FAKE_GPU ((cl_device_id)&gpu_tag)
static cl_device_id first_device;
static bool on_gpu, overdrawn;

static cl_device_id real(cl_device_id device)
{
    return device == FAKE_GPU ? first_device : device;
}

static bool gpu_is(const char *trouble)
{
    const char *chosen = getenv("FAKE_GPU");
    return on_gpu && chosen && strcmp(chosen, trouble) == 0;
}

/* Devices and contexts */

cl_int clGetDeviceIDs(cl_platform_id platform, cl_device_type type, cl_uint room,
                      cl_device_id *devices, cl_uint *count)
{
    cl_int code = ATTEMPT(clGetDeviceIDs, platform, type, room, devices, count);
    if (code || !getenv("FAKE_GPU")) return code;
    first_device = devices[0];
    devices[1] = FAKE_GPU;
    *count = 2;
    return CL_SUCCESS;
}

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info what, ANSWER)
{
    static const char name[] = "Faulty GPU";
    cl_int code = ATTEMPT(clGetDeviceInfo, real(device), what, size, value, size_out);
    if (code || device != FAKE_GPU) return code;
    if (what == CL_DEVICE_NAME) memcpy(value, name, sizeof name);
    if (what == CL_DEVICE_TYPE) *(cl_device_type *)value = CL_DEVICE_TYPE_GPU;
    if (what == CL_DEVICE_HOST_UNIFIED_MEMORY) *(cl_bool *)value = CL_FALSE;
    return CL_SUCCESS;
}

cl_context clCreateContext(const cl_context_properties *properties, cl_uint count,
                           const cl_device_id *devices,
                           void (*notify)(const char *, const void *, size_t, void *), void *user,
                           cl_int *code)
{
    static cl_context shared;
    static cl_device_id its_device;
    on_gpu = *devices == FAKE_GPU;
    *code = trial_fault(CALL_OPENCL, __func__);
    if (!*code && its_device != real(*devices)) {
        its_device = real(*devices);
        shared = SPARED(clCreateContext, properties, count, &its_device, notify, user, code);
    }
    if (*code) return NULL;
    HOLD("a context", shared);
    SPARED(clRetainContext, shared);
    return shared;
}

cl_command_queue clCreateCommandQueue(cl_context context, cl_device_id device,
                                      cl_command_queue_properties properties, cl_int *code)
{
    return CREATE(clCreateCommandQueue, context, real(device), properties);
}

/* Programs */

typedef struct program {
    struct program *next; /* among those that were built */
    cl_context context;
    char *source, *options;
    cl_program real;
    cl_int outcome;
} program;

cl_program clCreateProgramWithSource(cl_context context, cl_uint count, const char **sources,
                                     const size_t *lengths, cl_int *code)
{
    if (count != 1 || lengths) abort();
    *code = trial_fault(CALL_OPENCL, __func__);
    if (*code) return NULL;
    program *own = SPARED(calloc, 1, sizeof *own);
    *own = (program){.context = context, .source = SPARED(strdup, *sources)};
    HOLD("a program", own);
    return (cl_program)own;
}

cl_int clBuildProgram(cl_program handle, cl_uint count, const cl_device_id *devices,
                      const char *options, void (*notify)(cl_program, void *), void *user)
{
    static program *built;
    cl_int code = trial_fault(CALL_OPENCL, __func__);
    if (code) return code;
    if (gpu_is("build")) options = "-DLANES=1 -Dlayout=unheard-of";
    program *own = (program *)handle, *same = built;
    while (same && (same->context != own->context || strcmp(same->options, options) != 0 ||
                    strcmp(same->source, own->source) != 0))
        same = same->next;
    if (!same) {
        same = SPARED(malloc, sizeof *same);
        *same =
            (program){built, own->context, SPARED(strdup, own->source), SPARED(strdup, options)};
        same->real = SPARED(clCreateProgramWithSource, own->context, 1, (const char **)&own->source,
                            NULL, NULL);
        cl_device_id device = real(*devices);
        same->outcome = SPARED(clBuildProgram, same->real, count, &device, options, notify, user);
        built = same;
    }
    own->real = same->real;
    return same->outcome;
}

cl_kernel clCreateKernel(cl_program handle, const char *name, cl_int *code)
{
    return CREATE(clCreateKernel, ((program *)handle)->real, name);
}

cl_int clReleaseProgram(cl_program handle)
{
    free(((program *)handle)->source);
    free(handle);
    return CL_SUCCESS;
}

/* Memory */

static void wait_if_busy(void)
{
    if (gpu_is("busy")) nanosleep(&(struct timespec){.tv_nsec = 5000000}, NULL);
}

cl_int clReleaseMemObject(cl_mem object)
{
    wait_if_busy();
    trial_release((uintptr_t)object);
    return SPARED(clReleaseMemObject, object);
}

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t bytes, void *host,
                      cl_int *code)
{
    *code = CL_MEM_OBJECT_ALLOCATION_FAILURE;
    if (bytes > largest_object && gpu_is("allocate")) return NULL;
    wait_if_busy();
    return CREATE(clCreateBuffer, context, flags, bytes, host);
}

cl_mem clCreateImage(cl_context context, cl_mem_flags flags, const cl_image_format *format,
                     const cl_image_desc *shape, void *host, cl_int *code)
{
    bool large = 2 * shape->image_width * shape->image_height * shape->image_depth > largest_object;
    overdrawn = large && gpu_is("lazy");
    *code = gpu_is("images") ? CL_IMAGE_FORMAT_NOT_SUPPORTED : CL_MEM_OBJECT_ALLOCATION_FAILURE;
    if (gpu_is("images") || (large && gpu_is("allocate"))) return NULL;
    return CREATE(clCreateImage, context, flags, format, shape, host);
}

void *clEnqueueMapBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking,
                         cl_map_flags flags, size_t offset, size_t bytes, AFTER, cl_int *code)
{
    *code = trial_fault(CALL_OPENCL, __func__);
    if (*code) return NULL;
    return SPARED(clEnqueueMapBuffer, queue, buffer, blocking, flags, offset, bytes, waits, awaited,
                  event, code);
}

cl_int clEnqueueReadBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset,
                           size_t bytes, void *to, AFTER)
{
    cl_int code = ENQUEUE(clEnqueueReadBuffer, queue, buffer, blocking, offset, bytes, to);
    if (gpu_is("answer")) memset(to, 0, bytes);
    return code;
}

/* Launches */

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint axes,
                              const size_t *offset, const size_t *items, const size_t *group, AFTER)
{
    static int launches;
    if (gpu_is("reset") && ++launches == 4) return CL_INVALID_COMMAND_QUEUE;
    if (overdrawn) {
        overdrawn = false;
        return CL_OUT_OF_RESOURCES;
    }
    return ENQUEUE(clEnqueueNDRangeKernel, queue, kernel, axes, offset, items, group);
}

/* These two wait in any case: when a real one fails, the work has stopped. */
cl_int clFinish(cl_command_queue queue)
{
    cl_int code = SPARED(clFinish, queue);
    return code ? code : trial_fault(CALL_OPENCL, __func__);
}

cl_int clWaitForEvents(cl_uint count, const cl_event *events)
{
    cl_int code = SPARED(clWaitForEvents, count, events);
    return code ? code : trial_fault(CALL_OPENCL, __func__);
}

/* The calls that need nothing of their own */

/* clang-format off */
STAND_IN(clGetPlatformIDs, (cl_uint room, cl_platform_id *platforms, cl_uint *count),
         ATTEMPT, room, platforms, count)
STAND_IN(clGetPlatformInfo, (cl_platform_id platform, cl_platform_info what, ANSWER),
         ATTEMPT, platform, what, size, value, size_out)
STAND_IN(clGetProgramBuildInfo,
         (cl_program handle, cl_device_id device, cl_program_build_info what, ANSWER),
         ATTEMPT, ((program *)handle)->real, real(device), what, size, value, size_out)
STAND_IN(clGetKernelInfo, (cl_kernel kernel, cl_kernel_info what, ANSWER),
         ATTEMPT, kernel, what, size, value, size_out)
STAND_IN(clGetKernelArgInfo, (cl_kernel kernel, cl_uint index, cl_kernel_arg_info what, ANSWER),
         ATTEMPT, kernel, index, what, size, value, size_out)
STAND_IN(clGetKernelWorkGroupInfo,
         (cl_kernel kernel, cl_device_id device, cl_kernel_work_group_info what, ANSWER),
         ATTEMPT, kernel, real(device), what, size, value, size_out)
STAND_IN(clGetEventProfilingInfo, (cl_event event, cl_profiling_info what, ANSWER),
         ATTEMPT, event, what, size, value, size_out)
STAND_IN(clGetSupportedImageFormats,
         (cl_context context, cl_mem_flags flags, cl_mem_object_type type, cl_uint room,
          cl_image_format *formats, cl_uint *count),
         ATTEMPT, context, flags, type, room, formats, count)
STAND_IN(clSetKernelArg, (cl_kernel kernel, cl_uint index, size_t size, const void *value),
         ATTEMPT, kernel, index, size, value)
STAND_IN(clFlush, (cl_command_queue queue), ATTEMPT, queue)
STAND_IN(clEnqueueUnmapMemObject, (cl_command_queue queue, cl_mem buffer, void *host, AFTER),
         ENQUEUE, queue, buffer, host)
STAND_IN(clEnqueueWriteBuffer,
         (cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset, size_t bytes,
          const void *from, AFTER),
         ENQUEUE, queue, buffer, blocking, offset, bytes, from)
STAND_IN(clEnqueueWriteBufferRect,
         (cl_command_queue queue, cl_mem buffer, cl_bool blocking, const size_t *origin,
          const size_t *host_origin, const size_t *region, size_t row, size_t plane,
          size_t host_row, size_t host_plane, const void *from, AFTER),
         ENQUEUE, queue, buffer, blocking, origin, host_origin, region, row, plane, host_row,
         host_plane, from)
STAND_IN(clEnqueueWriteImage,
         (cl_command_queue queue, cl_mem image, cl_bool blocking, const size_t *origin,
          const size_t *region, size_t row, size_t plane, const void *from, AFTER),
         ENQUEUE, queue, image, blocking, origin, region, row, plane, from)
STAND_IN(clEnqueueReadBufferRect,
         (cl_command_queue queue, cl_mem buffer, cl_bool blocking, const size_t *origin,
          const size_t *host_origin, const size_t *region, size_t row, size_t plane,
          size_t host_row, size_t host_plane, void *to, AFTER),
         ENQUEUE, queue, buffer, blocking, origin, host_origin, region, row, plane, host_row,
         host_plane, to)
STAND_IN(clEnqueueCopyBuffer,
         (cl_command_queue queue, cl_mem from, cl_mem to, size_t from_offset, size_t to_offset,
          size_t bytes, AFTER),
         ENQUEUE, queue, from, to, from_offset, to_offset, bytes)
STAND_IN(clEnqueueCopyBufferToImage,
         (cl_command_queue queue, cl_mem from, cl_mem to, size_t offset, const size_t *origin,
          const size_t *region, AFTER),
         ENQUEUE, queue, from, to, offset, origin, region)

RELEASE(clReleaseContext, cl_context)
RELEASE(clReleaseCommandQueue, cl_command_queue)
RELEASE(clReleaseKernel, cl_kernel)
RELEASE(clReleaseEvent, cl_event)
/* clang-format on */
