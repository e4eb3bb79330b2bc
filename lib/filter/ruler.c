#include "filter/ruler.h"

static void give_places(spim_object *object, const spim_ruler *self, const spim_tally *tally)
{
    const spim_affine *map = &self->world_from_voxel;
    spim_vec voxel;
    for (int axis = 0; axis < 3; axis++)
        voxel.at[axis] = tally->moments.first[axis] / tally->moments.count + 0.5;
    const spim_vec world = spim_affine_point(map, voxel);
    for (int axis = 0; axis < 3; axis++) {
        const double side = self->data_sides.at[axis], um = self->in_um[axis] ? 1 : NAN;
        double reach = 0; /* of a voxel, from its centre */
        for (int i = 0; i < 3; i++) reach += fabs(map->column[i].at[axis]) / 2;
        const double low = tally->bounds.low.at[axis] - reach,
                     high = tally->bounds.high.at[axis] + reach;
        object->centroid_um[axis] = um * world.at[axis];
        object->centroid_voxels[axis] = world.at[axis] / side;
        object->centroid[axis] = self->in_um[axis] ? world.at[axis] : object->centroid_voxels[axis];
        object->low_um[axis] = um * low;
        object->high_um[axis] = um * high;
        object->low_voxels[axis] = low / side;
        object->high_voxels[axis] = high / side;
    }
}

static void give_surface(spim_object *object, const spim_ruler *self, const spim_crofton *crofton,
                         const spim_tally *tally, double unit)
{
    const spim_vec *columns = self->world_from_voxel.column;
    const double radius =
        cbrt(3 / (4 * SPIM_PI) * tally->moments.count *
             fabs(spim_vec_dot(columns[0], spim_vec_cross(columns[1], columns[2]))));
    const double of_ball = 4 * SPIM_PI * radius * radius;
    double area = 0;
    for (int line = 0; line < SPIM_CROFTON_LINES; line++)
        area += crofton->areas[line] * (double)tally->exits[line];
    /* Lines miss much of an object of a few voxels, but none has less than a ball. */
    area = self->is_flat ? NAN : fmax(area, of_ball);
    object->surface = area / (unit * unit);
    object->surface_um2 = self->lengths_in_um ? area : NAN;
    object->sphericity = of_ball / area;
}

static void give_axes(spim_object *object, const spim_ruler *self, const spim_tally *tally,
                      double unit)
{
    double variances[3];
    spim_vec directions[3];
    spim_principal_axes(&tally->moments, &self->world_from_voxel, variances, directions);
    for (int rank = 0; rank < 3; rank++) {
        /* Of the ellipse or the ellipsoid with these variances. */
        const double length = sqrt((self->is_flat ? 16 : 20) * variances[rank]);
        object->axis_lengths[rank] = length / unit;
        object->axis_lengths_um[rank] = self->lengths_in_um ? length : NAN;
        for (int axis = 0; axis < 3; axis++)
            object->axis_directions[rank][axis] = directions[rank].at[axis];
    }
}

spim_object spim_ruler_measure(const spim_ruler *ruler, const spim_crofton *crofton,
                               const spim_tally *tally)
{
    spim_object object = {.label = tally->label,
                          .voxels = (int64_t)tally->moments.count,
                          .volume = tally->moments.count * ruler->volume,
                          .touches_border = tally->touches_border};
    object.volume_um3 = ruler->volume_in_um ? object.volume : NAN;
    const double unit = ruler->lengths_in_um ? 1 : ruler->data_sides.at[0];
    give_places(&object, ruler, tally);
    give_surface(&object, ruler, crofton, tally, unit);
    give_axes(&object, ruler, tally, unit);
    return object;
}
