/* Who writes which parcel of an array. A finished one gets a receipt with the digest of its files,
 * and a later run keeps it only if they still have that. So nothing need be synced to the disk, and
 * neither a kill nor a crash of the machine can pass off a file that was cut short. */
#include <inttypes.h>
#include <stdlib.h>

#include "formats/write/zarr.h"

enum { PARCELS_A_RANK = 2 };

typedef struct {
    uint64_t seal; /* of the job, the parcel, its digest and the summary */
    spim_summary summary;
} receipt;

typedef struct {
    spim_zarr_array array;
    spim_tiling parcels; /* of one volume */
    int64_t volumes, count;
    bool *are_done;
    spim_summary *summaries;
} dealer;

/* A parcel is a batch, or what holds one in whole files, unless ranks would then stay idle. */
static spim_tiling cut_up(const dealer *self)
{
    const spim_zarr_array *array = &self->array;
    const spim_box whole = spim_source_box(array->source);
    const int64_t ranks = array->draft->ranks, *file = array->file;
    int64_t sides[3];
    for (int axis = 0; axis < 3; axis++)
        sides[axis] =
            spim_round_up(spim_min(array->batches.tile[axis], whole.stop[axis]), file[axis]);
    for (;;) {
        const spim_tiling parcels = spim_tiling_of(whole, sides);
        int best = -1;
        double most = 0;
        for (int axis = 0; axis < 3; axis++) {
            const double chunks =
                (double)sides[axis] / (double)spim_max(array->source->chunk[axis], file[axis]);
            if (sides[axis] == file[axis] || chunks < most) continue;
            most = chunks;
            best = axis;
        }
        if (best < 0 || ranks == 1 || parcels.count * self->volumes >= PARCELS_A_RANK * ranks)
            return parcels;
        sides[best] = file[best] * spim_ceil_div(sides[best] / file[best], 2);
    }
}

static spim_region parcel_at(const dealer *self, int64_t index)
{
    const int64_t volume = index / self->parcels.count, channels = self->array.source->info.shape.c;
    return (spim_region){volume / channels, volume % channels,
                         spim_tiling_at(&self->parcels, index % self->parcels.count)};
}

static spim_key receipt_name(const dealer *self, int64_t index)
{
    const char *path = self->array.path;
    return spim_key_in(SPIM_CLAIM_RECEIPTS, "%016" PRIx64 "-%" PRId64,
                       spim_hash(0, path, strlen(path)), index);
}

static uint64_t seal_of(const dealer *self, spim_region parcel, uint64_t digest, const receipt *own)
{
    const uint64_t seal = spim_hash(self->array.draft->key, &parcel, sizeof parcel);
    return spim_hash(spim_hash(seal, &digest, sizeof digest), &own->summary, sizeof own->summary);
}

static spim_status check_parcel(dealer *self, int64_t index, spim_progress progress,
                                spim_error *err)
{
    const spim_region parcel = parcel_at(self, index);
    receipt found;
    uint64_t digest;
    if (!spim_output_folder_recall(&self->array.draft->folder, receipt_name(self, index).text, NULL,
                                   &found, sizeof found))
        return SPIM_OK;
    SPIM_TRY(spim_zarr_read_digest(&self->array, parcel, &digest, progress, err));
    self->are_done[index] = found.seal == seal_of(self, parcel, digest, &found);
    if (self->are_done[index] && self->summaries)
        spim_summary_add(&self->summaries[parcel.channel], &found.summary);
    return SPIM_OK;
}

static spim_status find_done(dealer *self, spim_error *err)
{
    const spim_save_job *job = self->array.draft->job;
    const spim_progress progress =
        spim_progress_begin(job->progress.callback, job->progress.user, "resuming");
    for (int64_t i = 0; i < self->count; i++)
        if (spim_team_has_turn(job->team, i))
            SPIM_TRY(check_parcel(self, i, spim_progress_share(progress, i, self->count), err));
    return spim_team_unite(job->team, self->are_done, (size_t)self->count, err);
}

static spim_status write_parcel(dealer *self, int64_t index, spim_progress progress,
                                spim_error *err)
{
    spim_draft *draft = self->array.draft;
    const spim_region parcel = parcel_at(self, index);
    receipt own;
    memset(&own, 0, sizeof own);
    own.summary.low = INFINITY;
    own.summary.high = -INFINITY;
    uint64_t digest;
    SPIM_TRY(spim_zarr_write_parcel(&self->array, parcel, self->summaries ? &own.summary : NULL,
                                    &digest, progress, err));
    if (self->summaries) spim_summary_add(&self->summaries[parcel.channel], &own.summary);
    if (!draft->key) return SPIM_OK;
    own.seal = seal_of(self, parcel, digest, &own);
    draft->has_receipts = true;
    return spim_output_folder_note(&draft->folder, receipt_name(self, index).text, &own, sizeof own,
                                   err);
}

/* Taking turns evens out the empty and the crowded parts of a volume. But a filter may study each
 * volume that it touches, so with enough of those a rank takes one stretch. */
static spim_status write_missing(dealer *self, spim_progress progress, spim_error *err)
{
    spim_draft *draft = self->array.draft;
    const spim_team *team = draft->job->team;
    const int64_t ranks = spim_max(team->size, 1);
    int64_t missing = 0;
    for (int64_t i = 0; i < self->count; i++) missing += !self->are_done[i];
    draft->parcels += self->count;
    draft->kept += self->count - missing;
    const bool in_stretches = self->array.source->ops->read_large && self->volumes >= ranks;
    const int64_t share = spim_ceil_div(missing, ranks);
    for (int64_t i = 0, dealt = 0, own = 0; i < self->count; i++) {
        if (self->are_done[i]) continue;
        if (spim_team_has_turn(team, in_stretches ? dealt * ranks / missing : dealt))
            SPIM_TRY(write_parcel(self, i, spim_progress_share(progress, own++, share), err));
        dealt++;
    }
    return SPIM_OK;
}

static spim_status write_all(dealer *self, spim_progress progress, spim_error *err)
{
    const spim_team *team = self->array.draft->job->team;
    const int64_t channels = self->array.source->info.shape.c;
    for (int64_t c = 0; self->summaries && c < channels; c++) self->summaries[c] = SPIM_NO_SUMMARY;
    if (!team->rank) SPIM_TRY(spim_zarr_write_header(&self->array, err));
    if (self->array.draft->is_resumed) SPIM_TRY(find_done(self, err));
    SPIM_TRY(write_missing(self, progress, err));
    /* Without summaries this only waits, since the next level reads what the others write. */
    return spim_team_pool(team, self->summaries ? self->summaries : &SPIM_NO_SUMMARY,
                          self->summaries ? channels : 1, sizeof(spim_summary), spim_summary_add,
                          err);
}

spim_status spim_zarr_write_array(spim_draft *draft, const char *path, const spim_source *source,
                                  spim_summary *summaries, spim_progress progress, spim_error *err)
{
    dealer self = {spim_zarr_array_of(draft, path, source),
                   .volumes = source->info.shape.t * source->info.shape.c, .summaries = summaries};
    self.parcels = cut_up(&self);
    self.count = self.parcels.count * self.volumes;
    self.are_done = calloc((size_t)self.count, sizeof *self.are_done);
    const spim_status status =
        self.are_done ? write_all(&self, progress, err) : spim_fail_memory(err, "a list of chunks");
    spim_zarr_array_clear(&self.array);
    free(self.are_done);
    return status;
}
