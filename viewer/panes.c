/* Between the document and the worker: which scenes the panes ask for, and what becomes of the
 * pictures and failures that come back. */
#include "camera.h"
#include "channels.h"
#include "pipeline.h"

/* How long a picture may take before a draft stands in for it. */
static const double seconds_moving = 0.03, seconds_still = 0.15;

bool panes_leave_out(const spim_option *option)
{
    return strcmp(option->group, "Figure") == 0 || strcmp(option->name, "bits") == 0;
}

spim_scene *panes_scene(const app *a, const int size[2])
{
    spim_scene *scene = scene_copy(a->doc.scene);
    for (int i = 0; spim_option_at(i); i++)
        if (panes_leave_out(spim_option_at(i)))
            spim_scene_set(scene, spim_option_at(i)->name, NULL, NULL);
    pipeline_fall_back(a, scene);
    if (app_knows_data(a)) channels_hold_windows(a, scene);
    camera_fit(a, scene, size);
    return scene;
}

static uint64_t loading_hash(const app *a)
{
    uint64_t hash = voxels_hash(a->doc.scene) + a->reloads;
    for (const char *const *name = WORDS("channels", "labels", "reduce", "mode"); *name; name++)
        hash += option_hash(a->doc.scene, *name);
    return hash;
}

bool panes_await_voxels(const app *a)
{
    return app_knows_data(a) && (a->stopped || spim_frame_describe(a->facts.frame)->loaded < 1);
}

void panes_stop_loading(app *a, bool stop)
{
    a->stopped = stop ? loading_hash(a) : 0;
}

static uint64_t ticket_of(const app *a, const spim_scene *scene)
{
    /* A scene that failed may do once it has more leave. */
    return scene_hash(scene) + a->reloads + a->stopped +
           ((uint64_t)json_object_size(a->doc.foreign) << 32);
}

static void plan_ahead(const app *a, order *o)
{
    if (!app_knows_data(a) || !a->time_step || a->stopped) return;
    int64_t time = (int64_t)option_number(a->doc.scene, "time"), times = a->facts.times;
    o->ahead_count = (size_t)SDL_min(a->playing ? MOST_AHEAD : 1, times - 1);
    for (size_t i = 0; i < o->ahead_count; i++)
        o->ahead[i] = time = (time + a->time_step + times) % times;
}

void panes_ask(app *a)
{
    if (a->stopped && a->stopped != loading_hash(a)) a->stopped = 0;
    order o = {.moving = app_in_gesture(a) || a->spinning || a->previewing,
               .reloads = a->reloads,
               .stops_loading = a->stopped};
    o.seconds = o.moving ? seconds_moving : seconds_still;
    if (a->playing && !o.moving) o.seconds = fmax(0.8 / a->fps, seconds_moving);
    bool is_new = false, has_input = spim_scene_input(a->doc.scene, 0);
    if (has_input) o.scenes[PANE_3D] = panes_scene(a, a->panes[PANE_3D].size);
    for (int i = 0; i < PANE_COUNT; i++) {
        if (i != PANE_3D && a->panes[i].size[0] && app_knows_data(a)) {
            o.scenes[i] = scene_copy(o.scenes[PANE_3D]);
            slice_scene(a, i, o.scenes[i]);
        }
        o.tickets[i] = o.scenes[i] ? ticket_of(a, o.scenes[i]) : 0;
        is_new |= o.tickets[i] != a->panes[i].ticket;
        a->panes[i].ticket = o.tickets[i];
    }
    plan_ahead(a, &o);
    o.moving |= a->playing;
    if (!o.moving) worker_rest(a->worker);
    if (is_new)
        worker_order(a->worker, o);
    else
        for (int i = 0; i < PANE_COUNT; i++) spim_scene_destroy(o.scenes[i]);
}

/* A change that gives no picture is taken back. A pipeline stays, to be mended. */
static void take_failure(app *a, const spim_error *error)
{
    motion_stop(a);
    const bool stays = pipeline_take_failure(a, error), asks = app_request_leave(a, error, !stays);
    if (stays) return;
    if (error->status != SPIM_ERR_CANCELLED && !asks)
        messages_add(&a->messages, MESSAGE_ERROR, error->message);
    if (document_equals(&a->doc, &a->good)) return;
    history_forget(&a->history, &a->doc);
    document_assign(&a->doc, &a->good);
}

static void take_picture(app *a, int index, const picture *taken)
{
    pane *p = &a->panes[index];
    p->answered = taken->ticket;
    p->final = taken->final;
    if (!taken->frame) {
        bool counts = taken->ticket == p->ticket || taken->error.status == SPIM_ERR_CANCELLED;
        if (index == PANE_3D && counts) take_failure(a, &taken->error);
        return;
    }
    spim_frame *before = p->shown.frame;
    const spim_frame_info *info = spim_frame_describe(taken->frame);
    /* A picture that took no rays keeps the time of the one that did. */
    double ms = info->kernel_ms > 0 || !before ? taken->ms : p->shown.ms;
    p->shown = *taken;
    p->shown.ms = ms;
    p->count++;
    texture_fill(&p->texture, spim_frame_pixels(taken->frame), info->width, info->height,
                 info->bits);
    a->window.damaged = true;
    if (index == PANE_3D) {
        uint64_t inputs_before = a->facts.inputs_key;
        a->facts = facts_of(taken->frame);
        a->cursor_is_set &= a->facts.inputs_key == inputs_before;
    }
    spim_frame_destroy(before);
}

