/* The cropped box: its edges, and ticks with world coordinates along one edge for each axis. And
 * the boxes of a mosaic's tiles. */
#include "figure/overlay.h"
#include "figure/units.h"
#include "scene/tiles.h"

/* In ems. */
#define TICK 0.35
#define LEAST_TICK_SPACING 3.6
#define LEAST_RULED_EDGE 3.0
enum { MOST_TICKS = 4096 };

/* An edge runs along `axis` from a corner that is at the low end of it. */
typedef struct {
    int axis, faces_seen; /* of the two faces that meet in it */
    spim_vec ends[2];     /* of the part before the eye */
    spim_point seen[2];
} edge;

static bool project(const spim_overlay *overlay, spim_vec point, spim_point *seen)
{
    double uv[2] = {0};
    bool before_eye = spim_camera_project(&overlay->desc->camera, point, uv);
    *seen = (spim_point){uv[0], uv[1]};
    return before_eye;
}

static bool face_is_seen(const spim_camera *camera, spim_bounds box, int axis, bool high)
{
    double sight = camera->direction.corner.at[axis];
    if (camera->perspective) {
        double eye = camera->origin.corner.at[axis] + camera->eye_depth * sight;
        sight = ((high ? box.high : box.low).at[axis] - eye) * camera->facing;
    }
    return high ? sight < -1e-9 : sight > 1e-9;
}

static bool cut_at_eye(const spim_camera *camera, spim_vec ends[2])
{
    if (!camera->perspective) return true;
    double ahead[2], nearest = 1e-3 * fabs(camera->eye_depth);
    for (int i = 0; i < 2; i++)
        ahead[i] =
            (spim_camera_depth(camera, ends[i]) - camera->eye_depth) * camera->facing - nearest;
    int behind = ahead[1] < ahead[0];
    if (ahead[!behind] <= 0) return false;
    if (ahead[behind] < 0)
        ends[behind] = spim_vec_move(ends[behind], ahead[behind] / (ahead[behind] - ahead[!behind]),
                                     spim_vec_sub(ends[!behind], ends[behind]));
    return true;
}

static bool find_edge(const spim_overlay *overlay, int axis, int corner, edge *found)
{
    spim_bounds box = overlay->desc->world.cropped;
    if (corner >> axis & 1) return false;
    *found = (edge){axis, .ends = {spim_bounds_corner(box, corner),
                                   spim_bounds_corner(box, corner | 1 << axis)}};
    for (int other = 0; other < 3; other++)
        found->faces_seen +=
            other != axis && face_is_seen(&overlay->desc->camera, box, other, corner >> other & 1);
    return cut_at_eye(&overlay->desc->camera, found->ends) &&
           project(overlay, found->ends[0], &found->seen[0]) &&
           project(overlay, found->ends[1], &found->seen[1]);
}

/* An edge on the picture's border would lose half its width. */
static double off_the_border(double place, int side, double width)
{
    return place > -1 && place < side + 1 ? fmin(fmax(place, width / 2), side - width / 2) : place;
}

/* The colour of the picture where the box is empty. */
static void find_ground(const spim_overlay *overlay, float ground[3])
{
    memcpy(ground, overlay->desc->look.background, 3 * sizeof *ground);
    for (int c = 0; c < overlay->desc->data_count; c++) {
        const spim_channel_desc *shown = &overlay->desc->channels[c];
        if (shown->mode->shows != SPIM_SHOWS_BRIGHTNESS || shown->mode->shares_ray ||
            !spim_channel_is_painted(overlay->desc, c) ||
            !spim_look_is_solid(&overlay->desc->look, &shown->color))
            continue;
        float sum[3];
        spim_look_sum_at(&overlay->desc->look, &shown->color, 0, sum);
        spim_look_pixel(&overlay->desc->look, sum, 1, ground);
    }
}

void spim_overlay_box_edges(spim_overlay *overlay)
{
    float ground[3];
    find_ground(overlay, ground);
    spim_ink front = overlay->ink, back = overlay->ink;
    front.alpha = 0.7F;
    back.alpha = 0.3F;
    back.ground = ground;
    double width = spim_overlay_line_width(overlay);
    for (int i = 0; i < 3 * 8; i++) {
        edge line;
        if (!find_edge(overlay, i / 8, i % 8, &line)) continue;
        for (spim_point *end = line.seen; end < line.seen + 2; end++)
            *end = (spim_point){off_the_border(end->x, overlay->bitmap.width, width),
                                off_the_border(end->y, overlay->bitmap.height, width)};
        spim_bitmap_line(overlay->bitmap, line.seen[0], line.seen[1], width,
                         line.faces_seen ? front : back);
    }
}

static void outline_tile(spim_overlay *overlay, const spim_mosaic_tile *tile, spim_ink ink)
{
    const double width = spim_overlay_line_width(overlay);
    for (int i = 0; i < 3 * 8; i++) {
        const int along = 1 << i / 8, corner = i % 8;
        if (corner & along) continue;
        spim_vec ends[2];
        spim_point seen[2];
        for (int end = 0; end < 2; end++)
            ends[end] = spim_affine_point(&tile->world_from_voxel,
                                          spim_bounds_corner(tile->box, corner | end * along));
        if (!cut_at_eye(&overlay->desc->camera, ends) || !project(overlay, ends[0], &seen[0]) ||
            !project(overlay, ends[1], &seen[1]))
            continue;
        for (spim_point *end = seen; end < seen + 2; end++)
            *end = (spim_point){off_the_border(end->x, overlay->bitmap.width, width),
                                off_the_border(end->y, overlay->bitmap.height, width)};
        spim_bitmap_line(overlay->bitmap, seen[0], seen[1], width, ink);
    }
}

