/* OME-TIFF: XML that says which page of which file is which plane. */
#include <stdlib.h>

#include "formats/tiff/ome.h"
#include "os/path.h"

enum { LAST_FILES_SCANNED = 8 };

static bool is_ome(const char *text)
{
    return strstr(text, "<OME") || (strchr(text, '<') && strstr(text, ":OME "));
}

/* The XML of a companion file, or of another TIFF. */
static spim_status load_from(spim_tiff_set *set, const char *path, spim_xml **ome, spim_error *err)
{
    SPIM_TRY(spim_names_add(&set->input->container.files, path, err));
    spim_file *file;
    SPIM_TRY(spim_file_open(path, &file, err));
    spim_raw_directory raw;
    spim_tiff_handle *handle = NULL;
    spim_status status;
    if (spim_raw_first(file, &raw, NULL))
        status = spim_xml_load(path, ome, err);
    else if (!(status = spim_tiff_open_reader(file, &handle, err)))
        status = TIFFReadDirectory(handle->tiff)
                     ? spim_xml_parse(spim_tiff_text(handle->tiff, TIFFTAG_IMAGEDESCRIPTION), path,
                                      ome, err)
                     : spim_tiff_fail(handle, "the first page", err);
    spim_tiff_close(handle);
    spim_file_close(file);
    return status;
}

spim_status spim_ome_load(const spim_tiff_look *look, spim_error *err)
{
    spim_tiff_set *set = look->set;
    const char *text = look->first ? spim_tiff_text(look->first, TIFFTAG_IMAGEDESCRIPTION) : "";
    if (set->ome || !is_ome(text)) return SPIM_OK;
    spim_xml *ome;
    spim_error why;
    spim_status status = spim_xml_parse(text, look->tiff->path, &ome, &why);
    const char *elsewhere = spim_xml_attribute(spim_xml_child(ome, "BinaryOnly"), "MetadataFile");
    char *path = elsewhere ? spim_path_beside(look->tiff->path, elsewhere)
                           : spim_text_copy(look->tiff->path);
    if (elsewhere || !path) {
        spim_xml_destroy(ome);
        ome = NULL;
        status = path ? load_from(set, path, &ome, &why) : spim_fail_memory(&why, "a path");
    }
    if (!status && !spim_xml_child(spim_xml_child(ome, "Image"), "Pixels"))
        status = spim_fail(&why, SPIM_ERR_FORMAT, "it describes no image");
    if (!status) {
        set->ome = ome;
        set->ome_path = path;
        return SPIM_OK;
    }
    spim_xml_destroy(ome);
    free(path);
    if (status == SPIM_ERR_MEMORY) return spim_fail_memory(err, "XML");
    spim_log(look->request->logger, SPIM_LOG_WARNING, "reading '%s' without its OME-XML: %s",
             look->tiff->path, why.message);
    return SPIM_OK;
}

/* A file that was renamed knows itself by its UUID. */
static bool is_own_file(const spim_tiff_set *set, const spim_xml *uuid)
{
    const char *own = spim_xml_attribute(set->ome, "UUID"),
               *name = spim_xml_attribute(uuid, "FileName");
    return !name || (own && uuid->text && strcmp(own, uuid->text) == 0) ||
           strcmp(name, spim_path_name(set->ome_path)) == 0;
}

/* Whether the XML names several files. One that names a single file means its own, if that is gone.
 */
static bool names_several_files(const spim_tiff_set *set)
{
    const char *first = NULL;
    SPIM_XML_EACH (image, set->ome, "Image")
        SPIM_XML_EACH (data, spim_xml_child(image, "Pixels"), "TiffData") {
            const char *name = spim_xml_attribute(spim_xml_child(data, "UUID"), "FileName");
            if (!first) first = name ? name : "";
            if (strcmp(first, name ? name : "") != 0) return true;
        }
    return false;
}

typedef struct {
    spim_tiff_set *set;
    const spim_open_request *request;
    spim_tiff_image *image;
    spim_dims order; /* of the pages, fastest first */
    int64_t samples;
    bool has_warned;
} lister;

