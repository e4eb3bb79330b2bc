/* Reading and copying a scene's options. These calls cannot fail. */
#ifndef VIEWER_SESSION_OPTIONS_H
#define VIEWER_SESSION_OPTIONS_H

#include <spimray.h>

#include "session/phrase.h"

#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

bool is_among(const char *word, const char *const *list);

spim_scene *scene_copy(const spim_scene *scene);
/* The caller frees it with spim_text_free. */
char *option_text(const spim_scene *scene, const char *name);
bool option_is_set(const spim_scene *scene, const char *name);
/* NaN for an option that is left automatic. */
double option_number(const spim_scene *scene, const char *name);
/* Returns how many numbers the option has, which may be more than `capacity`. */
int option_numbers(const spim_scene *scene, const char *name, double *numbers, int capacity);
/* The whole value, cut to the length of a phrase. */
phrase option_phrase(const spim_scene *scene, const char *name);
/* Multiplies a number, unless it is left automatic. */
void option_scale(spim_scene *scene, const char *name, double factor);
void option_copy(const spim_scene *from, spim_scene *to, const char *name);
void option_set_number(spim_scene *scene, const char *name, double number);

/* Restores the camera, the overlays, and all cuts but the crop. */
void scene_clear_view(spim_scene *scene);

#endif
