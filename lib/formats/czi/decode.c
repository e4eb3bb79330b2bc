/* The compressions of a subblock. */
#include "formats/common/codec.h"
#include "formats/czi/czi.h"

/* zstd1 may hold the low bytes of all 16-bit samples, and then the high ones. */
SPIM_WIDE_LOOP static void join_bytes(const char *restrict halves, size_t count, char *restrict out)
{
    for (size_t i = 0; i < count; i++) {
        out[2 * i] = halves[i];
        out[2 * i + 1] = halves[count + i];
    }
}

spim_status spim_czi_decode(void *user, const spim_tile *tile, spim_decoding job, spim_error *err)
{
    if (tile->encoding == CZI_JPEG_XR) return spim_czi_decode_jpeg_xr(user, *tile, job, err);
    if (tile->encoding == CZI_ZSTD0) return spim_decode_into("zstd", job.stored, job.pixels, err);
    const char *head = job.stored.data;
    if (job.stored.size <= 3 || (*head != 1 && (*head != 3 || head[1] != 1)))
        return spim_fail(err, SPIM_ERR_FORMAT, "it has no valid zstd1 header");
    const spim_bytes stream = {job.stored.data + *head, job.stored.size - (size_t)*head};
    if (*head == 1 || !(head[2] & 1) || (tile->pixel_bytes != 2 && tile->pixel_bytes != 6))
        return spim_decode_into("zstd", stream, job.pixels, err);
    SPIM_TRY(spim_decode_into("zstd", stream, (spim_bytes){job.spare, job.pixels.size}, err));
    join_bytes(job.spare, job.pixels.size / 2, job.pixels.data);
    return SPIM_OK;
}
