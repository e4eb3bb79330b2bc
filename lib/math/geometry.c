#include "math/geometry.h"

spim_affine spim_affine_scaling(spim_vec factors)
{
    spim_affine map = {0};
    for (int axis = 0; axis < 3; axis++) map.column[axis].at[axis] = factors.at[axis];
    return map;
}

spim_vec spim_affine_direction(const spim_affine *map, spim_vec direction)
{
    spim_vec image = {{0}};
    for (int axis = 0; axis < 3; axis++)
        image = spim_vec_move(image, direction.at[axis], map->column[axis]);
    return image;
}

spim_vec spim_affine_point(const spim_affine *map, spim_vec point)
{
    return spim_vec_move(map->shift, 1, spim_affine_direction(map, point));
}

spim_affine spim_affine_from_centres(spim_affine map)
{
    map.shift = spim_affine_point(&map, (spim_vec){{-0.5, -0.5, -0.5}});
    return map;
}

spim_vec spim_affine_sides(const spim_affine *map)
{
    spim_vec sides;
    for (int axis = 0; axis < 3; axis++) sides.at[axis] = spim_vec_length(map->column[axis]);
    return sides;
}

bool spim_affine_is_upright(const spim_affine *map)
{
    for (int axis = 0; axis < 3; axis++)
        if (!(map->column[axis].at[axis] >= spim_vec_length(map->column[axis]) * (1 - 1e-12)))
            return false;
    return true;
}

bool spim_affine_only_shifts(const spim_affine *map, spim_vec size)
{
    double off = 0;
    for (int axis = 0; axis < 3; axis++) {
        spim_vec rest = map->column[axis];
        rest.at[axis] -= 1;
        off += spim_vec_length(rest) * size.at[axis];
    }
    return off < 0.1;
}

bool spim_affine_equal(const spim_affine *a, const spim_affine *b)
{
    double apart = spim_vec_length(spim_vec_sub(a->shift, b->shift));
    for (int axis = 0; axis < 3; axis++)
        apart += spim_vec_length(spim_vec_sub(a->column[axis], b->column[axis]));
    return apart == 0;
}

spim_affine spim_affine_compose(const spim_affine *second, const spim_affine *first)
{
    spim_affine both = {.shift = spim_affine_point(second, first->shift)};
    for (int axis = 0; axis < 3; axis++)
        both.column[axis] = spim_affine_direction(second, first->column[axis]);
    return both;
}

spim_vec spim_vec_cross(spim_vec a, spim_vec b)
{
    return (spim_vec){{a.at[1] * b.at[2] - a.at[2] * b.at[1], a.at[2] * b.at[0] - a.at[0] * b.at[2],
                       a.at[0] * b.at[1] - a.at[1] * b.at[0]}};
}

bool spim_affine_invert(const spim_affine *map, spim_affine *inverse)
{
    const spim_vec *column = map->column;
    double determinant = spim_vec_dot(column[0], spim_vec_cross(column[1], column[2]));
    spim_affine result = {0};
    for (int row = 0; row < 3; row++) {
        spim_vec normal = spim_vec_cross(column[(row + 1) % 3], column[(row + 2) % 3]);
        for (int axis = 0; axis < 3; axis++)
            result.column[axis].at[row] = normal.at[axis] / determinant;
    }
    result.shift = spim_vec_scale(spim_affine_direction(&result, map->shift), -1);
    *inverse = result;
    return isnormal(determinant);
}

spim_affine spim_affine_between(const spim_affine *to, const spim_affine *from)
{
    spim_affine inverse = {0};
    spim_affine_invert(to, &inverse);
    return spim_affine_compose(&inverse, from);
}

spim_half_space spim_half_space_before(const spim_affine *map, spim_half_space half)
{
    spim_half_space before = {.offset = half.offset - spim_vec_dot(half.normal, map->shift)};
    for (int axis = 0; axis < 3; axis++)
        before.normal.at[axis] = spim_vec_dot(half.normal, map->column[axis]);
    return before;
}

spim_bounds spim_bounds_empty(void)
{
    return (spim_bounds){{{INFINITY, INFINITY, INFINITY}}, {{-INFINITY, -INFINITY, -INFINITY}}};
}

spim_bounds spim_bounds_join(spim_bounds bounds, spim_vec point)
{
    for (int axis = 0; axis < 3; axis++) {
        bounds.low.at[axis] = fmin(bounds.low.at[axis], point.at[axis]);
        bounds.high.at[axis] = fmax(bounds.high.at[axis], point.at[axis]);
    }
    return bounds;
}

spim_bounds spim_bounds_meet(spim_bounds a, spim_bounds b)
{
    for (int axis = 0; axis < 3; axis++) {
        a.low.at[axis] = fmax(a.low.at[axis], b.low.at[axis]);
        a.high.at[axis] = fmin(a.high.at[axis], b.high.at[axis]);
    }
    return a;
}

bool spim_bounds_are_empty(spim_bounds bounds)
{
    for (int axis = 0; axis < 3; axis++)
        if (!(bounds.low.at[axis] <= bounds.high.at[axis])) return true;
    return false;
}

spim_vec spim_bounds_corner(spim_bounds bounds, int index)
{
    for (int axis = 0; axis < 3; axis++)
        if (index >> axis & 1) bounds.low.at[axis] = bounds.high.at[axis];
    return bounds.low;
}

spim_vec spim_bounds_middle(spim_bounds bounds)
{
    return spim_vec_scale(spim_vec_move(bounds.low, 1, bounds.high), 0.5);
}

double spim_bounds_longest_side(spim_bounds bounds)
{
    spim_vec sides = spim_vec_sub(bounds.high, bounds.low);
    return fmax(fmax(sides.at[0], sides.at[1]), sides.at[2]);
}

spim_bounds spim_bounds_join_mapped(spim_bounds into, const spim_affine *map, spim_bounds bounds)
{
    for (int corner = 0; corner < 8; corner++)
        into = spim_bounds_join(into, spim_affine_point(map, spim_bounds_corner(bounds, corner)));
    return into;
}

/* Compares the determinant with the sizes of its 24 terms, which makes the test independent of
 * the scale of each row and column. */
bool spim_matrix_is_singular(const double matrix[16])
{
    double determinant = 0, magnitude = 0;
    for (int code = 0; code < 256; code++) {
        int taken = 0, swaps = 0;
        double term = 1;
        for (int row = 0; row < 4; row++) {
            int column = code >> (2 * row) & 3;
            swaps += __builtin_popcount((unsigned)taken >> column);
            taken |= 1 << column;
            term *= matrix[4 * row + column];
        }
        if (taken != 15) continue;
        determinant += swaps % 2 ? -term : term;
        magnitude += fabs(term);
    }
    return !(fabs(determinant) > 1e-13 * magnitude);
}
