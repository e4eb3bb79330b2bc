/* What a page may ask of its session. Each order returns false if it is malformed. */
#include "session/camera.h"
#include "session/channels.h"
#include "session/cuts.h"
#include "web/inside.h"
#include "web/view.h"

enum { MOST_CLIP_NUMBERS = 1024 };

static double within(double value, double least, double most)
{
    return fmin(fmax(value, least), most);
}

static bool is_allowed(session *s, const char *name, const char *text)
{
    spim_error err;
    if (!view_check(name, text, &err)) return true;
    messages_add(&s->messages, MESSAGE_REFUSAL, err.message);
    return false;
}

/* A page that comes back names the view that the session still has, which then stays as it is. */
static bool go_to_view(tab *t, json_t *order)
{
    session *s = t->session;
    const char *view = NULL;
    if (json_unpack(order, "{s?s}", "view", &view)) return false;
    char *present = state_view(t);
    spim_error err;
    spim_scene *scene;
    if (view && strcmp(view, present) != 0 &&
        session_check(s, view_read(t->start, view, &scene, &err), &err)) {
        motion_stop(s);
        document_clear(&s->doc);
        s->doc = document_of(scene);
    }
    free(present);
    return true;
}

/* A size of 0 hides the slices. */
static bool lay_out(tab *t, json_t *order)
{
    int sizes[2][2], shows_cuts;
    if (json_unpack(order, "{s[ii] s[ii] sb}", "picture", &sizes[0][0], &sizes[0][1], "slices",
                    &sizes[1][0], &sizes[1][1], "cuts", &shows_cuts))
        return false;
    for (int i = 0; i < PANE_COUNT; i++)
        for (int side = 0; side < 2; side++)
            t->session->panes[i].size[side] =
                i != PANE_3D && sizes[1][0] <= 0
                    ? 0
                    : MIN(MAX(sizes[i != PANE_3D][side], 16), MOST_PANE_SIDE);
    t->session->shows_handles = shows_cuts;
    return true;
}

/* A page begins with this on each connection. It has a layout, and may have a view. */
static bool hello(tab *t, json_t *order)
{
    if (!lay_out(t, order) || !go_to_view(t, order)) return false;
    t->has_page = true;
    t->session->is_held = false;
    t->supply = (supply){0};
    json_decref(t->told);
    t->told = NULL;
    pacing_restart(&t->pacing);
    return true;
}

static bool hold(tab *t, json_t *order)
{
    t->session->is_held = json_is_true(json_object_get(order, "on"));
    return true;
}

static bool is_on(json_t *order, const char *name)
{
    return json_is_true(json_object_get(order, name));
}

static bool steer(tab *t, json_t *order)
{
    int index;
    double n[5] = {0};
    if (json_unpack(order, "{si s[FF] s?[FF] s?F}", "pane", &index, "at", &n[0], &n[1], "drag",
                    &n[2], &n[3], "wheel", &n[4]) ||
        index < 0 || index >= PANE_COUNT)
        return false;
    for (int i = 0; i < 5; i++) n[i] = within(n[i], -50, 50);
    session_gesture(t->session, index,
                    &(gesture){.at = {n[0], n[1]},
                               .drag = {n[2], n[3]},
                               .wheel = n[4],
                               .hovered = is_on(order, "hovered"),
                               .held = is_on(order, "held"),
                               .double_clicked = is_on(order, "double"),
                               .primary = is_on(order, "primary"),
                               .shift = is_on(order, "shift"),
                               .ctrl = is_on(order, "ctrl"),
                               .pressed = is_on(order, "pressed"),
                               .released = is_on(order, "released")});
    return true;
}

static bool fill(tab *t, json_t *order)
{
    int index;
    if (json_unpack(order, "{si}", "pane", &index) || index < 0 || index >= PANE_COUNT)
        return false;
    slice_fill(t->session, index);
    return true;
}

static bool point_away(tab *t, json_t *order)
{
    (void)order;
    t->session->pointed.pane = -1;
    return true;
}

bool orders_allow(const command *c)
{
    return is_among(c->name, WORDS("view-xy", "view-xz", "view-zy", "reset", "perspective",
                                   "rotate", "next-mode", "play", "time-back", "time-on", "undo",
                                   "redo", "cancel", "fill", "ruler"));
}

static bool give_command(tab *t, json_t *order)
{
    const char *name;
    if (json_unpack(order, "{ss}", "name", &name)) return false;
    const command *c = session_commands();
    while (c->name && strcmp(c->name, name) != 0) c++;
    if (!c->name || !orders_allow(c)) return false;
    if (session_key(t->session, c->keys[0], is_on(order, "repeat")))
        session_command(t->session, name);
    return true;
}

static bool is_shown(const session *s, int channel)
{
    return channel >= 0 && channel < s->facts.channel_count && channel_place(s, channel) >= 0;
}

/* With a "channel", only its item. Without a "text", the default. */
static bool set(tab *t, json_t *order)
{
    session *s = t->session;
    const char *name, *text = NULL;
    int channel = -1;
    if (json_unpack(order, "{ss s?s s?i}", "name", &name, "text", &text, "channel", &channel))
        return false;
    if (!is_allowed(s, name, text)) return true;
    if (channel >= 0 && (!spim_option_find(name)->per_channel || !text)) return false;
    if (channel >= 0 && !is_shown(s, channel)) return true;
    s->playing &= strcmp(name, "time") != 0;
    if (strcmp(name, "mode") == 0 && text && is_among(text, spim_option_find(name)->choices))
        channel_set_mode(s, channel, text);
    else if (channel < 0)
        session_set(s, name, text);
    else if (strcmp(name, "window") == 0 && strcmp(text, "auto") == 0)
        channel_auto_window(s, channel);
    else
        channel_set(s, channel, name, text);
    return true;
}

