#include "formats/tree/annexes.h"

#include <stdlib.h>

#include "base/growing.h"

#include "formats/tree/image.h"
#include "source/pose.h"

enum { MOST_LABEL_IMAGES = 256 };

typedef struct {
    const spim_source *source, *stored;
    spim_tree *tree;
    const char *group;
    spim_tree_image *image, *label; /* room for the latter */
    spim_logger *logger;
    spim_annexes *found;
} search;

void spim_annexes_clear(spim_annexes *annexes)
{
    for (int64_t i = 0; i < annexes->count; i++) {
        free(annexes->labels[i].name);
        spim_source_destroy(annexes->labels[i].source);
        json_decref(annexes->labels[i].about);
    }
    free(annexes->labels);
    spim_names_clear(&annexes->others);
    *annexes = (spim_annexes){0};
}

static spim_status leave(const search *self, const char *kind, const char *name, spim_error *err)
{
    return spim_names_add(&self->found->others, spim_key_in("", "%s'%s'", kind, name).text, err);
}

/* Whether each voxel lies where the store's level 0 has it. */
static bool keeps_places(const spim_source *source)
{
    for (; source->input; source = source->input)
        if (source->descent.has_moved) return false;
    return !source->opened_as.level && !source->opened_as.input_axes;
}

/* Labels stay on the image's voxels, whose size and place may have been given anew. */
static bool fit_to_image(const search *self, spim_label_image *found)
{
    spim_source *labels = found->source;
    const spim_source *image = found->image = self->source;
    const spim_pose stored = spim_pose_of(self->stored), own = spim_pose_of_labels(labels, &stored);
    if (own.fit >= SPIM_FIT_BINNED) return false;
    const bool is_same = spim_affine_equal(&own.map, &stored.map);
    const spim_affine image_from_own = spim_affine_between(&stored.map, &own.map),
                      map = is_same
                                ? image->world_from_voxel
                                : spim_affine_compose(&image->world_from_voxel, &image_from_own);
    for (int axis = 0; axis < 3; axis++)
        labels->info.voxel_size_um[axis] =
            image->info.voxel_size_um[axis] * (own.sides.at[axis] / stored.sides.at[axis]);
    labels->unit = image->unit;
    spim_source_move_to(labels, &map, image->position);
    if (!image->position && !(is_same && spim_poses_have_one_shape(&own, &stored))) {
        spim_affine relative = map;
        relative.shift = spim_vec_sub(map.shift, image->world_from_voxel.shift);
        spim_source_move_to(labels, &relative, SPIM_POSITION_RELATIVE);
    }
    for (int64_t c = 0; c < labels->info.shape.c; c++) labels->channels[c].is_labels = true;
    return true;
}

static spim_status open_labels(const search *self, const char *path, spim_label_image *out,
                               spim_error *err)
{
    const spim_open_request request = {spim_key_in(self->tree->path, "%s", path).text,
                                       .logger = self->logger,
                                       .input = (spim_shared_input *)self->stored->container};
    json_t *attributes;
    SPIM_TRY(spim_tree_attributes(self->tree, path, &attributes, err));
    *self->label = (spim_tree_image){.attributes = attributes};
    spim_status status = spim_ome_zarr_read(self->tree, path, attributes, self->label, err);
    if (!status)
        status =
            spim_tree_image_open(self->tree, self->label, self->label, &request, &out->source, err);
    out->about = json_incref(spim_ome_zarr_member(attributes, "image-label"));
    json_decref(attributes);
    return status;
}

/* The name comes from the file, and becomes a folder of the output. */
static bool is_plain(const char *name)
{
    return *name && *name != '.' && !strpbrk(name, "/\\") && strlen(name) < 256;
}

static spim_status take_labels(const search *self, const char *name, bool is_wanted,
                               spim_error *err)
{
    spim_annexes *found = self->found;
    const spim_key path = spim_key_in("labels", "%s", name);
    if (!is_wanted || !is_plain(name) || found->count == MOST_LABEL_IMAGES)
        return leave(self, "", path.text, err);
    SPIM_TRY(SPIM_RESERVE(found->labels, found->capacity, found->count, err));
    spim_label_image own = {spim_text_copy(name)};
    spim_error why;
    const spim_status status =
        own.name ? open_labels(self, spim_key_in(self->group, "%s", path.text).text, &own, &why)
                 : spim_fail_memory(&why, "a name");
    if (!status && fit_to_image(self, &own)) {
        found->labels[found->count++] = own;
        return SPIM_OK;
    }
    free(own.name);
    spim_source_destroy(own.source);
    json_decref(own.about);
    return status && status != SPIM_ERR_FORMAT ? spim_fail(err, status, "%s", why.message)
                                               : leave(self, "", path.text, err);
}

