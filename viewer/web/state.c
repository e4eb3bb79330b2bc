/* The session as the page shows it. Each entry is sent whole when it changes, so what changes with
 * every frame stands apart from what does not. */
#include "session/camera.h"
#include "session/channels.h"
#include "session/cuts.h"
#include "session/guides.h"
#include "session/handles.h"
#include "session/tools.h"
#include "web/inside.h"
#include "web/view.h"

enum { COLUMNS = 144, COLOR_STEPS = 12, HANDLE_RADIUS = 6, RULER_RADIUS = 3 };

static const uint32_t plane_color = 0xEDBE62FF, ruler_color = 0xDDE1E8FF;

json_t *state_text(const char *text)
{
    json_t *valid = text ? json_string(text) : json_null();
    if (valid || !text) return valid;
    char *mended = must(strdup(text));
    for (char *letter = mended; *letter; letter++)
        if (*letter & 0x80) *letter = '?';
    valid = json_string(mended);
    free(mended);
    return valid;
}

static json_t *number(double value)
{
    return isfinite(value) ? json_real(value) : json_null();
}

static json_t *pair(const double ends[2])
{
    return json_pack("[oo]", number(ends[0]), number(ends[1]));
}

static json_t *ramp_of(const char *color)
{
    float rgb[COLOR_STEPS][3] = {0};
    spim_color_sample(color, (float *)rgb, COLOR_STEPS, NULL);
    json_t *ramp = json_array();
    for (int i = 0; i < COLOR_STEPS; i++)
        json_array_append_new(ramp,
                              json_sprintf("#%02lx%02lx%02lx", lroundf(255 * rgb[i][0]),
                                           lroundf(255 * rgb[i][1]), lroundf(255 * rgb[i][2])));
    return ramp;
}

static json_t *texts(const char *const *words, size_t most)
{
    json_t *list = json_array();
    for (size_t i = 0; words && i < most && words[i]; i++)
        json_array_append_new(list, json_string(words[i]));
    return list;
}

/* Those in which it has an effect. */
static json_t *modes_taking(const char *option)
{
    json_t *list = json_array();
    for (const char *const *mode = spim_option_find("mode")->choices; *mode; mode++)
        if (spim_mode_takes(*mode, option)) json_array_append_new(list, json_string(*mode));
    return list;
}

json_t *state_tables(void)
{
    static const char *const types[] = {[SPIM_OPTION_FLAG] = "flag",
                                        [SPIM_OPTION_INTEGER] = "integer",
                                        [SPIM_OPTION_NUMBER] = "number",
                                        [SPIM_OPTION_CHOICE] = "choice",
                                        [SPIM_OPTION_TEXT] = "text"};
    json_t *options = json_array(), *commands = json_array(), *colors = json_object();
    const spim_option *o;
    for (int i = 0; (o = spim_option_at(i)); i++)
        if (view_offers(o))
            json_array_append_new(
                options,
                json_pack("{ss ss ss? ss ss? ss so so sb}", "name", o->name, "group", o->group,
                          "syntax", o->syntax, "summary", o->summary, "default", o->default_value,
                          "type", types[o->type], "choices", texts(o->choices, SIZE_MAX), "modes",
                          modes_taking(o->name), "perChannel", o->per_channel));
    for (const command *c = session_commands(); c->name; c++)
        json_array_append_new(commands, json_pack("{ss so ss? ss? sb}", "name", c->name, "keys",
                                                  texts(c->keys, 3), "summary", c->summary, "label",
                                                  c->label, "allowed", orders_allow(c)));
    for (int i = 0; spim_color_name(i); i++)
        json_object_set_new(colors, spim_color_name(i), ramp_of(spim_color_name(i)));
    return must(
        json_pack("{so so so}", "options", options, "commands", commands, "colors", colors));
}

/* A held window may be that of another time or crop, so a view that is not the first spells it out.
 */
char *state_view(const tab *t)
{
    const session *s = t->session;
    spim_scene *scene = scene_copy(s->doc.scene);
    if (session_knows_data(s) && scene_hash(scene) != scene_hash(t->start))
        channels_hold_windows(s, scene);
    char *view = view_write(t->start, scene);
    spim_scene_destroy(scene);
    return view;
}

/* Those that are set. */
static json_t *options_of(const spim_scene *scene)
{
    json_t *options = json_object();
    const spim_option *option;
    for (int i = 0; (option = spim_option_at(i)); i++) {
        if (!view_offers(option) || !option_is_set(scene, option->name)) continue;
        char *text = option_text(scene, option->name);
        json_object_set_new(options, option->name, state_text(text));
        spim_text_free(text);
    }
    return options;
}

