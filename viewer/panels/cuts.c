/* The crop, the slab and a clipping plane. */
#include "session/cuts.h"
#include "panels/panels.h"
#include "session/camera.h"

enum { MOST_CLIP_NUMBERS = 1024 };

static void show_crop(session *s)
{
    double ends[3][2];
    camera_crop_ends(s, s->doc.scene, ends);
    bool cropped = option_is_set(s->doc.scene, "crop"), changed = false;
    for (int axis = 0; axis < 3; axis++) {
        double side = (double)s->facts.shape[axis];
        phrase name = phrase_of("%c", 'x' + axis);
        ui_text(axis_color(axis), name.text);
        ui_tooltip("The crop, in voxels");
        ui_same_line(18 - ui_text_size(name.text).x);
        changed |= widget_range(phrase_of("crop %s", name.text).text, ends[axis],
                                (span){0, side, .whole = true});
    }
    if (changed) camera_crop(s, ends);
    float width = widget_share(2);
    if (widget_button("Frame the crop", width, false, "Centre the cropped box, and fit it"))
        camera_refit(s);
    ui_same_line(UI_GAP);
    ui_disable_begin(!cropped);
    if (widget_button("Uncrop", width, false, NULL)) session_set(s, "crop", NULL);
    ui_disable_end();
}

/* Returns whether the option is on. */
static bool show_switch(session *s, const char *label, const char *name, bool *switched)
{
    bool on = option_is_set(s->doc.scene, name);
    *switched = ui_checkbox(label, &on);
    ui_tooltip(spim_option_find(name)->summary);
    if (*switched && !on) session_set(s, name, NULL);
    return on;
}

static void show_slab(session *s)
{
    bool changed;
    if (!show_switch(s, "Slab", "slab", &changed)) return;
    const double longest = bounds_diagonal(s->facts.whole);
    double thickness =
        changed ? round_within(longest / 12, longest / 100) : option_number(s->doc.scene, "slab");
    widget_label("Thickness", session_unit(s));
    changed |= widget_slider("slab", &thickness,
                             (span){fmin(s->facts.voxel_size[0], longest / 2), longest, true});
    if (changed) session_set_numbers(s, "slab", &thickness, 1);

    const world_point center = camera_center(s);
    const vec3s forward = s->facts.forward;
    const double reach = bounds_reach(s->facts.cropped, forward);
    const double before =
        glms_vec3_dot(point_offset(bounds_middle(s->facts.cropped), center), forward);
    double depth = round_within(before, reach / 500);
    widget_label("Depth", "Moves the centre, and so the slab, along the line of sight");
    if (widget_slider("slab depth", &depth, (span){-reach, reach}))
        camera_center_on(s, point_moved(center, depth - before, forward));
}

static bool show_normals(const session *s, double plane[4])
{
    widget_label("Across", "The axis that the plane lies across");
    float width = widget_share(5) - 8;
    bool changed = false;
    for (int axis = 0; axis < 3; axis++) {
        bool chosen = plane[(axis + 1) % 3] == 0 && plane[(axis + 2) % 3] == 0;
        if (widget_button(phrase_of("%c##clip %c", 'x' + axis, 'x' + axis).text, width, chosen,
                          NULL)) {
            plane_aim(s, plane, (vec3s[]){GLMS_XUP, GLMS_YUP, GLMS_ZUP}[axis]);
            changed = true;
        }
        ui_same_line(UI_GAP);
    }
    width = widget_share(2);
    if (widget_button("View", width, false, "Cut away what is in front, as seen now")) {
        plane_aim(s, plane, glms_vec3_negate(s->facts.forward));
        changed = true;
    }
    ui_same_line(UI_GAP);
    if (!widget_button("Flip", width, false, "Keep the other side")) return changed;
    plane_flip(plane);
    return true;
}

/* Further planes of a stored scene stay as they are. */
static void show_clip(session *s)
{
    bool changed;
    if (!show_switch(s, "Clipping plane", "clip", &changed)) return;
    double planes[MOST_CLIP_NUMBERS] = {0};
    int count = option_numbers(s->doc.scene, "clip", planes, MOST_CLIP_NUMBERS);
    if (!count) plane_aim(s, planes, glms_vec3_negate(s->facts.forward));
    changed |= show_normals(s, planes);
    double ends[2], position = plane_position(s, planes, ends);
    widget_label("Position", session_unit(s));
    changed |= widget_slider("clip", &position, (span){ends[0], ends[1]});
    plane_move(planes, position);
    if (changed) session_set_numbers(s, "clip", planes, SDL_clamp(count, 4, MOST_CLIP_NUMBERS));
}

void cuts_panel(session *s)
{
    show_crop(s);
    show_slab(s);
    show_clip(s);
}
