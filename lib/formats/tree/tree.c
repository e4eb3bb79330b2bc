#include "formats/tree/tree.h"

#include <stdlib.h>

#include "os/path.h"

spim_status spim_tree_open(spim_tree_starter start, const char *path, spim_cache *cache,
                           spim_interrupt interrupt, spim_tree **out, spim_error *err)
{
    *out = NULL;
    spim_tree *tree = calloc(1, sizeof *tree);
    if (!tree) return spim_fail_memory(err, "a container");
    tree->cache = cache;
    tree->path = spim_text_copy(path);
    spim_status status = tree->path ? start(tree, interrupt, err) : spim_fail_memory(err, "a path");
    if (status)
        spim_tree_close(tree);
    else
        *out = tree;
    return status;
}

void spim_tree_close(spim_tree *tree)
{
    if (!tree) return;
    if (tree->ops && tree->ops->close) tree->ops->close(tree);
    spim_store_destroy(tree->store);
    free(tree->path);
    free(tree);
}

spim_status spim_tree_has(spim_tree *tree, const char *path, bool *found, spim_error *err)
{
    spim_node_kind kind = SPIM_NODE_NONE;
    spim_status status = tree->ops->node(tree, path, &kind, NULL, err);
    *found = kind != SPIM_NODE_NONE;
    return status;
}

bool spim_tree_may_look_for(const spim_tree *tree, int64_t count)
{
    enum { MOST_FILES = 20000, MOST_REQUESTS = 64 };
    return count <= (spim_path_is_url(tree->path) ? MOST_REQUESTS : MOST_FILES);
}

spim_status spim_tree_attributes(spim_tree *tree, const char *path, json_t **out, spim_error *err)
{
    spim_node_kind kind;
    *out = NULL;
    return tree->ops->node(tree, path, &kind, out, err);
}

spim_status spim_tree_array(spim_tree *tree, const char *path, spim_chunked **out, spim_error *err)
{
    *out = NULL;
    const spim_key name = spim_key_in(*path ? tree->path : "", "%s", *path ? path : tree->path);
    spim_chunked *array = NULL;
    spim_status status = tree->ops->array(tree, path, name, &array, err);
    if (!status && !array)
        status = spim_fail(err, SPIM_ERR_FORMAT, "'%s' has no array '%s'; it may be incomplete",
                           tree->path, path);
    if (status) {
        spim_chunked_close(array);
        return status;
    }
    array->cache = tree->cache;
    *out = array;
    return SPIM_OK;
}

spim_status spim_tree_volume(spim_tree *tree, const char *path, spim_chunked **out, spim_error *err)
{
    SPIM_TRY(spim_tree_array(tree, path, out, err));
    spim_dims *dims = &(*out)->dims;
    for (int dim = 0; dim < dims->rank; dim++)
        dims->letters[dim] = "XYZ?"[spim_min(dims->rank - 1 - dim, 3)];
    return SPIM_OK;
}

spim_status spim_tree_list_store(spim_tree *tree, const char *group, spim_names *names,
                                 spim_error *err)
{
    return spim_store_list(tree->store, group, names, err);
}

void spim_letters_from_names(const json_t *names, bool fastest_first, int rank, char *letters)
{
    for (int dim = 0; dim < rank && json_array_size(names) == (size_t)rank; dim++) {
        const json_t *name = json_array_get(names, (size_t)(fastest_first ? rank - 1 - dim : dim));
        letters[dim] = spim_axis_letter(spim_json_word(name, json_is_object(name) ? "name" : NULL));
    }
}
