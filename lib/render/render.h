/* The making of frames, which render.c shows from scene to pixels. */
#ifndef SPIM_RENDER_RENDER_H
#define SPIM_RENDER_RENDER_H

#include "render/frame.h"
#include "render/merge.h"
#include "render/renderer.h"

/* Borrows a scene in which nothing is automatic any more: its windows, size and resolution. */
typedef spim_status (*spim_settled_fn)(void *user, size_t index, const spim_scene *settled,
                                       spim_error *err);

/* Scenes to render, in order. It has one of the two callbacks. */
typedef struct {
    const spim_scene *const *scenes;
    size_t count;
    spim_render_params params; /* as spim_render_params_read leaves them */
    spim_frame_fn take_frame;
    spim_settled_fn take_settled; /* no frame is made, and only rays that a window needs are cast */
    /* If set, it changes each description, as a pick narrows the camera to one pixel. That is then
     * rendered without panels and overlays, and by this rank alone. */
    void (*adjust_desc)(void *user, spim_render_desc *desc);
    void *user;
} spim_task;

spim_status spim_task_run(spim_renderer *renderer, const spim_task *task, spim_error *err);

/* A task with `take_settled`. `params` are as for spim_render. */
spim_status spim_render_settle(spim_renderer *renderer, const spim_scene *const *scenes,
                               size_t count, const spim_render_params *params, spim_settled_fn take,
                               void *user, spim_error *err);

/* One panel of a picture, while it is part of a run. */
typedef struct {
    spim_picture *picture;
    const spim_panel *panel;
    spim_view view;
    spim_films own_films; /* in a run of several; one alone has the viewport's, which stay */
    spim_merger merger;
    bool is_in_pass;
} spim_run_view;

static inline bool spim_is_main(const spim_run_view *each)
{
    return each->panel == each->picture->figure.panels;
}

/* Views that follow each other and are made from the same voxels, which are read once for all. */
typedef struct {
    spim_renderer *renderer;
    spim_plan plan;
    spim_supply supply;
    spim_caster caster; /* the device, framebuffer and parameters that rays are cast with */
    spim_run_view *views;
    int64_t view_count, capacity;
    bool has_company;  /* the task has other views too, so none keeps its films for a later frame */
    bool only_settles; /* as by `take_settled` */
    bool is_delivering;
    uint64_t voxel_bytes,
        film_bytes; /* of device memory; if that is refused, the retry gets less */
} spim_run;

/* These are the steps that the members of a team take too. A run starts zeroed, but for the
 * renderer. */
spim_status spim_run_add(spim_run *run, spim_picture *picture, int panel, spim_error *err);
spim_status spim_run_prepare(spim_run *run, spim_error *err);
/* This rank's share of a pass, for the views that are in it. */
spim_status spim_run_pass(spim_run *run, spim_pass *pass, spim_progress progress, spim_error *err);
void spim_run_clear(spim_run *run);

/* survey.c: what windows and shadows need to know of the voxels, before any ray is cast. */

/* Whether a pass must gather the statistics of a channel's mates, or their lattices too. */
bool spim_lacks_statistics(const spim_run *run, int channel);
bool spim_lacks_lattices(const spim_run *run, int channel);
/* These begin and end any pass over voxels that stream. */
spim_status spim_survey_open(spim_run *run, const spim_pass *pass, spim_error *err);
void spim_survey_close(spim_run *run, const spim_pass *pass);
/* Adds to a channel's lattice what a volume holds of it. */
spim_status spim_survey_volume(spim_run *run, int channel, const spim_volume *volume,
                               spim_error *err);
/* Takes the lattices that are needed of resident voxels. */
spim_status spim_survey_resident(spim_run *run, spim_error *err);

/* team.c: as spim_run_pass, on the context that leads a team. */
spim_status spim_team_pass(spim_run *run, spim_pass *pass, spim_progress progress, spim_error *err);

#endif
