/* The scene between keyframes. Each option moves from one keyframe that states it to the next. */
#include "base/text.h"
#include "job/keyframes.h"
#include "scene/camera.h"
#include "scene/lighting.h"
#include "scene/mode.h"

/* Where a frame lies between two values of an option. */
typedef struct {
    const spim_value *from, *to;
    double share;
} stretch;

static double eased(spim_ease ease, double share)
{
    switch (ease) {
    case SPIM_EASE_SMOOTH: return share * share * (3 - 2 * share);
    case SPIM_EASE_IN: return share * share;
    case SPIM_EASE_OUT: return share * (2 - share);
    case SPIM_EASE_HOLD: return 0;
    case SPIM_EASE_LINEAR: break;
    }
    return share;
}

/* No way leads to the first keyframe, so its ease serves the way from it. */
static double share_between(const spim_keyframes *keyframes, int from, int to, double frame)
{
    const spim_keyframe *a = &keyframes->at[from], *b = &keyframes->at[to];
    spim_ease ease = from == 0 && b->ease == SPIM_EASE_LINEAR ? a->ease : b->ease;
    return eased(ease, (frame - (double)a->info.frame) / (double)(b->info.frame - a->info.frame));
}

/* The last keyframe that is not after a frame, or else the first. */
static int key_before(const spim_keyframes *keyframes, double frame)
{
    int low = 0, high = keyframes->count;
    while (high - low > 1) {
        int middle = (low + high) / 2;
        *((double)keyframes->at[middle].info.frame <= frame ? &low : &high) = middle;
    }
    return low;
}

/* The first keyframe has the scene's value of what it does not state. */
static stretch stretch_at(const spim_keyframes *keyframes, const spim_scene *scene,
                          spim_option_id id, double frame)
{
    const spim_keyframe *keys = keyframes->at;
    int from = key_before(keyframes, frame), to = from + 1;
    while (from && !keys[from].states[id]) from--;
    while (to < keyframes->count && !keys[to].states[id]) to++;
    stretch way = {.from = &(keys[from].states[id] ? keys[from].values : scene)->values[id]};
    if (to < keyframes->count && frame > (double)keys[from].info.frame) {
        way.to = &keys[to].values->values[id];
        way.share = share_between(keyframes, from, to, frame);
    }
    return way;
}

static bool can_glide(stretch way, const spim_param *param)
{
    if (!param->option.animatable || !way.to || way.share == 0 || !way.from->count ||
        !way.to->count)
        return false;
    bool one_for_all = param->option.per_channel &&
                       spim_min(way.from->count, way.to->count) == spim_param_width(param);
    return way.from->count == way.to->count || one_for_all;
}

static spim_status glide(stretch way, const spim_param *param, spim_value *value, spim_error *err)
{
    SPIM_TRY(spim_value_copy(way.from->count >= way.to->count ? way.from : way.to, value, err));
    for (int i = 0; i < value->count; i++) {
        spim_atom from = way.from->atoms[i % way.from->count],
                  to = way.to->atoms[i % way.to->count];
        spim_atom *atom = &value->atoms[i];
        if (from.kind == SPIM_ATOM_WORD || to.kind == SPIM_ATOM_WORD) continue;
        *atom = from;
        if (from.kind == to.kind) atom->number += way.share * (to.number - from.number);
        if (param->option.type == SPIM_OPTION_INTEGER) atom->number = floor(atom->number + 0.5);
    }
    return SPIM_OK;
}

/* Splits a modelview matrix into a rotation and the scale of each row. False if it is sheared. */
static bool split_matrix(const spim_value *value, spim_orientation *rotation, double scales[3])
{
    for (int row = 0; row < 3; row++) {
        spim_vec *axis = &rotation->axis[row];
        for (int i = 0; i < 3; i++) axis->at[i] = value->atoms[4 * row + i].number;
        scales[row] = spim_vec_length(*axis);
        *axis = spim_vec_unit(*axis);
    }
    double volume =
        spim_vec_dot(spim_vec_cross(rotation->axis[0], rotation->axis[1]), rotation->axis[2]);
    if (volume < 0) {
        rotation->axis[2] = spim_vec_scale(rotation->axis[2], -1);
        scales[2] = -scales[2];
    }
    return fabs(volume) > 1 - 1e-6;
}

/* Entry by entry, a rotation would shrink on its way. */
static void turn_matrix(stretch way, spim_value *value)
{
    spim_orientation from, to;
    double from_scales[3], to_scales[3];
    if (!split_matrix(way.from, &from, from_scales) || !split_matrix(way.to, &to, to_scales))
        return;
    spim_orientation now = spim_orientation_between(from, to, way.share);
    for (int row = 0; row < 3; row++) {
        double scale = from_scales[row] + way.share * (to_scales[row] - from_scales[row]);
        for (int i = 0; i < 3; i++) value->atoms[4 * row + i].number = scale * now.axis[row].at[i];
    }
}

