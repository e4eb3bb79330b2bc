/* Moves of the camera, as changes of the document's scene.
 *
 * Together, that scene's size and pixel size are a field of view, which is fitted into whatever
 * size a picture has. Without them the box is fitted, which the first move puts an end to. */
#ifndef VIEWER_CAMERA_H
#define VIEWER_CAMERA_H

#include "app.h"

/* Gives a copy of the document's scene the size of a picture. */
void camera_fit(const app *a, spim_scene *scene, const int size[2]);
/* Fixes the field of view, and turns matrices into the camera options. */
void camera_pin(app *a);
/* Fixes the centre too, which would otherwise follow the crop. */
void camera_pin_center(app *a);
vec camera_center(const app *a);

/* The specimen's near side follows the hand. */
void camera_turn(app *a, double right_degrees, double down_degrees);
/* In pixels of the picture; the anchor is counted from its middle. */
void camera_pan(app *a, double right, double down);
void camera_zoom(app *a, double factor, double anchor_right, double anchor_down);
void camera_center_on(app *a, vec point);
void camera_view_along(app *a, const char *view);
/* Frames the box again, from the same side. */
void camera_refit(app *a);
void camera_reset(app *a);
void camera_toggle_perspective(app *a);

#endif
