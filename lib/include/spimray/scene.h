/* The scene: everything that decides a picture. Options are set by name, in the spelling of the
 * command line; docs/options.md lists them. */
#ifndef SPIMRAY_SCENE_H
#define SPIMRAY_SCENE_H

#include "source.h"

typedef enum {
    SPIM_OPTION_FLAG,    /* "true" or "false"; as a number, 1 or 0 */
    SPIM_OPTION_INTEGER, /* whole numbers from `min` to `max` */
    SPIM_OPTION_NUMBER,  /* finite numbers from `min` to `max` */
    SPIM_OPTION_CHOICE,  /* words from `choices` */
    SPIM_OPTION_TEXT     /* other words */
} spim_option_type;

/* A row of the option table. Owned by the library; new fields go last. */
typedef struct {
    const char *name;          /* the long option without its dashes, and the JSON key */
    const char *group;         /* a heading for help and panels */
    const char *syntax;        /* such as "x,y,z"; NULL for a flag; "[=X]" if "true" will do too */
    const char *summary;       /* one sentence, without a full stop */
    const char *default_value; /* NULL: chosen from the data, or off */
    spim_option_type type;
    const char *const *choices; /* NULL-terminated; NULL unless the type is a choice */
    double min, max;
    bool per_channel; /* takes one item for all channels, or one for each */
    bool repeatable;  /* spim_scene_append adds to it */
    bool animatable;  /* its numbers can be interpolated */
} spim_option;

/* NULL past the last option. */
SPIM_API const spim_option *spim_option_at(int index);
/* NULL if there is none of that name. */
SPIM_API const spim_option *spim_option_find(const char *name);

/* Whether an option, such as "iso", has an effect in a mode. */
SPIM_API bool spim_mode_takes(const char *name, const char *option);

/* An option's default in a mode, which for "opacity" differs between them. NULL if it is automatic.
 */
SPIM_API const char *spim_mode_default(const char *name, const char *option);

/* New traits go last. */
typedef enum {
    SPIM_TRAIT_VOXEL_UNITS, /* its window is in the voxels' units, as that of a sum is not */
    SPIM_TRAIT_OWN_WINDOW,  /* its automatic window comes from its result, and not the volume */
    SPIM_TRAIT_SKIPS_BLACK, /* its rays pass over what lies below the window */
    SPIM_TRAIT_ONE_PLANE    /* it shows the voxels of one plane */
} spim_mode_trait;

/* False for a name that is no mode. */
SPIM_API bool spim_mode_has(const char *name, spim_mode_trait trait);

/* The option that draws a file, by its ending and its first lines: "points", "tracks" or "swc".
 * NULL if it is no annotation. */
SPIM_API const char *spim_annotation_option(const char *path);

/* The names of the colours, then those of the colour maps. NULL past the last. */
SPIM_API const char *spim_color_name(int index);
/* Stores `count` triples of red, green and blue from 0 to 1: what a channel in `color`, an item of
 * that option, shows at even steps across its window. A count of 1 gives the top end. */
SPIM_API spim_status spim_color_sample(const char *color, float *rgb, size_t count,
                                       spim_error *err);

typedef struct spim_scene spim_scene;

/* A scene with no input and every option at its default. */
SPIM_API spim_status spim_scene_create(spim_scene **out, spim_error *err);
/* The copy shares the sources, and nothing else. */
SPIM_API spim_status spim_scene_copy(const spim_scene *scene, spim_scene **out, spim_error *err);
SPIM_API void spim_scene_destroy(spim_scene *scene);

/* Each input adds its channels to the picture. A path is opened by the first render. */
SPIM_API spim_status spim_scene_add_path(spim_scene *scene, const char *path, spim_error *err);
SPIM_API spim_status spim_scene_add_source(spim_scene *scene, spim_source *source, spim_error *err);
/* The options stay. */
SPIM_API void spim_scene_clear_inputs(spim_scene *scene);
/* The path of an input, "array:" for one in memory, or NULL past the last one. Valid until the
 * inputs change. */
SPIM_API const char *spim_scene_input(const spim_scene *scene, int index);

/* Opens one input as the scene reads it: with its series, level, reading options and filters. */
SPIM_API spim_status spim_scene_open(spim_context *ctx, const spim_scene *scene, int index,
                                     spim_source **out, spim_error *err);

/* A refused value leaves the scene as it was. NULL, "auto" or no numbers restore the default.
 * But a "window" of "auto" comes from the data, also where the file saves one. */
SPIM_API spim_status spim_scene_set(spim_scene *scene, const char *name, const char *text,
                                    spim_error *err);
SPIM_API spim_status spim_scene_set_numbers(spim_scene *scene, const char *name,
                                            const double *numbers, size_t count, spim_error *err);
/* Adds to a repeatable option. */
SPIM_API spim_status spim_scene_append(spim_scene *scene, const char *name, const char *text,
                                       spim_error *err);

/* The value as spim_scene_set takes it. The caller frees *out with spim_text_free. */
SPIM_API spim_status spim_scene_get(const spim_scene *scene, const char *name, char **out,
                                    spim_error *err);
/* Stores up to `capacity` numbers and sets *count to how many there are: 0 for an option that is
 * left automatic. A word, a percentile or an open end gives NaN. */
SPIM_API spim_status spim_scene_get_numbers(const spim_scene *scene, const char *name,
                                            double *numbers, size_t capacity, size_t *count,
                                            spim_error *err);

/* One item of an option that holds words, or NULL past the last. Valid until the option changes. */
SPIM_API const char *spim_scene_word(const spim_scene *scene, const char *name, int index);

/* Relative paths in the JSON start from `folder`; NULL is the current one. The JSON holds no secret
 * of a URL, and no path that names the user. The caller frees the text with spim_text_free. */
SPIM_API spim_status spim_scene_to_json(const spim_scene *scene, const char *folder, char **out,
                                        spim_error *err);
SPIM_API spim_status spim_scene_from_json(const char *json, const char *folder, spim_scene **out,
                                          spim_error *err);

/* The `spimray render` line, quoted for a POSIX shell and without outputs, that gives this scene.
 * The caller frees the text with spim_text_free. */
SPIM_API spim_status spim_scene_to_command(const spim_scene *scene, char **out, spim_error *err);

/* Reads a JSON scene, or the scene inside a PNG that spimray wrote. */
SPIM_API spim_status spim_scene_load(const char *path, spim_scene **out, spim_error *err);
/* Filters that hold code are refused in a scene that came from JSON, until this is called. */
SPIM_API void spim_scene_allow_code(spim_scene *scene);
/* So are the hosts in its URLs, unless the caller has named them in an input or the labels. */
SPIM_API void spim_scene_allow_network(spim_scene *scene);
/* Writes it as JSON, with relative paths that start from the folder of `path`. */
SPIM_API spim_status spim_scene_save(const spim_scene *scene, const char *path, spim_error *err);

#endif