static bool show_channel(tab *t, json_t *order)
{
    session *s = t->session;
    int channel, on;
    if (json_unpack(order, "{si sb}", "channel", &channel, "on", &on) || channel < 0) return false;
    if (channel >= s->facts.channel_count || is_shown(s, channel) == (bool)on) return true;
    if (!on && channel_at(s, 1) < 0)
        session_note(s, "A picture needs one channel at least");
    else
        channel_show(s, channel, on);
    return true;
}

static bool solo(tab *t, json_t *order)
{
    int channel;
    if (json_unpack(order, "{si}", "channel", &channel) || channel < 0) return false;
    if (channel < t->session->facts.channel_count) channel_solo(t->session, channel);
    return true;
}

static bool crop(tab *t, json_t *order)
{
    double ends[3][2];
    if (json_unpack(order, "{s[[FF][FF][FF]]}", "ends", &ends[0][0], &ends[0][1], &ends[1][0],
                    &ends[1][1], &ends[2][0], &ends[2][1]))
        return false;
    camera_crop(t->session, ends);
    return true;
}

static bool frame_crop(tab *t, json_t *order)
{
    (void)order;
    camera_refit(t->session);
    return true;
}

/* Moves the first plane. "across" is an axis, or 3 for the line of sight. */
static bool clip(tab *t, json_t *order)
{
    session *s = t->session;
    int across = -1;
    double position = NAN, planes[MOST_CLIP_NUMBERS] = {0};
    if (json_unpack(order, "{s?i s?F}", "across", &across, "position", &position) || across > 3)
        return false;
    const int count = option_numbers(s->doc.scene, "clip", planes, MOST_CLIP_NUMBERS);
    const vec3s normals[] = {GLMS_XUP, GLMS_YUP, GLMS_ZUP, glms_vec3_negate(s->facts.forward)};
    if (across >= 0) plane_aim(s, planes, normals[across]);
    if (is_on(order, "flip")) plane_flip(planes);
    if (!isnan(position)) plane_move(planes, position);
    session_set_numbers(s, "clip", planes, MIN(MAX(count, 4), MOST_CLIP_NUMBERS));
    return true;
}

static bool set_pace(tab *t, json_t *order)
{
    double fps;
    if (json_unpack(order, "{sF}", "fps", &fps)) return false;
    t->session->fps = within(fps, 0.1, 1000);
    return true;
}

static spim_status render_for_page(task *job, spim_error *err)
{
    tab *t = job->user;
    bytes png;
    const spim_status status =
        still_render(job->renderer, job->scene, job->progress, job->progress_user, &png, err);
    pthread_mutex_lock(&t->lock);
    free(t->saved.data);
    t->saved = png;
    t->is_saving = false;
    pthread_mutex_unlock(&t->lock);
    return status;
}

static bool save_picture(tab *t, json_t *order)
{
    session *s = t->session;
    int scale = 1;
    if (json_unpack(order, "{s?i}", "scale", &scale) || scale < 1 || scale > 8) return false;
    if (t->is_saving) return true;
    spim_scene *scene = output_scene(s, scale);
    worker_add_task(output_picture_worker(s, scene), "the picture",
                    (task){render_for_page, scene, .user = t});
    t->is_saving = true;
    return true;
}

static bool copy_command(tab *t, json_t *order)
{
    (void)order;
    const spim_scene *scene = t->session->doc.scene;
    for (int i = 0; spim_scene_input(scene, i); i++) {
        if (strcmp(spim_scene_input(scene, i), "array:") != 0) continue;
        json_decref(t->command);
        t->command = json_string("spimray.render(array, **viewer)");
        return true;
    }
    char *text = shell_render_command(t->session);
    json_decref(t->command);
    t->command = text ? state_text(text) : NULL;
    free(text);
    return true;
}

static const struct {
    const char *name;
    bool (*obey)(tab *t, json_t *order);
    bool needs_data, edits;
} orders[] = {
    {"hello", hello},
    {"layout", lay_out},
    {"view", go_to_view, .edits = true},
    {"hold", hold},
    {"gesture", steer},
    {"away", point_away},
    {"command", give_command},
    {"set", set, .edits = true},
    {"show", show_channel, .needs_data = true, .edits = true},
    {"solo", solo, .needs_data = true, .edits = true},
    {"fill", fill, .needs_data = true},
    {"crop", crop, .needs_data = true, .edits = true},
    {"frame-crop", frame_crop, .needs_data = true, .edits = true},
    {"clip", clip, .needs_data = true, .edits = true},
    {"pace", set_pace},
    {"save-picture", save_picture, .needs_data = true},
    {"copy-command", copy_command, .needs_data = true},
};

bool orders_obey(tab *t, json_t *order)
{
    session *s = t->session;
    const char *name = json_string_value(json_object_get(order, "do"));
    for (size_t i = 0; i < sizeof orders / sizeof *orders; i++) {
        if (strcmp(orders[i].name, name) != 0) continue;
        if (orders[i].needs_data && !session_knows_data(s)) return true;
        if (t->has_page) session_checkpoint(s);
        s->edited |= orders[i].edits;
        return orders[i].obey(t, order);
    }
    return false;
}
