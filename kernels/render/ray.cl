/* A ray in voxel space, and the stretch of it that lies in the box and the half-spaces.
 *
 * Its main axis is the one along which it moves fastest. A step of 1 in t moves it by one voxel
 * along that axis, and t is whole where it crosses a plane of voxel centres. None of this depends
 * on what part of the volume is resident or cropped. */

typedef struct {
    vec origin, step;
    vec direction; /* of any length, and the same to the last bit on every device */
    mask main_x, main_z;
    real box_enter, box_leave;
    real cut_enter, cut_leave;
    real own_enter, own_leave; /* a brick's samples, without the end */
    real enter, leave;         /* FAR and -FAR for a miss */
    vec entry_normal;          /* of the face where it enters, pointing out */
} ray_t;

INLINE vec point_at(const ray_t *ray, real t) { return moved(ray->origin, t, ray->step); }

INLINE real value_at(VOXELS voxels, const cast_job *job, const ray_t *ray, real t)
{
    return sample_at(voxels, &job->voxels, point_at(ray, t));
}

INLINE real along(mask is_x, mask is_z, vec v) { return pick(is_z, v.z, pick(is_x, v.x, v.y)); }
INLINE real along_main(const ray_t *ray, vec v) { return along(ray->main_x, ray->main_z, v); }

INLINE mask is_oblique(const ray_t *ray)
{
    return fabs(ray->step.x) + fabs(ray->step.y) + fabs(ray->step.z) > 1.0f;
}

/* Puts a position that is meant to lie on a voxel's centre or face exactly there. */
INLINE real snapped(real position)
{
    real exact = 0.5f * nearest_whole(2.0f * position);
    return pick(fabs(position - exact) < TOLERANCE, exact, position);
}

INLINE void settle_axis(real *origin, real *rate, mask is_main)
{
    mask still = fabs(*rate) < 1e-6f;
    *origin = pick(is_main, 0.0f, pick(still, snapped(*origin), *origin));
    *rate = pick(is_main, nearest_whole(*rate), pick(still, 0.0f, within(*rate, -1.0f, 1.0f)));
}

INLINE void aim(ray_t *ray, vec through, vec direction)
{
    real speed = largest_part(direction);
    ray->direction = direction;
    ray->main_z = fabs(direction.z) == speed;
    ray->main_x = (fabs(direction.x) == speed) & !ray->main_z;
    ray->step = scaled(direction, 1.0f / speed);
    real back = along_main(ray, through) * nearest_whole(along_main(ray, ray->step));
    ray->origin = moved(through, -back, ray->step);
    settle_axis(&ray->origin.x, &ray->step.x, ray->main_x);
    settle_axis(&ray->origin.y, &ray->step.y, !(ray->main_x | ray->main_z));
    settle_axis(&ray->origin.z, &ray->step.z, ray->main_z);
}

INLINE void enter_no_sooner(ray_t *ray, real t, vec normal)
{
    ray->entry_normal = pick_vec(t > ray->enter, normal, ray->entry_normal);
    ray->enter = greater(t, ray->enter);
}

/* Where a ray lies between two walls. A wall gives the same t to the bricks on both its sides. */
INLINE void cross_walls(real origin, real rate, float low, float high, real *enter, real *leave)
{
    mask still = rate == 0.0f;
    real inverse = 1.0f / pick(still, 1.0f, rate);
    real at_low = (low - origin) * inverse, at_high = (high - origin) * inverse;
    real always = pick((origin >= low) & (origin < high), FAR, -FAR);
    *enter = pick(still, -always, lesser(at_low, at_high));
    *leave = pick(still, always, greater(at_low, at_high));
}

INLINE void keep_between(ray_t *ray, float4 axis, real origin, real rate, float low, float high)
{
    real enter, leave;
    cross_walls(origin, rate, low, high, &enter, &leave);
    enter_no_sooner(ray, enter, scaled(spread(axis), -rate));
    ray->leave = lesser(leave, ray->leave);
}

INLINE void own_between(ray_t *ray, real origin, real rate, float low, float high)
{
    real enter, leave;
    cross_walls(origin, rate, low, high, &enter, &leave);
    ray->own_enter = greater(enter, ray->own_enter);
    ray->own_leave = lesser(leave, ray->own_leave);
}

/* Keeps dot(cut.xyz, p) <= cut.w, where cut.xyz has length 1. */
INLINE void keep_inside(ray_t *ray, float4 cut)
{
    real rate = dot_vec(spread(cut), ray->step);
    real room = cut.w + TOLERANCE - dot_vec(spread(cut), ray->origin);
    mask still = fabs(rate) < 1e-12f;
    real t = pick(still, pick(room >= 0.0f, FAR, -FAR), room / pick(still, 1.0f, rate));
    mask entering = (rate < 0.0f) & !still;
    ray->cut_enter = greater(pick(entering, t, -FAR), ray->cut_enter);
    ray->cut_leave = lesser(pick(entering, FAR, t), ray->cut_leave);
    enter_no_sooner(ray, ray->cut_enter, spread(cut));
}

