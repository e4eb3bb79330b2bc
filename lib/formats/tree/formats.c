/* Zarr, N5 and HDF5 as inputs: finding the images in a tree. */
#include <stdlib.h>

#include "formats/bdv/bdv.h"
#include "formats/common/units.h"
#include "formats/tiff/ome.h"
#include "formats/tree/image.h"
#include "formats/tree/luxendo.h"
#include "os/path.h"

enum { DEEPEST_SEARCH = 8, MOST_NODES = 10000 };

typedef struct {
    spim_tree *tree;
    bool is_imaris;
    spim_luxendo luxendo;
    spim_names images; /* one path for each series */
    spim_xml *ome; /* what bioformats2raw leaves beside them; loaded for the first time series */
    bool has_sought_ome;
} contents;

static void release(void *state)
{
    contents *self = state;
    spim_tree_close(self->tree);
    spim_luxendo_clear(&self->luxendo);
    spim_names_clear(&self->images);
    spim_xml_destroy(self->ome);
    free(self);
}

/* Adds the node if it is an image, or else the images that it lists. */
static spim_status add_images_at(spim_tree *tree, const char *path, spim_node_kind *kind,
                                 spim_names *images, spim_error *err)
{
    json_t *attributes = NULL;
    SPIM_TRY(tree->ops->node(tree, path, kind, &attributes, err));
    spim_node_kind of_s0 = SPIM_NODE_NONE;
    bool is_image = *kind == SPIM_NODE_ARRAY || spim_ome_zarr_is_image(attributes);
    spim_status status =
        is_image ? SPIM_OK : tree->ops->node(tree, spim_key_in(path, "s0").text, &of_s0, NULL, err);
    if (!status)
        status = is_image || of_s0 == SPIM_NODE_ARRAY
                     ? spim_names_add(images, path, err)
                     : spim_ome_zarr_list_series(tree, path, attributes, images, err);
    json_decref(attributes);
    return status;
}

/* Tables, lists and texts are no candidates. */
static bool may_be_volume(spim_tree *tree, const char *path)
{
    spim_chunked *array;
    if (spim_tree_array(tree, path, &array, NULL)) return false;
    bool may = array->dims.rank >= 2;
    spim_chunked_close(array);
    return may;
}

static int depth_of(const char *path)
{
    int depth = 0;
    for (; *path; path++) depth += *path == '/';
    return depth;
}

/* Breadth first, and bounded, since links can make an HDF5 file endless. */
static spim_status search(spim_tree *tree, const char *start, spim_names *found, spim_names *others,
                          spim_error *err)
{
    spim_names groups = {0};
    spim_status status = spim_names_add(&groups, start, err);
    for (int64_t next = 0, seen = 0; !status && next < groups.count; next++) {
        spim_names names = {0};
        if (depth_of(groups.items[next]) < DEEPEST_SEARCH && seen < MOST_NODES)
            status = tree->ops->list(tree, groups.items[next], &names, err);
        for (int64_t i = 0; !status && i < names.count && seen++ < MOST_NODES; i++) {
            const spim_key path = spim_key_in(groups.items[next], "%s", names.items[i]);
            spim_node_kind kind;
            int64_t before = found->count;
            status = add_images_at(tree, path.text, &kind, found, err);
            if (!status && kind == SPIM_NODE_ARRAY && !may_be_volume(tree, path.text)) {
                free(found->items[--found->count]);
                status = spim_names_add(others, path.text, err);
            }
            if (!status && kind == SPIM_NODE_GROUP && found->count == before)
                status = spim_names_add(&groups, path.text, err);
        }
        spim_names_clear(&names);
    }
    spim_names_clear(&groups);
    return status;
}

static spim_phrase listing(const spim_names *names)
{
    spim_phrase list = {""};
    size_t used = 0;
    for (int64_t i = 0; i < names->count; i++) {
        bool fits = used + strlen(names->items[i]) + 8 < sizeof list.text;
        used += spim_format(list.text + used, sizeof list.text - used, "%s%s", i ? ", " : "",
                            fits ? names->items[i] : "...");
        if (!fits) break;
    }
    return list;
}

