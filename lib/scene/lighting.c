#include "scene/lighting.h"

#include <stdlib.h>

#include "base/text.h"

static const double studio_degrees[2] = {-30, 35};

static spim_status add_point(char *text, spim_opacity_curve *curve, spim_error *err)
{
    double n, a;
    spim_phrase typed;
    spim_format(typed.text, 64, "%s", spim_trim(text));
    if (!spim_parse_number(spim_split(&text, ':'), &n) || !text || !spim_parse_number(text, &a))
        return spim_fail(err, SPIM_ERR_ARGUMENT, "'%s' is not a point n:a, such as 0.5:0.1",
                         typed.text);
    if (!(n >= 0 && n <= 1 && a >= 0 && a <= 1e6))
        return spim_fail(
            err, SPIM_ERR_ARGUMENT,
            "in '%s', n is a place in the window from 0 to 1, and a an opacity of 0 or more",
            typed.text);
    if (curve->count && (float)n < curve->n[curve->count - 1])
        return spim_fail(err, SPIM_ERR_ARGUMENT, "the point '%s' is out of order; n must rise",
                         typed.text);
    if (curve->count == SPIM_MAX_CURVE_POINTS)
        return spim_fail(err, SPIM_ERR_ARGUMENT, "a curve may have %d points",
                         SPIM_MAX_CURVE_POINTS);
    curve->n[curve->count] = (float)n;
    curve->a[curve->count++] = (float)a;
    return SPIM_OK;
}

spim_status spim_opacity_curve_parse(const char *text, spim_opacity_curve *curve, spim_error *err)
{
    *curve = (spim_opacity_curve){0};
    if (spim_same_word(text, "auto")) return SPIM_OK;
    char *copy = spim_text_copy(text);
    spim_status status = copy ? SPIM_OK : spim_fail_memory(err, "a curve");
    for (char *rest = copy; rest && !status;)
        status = add_point(spim_split(&rest, ','), curve, err);
    free(copy);
    return status;
}

double spim_opacity_at(const spim_opacity_curve *curve, double n)
{
    if (!curve->count) return n * n;
    int next = 0;
    while (next < curve->count && curve->n[next] < n) next++;
    if (next == 0 || next == curve->count) return curve->a[next ? next - 1 : 0];
    const double share = (n - curve->n[next - 1]) / (curve->n[next] - curve->n[next - 1]);
    return curve->a[next - 1] + share * (curve->a[next] - curve->a[next - 1]);
}

spim_status spim_lighting_parse(const spim_value *value, spim_lighting *lighting, spim_error *err)
{
    const char *word = value->atoms->word;
    double *degrees = memcpy(lighting->degrees, studio_degrees, sizeof studio_degrees);
    lighting->is_flat = spim_same_word(word, "flat");
    bool is_sound = value->count == 2 || lighting->is_flat || spim_same_word(word, "studio");
    for (int i = 0; i < 2 && value->count == 2; i++)
        is_sound &= spim_parse_number(value->atoms[i].word, &degrees[i]) && fabs(degrees[i]) < 1e9;
    if (!is_sound)
        return spim_fail(err, SPIM_ERR_ARGUMENT,
                         "expected studio, flat, or two angles in degrees, as in -40,40");
    const double across = degrees[0] * SPIM_PI / 180, up = degrees[1] * SPIM_PI / 180;
    lighting->key = (spim_vec){{sin(across) * cos(up), -sin(up), -cos(across) * cos(up)}};
    return SPIM_OK;
}
