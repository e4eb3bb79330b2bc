/* The scene's inside: its inputs, and a value for each row of the option table. */
#ifndef SPIM_SCENE_SCENE_H
#define SPIM_SCENE_SCENE_H

#include "math/geometry.h"
#include "os/names.h"
#include "scene/options.h"
#include "scene/tables.h"

/* What stands for the path of an input in memory. */
#define SPIM_ARRAY_PATH "array:"

typedef struct {
    char *path;
    spim_source *source; /* NULL if the path is still to be opened */
} spim_input;

struct spim_scene {
    spim_input *inputs;
    int input_count;
    spim_value values[SPIM_OPT_COUNT]; /* an option with a default always has a value */
    spim_source *labels; /* held; what the option "labels" names, if that is open already */
    spim_held_table *tables[SPIM_OPT_COUNT]; /* held; what stands for an option's file, if any */
    char *origin;                            /* the file that it was loaded from, or NULL */
    spim_names pipelines;                    /* the files that its steps were loaded from */
    bool code_forbidden;

    /* What it had when it was loaded: */
    spim_names stored_inputs;
    spim_names foreign_paths;       /* all of them, less those that the user has named or allowed */
    bool is_stored[SPIM_OPT_COUNT]; /* the options that have not been set since */
    bool has_new_input;
};

/* Checks a value and moves it into the scene, or clears it. `status` is that of building it. */
spim_status spim_scene_store(spim_scene *scene, spim_option_id id, spim_value *value,
                             spim_status status, spim_error *err);

/* Copies another scene's value of an option, unchecked. */
static inline spim_status spim_scene_take(spim_scene *scene, const spim_scene *from,
                                          spim_option_id id, spim_error *err)
{
    return spim_value_replace(&from->values[id], &scene->values[id], err);
}

static inline bool spim_scene_has(const spim_scene *scene, spim_option_id id)
{
    return scene->values[id].count > 0;
}

/* Whether an option that describes a file was stored for another one. It then only fills in what
 * the new file does not say. */
static inline bool spim_scene_yields(const spim_scene *scene, spim_option_id id)
{
    return scene->has_new_input && scene->is_stored[id];
}

/* The first word of an option, or NULL. */
static inline const char *spim_scene_text(const spim_scene *scene, spim_option_id id)
{
    return spim_scene_has(scene, id) ? scene->values[id].atoms->word : NULL;
}

/* Of a choice, the number is its index. */
static inline double spim_scene_number(const spim_scene *scene, spim_option_id id, int index)
{
    return scene->values[id].atoms[index].number;
}

static inline spim_vec spim_scene_vec(const spim_scene *scene, spim_option_id id, int first)
{
    const spim_atom *atoms = scene->values[id].atoms + first;
    return (spim_vec){{atoms[0].number, atoms[1].number, atoms[2].number}};
}

#endif
