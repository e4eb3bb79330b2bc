/* A render description: a scene applied to its open sources. It says which voxels are shown, where
 * in the world, and how, and does not change once rendering begins. */
#ifndef SPIM_SCENE_DESC_H
#define SPIM_SCENE_DESC_H

#include "scene/camera.h"
#include "scene/lighting.h"
#include "scene/look.h"
#include "scene/mode.h"

/* Voxels at a place in the world: one channel of one series at one time. */
typedef struct {
    spim_source *source; /* held */
    uint64_t version;    /* of the source, when the instance was made */
    spim_region region;  /* its box is the crop, and may be empty */
    spim_affine world_from_voxel;
    spim_vec voxel_steps; /* a voxel's sides, in voxels of the full resolution */
    spim_vec coarseness;  /* the same, in those of the description's finest instance */
    int channel;          /* of the description */
    bool is_skewed;
} spim_instance;

typedef struct {
    spim_affine world_from_voxel;
    spim_bounds box;   /* in its voxels */
    spim_bounds reach; /* in the world, and a voxel wider, so that it meets those that abut */
    int hue;
} spim_mosaic_tile;

enum { SPIM_MAX_MATES = 16 };

typedef struct {
    int64_t number;   /* counted across all inputs; -1 for the option `labels` */
    int first, count; /* its instances */
    /* The channels that are cast with it, itself first. Of those that share a ray, the first
     * *leads* and has the film. The others have no mates, and each has one instance on the same
     * grid. */
    int mates[SPIM_MAX_MATES], mate_count;
    int lead;
    /* Itself, or the channel that it is drawn for: as its labels, or as some of its tiles. Those
     * repeat the owner's voxels and window. */
    int owner;
    bool repeats_owner;
    const spim_mode_row *mode;
    spim_keep keep;
    const char *occlusion; /* the kernel that fills in its film's occlusion plane; or NULL */
    bool is_labels, is_outlined, nearest;
    double offset; /* subtracted from the voxels, and so from `window` and `iso` */
    spim_atom window[2];
    double saved_window[2]; /* its file's, with the offset; empty unless that may be used */
    int color_image; /* above 0, and shared, if its window is to be that of a red, green and blue */
    spim_color color;
    double gamma;
    double iso;     /* NaN: the middle of the window */
    double density; /* K of a mode that absorbs */
    spim_opacity_curve curve;
} spim_channel_desc;

typedef struct {
    spim_world world;
    spim_camera camera;
    /* A frame has the first `data_count`. That of the option `labels` may follow, and then those
     * that have another owner. */
    spim_channel_desc *channels;
    int channel_count, data_count;
    int only_channel; /* the one that is painted; -1 for all */
    spim_instance *instances;
    int instance_count;
    spim_mosaic_tile *tiles; /* by series; none unless an option tells them apart */
    int tile_count;
    spim_source **inputs; /* held; those of the first series, whether shown or not */
    int input_count;
    const spim_source *lead; /* among them; see spim_clock_lead */
    int64_t time_count;

    spim_look look;
    spim_lighting lighting;
    int bits, smooth;
    bool dense_rays, has_annotations;
    bool sees_through;    /* no channel hides another */
    double label_opacity; /* NaN: by what lies under them */
    double slab;          /* infinite without one */
    int64_t reduce[3];
    bool has_reduce, has_level, exact;
    bool hides_inactive;   /* channels, as their files ask */
    bool reduces_alike;    /* all instances by the same factors, however coarse they are */
    bool reduce_is_stored; /* it came with a scene, and may have been another device's need */
} spim_render_desc;

/* The description needs clearing after a failure too. */
spim_status spim_desc_build(const spim_scene *scene, const spim_sources *sources,
                            spim_logger *logger, spim_render_desc *desc, spim_error *err);
/* The same, with the channels and tiles that only a picture has. */
spim_status spim_desc_build_picture(const spim_scene *scene, const spim_sources *sources,
                                    spim_logger *logger, spim_render_desc *desc, spim_error *err);
/* The first appends a channel like its owner, without instances; the second gives that a copy of an
 * instance. They move the channels and the instances. */
spim_status spim_desc_add_channel(spim_render_desc *desc, int owner, spim_channel_desc **out,
                                  spim_error *err);
spim_status spim_desc_add_instance(spim_render_desc *desc, int model, spim_error *err);
/* Sets the instances' coarseness, and gives the finest sides among them. */
spim_vec spim_desc_compare_voxels(spim_render_desc *desc);
void spim_desc_clear(spim_render_desc *desc);

