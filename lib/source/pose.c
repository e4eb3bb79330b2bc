#include "source/pose.h"

spim_pose spim_pose_of(const spim_source *source)
{
    const spim_affine finest_from_level = spim_finest_from_level(source);
    spim_affine level_from_finest;
    spim_affine_invert(&finest_from_level, &level_from_finest);
    spim_pose pose = {spim_affine_compose(&source->world_from_voxel, &level_from_finest),
                      spim_box_bounds(spim_finest_box(source)).high, spim_source_sides(source),
                      .position = source->position};
    for (int axis = 0; axis < 3; axis++) {
        pose.sides.at[axis] /= finest_from_level.column[axis].at[axis];
        pose.is_known[axis] = source->info.voxel_size_um[axis] > 0;
        pose.origin_um.at[axis] = source->position ? NAN : source->info.origin_um[axis];
    }
    if (!pose.is_known[0]) pose.bare_sides = spim_vec_scale(pose.sides, source->unit);
    return pose;
}

static spim_bounds bounds_of(const spim_pose *pose)
{
    return spim_bounds_join_mapped(spim_bounds_empty(), &pose->map,
                                   (spim_bounds){.high = pose->size});
}

static bool is_near(spim_vec a, spim_vec b)
{
    for (int axis = 0; axis < 3; axis++)
        if (fabs(a.at[axis] - b.at[axis]) > 1e-4 * b.at[axis]) return false;
    return true;
}

bool spim_poses_have_one_shape(const spim_pose *a, const spim_pose *b)
{
    return spim_vec_length(spim_vec_sub(a->size, b->size)) == 0;
}

bool spim_poses_have_one_extent(const spim_pose *a, const spim_pose *b)
{
    for (int axis = 0; axis < 3; axis++) {
        const double left = a->sides.at[axis], right = b->sides.at[axis];
        if (fabs(a->size.at[axis] * left - b->size.at[axis] * right) > 0.99 * fmax(left, right))
            return false;
    }
    return true;
}

bool spim_pose_holds(const spim_pose *outer, const spim_pose *inner)
{
    const spim_affine map = spim_affine_between(&outer->map, &inner->map);
    const spim_bounds box =
        spim_bounds_join_mapped(spim_bounds_empty(), &map, (spim_bounds){.high = inner->size});
    for (int axis = 0; axis < 3; axis++) {
        const double slack = 0.99 * fmax(1, inner->sides.at[axis] / outer->sides.at[axis]);
        if (box.low.at[axis] < -slack || box.high.at[axis] > outer->size.at[axis] + slack)
            return false;
    }
    return true;
}

bool spim_poses_overlap(const spim_pose *a, const spim_pose *b)
{
    return !spim_bounds_are_empty(spim_bounds_meet(bounds_of(a), bounds_of(b)));
}

static void set_sides(spim_pose *pose, spim_vec sides, bool are_um)
{
    const spim_affine before = pose->map;
    for (int axis = 0; axis < 3; axis++) {
        const double length = spim_vec_length(before.column[axis]);
        for (int row = 0; row < 3; row++)
            pose->map.column[axis].at[row] = before.column[axis].at[row] / length * sides.at[axis];
    }
    pose->sides = sides;
    if (pose->position != SPIM_POSITION_STATED || !pose->is_known[0]) {
        const spim_vec zero = spim_affine_between(&before, &(spim_affine){0}).shift;
        pose->map.shift = spim_vec_scale(spim_affine_direction(&pose->map, zero), -1);
    }
    if (!are_um || isnan(pose->origin_um.at[0])) return;
    pose->map.shift = pose->origin_um;
    pose->position = SPIM_POSITION_STATED;
}

void spim_pose_resize(spim_pose *pose, spim_vec sides)
{
    set_sides(pose, sides, true);
    for (int axis = 0; axis < 3; axis++) pose->is_known[axis] = true;
}

/* The whole factor by which one count is binned into the other, or its inverse; else NaN. */
static double binning_between(double model, double own)
{
    enum { MOST_BINNING = 16 };
    const double more = fmax(model, own), fewer = fmin(model, own), factor = round(more / fewer);
    if (factor > MOST_BINNING || fabs(more / factor - fewer) >= 1 || (fewer == 1 && more > 1))
        return NAN;
    return model >= own ? factor : 1 / factor;
}

/* Cameras and programs bin x and y alike. False if the shapes do not look so. */
static bool guess_binning(const spim_pose *pose, const spim_pose *model, spim_vec *factors)
{
    for (int axis = 0; axis < 3; axis++)
        factors->at[axis] = binning_between(model->size.at[axis], pose->size.at[axis]);
    return factors->at[0] == factors->at[1] && factors->at[0] != 1 && !isnan(factors->at[2]);
}

static bool is_bare(const spim_pose *pose)
{
    return pose->bare_sides.at[0] > 0;
}

