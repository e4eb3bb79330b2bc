#include "compute/inventory.h"

#include <stdlib.h>
#include <string.h>

#include "compute/drivers.h"
#include "compute/kernel_cache.h"
#include "os/driver_guard.h"
#include "os/system.h"

enum { MAX_PLATFORMS = 16, NO_DRIVER = -1001 /* the loader's error */ };

typedef struct {
    cl_device_id id;
    cl_int trouble;
} interview;

/* Gives the answer's size. An older driver may not know the question, which is no trouble. */
static size_t ask(interview *device, cl_device_info what, size_t room, void *answer)
{
    size_t size = 0;
    cl_int code = clGetDeviceInfo(device->id, what, room, answer, &size);
    if (code && code != CL_INVALID_VALUE) device->trouble = code;
    return size;
}

static uint64_t number_of(interview *device, cl_device_info what)
{
    union {
        cl_uint narrow;
        cl_ulong wide;
    } value = {.wide = 0};
    return ask(device, what, sizeof value, &value) == sizeof value.narrow ? value.narrow
                                                                          : value.wide;
}

static void text_of(interview *device, cl_device_info what, char *text, size_t size)
{
    char whole[1024] = "unknown";
    ask(device, what, sizeof whole - 1, whole);
    spim_format(text, size, "%s", spim_trim(whole));
}

static void describe(interview *device, spim_device_facts *facts)
{
    text_of(device, CL_DEVICE_NAME, facts->name, sizeof facts->name);
    text_of(device, CL_DRIVER_VERSION, facts->driver, sizeof facts->driver);

    bool is_gpu = number_of(device, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_GPU;
    facts->type = is_gpu ? SPIM_DEVICE_GPU : SPIM_DEVICE_CPU;
    facts->compute_units =
        (int)spim_max(1, (int64_t)number_of(device, CL_DEVICE_MAX_COMPUTE_UNITS));
    facts->memory_bytes = number_of(device, CL_DEVICE_GLOBAL_MEM_SIZE);
    facts->max_alloc_bytes = number_of(device, CL_DEVICE_MAX_MEM_ALLOC_SIZE);
    facts->local_bytes = number_of(device, CL_DEVICE_LOCAL_MEM_SIZE);
    facts->shares_host_memory = !is_gpu || number_of(device, CL_DEVICE_HOST_UNIFIED_MEMORY);
    facts->has_doubles = number_of(device, CL_DEVICE_DOUBLE_FP_CONFIG);
    if (number_of(device, CL_DEVICE_IMAGE_SUPPORT)) {
        facts->max_image_size[0] = (int64_t)number_of(device, CL_DEVICE_IMAGE3D_MAX_WIDTH);
        facts->max_image_size[1] = (int64_t)number_of(device, CL_DEVICE_IMAGE3D_MAX_HEIGHT);
        facts->max_image_size[2] = (int64_t)number_of(device, CL_DEVICE_IMAGE3D_MAX_DEPTH);
    }
    /* Any GPU beats a CPU, and any with its own memory beats an integrated one. */
    int rank = is_gpu + !facts->shares_host_memory;
    double megahertz = (double)number_of(device, CL_DEVICE_MAX_CLOCK_FREQUENCY);
    facts->merit = rank * 1e12 + facts->compute_units * megahertz;
}

static spim_status listing_result(cl_int code, spim_error *err)
{
    if (!code) return SPIM_OK;
    return spim_fail(err, SPIM_ERR_DEVICE, "an OpenCL driver cannot list its devices: %s",
                     spim_cl_phrase(code).text);
}

/* These two go on past what a driver cannot list or describe, and leave the reason in `trouble`. */
static void add_devices(spim_inventory *inventory, cl_platform_id platform, spim_error *trouble)
{
    spim_device_facts common = {0};
    clGetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof common.platform - 1, common.platform,
                      NULL);
    cl_device_id ids[SPIM_MAX_DEVICES];
    cl_uint count = 0;
    cl_int code = clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, SPIM_MAX_DEVICES, ids, &count);
    if (code != CL_DEVICE_NOT_FOUND) listing_result(code, trouble);
    if (code) {
        spim_kernel_cache_check(common.platform, trouble);
        return;
    }
    for (int i = 0; i < spim_min(count, SPIM_MAX_DEVICES) && inventory->count < SPIM_MAX_DEVICES;
         i++) {
        interview device = {ids[i]};
        spim_device_facts *facts = &inventory->devices[inventory->count];
        *facts = common;
        facts->id = ids[i];
        describe(&device, facts);
        if (!listing_result(device.trouble, trouble)) facts->index = inventory->count++;
    }
}

static void add_listed(spim_inventory *inventory, spim_error *trouble)
{
    cl_platform_id platforms[MAX_PLATFORMS];
    cl_uint count = 0;
    cl_int code = clGetPlatformIDs(MAX_PLATFORMS, platforms, &count);
    if (code == NO_DRIVER || listing_result(code, trouble)) return;
    for (cl_uint i = 0; i < count && i < MAX_PLATFORMS; i++)
        add_devices(inventory, platforms[i], trouble);
}

static bool lists_nvidia(const spim_inventory *inventory)
{
    for (int i = 0; i < inventory->count; i++)
        if (spim_contains_word(inventory->devices[i].platform, "nvidia")) return true;
    return false;
}

static bool lists_cpu(const spim_inventory *inventory)
{
    for (int i = 0; i < inventory->count; i++)
        if (inventory->devices[i].type == SPIM_DEVICE_CPU) return true;
    return false;
}

/* Whoever sets the loader's variable has chosen the drivers. */
static bool misses_nvidia(const spim_inventory *inventory)
{
    return spim_os_has_nvidia_driver() && !lists_nvidia(inventory) &&
           !spim_os_variable("OCL_ICD_VENDORS");
}

spim_status spim_inventory_take(spim_logger *logger, spim_inventory **out, spim_error *err)
{
    *out = NULL;
    spim_inventory *inventory = calloc(1, sizeof *inventory);
    if (!inventory) return spim_fail_memory(err, "the list of devices");

    spim_error trouble = {0};
    spim_driver_guard guard;
    spim_driver_enter(&guard, "");
    spim_kernel_cache_choose(logger);
    spim_driver_prepare();
    add_listed(inventory, &trouble);
    cl_platform_id unlisted = misses_nvidia(inventory) ? spim_driver_load_nvidia() : NULL;
    if (unlisted) add_devices(inventory, unlisted, &trouble);
    unlisted = lists_cpu(inventory) || trouble.status ? NULL : spim_driver_load_pocl(&trouble);
    if (unlisted) add_devices(inventory, unlisted, &trouble);
    spim_driver_leave(&guard);

    if (misses_nvidia(inventory))
        spim_log(logger, SPIM_LOG_WARNING,
                 "an NVIDIA driver is loaded, but it offers no GPU through OpenCL; see that "
                 "libnvidia-opencl.so.1 is installed, and that this job was given a GPU");
    if (!inventory->count) {
        free(inventory);
        if (trouble.status) return spim_fail(err, trouble.status, "%s", trouble.message);
        return spim_driver_fail_absent(err);
    }
    if (trouble.status) spim_log(logger, SPIM_LOG_WARNING, "%s", trouble.message);
    *out = inventory;
    return SPIM_OK;
}
