/* A file's series, one by one or as the tiles of one specimen. */
#include "session/camera.h"

int series_shown(const session *s)
{
    const double number = option_number(spim_frame_scene(s->facts.frame), "series");
    return spim_frame_geometry(s->facts.frame)->shows_all_series ? -1 : (int)fmax(number, 0);
}

/* A crop and a centre count in the voxels and the world that go. */
void series_show(session *s, int series)
{
    if (series == series_shown(s) ||
        !session_set(s, "series", series < 0 ? "all" : phrase_of("%d", series).text))
        return;
    if (series < 0 || series_shown(s) < 0) {
        session_set(s, "crop", NULL);
        camera_refit(s);
        s->cursor_is_set = false;
    }
    if (series < 0) return;
    session_set(s, "tile-outlines", NULL);
    session_set(s, "tile-colors", NULL);
}

static int64_t tile_count(const session *s)
{
    int64_t inputs = 0;
    while (spim_scene_input(s->doc.scene, (int)inputs)) inputs++;
    const int64_t series = spim_frame_geometry(s->facts.frame)->series_count;
    return series > 1 ? series : inputs;
}

/* Its reader composes the tiles of a scene. */
static bool is_czi(const session *s)
{
    const char *ending = strrchr(spim_scene_input(s->doc.scene, 0), '.');
    return ending && strcasecmp(ending, ".czi") == 0;
}

bool tiles_may_be_stitched(const session *s)
{
    return tile_count(s) > 1 || is_czi(s);
}

static bool tiles_are_loose(const session *s)
{
    return spim_frame_geometry(s->facts.frame)->series_count <= 1 && !is_czi(s);
}

static const spim_stitch_params *params_of(task *t)
{
    spim_stitch_params *params = t->data;
    params->progress = t->progress;
    params->progress_user = t->progress_user;
    return params;
}

static spim_status stitch(task *t, spim_error *err)
{
    spim_stitching *result;
    if (spim_stitch(t->ctx, t->scene, params_of(t), &result, err)) return err->status;
    const spim_status status = spim_stitching_apply(result, t->scene, err);
    spim_stitching_destroy(result);
    return status;
}

static spim_status stitch_to_list(task *t, spim_error *err)
{
    char *stem = t->path;
    t->path = output_free_name(stem, (int)strlen(stem), ".txt");
    free(stem);
    return spim_stitch_to_files(t->ctx, t->scene, params_of(t),
                                SPIM_STITCH_OUTPUTS(.result = t->path), NULL, err);
}

/* What was set for the files as channels, or by their old places, goes. */
static void open_list(session *s, task *t)
{
    if (!session_knows_data(s) || inputs_hash(t->scene) != inputs_hash(s->doc.scene)) return;
    document doc = document_copy(&s->doc);
    json_object_clear(doc.extras);
    const spim_option *option;
    for (int i = 0; (option = spim_option_at(i)); i++)
        if (option->per_channel || is_among(option->group, WORDS("Camera", "Cuts")) ||
            is_among(option->name, WORDS("channels", "series", "translate", "placement")))
            spim_scene_set(doc.scene, option->name, NULL, NULL);
    spim_scene_clear_inputs(doc.scene);
    spim_scene_add_path(doc.scene, t->path, NULL);
    session_begin(s, doc);
}

/* The user may have gone on to edit the rest. */
static void take_places(session *s, task *t)
{
    const spim_stitch_params *params = t->data;
    if (!session_knows_data(s) || inputs_hash(t->scene) != inputs_hash(s->doc.scene)) return;
    session_checkpoint(s);
    for (const char *const *name =
             WORDS("placement", "dataset", "series", "translate", "tile-shifts");
         *name; name++)
        option_copy(t->scene, s->doc.scene, *name);
    if (params->grid[0]) camera_refit(s);
    s->edited = true;
}

void tiles_stitch(session *s)
{
    spim_stitch_params *params = must(calloc(1, sizeof *params));
    params->struct_size = sizeof *params;
    if (s->stitching.columns >= 1) {
        const int64_t count = tile_count(s);
        params->grid[0] = (int64_t)fmin(s->stitching.columns, (double)count);
        params->grid[1] = howmany(count, params->grid[0]);
        params->overlap[0] = params->overlap[1] = s->stitching.overlap / 100;
        params->snake = s->stitching.snakes;
    }
    spim_scene *scene = scene_copy(s->doc.scene);
    if (!tiles_are_loose(s)) {
        worker_add_task(s->exporter, NULL,
                        (task){stitch, scene, .finish = take_places, .data = params});
        return;
    }
    spim_scene_set(scene, "channels", NULL, NULL); /* they count across the files */
    worker_add_task(s->exporter, "stitched",
                    (task){stitch_to_list, scene, .finish = open_list, .data = params});
}
