/* The worker's use of the renderer: drafts that keep pace with the hand, full pictures, picks and
 * histograms. */
#ifndef VIEWER_WORKER_STUDIO_H
#define VIEWER_WORKER_STUDIO_H

#include "geometry.h"

enum { PANE_3D, PANE_XY, PANE_XZ, PANE_ZY, PANE_COUNT };

typedef struct {
    spim_frame *frame; /* NULL after a failure */
    spim_error error;
    uint64_t ticket; /* the hash of the scene that was asked for */
    bool draft;      /* it has fewer rays than it should */
    bool final;      /* no better one will come */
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
    uint64_t voxels;                   /* the voxels_hash of the last picture */
    double draft_scale, draft_seconds; /* of the pane's sides, and what that should take */
} studio;

/* After the renderer has served other scenes; and with closing its files. */
void studio_forget(studio *s);
void studio_reset(studio *s);

change studio_change(const studio *s, const spim_scene *scene);
/* Whether the full picture would take longer than that; and a draft that should not. */
bool studio_wants_draft(const studio *s, const spim_scene *scene, double seconds);
picture studio_draft(studio *s, const spim_scene *scene, double seconds);
picture studio_render(studio *s, int pane, const spim_scene *scene);
/* `place` runs from 0 to 1, across and down. */
spim_status studio_pick(studio *s, int pane, const spim_scene *scene, const double place[2],
                        spim_pick *pick);
/* The voxel of each of `count` shown channels at a point. */
spim_status studio_pick_all(studio *s, const spim_scene *scene, const double point[3], int count,
                            spim_pick *picks);
/* Of h->channel, whose range a frame has told. */
spim_status studio_count(studio *s, const spim_scene *scene, const spim_frame_channel_info *channel,
                         histogram *h);

#endif
