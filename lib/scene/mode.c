#include "scene/mode.h"

#include <math.h>

#include "base/text.h"
#include "kernels/render/cast_job.h"

static spim_ray_result nearer(spim_ray_result a, spim_ray_result b, float black)
{
    (void)black;
    return b.depth < a.depth ? b : a;
}

static spim_ray_result larger(spim_ray_result a, spim_ray_result b, float black)
{
    return a.value == b.value ? nearer(a, b, black) : b.value > a.value ? b : a;
}

static spim_ray_result smaller(spim_ray_result a, spim_ray_result b, float black)
{
    return a.value == b.value ? nearer(a, b, black) : b.value < a.value ? b : a;
}

static spim_ray_result added(spim_ray_result a, spim_ray_result b, float black)
{
    (void)black;
    a.value += b.value;
    return a;
}

/* The carry is the length that was covered. */
static spim_ray_result averaged(spim_ray_result a, spim_ray_result b, float black)
{
    (void)black;
    a.carry += b.carry;
    a.value += (b.value - a.value) * (b.carry / a.carry);
    return a;
}

/* In these two, light from behind is dimmed by what the front lets through, which is its carry. */
static spim_ray_result attenuated(spim_ray_result front, spim_ray_result back, float black)
{
    const float more = front.carry * (back.value - black);
    if (more > front.value - black) {
        front.depth = back.depth;
        front.value = black + more;
    }
    front.carry *= back.carry;
    return front;
}

static spim_ray_result blended(spim_ray_result front, spim_ray_result back, float black)
{
    const float own = front.value - black, more = front.carry * (back.value - black);
    if (more > 0) {
        front.depth =
            own > 0 ? front.depth + more / (own + more) * (back.depth - front.depth) : back.depth;
        front.value += more;
    }
    front.carry *= back.carry;
    return front;
}

/* The depth behind which a lit stretch has this optical thickness, as nearly as its three tell. */
static float depth_of_thickness(spim_ray_result stretch, float thickness)
{
    const float all = fminf(-log1pf(-stretch.value), FAR_THICKNESS);
    if (isnan(stretch.near)) return stretch.far;
    if (isnan(stretch.depth))
        return stretch.near +
               (stretch.far - stretch.near) * fmaxf(thickness - NEAR_THICKNESS, 0) / all;
    if (thickness > HALF_THICKNESS)
        return stretch.depth + (stretch.far - stretch.depth) * (thickness - HALF_THICKNESS) /
                                   fmaxf(all - HALF_THICKNESS, thickness - HALF_THICKNESS);
    return stretch.near + (stretch.depth - stretch.near) * (thickness - NEAR_THICKNESS) /
                              (HALF_THICKNESS - NEAR_THICKNESS);
}

static spim_ray_result over(spim_ray_result front, spim_ray_result back, float black)
{
    (void)black;
    const float passes = 1 - front.value, before = -log1pf(-front.value);
    for (int i = 0; i < 3; i++) front.color[i] += passes * back.color[i];
    front.value += passes * back.value;
    const float after = -log1pf(-front.value);
    if (isnan(front.near) && after >= NEAR_THICKNESS) front.near = fminf(back.near, back.far);
    if (isnan(front.depth) && after >= HALF_THICKNESS)
        front.depth = depth_of_thickness(back, HALF_THICKNESS - before);
    if (before < FAR_THICKNESS && back.value > 0)
        front.far =
            after > FAR_THICKNESS ? depth_of_thickness(back, FAR_THICKNESS - before) : back.far;
    return front;
}

enum { WITH_DEPTH = 2, WITH_CARRY = 3 };

