/* Preloaded in front of Oclgrind, this makes its device a CPU if $DEVICE_TYPE is "cpu", so that it
 * gets the CPU's kernels, and prints the name of each kernel that is launched.
 *
 * It also fills buffers in one piece. spimray zeroes every buffer, but Oclgrind 21.10 counts only
 * as many bytes as written as the host's last write had, and none of a mapping. */
#include <CL/cl.h>
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define REAL(name) (__extension__(__typeof__(name) *) dlsym(RTLD_NEXT, #name))

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info param_name, size_t param_value_size,
                       void *param_value, size_t *param_value_size_ret)
{
    const char *type = getenv("DEVICE_TYPE");
    cl_int code = REAL(clGetDeviceInfo)(device, param_name, param_value_size, param_value,
                                        param_value_size_ret);
    if (param_name == CL_DEVICE_TYPE && type && strcmp(type, "cpu") == 0)
        *(cl_device_type *)param_value = CL_DEVICE_TYPE_CPU;
    return code;
}

/* Those of the launch that is being prepared. */
static cl_mem buffers[64];
static int buffer_count;

cl_int clSetKernelArg(cl_kernel kernel, cl_uint arg_index, size_t arg_size, const void *arg_value)
{
    char type[64] = "";
    clGetKernelArgInfo(kernel, arg_index, CL_KERNEL_ARG_TYPE_NAME, sizeof type, type, NULL);
    if (strchr(type, '*') && *(const cl_mem *)arg_value)
        buffers[buffer_count++] = *(const cl_mem *)arg_value;
    return REAL(clSetKernelArg)(kernel, arg_index, arg_size, arg_value);
}

static void write_again(cl_command_queue queue, cl_mem buffer)
{
    size_t bytes = 0;
    clGetMemObjectInfo(buffer, CL_MEM_SIZE, sizeof bytes, &bytes, NULL);
    void *data = malloc(bytes);
    if (!data || clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, bytes, data, 0, NULL, NULL) ||
        clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, bytes, data, 0, NULL, NULL))
        abort();
    free(data);
}

cl_int clEnqueueNDRangeKernel(cl_command_queue command_queue, cl_kernel kernel, cl_uint work_dim,
                              const size_t *global_work_offset, const size_t *global_work_size,
                              const size_t *local_work_size, cl_uint num_events_in_wait_list,
                              const cl_event *event_wait_list, cl_event *event)
{
    char name[64] = "";
    clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, sizeof name, name, NULL);
    (void)dprintf(1, "%s\n", name);
    while (buffer_count) write_again(command_queue, buffers[--buffer_count]);
    return REAL(clEnqueueNDRangeKernel)(command_queue, kernel, work_dim, global_work_offset,
                                        global_work_size, local_work_size, num_events_in_wait_list,
                                        event_wait_list, event);
}
