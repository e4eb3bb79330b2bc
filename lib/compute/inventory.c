#include "compute/inventory.h"

#include <stdlib.h>
#include <string.h>

#include "base/os.h"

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

static void describe(cl_platform_id platform, interview *device, spim_device_facts *facts)
{
    text_of(device, CL_DEVICE_NAME, facts->name, sizeof facts->name);
    text_of(device, CL_DRIVER_VERSION, facts->driver, sizeof facts->driver);
    clGetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof facts->platform - 1, facts->platform,
                      NULL);

    bool is_gpu = number_of(device, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_GPU;
    facts->type = is_gpu ? SPIM_DEVICE_GPU : SPIM_DEVICE_CPU;
    facts->compute_units =
        (int)spim_max(1, (int64_t)number_of(device, CL_DEVICE_MAX_COMPUTE_UNITS));
    facts->memory_bytes = number_of(device, CL_DEVICE_GLOBAL_MEM_SIZE);
    facts->max_alloc_bytes = number_of(device, CL_DEVICE_MAX_MEM_ALLOC_SIZE);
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

/* These two leave out what a driver cannot list or describe, and give its error. */
static cl_int add_devices(spim_inventory *inventory, cl_platform_id platform)
{
    cl_device_id ids[SPIM_MAX_DEVICES];
    cl_uint count = 0;
    cl_int trouble = clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, SPIM_MAX_DEVICES, ids, &count);
    if (trouble) return trouble == CL_DEVICE_NOT_FOUND ? CL_SUCCESS : trouble;
    for (cl_uint i = 0; i < count && i < SPIM_MAX_DEVICES && inventory->count < SPIM_MAX_DEVICES;
         i++) {
        interview device = {ids[i]};
        spim_device_facts facts = {ids[i], inventory->count};
        describe(platform, &device, &facts);
        if (device.trouble)
            trouble = device.trouble;
        else
            inventory->devices[inventory->count++] = facts;
    }
    return trouble;
}

static cl_int find_devices(spim_inventory *inventory)
{
    cl_platform_id platforms[MAX_PLATFORMS];
    cl_uint count = 0;
    cl_int trouble = clGetPlatformIDs(MAX_PLATFORMS, platforms, &count);
    if (trouble) return trouble == NO_DRIVER ? CL_SUCCESS : trouble;
    for (cl_uint i = 0; i < count && i < MAX_PLATFORMS; i++) {
        cl_int code = add_devices(inventory, platforms[i]);
        if (code) trouble = code;
    }
    return trouble;
}

static bool lists_nvidia(const spim_inventory *inventory)
{
    for (int i = 0; i < inventory->count; i++)
        if (spim_contains_word(inventory->devices[i].platform, "nvidia")) return true;
    return false;
}

spim_status spim_inventory_take(spim_logger *logger, spim_inventory **out, spim_error *err)
{
    *out = NULL;
    spim_inventory *inventory = calloc(1, sizeof *inventory);
    if (!inventory) return spim_fail_memory(err, "the list of devices");

    spim_driver_guard guard;
    spim_driver_enter(&guard);
    cl_int trouble = find_devices(inventory);
    spim_driver_leave(&guard);

    if (spim_os_has_nvidia_driver() && !lists_nvidia(inventory))
        spim_log(logger, SPIM_LOG_WARNING,
                 "an NVIDIA driver is loaded, but OpenCL does not list it. Put the line "
                 "libnvidia-opencl.so.1 in /etc/OpenCL/vendors/nvidia.icd, or export "
                 "OCL_ICD_FILENAMES=libnvidia-opencl.so.1 (CUDA's loader) or "
                 "OCL_ICD_VENDORS=libnvidia-opencl.so.1 (Debian's and Ubuntu's loader)");
    if (!inventory->count) {
        free(inventory);
        if (trouble)
            return spim_fail(err, SPIM_ERR_DEVICE, "the OpenCL driver cannot list its devices: %s",
                             spim_cl_phrase(trouble).text);
        return spim_fail(err, SPIM_ERR_DEVICE,
                         "no OpenCL device was found; install the GPU's OpenCL driver, or PoCL to "
                         "render on the CPU (apt install pocl-opencl-icd)");
    }
    if (trouble)
        spim_log(logger, SPIM_LOG_WARNING, "an OpenCL driver cannot list all its devices: %s",
                 spim_cl_phrase(trouble).text);
    *out = inventory;
    return SPIM_OK;
}
