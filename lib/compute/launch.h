/* Launching a kernel. clSetKernelArg knows sizes only, so an int passed for a float is silently
 * garbage. Here each argument takes its size and its type's name from its C type, and both count
 * and types are checked against the kernel's declaration. */
#ifndef SPIM_COMPUTE_LAUNCH_H
#define SPIM_COMPUTE_LAUNCH_H

#include "compute/memory.h"
#include "compute/program.h"
#include "math/geometry.h"

typedef struct {
    const char *type; /* its name in OpenCL C; "*" for any pointer */
    size_t size;
    const void *address; /* NULL: the value is in `small` */
    union {
        cl_int4 ints;
        cl_float4 floats;
        cl_mem memory;
    } small;
} spim_arg;

static inline spim_arg spim_arg_int(cl_int value)
{
    return (spim_arg){"int", sizeof value, .small.ints.s = {value}};
}

static inline spim_arg spim_arg_float(cl_float value)
{
    return (spim_arg){"float", sizeof value, .small.floats.s = {value}};
}

static inline spim_arg spim_arg_int4(cl_int4 value)
{
    return (spim_arg){"int4", sizeof value, .small.ints = value};
}

static inline spim_arg spim_arg_float4(cl_float4 value)
{
    return (spim_arg){"float4", sizeof value, .small.floats = value};
}

/* NULL gives a null pointer, for a buffer that the kernel will not read. */
static inline spim_arg spim_arg_memory(const spim_memory *memory)
{
    return (spim_arg){memory && memory->is_image ? "image3d_t" : "*", sizeof(cl_mem),
                      .small.memory = memory ? memory->handle : NULL};
}

static inline spim_arg spim_arg_itself(spim_arg arg)
{
    return arg;
}

/* For the structs that kernels/ shares with C. Anything but a pointer to `type` does not compile.
 */
/* clang-format off */
#define SPIM_STRUCT(type, pointer) /* NOLINTNEXTLINE(bugprone-macro-parentheses) */ \
    ((spim_arg){#type, sizeof(type), .address = _Generic(*(pointer), type: (pointer))})

/* No default, so a stray double or int64_t does not compile. */
#define SPIM_ARG(x) _Generic((x),                                        \
    cl_int: spim_arg_int,           cl_float: spim_arg_float,            \
    cl_int4: spim_arg_int4,         cl_float4: spim_arg_float4,          \
    spim_memory *: spim_arg_memory, spim_arg: spim_arg_itself)(x)
/* clang-format on */

#define SPIM_ARGS_1(a) SPIM_ARG(a)
#define SPIM_ARGS_2(a, ...) SPIM_ARG(a), SPIM_ARGS_1(__VA_ARGS__)
#define SPIM_ARGS_3(a, ...) SPIM_ARG(a), SPIM_ARGS_2(__VA_ARGS__)
#define SPIM_ARGS_4(a, ...) SPIM_ARG(a), SPIM_ARGS_3(__VA_ARGS__)
#define SPIM_ARGS_5(a, ...) SPIM_ARG(a), SPIM_ARGS_4(__VA_ARGS__)
#define SPIM_ARGS_6(a, ...) SPIM_ARG(a), SPIM_ARGS_5(__VA_ARGS__)
#define SPIM_ARGS_7(a, ...) SPIM_ARG(a), SPIM_ARGS_6(__VA_ARGS__)
#define SPIM_ARGS_8(a, ...) SPIM_ARG(a), SPIM_ARGS_7(__VA_ARGS__)
#define SPIM_NINTH(a, b, c, d, e, f, g, h, ninth, ...) ninth
#define SPIM_ARGS(...)                                                                       \
    SPIM_NINTH(__VA_ARGS__, SPIM_ARGS_8, SPIM_ARGS_7, SPIM_ARGS_6, SPIM_ARGS_5, SPIM_ARGS_4, \
               SPIM_ARGS_3, SPIM_ARGS_2, SPIM_ARGS_1, 0)                                     \
    (__VA_ARGS__)

/* Adds up the device's time for a series of launches. Starts zeroed. It also keeps the host at
 * most one launch ahead, so that progress is true and cancelling is quick. */
typedef struct {
    cl_event running;
    double ms;
} spim_stopwatch;

/* Waits for the last launch. Must be called before the stopwatch is dropped. */
spim_status spim_stopwatch_stop(spim_stopwatch *watch, spim_device *device, spim_error *err);

/* Work items along each axis; 0 means 1. They are padded to whole groups, so kernels check their
 * indices. */
typedef struct {
    int64_t items[3];
    int group[3];
    spim_stopwatch *watch; /* may be NULL */
} spim_range;

/* `args` ends with a NULL type. */
spim_status spim_launch(spim_kernel *kernel, spim_range range, const spim_arg *args,
                        spim_error *err);

#define SPIM_LAUNCH(kernel, range, err, ...) \
    spim_launch(kernel, range, (const spim_arg[]){SPIM_ARGS(__VA_ARGS__), {0}}, err)

/* How many voxel visits one launch may hold: few enough for a display's watchdog on a weak GPU,
 * and for a prompt answer to Ctrl-C. */
static inline int64_t spim_launch_limit(const spim_device *device)
{
    return (int64_t)device->facts.compute_units
           << (device->facts.shares_host_memory && device->form == SPIM_FORM_IMAGE ? 23 : 26);
}

static inline cl_float4 spim_float4(spim_vec v, double w)
{
    return (cl_float4){{(float)v.at[0], (float)v.at[1], (float)v.at[2], (float)w}};
}

#endif