/* `path` is no image itself. A lone one below it is taken, and among several the user chooses. */
static spim_status choose_below(contents *self, const char *path, bool exists,
                                const spim_open_request *request, spim_error *err)
{
    spim_names *found = &self->images, others = {0};
    spim_status status = search(self->tree, exists ? path : "", found, &others, err);
    if (!status && exists && !found->count && others.count == 1)
        status = spim_names_add(found, others.items[0], err);
    const spim_phrase names = listing(found->count ? found : &others);
    spim_names_clear(&others);
    if (status) return status;
    if (!exists)
        return spim_fail(err, SPIM_ERR_FORMAT, "'%s' has no dataset '%s'%s%s", request->path, path,
                         *names.text ? "; choose from " : "", names.text);
    if (found->count != 1)
        return spim_fail(err, SPIM_ERR_FORMAT, "'%s' holds %s; name one with --dataset%s%s",
                         request->path,
                         found->count ? "several datasets" : "no image that can be found",
                         *names.text ? ": " : "", names.text);
    spim_log(request->logger, SPIM_LOG_NOTE, "reading the dataset '%s' of '%s'", found->items[0],
             request->path);
    return SPIM_OK;
}

static spim_status survey(contents *self, const spim_open_request *request, spim_error *err)
{
    const char *wish = request->input->dataset;
    if (!wish && strcmp(self->tree->format, "hdf5") == 0) {
        SPIM_TRY(spim_tree_has(self->tree, SPIM_IMARIS_MARK, &self->is_imaris, err));
        if (!self->is_imaris) SPIM_TRY(spim_luxendo_survey(self->tree, &self->luxendo, err));
    }
    if (self->is_imaris || self->luxendo.views.count) return SPIM_OK;

    spim_key path = spim_key_in("", "%s", wish ? wish + strspn(wish, "/") : "");
    for (size_t end = strlen(path.text); end && path.text[end - 1] == '/';) path.text[--end] = '\0';
    spim_node_kind kind;
    SPIM_TRY(add_images_at(self->tree, path.text, &kind, &self->images, err));
    return self->images.count ? SPIM_OK
                              : choose_below(self, path.text, kind != SPIM_NODE_NONE, request, err);
}

/* The caller releases *attributes, whether or not this succeeds. */
static spim_status read_image(spim_tree *tree, const char *path, spim_tree_image *image,
                              json_t **attributes, spim_error *err)
{
    spim_node_kind kind;
    SPIM_TRY(tree->ops->node(tree, path, &kind, attributes, err));
    image->attributes = *attributes;
    if (kind == SPIM_NODE_ARRAY || !spim_ome_zarr_is_image(*attributes))
        return spim_bare_image_read(tree, path, kind, *attributes, image, err);
    SPIM_TRY(spim_ome_zarr_read(tree, path, *attributes, image, err));
    /* COSEM lists its levels in the same way, but notes their sizes in its own. */
    const json_t *pyramid = json_array_get(spim_ome_zarr_member(*attributes, "multiscales"), 0),
                 *finest = json_array_get(json_object_get(pyramid, "datasets"), 0);
    return json_object_get(finest, "coordinateTransformations")
               ? SPIM_OK
               : spim_bare_image_annotate(tree, finest, image, err);
}

/* bioformats2raw numbers its groups as the XML's images. A plate has them in their order. */
static spim_status read_converted_times(contents *self, int series, spim_source *source,
                                        spim_error *err)
{
    static const char key[] = "OME/METADATA.ome.xml";
    const char *group = self->images.items[series];
    if (source->info.shape.t == 1 || !*group || strcmp(source->info.format, "ome-zarr") != 0)
        return SPIM_OK;
    if (!self->has_sought_ome) {
        spim_bytes text;
        SPIM_TRY(spim_store_metadata(self->tree->store, key, &text, err));
        if (text.data) spim_xml_parse(text.data, key, &self->ome, NULL);
        free(text.data);
        self->has_sought_ome = true;
    }
    const double index = spim_stated_number(group, self->images.count > 1 ? series : -1);
    spim_stamps stamps = {0};
    spim_status status = index >= 0 && index <= INT32_MAX
                             ? spim_ome_read_stamps(self->ome, (int64_t)index, &stamps, err)
                             : SPIM_OK;
    if (!status) status = spim_source_set_times(source, &stamps, err);
    free(stamps.items);
    return status;
}

