/* Samples at a ray's two ends, for the modes that search along it. */

#if HAS_CAPS

/* On every face and cut, so that the caps have clean rims. */
INLINE mask place_end(const cast_job *job, const ray_t *ray, real *t, vec *p)
{
    *t = within(*t, ray->enter + 8 * TOLERANCE, ray->leave - 8 * TOLERANCE);
    *p = point_at(ray, *t);
    return ray->enter < *t;
}

#else

INLINE real into_cut_block(real p, float low, float high, mask *inside)
{
    *inside |= (p < low) | (p >= high);
    return pick(p < low, low - 0.5f, pick(p >= high, high + 0.5f, p));
}

/* On the box's faces for an oblique ray, or a specimen that they cut would show scallops. Also for
 * any ray that ends in a block which a face cuts through: the block's centre may lie outside the
 * box, and a spot in it would be lost. */
INLINE mask place_end(const cast_job *job, const ray_t *ray, real *t, vec *p)
{
    mask needed = is_oblique(ray);
    *p = point_at(ray, *t);
    p->x = into_cut_block(p->x, job->whole_low.x, job->whole_high.x, &needed);
    p->y = into_cut_block(p->y, job->whole_low.y, job->whole_high.y, &needed);
    p->z = into_cut_block(p->z, job->whole_low.z, job->whole_high.z, &needed);
    return needed & ((*t == ray->box_enter) | (*t == ray->box_leave));
}

#endif

INLINE mask end_counts(const cast_job *job, const ray_t *ray, real *t, vec *p)
{
    mask counts = place_end(job, ray, t, p) & (ray->enter < ray->leave);
    return counts & (*t >= ray->own_enter - LOOK_BACK) & (*t < ray->own_leave);
}