/* A source for each set of files that it reads: the inputs, then the labels. NULL past the last. */
const spim_source *spim_desc_source(const spim_render_desc *desc, int index);

/* One channel of the first series, whether it is shown or not. Its source is borrowed. */
spim_status spim_instance_find(const spim_scene *scene, const spim_sources *sources, int64_t number,
                               spim_instance *instance, spim_error *err);

static inline bool spim_window_is_given(const spim_channel_desc *channel)
{
    return channel->window[0].kind == SPIM_ATOM_NUMBER &&
           channel->window[1].kind == SPIM_ATOM_NUMBER;
}

static inline bool spim_window_is_automatic(const spim_channel_desc *channel)
{
    return channel->window[0].kind == SPIM_ATOM_OPEN && channel->window[1].kind == SPIM_ATOM_OPEN;
}

/* Whether its window is to be set by the level that outlines the specimen. */
static inline bool spim_window_outlines(const spim_channel_desc *channel)
{
    if (channel->mode->shares_ray)
        return channel->window[0].kind == SPIM_ATOM_OPEN ||
               channel->window[1].kind == SPIM_ATOM_OPEN;
    return channel->mode->shows == SPIM_SHOWS_SURFACE && isnan(channel->iso) &&
           spim_window_is_automatic(channel);
}

static inline bool spim_casts_shadows(const spim_render_desc *desc, int channel)
{
    return desc->channels[channel].mode->shares_ray && !desc->lighting.is_flat;
}

/* How many instances are cast for a channel's film, and the `index`-th of them. */
static inline int spim_cast_count(const spim_channel_desc *channel)
{
    return channel->count * channel->mate_count;
}

static inline int spim_cast_instance(const spim_render_desc *desc, const spim_channel_desc *channel,
                                     int index)
{
    return desc->channels[channel->mates[index / channel->count]].first + index % channel->count;
}

/* Mates must keep one grid, which the previews of different sources would not. */
static inline bool spim_mates_differ_in_source(const spim_render_desc *desc)
{
    for (int c = 0; c < desc->channel_count; c++) {
        const spim_channel_desc *own = &desc->channels[c];
        if (desc->instances[own->first].source !=
            desc->instances[desc->channels[own->lead].first].source)
            return true;
    }
    return false;
}

/* The radius over which a lit volume's gradient is taken, in its finest voxels. */
static inline double spim_stencil_radius(const spim_render_desc *desc)
{
    return fmax(desc->smooth, 1.25);
}

static inline double spim_iso_level(const spim_channel_desc *channel, const double window[2])
{
    return isnan(channel->iso) ? (window[0] + window[1]) / 2 : channel->iso;
}

static inline bool spim_channel_is_painted(const spim_render_desc *desc, int channel)
{
    return !desc->channels[channel].color.hidden &&
           (desc->only_channel < 0 || desc->only_channel == desc->channels[channel].owner);
}

/* The order in which channels are cast. Each hides what the later ones have behind it. */
typedef enum { SPIM_SOLID, SPIM_CLOUDY, SPIM_CLEAR, SPIM_BODY_COUNT } spim_body;

spim_body spim_body_of(const spim_render_desc *desc, int channel);
/* Whether a channel has a body before `body`, and a film that shows it. */
bool spim_hides_from(const spim_render_desc *desc, int channel, spim_body body);
/* Whether its rays end at other channels, and whether those of any channel do. */
bool spim_is_hidden(const spim_render_desc *desc, int channel);
bool spim_hides_any(const spim_render_desc *desc);
/* How much nearer labels count, so that they win against the surface that they were made from. */
double spim_head_start(const spim_render_desc *desc, int channel);

/* A lit channel that is not painted hides nothing. */
static inline double spim_density_shown(const spim_render_desc *desc, int channel)
{
    return spim_channel_is_painted(desc, channel) ? desc->channels[channel].density : 0;
}

/* Adds to a hash all that takes a lit channel's values to its extinction. */
uint64_t spim_opacity_hash(uint64_t hash, const spim_render_desc *desc, int channel,
                           const double window[2]);

/* For a channel that has none yet. */
void spim_channel_set_offset(spim_channel_desc *channel, double offset);

/* The colour map that a channel is painted with, or NULL. */
const spim_color *spim_channel_map(const spim_channel_desc *channel);
/* The depths that the ends of a map of depths stand for. */
void spim_painted_depths(const spim_render_desc *desc, double depths[2]);

#endif
