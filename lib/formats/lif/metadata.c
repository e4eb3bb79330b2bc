/* What the XML of a LIF says of a series. */
#include <stdlib.h>

#include "formats/common/samples.h"
#include "formats/lif/lif.h"
#include "source/stamps.h"

spim_lif_dimension spim_lif_dimension_of(const spim_xml *element)
{
    spim_lif_dimension own = {spim_lif_count(element, "DimID"),
                              spim_max(spim_lif_count(element, "NumberOfElements"), 1),
                              spim_lif_count(element, "BytesInc")};
    const char *unit = spim_xml_attribute(element, "Unit");
    const double size = own.id == LIF_T ? spim_seconds_in(unit) : spim_micrometres_in(unit);
    own.origin = size * spim_lif_number(element, "Origin", 0);
    if (own.length > 1)
        own.step = size * spim_lif_number(element, "Length", 0) / (double)(own.length - 1);
    return own;
}

static const spim_xml *attachment(const spim_lif_series *series, const char *name)
{
    SPIM_XML_EACH (each, series->image, "Attachment") {
        const char *own = spim_xml_attribute(each, "Name");
        if (own && strcmp(own, name) == 0) return each;
    }
    return NULL;
}

/* Without the folder, as in "Leica/ALEXA 488". */
static const char *dye_named(const char *name)
{
    return name && strchr(name, '/') ? strchr(name, '/') + 1 : name;
}

/* A confocal's channels are its active detectors, in each of the settings that it runs through. */
static const char *dye_of_detector(const spim_lif_series *series, int64_t index)
{
    const spim_xml *hardware = attachment(series, "HardwareSetting"),
                   *sequence =
                       spim_xml_find(hardware, "LDM_Block_Sequential/LDM_Block_Sequential_List");
    const char *name = NULL;
    int64_t count = 0;
    SPIM_XML_EACH (setting, sequence ? sequence : hardware, "ATLConfocalSettingDefinition")
        SPIM_XML_EACH (detector, spim_xml_child(setting, "DetectorList"), "Detector") {
            if (!spim_lif_count(detector, "IsActive") || count++ != index) continue;
            SPIM_XML_EACH (band, spim_xml_child(setting, "Spectro"), "MultiBand")
                if (spim_lif_count(band, "Channel") == spim_lif_count(detector, "Channel"))
                    name = spim_xml_attribute(band, "DyeName");
        }
    return count == series->detectors ? dye_named(name) : NULL;
}

static const char *name_of(const spim_lif_series *series, const spim_xml *channel, int64_t index)
{
    SPIM_XML_EACH (property, channel, "ChannelProperty") {
        const char *key = spim_xml_child_text(property, "Key"),
                   *value = spim_xml_child_text(property, "Value");
        if (key && value && strcmp(key, "DyeName") == 0) return dye_named(value);
    }
    const spim_xml *camera = spim_xml_find(
        attachment(series, "HardwareSetting"),
        "ATLCameraSettingDefinition/WideFieldChannelConfigurator/WideFieldChannelInfo");
    for (int64_t i = 0; i < index && camera; i++) camera = spim_xml_next(camera);
    const char *name =
        camera ? spim_xml_attribute(camera, "UserDefName") : dye_of_detector(series, index);
    return name && *name ? name : spim_xml_attribute(channel, "NameOfMeasuredQuantity");
}

static void name_wavelength(const spim_lif_series *series, const char *dye, int64_t c,
                            spim_source *source)
{
    spim_phrase name;
    size_t used = spim_format(name.text, sizeof name.text, "%.60s", dye ? dye : "");
    int64_t index = c / series->detectors;
    for (int i = 0; i < 2; i++) {
        const spim_lif_dimension sweep = series->along[i ? LIF_EXCITATION : LIF_EMISSION];
        if (sweep.length > 1 && sweep.origin > 0)
            used += spim_format(name.text + used, sizeof name.text - used, "%s%s%.4g nm",
                                used ? " " : "", i ? "excited at " : "",
                                1e3 * (sweep.origin + (double)(index % sweep.length) * sweep.step));
        index /= sweep.length;
    }
    spim_source_set_name(source, c, name.text);
}

