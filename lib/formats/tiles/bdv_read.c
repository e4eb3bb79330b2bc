/* A BigDataViewer XML whose images stay in the microscope's files, as BigStitcher's loader
 * "filemap2" has them. It is read as a list of tiles, so each file must hold all of its tile. */
#include <stdlib.h>

#include "formats/common/units.h"
#include "formats/tiles/tiles.h"
#include "os/path.h"
#include "source/pose.h"

/* Where the images of a setup are. */
typedef struct {
    const char *name;
    int series, channel;
} mapping;

static int number_in(const spim_xml *element, const char *attribute)
{
    return (int)fmax(fmin(spim_stated_number(spim_xml_attribute(element, attribute), 0), INT32_MAX),
                     0);
}

static bool is_same_image(const mapping *a, const mapping *b)
{
    return a->series == b->series && strcmp(a->name, b->name) == 0;
}

static spim_status refuse_split(const char *path, spim_error *err)
{
    return spim_fail(
        err, SPIM_ERR_FORMAT,
        "'%s' has the channels or time points of a tile in several files, which spimray "
        "does not read; open the images themselves, or resave them as HDF5 or N5 in "
        "BigStitcher",
        path);
}

static spim_status read_mappings(const spim_xml *root, const char *path, const spim_bdv *views,
                                 mapping *mappings, spim_error *err)
{
    int64_t at = 0;
    SPIM_XML_EACH (element, spim_xml_find(root, "SequenceDescription/ImageLoader/files"),
                   "FileMapping") {
        const int id = number_in(element, "view_setup");
        for (int64_t tried = 0; tried < views->setup_count && views->setups[at].id != id; tried++)
            at = (at + 1) % views->setup_count;
        const mapping own = {spim_xml_child_text(element, "file"), number_in(element, "series"),
                             number_in(element, "channel")};
        if (views->setups[at].id != id || !own.name) continue;
        if (mappings[at].name &&
            (!is_same_image(&own, &mappings[at]) || own.channel != mappings[at].channel))
            return refuse_split(path, err);
        mappings[at] = own;
    }
    return SPIM_OK;
}

/* A setup's `channel` becomes that within its file. */
static spim_status list_tiles(const spim_open_request *request, const char *base,
                              const mapping *mappings, spim_error *err)
{
    spim_tile_list *list = request->input->state;
    spim_bdv *views = spim_tile_list_views(list);
    for (int64_t i = 0; i < views->setup_count; i++) {
        spim_bdv_setup *setup = &views->setups[i];
        setup->series = -1;
        setup->channel = mappings[i].channel;
        for (int64_t other = 0; other < i && mappings[i].name && setup->series < 0; other++) {
            if (!mappings[other].name || views->setups[other].view != setup->view) continue;
            if (!is_same_image(&mappings[other], &mappings[i]))
                return refuse_split(request->path, err);
            setup->series = views->setups[other].series;
        }
        if (!mappings[i].name || setup->series >= 0) continue;
        setup->series = views->series_count++;
        char *name = spim_path_join(base && strcmp(base, ".") != 0 ? base : "", mappings[i].name);
        const spim_status status =
            name ? spim_tile_list_add_named(list, request, name, mappings[i].series,
                                            (spim_vec){{NAN}}, err)
                 : spim_fail_memory(err, "a path");
        free(name);
        if (status) return spim_fail_within(err, status, "'%s'", request->path);
    }
    return views->series_count
               ? SPIM_OK
               : spim_fail(err, SPIM_ERR_FORMAT, "'%s' names no image", request->path);
}

static spim_status read_list(const spim_open_request *request, const spim_xml *root,
                             spim_error *err)
{
    spim_tile_list *list;
    SPIM_TRY(spim_tile_list_begin(request->input, &list, err));
    spim_bdv *views = spim_tile_list_views(list);
    SPIM_TRY(spim_bdv_read_document(root, request->path, views, err));
    if (!views->setup_count || views->setup_count > SPIM_BDV_MOST_SETUPS)
        return spim_fail(err, SPIM_ERR_FORMAT, "'%s' may have 1 to %d view setups", request->path,
                         SPIM_BDV_MOST_SETUPS);
    mapping *mappings = calloc((size_t)views->setup_count, sizeof *mappings);
    spim_status status = mappings ? read_mappings(root, request->path, views, mappings, err)
                                  : spim_fail_memory(err, "a list of tiles");
    if (!status) status = list_tiles(request, spim_xml_child_text(root, "BasePath"), mappings, err);
    free(mappings);
    return status;
}

/* A channel that the XML leaves out lies as the tile's first setup does. */
spim_status spim_tile_place_as_view(const spim_bdv *views, int series, spim_source *tile,
                                    spim_error *err)
{
    const int64_t channels = tile->info.shape.c;
    if (tile->info.shape.t > views->time_count)
        return spim_fail(
            err, SPIM_ERR_FORMAT,
            "the files of '%s' hold more time points than it describes; open them themselves",
            tile->name);
    spim_bdv_series *own = malloc(sizeof *own + (size_t)channels * sizeof *own->at);
    if (!own) return spim_fail_memory(err, "a source");
    *own = (spim_bdv_series){views, views->setups, channels};
    while (own->finest->series != series) own->finest++;
    for (int64_t c = 0; c < channels; c++) own->at[c].setup = own->finest;
    for (const spim_bdv_setup *setup = own->finest; setup < views->setups + views->setup_count;
         setup++) {
        if (setup->series != series || setup->channel >= channels) continue;
        own->at[setup->channel].setup = setup;
        spim_source_set_name(tile, setup->channel, setup->name);
    }
    const spim_affine finest_from_level = spim_finest_from_level(tile);
    for (int axis = 0; axis < 3; axis++) {
        const double side = own->finest->voxel_size[axis] * own->finest->unit_um;
        tile->info.voxel_size_um[axis] =
            side >= 1e-9 && side <= 1e9 ? side * finest_from_level.column[axis].at[axis] : 0;
        tile->info.origin_um[axis] = NAN;
    }
    free(tile->placements);
    tile->placements = NULL;
    tile->unit = 1;
    tile->info.format = "bdv";
    const spim_status status = spim_bdv_place(own, tile, err);
    spim_source_remap(tile, NULL, &finest_from_level);
    free(own);
    return status;
}

static spim_status open_files(const spim_open_request *request, spim_source **out, spim_error *err)
{
    if (!request->input->state) {
        spim_xml *root;
        SPIM_TRY(spim_xml_load(request->path, &root, err));
        const spim_status status = read_list(request, root, err);
        spim_xml_destroy(root);
        SPIM_TRY(status);
    }
    return spim_tile_list_open(request, out, err);
}

static bool probe(const char head[SPIM_PROBE_BYTES])
{
    return spim_format_bdv.probe(head) && strstr(head, "\"spimreconstruction.filemap2\"") &&
           strstr(head, "<FileMapping");
}

const spim_format_row spim_format_bdv_files = {"BigDataViewer", probe, .open = open_files,
                                               SPIM_TAKES_AXES | SPIM_TAKES_DATASET};
