#include "figure/strokes.h"

/* In pixels. What is thinner would fade, and flicker as it moves. */
#define LEAST_RADIUS 0.6
/* In pixels; floats still hold the squares. */
#define FARTHEST 1e15

static bool shows_only_planes(const spim_render_desc *desc)
{
    for (int c = 0; c < desc->data_count; c++)
        if (!desc->channels[c].mode->is_plane) return false;
    return true;
}

static void add_cut(spim_projection *self, const spim_affine *world_from_projected,
                    spim_half_space kept)
{
    self->cuts[self->cut_count++] = spim_half_space_before(world_from_projected, kept);
}

/* A slice shows what lies in its layer of voxels, and the balls that reach into it. */
static void cut_to_slice(spim_projection *self, const spim_affine *world_from_projected,
                         const spim_world *world)
{
    const spim_camera *camera = self->camera;
    double reach = 0;
    for (int axis = 0; axis < 3; axis++)
        reach = fmax(reach,
                     fabs(spim_vec_dot(camera->forward, world->world_from_grid.column[axis])) / 2);
    for (int kind = 0; kind < SPIM_MARK_KINDS; kind++)
        reach = fmax(reach, self->annotations->of[kind].ball_radius);
    for (int side = -1; side <= 1; side += 2) {
        const spim_vec normal = spim_vec_scale(camera->forward, side);
        add_cut(self, world_from_projected,
                (spim_half_space){normal, spim_vec_dot(normal, camera->center) + reach});
    }
}

bool spim_projection_make(const spim_annotations *annotations, const spim_render_desc *desc,
                          int samples, spim_projection *self)
{
    const spim_camera *camera = &desc->camera;
    const spim_field *fan = camera->perspective ? &camera->direction : &camera->origin;
    const spim_field eye_plane = spim_camera_plane(camera, camera->eye_depth);
    const spim_affine world_from_projected = {{fan->per_u, fan->per_v, camera->direction.corner},
                                              camera->perspective ? eye_plane.corner
                                                                  : camera->origin.corner};
    spim_affine projected_from_world;
    if (!spim_affine_invert(&world_from_projected, &projected_from_world)) return false;
    *self = (spim_projection){annotations, camera, .pitch = spim_vec_length(fan->per_u),
                              .aspect = camera->pixel_size[1] / camera->pixel_size[0],
                              .least_radius = LEAST_RADIUS * samples};
    for (int kind = 0; kind < SPIM_MARK_KINDS; kind++)
        self->projected_from_mark[kind] =
            spim_affine_compose(&projected_from_world, &annotations->of[kind].world_from_mark);

    for (int i = 0; i < camera->cut_count; i++)
        add_cut(self, &world_from_projected, camera->cuts[i]);
    for (int i = 0; i < annotations->crop_count; i++)
        add_cut(self, &world_from_projected, annotations->crop[i]);
    if (shows_only_planes(desc)) cut_to_slice(self, &world_from_projected, &desc->world);
    if (camera->perspective) /* what touches the eye would fill the picture */
        self->cuts[self->cut_count++] =
            (spim_half_space){{{0, 0, -camera->facing}},
                              -fmax(0.02 * fabs(camera->eye_depth), camera->pixel_size[0])};
    return self->aspect > 1e-6 && self->aspect < 1e6;
}

static inline spim_vec projected(const spim_affine *map, const spim_mark *mark)
{
    spim_vec point = map->shift;
    for (int axis = 0; axis < 3; axis++)
        point = spim_vec_move(point, mark->at[axis], map->column[axis]);
    return point;
}

/* Narrows the shares of the way between two projected points to what the cuts keep. */
static bool cut(const spim_projection *self, spim_vec from, spim_vec to, double kept[2])
{
    for (const spim_half_space *each = self->cuts; each < self->cuts + self->cut_count; each++) {
        const double first = spim_vec_dot(each->normal, from) - each->offset,
                     last = spim_vec_dot(each->normal, to) - each->offset;
        if (first > 0 && last > 0) return false;
        if (first > 0) kept[0] = fmax(kept[0], first / (first - last));
        if (last > 0) kept[1] = fmin(kept[1], first / (first - last));
    }
    return kept[0] < kept[1];
}

