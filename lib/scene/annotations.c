#include "scene/annotations.h"

enum { MOST_LOOKED_AT = 1024, GRAY = 0x808080 };

static const spim_option_id options[SPIM_MARK_KINDS] = {SPIM_OPT_POINTS, SPIM_OPT_TRACKS,
                                                        SPIM_OPT_SWC};

typedef struct {
    const spim_scene *scene;
    const spim_sources *sources;
    const spim_render_desc *desc;
    spim_logger *logger;
    spim_annotations *all;
} building;

const char *spim_annotation_option(const char *path)
{
    const spim_mark_kind kind = path ? spim_marks_probe(path) : SPIM_MARK_KINDS;
    return kind < SPIM_MARK_KINDS ? spim_options[options[kind]].option.name : NULL;
}

static const char *name_of(const building *self, spim_mark_kind kind)
{
    return self->scene->tables[options[kind]] ? spim_options[options[kind]].option.name
                                              : spim_scene_text(self->scene, options[kind]);
}

static void forget(spim_marks_cache *cache, spim_mark_kind kind)
{
    spim_marks_release(cache->of[kind].marks);
    spim_table_release(cache->of[kind].table);
    memset(&cache->of[kind], 0, sizeof cache->of[kind]);
}

static spim_status read_marks(const building *self, spim_mark_kind kind, spim_marks_cache *cache,
                              spim_progress progress, spim_error *err)
{
    spim_held_table *held = self->scene->tables[options[kind]];
    const spim_marks_request request = {
        kind,
        name_of(self, kind),
        held ? &held->table : NULL,
        spim_scene_text(self->scene, SPIM_OPT_COLOR_BY),
        spim_given_source(self->scene, self->sources, 0)->info.shape,
        self->logger,
        progress};
    if (strcmp(request.path, SPIM_ARRAY_PATH) == 0)
        return spim_fail(err, SPIM_ERR_ARGUMENT,
                         "option '%s': the scene had them in memory; give a file, or auto for none",
                         spim_options[options[kind]].option.name);
    const bool has_axis[] = {request.shape.t > 1, request.shape.c > 1, request.shape.z > 1};
    uint64_t key =
        spim_hash(spim_hash(0, has_axis, sizeof has_axis), request.path, strlen(request.path) + 1);
    if (request.column) key = spim_hash(key, request.column, strlen(request.column) + 1);
    if (key != cache->of[kind].key || held != cache->of[kind].table) {
        forget(cache, kind);
        SPIM_TRY(spim_marks_read(&request, &cache->of[kind].marks, err));
        cache->of[kind].key = key;
        cache->of[kind].table = spim_table_hold(held);
    }
    self->all->of[kind].marks = spim_marks_hold(cache->of[kind].marks);
    return SPIM_OK;
}

/* ---- Place ---- */

/* From the voxels of the first input as it is stored, through its filters and its deskew. */
static spim_affine world_from_file(const building *self)
{
    if (self->sources->series > 1) return self->desc->world.world_from_grid;
    const spim_source *source = self->sources->at[0],
                      *given = spim_given_source(self->scene, self->sources, 0);
    spim_affine file_from_voxel = spim_finest_from_level(given), voxel_from_file;
    if (source != given && source->descent.data)
        file_from_voxel = spim_affine_compose(&file_from_voxel, &source->descent.taken_from);
    const int64_t time = (int64_t)spim_scene_number(self->scene, SPIM_OPT_TIME, 0);
    const spim_affine map = spim_placement(self->scene, self->sources, 0, time, 0);
    if (!spim_affine_invert(&file_from_voxel, &voxel_from_file)) return map;
    return spim_affine_compose(&map, &voxel_from_file);
}

