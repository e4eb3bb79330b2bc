/* A folder on its way to being an output. A team may fill it, and a later run may go on with it.
 * Rank 0 owns it. */
#ifndef SPIM_FORMATS_WRITE_DRAFT_H
#define SPIM_FORMATS_WRITE_DRAFT_H

#include "formats/write/writer.h"
#include "os/output_folder.h"

typedef struct {
    const spim_save_job *job;
    spim_output_folder folder;
    uint64_t key;    /* of the job; 0 if it cannot be resumed */
    int64_t ranks;   /* of the run that began it, for which the work is cut up */
    bool is_resumed; /* so it may hold files that were cut short */
    bool has_receipts;
    int64_t parcels, kept; /* of the arrays so far: all, and those that were there already */
    double start_s;
} spim_draft;

/* All members of the team call both, the second whether or not the first succeeds. It publishes the
 * draft if `status` is that of success. */
spim_status spim_draft_begin(spim_draft *self, const spim_save_job *job, spim_error *err);
spim_status spim_draft_end(spim_draft *self, spim_status status, spim_error *err);

#endif