/* Two files without a voxel size may still count in one nameless unit. */
static bool share_bare_unit(const spim_pose *pose, const spim_pose *model)
{
    const bool states_sides = !is_near(pose->bare_sides, (spim_vec){{1, 1, 1}});
    return is_bare(pose) && is_bare(model) &&
           (pose->position || (states_sides && !spim_poses_have_one_shape(pose, model)));
}

/* Labels of the data's shape are its labels, whatever their file states, unless both have a place
 * and the same voxels. Writers that know no place give 0. */
static bool are_its_labels(const spim_pose *pose, const spim_pose *model)
{
    const bool lies_at_0 = spim_vec_length(pose->map.shift) < spim_vec_length(pose->sides);
    return pose->is_labels && spim_poses_have_one_shape(pose, model) &&
           (!pose->position || !model->position || is_bare(pose) != is_bare(model) ||
            !is_near(is_bare(pose) ? pose->bare_sides : pose->sides,
                     is_bare(pose) ? model->bare_sides : model->sides) ||
            (lies_at_0 && !spim_poses_overlap(pose, model)));
}

void spim_pose_calibrate(spim_pose *pose, const spim_pose *model)
{
    if (are_its_labels(pose, model)) {
        *pose = *model;
        pose->is_labels = true;
        pose->position = SPIM_POSITION_NONE;
        pose->fit = SPIM_FIT_COINCIDES;
        return;
    }
    if (!model->is_known[0] && pose->is_known[0]) { /* only labels can know more than the first */
        pose->is_known[0] = pose->is_known[1] = pose->is_known[2] = false;
        if (pose->position) pose->position = SPIM_POSITION_RELATIVE;
    }
    if (pose->is_known[0] && pose->is_known[1] && pose->is_known[2]) return;

    const bool shares_unit = share_bare_unit(pose, model);
    spim_vec factors, sides = pose->sides;
    const bool is_binned = !shares_unit && !pose->position && guess_binning(pose, model, &factors);
    for (int axis = 0; axis < 3; axis++) {
        if (pose->is_known[axis]) continue;
        sides.at[axis] = model->sides.at[axis] * (is_binned ? factors.at[axis] : 1);
        if (shares_unit) sides.at[axis] *= pose->bare_sides.at[axis] / model->bare_sides.at[axis];
    }
    set_sides(pose, sides, model->is_known[0]);
    if (is_binned && !pose->is_known[0]) pose->fit = SPIM_FIT_BINNED;
    /* A place in pixels cannot be held against one in µm. */
    if (is_bare(pose) && !is_bare(model) && pose->position && isnan(pose->origin_um.at[0]))
        pose->position =
            spim_poses_have_one_extent(pose, model) ? SPIM_POSITION_NONE : SPIM_POSITION_RELATIVE;
    memcpy(pose->is_known, model->is_known, sizeof pose->is_known);
}

static void move_corner_to(spim_pose *pose, const spim_pose *other)
{
    const spim_vec way = spim_vec_sub(bounds_of(other).low, bounds_of(pose).low);
    pose->map.shift = spim_vec_move(pose->map.shift, 1, way);
}

/* Takes a pose that counts in the lengths of `model`'s voxels, from their corner, to its world. */
static void follow(spim_pose *pose, const spim_pose *model)
{
    if (!spim_affine_is_upright(&pose->map)) {
        pose->map.shift = spim_vec_move(pose->map.shift, 1, model->map.shift);
        return;
    }
    spim_affine in_voxels = pose->map;
    for (int axis = 0; axis < 3; axis++) {
        in_voxels.column[axis].at[axis] = pose->sides.at[axis] / model->sides.at[axis];
        in_voxels.shift.at[axis] /= model->sides.at[axis];
    }
    pose->map = spim_affine_compose(&model->map, &in_voxels);
}

void spim_pose_lay(spim_pose *pose, const spim_pose *first, const spim_pose *twin)
{
    if (pose->position == SPIM_POSITION_RELATIVE && first->position != SPIM_POSITION_RELATIVE)
        follow(pose, first);
    if (pose->position || pose->fit == SPIM_FIT_COINCIDES) return;
    if (twin) {
        if (!pose->fit) pose->fit = SPIM_FIT_COINCIDES;
        pose->map.shift = (spim_vec){{0}};
        if (pose != first && spim_affine_is_upright(&pose->map))
            follow(pose, twin);
        else
            move_corner_to(pose, twin);
        return;
    }
    /* The first may have been cut from it. */
    if (first->position == SPIM_POSITION_RELATIVE) pose->map.shift = (spim_vec){{0}};
    if (first->position && spim_pose_holds(pose, first)) return;
    pose->fit = SPIM_FIT_NONE;
    move_corner_to(pose, first);
}

spim_pose spim_pose_of_labels(const spim_source *labels, const spim_pose *data)
{
    spim_pose pose = spim_pose_of(labels);
    pose.is_labels = true;
    spim_pose_calibrate(&pose, data);
    const bool coincides = spim_poses_have_one_extent(&pose, data);
    if (coincides && !data->position) pose.position = SPIM_POSITION_NONE;
    spim_pose_lay(&pose, data, coincides ? data : NULL);
    return pose;
}
