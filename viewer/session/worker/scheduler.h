/* Fits the renderer's work to the time there is: drafts that keep pace with the hand, full
 * pictures, picks and histograms. It runs on the worker's thread. */
#ifndef VIEWER_SESSION_WORKER_SCHEDULER_H
#define VIEWER_SESSION_WORKER_SCHEDULER_H

#include <math.h>
#include <spimray.h>
#include <string.h>

#include "session/clock.h"

enum { PANE_3D, PANE_XY, PANE_XZ, PANE_ZY, PANE_COUNT };

/* In shares of a pane's sides, from its top left corner. */
typedef struct {
    double across, down;
} pane_place;

/* In pixels of a pane of that size. */
static inline double pane_distance(const int size[2], pane_place a, pane_place b)
{
    return hypot((a.across - b.across) * size[0], (a.down - b.down) * size[1]);
}

typedef struct {
    spim_frame *frame; /* NULL after a failure */
    spim_error error;
    uint64_t key; /* the hash of the scene that was asked for */
    bool draft;   /* it has fewer rays than it should */
    bool final;   /* no better one will come */
    double ms;
} picture;

enum { MOST_BINS = 2048, MOST_PICKED = 4 };

typedef struct {
    int channel, bins;     /* no bins: there is none */
    uint64_t key, dataset; /* of the voxels that were counted */
    double low, high;
    uint64_t counts[MOST_BINS];
} histogram;

/* How much of the last full picture of the 3D view a new scene can use again. */
typedef enum { CHANGE_COLORS, CHANGE_WINDOW, CHANGE_RAYS, CHANGE_KINDS } change;

typedef struct {
    spim_renderer *renderer;
    spim_progress_fn progress;
    void *progress_user;
    bool stops_loading;                /* in the background */
    double casting_since;              /* the callback sets it; 0 while loading */
    uint64_t cast[CHANGE_RAYS];        /* what the renderer's rays are good for */
    double seconds[CHANGE_KINDS];      /* that a full picture took */
    uint64_t voxels;                   /* the hash of the last picture's voxels */
    double draft_scale, draft_seconds; /* of the pane's sides, and what that should take */
} scheduler;

/* After the renderer has served other scenes; and with closing its files. */
void scheduler_forget(scheduler *s);
void scheduler_reset(scheduler *s);

change scheduler_change(const scheduler *s, const spim_scene *scene);
/* Whether the full picture would take longer than that; and a draft that should not. */
bool scheduler_wants_draft(const scheduler *s, const spim_scene *scene, double seconds);
picture scheduler_draft(scheduler *s, const spim_scene *scene, double seconds);
picture scheduler_render(scheduler *s, int pane, const spim_scene *scene);
spim_status scheduler_pick(scheduler *s, int pane, const spim_scene *scene, pane_place place,
                           spim_pick *pick);
/* The voxel of each of `count` shown channels at a point. */
spim_status scheduler_pick_all(scheduler *s, const spim_scene *scene, const double point[3],
                               int count, spim_pick *picks);
/* Of h->channel, whose range a frame has told. */
spim_status scheduler_count(scheduler *s, const spim_scene *scene,
                            const spim_frame_channel_info *channel, histogram *h);

#endif