/* No file, with a warning, if it is missing or holds no whole page. */
static spim_status find_file(lister *self, const spim_xml *uuid, bool insist, spim_tiff_file **out,
                             spim_error *err)
{
    spim_tiff_set *set = self->set;
    char *path = is_own_file(set, uuid)
                     ? spim_text_copy(set->ome_path)
                     : spim_path_beside(set->ome_path, spim_xml_attribute(uuid, "FileName"));
    if (!path) return spim_fail_memory(err, "a path");
    const bool is_known = json_object_get(set->indices, path),
               exists = is_known || spim_path_exists(path);
    const bool is_renamed = !exists && !self->image->spans_files && set->count;
    spim_status status = spim_tiff_set_file(set, is_renamed ? set->files[0]->path : path, out, err);
    free(path);
    if (status) return status;

    spim_error why;
    status = spim_tiff_set_scan(set, *out, insist || !exists, &why);
    if (status == SPIM_ERR_CANCELLED || status == SPIM_ERR_MEMORY ||
        (status && !self->image->spans_files))
        return spim_fail(err, status, "%s", why.message);
    if (status && !self->has_warned)
        spim_log(self->request->logger, SPIM_LOG_WARNING, "a file of '%s' is left out: %s",
                 self->request->path, why.message);
    self->has_warned |= status != SPIM_OK;
    if (status) *out = NULL;
    return SPIM_OK;
}

static spim_status add_pages(lister *self, const spim_xml *data, int64_t first_page, bool insist,
                             spim_error *err)
{
    int64_t count = spim_ome_count(data, "PlaneCount", spim_ome_count(data, "NumPlanes", 0));
    if (!count)
        count =
            spim_xml_attribute(data, "IFD") ? !spim_xml_attribute(data, "PlaneCount") : INT32_MAX;
    spim_tiff_file *file;
    SPIM_TRY(
        find_file(self, spim_xml_child(data, "UUID"), insist || count == INT32_MAX, &file, err));
    if (!file) return SPIM_OK;

    const spim_dims *order = &self->order;
    int64_t at[3], page = spim_ome_count(data, "IFD", first_page);
    for (int dim = 0; dim < 3; dim++)
        at[dim] = spim_ome_count(
            data, (const char[]){'F', 'i', 'r', 's', 't', order->letters[dim], '\0'}, 0);
    if (at[0] >= order->size[0] || at[1] >= order->size[1]) return SPIM_OK;
    for (; count && at[2] < order->size[2] && (!file->is_scanned || page < file->count);
         count--, page++) {
        const int64_t c =
            spim_min(spim_dims_pick(order, at, 'C', 0), SPIM_MAX_CHANNELS) * self->samples;
        for (int32_t sample = 0; sample < self->samples; sample++)
            SPIM_TRY(spim_tiff_image_add(
                self->image,
                (spim_tiff_plane){file, (uint64_t)page, sample,
                                  (int32_t)spim_dims_pick(order, at, 'T', 0), (int32_t)c + sample,
                                  (int32_t)spim_dims_pick(order, at, 'Z', 0)},
                err));
        for (int dim = 0; dim < 3 && ++at[dim] >= order->size[dim] && dim < 2; dim++) at[dim] = 0;
    }
    return SPIM_OK;
}

static void warn_of_spare_pages(const lister *self)
{
    const spim_tiff_file *file = self->image->planes->file;
    const int64_t used = self->image->count / self->samples;
    const int64_t held = file->is_scanned ? spim_tiff_count_pages(file, 0) : 0;
    if (used < held)
        spim_log(self->request->logger, SPIM_LOG_WARNING,
                 "the OME-XML of '%s' describes only %lld of its %lld pages (--input-axes Z reads "
                 "them all)",
                 file->path, (long long)used, (long long)held);
}

static spim_dims order_of(const spim_xml *pixels)
{
    const char *stated = spim_xml_attribute(pixels, "DimensionOrder");
    const bool valid = stated && strlen(stated) == 5 && strchr(stated + 2, 'Z') &&
                       strchr(stated + 2, 'C') && strchr(stated + 2, 'T');
    spim_dims order = {3};
    for (int dim = 0; dim < 3; dim++) {
        const char letter = order.letters[dim] = (valid ? stated : "XYZCT")[dim + 2];
        order.size[dim] =
            spim_ome_count(pixels, (const char[]){'S', 'i', 'z', 'e', letter, '\0'}, 1);
        if (letter == 'C') order.size[dim] /= spim_ome_samples(pixels);
        order.size[dim] = spim_max(order.size[dim], 1);
    }
    return order;
}

