#include "session/keyframes.h"

#include <stdlib.h>

#include "session/camera.h"

spim_keyframes *keyframes_of(const session *s)
{
    spim_keyframes *keys = NULL;
    const json_t *list = json_object_get(s->doc.extras, "keyframes");
    char *json = json_array_size(list) ? must(json_dumps(list, 0)) : NULL;
    if (json)
        spim_keyframes_from_json(json, &keys, NULL);
    else
        spim_keyframes_create(&keys, NULL);
    free(json);
    return must(keys);
}

void keyframes_store(session *s, const spim_keyframes *keys)
{
    spim_error err;
    char *json = NULL;
    if (keyframes_count(keys) && !session_check(s, spim_keyframes_to_json(keys, &json, &err), &err))
        return;
    json_t *list = must(json ? json_loads(json, 0, NULL) : json_array());
    for (size_t i = 0; i < json_array_size(list); i++)
        json_object_del(json_array_get(list, i), "pixel-size");
    json_object_set_new(s->doc.extras, "keyframes", list);
    spim_text_free(json);
}

int keyframes_count(const spim_keyframes *keys)
{
    int count = 0;
    while (spim_keyframes_at(keys, count)) count++;
    return count;
}

int64_t keyframes_last_frame(const spim_keyframes *keys)
{
    int count = keyframes_count(keys);
    return count ? spim_keyframes_at(keys, count - 1)->frame : 0;
}

/* At zoom 1, the picture's height spans the box's diagonal. */
static void set_plain_field(const session *s, spim_scene *scene, const int size[2])
{
    double pixel = bounds_diagonal(s->facts.whole) / size[1];
    option_set_number(scene, "pixel-size", round_within(pixel, pixel / 1e5));
    spim_scene_set_numbers(scene, "size", (double[]){size[0], size[1]}, 2, NULL);
}

/* The view on show, with its scale carried by the zoom alone. */
spim_scene *keyframes_movie_scene(const session *s, const int size[2])
{
    const int *own = s->panes[PANE_3D].size;
    spim_scene *scene = panes_scene(s, own);
    if (option_is_set(scene, "modelview")) {
        camera_fit(s, scene, size);
        return scene;
    }
    double pixel = option_number(scene, "pixel-size") / option_number(scene, "zoom");
    set_plain_field(s, scene, own);
    double zoom = option_number(scene, "pixel-size") / pixel;
    option_set_number(scene, "zoom", round_within(zoom, zoom / 1e4));
    set_plain_field(s, scene, size);
    return scene;
}

void keyframes_take_view(session *s, int64_t frame)
{
    camera_pin(s);
    spim_scene *scene = keyframes_movie_scene(s, s->panes[PANE_3D].size);
    world_point center = camera_center(s);
    spim_scene_set_numbers(scene, "center", center.at, 3, NULL);
    const int64_t *shape = s->facts.shape;
    if (!option_is_set(scene, "crop"))
        spim_scene_set_numbers(
            scene, "crop",
            (double[]){0, (double)shape[0], 0, (double)shape[1], 0, (double)shape[2]}, 6, NULL);
    spim_error err;
    spim_keyframes *keys = keyframes_of(s);
    if (session_check(s, spim_keyframes_add(keys, frame, scene, &err), &err))
        keyframes_store(s, keys);
    s->movie.frame = (double)frame;
    spim_keyframes_destroy(keys);
    spim_scene_destroy(scene);
}

void keyframes_go_to(session *s, double frame)
{
    spim_error err;
    spim_scene *scene;
    spim_keyframes *keys = keyframes_of(s);
    s->movie.frame = frame;
    camera_pin(s);
    if (session_check(s, spim_keyframes_scene(keys, s->doc.scene, frame, &scene, &err), &err)) {
        set_plain_field(s, scene, s->panes[PANE_3D].size);
        spim_scene_destroy(s->doc.scene);
        s->doc.scene = scene;
    } else {
        s->previewing = false;
    }
    spim_keyframes_destroy(keys);
}

void keyframes_advance(session *s, double seconds)
{
    spim_keyframes *keys = keyframes_of(s);
    double last = (double)keyframes_last_frame(keys),
           frame = s->movie.frame + seconds * s->movie.fps;
    spim_keyframes_destroy(keys);
    s->previewing = frame < last;
    keyframes_go_to(s, fmin(frame, last));
}
