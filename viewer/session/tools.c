#include "session/tools.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

static const double reach_pixels = 10;
static const double planes_shown = 2.5; /* on either side of a slice */

static json_t *points_of(const session *s)
{
    return json_object_get(s->doc.extras, "points");
}

int points_count(const session *s)
{
    return (int)json_array_size(points_of(s));
}

/* Returns its time point. */
static int read_point(const session *s, int point, world_point *out)
{
    const json_t *parts = json_array_get(points_of(s), (size_t)point);
    double voxel[3];
    bool has_same_voxels = true;
    for (size_t axis = 0; axis < 3; axis++) {
        out->at[axis] = json_number_value(json_array_get(json_array_get(parts, 1), axis));
        voxel[axis] = json_number_value(json_array_get(json_array_get(parts, 2), axis));
        has_same_voxels &= json_integer_value(json_array_get(json_array_get(parts, 3), axis)) ==
                           s->facts.shape[axis];
    }
    if (has_same_voxels) *out = facts_point(&s->facts, voxel);
    return (int)json_integer_value(json_array_get(parts, 0));
}

bool points_place(const session *s, int point, int index, pane_place *place)
{
    world_point at;
    if (read_point(s, point, &at) != spim_frame_geometry(s->facts.frame)->time) return false;
    const int slice = index == PANE_3D ? slice_filling(s) : index, along = slice_axis(slice);
    if (slice &&
        fabs(at.at[along] - slice_cursor(s).at[along]) > planes_shown * s->facts.voxel_size[along])
        return false;
    return pane_project(&s->panes[index], at, place);
}

void points_clear(session *s)
{
    json_array_clear(points_of(s));
}

/* A second click on one voxel adds no second point. */
static void add_point(session *s, world_point point, int time)
{
    for (int i = 0; i < points_count(s); i++) {
        world_point other;
        bool is_same = read_point(s, i, &other) == time;
        for (int axis = 0; axis < 3; axis++)
            is_same &= fabs(other.at[axis] - point.at[axis]) < s->facts.voxel_size[axis] / 2;
        if (is_same) return;
    }
    double voxel[3];
    facts_voxel(&s->facts, point, voxel);
    const int64_t *shape = s->facts.shape;
    json_array_append_new(document_list(&s->doc, "points"),
                          json_pack("[i[fff][fff][III]]", time, point.at[0], point.at[1],
                                    point.at[2], voxel[0], voxel[1], voxel[2], (json_int_t)shape[0],
                                    (json_int_t)shape[1], (json_int_t)shape[2]));
    s->edited = true;
}

static void remove_point(session *s, int index, pane_place place)
{
    int nearest = -1;
    double least = reach_pixels;
    for (int i = 0; i < points_count(s); i++) {
        pane_place own;
        if (!points_place(s, i, index, &own)) continue;
        const double distance = pane_distance(s->panes[index].size, own, place);
        if (distance <= least) nearest = i;
        least = fmin(least, distance);
    }
    s->edited |= nearest >= 0 && !json_array_remove(points_of(s), (size_t)nearest);
}

/* A click, on its way to a place in the world. */
typedef struct {
    pointer_tool tool;
    int time, pixel[2];
    world_point point;
} click;

static void take_click(session *s, const click *c)
{
    if (c->tool == TOOL_POINTS) add_point(s, c->point, c->time);
    if (c->tool != TOOL_RULER || s->tool != TOOL_RULER) return;
    s->ruler.count %= 2;
    s->ruler.ends[s->ruler.count++] = c->point;
}

static spim_status find_depth(task *t, spim_error *err)
{
    click *c = t->data;
    spim_pick pick = {.struct_size = sizeof pick};
    const spim_render_params *params =
        SPIM_RENDER_PARAMS(.progress = t->progress, .progress_user = t->progress_user,
                           .flags = SPIM_RENDER_PROGRESSIVE);
    if (spim_renderer_pick(t->renderer, t->scene, params, c->pixel[0], c->pixel[1], &pick, err))
        return err->status;
    if (pick.found) c->point = point_of(pick.point);
    return SPIM_OK;
}

static void finish_click(session *s, task *t)
{
    if (session_knows_data(s) && inputs_hash(t->scene) == s->facts.inputs_key)
        take_click(s, t->data);
}

