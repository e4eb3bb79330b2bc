#include "formats/write/draft.h"

#include <inttypes.h>

#include "formats/replacing.h"
#include "os/path.h"
#include "os/system.h"

/* A run that fails sooner than this leaves nothing, unless it was asked to resume. */
enum { SECONDS_WORTH_KEEPING = 60 };
static const char heading_name[] = "job";

typedef struct {
    uint64_t key;
    int64_t ranks;
} heading;

/* From rank 0 to the others. */
typedef struct {
    heading heading;
    uint64_t recipe;
    int64_t is_resumed;
    char hidden[128];
} invitation;

static uint64_t recipe_of(const spim_save_job *job)
{
    return spim_hash(job->fingerprint->recipe, &job->zarr_format, sizeof job->zarr_format);
}

static spim_status lead(spim_draft *self, spim_error *err)
{
    const spim_save_job *job = self->job;
    const spim_fingerprint *print = job->fingerprint;
    if (print->inputs) self->key = spim_hash(recipe_of(job), &print->inputs, sizeof print->inputs);
    SPIM_TRY(spim_output_folder_open(&self->folder, job->path, job->resumes, err));
    heading found;
    if (self->folder.is_inherited &&
        spim_output_folder_recall(&self->folder, heading_name, &print->latest, &found,
                                  sizeof found) &&
        found.key == self->key && found.ranks > 0 && found.ranks <= INT32_MAX) {
        self->ranks = found.ranks;
        self->is_resumed = self->has_receipts = true;
        return SPIM_OK;
    }
    if (self->folder.is_inherited) {
        spim_log(job->logger, SPIM_LOG_WARNING,
                 "the unfinished '%s' had other inputs or options, or its inputs have changed, so "
                 "it is begun anew",
                 job->path);
        SPIM_TRY(spim_output_folder_empty(&self->folder, err));
    }
    return spim_output_folder_note(&self->folder, heading_name, &(heading){self->key, self->ranks},
                                   sizeof(heading), err);
}

spim_status spim_draft_begin(spim_draft *self, const spim_save_job *job, spim_error *err)
{
    const spim_team *team = job->team;
    *self = (spim_draft){job, .ranks = spim_max(team->size, 1), .start_s = spim_os_seconds()};
    invitation given = {0};
    if (!team->rank) {
        SPIM_TRY(lead(self, err));
        given = (invitation){{self->key, self->ranks}, recipe_of(job), self->is_resumed};
        spim_format(given.hidden, sizeof given.hidden, "%s", spim_path_name(self->folder.hidden));
    }
    SPIM_TRY(spim_team_follow(team, &given, sizeof given, err));
    if (!team->rank) return SPIM_OK;
    if (given.recipe != recipe_of(job))
        return spim_fail(err, SPIM_ERR_IO, "rank %d has other inputs or options than rank 0",
                         team->rank);
    self->key = given.heading.key;
    self->ranks = given.heading.ranks;
    self->is_resumed = given.is_resumed;
    return spim_output_folder_join(&self->folder, job->path, given.hidden, err);
}

static spim_status publish(spim_draft *self, spim_error *err)
{
    const spim_save_job *job = self->job;
    /* Another job may have taken the name meanwhile, or added to the store. */
    SPIM_TRY(spim_replacing_check_volume(job->path, job->overwrite, err));
    SPIM_TRY(spim_output_folder_publish(&self->folder, err));
    if (self->is_resumed)
        spim_log(job->logger, SPIM_LOG_NOTE,
                 "kept %" PRId64 " of the %" PRId64 " parts of '%s' from an earlier run",
                 self->kept, self->parcels, job->path);
    return SPIM_OK;
}

/* A team's is never removed, since the others may still be writing to it. */
static bool is_worth_keeping(const spim_draft *self)
{
    if (!self->folder.claim.path) return false;
    return self->job->team->size > 1 ||
           (self->has_receipts &&
            (self->job->resumes || spim_os_seconds() - self->start_s > SECONDS_WORTH_KEEPING));
}

spim_status spim_draft_end(spim_draft *self, spim_status status, spim_error *err)
{
    const spim_save_job *job = self->job;
    if (!status && !job->team->rank) status = publish(self, err);
    if (status && is_worth_keeping(self)) {
        spim_log(job->logger, SPIM_LOG_WARNING,
                 "what is done of '%s' stays beside it in '%s', for --resume", job->path,
                 spim_path_name(self->folder.hidden));
        spim_claim_abandon(&self->folder.claim);
    }
    spim_output_folder_close(&self->folder);
    char is_published = 1;
    return status ? status : spim_team_follow(job->team, &is_published, 1, err);
}
