#include "app.h"

#include "pipeline.h"

static const double gesture_seconds = 0.3;

spim_status app_start(app *a, spim_context *ctx, spim_scene *scene, spim_error *err)
{
    pipeline_trust(a, scene);
    a->doc = document_of(scene);
    spim_scene *empty;
    spim_scene_create(&empty, NULL);
    a->good = document_of(must(empty));
    history_record(&a->history, &a->doc);
    a->held_windows = must(json_object());
    a->panes[PANE_3D].size[0] = a->panes[PANE_3D].size[1] = 512;
    a->fps = 10;
    a->movie.fps = 30;
    a->movie.seconds = 6;
    a->screenshot_scale = 1;
    a->filters.open_step = -1;
    return worker_start(ctx, &a->messages, &a->worker, err);
}

void app_clear(app *a)
{
    worker_stop(a->worker);
    for (int i = 0; i < PANE_COUNT; i++) spim_frame_destroy(a->panes[i].shown.frame);
    questions_clear(a);
    document_clear(&a->doc);
    document_clear(&a->good);
    history_clear(&a->history);
    json_decref(a->held_windows);
    chooser_clear(&a->chooser);
}

bool app_check(app *a, spim_status status, const spim_error *err)
{
    if (status) messages_add(&a->messages, MESSAGE_ERROR, err->message);
    return !status;
}

void app_note(app *a, const char *text)
{
    messages_add(&a->messages, MESSAGE_NOTE, text);
}

static bool is_accepted(app *a, spim_status status, const spim_error *err)
{
    if (status) messages_add(&a->messages, MESSAGE_REFUSAL, err->message);
    return !status;
}

bool app_set(app *a, const char *name, const char *text)
{
    spim_error err;
    return is_accepted(a, spim_scene_set(a->doc.scene, name, text, &err), &err);
}

bool app_set_numbers(app *a, const char *name, const double *numbers, int count)
{
    spim_error err;
    return is_accepted(a, spim_scene_set_numbers(a->doc.scene, name, numbers, (size_t)count, &err),
                       &err);
}

bool names_scene(const char *path)
{
    const char *dot = strrchr(path, '.');
    const char *name = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
    if (strcmp(name, "zarr.json") == 0 || strcmp(name, "attributes.json") == 0) return false;
    return dot && (SDL_strcasecmp(dot, ".png") == 0 || SDL_strcasecmp(dot, ".json") == 0);
}

void app_open(app *a, const char *const *paths, int count)
{
    spim_error err;
    spim_scene *scene;
    bool stored = count == 1 && names_scene(paths[0]);
    spim_status status =
        stored ? spim_scene_load(paths[0], &scene, &err) : spim_scene_create(&scene, &err);
    for (int i = 0; i < count && !stored && !status; i++)
        status = spim_scene_add_path(scene, paths[i], &err);
    messages_dismiss(&a->messages);
    if (!app_check(a, status, &err)) {
        spim_scene_destroy(scene);
        return;
    }
    motion_stop(a);
    history_record(&a->history, &a->doc);
    pipeline_trust(a, scene);
    /* The files may have changed since. */
    if (inputs_hash(scene) == inputs_hash(a->doc.scene)) {
        a->reloads++;
        json_object_clear(a->held_windows);
    }
    document_clear(&a->doc);
    a->doc = document_of(scene);
    a->time_step = 0;
}

void app_open_one(app *a, const char *path)
{
    app_open(a, &path, 1);
}

void app_choose(app *a, const char *title, const char *name, path_action then)
{
    a->on_chosen = then;
    chooser_ask(&a->chooser, title, name);
}

void app_undo(app *a, int direction)
{
    motion_stop(a);
    history_move(&a->history, direction, &a->doc);
}

void app_extend_gesture(app *a)
{
    a->gesture_ends = seconds_now() + gesture_seconds;
}

bool app_in_gesture(const app *a)
{
    return ui_is_held() || seconds_now() < a->gesture_ends;
}

bool app_knows_data(const app *a)
{
    return a->facts.channel_count && a->facts.inputs_key == inputs_hash(a->doc.scene);
}

const char *app_unit(const app *a)
{
    return a->facts.calibrated ? "µm" : "voxels";
}

phrase app_stem(const app *a)
{
    const char *path = spim_scene_input(a->doc.scene, 0), *end = path ? strchr(path, '\0') : NULL;
    while (end > path && strchr("/:", end[-1])) end--;
    const char *start = end;
    while (start > path && start[-1] != '/') start--;
    phrase stem = phrase_of("%.*s", (int)SDL_min(end - start, 200), start ? start : "");
    stem.text[strcspn(stem.text, "*?[")] = '\0'; /* of a glob, the fixed part */
    char *dot = strrchr(stem.text, '.');
    if (dot && SDL_isalpha(dot[1])) *dot = '\0';
    dot = strrchr(stem.text, '.');
    if (dot && SDL_strcasecmp(dot, ".ome") == 0) *dot = '\0';
    return stem.text[0] && stem.text[0] != '.' ? stem : phrase_of("spimray");
}
