#include "math/polytope.h"

enum { MOST_PLANES = SPIM_MAX_HALF_SPACES + 6, MOST_CORNERS = MOST_PLANES + 4 };

typedef struct {
    spim_vec corners[MOST_CORNERS];
    int count;
} polygon;

/* A square on the boundary of a half-space that is sure to span the box. */
static void cover(spim_half_space half, spim_bounds box, polygon *square)
{
    double reach = 2 * spim_bounds_longest_side(box) + 1;
    spim_vec middle = spim_bounds_middle(box), n = half.normal, hint = {{0}};
    middle = spim_vec_move(middle, half.offset - spim_vec_dot(n, middle), n);
    hint.at[fabs(n.at[0]) > 0.5] = 1;
    spim_vec a = spim_vec_unit(spim_vec_across(hint, n));
    spim_vec b = {{n.at[1] * a.at[2] - n.at[2] * a.at[1], n.at[2] * a.at[0] - n.at[0] * a.at[2],
                   n.at[0] * a.at[1] - n.at[1] * a.at[0]}};
    for (square->count = 0; square->count < 4; square->count++) {
        int i = square->count;
        square->corners[i] = spim_vec_move(spim_vec_move(middle, i < 2 ? reach : -reach, a),
                                           i % 3 ? reach : -reach, b);
    }
}

static void cut(const polygon *whole, spim_half_space half, polygon *part)
{
    const double slack = 1e-6; /* so that two planes that coincide do not remove each other */
    part->count = 0;
    for (int i = 0; i < whole->count && part->count + 2 <= MOST_CORNERS; i++) {
        spim_vec from = whole->corners[i], to = whole->corners[(i + 1) % whole->count];
        double before = spim_vec_dot(half.normal, from) - half.offset - slack;
        double after = spim_vec_dot(half.normal, to) - half.offset - slack;
        if (before <= 0) part->corners[part->count++] = from;
        if ((before <= 0) != (after <= 0))
            part->corners[part->count++] =
                spim_vec_move(from, before / (before - after), spim_vec_sub(to, from));
    }
}

/* Every corner of the result is a corner of one of its faces. */
spim_bounds spim_bounds_cut(spim_bounds box, const spim_half_space *halves, int count)
{
    spim_half_space planes[MOST_PLANES] = {0};
    int total = 0;
    for (; total < 6; total++) {
        planes[total].normal.at[total / 2] = total % 2 ? 1 : -1;
        planes[total].offset = total % 2 ? box.high.at[total / 2] : -box.low.at[total / 2];
    }
    for (int i = 0; i < count; i++) {
        double scale = 1 / spim_vec_length(halves[i].normal);
        if (isfinite(scale * halves[i].offset))
            planes[total++] = (spim_half_space){spim_vec_scale(halves[i].normal, scale),
                                                scale * halves[i].offset};
    }

    spim_bounds kept = spim_bounds_empty();
    polygon faces[2];
    for (int i = 0; i < total; i++) {
        int now = 0;
        cover(planes[i], box, faces);
        for (int other = 0; other < total && faces[now].count; other++, now = !now)
            cut(&faces[now], planes[other], &faces[!now]);
        for (int k = 0; k < faces[now].count; k++)
            kept = spim_bounds_join(kept, faces[now].corners[k]);
    }
    return kept;
}
