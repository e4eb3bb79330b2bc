/* OME's Modulo annotations, which store images of more than five dimensions. */
#include <stdlib.h>

#include "base/growing.h"
#include "formats/common/units.h"
#include "formats/tiff/ome.h"

typedef struct {
    const char *id;
    const spim_xml *modulo;
} annotation;

static int compare_ids(const void *a, const void *b)
{
    return strcmp(((const annotation *)a)->id, ((const annotation *)b)->id);
}

/* `list` is the caller's in any case. */
static spim_status list_annotations(const spim_xml *ome, annotation **list, int64_t *count,
                                    spim_error *err)
{
    int64_t capacity = 0;
    SPIM_XML_EACH (each, spim_xml_child(ome, "StructuredAnnotations"), "XMLAnnotation") {
        const annotation own = {spim_xml_attribute(each, "ID"),
                                spim_xml_find(each, "Value/Modulo")};
        if (!own.id || !own.modulo) continue;
        SPIM_TRY(SPIM_RESERVE(*list, capacity, *count, err));
        (*list)[(*count)++] = own;
    }
    if (*count) qsort(*list, (size_t)*count, sizeof **list, compare_ids);
    return SPIM_OK;
}

static const spim_xml *modulo_of(const spim_xml *holder, const annotation *list, int64_t count)
{
    SPIM_XML_EACH (reference, holder, "AnnotationRef") {
        const annotation key = {spim_xml_attribute(reference, "ID")};
        const annotation *found =
            key.id ? bsearch(&key, list, (size_t)count, sizeof key, compare_ids) : NULL;
        if (found) return found->modulo;
    }
    return NULL;
}

/* The folded dimension runs fastest. But Bio-Formats stores a CZI's rotations and phases one after
 * the other, and shows it by a Step that is the length of one. False if it does not fit `size`. */
static bool read_fold(const spim_xml *along, int64_t size, spim_ome_fold *fold)
{
    const double start = spim_stated_number(spim_xml_attribute(along, "Start"), 0),
                 step = spim_stated_number(spim_xml_attribute(along, "Step"), 1);
    double count = 0;
    SPIM_XML_EACH (label, along, "Label") count++;
    if (count == 0)
        count = floor((spim_stated_number(spim_xml_attribute(along, "End"), start) - start) / step +
                      1e-6) +
                1;
    *fold = (spim_ome_fold){1, 1};
    if (!(count >= 1 && count <= (double)spim_min(size, SPIM_TIFF_MAX_PAGES)) ||
        size % (int64_t)count)
        return false;
    fold->count = (int64_t)count;
    if (start == 0 && step * count == (double)size && step == floor(step))
        fold->stride = (int64_t)step;
    return true;
}

static spim_ome_folds folds_of(const spim_xml *pixels, const spim_xml *modulo)
{
    const spim_xml *along_t = spim_xml_child(modulo, "ModuloAlongT");
    const int64_t times = spim_max(spim_ome_count(pixels, "SizeT", 1), 1);
    spim_ome_folds folds = {0};
    folds.is_invalid |= !read_fold(spim_xml_child(modulo, "ModuloAlongZ"),
                                   spim_max(spim_ome_count(pixels, "SizeZ", 1), 1), &folds.z);
    folds.is_invalid |= !read_fold(along_t, times, &folds.t);
    /* The bins of a single decay are times. */
    const char *type = spim_xml_attribute(along_t, "Type");
    if (type && strcmp(type, "lifetime") == 0 && folds.t.count == times)
        folds.t = (spim_ome_fold){1, 1};
    return folds;
}

spim_status spim_ome_read_folds(const spim_xml *ome, spim_ome_folds **out, spim_error *err)
{
    annotation *list = NULL;
    int64_t count = 0;
    size_t images = 0;
    *out = NULL;
    SPIM_XML_EACH (image, ome, "Image") images++;
    spim_status status = list_annotations(ome, &list, &count, err);
    if (!status && count && images && !(*out = malloc(images * sizeof **out)))
        status = spim_fail_memory(err, "the list of images");
    spim_ome_folds *next = *out;
    for (const spim_xml *image = spim_xml_child(ome, "Image"); image && next;
         image = spim_xml_next(image)) {
        const spim_xml *pixels = spim_xml_child(image, "Pixels"),
                       *modulo = modulo_of(image, list, count);
        *next++ = folds_of(pixels, modulo ? modulo : modulo_of(pixels, list, count));
    }
    free(list);
    return status;
}

/* The index among those of one place; -1 if it is of another. */
static int64_t index_within(spim_ome_fold fold, int64_t place, int64_t index)
{
    if (index / fold.stride % fold.count != place) return -1;
    return index / (fold.stride * fold.count) * fold.stride + index % fold.stride;
}

void spim_ome_unfold(const spim_xml *element, const spim_ome_folds *folds, int64_t place,
                     spim_tiff_image *image)
{
    const int64_t along_z = place % folds->z.count, along_t = place / folds->z.count;
    int64_t kept = 0;
    for (int64_t i = 0; i < image->count; i++) {
        spim_tiff_plane plane = image->planes[i];
        plane.z = (int32_t)index_within(folds->z, along_z, plane.z);
        plane.t = (int32_t)index_within(folds->t, along_t, plane.t);
        if (plane.z >= 0 && plane.t >= 0) image->planes[kept++] = plane;
    }
    image->count = kept;
    kept = 0;
    for (int64_t i = 0; i < image->stamps.count; i++) {
        spim_stamp stamp = image->stamps.items[i];
        stamp.time = index_within(folds->t, along_t, stamp.time);
        if (stamp.time >= 0) image->stamps.items[kept++] = stamp;
    }
    image->stamps.count = kept;
    image->info.shape.z /= folds->z.count;
    image->info.shape.t /= folds->t.count;
    if (place) image->origin_kind = SPIM_NO_ORIGIN; /* it is that of the first place */
    SPIM_XML_EACH (plane, spim_xml_child(element, "Pixels"), "Plane") {
        spim_vec position;
        if (index_within(folds->z, along_z, spim_ome_count(plane, "TheZ", 0)) != 0 ||
            index_within(folds->t, along_t, spim_ome_count(plane, "TheT", 0)) < 0 ||
            !spim_ome_plane_position(plane, &position))
            continue;
        image->origin_kind = SPIM_ORIGIN_IN_UM;
        image->origin = position;
        break;
    }
}