/* Each column has the fullest bin under it, on a logarithmic scale up to 100. */
static json_t *columns_of(const histogram *h, const double axis[2])
{
    json_t *columns = json_array();
    uint64_t most = 1;
    for (int i = 0; i < h->bins; i++) most = MAX(most, h->counts[i]);
    const double step = (axis[1] - axis[0]) / COLUMNS, per_value = h->bins / (h->high - h->low);
    for (int column = 0; column < COLUMNS; column++) {
        const double low = axis[0] + column * step - h->low;
        const int stop = (int)fmin(fmax(ceil((low + step) * per_value), 0), h->bins);
        uint64_t count = 0;
        for (int i = (int)fmin(fmax(low * per_value, 0), h->bins); i < stop; i++)
            count = MAX(count, h->counts[i]);
        json_array_append_new(
            columns, json_integer(lround(ceil(100 * log1p((double)count) / log1p((double)most)))));
    }
    return columns;
}

static json_t *channel_of(const session *s, int channel)
{
    const spim_frame_channel_info *info = facts_channel(&s->facts, channel);
    const bool shown = channel_place(s, channel) >= 0;
    json_t *about = must(json_pack("{so sb sb}", "name", state_text(info->name), "shown", shown,
                                   "solo", channel_is_solo(s, channel)));
    if (!shown || info->is_labels) return about;
    json_t *items = json_object();
    const spim_option *option;
    for (int i = 0; (option = spim_option_at(i)); i++)
        if (option->per_channel)
            json_object_set_new(items, option->name,
                                option->type == SPIM_OPTION_NUMBER
                                    ? number(channel_number(s, channel, option->name))
                                    : state_text(channel_item(s, channel, option->name).text));
    double window[2], axis[2];
    channel_window(s, channel, window);
    channel_axis(s, channel, axis);
    const histogram *h = questions_histogram(s, channel);
    const bool is_counted = h && channel_has(s, channel, SPIM_TRAIT_VOXEL_UNITS);
    const phrase color = channel_color(s, channel);
    json_object_set_new(items, "color", state_text(color.text));
    json_object_set_new(about, "items", items);
    json_object_set_new(about, "ramp", ramp_of(color.text));
    json_object_set_new(about, "window", pair(window));
    json_object_set_new(about, "axis", pair(axis));
    json_object_set_new(about, "columns", is_counted ? columns_of(h, axis) : json_array());
    return about;
}

static json_t *cuts_of(const session *s)
{
    double ends[3][2], plane[4], range[2];
    camera_crop_ends(s, s->doc.scene, ends);
    json_t *crop = json_pack("[ooo]", pair(ends[0]), pair(ends[1]), pair(ends[2]));
    json_t *clip = json_null();
    if (option_numbers(s->doc.scene, "clip", plane, 4)) {
        const double position = plane_position(s, plane, range);
        clip = json_pack("{so so s[fff]}", "position", number(position), "range", pair(range),
                         "normal", plane[0], plane[1], plane[2]);
    }
    return json_pack("{so so}", "crop", crop, "clip", clip);
}

static void add_line(void *lines, pane_place from, pane_place to, uint32_t color)
{
    json_array_append_new(lines, json_pack("[ffffo]", from.across, from.down, to.across, to.down,
                                           json_sprintf("#%08x", color)));
}

static void add_dot(json_t *dots, pane_place at, int radius, uint32_t color)
{
    json_array_append_new(
        dots, json_pack("[ffio]", at.across, at.down, radius, json_sprintf("#%08x", color)));
}

static void add_guides(const session *s, int index, json_t *lines, json_t *dots)
{
    const pane *p = &s->panes[index];
    pane_place at[2];
    if (index == PANE_3D && s->shows_handles) guides_of_cuts(s, (pen){add_line, lines});
    for (int i = 0; i < HANDLE_COUNT && index == PANE_3D; i++)
        if (handle_place(s, i, at))
            add_dot(dots, *at, HANDLE_RADIUS, i == HANDLE_CLIP ? plane_color : axis_color(i / 2));
    if (index != PANE_3D || (s->pointed.pane > PANE_3D && !slice_filling(s)))
        guides_of_cursor(s, index, 6.0 / p->size[0], (pen){add_line, lines});
    for (int end = 0; end < s->ruler.count && pane_project(p, s->ruler.ends[end], &at[end]);
         end++) {
        add_dot(dots, at[end], RULER_RADIUS, ruler_color);
        if (end) add_line(lines, at[0], at[1], ruler_color);
    }
}

