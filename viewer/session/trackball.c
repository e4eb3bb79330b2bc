#include "session/trackball.h"

#include <cglm/struct/quat.h>
#include <string.h>

#include "session/options.h"

static versors turned(versors q, double degrees, vec3s own_axis)
{
    return glms_quat_mul(q, glms_quatv(glm_rad((float)remainder(degrees, 360)), own_axis));
}

static versors view_of(const spim_scene *scene)
{
    const char *view = spim_scene_word(scene, "view", 0);
    if (strcmp(view, "xz") == 0) return turned(GLMS_QUAT_IDENTITY, 90, GLMS_XUP);
    return turned(GLMS_QUAT_IDENTITY, strcmp(view, "zy") == 0 ? -90 : 0, GLMS_YUP);
}

static versors orientation_of(const spim_scene *scene)
{
    versors q = turned(view_of(scene), option_number(scene, "azimuth"), GLMS_YUP);
    q = turned(q, -option_number(scene, "elevation"), GLMS_XUP);
    return turned(q, option_number(scene, "roll"), GLMS_ZUP);
}

vec3s trackball_to_world(const spim_scene *scene, vec3s vector)
{
    return glms_quat_rotatev(orientation_of(scene), vector);
}

void trackball_turn(spim_scene *scene, double right_degrees, double down_degrees)
{
    const vec3s axis = direction_of((double[]){-down_degrees, right_degrees, 0});
    const versors q = turned(orientation_of(scene), hypot(right_degrees, down_degrees), axis);
    trackball_aim(scene, glms_quat_rotatev(q, GLMS_ZUP), glms_quat_rotatev(q, GLMS_XUP));
}

static vec3s seen_by(versors q, vec3s vector)
{
    return glms_quat_rotatev(glms_quat_conjugate(q), vector);
}

/* To a hundredth of a degree, which rounds off the error of floats: quarter turns are exact. */
static double store_angle(spim_scene *scene, const char *name, float sine, float cosine)
{
    double degrees = round_within(glm_deg(atan2f(sine, cosine)), 0.02);
    option_set_number(scene, name, degrees);
    return degrees;
}

/* Each angle is found after the turns before it. At a pole, the azimuth takes the roll's part. */
void trackball_aim(spim_scene *scene, vec3s forward, vec3s right)
{
    versors q = view_of(scene);
    vec3s f = seen_by(q, forward), r = seen_by(q, right);
    const bool at_pole = hypotf(f.x, f.z) < 5e-5f;
    q = turned(q, store_angle(scene, "azimuth", at_pole ? -r.z : f.x, at_pole ? r.x : f.z),
               GLMS_YUP);
    f = seen_by(q, forward);
    q = turned(q, -store_angle(scene, "elevation", f.y, f.z), GLMS_XUP);
    r = seen_by(q, right);
    store_angle(scene, "roll", r.y, r.x);
}
