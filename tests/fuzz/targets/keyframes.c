/* Reads the text as keyframes, writes and reads them again, and poses a scene by both. */
#include <stdlib.h>

#include "fuzz.h"

enum { MOST_STRETCHES = 3 };

static spim_status pose(const spim_keyframes *keyframes, const spim_scene *scene, double frame,
                        char **command, spim_error *err)
{
    spim_scene *posed;
    SPIM_TRY(spim_keyframes_scene(keyframes, scene, frame, &posed, err));
    FUZZ_SUCCEEDS(spim_scene_to_command(posed, command, err), err);
    spim_scene_destroy(posed);
    return SPIM_OK;
}

static spim_status compare_poses(const spim_keyframes *keyframes, const spim_keyframes *again,
                                 const spim_scene *scene, spim_error *err)
{
    for (int i = 0; i < MOST_STRETCHES && spim_keyframes_at(keyframes, i + 1); i++) {
        const double frame = 0.5 * (double)(spim_keyframes_at(keyframes, i)->frame +
                                            spim_keyframes_at(keyframes, i + 1)->frame);
        char *command, *command_again;
        SPIM_TRY(pose(keyframes, scene, frame, &command, err));
        FUZZ_SUCCEEDS(pose(again, scene, frame, &command_again, err), err);
        fuzz_say("frame %g: %s", frame, command);
        fuzz_require_same(command, command_again, "saved keyframes give the same movie");
        free(command_again);
        free(command);
    }
    return SPIM_OK;
}

spim_status fuzz_keyframes(const fuzz_input *input, spim_error *err)
{
    spim_keyframes *keyframes, *again;
    SPIM_TRY(spim_keyframes_from_json(input->text, &keyframes, err));
    char *json;
    spim_scene *scene;
    FUZZ_SUCCEEDS(spim_keyframes_to_json(keyframes, &json, err), err);
    FUZZ_SUCCEEDS(spim_keyframes_from_json(json, &again, err), err);
    FUZZ_SUCCEEDS(spim_scene_create(&scene, err), err);
    spim_status status = compare_poses(keyframes, again, scene, err);
    spim_scene_destroy(scene);
    spim_keyframes_destroy(again);
    spim_keyframes_destroy(keyframes);
    free(json);
    return status;
}
