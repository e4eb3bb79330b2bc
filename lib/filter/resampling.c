/* Geometry that samples between voxels. */
#include <stdlib.h>

#include "compute/context.h"
#include "filter/geometry.h"
#include "filter/padding.h"
#include "math/deskew.h"

typedef struct {
    spim_affine input_from_output; /* voxel i spans [i, i + 1) in both */
    spim_vec slant;
    spim_border
        border; /* constant if padding lies beyond the faces; else the outermost voxels are held */
    bool is_nearest;
    /* Along each axis of the input, how many voxels a sample must take in so as not to alias; up to
     * 1, no more than interpolation does. */
    spim_vec widths;
    const spim_vec *shifts; /* NULL, or how far each time point moves instead of the map's shift */
    int64_t shift_count;
} sampling;

static sampling sampling_at(const sampling *self, int64_t time)
{
    sampling own = *self;
    if (time < self->shift_count)
        own.input_from_output.shift = spim_vec_scale(self->shifts[time], -1);
    return own;
}

static const double fixed_one = 4294967296.0, farthest = 1e9;

static cl_long4 fixed_point(spim_vec v, double plus)
{
    cl_long4 fixed = {{0}};
    for (int axis = 0; axis < 3; axis++) fixed.s[axis] = llrint((v.at[axis] + plus) * fixed_one);
    return fixed;
}

static sample_map map_of(const sampling *self)
{
    const spim_affine *map = &self->input_from_output;
    /* A sample on the wall between two voxels goes to the later, whatever the rounding. */
    double nudge = self->is_nearest ? 1e-6 : 0;
    return (sample_map){fixed_point(map->column[0], 0), fixed_point(map->column[1], 0),
                        fixed_point(map->column[2], 0),
                        fixed_point(spim_affine_point(map, (spim_vec){{0.5, 0.5, 0.5}}), nudge),
                        spim_float4(self->slant, 0)};
}

static spim_bounds places_of(const sampling *self, spim_box box)
{
    spim_bounds centres = spim_box_bounds(box);
    centres.low = spim_vec_move(centres.low, 0.5, (spim_vec){{1, 1, 1}});
    centres.high = spim_vec_move(centres.high, -0.5, (spim_vec){{1, 1, 1}});
    return spim_bounds_join_mapped(spim_bounds_empty(), &self->input_from_output, centres);
}

static spim_tile compute_samples(spim_run *run, const spim_node *node, spim_box box)
{
    const sampling now = sampling_at(node->state, run->time), *self = &now;
    const spim_bounds places = places_of(self, box);
    spim_box from;
    for (int axis = 0; axis < 3; axis++) {
        double reach = 0.51 + fabs(self->slant.at[axis]);
        int64_t last = node->input->size[axis] - 1;
        from.start[axis] = spim_clamp((int64_t)floor(places.low.at[axis] - reach), 0, last);
        from.stop[axis] = spim_clamp((int64_t)floor(places.high.at[axis] + reach), 0, last) + 1;
    }
    sample_map map = map_of(self);
    spim_work work = {self->is_nearest ? SPIM_KEYS_PROGRAM : SPIM_FLOATS_PROGRAM,
                      self->is_nearest ? "nearest" : "interpolate",
                      spim_pull(run, node->input, from),
                      .visits = self->is_nearest ? 40 : 200,
                      .args = {SPIM_STRUCT(sample_map, &map)},
                      .border = self->border,
                      .size = node->input->size};
    return spim_work_into_new(run, &work, box, node->dtype);
}

static bool picks_voxels(const spim_build *build, const spim_node *input)
{
    const bool is_given = spim_step_has(build->step, "interpolation"),
               is_linear = is_given && spim_step_number(build->step, "interpolation") == 0;
    if (input->content == SPIM_LABELS && is_linear)
        spim_build_spare_labels(build, "interpolation", "the nearest is taken");
    return input->content == SPIM_LABELS ||
           (!is_linear && (is_given || input->content == SPIM_MASK)) ||
           spim_build_guess_labels(build, "interpolation", "linear");
}

/* An axis that is only scaled shrinks to its final size at once; one that turns or leans is
 * blurred. What is left to do stays in `how`. */
static spim_node *without_aliasing(spim_build *build, spim_node *input, sampling *how,
                                   const int64_t size[3])
{
    for (int axis = 2; axis >= 0; axis--) {
        double *step = &how->input_from_output.column[axis].at[axis];
        const double width = how->widths.at[axis];
        if (width <= 1) continue;
        if (how->border.mode) {
            input = spim_node_shrunk(build, input, axis, 1, width, input->size[axis]);
        } else {
            input = spim_node_shrunk(build, input, axis, *step, width, size[axis]);
            *step = 1;
        }
    }
    return input;
}