static spim_status open_series(contents *self, const spim_open_request *request, spim_source **out,
                               spim_error *err)
{
    SPIM_TRY(spim_check_series(request, self->images.count, err));
    spim_tree_image *first = calloc(2, sizeof *first);
    if (!first) return spim_fail_memory(err, "an image");
    spim_tree_image *image = first + (request->series > 0);
    json_t *of_first = NULL, *attributes = NULL;
    spim_status status =
        read_image(self->tree, self->images.items[request->series], image, &attributes, err);
    if (!status && image != first)
        status = read_image(self->tree, self->images.items[0], first, &of_first, err);
    if (!status) status = spim_tree_image_open(self->tree, image, first, request, out, err);
    if (!status) {
        (*out)->info.series_count = (int)self->images.count;
        status = read_converted_times(self, request->series, *out, err);
    }
    json_decref(of_first);
    json_decref(attributes);
    free(first);
    return status;
}

/* A mesoSPIM and others put each tile and channel in a store of its own, within a bare group. */
static bool is_folder_of_stores(const contents *self, const spim_shared_input *input)
{
    bool is = self->images.count > 1 && !input->dataset && !input->is_in_folder &&
              spim_path_is_folder(input->path);
    for (int64_t i = 0; i < self->images.count; i++)
        is &=
            !depth_of(self->images.items[i]) && spim_path_ends_with(self->images.items[i], ".zarr");
    return is;
}

static spim_status open_as_folder(const spim_open_request *request, spim_source **out,
                                  spim_error *err)
{
    spim_shared_input *input = request->input;
    char *only;
    release(input->state);
    input->state = NULL;
    SPIM_TRY(spim_folder_begin(input, &only, err));
    free(only);
    return input->row ? input->row->open(request, out, err)
                      : spim_fail(err, SPIM_ERR_FORMAT, "'%s' has changed", request->path);
}

static spim_status open_tree(spim_tree_starter start, const spim_open_request *request,
                             spim_source **out, spim_error *err)
{
    spim_shared_input *input = request->input;
    contents *self = input->state;
    if (!self) {
        spim_tree *tree;
        SPIM_TRY(spim_tree_open(start, request->path, &input->cache, input->interrupt, &tree, err));
        if (!input->dataset && spim_bdv_is_layout(tree))
            return spim_bdv_open_container(tree, request, out, err);
        if (!(self = calloc(1, sizeof *self))) {
            spim_tree_close(tree);
            return spim_fail_memory(err, "a container");
        }
        self->tree = tree;
        input->state = self;
        input->release = release;
        const spim_status status = survey(self, request, err);
        if (status == SPIM_ERR_FORMAT && is_folder_of_stores(self, input))
            return open_as_folder(request, out, err);
        SPIM_TRY(status);
        if (tree->store && spim_store_probe_absence(tree->store))
            spim_log(request->logger, SPIM_LOG_NOTE,
                     "the server of '%s' answers 403 for what is not there, so a chunk that it "
                     "withholds counts as empty",
                     request->path);
    }
    if (self->luxendo.views.count)
        return spim_luxendo_open(self->tree, &self->luxendo, request, out, err);
    return self->is_imaris ? spim_imaris_open(self->tree, request, out, err)
                           : open_series(self, request, out, err);
}

spim_tree *spim_ome_zarr_home(const spim_source *source, const char **group)
{
    const contents *self = ((const spim_shared_input *)source->container)->state;
    *group = self->images.items[source->opened_as.series];
    return self->tree;
}

static spim_status open_zarr(const spim_open_request *request, spim_source **out, spim_error *err)
{
    return open_tree(spim_zarr_start, request, out, err);
}

static spim_status open_n5(const spim_open_request *request, spim_source **out, spim_error *err)
{
    return open_tree(spim_n5_start, request, out, err);
}

static spim_status open_hdf5(const spim_open_request *request, spim_source **out, spim_error *err)
{
    return open_tree(spim_hdf5_start, request, out, err);
}

static bool zip_probe(const char head[SPIM_PROBE_BYTES])
{
    return spim_starts_with(head, "PK\3\4");
}

enum { OPTIONS = SPIM_TAKES_AXES | SPIM_TAKES_DATASET };

const spim_format_row spim_format_zarr = {
    "Zarr", zip_probe, {"zarr.json", ".zgroup", ".zarray", ".zattrs"}, open_zarr, OPTIONS};
const spim_format_row spim_format_n5 = {
    "N5", .markers = {"attributes.json", "setup0/attributes.json", "s0/attributes.json"}, open_n5,
    OPTIONS};
const spim_format_row spim_format_hdf5 = {"HDF5", spim_hdf5_probe, .open = open_hdf5, OPTIONS};
