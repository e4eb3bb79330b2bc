#include "registration/solve.h"

#include <stdlib.h>

#include "math/sorting.h"

/* One coordinate: x[to] - x[from] should be `way`. */
typedef struct {
    int64_t from, to;
    double way, weight;
} spring;

typedef struct {
    spim_link *links;
    spim_solved *nodes;
    int64_t link_count, count;
    spring *springs; /* one for each link */
    double *x, *rest, *direction, *image;
    double *residuals; /* room for one for each link */
} system_of_links;

static double dot(const double *a, const double *b, int64_t count)
{
    double sum = 0;
    for (int64_t i = 0; i < count; i++) sum += a[i] * b[i];
    return sum;
}

/* The force on each node at the places `x`, with `share` of the springs' own lengths. */
static void pull(const system_of_links *self, const double *x, double share, double *forces)
{
    memset(forces, 0, (size_t)self->count * sizeof *forces);
    for (const spring *each = self->springs; each < self->springs + self->link_count; each++) {
        const double force = each->weight * (share * each->way - x[each->to] + x[each->from]);
        forces[each->to] += force;
        forces[each->from] -= force;
    }
}

/* Conjugate gradients from the present x. The mean of each connected part stays as it is. */
static void relax(const system_of_links *self)
{
    const int64_t count = self->count;
    pull(self, self->x, 1, self->rest);
    memcpy(self->direction, self->rest, (size_t)count * sizeof *self->rest);
    double left = dot(self->rest, self->rest, count);
    const double enough = fmax(1e-16, 1e-22 * left);
    for (int64_t step = 0; step < 20 * count && left > enough; step++) {
        pull(self, self->direction, 0, self->image);
        const double length = -left / dot(self->direction, self->image, count), before = left;
        for (int64_t i = 0; i < count; i++) {
            self->x[i] += length * self->direction[i];
            self->rest[i] += length * self->image[i];
        }
        left = dot(self->rest, self->rest, count);
        for (int64_t i = 0; i < count; i++)
            self->direction[i] = self->rest[i] + left / before * self->direction[i];
    }
}

static bool ties(const spim_link *link, int axis)
{
    return spim_link_is_used(link) && (axis < 2 || link->measured.grade == SPIM_MATCH_FOUND);
}

static double misfit(const system_of_links *self, const spim_link *link, int axis)
{
    return self->nodes[link->to].shift.at[axis] - self->nodes[link->from].shift.at[axis] -
           link->measured.shift.at[axis];
}

/* Links are weighed only once the bad ones are gone, which could else pull the others their way. */
static void solve(const system_of_links *self, bool weighs)
{
    for (int axis = 0; axis < 3; axis++) {
        for (int64_t i = 0; i < self->link_count; i++) {
            const spim_link *link = &self->links[i];
            const double error = weighs ? link->measured.error / 0.05 : 0;
            self->springs[i] = (spring){link->from, link->to, link->measured.shift.at[axis],
                                        ties(link, axis) ? 1 / (1 + error * error) : 0};
        }
        for (int64_t i = 0; i < self->count; i++) self->x[i] = self->nodes[i].shift.at[axis];
        relax(self);
        for (int64_t i = 0; i < self->count; i++) self->nodes[i].shift.at[axis] = self->x[i];
    }
    for (spim_link *link = self->links; link < self->links + self->link_count; link++)
        link->residual =
            hypot(hypot(misfit(self, link, 0), misfit(self, link, 1)),
                  link->measured.grade == SPIM_MATCH_FOUND ? misfit(self, link, 2) : 0);
}

/* Of the links that fit far worse than most, the one to doubt first; or NULL. All links of one loop
 * fit alike, so a low correlation and a long shift count against a link too. */
static spim_link *worst_link(const system_of_links *self)
{
    int64_t used = 0;
    for (int64_t i = 0; i < self->link_count; i++)
        if (spim_link_is_used(&self->links[i])) self->residuals[used++] = self->links[i].residual;
    if (!used) return NULL;
    spim_sort_doubles(self->residuals, (size_t)used);
    const double largest = self->residuals[used - 1];
    if (largest <= fmin(fmax(3 * self->residuals[used / 2], 0.75), 1.5)) return NULL;
    spim_link *worst = NULL;
    double most = 0;
    for (spim_link *link = self->links; link < self->links + self->link_count; link++) {
        const double doubt =
            (1.1 - link->measured.correlation) * (10 + spim_vec_length(link->measured.shift));
        if (!spim_link_is_used(link) || link->residual < 0.8 * largest || doubt <= most) continue;
        worst = link;
        most = doubt;
    }
    return worst;
}

static int64_t *group_of(const system_of_links *self, int64_t node, int axis)
{
    return axis < 2 ? &self->nodes[node].group : &self->nodes[node].group_in_z;
}

static int64_t root_of(const system_of_links *self, int64_t node, int axis)
{
    for (int64_t *group; *(group = group_of(self, node, axis)) != node; node = *group)
        *group = *group_of(self, *group, axis);
    return node;
}

static void find_groups(const system_of_links *self, int axis)
{
    for (int64_t i = 0; i < self->count; i++) *group_of(self, i, axis) = i;
    for (const spim_link *link = self->links; link < self->links + self->link_count; link++) {
        const int64_t a = root_of(self, link->from, axis), b = root_of(self, link->to, axis);
        if (ties(link, axis)) *group_of(self, spim_max(a, b), axis) = spim_min(a, b);
    }
    for (int64_t i = 0; i < self->count; i++) *group_of(self, i, axis) = root_of(self, i, axis);
}

/* Each group moves as one. */
static void follow_neighbours(const system_of_links *self, int axis)
{
    spim_solved *nodes = self->nodes;
    find_groups(self, axis);
    for (int64_t i = 0; i < self->link_count; i++) {
        const int64_t from = self->links[i].from, to = self->links[i].to,
                      a = *group_of(self, from, axis), b = *group_of(self, to, axis);
        self->springs[i] =
            (spring){a, b, nodes[from].shift.at[axis] - nodes[to].shift.at[axis], a != b};
    }
    memset(self->x, 0, (size_t)self->count * sizeof *self->x);
    relax(self);
    const double first = nodes->shift.at[axis] + self->x[0];
    for (int64_t i = 0; i < self->count; i++)
        nodes[i].shift.at[axis] =
            nodes[i].shift.at[axis] + self->x[*group_of(self, i, axis)] - first;
}

spim_status spim_links_solve(spim_link *links, int64_t link_count, spim_solved *nodes,
                             int64_t node_count, spim_error *err)
{
    system_of_links self = {links,
                            nodes,
                            link_count,
                            node_count,
                            calloc((size_t)link_count + 1, sizeof(spring)),
                            calloc((size_t)(4 * node_count + link_count), sizeof(double))};
    const spim_status status =
        self.springs && self.x ? SPIM_OK : spim_fail_memory(err, "the links");
    if (!status) {
        self.rest = self.x + node_count;
        self.direction = self.rest + node_count;
        self.image = self.direction + node_count;
        self.residuals = self.image + node_count;
        memset(nodes, 0, (size_t)node_count * sizeof *nodes);
        for (int64_t i = 0; i < link_count; i++) links[i].is_dropped = false;
        for (spim_link *worst; solve(&self, false), (worst = worst_link(&self));)
            worst->is_dropped = true;
        solve(&self, true);
        for (int axis = 0; axis < 3; axis++) follow_neighbours(&self, axis);
    }
    free(self.springs);
    free(self.x);
    return status;
}