/* name, step, defines, merge; then what is not zero */
/* clang-format off */
#define MODES(ROW)                                                                               \
    ROW("max", "mode_extreme.cl", "", larger, .reduce_by = SPIM_KEEP_MAX, .extreme = 1,          \
        .has_depth = true, .skips = true)                                                        \
    ROW("attenuated", "mode_absorb.cl", "-DBLENDS=0", attenuated, WITH_CARRY, SPIM_KEEP_MAX,     \
        .density = SPIM_OPT_ATTENUATION, .absorbs = true, .has_depth = true, .skips = true)      \
    ROW("iso", "mode_iso.cl", "", nearer, .shows = SPIM_SHOWS_SURFACE,                           \
        .occlusion = "occlude_surface", .has_depth = true, .skips = true)                        \
    ROW("blend", "mode_absorb.cl", "-DBLENDS=1", blended, WITH_CARRY,                            \
        .occlusion = "shade_blend", .density = SPIM_OPT_OPACITY, .usual_density = "100",         \
        .absorbs = true, .shows_front = true, .skips = true)                                                          \
    ROW("mean", "mode_sum.cl", "-DAVERAGES=1", averaged, WITH_CARRY, .window_from_film = true)   \
    ROW("sum", "mode_sum.cl", "-DAVERAGES=0", added, .reduce_by = SPIM_KEEP_TOTAL,               \
        .window_from_film = true, .adds_up = true)                                               \
    ROW("min", "mode_extreme.cl", "", smaller, .reduce_by = SPIM_KEEP_MIN, .extreme = -1,        \
        .window_from_film = true, .has_depth = true, .skips = true)                              \
    ROW("depth", "mode_extreme.cl", "", larger, .reduce_by = SPIM_KEEP_MAX, .extreme = 1,        \
        .shows = SPIM_SHOWS_DEPTH, .has_depth = true, .skips = true)                             \
    ROW("slice", "mode_slice.cl", "", larger, .window_from_film = true, .has_depth = true,       \
        .is_plane = true)                                                                        \
    ROW("lit", "mode_lit.cl", "", over, MOST_PLANES, .density = SPIM_OPT_OPACITY,                \
        .usual_density = "600", .absorbs = true, .has_depth = true, .skips = true,               \
        .shares_ray = true)
/* clang-format on */

#define WHOLE_ROW(...) {__VA_ARGS__},
#define NAME_ALONE(name, ...) name,

const spim_mode_row spim_modes[] = {MODES(WHOLE_ROW)};
const char *const spim_mode_names[] = {MODES(NAME_ALONE) NULL};

const spim_mode_row spim_label_mode = {
    "labels",      "mode_label.cl",   "",           nearer, WITH_DEPTH,
    SPIM_KEEP_MAX, .has_depth = true, .skips = true};
const spim_mode_row spim_lit_label_mode = {"lit labels",
                                           "mode_label.cl",
                                           "-DSHADED",
                                           nearer,
                                           .reduce_by = SPIM_KEEP_MAX,
                                           .shows = SPIM_SHOWS_SURFACE,
                                           .occlusion = "occlude_surface",
                                           .has_depth = true,
                                           .skips = true};
const spim_mode_row *const spim_pick_mode = spim_modes;

static const spim_mode_row *mode_named(const char *name)
{
    for (int i = 0; name && i < SPIM_COUNT(spim_modes); i++)
        if (spim_same_word(name, spim_modes[i].name)) return &spim_modes[i];
    return NULL;
}

bool spim_mode_has(const char *name, spim_mode_trait trait)
{
    const spim_mode_row *mode = mode_named(name);
    if (!mode) return false;
    switch (trait) {
    case SPIM_TRAIT_VOXEL_UNITS: return !mode->adds_up;
    case SPIM_TRAIT_OWN_WINDOW: return mode->window_from_film;
    case SPIM_TRAIT_SKIPS_BLACK: return mode->skips && (mode->extreme > 0 || mode->absorbs);
    case SPIM_TRAIT_ONE_PLANE: return mode->is_plane;
    }
    return false;
}

const char *spim_mode_default(const char *name, const char *option)
{
    const spim_mode_row *mode = mode_named(name);
    const spim_option *row = spim_option_find(option);
    if (!row) return NULL;
    const bool is_own = mode && mode->usual_density && row == &spim_options[mode->density].option;
    return is_own ? mode->usual_density : row->default_value;
}

bool spim_mode_takes(const char *name, const char *option)
{
    const spim_mode_row *mode = mode_named(name);
    spim_option_id id;
    if (!mode || !option || spim_option_lookup(option, &id, NULL)) return false;
    switch (id) {
    case SPIM_OPT_ATTENUATION:
    case SPIM_OPT_OPACITY: return mode->density == id;
    case SPIM_OPT_ISO: return mode->shows == SPIM_SHOWS_SURFACE;
    case SPIM_OPT_SEE_THROUGH:
    case SPIM_OPT_SMOOTH: return mode->shows == SPIM_SHOWS_SURFACE || mode->shares_ray;
    case SPIM_OPT_OPACITY_CURVE:
    case SPIM_OPT_LIGHT: return mode->shares_ray;
    case SPIM_OPT_OCCLUSION: return mode->occlusion;
    default: return true;
    }
}
