/* The transfer function, integrated over a step along which the value changes linearly. Steep
 * windows and curves thus leave no grain, where samples would hit or miss them. */

/* Where a value lies in the window. It runs on beyond both ends. */
INLINE real position_of(global const lit_channel *own, real value)
{
    real x = within((0.5f * value - own->half_low) * own->twice_scale, -1e4f, 1e4f);
    if (own->gamma != 1.0f && some(x > 0.0f))
        x = pick(x > 0.0f, lesser(exp2(own->gamma * log2(greater(x, FLT_MIN))), 1e4f), x);
    return GAPS ? pick(value == value, x, NAN) : x;
}

/* The mean of x^2, or without `squared` of x, from x0 to x1, where it is held from 0 to 1. */
INLINE real held_mean(real x0, real x1, real per_rise, bool squared)
{
    real a = within(x0, 0.0f, 1.0f), b = within(x1, 0.0f, 1.0f);
    real inside = squared ? (a * a + a * b + b * b) * (1.0f / 3) : 0.5f * (a + b);
    real above = greater(x1, 1.0f) - greater(x0, 1.0f);
    return pick(fabs(x1 - x0) > 1e-3f, ((b - a) * inside + above) * per_rise, inside);
}

/* The mean extinction. *clear_part becomes no more than the share of the step before it begins. */
INLINE real extinction(global const lit_channel *own, real x0, real x1, real *clear_part)
{
    real present = 1.0f;
    if (GAPS) {
        present = pick(x0 == x0, 0.5f, 0.0f) + pick(x1 == x1, 0.5f, 0.0f);
        x0 = pick(x0 == x0, x0, greater(x1, -1.0f));
        x1 = pick(x1 == x1, x1, x0);
    }
    real per_rise = 1.0f / (x1 - x0), mean = own->base;
    if (own->ramp_count < 0) mean = held_mean(x0, x1, per_rise, true);
    for (int i = 0; i < own->ramp_count; i++) {
        float4 ramp = own->ramps[i];
        mean += ramp.z * held_mean((x0 - ramp.x) * ramp.y, (x1 - ramp.x) * ramp.y,
                                   per_rise * (1.0f / ramp.y), false);
    }
    mean = greater(mean * present * own->density, 0.0f);
    real clear = pick(x0 < own->clear_x, (own->clear_x - x0) * per_rise, 0.0f);
    *clear_part = lesser(pick(mean > 0.0f, greater(clear, 0.0f), 1.0f), *clear_part);
    return mean;
}
