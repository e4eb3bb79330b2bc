/* When a scene's time point was taken. */
#ifndef SPIM_SCENE_CLOCK_H
#define SPIM_SCENE_CLOCK_H

#include "scene/desc.h"

/* In seconds from the first time point; all NaN if nothing says. */
typedef struct {
    double now, last;
    double step; /* the shortest from one time point to the next */
    bool is_even;
} spim_clock;

/* The input whose time points the scene counts: the first that has several. NULL if each input just
 * counts its own. */
const spim_source *spim_clock_lead(const spim_scene *scene, const spim_sources *sources);
/* The time point of a source that stands beside the scene's. It may have none such. */
int64_t spim_time_shown(const spim_source *lead, int64_t time, const spim_source *source,
                        bool is_labels);
/* Says which sources show other time points than the scene's. */
void spim_clock_explain(const spim_scene *scene, const spim_render_desc *desc, spim_logger *logger);

spim_clock spim_clock_of(const spim_scene *scene, const spim_render_desc *desc);

#endif