/* A number is left out where it would be wider than its tile. */
void spim_overlay_tiles(spim_overlay *overlay)
{
    const spim_render_desc *desc = overlay->desc;
    for (int i = 0; i < desc->tile_count; i++) {
        const spim_mosaic_tile *tile = &desc->tiles[i];
        if (spim_bounds_are_empty(spim_bounds_meet(tile->reach, desc->world.cropped))) continue;
        spim_ink ink = overlay->ink;
        if (spim_overlay_is_on(overlay->scene, SPIM_OPT_TILE_COLORS))
            memcpy(ink.rgb, spim_tile_rgb(tile), sizeof ink.rgb);
        outline_tile(overlay, tile, (spim_ink){{ink.rgb[0], ink.rgb[1], ink.rgb[2]}, 0.6F});
        char number[16];
        spim_format(number, sizeof number, "%d", i);
        spim_label label = {number, .align = {0.5, 0.5}, .size = 1};
        const spim_vec middle =
            spim_affine_point(&tile->world_from_voxel, spim_bounds_middle(tile->box));
        if (spim_bounds_longest_side(tile->reach) > 3 * overlay->em * desc->camera.pixel_size[0] &&
            project(overlay, middle, &label.anchor) &&
            spim_overlay_has_room(overlay, spim_label_area(overlay, label)))
            spim_label_draw(overlay, label);
    }
}

/* Of the edges on the outline, the one that is furthest down and to the left. */
static bool choose_edge(const spim_overlay *overlay, int axis, edge *chosen)
{
    double best = -INFINITY;
    for (int corner = 0; corner < 8; corner++) {
        edge line;
        if (!find_edge(overlay, axis, corner, &line) || line.faces_seen != 1) continue;
        spim_point way = spim_point_move(line.seen[1], -1, line.seen[0]),
                   sum = spim_point_move(line.seen[1], 1, line.seen[0]);
        double score = fabs(way.y) > 3 * fabs(way.x) ? -sum.x : sum.y;
        if (score > best) *chosen = line;
        best = fmax(best, score);
    }
    return best > -INFINITY;
}

static spim_label number_at(const spim_overlay *overlay, const char *text, spim_point foot,
                            spim_point side)
{
    double longer = fmax(fabs(side.x), fabs(side.y));
    return (spim_label){text,
                        spim_point_move(foot, (TICK + 0.3) * overlay->em, side),
                        {0.5 - 0.5 * side.x / longer, 0.5 - 0.5 * side.y / longer},
                        SPIM_SMALL_TYPE};
}

/* Across the edge: outwards, unless the picture ends there. */
static spim_point tick_side(spim_overlay *overlay, const edge *line, double length)
{
    spim_point way = spim_point_move(line->seen[1], -1, line->seen[0]), centre;
    spim_point side = {-way.y / length, way.x / length},
               middle = spim_point_move(line->seen[0], 0.5, way);
    project(overlay, spim_bounds_middle(overlay->desc->world.cropped), &centre);
    if (side.x * (middle.x - centre.x) + side.y * (middle.y - centre.y) < 0)
        side = (spim_point){-side.x, -side.y};
    spim_area area = spim_label_area(overlay, number_at(overlay, "000 µm", middle, side));
    bool fits = area.low.x >= 0 && area.low.y >= 0 && area.high.x <= overlay->bitmap.width &&
                area.high.y <= overlay->bitmap.height;
    return fits ? side : (spim_point){-side.x, -side.y};
}

static void rule(spim_overlay *overlay, const edge *line)
{
    double length = hypot(line->seen[1].x - line->seen[0].x, line->seen[1].y - line->seen[0].y);
    if (length < LEAST_RULED_EDGE * overlay->em) return;
    double low = line->ends[0].at[line->axis], high = line->ends[1].at[line->axis];
    double per_em = fmax((high - low) / length, overlay->desc->camera.pixel_size[0]) * overlay->em;
    double step = spim_round_below(2.5 * LEAST_TICK_SPACING * per_em);
    if (step > high - low) step = spim_round_below(high - low);
    if ((high - low) / step > MOST_TICKS) return;
    const spim_world *world = &overlay->desc->world;
    spim_length_unit unit = spim_length_unit_for(
        fmin(spim_bounds_longest_side(world->cropped) / 2, 50 * step), world->calibrated);
    spim_point side = tick_side(overlay, line, length);

    bool unit_is_shown = false;
    for (int64_t i = (int64_t)floor(high / step + 1e-9); (double)i >= low / step - 1e-9; i--) {
        spim_vec place = line->ends[0];
        place.at[line->axis] = (double)i * step;
        spim_point foot;
        if (!project(overlay, place, &foot)) continue;
        spim_bitmap_line(overlay->bitmap, foot, spim_point_move(foot, TICK * overlay->em, side),
                         spim_overlay_line_width(overlay), overlay->ink);
        spim_phrase phrase = spim_length_phrase((double)i * step, unit);
        if (unit_is_shown) *strchr(phrase.text, ' ') = '\0';
        spim_label label = number_at(overlay, phrase.text, foot, side);
        if ((i == 0 && !unit_is_shown) ||
            !spim_overlay_has_room(overlay, spim_label_area(overlay, label)))
            continue;
        spim_label_draw(overlay, label);
        unit_is_shown = true;
    }
}

void spim_overlay_box_ticks(spim_overlay *overlay)
{
    for (int axis = 0; axis < 3; axis++) {
        edge line = {0};
        if (choose_edge(overlay, axis, &line)) rule(overlay, &line);
    }
}
