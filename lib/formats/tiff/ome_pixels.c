/* What OME-XML says of an image's voxel size, times, position and channels. */
#include "formats/common/units.h"
#include "formats/tiff/ome.h"

int64_t spim_ome_count(const spim_xml *element, const char *name, int64_t absent)
{
    return (int64_t)fmin(
        fmax(spim_stated_number(spim_xml_attribute(element, name), (double)absent), 0), INT32_MAX);
}

const spim_xml *spim_ome_image(const spim_xml *ome, int64_t index)
{
    const spim_xml *image = spim_xml_child(ome, "Image");
    while (image && index--) image = spim_xml_next(image);
    return image;
}

/* A quantity and its unit are two attributes. Positions default to the stage's own unit, which is
 * micrometres in practice. */
static double quantity(const spim_xml *element, const char *prefix, int suffix, bool is_time)
{
    char name[32], unit_name[40];
    spim_format(name, sizeof name, "%s%c", prefix, suffix);
    spim_format(unit_name, sizeof unit_name, "%sUnit", name);
    const char *unit = spim_xml_attribute(element, unit_name);
    const bool is_usual =
        !unit || (!spim_starts_with(name, "Physical") && strcmp(unit, "reference frame") == 0);
    return spim_stated_number(spim_xml_attribute(element, name), 0) *
           (is_usual ? 1 : (is_time ? spim_seconds_in(unit) : spim_micrometres_in(unit)));
}

/* The lowest of those that have a position; they may be listed in any order. */
static const spim_xml *first_placed_plane(const spim_xml *image)
{
    const spim_xml *first = NULL;
    SPIM_XML_EACH (plane, spim_xml_child(image, "Pixels"), "Plane") {
        if (!spim_xml_attribute(plane, "PositionX") && !spim_xml_attribute(plane, "PositionY") &&
            !spim_xml_attribute(plane, "PositionZ"))
            continue;
        if (!first || spim_ome_count(plane, "TheZ", 0) < spim_ome_count(first, "TheZ", 0))
            first = plane;
        if (!spim_ome_count(first, "TheZ", 0)) break;
    }
    return first;
}

bool spim_ome_plane_position(const spim_xml *plane, spim_vec *position_um)
{
    for (int axis = 0; axis < 3; axis++)
        position_um->at[axis] = quantity(plane, "Position", 'X' + axis, false);
    return spim_xml_attribute(plane, "PositionX") || spim_xml_attribute(plane, "PositionY");
}

/* False if it states none. Some writers give each plane only its height in the stack. */
static bool read_position(const spim_xml *image, spim_vec *position)
{
    const spim_xml *label = spim_xml_child(image, "StageLabel");
    if (spim_ome_plane_position(first_placed_plane(image), position)) return true;
    if (!spim_xml_attribute(label, "X") && !spim_xml_attribute(label, "Y"))
        return position->at[2] != 0;
    for (int axis = 0; axis < 3; axis++)
        position->at[axis] = quantity(label, "", 'X' + axis, false);
    return true;
}

spim_status spim_ome_read_stamps(const spim_xml *ome, int64_t index, spim_stamps *stamps,
                                 spim_error *err)
{
    SPIM_XML_EACH (plane, spim_xml_child(spim_ome_image(ome, index), "Pixels"), "Plane")
        if (!isnan(spim_stated_number(spim_xml_attribute(plane, "DeltaT"), NAN)))
            SPIM_TRY(spim_stamps_add(stamps, spim_ome_count(plane, "TheT", 0),
                                     spim_round_to_digits(quantity(plane, "DeltaT", 0, true), 15),
                                     err));
    return SPIM_OK;
}

int64_t spim_ome_samples(const spim_xml *pixels)
{
    return spim_clamp(spim_ome_count(spim_xml_child(pixels, "Channel"), "SamplesPerPixel", 1), 1,
                      SPIM_MAX_CHANNELS);
}

/* The colour is RGBA. One that is clear or black, or that all channels have, is another writer's
 * default. */
static int64_t color_of(const spim_xml *ome, const spim_xml *pixels, const spim_xml *channel)
{
    const char *color = spim_xml_attribute(channel, "Color"),
               *creator = spim_xml_attribute(ome, "Creator");
    const double rgba = spim_stated_number(color, 0);
    const uint32_t rgb = fabs(rgba) <= UINT32_MAX ? (uint32_t)(int64_t)rgba >> 8 : 0;
    if (color && creator && spim_starts_with(creator, "spimray")) return rgb;
    const spim_xml *first = spim_xml_child(pixels, "Channel"), *other = spim_xml_next(first);
    for (int tried = 0; color && other && tried < 8; other = spim_xml_next(other), tried++) {
        const char *its = spim_xml_attribute(other, "Color"),
                   *model = spim_xml_attribute(first, "Color");
        if (!its || !model || strcmp(its, model) != 0) break;
        if (!spim_xml_next(other)) return -1;
    }
    return rgb && rgba != INT32_MIN ? (int64_t)rgb : -1;
}

spim_status spim_ome_annotate(const spim_xml *ome, int64_t index, spim_tiff_image *image,
                              spim_error *err)
{
    const spim_xml *own = spim_ome_image(ome, index), *pixels = spim_xml_child(own, "Pixels");
    if (!pixels) return SPIM_OK;
    for (int axis = 0; axis < 3; axis++) {
        const double size = quantity(pixels, "PhysicalSize", 'X' + axis, false);
        if (size != 0) image->info.voxel_size_um[axis] = spim_round_to_digits(fabs(size), 15);
    }
    const double interval = quantity(pixels, "TimeIncrement", 0, true);
    if (interval > 0) image->info.time_interval_s = interval;
    SPIM_TRY(spim_ome_read_stamps(ome, index, &image->stamps, err));
    if (read_position(own, &image->origin)) image->origin_kind = SPIM_ORIGIN_IN_UM;
    image->shares_zero =
        read_position(spim_ome_image(ome, 0), &image->series_zero) || image->origin_kind;

    static const char *const colors[] = {"red", "green", "blue"};
    const int64_t samples = spim_ome_samples(pixels);
    int64_t c = 0;
    SPIM_XML_EACH (channel, pixels, "Channel") {
        const char *name = spim_xml_attribute(channel, "Name");
        if (samples == 1)
            SPIM_TRY(spim_tiff_image_channel(image, c,
                                             name ? name : spim_xml_attribute(channel, "Fluor"),
                                             color_of(ome, pixels, channel), err));
        for (int i = 0; samples == 3 && i < 3; i++)
            SPIM_TRY(spim_tiff_image_channel(image, 3 * c + i, colors[i], 0xFF0000 >> 8 * i, err));
        c++;
    }
    /* The schema of 2008, which an UltraMicroscope still writes. */
    SPIM_XML_EACH (channel, c || samples > 1 ? NULL : own, "LogicalChannel")
        SPIM_TRY(spim_tiff_image_channel(image, c++, spim_xml_attribute(channel, "Name"), -1, err));
    return SPIM_OK;
}
