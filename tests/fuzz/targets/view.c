/* Reads the text as the options in the address of the browser viewer, which must name no file. */
#include "web/view.h"

#include <stdlib.h>

#include "fuzz.h"
#include "scene/desc.h"

static void require_no_file(const spim_scene *scene)
{
    char *texts[2];
    spim_error err;
    FUZZ_SUCCEEDS(spim_scene_to_json(scene, NULL, &texts[0], &err), &err);
    FUZZ_SUCCEEDS(spim_scene_to_json(scene, "a", &texts[1], &err), &err);
    fuzz_require_same(texts[0], texts[1], "a view has no path that moves with its folder");
    for (int i = 0; i < SPIM_COUNT(texts); i++) free(texts[i]);
}

spim_status fuzz_view(const fuzz_input *input, spim_error *err)
{
    spim_scene *start, *scene, *again;
    FUZZ_SUCCEEDS(spim_scene_create(&start, err), err);
    spim_status status = view_read(start, input->text, &scene, err);
    if (!status) {
        require_no_file(scene);
        char *view = view_write(start, scene);
        fuzz_say("%s", view);
        FUZZ_SUCCEEDS(view_read(start, view, &again, err), err);
        spim_scene_destroy(again);
        free(view);
        spim_source *specimen = fuzz_specimen();
        status = fuzz_set_up_picture(scene, specimen, err);
        spim_source_destroy(specimen);
    }
    spim_scene_destroy(scene);
    spim_scene_destroy(start);
    return status;
}
