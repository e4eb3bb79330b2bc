/* Moves of the camera, as changes of the document's scene.
 *
 * Together, that scene's size and pixel size are a field of view, which is fitted into whatever
 * size a picture has. Without them the box is fitted, which the first move puts an end to. */
#ifndef VIEWER_SESSION_CAMERA_H
#define VIEWER_SESSION_CAMERA_H

#include "session/session.h"

/* Gives a copy of the document's scene the size of a picture. */
void camera_fit(const session *s, spim_scene *scene, const int size[2]);
/* Fixes the field of view, and turns matrices into the camera options. */
void camera_pin(session *s);
/* The ends of a scene's crop, in voxels, within the volume on show. */
void camera_crop_ends(const session *s, const spim_scene *scene, double ends[3][2]);
/* Crops to the voxels nearest to these ends, and keeps the centre from following. */
void camera_crop(session *s, double ends[3][2]);
world_point camera_center(const session *s);

/* The specimen's near side follows the hand. */
void camera_turn(session *s, double right_degrees, double down_degrees);
/* In pixels of the picture; the anchor is counted from its middle. */
void camera_pan(session *s, double right, double down);
void camera_zoom(session *s, double factor, double anchor_right, double anchor_down);
void camera_center_on(session *s, world_point point);
/* The same, and zooms so that the picture is this high, if that magnifies. */
void camera_frame(session *s, world_point point, double height);
void camera_view_along(session *s, const char *view);
/* Frames the box again, from the same side. */
void camera_refit(session *s);
void camera_reset(session *s);
void camera_toggle_perspective(session *s);
/* They replace the camera options. */
void camera_set_matrices(session *s, const double modelview[16], const double projection[16]);

#endif