static spim_status set_option(spim_scene *scene, spim_option_id id, stretch way, spim_error *err)
{
    spim_value value;
    if (!way.from->count) return spim_scene_set(scene, spim_options[id].option.name, NULL, err);
    if (!can_glide(way, &spim_options[id]))
        return spim_scene_store(scene, id, &value, spim_value_copy(way.from, &value, err), err);
    spim_status status = glide(way, &spim_options[id], &value, err);
    if (!status && id == SPIM_OPT_MODELVIEW) turn_matrix(way, &value);
    return spim_scene_store(scene, id, &value, status, err);
}

_Static_assert(SPIM_OPT_MODE < SPIM_OPT_OPACITY, "a frame's modes are set before its opacities");

/* An end that leaves the opacity automatic has that of the frame's modes. */
static spim_status set_opacity(spim_scene *scene, stretch way, spim_error *err)
{
    if (!way.to || !way.from->count == !way.to->count)
        return set_option(scene, SPIM_OPT_OPACITY, way, err);
    spim_value usual = {0};
    spim_status status = SPIM_OK;
    for (int i = 0; i < scene->values[SPIM_OPT_MODE].count && !status; i++) {
        const spim_mode_row *mode = &spim_modes[(int)spim_scene_number(scene, SPIM_OPT_MODE, i)];
        double density = 0;
        if (mode->usual_density) spim_parse_number(mode->usual_density, &density);
        status = spim_value_add_number(&usual, &spim_options[SPIM_OPT_OPACITY], density, err);
    }
    *(way.from->count ? &way.to : &way.from) = &usual;
    if (!status) status = set_option(scene, SPIM_OPT_OPACITY, way, err);
    spim_value_clear(&usual);
    return status;
}

/* The key light moves by its angles, which the studio's has too. */
static spim_status set_light(spim_scene *scene, stretch way, spim_error *err)
{
    spim_lighting from, to;
    const bool has_angles =
        way.to && way.from->count && way.to->count && way.from->count + way.to->count > 2;
    if (!has_angles || spim_lighting_parse(way.from, &from, NULL) ||
        spim_lighting_parse(way.to, &to, NULL) || from.is_flat || to.is_flat)
        return set_option(scene, SPIM_OPT_LIGHT, (stretch){way.from}, err);
    char angles[64];
    spim_format(angles, sizeof angles, "%.12g,%.12g",
                from.degrees[0] + way.share * (to.degrees[0] - from.degrees[0]),
                from.degrees[1] + way.share * (to.degrees[1] - from.degrees[1]));
    return spim_scene_set(scene, "light", angles, err);
}

static spim_status set_options(const spim_keyframes *keyframes, const spim_scene *scene,
                               double frame, spim_scene *posed, spim_error *err)
{
    for (spim_option_id id = 0; id < SPIM_OPT_COUNT; id++) {
        if (!spim_keyframes_drive(keyframes, id)) continue;
        const stretch way = stretch_at(keyframes, scene, id, frame);
        SPIM_TRY(id == SPIM_OPT_OPACITY ? set_opacity(posed, way, err)
                 : id == SPIM_OPT_LIGHT ? set_light(posed, way, err)
                                        : set_option(posed, id, way, err));
    }
    return SPIM_OK;
}

static spim_status pose(const spim_keyframes *keyframes, const spim_scene *scene, double frame,
                        spim_scene *posed, spim_error *err)
{
    int from = key_before(keyframes, frame), to = from + 1;
    if (to >= keyframes->count || !keyframes->at[to].shortest_turn ||
        frame <= (double)keyframes->at[from].info.frame)
        return set_options(keyframes, scene, frame, posed, err);

    spim_orientation ends[2];
    for (int i = 0; i < 2; i++) {
        SPIM_TRY(
            set_options(keyframes, scene, (double)keyframes->at[from + i].info.frame, posed, err));
        ends[i] = spim_orientation_of(posed);
    }
    SPIM_TRY(set_options(keyframes, scene, frame, posed, err));
    double share = share_between(keyframes, from, to, frame);
    return spim_orientation_store(spim_orientation_between(ends[0], ends[1], share), posed, err);
}

spim_status spim_keyframes_scene(const spim_keyframes *keyframes, const spim_scene *scene,
                                 double frame, spim_scene **out, spim_error *err)
{
    SPIM_TRY(spim_scene_copy(scene, out, err));
    spim_status status = keyframes && isfinite(frame)
                             ? pose(keyframes, scene, frame, *out, err)
                             : spim_fail(err, SPIM_ERR_ARGUMENT, "no keyframes, or no such frame");
    if (!status) return SPIM_OK;
    spim_scene_destroy(*out);
    *out = NULL;
    return spim_fail_within(err, status, "frame %g", frame);
}