static void place(const building *self, spim_annotation *own)
{
    const spim_marks *marks = own->marks;
    const spim_pose pose = spim_layout_pose(self->scene, self->sources, 0);
    spim_affine *map = &own->world_from_mark;
    *map = marks->is_in_voxels ? spim_affine_scaling(pose.sides) : spim_affine_identity();
    if (marks->is_in_file) {
        *map = spim_affine_identity();
        map->shift = (spim_vec){{0.5, 0.5, marks->has_z ? 0.5 : pose.size.at[2] / 2}};
        for (int axis = 0; axis < 3 && !marks->is_in_voxels; axis++) {
            const double stated = marks->stated_sides.at[axis];
            map->column[axis].at[axis] /=
                pose.is_known[axis] || stated == 0 ? pose.sides.at[axis] : stated;
        }
        const spim_affine outer = world_from_file(self);
        *map = spim_affine_compose(&outer, map);
    } else if (!marks->has_z) {
        map->shift.at[2] = spim_bounds_middle(self->desc->world.cropped).at[2];
    }
}

/* Marks in another unit, or of another image, would else just be missing from the picture. */
static void warn_of_place(const building *self, spim_mark_kind kind)
{
    const spim_annotation *own = &self->all->of[kind];
    const spim_marks *marks = own->marks;
    const spim_bounds whole = self->desc->world.whole;
    const spim_vec margin = spim_affine_sides(&self->desc->world.world_from_grid);
    int64_t balance = 0;
    for (int64_t i = 0; i < marks->count; i += 1 + marks->count / MOST_LOOKED_AT) {
        const float *at = marks->at[i].at;
        const spim_vec point =
            spim_affine_point(&own->world_from_mark, (spim_vec){{at[0], at[1], at[2]}});
        bool is_inside = true;
        for (int axis = 0; axis < 3; axis++)
            is_inside &= point.at[axis] >= whole.low.at[axis] - margin.at[axis] &&
                         point.at[axis] <= whole.high.at[axis] + margin.at[axis];
        balance += is_inside ? 1 : -1;
    }
    const spim_vec sides = spim_vec_sub(whole.high, whole.low);
    if (balance < 0)
        spim_log(self->logger, SPIM_LOG_WARNING,
                 "most points of '%s' lie outside the volume, which spans %.4g x %.4g x %.4g %s; "
                 "check their unit and --voxel-size",
                 name_of(self, kind), sides.at[0], sides.at[1], sides.at[2],
                 self->desc->world.calibrated ? "µm" : "voxels");
    if (!marks->has_z && self->desc->world.grid_shape[2] > 1)
        spim_log(self->logger, SPIM_LOG_WARNING,
                 "'%s' has no column z, so its points lie in the volume's middle plane",
                 name_of(self, kind));
    if (!marks->count)
        spim_log(self->logger, SPIM_LOG_NOTE, "'%s' has no points", name_of(self, kind));
}

static void add_crop(const building *self)
{
    const spim_value *crop = &self->scene->values[SPIM_OPT_CROP];
    spim_affine grid_from_world;
    if (!spim_affine_invert(&self->desc->world.world_from_grid, &grid_from_world)) return;
    for (int i = 0; i < crop->count; i++) {
        if (crop->atoms[i].kind == SPIM_ATOM_OPEN) continue;
        const double side = i % 2 ? 1 : -1;
        spim_half_space kept = {.offset = side * crop->atoms[i].number};
        kept.normal.at[i / 2] = side;
        self->all->crop[self->all->crop_count++] = spim_half_space_before(&grid_from_world, kept);
    }
}

/* A volume without time has no present, so it shows all of its tracks. */
static void choose_times(const building *self, spim_mark_kind kind)
{
    const spim_scene *scene = self->scene;
    spim_annotation *own = &self->all->of[kind];
    const int32_t last = own->marks->last_time;
    own->now = spim_scene_number(scene, SPIM_OPT_TIME, 0);
    if (self->desc->time_count == 1 && last > 0) {
        if (kind == SPIM_TRACKS) own->now = last;
        spim_log(self->logger, SPIM_LOG_NOTE,
                 "the volume has one time point, and '%s' goes on to %d; drawing %s",
                 name_of(self, kind), last,
                 kind == SPIM_TRACKS ? "the tracks to their end" : "the points of time point 0");
    }
    own->since = spim_scene_has(scene, SPIM_OPT_TAIL)
                     ? own->now - spim_scene_number(scene, SPIM_OPT_TAIL, 0)
                     : 0;
}

