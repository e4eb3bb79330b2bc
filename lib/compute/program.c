#include "compute/program.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "compute/kernel_cache.h"
#include "compute/program_text.h"
#include "os/driver_guard.h"
#include "os/system.h"

struct spim_program {
    struct spim_program *next;
    cl_program handle;
    spim_kernel *kernels;
    char key[512];
};

typedef struct {
    const char *users_code; /* or NULL */
    const char *file, *defines;
} recipe;

/* NULL if memory runs out. */
static char *build_log(const spim_device *device, cl_program program, const char *source)
{
    size_t size = 0;
    clGetProgramBuildInfo(program, device->facts.id, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
    char *raw = calloc(size + 1, 1);
    if (!raw) return NULL;
    clGetProgramBuildInfo(program, device->facts.id, CL_PROGRAM_BUILD_LOG, size, raw, NULL);
    char *log = spim_program_log(raw, source);
    free(raw);
    return log;
}

/* The line of a compiler's log that first speaks of an error, or else its first. */
static const char *first_error(const char *log)
{
    const char *line = strstr(log, "error");
    while (line && line > log && line[-1] != '\n') line--;
    return line ? line : log;
}

/* Passes on what the compiler said: as an error if the build failed, else for --verbose. */
static spim_status report_build(spim_device *device, cl_program program, recipe what,
                                const char *source, bool failed, spim_error *err)
{
    char *log = build_log(device, program, source);
    if (!log) return spim_fail_memory(err, "a compiler's log");
    const char *messages = spim_trim(log), *first = first_error(messages);
    int length = (int)strcspn(first, "\n");
    bool says_more = what.users_code ? strstr(first + length, "error:") : strchr(messages, '\n');
    if (failed ? says_more : *messages)
        spim_log(&device->logger, failed ? SPIM_LOG_WARNING : SPIM_LOG_DEBUG,
                 "the compiler of '%s' says:\n%s", device->facts.name, messages);
    spim_status status = SPIM_OK;
    if (failed && what.users_code)
        status =
            spim_fail(err, SPIM_ERR_ARGUMENT, "the code does not compile: %.*s", length, first);
    else if (failed)
        status = spim_fail(err, SPIM_ERR_DEVICE, "device '%s' cannot build the kernel %s: %.*s",
                           device->facts.name, what.file, length, first);
    free(log);
    return status;
}

static spim_status build(spim_device *device, recipe what, cl_program *program, spim_error *err)
{
    const char *file = what.file, *defines = what.defines;
    char *source = spim_program_text(what.users_code, file);
    if (!source) return spim_fail_memory(err, "a kernel's source");

    /* The variable is for tuning, and for testing with -DPLAIN_LANES on a CPU that has AVX2. */
    char options[1024];
    spim_format(options, sizeof options, "-cl-std=CL1.2 -cl-kernel-arg-info -w %s %s", defines,
                spim_os_variable("SPIMRAY_KERNEL_OPTIONS")
                    ? spim_os_variable("SPIMRAY_KERNEL_OPTIONS")
                    : "");
    double start = spim_os_seconds();
    cl_int code;
    spim_driver_guard guard;
    spim_driver_enter(&guard, spim_kernel_cache_advice(device->facts.platform).text);
    *program = clCreateProgramWithSource(device->context, 1, (const char **)&source, NULL, &code);
    if (!code) code = clBuildProgram(*program, 1, &device->facts.id, options, NULL, NULL);
    spim_driver_leave(&guard);

    spim_status status = code ? spim_kernel_cache_check(device->facts.platform, err) : SPIM_OK;
    if (!status && (!code || code == CL_BUILD_PROGRAM_FAILURE))
        status = report_build(device, *program, what, source, code != CL_SUCCESS, err);
    free(source);
    if (status) return status;
    spim_log(&device->logger, SPIM_LOG_DEBUG, "built %s in %.0f ms with %s", file,
             1e3 * (spim_os_seconds() - start), defines);
    return spim_device_result(device, code, "build a kernel", err);
}

static spim_status find_program(spim_device *device, recipe what, struct spim_program **out,
                                spim_error *err)
{
    struct spim_program wanted = {.next = device->programs};
    uint64_t code = what.users_code ? spim_hash(0, what.users_code, strlen(what.users_code)) : 0;
    spim_format(wanted.key, sizeof wanted.key, "%" PRIx64 " %s %s", code, what.file, what.defines);
    for (*out = device->programs; *out; *out = (*out)->next)
        if (strcmp((*out)->key, wanted.key) == 0) return SPIM_OK;

    spim_status status = build(device, what, &wanted.handle, err);
    *out = status ? NULL : malloc(sizeof wanted);
    if (!*out) {
        if (wanted.handle) clReleaseProgram(wanted.handle);
        return status ? status : spim_fail_memory(err, "a program");
    }
    **out = wanted;
    device->programs = *out;
    return SPIM_OK;
}

/* A driver may keep the arguments' types to itself. */
static cl_int read_declaration(spim_kernel *kernel)
{
    cl_uint count = 0;
    cl_int code = clGetKernelInfo(kernel->handle, CL_KERNEL_NUM_ARGS, sizeof count, &count, NULL);
    kernel->arguments = (int)count;
    for (cl_uint i = 0; i < count && i < SPIM_MAX_ARGUMENTS; i++)
        if (clGetKernelArgInfo(kernel->handle, i, CL_KERNEL_ARG_TYPE_NAME,
                               sizeof kernel->types[i] - 1, kernel->types[i], NULL))
            kernel->types[i][0] = '\0';
    if (code) return code;
    return clGetKernelWorkGroupInfo(kernel->handle, kernel->device->facts.id,
                                    CL_KERNEL_WORK_GROUP_SIZE, sizeof kernel->largest_group,
                                    &kernel->largest_group, NULL);
}

static spim_status find_kernel(spim_device *device, struct spim_program *program, const char *name,
                               spim_kernel **out, spim_error *err)
{
    for (*out = program->kernels; *out; *out = (*out)->next)
        if (strcmp((*out)->name, name) == 0) return SPIM_OK;

    cl_int code;
    spim_kernel kernel = {.next = program->kernels, .device = device};
    spim_format(kernel.name, sizeof kernel.name, "%s", name);
    kernel.handle = clCreateKernel(program->handle, name, &code);
    if (!code) code = read_declaration(&kernel);
    spim_status status = spim_device_result(device, code, "find a kernel", err);
    if (code == CL_INVALID_KERNEL_NAME)
        spim_error_set(err, status, "device '%s' has no kernel '%s'", device->facts.name, name);
    *out = status ? NULL : malloc(sizeof kernel);
    if (!*out) {
        if (kernel.handle) clReleaseKernel(kernel.handle);
        return status ? status : spim_fail_memory(err, "a kernel");
    }
    **out = kernel;
    program->kernels = *out;
    return SPIM_OK;
}

static spim_status find(spim_device *device, recipe what, const char *name, spim_kernel **out,
                        spim_error *err)
{
    struct spim_program *program;
    SPIM_TRY(find_program(device, what, &program, err));
    spim_status status = find_kernel(device, program, name, out, err);
    if (status && !program->kernels) *program->key = '\0'; /* so that it is built again */
    return status;
}

spim_status spim_kernel_get(spim_device *device, const char *file, const char *defines,
                            const char *name, spim_kernel **out, spim_error *err)
{
    return spim_kernel_get_with(device, NULL, file, defines, name, out, err);
}

spim_status spim_kernel_get_with(spim_device *device, const char *users_code, const char *file,
                                 const char *defines, const char *name, spim_kernel **out,
                                 spim_error *err)
{
    *out = NULL;
    const recipe what = {users_code, file, defines};
    spim_lock_take(&device->lock);
    const bool had_failed = device->failed;
    spim_status status = find(device, what, name, out, err);
    if (status && status != SPIM_ERR_MEMORY && spim_kernel_cache_mend(device->facts.platform)) {
        device->failed = had_failed;
        status = find(device, what, name, out, err);
    }
    spim_lock_give(&device->lock);
    return status;
}

void spim_programs_drop(spim_device *device)
{
    while (device->programs) {
        struct spim_program *program = device->programs;
        device->programs = program->next;
        while (program->kernels) {
            spim_kernel *kernel = program->kernels;
            program->kernels = kernel->next;
            clReleaseKernel(kernel->handle);
            free(kernel);
        }
        clReleaseProgram(program->handle);
        free(program);
    }
}
