/* A claim is a hidden file that its process keeps locked. One that is found unlocked was left by a
 * process that was killed, and is swept away, with the folder that goes with it. But other jobs
 * spare a folder for a month if it holds receipts, which stand for work that can be resumed. */
#ifndef SPIM_OS_CLAIM_H
#define SPIM_OS_CLAIM_H

#include <stdio.h>

#include "base/common.h"

#define SPIM_CLAIM_RECEIPTS "receipts"

typedef struct {
    char *path; /* NULL if nothing is claimed */
    int lock;
} spim_claim;

/* Makes one beside `path`, for a job: a name that a later run of the same work has too. The caller
 * closes the stream, at any time. NULL, with errno set, on failure. */
FILE *spim_claim_take(spim_claim *claim, const char *path, const char *job);
/* The name of the folder that goes with it, for the caller to make. NULL if memory runs out. */
char *spim_claim_folder(const spim_claim *claim);
/* Removes the file, unless it was renamed, and the folder. Accepts a zeroed claim. */
void spim_claim_drop(spim_claim *claim);
/* Leaves both for good. */
void spim_claim_keep(spim_claim *claim);

/* Leaves both as a killed process would. */
void spim_claim_abandon(spim_claim *claim);
/* Makes its own the folder with receipts that an earlier run of the job has left. False without
 * one; errno is then EBUSY if that run is still alive. */
bool spim_claim_inherit(const spim_claim *claim, const char *job);

/* Removes what killed processes have left beside `path`, and says whether there was any. */
bool spim_claims_sweep(const char *path, const char *job);

#endif
