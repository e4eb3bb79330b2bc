/* An OME-TIFF of one image. */
#include <inttypes.h>
#include <stdlib.h>
#include <tiffio.h>

#include "base/text.h"
#include "formats/common/record.h"
#include "formats/write/tiff_planes.h"

static const char *type_name(spim_dtype dtype)
{
    switch (dtype) {
    case SPIM_DTYPE_BOOL: return "uint8";
    case SPIM_DTYPE_FLOAT32: return "float";
    case SPIM_DTYPE_FLOAT64: return "double";
    default: return spim_dtype_name(dtype);
    }
}

static void add_channel(spim_builder *xml, const spim_channel *channel, int64_t index)
{
    spim_builder_add(xml, "<Channel ID=\"Channel:0:%" PRId64 "\" SamplesPerPixel=\"1\" Name=\"",
                     index);
    for (const char *letter = channel->name; *letter; letter++)
        if (strchr("<>&\"", *letter))
            spim_builder_add(xml, "&#%d;", *letter);
        else
            spim_builder_add(xml, "%c", *letter);
    if (channel->info.color)
        spim_builder_add(xml, "\" Color=\"%" PRId32,
                         (int32_t)(strtoul(channel->color + 1, NULL, 16) << 8 | 255));
    spim_builder_add(xml, "\"/>");
}

/* The first of a time point, if there is anything to say of it. */
static void add_plane(spim_builder *xml, const spim_source *source, int64_t time)
{
    const double *origin_um = source->info.origin_um;
    const bool has_origin = !isnan(origin_um[0]) && !time;
    if (!source->times && !has_origin) return;
    spim_builder_add(xml, "<Plane TheZ=\"0\" TheT=\"%" PRId64 "\" TheC=\"0\"", time);
    if (source->times)
        spim_builder_add(xml, " DeltaT=\"%.15g\" DeltaTUnit=\"s\"", source->times[time]);
    for (int axis = 0; axis < 3 && has_origin; axis++)
        spim_builder_add(xml, " Position%c=\"%.15g\" Position%cUnit=\"&#181;m\"", 'X' + axis,
                         origin_um[axis], 'X' + axis);
    spim_builder_add(xml, "/>");
}

static char *description_of(const spim_source *source)
{
    const spim_source_info *info = &source->info;
    const spim_axes *shape = &info->shape;
    spim_builder xml = {0};
    spim_builder_add(&xml,
                     "<?xml version=\"1.0\" encoding=\"UTF-8\"?>"
                     "<OME xmlns=\"http://www.openmicroscopy.org/Schemas/OME/2016-06\" "
                     "Creator=\"spimray %s\"><Image ID=\"Image:0\">"
                     "<Pixels ID=\"Pixels:0\" DimensionOrder=\"XYCZT\" Type=\"%s\" SizeX=\"%" PRId64
                     "\" SizeY=\"%" PRId64 "\" SizeZ=\"%" PRId64 "\" SizeC=\"%" PRId64
                     "\" SizeT=\"%" PRId64 "\"",
                     spim_version(), type_name(info->dtype), shape->x, shape->y, shape->z, shape->c,
                     shape->t);
    for (int axis = 0; axis < 3; axis++)
        if (info->voxel_size_um[axis] > 0)
            spim_builder_add(&xml, " PhysicalSize%c=\"%.15g\" PhysicalSize%cUnit=\"&#181;m\"",
                             'X' + axis, info->voxel_size_um[axis], 'X' + axis);
    if (info->time_interval_s > 0)
        spim_builder_add(&xml, " TimeIncrement=\"%.15g\" TimeIncrementUnit=\"s\"",
                         info->time_interval_s);
    spim_builder_add(&xml, ">");
    for (int64_t c = 0; c < shape->c; c++) add_channel(&xml, &source->channels[c], c);
    spim_builder_add(&xml, "<TiffData IFD=\"0\" PlaneCount=\"%" PRId64 "\"/>",
                     shape->t * shape->c * shape->z);
    for (int64_t t = 0; t < (source->times ? shape->t : 1); t++) add_plane(&xml, source, t);
    spim_builder_add(
        &xml,
        "</Pixels><AnnotationRef ID=\"Annotation:0\"/></Image><StructuredAnnotations>"
        "<MapAnnotation ID=\"Annotation:0\" Namespace=\"spimray\"><Value>" SPIM_RECORD_IN_OME);
    spim_record_write(source, SPIM_RECORD_WINDOWS | SPIM_RECORD_MIRRORS, &xml);
    spim_builder_add(&xml, "</M></Value></MapAnnotation></StructuredAnnotations></OME>");
    return spim_builder_finish(&xml);
}

spim_status spim_write_ome_tiff(const spim_save_job *job, spim_error *err)
{
    const double *size_um = job->source->info.voxel_size_um;
    char *description = description_of(job->source);
    if (!description) return spim_fail_memory(err, "a TIFF's header");
    const spim_tiff_design design = {description,
                                     size_um[0] > 0 ? RESUNIT_CENTIMETER : RESUNIT_NONE,
                                     {size_um[0] / 1e4, size_um[1] / 1e4}};
    spim_status status = spim_write_tiff_planes(job, &design, err);
    free(description);
    return status;
}
