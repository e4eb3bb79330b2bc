#include "math/deskew.h"

#include <stdlib.h>

#include "base/settings.h"

static double radians(const spim_deskew *deskew)
{
    return deskew->angle * (SPIM_PI / 180);
}

static double step_of(const spim_deskew *deskew, spim_vec voxel_size)
{
    if (!isnan(deskew->spacing)) return deskew->spacing / fabs(sin(radians(deskew)));
    return isnan(deskew->step) ? voxel_size.at[2] : deskew->step;
}

static bool is_length(double length)
{
    return isnan(length) || (fabs(length) >= 1e-9 && fabs(length) <= 1e9);
}

spim_status spim_deskew_check(const spim_deskew *deskew, spim_error *err)
{
    if (isnan(deskew->angle))
        return spim_fail(err, SPIM_ERR_ARGUMENT, "the angle is missing; give one, as in angle=30");
    if (!(fabs(deskew->angle) >= 1 && fabs(deskew->angle) <= 179))
        return spim_fail(err, SPIM_ERR_ARGUMENT,
                         "the angle %g is not from 1 to 179 degrees, of either sign",
                         deskew->angle);
    if (!isnan(deskew->step) && !isnan(deskew->spacing))
        return spim_fail(err, SPIM_ERR_ARGUMENT, "give step or spacing, not both");
    if (!is_length(deskew->step) || !is_length(deskew->spacing))
        return spim_fail(err, SPIM_ERR_ARGUMENT,
                         "the step or spacing is not from 1e-9 to 1e9 µm, of either sign");
    return SPIM_OK;
}

static spim_status read_setting(const char *key, const char *value, spim_deskew *deskew,
                                spim_error *err)
{
    static const char *const keys[] = {"angle", "step", "spacing", "axis", NULL};
    double *numbers[] = {&deskew->angle, &deskew->step, &deskew->spacing};
    int index;
    SPIM_TRY(spim_name_find("key", key, keys, &index, err));
    if (index == SPIM_COUNT(numbers)) {
        deskew->axis = spim_same_word(value, "y");
        if (deskew->axis || spim_same_word(value, "x")) return SPIM_OK;
        return spim_fail(err, SPIM_ERR_ARGUMENT, "axis: '%s' is neither x nor y", value);
    }
    spim_phrase digits;
    spim_format(digits.text, sizeof digits.text, "%s", value);
    if (index) spim_cut_micrometres(digits.text);
    if (spim_parse_number(digits.text, numbers[index]) && isfinite(*numbers[index])) return SPIM_OK;
    return spim_fail(err, SPIM_ERR_ARGUMENT, "%s: '%s' is not a finite number", key, value);
}

spim_status spim_deskew_parse(const char *text, spim_deskew *deskew, spim_error *err)
{
    *deskew = (spim_deskew){.angle = NAN, .axis = 1, .step = NAN, .spacing = NAN};
    spim_settings settings;
    spim_status status = spim_settings_split(text, false, &settings, err);
    for (int i = 0; i < settings.count && !status; i++)
        status = read_setting(settings.keys[i], settings.values[i], deskew, err);
    free(settings.text);
    return status ? status : spim_deskew_check(deskew, err);
}

spim_affine spim_deskew_map(const spim_deskew *deskew, spim_vec voxel_size, const int64_t shape[3])
{
    int axis = deskew->axis;
    spim_affine map = spim_affine_scaling(voxel_size);
    map.column[axis].at[axis] = voxel_size.at[axis] * cos(radians(deskew));
    map.column[axis].at[2] = -voxel_size.at[axis] * sin(radians(deskew));
    map.column[2] = (spim_vec){{0}};
    map.column[2].at[axis] = step_of(deskew, voxel_size);
    spim_bounds voxels = {.high = {{(double)shape[0], (double)shape[1], (double)shape[2]}}};
    map.shift = spim_vec_scale(spim_bounds_join_mapped(spim_bounds_empty(), &map, voxels).low, -1);
    return map;
}

spim_vec spim_deskew_slant(const spim_affine *world_from_voxel)
{
    const spim_vec *column = world_from_voxel->column;
    spim_vec slant = {{0}};
    for (int axis = 0; axis < 2; axis++)
        slant.at[axis] =
            spim_vec_dot(column[2], column[axis]) / spim_vec_dot(column[axis], column[axis]);
    return slant;
}

spim_phrase spim_deskew_phrase(const spim_deskew *deskew, spim_vec voxel_size, bool calibrated)
{
    const char *unit = calibrated ? "µm" : "pixels";
    double step = step_of(deskew, voxel_size);
    spim_phrase phrase;
    spim_format(phrase.text, sizeof phrase.text,
                "planes lean at %g degrees, the stage travels %.4g %s a plane along %c, so planes "
                "lie %.4g %s apart; a wrong sign mirrors the specimen",
                deskew->angle, step, unit, 'x' + deskew->axis, fabs(step * sin(radians(deskew))),
                unit);
    return phrase;
}