/* Its "plane" is the pane whose slice it shows. */
static json_t *pane_of(const session *s, int index)
{
    const pane *p = &s->panes[index];
    if (!p->shown.frame || !p->size[0]) return json_null();
    json_t *lines = json_array(), *dots = json_array();
    add_guides(s, index, lines, dots);
    const int slice = index == PANE_3D ? slice_filling(s) : index;
    if (!slice) return json_pack("{so so}", "lines", lines, "dots", dots);
    const int along = slice_axis(slice);
    const int64_t *by = spim_frame_describe(p->shown.frame)->reduction;
    const phrase place = phrase_of("%c %s%s", 'x' + along,
                                   facts_length(&s->facts, along, slice_cursor(s).at[along]).text,
                                   s->facts.calibrated ? " µm" : "");
    return json_pack("{so so si ss ss}", "lines", lines, "dots", dots, "plane", slice, "place",
                     place.text, "reduction",
                     by[0] * by[1] * by[2] > 1 ? facts_reduction(by).text : "");
}

static json_t *data_of(const session *s)
{
    const facts *f = &s->facts;
    const spim_scene *scene = s->doc.scene;
    bool has_labels = option_is_set(scene, "labels") || channels_show_labels(s);
    bool has_annotations = false;
    for (const char *const *name = annotation_options; *name; name++)
        has_annotations |= option_is_set(scene, *name);
    return json_pack("{s[III] sI si ss sf sf so sb sb}", "shape", (json_int_t)f->shape[0],
                     (json_int_t)f->shape[1], (json_int_t)f->shape[2], "times",
                     (json_int_t)f->times, "channels", f->channel_count, "unit", session_unit(s),
                     "voxel", f->voxel_size[0], "diagonal", bounds_diagonal(f->whole), "device",
                     state_text(spim_frame_describe(f->frame)->device), "labels", has_labels,
                     "annotations", has_annotations);
}

static json_t *messages_of(session *s)
{
    static const char *const kinds[] = {[MESSAGE_NOTE] = "note",
                                        [MESSAGE_WARNING] = "warning",
                                        [MESSAGE_REFUSAL] = "warning",
                                        [MESSAGE_ERROR] = "error"};
    const messages shown = messages_snapshot(&s->messages);
    json_t *list = json_array();
    for (int i = 0; i < shown.count; i++)
        json_array_append_new(
            list, json_pack("[so]", kinds[shown.list[i].kind], state_text(shown.list[i].text)));
    return list;
}

static json_t *status_of(const tab *t)
{
    const session *s = t->session;
    const progress work = worker_progress(session_worker_at_work(s));
    const phrase doing = phrase_of("%s %.0f%%", work.task, 100 * work.fraction);
    return json_pack("{ss? so ss ss ss sf sb sb sb sb sb}", "ruler",
                     s->tool == TOOL_RULER ? ruler_report(s).text : NULL, "pointer",
                     state_text(status_of_pointer(s).text), "picture", status_of_picture(s).text,
                     "task", work.task[0] ? doing.text : "", "clock",
                     session_knows_data(s) ? facts_time(&s->facts).text : "", "fps", s->fps,
                     "playing", s->playing, "spinning", s->spinning, "undo", s->history.present > 0,
                     "redo", s->history.present + 1 < s->history.count, "rests",
                     session_is_at_rest(s) && supply_is_exact(&t->supply, s));
}

json_t *state_of(const tab *t)
{
    session *s = t->session;
    char *view = state_view(t);
    json_t *state = must(json_pack("{sI so ss so so so}", "heard", t->heard, "title",
                                   state_text(session_stem(s).text), "view", view, "options",
                                   options_of(s->doc.scene), "status", status_of(t), "messages",
                                   messages_of(s)));
    free(view);
    if (!session_knows_data(s)) return state;
    json_object_set_new(state, "data", data_of(s));
    json_object_set_new(state, "cuts", cuts_of(s));
    for (int i = 0; i < PANE_COUNT; i++)
        json_object_set_new(state, phrase_of("pane%d", i).text, pane_of(s, i));
    for (int i = 0; i < s->facts.channel_count; i++)
        json_object_set_new(state, phrase_of("channel%d", i).text, channel_of(s, i));
    return state;
}
