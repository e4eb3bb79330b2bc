/* NIfTI-1, or NIfTI-2 for a side that the former cannot count. Its world is ours, in µm. */
#include <stdlib.h>

#include "formats/common/record.h"
#include "formats/plain/nifti.h"
#include "formats/write/writer.h"
#include "os/path.h"

typedef struct {
    const spim_nifti_layout *layout;
    char *bytes;
} header;

/* In this machine's byte order, as the voxels are. */
static void put(header self, spim_nifti_field field, int index, double number)
{
    char *at = self.bytes + field.at + (size_t)index * (size_t)field.bytes;
    const size_t bytes = (size_t)field.bytes;
    if (!field.is_real)
        memcpy(at, (const char *)&(int64_t){(int64_t)number} + (SPIM_BIG_ENDIAN ? 8 - bytes : 0),
               bytes);
    else if (bytes == sizeof(float))
        memcpy(at, &(float){fabs(number) < 1e38 ? (float)number : 0}, bytes);
    else
        memcpy(at, &number, bytes);
}

/* The quaternion's b, c and d, for three perpendicular unit vectors of the right hand. Each row
 * holds four times the products of one component with all, and the largest is the most exact. */
static spim_vec quaternion_of(const spim_vec axes[3])
{
    const double *x = axes[0].at, *y = axes[1].at, *z = axes[2].at;
    const double products[4][4] = {{1 + x[0] + y[1] + z[2], y[2] - z[1], z[0] - x[2], x[1] - y[0]},
                                   {y[2] - z[1], 1 + x[0] - y[1] - z[2], x[1] + y[0], z[0] + x[2]},
                                   {z[0] - x[2], x[1] + y[0], 1 - x[0] + y[1] - z[2], y[2] + z[1]},
                                   {x[1] - y[0], z[0] + x[2], y[2] + z[1], 1 - x[0] - y[1] + z[2]}};
    int best = 0;
    for (int i = 1; i < 4; i++)
        if (products[i][i] > products[best][best]) best = i;
    const double *row = products[best];
    return spim_vec_scale((spim_vec){{row[1], row[2], row[3]}},
                          (row[0] < 0 ? -0.5 : 0.5) / sqrt(row[best]));
}

/* Both forms map the indices of voxels' centres. The qform cannot shear. */
static void put_place(header self, const spim_source *source)
{
    enum { ALIGNED = 2 };
    const spim_nifti_layout *layout = self.layout;
    const spim_affine map = source->world_from_voxel;
    const spim_vec centre = spim_affine_point(&map, (spim_vec){{0.5, 0.5, 0.5}});
    spim_vec axes[3];
    for (int axis = 0; axis < 3; axis++) {
        axes[axis] = spim_vec_unit(map.column[axis]);
        put(self, layout->pixdim, axis + 1, source->unit * spim_vec_length(map.column[axis]));
    }
    for (int i = 0; i < 12; i++)
        put(self, layout->sform, i,
            source->unit * (i % 4 < 3 ? map.column[i % 4] : centre).at[i / 4]);
    put(self, layout->form_codes, 1, ALIGNED);
    const double hand = spim_vec_dot(spim_vec_cross(axes[0], axes[1]), axes[2]);
    put(self, layout->pixdim, 0, hand < 0 ? -1 : 1);
    if (fabs(hand) < 1 - 1e-10) return;
    axes[2] = spim_vec_scale(axes[2], hand);
    for (int i = 0; i < 3; i++) {
        put(self, layout->qform, i, quaternion_of(axes).at[i]);
        put(self, layout->qform, 3 + i, source->unit * centre.at[i]);
    }
    put(self, layout->form_codes, 0, ALIGNED);
}

static void put_header(header self, const spim_source *source, size_t bytes)
{
    const spim_nifti_layout *layout = self.layout;
    const spim_axes shape = source->info.shape;
    const spim_stored_type type = spim_stored_of(source->info.dtype);
    const int64_t dim[8] = {
        shape.c > 1 ? 5 : 3 + (shape.t > 1), shape.x, shape.y, shape.z, shape.t, shape.c, 1, 1};
    put(self, (spim_nifti_field){0, 4}, 0, layout->bytes);
    memcpy(self.bytes + layout->magic_at, layout->magic, layout->magic[4] ? 8 : 4);
    for (int i = 0; i < SPIM_COUNT(dim); i++) {
        put(self, layout->dim, i, (double)dim[i]);
        put(self, layout->pixdim, i, 1);
    }
    put(self, layout->datatype, 0, spim_nifti_datatype(type));
    put(self, layout->bitpix, 0, 8 * type.size);
    put(self, layout->vox_offset, 0, (double)bytes);
    put(self, layout->scaling, 0, 1);
    put(self, layout->intent, 0,
        shape.c > 1 ? NIFTI_VECTORS : NIFTI_LABELS * source->channels->is_labels);
    for (int i = 0; i < 2 && shape.c == 1; i++)
        put(self, layout->display, i, source->channels->window[1 - i]);
    /* Uneven times have their mean step here. */
    const double step = source->times && shape.t > 1
                            ? spim_source_time(source, shape.t - 1) / (double)(shape.t - 1)
                            : source->info.time_interval_s;
    if (step > 0) put(self, layout->pixdim, 4, step);
    put(self, layout->units, 0,
        NIFTI_MICROMETRES * spim_source_is_calibrated(source) + NIFTI_SECONDS * (step > 0));
    put_place(self, source);
}

spim_status spim_write_nifti(const spim_save_job *job, spim_error *err)
{
    const spim_source *source = job->source;
    const spim_axes shape = source->info.shape;
    if (spim_source_is_calibrated(source) && shape.z > 1 && source->info.voxel_size_um[2] == 0)
        spim_log(
            job->logger, SPIM_LOG_WARNING,
            "'%s' states no z step, and NIfTI must have one; writing %g µm (--voxel-size sets it)",
            source->name, spim_source_sides(source).at[2]);
    spim_builder record = {0};
    spim_builder_add(&record, SPIM_RECORD_IN_IMAGEJ);
    spim_record_write(source, SPIM_RECORD_TIMES | SPIM_RECORD_WINDOWS | SPIM_RECORD_LOOKS, &record);
    char *text = spim_builder_finish(&record);
    const bool is_large =
        spim_max(spim_max(shape.x, shape.y), spim_max(shape.z, shape.t)) > INT16_MAX;
    const spim_nifti_layout *layout = &spim_nifti_layouts[is_large];
    const spim_nifti_field extension = {layout->bytes + NIFTI_EXTENDER, 4};
    const size_t extension_bytes =
                     text ? (size_t)spim_round_up(8 + (int64_t)strlen(text) + 1, 16) : 0,
                 bytes = (size_t)extension.at + extension_bytes;
    const header self = {layout, text ? calloc(1, bytes) : NULL};
    spim_status status = self.bytes ? SPIM_OK : spim_fail_memory(err, "a header");
    if (!status) {
        put_header(self, source, bytes);
        self.bytes[layout->bytes] = 1;
        put(self, extension, 0, (double)extension_bytes);
        put(self, extension, 1, NIFTI_COMMENT);
        memcpy(self.bytes + extension.at + 8, text, strlen(text) + 1);
        const spim_plane_file file = {self.bytes, .head_bytes = bytes, .channels_outside = true};
        status = (spim_path_ends_with(job->path, ".gz") ? spim_write_gzip_planes
                                                        : spim_write_planes)(job, &file, err);
    }
    free(self.bytes);
    free(text);
    return status;
}
