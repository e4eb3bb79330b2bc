/* Reads the text as a scene, or without a text the first file. Then sets up its picture. */
#include <math.h>
#include <stdlib.h>

#include "base/text.h"
#include "fuzz.h"
#include "scene/desc.h"

spim_source *fuzz_specimen(void)
{
    static const uint16_t voxels[3][2][5][6][7];
    spim_source *source;
    spim_error err;
    const spim_array *array = SPIM_ARRAY(.data = voxels, SPIM_DTYPE_UINT16,
                                         .shape = {3, 2, 5, 6, 7}, .voxel_size_um = {0.5, 0.5, 2});
    FUZZ_SUCCEEDS(spim_source_from_array(array, &source, &err), &err);
    return source;
}

/* Only JSON can spell the word "auto", or a comma within an item. */
static bool has_text_form(const spim_scene *scene, const spim_param *param)
{
    const char *word;
    for (int i = 0; (word = spim_scene_word(scene, param->option.name, i)); i++)
        if (spim_same_word(word, "auto") || (!param->verbatim && strchr(word, ','))) return false;
    return true;
}

static void require_same_option(const spim_scene *scene, spim_scene *again, const spim_param *param)
{
    const char *name = param->option.name;
    char *texts[3];
    spim_error err;
    FUZZ_SUCCEEDS(spim_scene_get(scene, name, &texts[0], &err), &err);
    FUZZ_SUCCEEDS(spim_scene_get(again, name, &texts[1], &err), &err);
    if (!param->move_paths) fuzz_require_same(texts[0], texts[1], "JSON keeps an option");
    FUZZ_SUCCEEDS(spim_scene_set(again, name, texts[0], &err), &err);
    FUZZ_SUCCEEDS(spim_scene_get(again, name, &texts[2], &err), &err);
    fuzz_require_same(texts[0], texts[2], "its text keeps an option");
    for (int i = 0; i < SPIM_COUNT(texts); i++) free(texts[i]);
}

void fuzz_require_round_trip(const spim_scene *scene)
{
    char *json, *json_again;
    spim_scene *again;
    spim_error err;
    FUZZ_SUCCEEDS(spim_scene_to_json(scene, NULL, &json, &err), &err);
    FUZZ_SUCCEEDS(spim_scene_from_json(json, NULL, &again, &err), &err);
    FUZZ_SUCCEEDS(spim_scene_to_json(again, NULL, &json_again, &err), &err);
    fuzz_require_same(json, json_again, "a scene is written as it was read");
    for (spim_option_id id = 0; id < SPIM_OPT_COUNT; id++)
        if (spim_scene_has(scene, id) && has_text_form(scene, &spim_options[id]))
            require_same_option(scene, again, &spim_options[id]);
    spim_scene_destroy(again);
    free(json_again);
    free(json);
}

static void check_camera(spim_camera camera)
{
    fuzz_say("picture %dx%d", camera.width, camera.height);
    const spim_vec origin = spim_field_at(&camera.origin, camera.width, camera.height);
    const spim_vec direction = spim_field_at(&camera.direction, camera.width, camera.height);
    fuzz_require(isfinite(spim_vec_length(origin) + spim_vec_length(direction)),
                 "a pixel has a ray", "");
    fuzz_require(camera.pixel_size[0] > 0 && isfinite(camera.pixel_size[0]), "a pixel has a size",
                 "");
}

spim_status fuzz_set_up_picture(spim_scene *scene, spim_source *source, spim_error *err)
{
    spim_scene_clear_inputs(scene);
    FUZZ_SUCCEEDS(spim_scene_add_source(scene, source, err), err);
    spim_render_desc desc;
    spim_status status =
        spim_desc_build(scene, &(spim_sources){&source, 1}, &(spim_logger){0}, &desc, err);
    if (!status) check_camera(desc.camera);
    spim_desc_clear(&desc);
    return status;
}

spim_status fuzz_scene(const fuzz_input *input, spim_error *err)
{
    spim_scene *scene;
    SPIM_TRY(*input->text ? spim_scene_from_json(input->text, NULL, &scene, err)
                          : spim_scene_load(input->first, &scene, err));
    char *command;
    FUZZ_SUCCEEDS(spim_scene_to_command(scene, &command, err), err);
    fuzz_say("%s", command);
    free(command);
    fuzz_require_round_trip(scene);
    spim_source *specimen = fuzz_specimen();
    spim_status status = fuzz_set_up_picture(scene, specimen, err);
    spim_source_destroy(specimen);
    spim_scene_destroy(scene);
    return status;
}
