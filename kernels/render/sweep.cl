/* Casts parallel rays on a CPU, without gathering a single voxel.
 *
 * The samples are those of cast.cl. As they are locked to the planes of one axis, parallel rays all
 * move by the same amount from one to the next. Each ray is tied to its *post*, the voxel nearest
 * to where it meets plane 0, and stays within a voxel of that post as the posts shift by whole
 * voxels from sample to sample. Eight rays whose posts lie in a row therefore need eight voxels in
 * a row and their neighbours, which are plain vector loads.
 *
 * A work item takes the rays of one tile of posts through the volume, a slab at a time. */

#include "sweep_job.h"

#include "steps.cl"

#include "ends.cl"
#include "packet_bound.cl"
#include "packet_ends.cl"
#include "sweep_group.cl"
#include "sweep_slab.cl"

#include "sweep_bound.cl"
#include "sweep_stage.cl"

INLINE real value_in_slab(const slab_t *slab, const stage_t *stage, const packet_t *packet, int i)
{
    const float *posts = stage->values + packet->post.y * STAGE_ROW + packet->post.x;
    return staged_at(posts + stage->starts[i], packet->off_column + slab->off_column[i],
                     packet->off_row + slab->off_row[i]);
}

/* `throughout` promises that all the slab's samples count in full for all the packet's rays. */
INLINE void take_slab(const cast_job *job, const slab_t *slab, const stage_t *stage,
                      packet_t *packet, bool throughout)
{
    state_t state = packet->state;
    real values[SLAB], peak = -INFINITY, spacing = packet->steps.spacing;
    if (TAKES_LONG) {
#pragma unroll 2
        for (int i = 0; i < SLAB; i++) {
            values[i] = value_in_slab(slab, stage, packet, i);
            peak = greater(values[i], peak);
        }
        if (!some(mode_wants(job, &state, peak))) return;
    }
#pragma unroll 2
    for (int i = 0; i < SLAB; i++) {
        real value = TAKES_LONG ? values[i] : value_in_slab(slab, stage, packet, i),
             n = slab->numbers[i];
        real t = place_of(&packet->steps, n - packet->steps.lead);
        sample_t whole_step = {MINIMUM ? -value : value, t, 0.5f * spacing, 0.5f * spacing};
        value = pick((n >= packet->first) & (n < packet->end), value, NAN);
        mode_take(job, &state,
                  throughout ? whole_step : sample_of(&packet->ray, value, t, spacing));
    }
    END_BATCH(&state);
    packet->state = state;
}

INLINE void sweep_slab(VOXELS voxels, global const voxel *grid, const cast_job *job,
                       const course_t *course, group_t *group, float n, bool goes_on)
{
    slab_t slab;
    place_slab(course, n, &slab);
    roster_t roster;
    if (!choose_packets(grid, job, course, group, &slab, &roster)) return;

    stage_t stage;
    stage_slab(voxels, course, &slab, roster.posts, &stage);
    area box = box_for(course, &slab, roster.posts);
    int rows = course->rows_run_along_x && goes_on ? box.stop.y - box.start.y : 0;
    for (int i = 0, row = 0; i < roster.count; i++) {
        for (; row * roster.count < (i + 1) * rows; row++)
            stage_ahead(voxels, course, &slab, box, box.start.y + row);
        packet_t *packet = roster.packets[i];
        if (some((n <= packet->first) | (n + SLAB >= packet->end)))
            take_slab(job, &slab, &stage, packet, false);
        else
            take_slab(job, &slab, &stage, packet, true);
    }
}

#define SCOUTED 6 /* every this many-th slab comes first, so that its values rule out others */

INLINE void sweep_group(VOXELS voxels, global const voxel *grid, const cast_job *job,
                        const course_t *course, group_t *group)
{
    int slabs = (int)fmax(ceil((group->end - group->first) * (1.0f / SLAB)), 0.0f);
    int scouts = ANY_ORDER ? slabs / SCOUTED : 0;
    for (int i = -scouts; i < slabs; i++) {
        if (i >= 0 && i < scouts * SCOUTED && i % SCOUTED == SCOUTED / 2) continue;
        int slab = i < 0 ? (i + scouts) * SCOUTED + SCOUTED / 2 : i;
        sweep_slab(voxels, grid, job, course, group, group->first + (float)(slab * SLAB), i >= 0);
    }
}

kernel void sweep(VOXELS voxels, global const voxel *grid, global const float4 *cuts,
                  global float *layers, cast_job job, sweep_job sweep)
{
    int2 corner = sweep.first_post + sweep.tile * (int2)(get_global_id(0), get_global_id(1));
    course_t course = course_of(&job, &sweep, corner);
    group_t group;
    for (search_t search = search_for(&job, &sweep, corner);
         find_group(&job, &sweep, &search, &group);) {
        start_group(voxels, grid, cuts, &job, &sweep, corner, &group);
        sweep_group(voxels, grid, &job, &course, &group);
        finish_group(voxels, grid, &job, &group, layers);
    }
}
