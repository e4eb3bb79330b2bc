/* What windows and shadows need to know of the voxels, before any ray is cast: their statistics,
 * which come with loading, and their lattices, which are read back from the device. */
#include "render/render.h"

enum { SCRATCH_SIDE = 512 };

static const spim_channel_desc *channel_of(const spim_run *run, int channel)
{
    return &run->views->view.desc->channels[channel];
}

static const spim_instance *instance_of(const spim_run *run, int channel)
{
    return &run->views->view.instances[channel_of(run, channel)->first];
}

/* A resident volume may be larger than the box that is shown of it. */
static uint64_t lattice_key(const spim_run *run, int channel)
{
    const spim_instance *instance = instance_of(run, channel);
    const uint64_t serial = run->supply.known[channel_of(run, channel)->first].serial;
    const uint64_t key = spim_hash(spim_hash(0, &serial, sizeof serial), &instance->region.box,
                                   sizeof instance->region.box);
    return spim_hash(key, instance->world_from_voxel.column,
                     sizeof instance->world_from_voxel.column);
}

bool spim_lacks_lattices(const spim_run *run, int channel)
{
    const spim_channel_desc *lead = channel_of(run, channel);
    bool is_needed = false, is_there = true;
    for (int i = 0; i < lead->mate_count; i++) {
        const int mate = lead->mates[i];
        is_there &= run->supply.lattices[mate].key == lattice_key(run, mate);
        for (const spim_run_view *each = run->views; each < run->views + run->view_count; each++)
            is_needed |=
                (spim_is_main(each) && spim_window_outlines(&each->view.desc->channels[mate])) ||
                (!run->only_settles && spim_casts_shadows(each->view.desc, mate));
    }
    return is_needed && !is_there;
}

bool spim_lacks_statistics(const spim_run *run, int channel)
{
    const spim_channel_desc *lead = channel_of(run, channel);
    if (!run->plan.streams) return false;
    for (int i = 0; i < lead->mate_count; i++)
        for (const spim_run_view *each = run->views; each < run->views + run->view_count; each++)
            if (spim_is_main(each) &&
                spim_window_needs_statistics(&each->view.desc->channels[lead->mates[i]]) &&
                !spim_streams_are_complete(&run->renderer->streams,
                                           channel_of(run, lead->mates[i])))
                return true;
    return spim_lacks_lattices(run, channel);
}

spim_status spim_survey_open(spim_run *run, const spim_pass *pass, spim_error *err)
{
    const spim_channel_desc *lead = channel_of(run, pass->channel);
    run->renderer->windows.key = 0;
    for (int i = 0; i < lead->mate_count; i++) {
        const int mate = lead->mates[i];
        const spim_stream_statistics *stream =
            &run->renderer->streams.at[channel_of(run, mate)->first];
        SPIM_TRY(spim_streams_open(&run->renderer->streams, channel_of(run, mate),
                                   pass->gathers_statistics, err));
        if (pass->gathers_lattices)
            SPIM_TRY(spim_lattice_begin(&run->supply.lattices[mate], instance_of(run, mate),
                                        stream->spec.factors, err));
    }
    return SPIM_OK;
}

void spim_survey_close(spim_run *run, const spim_pass *pass)
{
    const spim_channel_desc *lead = channel_of(run, pass->channel);
    for (int i = 0; i < lead->mate_count && pass->gathers_statistics; i++) {
        const int mate = lead->mates[i];
        spim_streams_close(&run->renderer->streams, channel_of(run, mate));
        if (pass->gathers_lattices) run->supply.lattices[mate].key = lattice_key(run, mate);
    }
}

/* The points come through the framebuffer, which is the device memory that no volume takes. */
spim_status spim_survey_volume(spim_run *run, int channel, const spim_volume *volume,
                               spim_error *err)
{
    spim_framebuffer *framebuffer = run->caster.framebuffer;
    const spim_framebuffer_needs needs = {.size = {SCRATCH_SIDE, SCRATCH_SIDE}, .planes = 1};
    SPIM_TRY(spim_renderer_prepare_framebuffer(run->renderer, &run->caster, needs, err));
    spim_framebuffer_forget(framebuffer);
    return spim_lattice_add(&run->supply.lattices[channel], instance_of(run, channel), volume,
                            framebuffer->buffers[SPIM_BUFFER_LAYERS], err);
}

spim_status spim_survey_resident(spim_run *run, spim_error *err)
{
    for (int c = 0; c < run->views->view.desc->channel_count; c++) {
        const spim_channel_desc *lead = channel_of(run, c);
        if (!spim_lacks_lattices(run, c)) continue;
        for (int i = 0; i < lead->mate_count; i++) {
            const int mate = lead->mates[i];
            spim_lattice *lattice = &run->supply.lattices[mate];
            const spim_volume *volume = run->supply.volumes[channel_of(run, mate)->first];
            spim_lattice_clear(lattice);
            if (!volume) continue;
            SPIM_TRY(
                spim_lattice_begin(lattice, instance_of(run, mate), volume->spec.factors, err));
            SPIM_TRY(spim_survey_volume(run, mate, volume, err));
            lattice->key = lattice_key(run, mate);
        }
    }
    return SPIM_OK;
}