/* Noise below the window has a brightest voxel too, at any depth. */
static bool shows_something(const pane *p, pane_place place)
{
    const spim_frame_info *info = spim_frame_describe(p->shown.frame);
    const size_t u = (size_t)fmin(fmax(place.across * info->width, 0), info->width - 1),
                 v = (size_t)fmin(fmax(place.down * info->height, 0), info->height - 1);
    const uint8_t *pixel =
        (const uint8_t *)spim_frame_pixels(p->shown.frame) + 4 * (v * (size_t)info->width + u);
    return pixel[3] && (pixel[0] | pixel[1] | pixel[2]);
}

/* As a task, it keeps its camera and its turn however soon the user goes on. */
void tool_click(session *s, int index, pane_place place, bool primary)
{
    const pane *p = &s->panes[index];
    if (s->tool == TOOL_POINTS && !primary) remove_point(s, index, place);
    if (!s->tool || !primary) return;
    const click c = {s->tool,
                     (int)spim_frame_geometry(s->facts.frame)->time,
                     {(int)(place.across * p->size[0]), (int)(place.down * p->size[1])},
                     pane_unproject(p, place)};
    if (index != PANE_3D || slice_filling(s) || s->facts.shape[2] == 1) {
        take_click(s, &c);
        return;
    }
    task t = {shows_something(p, place) ? find_depth : NULL, panes_scene(s, p->size),
              .finish = finish_click, .data = memcpy(must(malloc(sizeof c)), &c, sizeof c)};
    worker_add_task(s->worker, NULL, t);
}

phrase ruler_length(const session *s)
{
    if (s->ruler.count < 2) return (phrase){0};
    const double length = bounds_diagonal((bounds){s->ruler.ends[0], s->ruler.ends[1]});
    return phrase_of("%s %s", facts_length(&s->facts, 0, length).text, session_unit(s));
}

phrase ruler_report(const session *s)
{
    phrase line = ruler_length(s);
    const bounds span = {s->ruler.ends[0], s->ruler.ends[1]};
    for (int axis = 0; axis < 3 && line.text[0]; axis++)
        line = phrase_of("%s  Δ%c %s", line.text, 'x' + axis,
                         facts_length(&s->facts, axis, fabs(bounds_side(span, axis))).text);
    return line;
}

static bool is_on_show(const session *s, const struct stat *file)
{
    for (const char *const *option = annotation_options; *option; option++) {
        const char *path = spim_scene_word(s->doc.scene, *option, 0);
        struct stat own;
        if (path && !stat(path, &own) && own.st_dev == file->st_dev && own.st_ino == file->st_ino)
            return true;
    }
    return false;
}

/* Why the file may not be replaced, or NULL. */
static const char *objection_to(const session *s, const char *path)
{
    struct stat file;
    if (stat(path, &file)) return NULL;
    const char *kind = S_ISREG(file.st_mode) ? spim_annotation_option(path) : NULL;
    if (!kind || strcmp(kind, "points") != 0) return "it holds something else; name another";
    return is_on_show(s, &file) ? "its points are on show, and would be lost; name another" : NULL;
}

static bool write_points(const session *s, FILE *file)
{
    const bool has_times = s->facts.times > 1;
    (void)fprintf(file, "%s%s\n", s->facts.calibrated ? "x_um,y_um,z_um" : "x,y,z",
                  has_times ? ",t" : "");
    for (int i = 0; i < points_count(s); i++) {
        world_point point;
        const int time = read_point(s, i, &point);
        for (int axis = 0; axis < 3; axis++)
            point.at[axis] = round_within(point.at[axis], s->facts.voxel_size[axis] / 500);
        (void)fprintf(file, "%.12g,%.12g,%.12g%s\n", point.at[0], point.at[1], point.at[2],
                      has_times ? phrase_of(",%d", time).text : "");
    }
    const bool is_whole = !ferror(file);
    return !fclose(file) && is_whole;
}

void points_save(session *s, const char *path)
{
    const char *problem = objection_to(s, path);
    char *unfinished = output_free_name(path, (int)strlen(path), ".part");
    FILE *file = problem ? NULL : fopen(unfinished, "wxe");
    if (!problem && !(file && write_points(s, file) && !rename(unfinished, path))) {
        problem = strerror(errno);
        if (file) unlink(unfinished);
    }
    free(unfinished);
    if (problem)
        messages_add(&s->messages, MESSAGE_ERROR,
                     phrase_of("cannot save the points as '%s': %s", path, problem).text);
    else
        session_note(s, phrase_of("Saved %s", path).text);
}