/* Display ranges are shares of the range of the channel's bits. */
static void name_channels(const spim_lif_series *series, spim_source *source)
{
    static const char *const tables[] = {"",    "Blue",    "Green",  "Cyan",
                                         "Red", "Magenta", "Yellow", "Gray"};
    const spim_xml *range =
        spim_xml_child(attachment(series, "ViewerScaling"), "ChannelScalingInfo");
    int64_t detector = 0;
    SPIM_XML_EACH (channel, spim_xml_find(series->image, "ImageDescription/Channels"),
                   "ChannelDescription") {
        const char *dye = name_of(series, channel, detector),
                   *table = spim_xml_attribute(channel, "LUTName");
        const int64_t color = spim_lif_count(channel, "ChannelTag");
        const double full = exp2(spim_lif_number(channel, "Resolution", 0)) - 1;
        for (int64_t c = detector++; c < source->info.shape.c; c += series->detectors) {
            name_wavelength(series, dye, c, source);
            for (uint32_t bits = 1; table && bits < SPIM_COUNT(tables); bits++)
                if (spim_same_word(table, tables[bits]))
                    spim_source_set_color(source, c,
                                          0xFF * ((bits & 4) << 14 | (bits & 2) << 7 | (bits & 1)));
            if (color >= 1 && color <= 3) spim_source_name_sample(source, c, NULL, (int)color - 1);
            if (range && !spim_lif_count(channel, "DataType"))
                spim_source_set_window(source, c,
                                       round(full * spim_lif_number(range, "BlackValue", 0)),
                                       round(full * spim_lif_number(range, "WhiteValue", 1)));
        }
        range = spim_xml_next(range);
    }
}

/* Each stored frame has a stamp in tenths of a microsecond: a word in hexadecimal, or before
 * LAS X 3.1 an element. */
static spim_status read_times(const spim_lif_series *series, spim_source *source, spim_error *err)
{
    const spim_xml *list = spim_xml_child(series->image, "TimeStampList"),
                   *element = spim_xml_child(list, "TimeStamp");
    char *words = list && list->text ? list->text : "";
    uint64_t frames = (uint64_t)spim_lif_count(list, "NumberOfTimeStamps"), first = 0;
    if (element) frames = 0;
    SPIM_XML_EACH (each, list, "TimeStamp") frames++;
    if (!frames || series->bytes % frames) return SPIM_OK;
    spim_stamps stamps = {0};
    spim_status status = SPIM_OK;
    for (uint64_t frame = 0, t = 0; t < (uint64_t)source->info.shape.t && !status; frame++) {
        const uint64_t ticks = element ? (uint64_t)spim_lif_count(element, "HighInteger") << 32 |
                                             (uint64_t)spim_lif_count(element, "LowInteger")
                                       : strtoull(words, &words, 16);
        if (!ticks) break;
        element = spim_xml_next(element);
        if (!first) first = ticks;
        if (frame ==
            (series->first + t * (uint64_t)series->along[LIF_T].stride) / (series->bytes / frames))
            status =
                spim_stamps_add(&stamps, (int64_t)t++, (double)(int64_t)(ticks - first) / 1e7, err);
    }
    if (!status) status = spim_source_set_times(source, &stamps, err);
    free(stamps.items);
    return status;
}

/* The stage's position, in metres, is stated for each tile or else with the settings. Flags say how
 * its axes lie in the picture. */
bool spim_lif_corner(const spim_lif_series *series, spim_vec *corner_um)
{
    const spim_xml *flags = attachment(series, "TileScanInfo"),
                   *tile = spim_xml_child(flags, "Tile"),
                   *hardware = attachment(series, "HardwareSetting");
    for (int64_t i = 0; i < series->tile && tile; i++) tile = spim_xml_next(tile);
    if (!tile) flags = spim_xml_child(hardware, "ATLConfocalSettingDefinition");
    if (!flags) flags = spim_xml_child(hardware, "ATLCameraSettingDefinition");
    const double stage[2] = {
        spim_lif_number(tile, "PosX", spim_lif_number(flags, "StagePosX", NAN)),
        spim_lif_number(tile, "PosY", spim_lif_number(flags, "StagePosY", NAN))};
    if (isnan(stage[0] + stage[1])) return false;
    for (int axis = 0; axis < 2; axis++)
        corner_um->at[axis] = stage[axis ^ (spim_lif_count(flags, "SwapXY") > 0)] *
                              (spim_lif_count(flags, axis ? "FlipY" : "FlipX") ? -1e6 : 1e6);
    corner_um->at[2] = 1e6 * spim_lif_number(tile, "PosZ", 1e-6 * series->along[LIF_Z].origin) -
                       series->along[LIF_Z].step / 2;
    return true;
}

/* A stack may run down. */
static void place(const spim_lif_series *series, spim_source *source)
{
    spim_affine map = source->world_from_voxel;
    for (int axis = 0; axis < 3; axis++)
        if (series->along[LIF_X + axis].step < 0) map.column[axis].at[axis] *= -1;
    const bool is_stated = spim_lif_corner(series, &map.shift);
    spim_source_place(source, map, is_stated ? SPIM_POSITION_STATED : SPIM_POSITION_NONE);
}

spim_status spim_lif_annotate(const spim_lif_series *series, spim_source *source, spim_error *err)
{
    name_channels(series, source);
    if (spim_source_is_calibrated(source)) place(series, source);
    return read_times(series, source, err);
}