static bool is_metadata(const char *name)
{
    return strcmp(name, "zarr.json") == 0;
}

/* Those that the group lists, and those that merely lie in it. */
static spim_status find_labels(const search *self, bool are_wanted, spim_error *err)
{
    const spim_key group = spim_key_in(self->group, "labels");
    json_t *attributes;
    SPIM_TRY(spim_tree_attributes(self->tree, group.text, &attributes, err));
    const json_t *listed = spim_ome_zarr_member(attributes, "labels");
    spim_names names = {0};
    spim_status status = self->tree->ops->list(self->tree, group.text, &names, err);
    for (size_t i = 0; i < json_array_size(listed) && !status; i++)
        status = spim_names_add(&names, spim_json_word(json_array_get(listed, i), NULL), err);
    spim_names_sort(&names);
    for (int64_t i = 0; i < names.count && !status; i++)
        if (!is_metadata(names.items[i]) && (!i || strcmp(names.items[i], names.items[i - 1]) != 0))
            status = take_labels(self, names.items[i], are_wanted, err);
    spim_names_clear(&names);
    json_decref(attributes);
    return status;
}

static bool is_part_of_image(const search *self, const char *name)
{
    const spim_key path = spim_key_in(self->group, "%s", name);
    for (int i = 0; i < self->image->count; i++) {
        const char *level = self->image->levels[i].path.text;
        if (spim_starts_with(level, path.text) && strchr("/", level[strlen(path.text)]))
            return true;
    }
    return is_metadata(name) || strcmp(name, "labels") == 0;
}

/* A server lists nothing, and a plate has its tables at the top, so those are asked for. */
static spim_status find_others(const search *self, json_t *attributes, spim_error *err)
{
    spim_names names = {0};
    spim_status status = self->tree->ops->list(self->tree, self->group, &names, err);
    for (int64_t i = 0; i < names.count && !status; i++)
        if (!is_part_of_image(self, names.items[i])) status = leave(self, "", names.items[i], err);
    bool has_tables = false;
    if (!status && !names.count)
        status =
            spim_tree_has(self->tree, spim_key_in(self->group, "tables").text, &has_tables, err);
    if (!status && *self->group && !has_tables)
        status = spim_tree_has(self->tree, "tables", &has_tables, err);
    if (!status && has_tables) status = leave(self, "", "tables", err);
    spim_names_clear(&names);

    static const char *const known[] = {"multiscales", "omero", "image-label",
                                        "spimray",     "ome",   "_creator"};
    const char *key;
    json_t *value;
    json_object_foreach (attributes, key, value) {
        bool is_known = false;
        for (int i = 0; i < SPIM_COUNT(known); i++) is_known |= strcmp(key, known[i]) == 0;
        if (!status && !is_known) status = leave(self, "the attribute ", key, err);
    }
    return status;
}

spim_status spim_annexes_find(const spim_source *source, bool wants_labels, spim_logger *logger,
                              spim_annexes *annexes, spim_error *err)
{
    search self = {source, source, .logger = logger, .found = annexes};
    while (self.stored->input) self.stored = self.stored->input;
    if (strcmp(self.stored->info.format, "ome-zarr") != 0) return SPIM_OK;
    self.tree = spim_ome_zarr_home(self.stored, &self.group);
    self.image = calloc(2, sizeof *self.image);
    if (!self.image) return spim_fail_memory(err, "an image");
    self.label = self.image + 1;
    json_t *attributes;
    spim_status status = spim_tree_attributes(self.tree, self.group, &attributes, err);
    if (!status) status = spim_ome_zarr_read(self.tree, self.group, attributes, self.image, err);
    if (!status) status = find_labels(&self, wants_labels && keeps_places(source), err);
    if (!status) status = find_others(&self, attributes, err);
    json_decref(attributes);
    free(self.image);
    return status;
}