static inline bool make_end(const spim_projection *self, spim_vec point, double radius,
                            spim_stroke_end *end)
{
    const spim_camera *camera = self->camera;
    const double w = camera->perspective ? point.at[2] : 1, per_w = 1 / w;
    const double x = point.at[0] * per_w, y = point.at[1] * per_w * self->aspect,
                 pixel = self->pitch * fabs(w), pixels = radius / pixel;
    if (!(fabs(x) + fabs(y) + pixels < FARTHEST)) return false;
    *end = (spim_stroke_end){(float)x, (float)y,
                             (float)(pixels > self->least_radius ? pixels : self->least_radius),
                             (float)(point.at[2] + camera->eye_depth), (float)pixel};
    return true;
}

static int32_t shade_of(const spim_annotation *own, const spim_mark *mark)
{
    const double *range = own->range;
    switch (own->shading) {
    case SPIM_SHADE_ALIKE: break;
    case SPIM_SHADE_BY_GROUP: /* steps of the golden ratio keep neighbours far apart */
        return own->shades[(uint32_t)mark->group * 2654435769U >> 24];
    case SPIM_SHADE_BY_VALUE:
        if (isnan(mark->value)) return own->shades[SPIM_NO_SHADE];
        if (range[0] == range[1]) return own->shades[SPIM_SHADES / 2];
        return own->shades[(
            int)((mark->value - range[0]) / (range[1] - range[0]) * (SPIM_SHADES - 1) + 0.5)];
    }
    return own->shades[0];
}

static bool ball_of(const spim_projection *self, int kind, const spim_mark *mark,
                    spim_stroke *stroke)
{
    const spim_annotation *own = &self->annotations->of[kind];
    if (mark->time != SPIM_ANY_TIME && mark->time != own->now) return false;
    if (kind == SPIM_TRACKS && mark->group == SPIM_NO_GROUP) return false;
    const spim_vec point = projected(&self->projected_from_mark[kind], mark);
    if (self->cut_count && !cut(self, point, point, (double[]){0, 1})) return false;
    if (!make_end(self, point, own->ball_radius + own->radius_unit * mark->radius, &stroke->from))
        return false;
    stroke->to = stroke->from;
    stroke->color = shade_of(own, mark);
    stroke->is_ball = true;
    return true;
}

/* A link across missed time points grows as time passes. */
static bool tube_of(const spim_projection *self, int kind, spim_link link, spim_stroke *stroke)
{
    const spim_annotation *own = &self->annotations->of[kind];
    const spim_mark *from = &own->marks->at[link.from], *to = &own->marks->at[link.to];
    double kept[2] = {0, 1};
    if (from->time != SPIM_ANY_TIME) {
        if (from->time > own->now || to->time < own->since) return false;
        const double span = to->time - from->time;
        if (from->time < own->since) kept[0] = (own->since - from->time) / span;
        if (to->time > own->now) kept[1] = (own->now - from->time) / span;
    }
    const spim_vec start = projected(&self->projected_from_mark[kind], from),
                   stop = projected(&self->projected_from_mark[kind], to);
    if (!cut(self, start, stop, kept)) return false;
    for (int end = 0; end < 2; end++) {
        const double radius = from->radius + kept[end] * (to->radius - from->radius);
        if (!make_end(self, spim_vec_move(start, kept[end], spim_vec_sub(stop, start)),
                      own->line_radius + own->radius_unit * radius,
                      end ? &stroke->to : &stroke->from))
            return false;
    }
    stroke->color = shade_of(own, to);
    stroke->is_ball = false;
    return true;
}

/* Gives the item's kind, and its number within that. */
static inline int kind_of(const spim_annotations *all, int64_t *item)
{
    int kind = 0;
    for (; kind + 1 < SPIM_MARK_KINDS; kind++) {
        const spim_marks *marks = all->of[kind].marks;
        const int64_t count = marks ? marks->count + marks->link_count : 0;
        if (*item < count) break;
        *item -= count;
    }
    return kind;
}

bool spim_stroke_of(const spim_projection *self, int64_t item, spim_stroke *stroke)
{
    const int kind = kind_of(self->annotations, &item);
    const spim_marks *marks = self->annotations->of[kind].marks;
    return item < marks->count ? ball_of(self, kind, &marks->at[item], stroke)
                               : tube_of(self, kind, marks->links[item - marks->count], stroke);
}

void spim_stroke_expect(const spim_projection *self, int64_t item)
{
    const spim_marks *marks = self->annotations->of[kind_of(self->annotations, &item)].marks;
    if (item < marks->count) {
        __builtin_prefetch(&marks->at[item]);
        __builtin_prefetch(&marks->at[item].group);
    }
}