/* ---- Look ---- */

/* Large enough to be seen as a ball, and small enough that all together leave most of the specimen
 * in view. Neither the camera nor the time changes it. */
static double usual_diameter(const spim_world *world, const spim_marks *marks)
{
    const spim_vec sides = spim_vec_sub(world->whole.high, world->whole.low);
    const double area =
        fmax(sides.at[0] * sides.at[1], sides.at[2] * fmax(sides.at[0], sides.at[1]));
    const double at_once = fmax((double)marks->count / marks->time_count, 1);
    return fmin(fmax(spim_bounds_longest_side(world->cropped) / 45, 3 * world->finest_pixel),
                0.3 * sqrt(area / at_once));
}

static void choose_sizes(const building *self, spim_mark_kind kind)
{
    spim_annotation *own = &self->all->of[kind];
    if (kind == SPIM_TRACES) {
        own->radius_unit = 1;
        return;
    }
    own->ball_radius = 0.5 * (spim_scene_has(self->scene, SPIM_OPT_POINT_SIZE)
                                  ? spim_scene_number(self->scene, SPIM_OPT_POINT_SIZE, 0)
                                  : usual_diameter(&self->desc->world, own->marks));
    own->line_radius = own->ball_radius / 3;
    if (kind == SPIM_TRACKS && own->marks->last_time == SPIM_ANY_TIME)
        own->ball_radius = own->line_radius;
}

static bool are_alike(const float a[3], const float b[3])
{
    return fabsf(a[0] - b[0]) + fabsf(a[1] - b[1]) + fabsf(a[2] - b[2]) < 0.7F;
}

/* The first that neither a channel, the background nor another kind of marks has. */
static spim_color unused_color(const building *self, spim_mark_kind kind)
{
    static const float choices[][3] = {
        {1, 0.62F, 0.1F}, {0.1F, 0.8F, 1}, {1, 1, 1}, {1, 0.3F, 0.85F}, {0.95F, 0.15F, 0.15F}};
    const spim_render_desc *desc = self->desc;
    spim_color color = {0};
    for (int i = 0; i <= SPIM_COUNT(choices); i++) {
        memcpy(color.rgb, choices[i % SPIM_COUNT(choices)], sizeof color.rgb);
        bool is_used = are_alike(color.rgb, desc->look.background);
        for (int c = 0; c < desc->data_count; c++)
            is_used |= spim_channel_is_painted(desc, c) &&
                       are_alike(color.rgb, desc->channels[c].color.rgb);
        for (const spim_annotation *other = self->all->of; other < self->all->of + kind; other++)
            is_used |= other->marks && other->shading == SPIM_SHADE_ALIKE &&
                       are_alike(color.rgb, other->color.rgb);
        if (!is_used) break;
    }
    return color;
}

/* A map runs over the values, or else parts the tracks and trees. */
static spim_status choose_shades(const building *self, spim_mark_kind kind, spim_error *err)
{
    spim_annotation *own = &self->all->of[kind];
    const char *word = spim_scene_text(self->scene, SPIM_OPT_POINT_COLOR);
    const bool has_groups = own->marks->group_count > 1 && kind != SPIM_POINTS;
    spim_color color = has_groups ? *spim_default_depth_map() : unused_color(self, kind);
    if (word) SPIM_TRY(spim_channel_color_parse(word, &color, err));
    if (own->marks->has_values && !(word && color.map))
        SPIM_TRY(spim_channel_color_parse("viridis", &color, err));
    own->shading = own->marks->has_values    ? SPIM_SHADE_BY_VALUE
                   : has_groups && color.map ? SPIM_SHADE_BY_GROUP
                                             : SPIM_SHADE_ALIKE;
    own->color = color;
    for (int i = 0; i < SPIM_SHADES; i++) {
        float rgb[3];
        spim_color_at(&color, own->shading == SPIM_SHADE_ALIKE ? 1 : i / (SPIM_SHADES - 1.0), rgb);
        own->shades[i] = 0;
        for (int part = 0; part < 3; part++)
            own->shades[i] |= (int32_t)lroundf(255 * rgb[part]) << 8 * part;
    }
    own->shades[SPIM_NO_SHADE] = GRAY;
    return SPIM_OK;
}

