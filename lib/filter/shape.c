#include "filter/shape.h"

#include <string.h>

enum { LINES = SPIM_CROFTON_LINES, LONGEST_STEP = 8 };

/* A slanted line takes more voxels along the finer axes, so that the directions are spread evenly
 * in the world. */
static void choose_steps(spim_vec sides, int64_t steps[LINES][3])
{
    static const int signs[LINES][3] = {
        {1, 0, 0},  {0, -1, 0},  {0, 0, -1}, {1, -1, 0},  {-1, -1, 0}, {1, 0, -1},  {-1, 0, -1},
        {0, 1, -1}, {0, -1, -1}, {1, 1, -1}, {-1, 1, -1}, {1, -1, -1}, {-1, -1, -1}};
    for (int line = 0; line < LINES; line++) {
        double longest = 0;
        for (int axis = 0; axis < 3; axis++)
            if (signs[line][axis]) longest = fmax(longest, sides.at[axis]);
        for (int axis = 0; axis < 3; axis++)
            steps[line][axis] =
                signs[line][axis] * (int64_t)fmin(longest / sides.at[axis] + 0.499, LONGEST_STEP);
    }
}

/* The normal equations for weights with which a plane's slant to the lines averages to a half. */
typedef struct {
    spim_vec lines[LINES];
    double products[LINES][LINES], targets[LINES];
} plane_fit;

static void add_plane(plane_fit *fit, spim_vec normal, double importance)
{
    for (int i = 0; i < LINES; i++) {
        const double slant = importance * fabs(spim_vec_dot(normal, fit->lines[i]));
        fit->targets[i] += slant / 2;
        for (int j = 0; j < LINES; j++)
            fit->products[i][j] += slant * fabs(spim_vec_dot(normal, fit->lines[j]));
    }
}

/* Any weights that sum to 1 are right for a ball. These are also right for the faces of voxels,
 * which every cut object has, and as near as can be for other planes. */
static void fit_weights(plane_fit *fit, const spim_vec columns[3], double weights[LINES])
{
    enum { PLANES = 256, SWEEPS = 1000 };
    const double golden_angle = 2.399963229728653;
    for (int i = 0; i < PLANES; i++) {
        const double z = (i + 0.5) / PLANES, radius = sqrt(1 - z * z), angle = i * golden_angle;
        add_plane(fit, (spim_vec){{radius * cos(angle), radius * sin(angle), z}}, 1.0 / PLANES);
    }
    for (int axis = 0; axis < 3; axis++)
        add_plane(fit, spim_vec_unit(spim_vec_cross(columns[axis], columns[(axis + 1) % 3])), 1);
    for (int i = 0; i < LINES; i++) weights[i] = 1.0 / LINES;
    for (int sweep = 0; sweep < SWEEPS; sweep++)
        for (int i = 0; i < LINES; i++) {
            double lack = fit->targets[i];
            for (int j = 0; j < LINES; j++) lack -= fit->products[i][j] * weights[j];
            weights[i] = fmax(weights[i] + lack / fit->products[i][i], 0);
        }
}

spim_crofton spim_crofton_for(const spim_affine *world_from_voxel)
{
    const spim_vec *columns = world_from_voxel->column;
    const double volume = fabs(spim_vec_dot(columns[0], spim_vec_cross(columns[1], columns[2])));
    spim_crofton self;
    plane_fit fit = {0};
    double lengths[LINES], weights[LINES], total = 0;
    choose_steps(spim_affine_sides(world_from_voxel), self.steps);
    for (int i = 0; i < LINES; i++) {
        spim_vec step = {{0}};
        for (int axis = 0; axis < 3; axis++)
            step = spim_vec_move(step, (double)self.steps[i][axis], columns[axis]);
        lengths[i] = spim_vec_length(step);
        fit.lines[i] = spim_vec_unit(step);
    }
    fit_weights(&fit, columns, weights);
    for (int i = 0; i < LINES; i++) total += weights[i];
    /* A convex body has four times the area of its mean shadow. */
    for (int i = 0; i < LINES; i++) self.areas[i] = 4 * weights[i] / total * volume / lengths[i];
    return self;
}

/* About a voxel near the centroid first, which leaves whole numbers exact. */
static double covariance(const spim_moments *sums, int i, int j)
{
    const double count = sums->count, a = round(sums->first[i] / count),
                 b = round(sums->first[j] / count), rest_a = sums->first[i] - a * count,
                 rest_b = sums->first[j] - b * count;
    const double product = sums->second[spim_min(i, j)][spim_max(i, j)];
    return (product - a * sums->first[j] - b * rest_a - rest_a * rest_b / count) / count;
}

static void turn_pair(double *a, double *b, double cosine, double sine)
{
    const double first = *a;
    *a = cosine * first - sine * *b;
    *b = sine * first + cosine * *b;
}

/* Jacobi's method, which leaves the eigenvalues on the diagonal. */
static void diagonalise(double matrix[3][3], spim_vec vectors[3])
{
    enum { MOST_TURNS = 30 };
    const double negligible = 1e-14 * (matrix[0][0] + matrix[1][1] + matrix[2][2]);
    memcpy(vectors, spim_affine_identity().column, 3 * sizeof *vectors);
    for (int turn = 0; turn < MOST_TURNS; turn++) {
        const int p = turn % 3, q = (p + 1) % 3;
        if (!(fabs(matrix[p][q]) > negligible)) continue;
        const double ratio = (matrix[q][q] - matrix[p][p]) / (2 * matrix[p][q]),
                     tangent = copysign(1, ratio) / (fabs(ratio) + sqrt(1 + ratio * ratio)),
                     cosine = 1 / sqrt(1 + tangent * tangent), sine = tangent * cosine;
        for (int i = 0; i < 3; i++) turn_pair(&matrix[i][p], &matrix[i][q], cosine, sine);
        for (int i = 0; i < 3; i++) turn_pair(&matrix[p][i], &matrix[q][i], cosine, sine);
        for (int i = 0; i < 3; i++) turn_pair(&vectors[p].at[i], &vectors[q].at[i], cosine, sine);
    }
}

/* Of the two ways along an axis, the one whose largest part is positive. */
static spim_vec forwards(spim_vec direction)
{
    double largest = 0;
    for (int axis = 0; axis < 3; axis++)
        if (fabs(direction.at[axis]) > fabs(largest)) largest = direction.at[axis];
    return spim_vec_move((spim_vec){{0}}, copysign(1, largest), direction);
}

void spim_principal_axes(const spim_moments *moments, const spim_affine *world_from_voxel,
                         double variances[3], spim_vec directions[3])
{
    const spim_vec *columns = world_from_voxel->column;
    double matrix[3][3] = {{0}};
    for (int pair = 0; pair < 9; pair++) {
        const double spread = covariance(moments, pair / 3, pair % 3);
        for (int i = 0; i < 3; i++)
            for (int j = 0; j < 3; j++)
                matrix[i][j] += spread * columns[pair / 3].at[i] * columns[pair % 3].at[j];
    }
    spim_vec vectors[3];
    diagonalise(matrix, vectors);
    for (int rank = 0; rank < 3; rank++) {
        int best = 0;
        for (int i = 1; i < 3; i++)
            if (matrix[i][i] > matrix[best][best]) best = i;
        variances[rank] = fmax(matrix[best][best], 0);
        directions[rank] = forwards(vectors[best]);
        matrix[best][best] = -INFINITY;
    }
}