static bool moves_nothing(const sampling *how, const spim_node *input, const int64_t size[3])
{
    bool is_same = !how->border.mode;
    for (int axis = 0; axis < 3; axis++)
        is_same &=
            how->input_from_output.column[axis].at[axis] == 1 && size[axis] == input->size[axis];
    return is_same;
}

static spim_padding padding_of(spim_build *build, const spim_node *input, const sampling *how,
                               const int64_t size[3])
{
    if (!how->shifts)
        return spim_padding_sampled(build, input, &how->input_from_output, size, how->border.mode);
    spim_padding list = {0};
    for (int64_t time = 0; time < build->source->info.shape.t && !build->status; time++) {
        spim_node now = *input;
        now.padding = (spim_padding){0};
        for (int64_t i = 0; i < input->padding.count; i++)
            if (spim_pad_applies(&input->padding.pads[i], time, input->padding.pads[i].channel))
                spim_build_pad(build, &now.padding, input->padding.pads[i]);
        const sampling own = sampling_at(how, time);
        const spim_padding moved =
            spim_padding_sampled(build, &now, &own.input_from_output, size, true);
        for (int64_t i = 0; i < moved.count; i++) {
            moved.pads[i].time = time;
            spim_build_pad(build, &list, moved.pads[i]);
        }
        free(now.padding.pads);
    }
    return spim_padding_kept(build, list, size);
}

static spim_node *resampled(spim_build *build, spim_node *input, sampling how, const double size[3])
{
    how.is_nearest = how.is_nearest || picks_voxels(build, input);
    spim_node node = {compute_samples,
                      .content = how.is_nearest ? input->content : SPIM_INTENSITIES};
    for (int axis = 0; axis < 3; axis++)
        node.size[axis] = (int64_t)fmin(fmax(size[axis], 1), farthest);
    const spim_bounds places = places_of(&how, spim_node_box(&node));
    spim_build_check_size(build, node.size);
    if (!(spim_vec_length(places.low) + spim_vec_length(places.high) + spim_vec_length(how.slant) <
          farthest))
        spim_build_fail(build,
                        "its samples would lie more than %g voxels apart; check the voxel size",
                        farthest);
    if (build->status) return input;

    build->input_from_output = how.input_from_output;
    const spim_padding padding = padding_of(build, input, &how, node.size);
    int64_t reach[3];
    for (int axis = 0; axis < 3; axis++)
        reach[axis] = (how.shifts || !spim_map_hits_centres(&how.input_from_output, axis)) +
                      spim_slant_reach(how.slant.at[axis]) +
                      (how.widths.at[axis] > 1 ? spim_slant_reach(how.widths.at[axis]) : 0);
    input = spim_node_extended(build, input, reach, how.border);
    if (!how.is_nearest)
        input = without_aliasing(build, spim_node_real(build, spim_node_computable(build, input)),
                                 &how, node.size);
    node.input = input;
    if (!moves_nothing(&how, input, node.size) || node.content != input->content)
        input = spim_node_add(build, input, node, &how, sizeof how);
    if (!how.is_nearest) input = spim_node_cast(build, input, SPIM_DTYPE_FLOAT32);
    return spim_node_blanked(build, input, padding, 0);
}

spim_node *spim_node_picked(spim_build *build, spim_node *input, const int64_t sides[3])
{
    spim_vec steps, size;
    for (int axis = 0; axis < 3; axis++) {
        steps.at[axis] = (double)sides[axis];
        size.at[axis] = (double)spim_ceil_div(input->size[axis], sides[axis]);
    }
    return resampled(build, input, (sampling){spim_affine_scaling(steps), .is_nearest = true},
                     size.at);
}

spim_node *spim_node_shifted(spim_build *build, spim_node *input, const spim_vec *shifts,
                             int64_t count)
{
    const sampling how = {spim_affine_identity(), .border = {BORDER_CONSTANT}, .shifts = shifts,
                          count};
    return resampled(build, input, how, spim_box_bounds(spim_node_box(input)).high.at);
}

const spim_vec *spim_parts_shifts(const spim_parts *parts, int64_t *count)
{
    const spim_node *node = parts->newest_node;
    while (node && node->compute != compute_samples) node = node->older;
    if (!node) return NULL;
    *count = ((const sampling *)node->state)->shift_count;
    return ((const sampling *)node->state)->shifts;
}

static spim_node *scale(spim_build *build, spim_node *input)
{
    double size[3];
    spim_vec steps;
    spim_build_triple(build, input, "factor", 1, size);
    for (int axis = 0; axis < 3; axis++) {
        size[axis] = fmax(rint(size[axis] * (double)input->size[axis]), 1);
        steps.at[axis] = (double)input->size[axis] / size[axis];
        build->sides[axis] *= steps.at[axis];
    }
    return resampled(build, input, (sampling){spim_affine_scaling(steps), .widths = steps}, size);
}

