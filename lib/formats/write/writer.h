/* A format that can be written is one file here and one row in save.c. */
#ifndef SPIM_FORMATS_WRITER_H
#define SPIM_FORMATS_WRITER_H

#include "base/log.h"
#include "base/team.h"
#include "formats/tree/annexes.h"
#include "os/change.h"
#include "os/output.h"
#include "source/stream.h"

/* What tells the voxels that are saved from all others, in any process. */
typedef struct {
    uint64_t recipe;    /* how they come of the inputs */
    uint64_t inputs;    /* which those are, as rank 0 finds them; 0 if that cannot be told */
    spim_change latest; /* within the inputs' folders; only for resuming */
} spim_fingerprint;

typedef struct {
    const spim_source *source;
    const char *path;
    spim_logger *logger;
    spim_progress progress;
    bool overwrite;
    const spim_annexes *annexes;
    int zarr_format; /* 2 for OME-Zarr 0.4, and 3 for 0.5 */
    const spim_team *team;
    const spim_fingerprint *fingerprint;
    bool resumes;
} spim_save_job;

/* A channel's own as 0xRRGGBB, or else one for the formats that demand a colour. */
uint32_t spim_save_color(const spim_source *source, int64_t channel);

/* save.c: tells before any work whether a source may be saved under a name. */
spim_status spim_save_check(const spim_source *source, const char *path,
                            const spim_save_params *params, spim_error *err);

/* Whether its format can be shared among a team and resumed, and so needs a fingerprint. */
bool spim_save_is_shared(const char *path);
spim_status spim_save_check_resume(const char *path, bool resumes, spim_error *err);
/* After spim_save_check, which only rank 0 makes. */
spim_status spim_save(spim_context *ctx, const spim_source *source, const char *path,
                      const spim_save_params *params, const spim_fingerprint *fingerprint,
                      spim_error *err);

spim_status spim_write_imagej(const spim_save_job *job, spim_error *err);
spim_status spim_write_ome_tiff(const spim_save_job *job, spim_error *err);
spim_status spim_write_ome_zarr(const spim_save_job *job, spim_error *err);
spim_status spim_write_npy(const spim_save_job *job, spim_error *err);
spim_status spim_write_nifti(const spim_save_job *job, spim_error *err);

/* A file that holds bare planes, back to back, between a head and a tail. */
typedef struct {
    const void *head, *tail;
    size_t head_bytes, tail_bytes;
    bool channels_inside;  /* the planes run t, z, c instead of t, c, z */
    bool channels_outside; /* or c, t, z */
    atomic_bool
        *has_top_bit; /* NULL, or set if any voxel of 8 or 32 bits has its highest bit set */
} spim_plane_file;

spim_status spim_write_planes(const spim_save_job *job, const spim_plane_file *file,
                              spim_error *err);
/* Within gzip, with the channels outside and no tail. */
spim_status spim_write_gzip_planes(const spim_save_job *job, const spim_plane_file *file,
                                   spim_error *err);

#endif
