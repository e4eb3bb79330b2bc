#include "session/light.h"

#include <stdlib.h>

static const double studio_degrees[2] = {-30, 35}, degree = M_PI / 180;

void light_degrees(const session *s, double degrees[2])
{
    const spim_scene *scene = s->doc.scene;
    for (int i = 0; i < 2; i++)
        degrees[i] = spim_scene_word(scene, "light", 1)
                         ? strtod(spim_scene_word(scene, "light", i), NULL)
                         : studio_degrees[i];
}

void light_set_degrees(session *s, const double degrees[2])
{
    session_set(s, "light", phrase_of("%.9g,%.9g", degrees[0] + 0.0, degrees[1] + 0.0).text);
}

light_place light_place_of(const session *s)
{
    double degrees[2];
    light_degrees(s, degrees);
    const double azimuth = degrees[0] * degree, elevation = degrees[1] * degree;
    const double bearing = atan2(sin(elevation), sin(azimuth) * cos(elevation));
    const double way = acos(cos(azimuth) * cos(elevation)) / M_PI_2;
    return (light_place){way * cos(bearing), way * sin(bearing)};
}

void light_move(session *s, light_place place)
{
    /* Straight from behind it would have no bearing, and jump about on the dial. */
    const double angle = fmin(hypot(place.right, place.up), 1.9) * M_PI_2;
    const double bearing = atan2(place.up, place.right);
    light_set_degrees(s, (double[]){round(atan2(sin(angle) * cos(bearing), cos(angle)) / degree),
                                    round(asin(sin(angle) * sin(bearing)) / degree)});
}
