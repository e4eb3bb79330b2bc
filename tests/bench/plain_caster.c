/* The GPU peer: one work item a pixel, one hardware trilinear sample for each voxel step, and no
 * skipping, as in spimagine, napari and ClearVolume. It shares no rendering code with spimray,
 * and is timed as `spimray bench` is: the kernel by its event, and the frame up to colour pixels
 * in pinned host memory.
 *
 * usage: plain-caster VOLUME.tif DEVICE_NAME SIDE FRAMES ELEVATION LOW HIGH DZ_OVER_DX [LAST.rgba]
 */
#include <CL/cl.h>
#include <math.h>
#include <spimray.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static const char *const kernel_source =
    "constant sampler_t smooth = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR;\n"
    "kernel void cast(read_only image3d_t volume, global uchar4 *pixels, float4 right,\n"
    "                 float4 down, float4 step, float2 window) {\n"
    "    int x = get_global_id(0), y = get_global_id(1), side = get_global_size(0);\n"
    "    float4 size = convert_float4(get_image_dim(volume));\n"
    "    float4 start = size / 2 + (x + 0.5f - side / 2) * right + (y + 0.5f - side / 2) * down;\n"
    "    float3 a = -start.xyz / step.xyz, b = (size - start).xyz / step.xyz;\n"
    "    float3 near = fmin(a, b), far = fmax(a, b);\n"
    "    int first = ceil(fmin(fmax(fmax(near.x, near.y), near.z), 1e6f));\n"
    "    int last = floor(fmax(fmin(fmin(far.x, far.y), far.z), -1e6f));\n"
    "    float peak = 0;\n"
    "    for (int k = first; k <= last; k++)\n"
    "        peak = fmax(peak, read_imagef(volume, smooth, start + (float)k * step).x);\n"
    "    uchar gray = convert_uchar_sat_rte(255 * (peak - window.x) / (window.y - window.x));\n"
    "    pixels[y * side + x] = (uchar4)(gray, gray, gray, 255);\n"
    "}\n";

enum { VOLUME = 1, DEVICE, SIDE, FRAMES, ELEVATION, LOW, HIGH, Z_STEP, PICTURE };

static void require(bool holds, const char *what)
{
    if (holds) return;
    (void)fprintf(stderr, "plain-caster: %s\n", what);
    exit(EXIT_FAILURE);
}

static double now_ms(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return 1e3 * (double)time.tv_sec + 1e-6 * (double)time.tv_nsec;
}

static cl_device_id find_device(const char *wanted)
{
    cl_platform_id platforms[16];
    cl_uint count = 0;
    clGetPlatformIDs(16, platforms, &count);
    for (cl_uint i = 0; i < count && i < 16; i++) {
        cl_device_id device;
        char name[256];
        if (!clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_ALL, 1, &device, NULL) &&
            !clGetDeviceInfo(device, CL_DEVICE_NAME, sizeof name, name, NULL) &&
            strstr(name, wanted))
            return device;
    }
    require(false, "no device has that name");
    return NULL;
}

/* Sets *top to the value that the image reads as 1. */
static cl_mem load_volume(cl_context context, const char *path, double *top)
{
    spim_error err;
    spim_context *ctx;
    spim_source *source;
    require(!spim_context_create(NULL, &ctx, &err), err.message);
    require(!spim_source_open(ctx, path, NULL, &source, &err), err.message);
    const spim_source_info *info = spim_source_describe(source);
    bool wide = info->dtype == SPIM_DTYPE_UINT16;
    require(wide || info->dtype == SPIM_DTYPE_UINT8, "the volume must be uint8 or uint16");
    *top = wide ? UINT16_MAX : UINT8_MAX;

    cl_image_format format = {CL_R, wide ? CL_UNORM_INT16 : CL_UNORM_INT8};
    cl_image_desc shape = {CL_MEM_OBJECT_IMAGE3D, (size_t)info->shape.x, (size_t)info->shape.y,
                           (size_t)info->shape.z};
    size_t bytes = shape.image_width * shape.image_height * shape.image_depth << wide;
    void *voxels = malloc(bytes);
    require(!spim_source_read(source, NULL, voxels, bytes, &err), err.message);
    cl_mem image = clCreateImage(context, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, &format, &shape,
                                 voxels, NULL);
    require(image, "cannot create the image");
    free(voxels);
    spim_source_destroy(source);
    spim_context_destroy(ctx);
    return image;
}