static spim_status describe_image(spim_tiff_set *set, int index, const spim_open_request *request,
                                  spim_tiff_image *image, spim_error *err)
{
    /* Images that do not say where their planes are follow each other. */
    int series = 0;
    uint64_t first_page = 0;
    SPIM_XML_EACH (each, set->ome, "Image") {
        if (series++ >= index) continue;
        const spim_dims order = order_of(spim_xml_child(each, "Pixels"));
        first_page = spim_size_add(first_page, spim_size_product(order.size));
    }
    if (index < 0 || index >= series) return spim_check_series(request, series, err);
    const spim_xml *pixels = spim_xml_child(spim_ome_image(set->ome, index), "Pixels");
    lister self = {set, request, image, order_of(pixels), spim_ome_samples(pixels)};
    image->info = (spim_source_info){
        .format = "ome-tiff", .shape = spim_dims_shape(&self.order), .series_count = series};
    image->info.shape.c *= self.samples;
    image->spans_files = names_several_files(set);

    int64_t left = 0;
    SPIM_XML_EACH (data, pixels, "TiffData") left++;
    if (!left)
        SPIM_TRY(add_pages(&self, NULL, (int64_t)spim_size_min(first_page, INT32_MAX), true, err));
    SPIM_XML_EACH (data, pixels, "TiffData")
        SPIM_TRY(add_pages(&self, data, 0, --left < LAST_FILES_SCANNED, err));
    if (series == 1 && !image->spans_files && image->count) warn_of_spare_pages(&self);
    return spim_ome_annotate(set->ome, index, image, err);
}

static spim_status describe_folded(spim_tiff_set *set, const spim_ome_folds *folds,
                                   const spim_open_request *request, spim_tiff_image *image,
                                   spim_error *err)
{
    int index = 0, next = 0;
    int64_t series = 0, place = 0;
    SPIM_XML_EACH (each, set->ome, "Image") {
        if (series <= request->series) {
            index = next;
            place = request->series - series;
        }
        series = spim_min(series + folds[next].z.count * folds[next].t.count, SPIM_TIFF_MAX_PAGES);
        next++;
    }
    SPIM_TRY(spim_check_series(request, series, err));
    SPIM_TRY(describe_image(set, index, request, image, err));
    spim_ome_unfold(spim_ome_image(set->ome, index), &folds[index], place, image);
    image->info.series_count = (int)series;
    if (folds[index].is_invalid)
        spim_log(request->logger, SPIM_LOG_WARNING,
                 "the Modulo annotation of '%s' does not fit its sizes and is passed over, so its "
                 "z or t may mix two dimensions",
                 request->path);
    return SPIM_OK;
}

static spim_status describe(spim_tiff_set *set, const spim_open_request *request,
                            spim_tiff_image *image, spim_error *err)
{
    spim_ome_folds *folds;
    SPIM_TRY(spim_ome_read_folds(set->ome, &folds, err));
    const spim_status status = folds ? describe_folded(set, folds, request, image, err)
                                     : describe_image(set, request->series, request, image, err);
    free(folds);
    return status;
}

spim_status spim_describe_ome(const spim_tiff_look *look, spim_tiff_image *image, spim_error *err)
{
    SPIM_TRY(spim_ome_load(look, err));
    return look->set->ome ? describe(look->set, look->request, image, err) : SPIM_OK;
}

static spim_status companion_open(const spim_open_request *request, spim_source **out,
                                  spim_error *err)
{
    spim_tiff_set *set;
    SPIM_TRY(spim_tiff_set_of(request->input, &set, err));
    if (!set->ome) SPIM_TRY(spim_xml_load(request->path, &set->ome, err));
    if (!set->ome_path && !(set->ome_path = spim_text_copy(request->path)))
        return spim_fail_memory(err, "a path");
    if (!spim_xml_child(spim_xml_child(spim_xml_child(set->ome, "Image"), "Pixels"), "TiffData"))
        return spim_fail(
            err, SPIM_ERR_FORMAT,
            "'%s' is OME-XML that names no TIFF file; convert it with 'bfconvert IN OUT.ome.tif'",
            request->path);
    spim_tiff_image image = {0};
    spim_status status = describe(set, request, &image, err);
    if (!status) status = spim_tiff_stack_open(&image, request, out, err);
    spim_tiff_image_clear(&image);
    return status;
}

const spim_format_row spim_format_ome_companion = {"OME-TIFF", is_ome, .open = companion_open};