static void warn_of_unknown_sides(const spim_build *build, const spim_node *input)
{
    if (!build->follows && (!build->in_um[0] || (!build->in_um[2] && input->size[2] > 1)))
        spim_log(&build->ctx->logger, SPIM_LOG_WARNING,
                 "%s: '%s' states no %s; taking voxels as %g x %g x %g (--voxel-size sets it)",
                 build->title, build->source->name, build->in_um[0] ? "z step" : "voxel size",
                 build->sides[0], build->sides[1], build->sides[2]);
}

static spim_node *isotropic(spim_build *build, spim_node *input)
{
    const int axes = input->size[2] > 1 ? 3 : 2;
    double side = fmin(fmin(build->sides[0], build->sides[1]), build->sides[axes - 1]);
    if (spim_step_has(build->step, "side")) side = spim_step_number(build->step, "side");
    warn_of_unknown_sides(build, input);
    double size[3] = {1, 1, 1};
    spim_vec steps = {{1, 1, 1}};
    for (int axis = 0; axis < axes; axis++) {
        steps.at[axis] = side / build->sides[axis];
        size[axis] = rint((double)input->size[axis] / steps.at[axis]);
        build->sides[axis] = side;
    }
    return resampled(build, input, (sampling){spim_affine_scaling(steps), .widths = steps}, size);
}

static spim_node *quarter_turns(spim_build *build, spim_node *input, int u, int v, int quarters)
{
    char order[] = "xyz";
    if (quarters % 2) {
        order[u] = (char)('x' + v);
        order[v] = (char)('x' + u);
    }
    spim_move move = spim_move_ordered(input, order);
    if (quarters == 2 || quarters == 3) spim_move_flip(&move, u);
    if (quarters == 1 || quarters == 2) spim_move_flip(&move, v);
    return spim_node_moved(build, input, move);
}

/* The turn is one of the specimen, so the plane that turns gets square voxels. */
static spim_node *rotate(spim_build *build, spim_node *input)
{
    const int axis = (int)spim_step_number(build->step, "axis"), u = axis == 0,
              v = axis == 2 ? 1 : 2;
    const double angle = spim_step_number(build->step, "angle");
    if (fmod(angle, 90) == 0) return quarter_turns(build, input, u, v, (int)(angle / 90 + 4) % 4);
    if (axis != 2) warn_of_unknown_sides(build, input);

    const double c = cos(angle * SPIM_PI / 180), s = sin(angle * SPIM_PI / 180);
    const double side = fmin(build->sides[u], build->sides[v]);
    const double across = build->sides[u] / side, down = build->sides[v] / side;
    sampling how = {spim_affine_scaling((spim_vec){{1, 1, 1}}), .border = {BORDER_CONSTANT}};
    spim_affine *map = &how.input_from_output;
    map->column[u].at[u] = c / across;
    map->column[u].at[v] = s / down;
    map->column[v].at[u] = -s / across;
    map->column[v].at[v] = c / down;

    const spim_vec before = spim_box_bounds(spim_node_box(input)).high;
    spim_vec size = before;
    size.at[u] = floor(fabs(c) * before.at[u] * across + fabs(s) * before.at[v] * down + 0.5);
    size.at[v] = floor(fabs(s) * before.at[u] * across + fabs(c) * before.at[v] * down + 0.5);
    map->shift = spim_vec_scale(spim_vec_sub(before, spim_affine_direction(map, size)), 0.5);
    build->sides[u] = build->sides[v] = side;
    return resampled(build, input, how, size.at);
}

static spim_deskew deskew_of(const spim_step *step)
{
    return (spim_deskew){spim_step_number(step, "angle"), (int)spim_step_number(step, "axis"),
                         spim_step_number(step, "step"), spim_step_number(step, "spacing")};
}

static spim_status check_deskew(const spim_step *step, spim_error *err)
{
    spim_deskew geometry = deskew_of(step);
    return spim_deskew_check(&geometry, err);
}

void spim_step_find_scan(const char *text, spim_deskew *scan)
{
    spim_step step;
    if (!spim_step_read(text, 0, &step, NULL) && step.row->check == check_deskew)
        *scan = deskew_of(&step);
    spim_step_clear(&step);
}

/* A part of a scan lies where the whole has it, whose box keeps its corner. */
static spim_vec deskewed_corner(const spim_source *part, const spim_affine *leaning, spim_vec sides)
{
    const spim_descent *descent = &part->descent;
    if (!part->position || !spim_affine_equal(&descent->taken_from, &descent->lies_at))
        return (spim_vec){{0}};
    spim_affine part_from_data;
    spim_affine_invert(&descent->lies_at, &part_from_data);
    const spim_bounds whole = spim_bounds_join_mapped(
        spim_bounds_empty(), &part_from_data, spim_box_bounds(spim_source_box(descent->data)));
    spim_vec corner = spim_bounds_join_mapped(spim_bounds_empty(), leaning, whole).low;
    for (int axis = 0; axis < 3; axis++)
        corner.at[axis] = whole.low.at[axis] - corner.at[axis] / sides.at[axis];
    return corner;
}