/* Fused, so that rounding does not depend on the compiler. */
INLINE vec field_at(float4 corner, float4 per_u, float4 per_v, real u, real v)
{
    vec base = spread(corner), across = spread(per_u), down = spread(per_v);
    return make_vec(fma(v, down.x, fma(u, across.x, base.x)),
                    fma(v, down.y, fma(u, across.y, base.y)),
                    fma(v, down.z, fma(u, across.z, base.z)));
}

/* The v of a launch's row. */
INLINE int ray_row(const cast_job *job, int row)
{
    int gaps = job->gap_rows ? (row + job->run_phase) / job->run_rows : 0;
    return job->first_v + row + gaps * job->gap_rows;
}

INLINE real depth_at(const cast_job *job, const ray_t *ray, real t)
{
    return dot_vec(spread(job->depth), point_at(ray, t)) + job->depth.w;
}

/* Ends a ray where another channel hides it. */
INLINE void keep_in_sight(ray_t *ray, const cast_job *job, global const float4 *cuts, real u,
                          real v)
{
    global const float *stops = (global const float *)(cuts + job->stop_plane.z);
    real x = pick(u == u, (u - job->stop_pixel.x + 0.5f) * job->stop_pixel.z, 0.0f);
    real y = pick(v == v, (v - job->stop_pixel.y + 0.5f) * job->stop_pixel.w, 0.0f);
    whole at = to_whole(within(y, 0.0f, job->stop_plane.y - 1.0f)) * job->stop_plane.x +
               to_whole(within(x, 0.0f, job->stop_plane.x - 1.0f));
    real way = (real)EACH_LANE(VOXEL_AT, stops, at) + job->stop_delay - depth_at(job, ray, 0.0f);
    real t = way / dot_vec(spread(job->depth), ray->step);
    ray->cut_leave = pick(t < ray->cut_leave, t, ray->cut_leave);
}

INLINE ray_t ray_through(const cast_job *job, global const float4 *cuts, real u, real v)
{
    ray_t ray;
    aim(&ray, field_at(job->origin, job->origin_u, job->origin_v, u, v),
        field_at(job->direction, job->direction_u, job->direction_v, u, v));

    ray.enter = ray.cut_enter = ray.own_enter = -FAR;
    ray.leave = ray.cut_leave = ray.own_leave = FAR;
    ray.entry_normal = ray.step;
    float4 low = job->box_low, high = job->box_high;
    keep_between(&ray, (float4)(1, 0, 0, 0), ray.origin.x, ray.step.x, low.x, high.x);
    keep_between(&ray, (float4)(0, 1, 0, 0), ray.origin.y, ray.step.y, low.y, high.y);
    keep_between(&ray, (float4)(0, 0, 1, 0), ray.origin.z, ray.step.z, low.z, high.z);
    ray.box_enter = ray.enter;
    ray.box_leave = ray.leave;
    for (int i = 0; i < job->cuts; i++) keep_inside(&ray, cuts[i]);
    if (job->stop_plane.x) keep_in_sight(&ray, job, cuts, u, v);
    ray.leave = lesser(ray.cut_leave, ray.leave);

    /* Written so that NaN and infinity, from a camera absurdly far away, give a miss. */
    real size = fabs(ray.origin.x) + fabs(ray.origin.y) + fabs(ray.origin.z);
    mask hit = (ray.enter < ray.leave) & (ray.enter > -1e6f) & (ray.leave < 1e6f) & (size < 1e7f);
    if (job->is_brick) {
        own_between(&ray, ray.origin.x, ray.step.x, job->own_low.x, job->own_high.x);
        own_between(&ray, ray.origin.y, ray.step.y, job->own_low.y, job->own_high.y);
        own_between(&ray, ray.origin.z, ray.step.z, job->own_low.z, job->own_high.z);
        hit &= greater(ray.own_enter, ray.enter - 1.0f) < lesser(ray.own_leave, ray.leave + 1.0f);
    }
    ray.enter = pick(hit, ray.enter, FAR);
    ray.leave = pick(hit, ray.leave, -FAR);
    return ray;
}

/* The rays of the packet at a corner of the launch. */
INLINE ray_t rays_at(const cast_job *job, global const float4 *cuts, int2 corner)
{
    real u = to_real(job->first_u + corner.x + PACKET_X);
    real v = to_real(by_packet_row(ray_row(job, corner.y), ray_row(job, corner.y + 1)));
    return ray_through(job, cuts, u, v);
}

INLINE mask owns(const ray_t *ray, real t) { return (t >= ray->own_enter) & (t < ray->own_leave); }

/* Where the segment that holds t begins: on a wall of the range grid's cells. */
INLINE real segment_start(const cast_job *job, const ray_t *ray, int side, real t)
{
    real wall = along_main(ray, spread(job->voxels.origin)) * along_main(ray, ray->step);
    return wall + (float)side * round_down((t - wall) * (1.0f / side));
}

/* The length of one step in t, as the mode measures it. */
INLINE real step_length(const cast_job *job, const ray_t *ray)
{
    vec measured = mapped(job->measure, ray->step);
    return sqrt(dot_vec(measured, measured));
}
