#include "app.h"

#include "cli.h"
#include "pipeline.h"

static const double gesture_seconds = 0.3;

spim_status app_start(app *a, spim_context *ctx, document doc, spim_error *err)
{
    a->doc = doc;
    recovery_start(&a->recovery, cli_log);
    recovery_begin(&a->recovery, &a->doc);
    spim_scene *empty;
    spim_scene_create(&empty, NULL);
    a->good = document_of(must(empty));
    app_record(a);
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
    recovery_end(&a->recovery);
    worker_stop(a->worker);
    for (int i = 0; i < PANE_COUNT; i++) spim_frame_destroy(a->panes[i].shown.frame);
    questions_clear(a);
    document_clear(&a->doc);
    document_clear(&a->good);
    document_clear(&a->request.doc);
    json_decref(a->filters.draft);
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

/* Takes over the document. */
static void replace_document(app *a, document doc)
{
    motion_stop(a);
    app_record(a);
    pipeline_draft(a, NULL);
    a->request.wanted = 0;
    a->filters.error.status = SPIM_OK;
    a->time_step = 0;
    document_clear(&a->doc);
    a->doc = doc;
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
    /* The files may have changed since. */
    if (inputs_hash(scene) == inputs_hash(a->doc.scene)) {
        a->reloads++;
        json_object_clear(a->held_windows);
    }
    replace_document(a, consent_document(scene, stored ? a->leave : LEAVE_FOR_ALL));
    recovery_begin(&a->recovery, &a->doc);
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

void app_record(app *a)
{
    history_record(&a->history, &a->doc);
    document drafted = pipeline_drafted(a);
    recovery_note(&a->recovery, drafted.scene ? &drafted : &a->doc);
    document_clear(&drafted);
}

void app_undo(app *a, int direction)
{
    motion_stop(a);
    app_record(a);
    history_move(&a->history, direction, &a->doc);
}

void app_restore(app *a, int offer)
{
    spim_error err;
    document doc;
    if (recovery_restore(&a->recovery, offer, &a->good, &doc, &err))
        messages_add(&a->messages, MESSAGE_ERROR,
                     phrase_of("cannot restore the work: %s", err.message).text);
    else
        replace_document(a, doc);
}

bool app_request_leave(app *a, const spim_error *error, bool is_taken_back)
{
    unsigned wanted = consent_wanted(&a->doc, error);
    if (!wanted) return false;
    a->request.wanted = wanted;
    a->request.error = *error;
    a->request.is_taken_back = is_taken_back;
    document_assign(&a->request.doc, &a->doc);
    return true;
}

bool app_awaits_leave(const app *a)
{
    if (!a->request.wanted || a->request.is_taken_back) return a->request.wanted;
    return pipeline_has_failed(a) &&
           consent_wanted(&a->doc, &a->filters.error) == a->request.wanted;
}

void app_answer_request(app *a, bool allowed)
{
    const unsigned wanted = a->request.wanted;
    a->request.wanted = 0;
    if (!allowed) return;
    if (a->request.is_taken_back) replace_document(a, document_copy(&a->request.doc));
    consent_give(&a->doc, wanted);
    a->filters.error.status = SPIM_OK;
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
    const char *input = spim_scene_input(a->doc.scene, 0);
    char path[PATH_MAX];
    (void)snprintf(path, sizeof path, "%s", input ? input : "");
    if (strstr(path, "://")) spim_redact(path, sizeof path);
    const char *end = strchr(path, '\0');
    while (end > path && strchr("/:", end[-1])) end--;
    const char *start = end;
    while (start > path && start[-1] != '/') start--;
    phrase stem = phrase_of("%.*s", (int)SDL_min(end - start, 200), start);
    stem.text[strcspn(stem.text, "*?[")] = '\0'; /* of a glob, the fixed part */
    char *dot = strrchr(stem.text, '.');
    if (dot && SDL_isalpha(dot[1])) *dot = '\0';
    dot = strrchr(stem.text, '.');
    if (dot && SDL_strcasecmp(dot, ".ome") == 0) *dot = '\0';
    return stem.text[0] && stem.text[0] != '.' ? stem : phrase_of("spimray");
}