bool panes_show_document(const app *a)
{
    const pane *p = &a->panes[PANE_3D];
    if (!app_knows_data(a)) return false;
    spim_scene *scene = panes_scene(a, p->size);
    bool same = ticket_of(a, scene) == p->shown.ticket;
    spim_scene_destroy(scene);
    return same;
}

/* What a scene has stored for another file yields to the file's own, and the picture tells which.
 * That is no edit, so the document is made to have been so all along. */
static void settle_options(app *a)
{
    const spim_scene *shown = spim_frame_scene(a->facts.frame);
    for (const char *const *name = WORDS("voxel-size", "time-interval", "raw"); *name; name++) {
        const uint64_t stored = option_hash(a->doc.scene, *name);
        if (stored == option_hash(shown, *name)) continue;
        option_copy(shown, a->doc.scene, *name);
        recovery_settle(&a->recovery, &a->doc, *name);
        for (document *past = a->history.states; past < a->history.states + a->history.count;
             past++)
            if (past->sitting == a->doc.sitting && option_hash(past->scene, *name) == stored)
                option_copy(shown, past->scene, *name);
    }
}

void panes_receive(app *a)
{
    picture taken;
    for (int i = 0; i < PANE_COUNT; i++)
        if (worker_take_picture(a->worker, i, &taken)) take_picture(a, i, &taken);
    if (!spim_scene_input(a->doc.scene, 0) || panes_show_document(a)) {
        if (app_knows_data(a)) settle_options(a);
        if (!document_equals(&a->doc, &a->good)) document_assign(&a->good, &a->doc);
        if (app_knows_data(a) && a->panes[PANE_3D].shown.final && !a->stopped) {
            channels_note_windows(a, a->facts.frame);
            pipeline_check_windows(a);
        }
    }
}

bool panes_are_current(const app *a)
{
    for (const pane *p = a->panes; p < a->panes + PANE_COUNT; p++)
        if (p->ticket && p->answered != p->ticket) return false;
    return true;
}

bool panes_are_final(const app *a)
{
    for (const pane *p = a->panes; p < a->panes + PANE_COUNT; p++)
        if (p->ticket && !p->final) return false;
    return panes_are_current(a);
}

/* A picture from before a resize keeps its shape. */
static ui_rect place_of_image(ui_rect rect, const spim_frame_info *info)
{
    float across = rect.width / (float)info->width, down = rect.height / (float)info->height;
    float scale = fminf(across, down);
    ui_point size = {scale * (float)info->width, scale * (float)info->height};
    if (rect.width - size.x < 2 * across && rect.height - size.y < 2 * down) return rect;
    return (ui_rect){rect.x + (rect.width - size.x) / 2, rect.y + (rect.height - size.y) / 2,
                     size.x, size.y};
}

ui_touch panes_show(app *a, int index, const char *name, ui_rect rect)
{
    pane *p = &a->panes[index];
    rect = p->rect = window_snap(&a->window, rect);
    p->size[0] = (int)lroundf(rect.width * a->window.scale);
    p->size[1] = (int)lroundf(rect.height * a->window.scale);
    ui_move_to((ui_point){rect.x, rect.y});
    ui_touch touch = ui_area(name, rect.width, rect.height);
    const spim_frame_info *info = spim_frame_describe(p->shown.frame);
    if (info) p->image = place_of_image(rect, info);
    if (!info || info->transparent || p->image.width != rect.width ||
        p->image.height != rect.height)
        ui_draw_box(rect, info && info->transparent ? UI_FIELD : 0x000000FF, 0);
    if (info) ui_draw_image(p->image, p->texture.name);
    return touch;
}

bool pane_project(const pane *p, vec point, ui_point *place)
{
    const spim_frame_info *info = spim_frame_describe(p->shown.frame);
    double at[3];
    if (!spim_frame_project(p->shown.frame, point.at, at)) return false;
    *place = (ui_point){p->image.x + p->image.width * (float)(at[0] / info->width),
                        p->image.y + p->image.height * (float)(at[1] / info->height)};
    return true;
}

vec pane_unproject(const pane *p, ui_point place)
{
    const spim_frame_info *info = spim_frame_describe(p->shown.frame);
    vec point;
    spim_frame_unproject(p->shown.frame,
                         (double[]){(double)(place.x - p->image.x) / p->image.width * info->width,
                                    (double)(place.y - p->image.y) / p->image.height * info->height,
                                    0},
                         point.at);
    return point;
}