static void aim(cl_kernel kernel, double azimuth, double elevation, double z_step)
{
    double a = azimuth * M_PI / 180, e = elevation * M_PI / 180;
    const double axes[3][3] = {{cos(a), 0, -sin(a) / z_step},
                               {-sin(a) * sin(e), cos(e), -cos(a) * sin(e) / z_step},
                               {sin(a) * cos(e), sin(e), cos(a) * cos(e) / z_step}};
    for (cl_uint i = 0; i < 3; i++) {
        const double *v = axes[i];
        double length = i == 2 ? hypot(hypot(v[0], v[1]), v[2]) : 1;
        cl_float4 vector = {
            {(float)(v[0] / length), (float)(v[1] / length), (float)(v[2] / length), 0}};
        require(!clSetKernelArg(kernel, 2 + i, sizeof vector, &vector), "cannot aim");
    }
}

/* Returns the kernel's milliseconds. */
static double cast(cl_command_queue queue, cl_kernel kernel, size_t side, cl_mem pixels, void *host)
{
    cl_event event;
    cl_ulong start, end;
    require(
        !clEnqueueNDRangeKernel(queue, kernel, 2, NULL, (size_t[]){side, side}, (size_t[]){8, 16},
                                0, NULL, &event) &&
            !clEnqueueReadBuffer(queue, pixels, CL_TRUE, 0, 4 * side * side, host, 0, NULL, NULL),
        "cannot cast; the side must be a multiple of 16");
    clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_START, sizeof start, &start, NULL);
    clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof end, &end, NULL);
    clReleaseEvent(event);
    return 1e-6 * (double)(end - start);
}

int main(int argc, char **argv)
{
    require(argc >= PICTURE, "too few arguments; see the top of plain_caster.c");
    double number[PICTURE], top;
    for (int i = SIDE; i < PICTURE; i++) number[i] = strtod(argv[i], NULL);
    size_t side = (size_t)number[SIDE], bytes = 4 * side * side;

    cl_device_id device = find_device(argv[DEVICE]);
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueue(context, device, CL_QUEUE_PROFILING_ENABLE, NULL);
    cl_program program =
        clCreateProgramWithSource(context, 1, (const char *[]){kernel_source}, NULL, NULL);
    require(!clBuildProgram(program, 1, &device, "", NULL, NULL), "cannot build the kernel");
    cl_kernel kernel = clCreateKernel(program, "cast", NULL);

    cl_mem volume = load_volume(context, argv[VOLUME], &top);
    cl_mem pixels = clCreateBuffer(context, CL_MEM_WRITE_ONLY, bytes, NULL, NULL);
    cl_mem pinned = clCreateBuffer(context, CL_MEM_ALLOC_HOST_PTR, bytes, NULL, NULL);
    void *host =
        clEnqueueMapBuffer(queue, pinned, CL_TRUE, CL_MAP_WRITE, 0, bytes, 0, NULL, NULL, NULL);
    cl_float2 window = {{(float)(number[LOW] / top), (float)(number[HIGH] / top)}};
    require(host && !clSetKernelArg(kernel, 0, sizeof(cl_mem), &volume) &&
                !clSetKernelArg(kernel, 1, sizeof(cl_mem), &pixels) &&
                !clSetKernelArg(kernel, 5, sizeof window, &window),
            "cannot set up the kernel");

    double frame_ms = 0, kernel_ms = 0;
    for (int frame = -4; frame < number[FRAMES]; frame++) {
        if (frame == 0) frame_ms = kernel_ms = 0;
        double start = now_ms();
        aim(kernel, 360 * frame / number[FRAMES], number[ELEVATION], number[Z_STEP]);
        kernel_ms += cast(queue, kernel, side, pixels, host);
        frame_ms += now_ms() - start;
    }
    printf("{\"ms_per_frame\": %f, \"kernel_ms\": %f}\n", frame_ms / number[FRAMES],
           kernel_ms / number[FRAMES]);

    if (argc > PICTURE) {
        FILE *file = fopen(argv[PICTURE], "wb");
        require(file && fwrite(host, 1, bytes, file) == bytes && fclose(file) == 0,
                "cannot write the picture");
    }
    return EXIT_SUCCESS;
}
