/* How a description shows its label volumes: which labels, and in what style. */
#ifndef SPIM_SCENE_LABELING_H
#define SPIM_SCENE_LABELING_H

#include "scene/desc.h"

/* In the order of the option's choices. */
typedef enum { SPIM_LABELS_FLAT, SPIM_LABELS_LIT, SPIM_LABELS_OUTLINE } spim_label_style;

spim_status spim_label_ids_check(const spim_value *value, spim_error *err);

/* For a channel that has its instance, and the look that it would have as data. */
spim_status spim_show_as_labels(const spim_scene *scene, struct spim_fusions *fusions,
                                spim_render_desc *desc, int channel, spim_error *err);

/* With the option label-overlay, turns an instance of labels that filters have made into one of the
 * signal that they come from, whose source is borrowed. Returns whether it did. */
bool spim_find_signal(const spim_scene *scene, spim_instance *instance);

#endif