/* All kinds have one scale, so that a colour means one value. */
static spim_status share_range(const building *self, spim_error *err)
{
    const char *column = spim_scene_text(self->scene, SPIM_OPT_COLOR_BY);
    spim_annotation *of = self->all->of;
    double range[2] = {NAN, NAN};
    spim_mark_kind first = SPIM_MARK_KINDS;
    bool has_values = false;
    for (spim_mark_kind kind = 0; kind < SPIM_MARK_KINDS; kind++) {
        if (!of[kind].marks || !of[kind].marks->count) continue;
        if (kind < first) first = kind;
        has_values |= of[kind].marks->has_values;
        range[0] = fmin(range[0], of[kind].marks->range[0]);
        range[1] = fmax(range[1], of[kind].marks->range[1]);
    }
    if (!column || first == SPIM_MARK_KINDS) return SPIM_OK;
    if (!has_values)
        return spim_fail(err, SPIM_ERR_ARGUMENT, "option 'color-by': '%s' has no column '%s'%s",
                         name_of(self, first), column, of[first].marks->hint.text);
    if (isnan(range[0]))
        return spim_fail(err, SPIM_ERR_ARGUMENT, "option 'color-by': the column '%s' has no number",
                         column);
    for (int kind = 0; kind < SPIM_MARK_KINDS; kind++) memcpy(of[kind].range, range, sizeof range);
    spim_log(self->logger, SPIM_LOG_NOTE, "the annotations' colours stand for '%s' from %g to %g",
             column, range[0], range[1]);
    return SPIM_OK;
}

spim_status spim_annotations_build(const spim_scene *scene, const spim_sources *sources,
                                   const spim_render_desc *desc, spim_marks_cache *cache,
                                   spim_logger *logger, spim_progress progress,
                                   spim_annotations *all, spim_error *err)
{
    const building self = {scene, sources, desc, logger, all};
    for (spim_mark_kind kind = 0; kind < SPIM_MARK_KINDS; kind++) {
        if (!spim_scene_has(scene, options[kind])) {
            forget(cache, kind);
            continue;
        }
        SPIM_TRY(read_marks(&self, kind, cache, progress, err));
        SPIM_TRY(choose_shades(&self, kind, err));
    }
    SPIM_TRY(share_range(&self, err));
    for (spim_mark_kind kind = 0; kind < SPIM_MARK_KINDS; kind++) {
        spim_annotation *own = &all->of[kind];
        if (!own->marks) continue;
        place(&self, own);
        warn_of_place(&self, kind);
        choose_times(&self, kind);
        choose_sizes(&self, kind);
        all->item_count += own->marks->count + own->marks->link_count;
    }
    add_crop(&self);
    return SPIM_OK;
}

void spim_annotations_clear(spim_annotations *all)
{
    for (int kind = 0; kind < SPIM_MARK_KINDS; kind++) {
        spim_marks_release(all->of[kind].marks);
        all->of[kind].marks = NULL;
    }
    all->item_count = all->crop_count = 0;
}

void spim_marks_cache_clear(spim_marks_cache *cache)
{
    for (spim_mark_kind kind = 0; kind < SPIM_MARK_KINDS; kind++) forget(cache, kind);
}
