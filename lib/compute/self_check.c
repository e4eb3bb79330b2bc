#include "compute/self_check.h"

#include "compute/launch.h"
#include "compute/upload.h"

enum { VOLUME_SIDE = 4, PICTURE_SIDE = 8, STEPS = 3 };

/* The volume is a ramp, which trilinear interpolation reproduces. It rises along the rays, so each
 * ray's maximum is its last sample. */
static double ramp(double x, double y, double z)
{
    return 100 + 1000 * x + 3000 * y + 17000 * z;
}

static spim_status fill_with_ramp(void *user, const spim_slab *slab, spim_error *err)
{
    (void)user;
    (void)err;
    for (size_t z = 0; z < VOLUME_SIDE; z++)
        for (size_t y = 0; y < VOLUME_SIDE; y++) {
            uint16_t *row = (uint16_t *)(slab->data + z * slab->plane_bytes + y * slab->row_bytes);
            for (int x = 0; x < VOLUME_SIDE; x++) row[x] = (uint16_t)ramp(x, (double)y, (double)z);
        }
    return SPIM_OK;
}

static spim_status upload_ramp(const spim_voxels *voxels, spim_error *err)
{
    const spim_slab all = {.rows = VOLUME_SIDE, .planes = VOLUME_SIDE};
    spim_upload upload;
    spim_status status = spim_upload_begin(&upload, voxels, 1, voxels->memory->bytes, err);
    if (!status) status = spim_upload_slab(&upload, &all, all, fill_with_ramp, NULL, err);
    return spim_upload_end(&upload, status, err);
}

static spim_status compare(const spim_device *device, const float *picture, spim_vec stride,
                           spim_error *err)
{
    spim_vec end = spim_vec_scale(stride, STEPS);
    for (int v = 0; v < PICTURE_SIDE; v++)
        for (int u = 0; u < PICTURE_SIDE; u++) {
            double expected = ramp(0.25 * u + end.at[0], 0.25 * v + end.at[1], end.at[2]);
            double got = picture[v * PICTURE_SIDE + u];
            if (!(fabs(got - expected) <= 170)) /* 1% of the largest step */
                return spim_fail(err, SPIM_ERR_DEVICE,
                                 "device '%s' fails the self-check in the %s form: it gives %g "
                                 "instead of %g",
                                 device->facts.name, spim_form_name(device->form), got, expected);
        }
    return SPIM_OK;
}

spim_status spim_self_check(spim_device *device, spim_error *err)
{
    static const int64_t size[3] = {VOLUME_SIDE, VOLUME_SIDE, VOLUME_SIDE}, origin[3] = {0};
    const spim_vec stride = {{0.375, 0.125, 0.875}};
    float picture[PICTURE_SIDE * PICTURE_SIDE];
    spim_voxels voxels = {0};
    spim_memory *result = NULL;
    spim_kernel *kernel;

    if (device->form == SPIM_FORM_IMAGE && !spim_image_formats_supported(device))
        return spim_fail(err, SPIM_ERR_DEVICE, "device '%s' has no one-component 3D images",
                         device->facts.name);
    spim_status status = spim_voxels_create(device, size, sizeof(uint16_t), &voxels, err);
    if (status) goto done;
    status = upload_ramp(&voxels, err);
    if (status) goto done;
    status = spim_buffer_create(device, sizeof picture, &result, err);
    if (status) goto done;
    status = spim_kernel_get(device, "self_check.cl", spim_voxels_defines(&voxels, false).text,
                             "self_check", &kernel, err);
    if (status) goto done;

    spim_range range = spim_voxels_packets(&voxels, PICTURE_SIDE, PICTURE_SIDE);
    voxel_layout layout = spim_voxels_layout(&voxels, origin);
    status = SPIM_LAUNCH(kernel, range, err, voxels.memory, result,
                         SPIM_STRUCT(voxel_layout, &layout), PICTURE_SIDE, spim_float4(stride, 0));
    if (status) goto done;
    spim_rows all = {0, sizeof picture, sizeof picture, sizeof picture, 1};
    status = spim_buffer_read_rows(result, all, picture, err);
    if (status) goto done;
    status = compare(device, picture, stride, err);
done:
    spim_memory_destroy(result);
    spim_voxels_clear(&voxels);
    return status;
}
