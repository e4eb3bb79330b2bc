/* Preloaded into `spimray`, this makes a CPU-only machine look like one with a troubled GPU. It
 * lists the first real device twice, once as "Faulty GPU", and spoils calls as $FAULT says:
 *
 *   none       the GPU works
 *   build      no kernel builds on it
 *   answer     it returns wrong results
 *   images     it cannot create images
 *   allocate   it refuses objects of more than 1 MiB when they are created
 *   lazy       it accepts them, and fails at the first launch that follows
 *   reset      one launch fails as after a watchdog's reset
 */
#include <CL/cl.h>
#include <dlfcn.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

/* The loader's own version of a function. */
#define REAL(name) (__extension__(__typeof__(name) *) dlsym(RTLD_NEXT, #name))

static const size_t largest_object = 1 << 20;
static char gpu_tag;
#define FAKE_GPU ((cl_device_id)&gpu_tag)
static cl_device_id real_device;
static bool on_gpu, overdrawn;

static bool fault_is(const char *name)
{
    const char *fault = getenv("FAULT");
    return on_gpu && fault && strcmp(fault, name) == 0;
}

cl_int clGetDeviceIDs(cl_platform_id platform, cl_device_type device_type, cl_uint num_entries,
                      cl_device_id *devices, cl_uint *num_devices)
{
    cl_int code = REAL(clGetDeviceIDs)(platform, device_type, 1, devices, NULL);
    if (code || num_entries < 2) return code;
    real_device = devices[0];
    devices[1] = FAKE_GPU;
    *num_devices = 2;
    return CL_SUCCESS;
}

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info param_name, size_t param_value_size,
                       void *param_value, size_t *param_value_size_ret)
{
    static const char name[] = "Faulty GPU";
    cl_int code = REAL(clGetDeviceInfo)(device == FAKE_GPU ? real_device : device, param_name,
                                        param_value_size, param_value, param_value_size_ret);
    if (device == FAKE_GPU && param_name == CL_DEVICE_NAME) memcpy(param_value, name, sizeof name);
    if (device == FAKE_GPU && param_name == CL_DEVICE_TYPE)
        *(cl_device_type *)param_value = CL_DEVICE_TYPE_GPU;
    return code;
}

cl_context clCreateContext(const cl_context_properties *properties, cl_uint num_devices,
                           const cl_device_id *devices,
                           void (*pfn_notify)(const char *, const void *, size_t, void *),
                           void *user_data, cl_int *errcode_ret)
{
    on_gpu = devices[0] == FAKE_GPU;
    return REAL(clCreateContext)(properties, num_devices, &real_device, pfn_notify, user_data,
                                 errcode_ret);
}

cl_command_queue clCreateCommandQueue(cl_context context, cl_device_id device,
                                      cl_command_queue_properties properties, cl_int *errcode_ret)
{
    (void)device;
    return REAL(clCreateCommandQueue)(context, real_device, properties, errcode_ret);
}

cl_int clBuildProgram(cl_program program, cl_uint num_devices, const cl_device_id *device_list,
                      const char *options, void (*pfn_notify)(cl_program, void *), void *user_data)
{
    (void)device_list;
    if (fault_is("build")) options = "-DLANES=1 -Dlayout=unheard-of";
    return REAL(clBuildProgram)(program, num_devices, &real_device, options, pfn_notify, user_data);
}

cl_int clGetProgramBuildInfo(cl_program program, cl_device_id device,
                             cl_program_build_info param_name, size_t param_value_size,
                             void *param_value, size_t *param_value_size_ret)
{
    (void)device;
    return REAL(clGetProgramBuildInfo)(program, real_device, param_name, param_value_size,
                                       param_value, param_value_size_ret);
}

cl_int clGetKernelWorkGroupInfo(cl_kernel kernel, cl_device_id device,
                                cl_kernel_work_group_info param_name, size_t param_value_size,
                                void *param_value, size_t *param_value_size_ret)
{
    (void)device;
    return REAL(clGetKernelWorkGroupInfo)(kernel, real_device, param_name, param_value_size,
                                          param_value, param_value_size_ret);
}

cl_mem clCreateImage(cl_context context, cl_mem_flags flags, const cl_image_format *image_format,
                     const cl_image_desc *image_desc, void *host_ptr, cl_int *errcode_ret)
{
    bool large = 2 * image_desc->image_width * image_desc->image_height * image_desc->image_depth >
                 largest_object;
    overdrawn = large && fault_is("lazy");
    *errcode_ret =
        fault_is("images") ? CL_IMAGE_FORMAT_NOT_SUPPORTED : CL_MEM_OBJECT_ALLOCATION_FAILURE;
    if (fault_is("images") || (large && fault_is("allocate"))) return NULL;
    return REAL(clCreateImage)(context, flags, image_format, image_desc, host_ptr, errcode_ret);
}

cl_int clEnqueueNDRangeKernel(cl_command_queue command_queue, cl_kernel kernel, cl_uint work_dim,
                              const size_t *global_work_offset, const size_t *global_work_size,
                              const size_t *local_work_size, cl_uint num_events_in_wait_list,
                              const cl_event *event_wait_list, cl_event *event)
{
    static int launches;
    if (fault_is("reset") && ++launches == 4) return CL_INVALID_COMMAND_QUEUE;
    if (overdrawn) {
        overdrawn = false;
        return CL_OUT_OF_RESOURCES;
    }
    return REAL(clEnqueueNDRangeKernel)(command_queue, kernel, work_dim, global_work_offset,
                                        global_work_size, local_work_size, num_events_in_wait_list,
                                        event_wait_list, event);
}

cl_int clEnqueueReadBuffer(cl_command_queue command_queue, cl_mem buffer, cl_bool blocking_read,
                           size_t offset, size_t size, void *ptr, cl_uint num_events_in_wait_list,
                           const cl_event *event_wait_list, cl_event *event)
{
    cl_int code = REAL(clEnqueueReadBuffer)(command_queue, buffer, blocking_read, offset, size, ptr,
                                            num_events_in_wait_list, event_wait_list, event);
    if (fault_is("answer")) memset(ptr, 0, size);
    return code;
}
