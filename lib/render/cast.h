/* Casting one channel's rays through one volume, and turning films into colour. */
#ifndef SPIM_RENDER_CAST_H
#define SPIM_RENDER_CAST_H

#include "figure/marking.h"
#include "render/film.h"
#include "render/plan.h"
#include "render/rays.h"
#include "volume/light.h"
#include "volume/selection.h"

enum { SPIM_HIDING_PLANES = 6 };

/* Where the channels that are cast so far hide the others. Starts zeroed. */
typedef struct {
    spim_body next; /* those before it are in */
    /* For each body, the depth at which each pixel's rays end, or NaN, and a hash of what decided
     * that. Without a plane, it has that of the body before. */
    float *stops[SPIM_BODY_COUNT];
    uint64_t keys[SPIM_BODY_COUNT];
    int openers[SPIM_BODY_COUNT]; /* the first channel in each plane */
    float *depths;                /* room for a later channel's */
    spim_veil veil;               /* for annotations; its wall is among the stops */
    spim_device *device;
    spim_host_block blocks[SPIM_HIDING_PLANES]; /* that all those planes lie in */
    int block_count;
} spim_hiding;

/* A description on its way to pixels. All but `hiding` is borrowed. */
typedef struct {
    const spim_render_desc *desc;
    const spim_instance *instances; /* the description's, or a level of detail of them */
    double (*windows)[2];           /* for each channel, as are the films */
    spim_film *films;
    const spim_supply *supply;
    spim_hiding hiding;
} spim_view;

/* What rays are cast with. */
typedef struct {
    spim_device *device;
    spim_framebuffer *framebuffer;
    uint64_t allowance; /* the framebuffer's */
    spim_render_params params;
    spim_logger *logger;
    spim_light *light; /* that of the last lit view */
    spim_stopwatch watch;
} spim_caster;

/* Brings a film in the framebuffer up to date for a tile, for the parts up to `last_part`, and sets
 * *is_new if that took rays. Values up to `threshold` may come out as NaN. */
spim_status spim_cast_tile(spim_caster *caster, const spim_view *view, int channel, int64_t tile,
                           int last_part, float threshold, spim_progress progress, bool *is_new,
                           spim_error *err);
/* Fills `patch`, which is at most a tile large, with a brick's share of a merged film. There is a
 * volume for each of the channel's mates. */
spim_status spim_cast_brick(spim_caster *caster, const spim_view *view, const spim_brick *brick,
                            spim_volume *const *volumes, const spim_host_layers *patch,
                            spim_progress progress, spim_error *err);

/* hiding.c */

/* Makes room for one of the planes of the view's hiding, unless there is some. */
spim_status spim_hiding_reserve(spim_view *view, spim_device *device, float **plane,
                                spim_error *err);
/* Adds a tile of a film that hides others, from the framebuffer. */
spim_status spim_hiding_add(spim_caster *caster, spim_view *view, int channel, int64_t tile,
                            spim_error *err);
void spim_hiding_clear(spim_hiding *hiding);
/* NULL and 0 for a channel that nothing hides. */
const float *spim_stops_of(const spim_view *view, int channel);
uint64_t spim_stops_key(const spim_view *view, int channel);
/* Has a rectangle of those in the framebuffer, and tells the rays' job. */
spim_status spim_stops_upload(spim_caster *caster, const spim_view *view, int channel,
                              spim_rect rect, spim_rays *rays, spim_error *err);

/* composite.c */

/* A maximum up to this value looks like no hit at all, so rays need not find it. With `by_gamma`,
 * that includes what only the present gamma rounds to black. */
float spim_skip_threshold(const spim_view *view, int channel, bool by_gamma);
/* Fills in a film's occlusion plane, if it has one. */
spim_status spim_occlude(spim_caster *caster, const spim_view *view, int channel, int64_t tile,
                         spim_error *err);
/* Turns the films of a tile into its pixels, in the framebuffer. */
spim_status spim_composite(spim_caster *caster, const spim_view *view, int64_t tile,
                           spim_error *err);

/* lit.c */

/* A hash of what decides the film of channels that share a ray, beside the rays. */
uint64_t spim_lit_key(const spim_caster *caster, const spim_view *view, int channel);
/* Has their transfer functions and their light in the framebuffer, and fills in the job. */
spim_status spim_lit_prepare(spim_caster *caster, const spim_view *view,
                             const spim_voxel_space *space, lit_job *job, spim_error *err);

#endif
