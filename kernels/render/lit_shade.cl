/* The studio's light at a point: a key light with soft shadows, ambient light with occlusion, and
 * shading by the gradient where there is an edge. */

#define KEY_COLOR make_vec(0.70f, 0.65f, 0.57f)
#define AMBIENT_COLOR make_vec(0.36f, 0.38f, 0.42f)

INLINE real mix_of(real a, real b, real share) { return a + share * (b - a); }

#define CELLS_AT(from, index) as_int(vload2(0, (from) + (index)))

/* A cell has the key light in its low byte, and the ambient light in its high one. */
INLINE void mix_cells(global const ushort *row, whole at, real share, real light[2])
{
    whole pairs = (whole)EACH_LANE(CELLS_AT, row, at);
    light[0] = mix_of(to_real(pairs & 255), to_real(pairs >> 16 & 255), share);
    light[1] = mix_of(to_real(pairs >> 8 & 255), to_real(pairs >> 24 & 255), share);
}

INLINE void light_at(global const ushort *cells, int4 size, vec p, real *key, real *ambient)
{
    p = make_vec(within(p.x, 0.0f, size.x - 1.001f), within(p.y, 0.0f, size.y - 1.001f),
                 within(p.z, 0.0f, size.z - 1.001f));
    whole x = to_whole(p.x), y = to_whole(p.y), z = to_whole(p.z);
    whole at = x + (y + z * size.y) * size.x;
    real rows[4][2], light[2];
#pragma unroll
    for (int i = 0; i < 4; i++)
        mix_cells(cells + ((i & 1) + (i >> 1) * size.y) * size.x, at, p.x - to_real(x), rows[i]);
#pragma unroll
    for (int i = 0; i < 2; i++)
        light[i] = mix_of(mix_of(rows[0][i], rows[1][i], p.y - to_real(y)),
                          mix_of(rows[2][i], rows[3][i], p.y - to_real(y)), p.z - to_real(z));
    *key = light[0] * (1.0f / 255);
    *ambient = light[1] * (1.0f / 255);
}

/* What a ray knows of the eye, and of the cut or face where it enters. All is in the world. */
typedef struct {
    vec eye, halfway, face;
    real per_cap; /* a step in t, as a share of the depth to which that face is shaded */
} outlook_t;

INLINE vec of_length_one(vec v) { return scaled(v, 1.0f / sqrt(dot_vec(v, v) + 1e-30f)); }

INLINE outlook_t outlook_of(const cast_job *job, const lit_job *lit, const ray_t *ray)
{
    vec step = mapped(job->measure, ray->step);
    outlook_t outlook;
    outlook.eye = scaled(of_length_one(step), -1.0f);
    outlook.halfway = of_length_one(moved(outlook.eye, 1.0f, spread(lit->key)));
    outlook.face = unit(mapped(job->world_slope, ray->entry_normal));
    outlook.per_cap = fabs(dot_vec(outlook.face, step)) / lit->cap_depth;
    return outlook;
}

/* How far a point is shaded as the cut or face, `inside` in t behind the ray's entry. */
INLINE real cap_share(const outlook_t *outlook, real inside)
{
    return within(2.0f - 2.0f * inside * outlook->per_cap, 0.0f, 1.0f);
}

/* `rise` is that of the windowed value n over the stencil, along each of its axes. Gives the light
 * that the matter reflects in its own colour, and in *gloss what it adds in white. */
INLINE vec studio_light(global const ushort *cells, const lit_job *lit, const outlook_t *outlook,
                        vec p, real cap, real n, vec rise, real *gloss)
{
    vec outward =
        moved(scaled(mapped(lit->slope, rise), cap * 0.7f - 1.0f), 2.0f * cap * n, outlook->face);
    real steepness = dot_vec(outward, outward), level = 0.02f + 0.06f * n;
    real edge = steepness / (steepness + level * level);
    vec normal = of_length_one(outward);
    real facing = dot_vec(normal, outlook->eye);
    /* The back of a thin thing is seen through its front. */
    normal = moved(normal, fabs(facing) - facing, outlook->eye);

    vec cell = make_vec(p.x * lit->cell_scale.x + lit->cell_shift.x,
                        p.y * lit->cell_scale.y + lit->cell_shift.y,
                        p.z * lit->cell_scale.z + lit->cell_shift.z);
    /* The light is looked up a little outside, or the matter would shadow itself. */
    vec away = moved(scaled(normal, 0.6f * edge), 1.4f - 0.6f * edge, outlook->halfway);
    real key, ambient;
    light_at(cells, lit->cells, moved(cell, 1.0f, mapped(lit->lift, away)), &key, &ambient);
    /* Nothing lies before a cut to shadow it, and its cells would show as stripes. */
    key = mix_of(key, 1.0f, cap);
    ambient = mix_of(ambient, 0.85f, cap);

    real lambert = within(0.95f * dot_vec(normal, spread(lit->key)) + 0.05f, 0.0f, 1.0f);
    real shine = greater(dot_vec(normal, outlook->halfway), 0.0f);
    for (int i = 0; i < 5; i++) shine *= shine;
    key = 0.12f + 0.88f * key;
    *gloss = 0.09f * shine * edge * key * (1.0f - cap);
    key *= mix_of(0.75f, lambert, edge * (1.0f - 0.6f * cap));
    ambient *= mix_of(0.9f, 0.35f + 0.65f * fabs(facing), edge);
    /* A cut shows what the specimen holds. */
    real shown = 1.0f + cap * (0.75f * sqrt(n) - 0.6f);
    return scaled(moved(scaled(KEY_COLOR, key), ambient, AMBIENT_COLOR), shown);
}
