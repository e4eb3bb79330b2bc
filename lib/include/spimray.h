/* spimray: ray casting of microscopy volumes with OpenCL.
 *
 * Rules that hold for every call:
 * - A call that can fail returns a spim_status and, if `err` is not NULL, fills it.
 * - `*out` is the caller's, to end with the destroy function of its type, and is NULL after a
 *   failure. Destroy functions accept NULL, and objects may be destroyed in any order.
 * - A call copies or holds what it keeps of its arguments, unless it says that it borrows them.
 *   A const pointer that it returns belongs to the object that was asked, and lives as long.
 * - Texts are UTF-8, and numbers in them have a decimal point whatever the locale.
 * - A `params` pointer may be NULL. Zero is the default of each of its fields.
 * - Indices start at 0, ranges exclude their end, triples are x, y, z, angles are degrees, and
 *   lengths are micrometres (voxels, when the source states no size).
 * - Contexts and sources may be shared among threads. Other objects serve one thread at a time,
 *   or any number of calls that take them as const.
 */
#ifndef SPIMRAY_H
#define SPIMRAY_H

#include "spimray/base.h"
#include "spimray/context.h"
#include "spimray/embed.h"
#include "spimray/filter.h"
#include "spimray/inspect.h"
#include "spimray/job.h"
#include "spimray/keyframes.h"
#include "spimray/mesh.h"
#include "spimray/movie.h"
#include "spimray/psf.h"
#include "spimray/render.h"
#include "spimray/scene.h"
#include "spimray/source.h"
#include "spimray/stitch.h"
#include "spimray/team.h"

#endif
