/* NumPy's .npy: z, y, x, with c and t before them where there are several. */
#include <inttypes.h>

#include "base/text.h"
#include "formats/common/stored.h"
#include "formats/write/writer.h"

enum { HEAD_BYTES = 192, PREAMBLE_BYTES = 10 };

spim_status spim_write_npy(const spim_save_job *job, spim_error *err)
{
    const spim_source_info *info = &job->source->info;
    const spim_axes *shape = &info->shape;
    /* Four dimensions are read back as t, z, y, x, so channels always come with a time axis. */
    char outer[48] = "";
    if (shape->c > 1)
        spim_format(outer, sizeof outer, "%" PRId64 ", %" PRId64 ", ", shape->t, shape->c);
    else if (shape->t > 1)
        spim_format(outer, sizeof outer, "%" PRId64 ", ", shape->t);
    if (*outer)
        spim_log(job->logger, SPIM_LOG_NOTE, "the axes of '%s' are %s", job->path,
                 shape->c > 1 ? "TCZYX" : "TZYX");

    char head[HEAD_BYTES] = {
        '\x93', 'N', 'U', 'M', 'P', 'Y', 1, 0, (char)(HEAD_BYTES - PREAMBLE_BYTES), 0};
    size_t used = PREAMBLE_BYTES;
    used += spim_format(head + used, sizeof head - used,
                        "{'descr': '%s', 'fortran_order': False, 'shape': (%s%" PRId64 ", %" PRId64
                        ", %" PRId64 "), }",
                        spim_stored_code(info->dtype).text, outer, shape->z, shape->y, shape->x);
    memset(head + used, ' ', sizeof head - used);
    head[HEAD_BYTES - 1] = '\n';
    return spim_write_planes(job, &(spim_plane_file){.head = head, .head_bytes = sizeof head}, err);
}
