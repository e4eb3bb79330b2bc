/* How much light a layer absorbs. */

#define THIN 0.25f

INLINE real absorbed_if_thin(real x)
{
    return x * (1.0f + x * (-1.0f / 2 + x * (1.0f / 6 + x * (-1.0f / 24 + x * (1.0f / 120)))));
}

/* 1 - exp(-x) for x >= 0, accurate for small x too, and the same on every device: a series, or one
 * for x / 16 and then four doublings of the thickness. */
INLINE real absorbed(real x)
{
    real thin = absorbed_if_thin(x);
    if (!some(x > THIN)) return thin;
    real a = absorbed_if_thin(lesser(x, 16.0f) * (1.0f / 16));
    for (int i = 0; i < 4; i++) a *= 2.0f - a;
    return pick(x > THIN, a, thin);
}
