/* The scenes of the three slices. They cross at the cursor, share one scale, and follow the 3D
 * view's zoom, centre, crop and colours.
 *
 * A slice that fills the window is the document itself, in that mode and view. So it is saved,
 * undone and refined as any picture is. The extra "unfilled" holds the way back: the options that
 * it has replaced, and each channel's mode. */
#include "session/camera.h"
#include "session/channels.h"

static const struct {
    const char *view;
    int across, down, along;
} planes[PANE_COUNT] = {
    [PANE_XY] = {"xy", 0, 1, 2}, [PANE_XZ] = {"xz", 0, 2, 1}, [PANE_ZY] = {"zy", 2, 1, 0}};

int slice_axis(int index)
{
    return planes[index].along;
}

/* The middle of the nearest voxel in the cropped box. */
static world_point snapped(const session *s, world_point point)
{
    for (int axis = 0; axis < 3; axis++) {
        double side = s->facts.voxel_size[axis], low = s->facts.cropped.low.at[axis];
        double last = round((s->facts.cropped.high.at[axis] - low) / side) - 1;
        double index = fmax(fmin(floor((point.at[axis] - low) / side + 1e-6), last), 0);
        point.at[axis] = low + (index + 0.5) * side;
    }
    return point;
}

int slice_filling(const session *s)
{
    if (!json_array_size(json_object_get(s->doc.extras, "unfilled")) || !session_knows_data(s) ||
        !spim_mode_has(spim_scene_word(s->doc.scene, "mode", 0), SPIM_TRAIT_ONE_PLANE))
        return PANE_3D;
    int index = PANE_XY;
    while (strcmp(planes[index].view, spim_scene_word(s->doc.scene, "view", 0)) != 0) index++;
    return index;
}

world_point slice_cursor(const session *s)
{
    world_point cursor = s->cursor_is_set ? s->cursor : bounds_middle(s->facts.cropped);
    const int filling = slice_filling(s), along = slice_axis(filling);
    if (filling) cursor.at[along] = camera_center(s).at[along];
    return snapped(s, cursor);
}

void slice_move_cursor(session *s, world_point point)
{
    s->cursor = snapped(s, point);
    s->cursor_is_set = true;
    const int filling = slice_filling(s), along = slice_axis(filling);
    if (!filling) return;
    world_point center = camera_center(s);
    center.at[along] = s->cursor.at[along];
    session_set_numbers(s, "center", center.at, 3);
}

static bool gives_way(const spim_option *option)
{
    return strcmp(option->group, "Camera") == 0 || is_among(option->name, WORDS("slab", "clip"));
}

static json_t *way_back(const session *s)
{
    json_t *options = must(json_object()), *modes = must(json_array());
    for (int i = 0; spim_option_at(i); i++) {
        const char *name = spim_option_at(i)->name;
        if (!gives_way(spim_option_at(i)) || !option_is_set(s->doc.scene, name)) continue;
        char *text = option_text(s->doc.scene, name);
        json_object_set_new(options, name, json_string(text));
        spim_text_free(text);
    }
    for (int channel = 0; channel < s->facts.channel_count; channel++) {
        const int model = channel_place(s, channel) < 0 ? channel_at(s, 0) : channel;
        json_array_append_new(modes, json_string(channel_item(s, model, "mode").text));
    }
    return must(json_pack("[oo]", options, modes));
}

static void go_back(session *s)
{
    json_t *way = json_object_get(s->doc.extras, "unfilled");
    for (int i = 0; spim_option_at(i); i++) {
        const char *name = spim_option_at(i)->name;
        if (gives_way(spim_option_at(i)))
            session_set(s, name, json_string_value(json_object_get(json_array_get(way, 0), name)));
    }
    for (int place = 0, each; (each = channel_at(s, place)) >= 0; place++) {
        const char *mode = json_string_value(json_array_get(json_array_get(way, 1), (size_t)each));
        if (mode) channel_set_mode(s, each, mode);
    }
    json_array_clear(way);
}

void slice_fill(session *s, int index)
{
    const world_point cursor = slice_cursor(s);
    if (slice_filling(s)) go_back(s);
    if (index != PANE_3D) {
        json_object_set_new(s->doc.extras, "unfilled", way_back(s));
        s->spinning = s->previewing = false;
        camera_view_along(s, planes[index].view);
        for (const char *const *name = WORDS("perspective", "slab", "clip"); *name; name++)
            session_set(s, *name, NULL);
        channels_show_one_plane(s);
    }
    slice_move_cursor(s, cursor);
    s->edited = true;
}

static double shared_pixel(const session *s, const int size[2])
{
    const bounds box = s->facts.cropped;
    double fit = fmax(fmax(bounds_side(box, 0), bounds_side(box, 2)) / size[0],
                      fmax(bounds_side(box, 1), bounds_side(box, 2)) / size[1]);
    return fit / 0.94 / fmax(option_number(s->doc.scene, "zoom"), 1);
}

/* As near the 3D view's centre as leaves no more of the pane empty than need be. */
static double middle_along(const session *s, int axis, double field)
{
    double middle = bounds_middle(s->facts.cropped).at[axis];
    double play = fmax(bounds_side(s->facts.cropped, axis) - 0.94 * field, 0) / 2;
    return fmin(fmax(camera_center(s).at[axis], middle - play), middle + play);
}

void slice_scene(const session *s, int index, spim_scene *scene)
{
    const int *size = s->panes[index].size;
    double pixel = shared_pixel(s, s->panes[PANE_XY].size);
    world_point center = slice_cursor(s);
    center.at[planes[index].across] = middle_along(s, planes[index].across, pixel * size[0]);
    center.at[planes[index].down] = middle_along(s, planes[index].down, pixel * size[1]);
    scene_clear_view(scene);
    channels_window_slices(s, scene);
    spim_scene_set(scene, "mode", "slice", NULL);
    spim_scene_set(scene, "view", planes[index].view, NULL);
    spim_scene_set_numbers(scene, "center", center.at, 3, NULL);
    option_set_number(scene, "pixel-size", pixel);
    spim_scene_set_numbers(scene, "size", (double[]){size[0], size[1]}, 2, NULL);
}
