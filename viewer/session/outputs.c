/* The files that the viewer writes. */
#include <sys/stat.h>

#include "session/session.h"

spim_scene *output_scene(const session *s, int scale)
{
    const pane *p = &s->panes[PANE_3D];
    spim_scene *scene = panes_scene(s, p->size);
    for (int i = 0; spim_option_at(i); i++)
        if (panes_leave_out(spim_option_at(i)))
            option_copy(s->doc.scene, scene, spim_option_at(i)->name);
    spim_scene_set_numbers(scene, "size", (double[]){scale * p->size[0], scale * p->size[1]}, 2,
                           NULL);
    spim_scene_set(scene, "margins", NULL, NULL); /* they were for another size */
    /* Panels share the picture, so the library fits each of them. */
    if (strcmp(spim_scene_word(scene, "panels", 0), "none") != 0)
        spim_scene_set(scene, "pixel-size", NULL, NULL);
    option_scale(scene, "pixel-size", 1.0 / scale);
    option_scale(scene, "font-size", scale);
    return scene;
}

char *output_free_name(const char *stem, int length, const char *ending)
{
    for (int number = 1;; number++) {
        char *name;
        struct stat found;
        if (asprintf(&name, "%.*s%s%s", length, stem,
                     number > 1 ? phrase_of("-%d", number).text : "", ending) < 0)
            name = NULL;
        if (lstat(must(name), &found) != 0) return name;
        free(name);
    }
}

static bool shows_every_voxel(const session *s)
{
    const spim_frame_info *info = spim_frame_describe(s->facts.frame);
    return session_knows_data(s) && info->loaded >= 1 && !info->level && !info->skips_voxels &&
           info->reduction[0] * info->reduction[1] * info->reduction[2] == 1;
}

/* Beside the view, a scene has only the memory that is left, so it streams what does not fit that.
 * A volume over budget needs all of the memory, and so the view's own renderer. */
static worker *worker_for_long_work(const session *s, spim_scene *scene)
{
    if (!shows_every_voxel(s)) return s->worker;
    spim_scene_set(scene, "exact", "true", NULL);
    return s->exporter;
}

/* The view's renderer has the voxels already, and a picture of its own size takes it one frame. */
worker *output_picture_worker(const session *s, spim_scene *scene)
{
    const bool is_larger = option_number(scene, "size") * option_number(scene, "supersample") >
                           s->panes[PANE_3D].size[0];
    return is_larger ? worker_for_long_work(s, scene) : s->worker;
}

/* The name is chosen only now, since an earlier screenshot may still have been on its way. */
static spim_status save_picture(task *t, spim_error *err)
{
    char *stem = t->path;
    pthread_mutex_lock(t->user);
    t->path = output_free_name(stem, (int)strlen(stem), ".png");
    const spim_status status =
        spim_render_to_files(t->renderer, t->scene,
                             SPIM_OUTPUTS(.picture = t->path, .progress = t->progress,
                                          .progress_user = t->progress_user),
                             err);
    pthread_mutex_unlock(t->user);
    free(stem);
    return status;
}

bool output_scale_fits(const session *s, int scale)
{
    const int *size = s->panes[PANE_3D].size;
    spim_scene *trial;
    bool fits = !spim_scene_create(&trial, NULL) &&
                !spim_scene_set_numbers(trial, "size", (double[]){scale * size[0], scale * size[1]},
                                        2, NULL);
    spim_scene_destroy(trial);
    return fits;
}

void output_screenshot(session *s)
{
    while (s->screenshot_scale > 1 && !output_scale_fits(s, s->screenshot_scale))
        s->screenshot_scale /= 2;
    spim_scene *scene = output_scene(s, s->screenshot_scale);
    worker_add_task(output_picture_worker(s, scene), session_stem(s).text,
                    (task){save_picture, scene, .outlasts_quit = true, .user = &s->saving});
}

static spim_status save_filtered(task *t, spim_error *err)
{
    return spim_filter_to_files(
        t->ctx, t->scene,
        SPIM_FILTER_OUTPUTS(.result = t->is_table ? NULL : t->path,
                            .measurements = t->is_table ? t->path : NULL, .progress = t->progress,
                            .progress_user = t->progress_user, .overwrite = t->overwrite),
        err);
}

void output_volume(session *s, const char *path)
{
    worker_add_task(s->exporter, path,
                    (task){save_filtered, scene_copy(s->doc.scene), .overwrite = s->may_replace});
}

void output_measurements(session *s, const char *path)
{
    worker_add_task(s->exporter, path,
                    (task){save_filtered, scene_copy(s->doc.scene), .is_table = true});
}

static spim_status save_movie(task *t, spim_error *err)
{
    t->movie.output = t->path;
    t->movie.keyframes = t->keys;
    t->movie.progress = t->progress;
    t->movie.progress_user = t->progress_user;
    return spim_render_movie(t->renderer, t->scene, &t->movie, err);
}

void output_movie(session *s, const char *path, spim_scene *scene, spim_movie_params params,
                  spim_keyframes *keys)
{
    worker_add_task(worker_for_long_work(s, scene), path,
                    (task){save_movie, scene, .movie = params, .keys = keys});
}