static spim_node *deskew(spim_build *build, spim_node *input)
{
    const spim_deskew geometry = deskew_of(build->step);
    const spim_vec sides = {{build->sides[0], build->sides[1], build->sides[2]}};
    if (!build->in_um[0] || (isnan(geometry.step) && isnan(geometry.spacing)))
        warn_of_unknown_sides(build, input);
    if (!build->follows)
        spim_log(&build->ctx->logger, SPIM_LOG_NOTE, "%s: %s", build->title,
                 spim_deskew_phrase(&geometry, sides, build->in_um[0] != 0).text);

    const spim_affine world_from_input = spim_deskew_map(&geometry, sides, input->size);
    const spim_affine world_from_output =
        spim_affine_scaling((spim_vec){{sides.at[0], sides.at[0], sides.at[0]}});
    spim_affine input_from_world;
    if (!spim_affine_invert(&world_from_input, &input_from_world))
        spim_build_fail(build, "the planes would all lie in one; check the angle and the step");
    if (build->status) return input;
    build->corner = deskewed_corner(build->source, &world_from_input, sides);
    spim_bounds world = spim_bounds_join_mapped(spim_bounds_empty(), &world_from_input,
                                                spim_box_bounds(spim_node_box(input)));
    double size[3];
    for (int axis = 0; axis < 3; axis++) {
        size[axis] = ceil(world.high.at[axis] / sides.at[0] - 1e-6);
        build->sides[axis] = sides.at[0];
        build->in_um[axis] = build->in_um[0];
    }
    sampling how = {spim_affine_compose(&input_from_world, &world_from_output),
                    spim_deskew_slant(&world_from_input),
                    {BORDER_CONSTANT}};
    /* Two planes share each sample, so none is passed over until they lie twice as close as
     * samples. */
    for (int axis = 1; axis < 3; axis++) {
        const double width = sides.at[0] / spim_vec_length(world_from_input.column[axis]);
        if (width > 2 + 1e-6) how.widths.at[axis] = width;
    }
    return resampled(build, input, how, size);
}

const spim_filter_key spim_interpolation_key = {
    "interpolation",
    "Linear by default; nearest, which keeps the type, for masks and always for labels", NULL,
    SPIM_CHOICES("linear", "nearest")};

/* clang-format off */
const spim_filter_row spim_resampling_filters[] = {
    {{"rotate", spim_geometry_group, "Turns the volume, in a box that holds all of it",
      "rotate:angle=30:axis=z",
      SPIM_KEYS(SPIM_KEY("angle", "Degrees, anticlockwise as the plane of the other two axes is shown",
                         NULL, SPIM_NUMBERS(-360, 360), .required = true),
                SPIM_KEY("axis", "The axis to turn about", "z", SPIM_AXES), &spim_interpolation_key)},
     rotate, .traits = SPIM_RESAMPLES},
    {{"scale", spim_geometry_group, "Resamples the same box with more voxels, or averages it into fewer",
      "scale:factor=2",
      SPIM_KEYS(SPIM_KEY("factor", "How many voxels come of one", NULL, SPIM_NUMBERS(1e-3, 1e3),
                         .per_axis = true, .required = true), &spim_interpolation_key)},
     scale, .traits = SPIM_RESAMPLES},
    {{"isotropic", spim_geometry_group, "Resamples to cubic voxels", "isotropic",
      SPIM_KEYS(SPIM_KEY("side", "Their side in µm; the shortest present one by default", NULL,
                         SPIM_NUMBERS(1e-9, 1e9)), &spim_interpolation_key)},
     isotropic, .traits = SPIM_RESAMPLES},
    {{"deskew", spim_geometry_group, "Resamples a stage-scanned stack to cubic voxels of side dx",
      "deskew:angle=31.8:axis=y",
      SPIM_KEYS(SPIM_KEY("angle", "Degrees between the planes and the stage's travel", NULL,
                         SPIM_NUMBERS(-179, 179), .required = true),
                SPIM_KEY("axis", "The axis of a plane that leans", "y", SPIM_CHOICES("x", "y")),
                SPIM_KEY("step", "The stage's travel per plane in µm; dz by default", NULL,
                         SPIM_NUMBERS(-1e9, 1e9)),
                SPIM_KEY("spacing", "Instead of step: the distance between planes", NULL,
                         SPIM_NUMBERS(-1e9, 1e9)), &spim_interpolation_key)},
     deskew, .check = check_deskew, .traits = SPIM_RESAMPLES | SPIM_TAKES_TILES},
    {{0}}};
/* clang-format on */
