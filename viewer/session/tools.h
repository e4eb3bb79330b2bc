/* What a click places: the ruler's ends, and points. */
#ifndef VIEWER_SESSION_TOOLS_H
#define VIEWER_SESSION_TOOLS_H

#include "session/session.h"

/* In a slice, it takes the place under the pointer. In the 3D view it takes the voxel that shows
 * there, or where all is black, the plane through the centre. */
void tool_click(session *s, int index, pane_place place, bool primary);

/* As in "12.5 µm"; and with its parts along the axes. Both are empty until it has two ends. */
phrase ruler_length(const session *s);
phrase ruler_report(const session *s);

/* They are the extra "points", each as [time point, place in the world, place among the voxels,
 * their shape]. While that shape is on show, a point keeps to its voxel through a new voxel size or
 * deskew. */
int points_count(const session *s);
/* False if the pane does not show it: it is of another time, or off the slice. */
bool points_place(const session *s, int point, int index, pane_place *place);
void points_clear(session *s);
/* As a CSV for the option "points". It replaces only such a file, and none that is on show. */
void points_save(session *s, const char *path);

#endif
