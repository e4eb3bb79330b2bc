#include "formats/tiff/image.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/growing.h"

enum { FILES_KEPT_OPEN = 4, PAGES_SCANNED_AT_OPENING = 20000 };

void spim_tiff_image_clear(spim_tiff_image *image)
{
    free(image->planes);
    free(image->channels);
    free(image->stamps.items);
    json_decref(image->record);
    *image = (spim_tiff_image){0};
}

spim_status spim_tiff_image_add(spim_tiff_image *image, spim_tiff_plane plane, spim_error *err)
{
    const spim_axes *shape = &image->info.shape;
    if (plane.t < 0 || plane.t >= shape->t || plane.c < 0 || plane.c >= shape->c || plane.z < 0 ||
        plane.z >= shape->z)
        return SPIM_OK;
    if (image->count == SPIM_TIFF_MAX_PAGES)
        return spim_fail(err, SPIM_ERR_FORMAT, "the image in '%s' has more than %d planes",
                         plane.file->path, SPIM_TIFF_MAX_PAGES);
    SPIM_TRY(SPIM_RESERVE(image->planes, image->capacity, image->count, err));
    image->planes[image->count++] = plane;
    return SPIM_OK;
}

/* Adds one number for each dimension of `order` to those of its axis, as a further digit. */
static spim_axes combine(const spim_dims *order, const int64_t *numbers, bool are_sizes)
{
    uint64_t along[3] = {are_sizes, are_sizes, are_sizes};
    for (int dim = 0; dim < order->rank; dim++) {
        uint64_t *axis =
            &along[order->letters[dim] == 'T' ? 0 : (order->letters[dim] == 'C' ? 1 : 2)];
        *axis = spim_size_mul(*axis, (uint64_t)order->size[dim]);
        if (!are_sizes) *axis = spim_size_add(*axis, (uint64_t)numbers[dim]);
        *axis = spim_size_min(*axis, INT32_MAX);
    }
    return (spim_axes){(int64_t)along[0], (int64_t)along[1], (int64_t)along[2]};
}

spim_status spim_tiff_image_fill(spim_tiff_image *image, spim_tiff_file *file, int kind,
                                 const spim_dims *order, int64_t skipped, spim_error *err)
{
    image->info.shape = combine(order, NULL, true);
    int64_t at[SPIM_MAX_RANK] = {0};
    for (int64_t page = 0; page < file->count; page++)
        for (int32_t sample = 0;
             file->pages[page].kind == kind && sample < file->kinds[kind].samples; sample++) {
            if (skipped-- > 0) continue;
            const spim_axes place = combine(order, at, false);
            SPIM_TRY(spim_tiff_image_add(image,
                                         (spim_tiff_plane){file, (uint64_t)page, sample,
                                                           (int32_t)place.t, (int32_t)place.c,
                                                           (int32_t)place.z},
                                         err));
            int dim = order->rank - 1;
            for (; dim >= 0 && ++at[dim] >= order->size[dim]; dim--) at[dim] = 0;
            if (dim < 0) return SPIM_OK;
        }
    return SPIM_OK;
}

spim_status spim_tiff_image_channel(spim_tiff_image *image, int64_t channel, const char *name,
                                    int64_t rgb, spim_error *err)
{
    if (channel >= SPIM_MAX_CHANNELS) return SPIM_OK;
    while (image->channel_count <= channel) {
        SPIM_TRY(SPIM_RESERVE(image->channels, image->channel_capacity, image->channel_count, err));
        image->channels[image->channel_count++] = (spim_channel){0};
    }
    spim_channel *own = &image->channels[channel];
    if (name && *name) spim_format(own->name, sizeof own->name, "%s", name);
    if (rgb >= 0) spim_format(own->color, sizeof own->color, "%06" PRIx64, rgb & 0xFFFFFF);
    return SPIM_OK;
}

spim_status spim_tiff_image_window(spim_tiff_image *image, int64_t channel, double low, double high,
                                   spim_error *err)
{
    if (channel >= SPIM_MAX_CHANNELS) return SPIM_OK;
    SPIM_TRY(spim_tiff_image_channel(image, channel, NULL, -1, err));
    image->channels[channel].window[0] = low;
    image->channels[channel].window[1] = high;
    return SPIM_OK;
}

int64_t spim_tiff_count_pages(const spim_tiff_file *file, int kind)
{
    int64_t count = 0;
    for (int64_t page = 0; page < file->count; page++) count += file->pages[page].kind == kind;
    return count;
}

spim_tiff_set *spim_tiff_set_create(spim_shared_input *input)
{
    spim_tiff_set *set = malloc(sizeof *set);
    if (set) *set = (spim_tiff_set){input, .indices = json_object()};
    return set;
}

void spim_tiff_set_destroy(spim_tiff_set *set)
{
    if (!set) return;
    for (int64_t i = 0; i < set->count; i++) spim_tiff_file_destroy(set->files[i]);
    free(set->files);
    json_decref(set->indices);
    spim_xml_destroy(set->ome);
    free(set->ome_path);
    spim_micromanager_destroy(set->micromanager);
    free(set);
}

static void release_set(void *state)
{
    spim_tiff_set_destroy(state);
}

spim_status spim_tiff_set_of(spim_shared_input *input, spim_tiff_set **out, spim_error *err)
{
    *out = input->state;
    if (*out) return SPIM_OK;
    *out = input->state = spim_tiff_set_create(input);
    if (!*out) return spim_fail_memory(err, "a TIFF reader");
    input->release = release_set;
    return SPIM_OK;
}

spim_status spim_tiff_set_file(spim_tiff_set *set, const char *path, spim_tiff_file **out,
                               spim_error *err)
{
    const json_t *known = json_object_get(set->indices, path);
    if (known) {
        *out = set->files[json_integer_value(known)];
        return SPIM_OK;
    }
    SPIM_TRY(spim_array_reserve(&set->files, &set->capacity, set->count, sizeof(void *), err));
    *out = spim_tiff_file_create(path, set->count < FILES_KEPT_OPEN, set->input->interrupt);
    if (!*out) return spim_fail_memory(err, "a TIFF reader");
    set->files[set->count++] = *out;
    if (json_object_set_new_nocheck(set->indices, path, json_integer(set->count - 1)))
        return spim_fail_memory(err, "a TIFF reader");
    return spim_names_add(&set->input->container.files, path, err);
}

spim_status spim_tiff_set_scan(spim_tiff_set *set, spim_tiff_file *file, bool insist,
                               spim_error *err)
{
    if (file->is_scanned || (!insist && set->pages_scanned > PAGES_SCANNED_AT_OPENING))
        return SPIM_OK;
    SPIM_TRY(spim_tiff_scan(file, err));
    set->pages_scanned += file->count;
    return SPIM_OK;
}
