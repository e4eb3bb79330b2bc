/* JPEG XR, through libjxr's codec. That crashes on about one damaged picture in five, so it runs in
 * a process of its own. */
#include "formats/czi/czi.h"

#if SPIM_HAS_JPEG_XR

#include <stdlib.h>
#include <windowsmediaphoto.h>

/* The container is a TIFF directory. */
static bool find_codestream(spim_bytes file, spim_bytes *stream)
{
    enum { ENTRY_BYTES = 12, IMAGE_OFFSET = 0xBCC0, IMAGE_BYTES, HEADER_BYTES = 16 };
    if (file.size < 8 || memcmp(file.data, "II\xBC", 3) != 0) return false;
    uint64_t at = spim_u32_at(file.data + 4) + 2, offset = 0, bytes = 0;
    for (uint64_t left = at <= file.size ? spim_u16_at(file.data + at - 2) : 0;
         left && at + ENTRY_BYTES <= file.size; left--, at += ENTRY_BYTES) {
        if (spim_u16_at(file.data + at) == IMAGE_OFFSET) offset = spim_u32_at(file.data + at + 8);
        if (spim_u16_at(file.data + at) == IMAGE_BYTES) bytes = spim_u32_at(file.data + at + 8);
    }
    if (bytes < HEADER_BYTES || offset + bytes > file.size) return false;
    *stream = (spim_bytes){file.data + offset, bytes};
    return memcmp(stream->data, "WMPHOTO", 8) == 0;
}

/* ZEN's pyramids have pictures that are a pixel larger or smaller than they are listed. */
static bool suits(const CWMImageInfo *image, const spim_tile *tile)
{
    const int64_t spare = tile->shrink > 1 ? 2 : 0, width = (int64_t)image->cWidth,
                  height = (int64_t)image->cHeight;
    const int samples = image->cfColorFormat == Y_ONLY ? 1 : 3 * (image->cfColorFormat == CF_RGB);
    const int bytes = (image->bdBitDepth == BD_8) + 2 * (image->bdBitDepth == BD_16) +
                      4 * (image->bdBitDepth == BD_32F);
    return samples * bytes == tile->pixel_bytes && width + spare >= tile->size[0] &&
           height + spare >= tile->size[1] && width <= 2 * (int64_t)tile->size[0] &&
           height <= 2 * (int64_t)tile->size[1];
}

/* Crops the picture, or repeats its edge. */
static void fit(const CWMImageBufferInfo *picture, size_t width, const spim_tile *tile, char *out)
{
    const size_t pixel = (size_t)tile->pixel_bytes, row = (size_t)tile->row_bytes,
                 held = spim_size_min(width * pixel, row);
    for (size_t y = 0; y < (size_t)tile->size[1]; y++, out += row) {
        memcpy(out, (char *)picture->pv + spim_size_min(y, picture->cLine - 1) * picture->cbStride,
               held);
        for (size_t at = held; at < row; at += pixel) memcpy(out + at, out + at - pixel, pixel);
    }
}

/* A failure ends the process, and so needs no cleaning up. */
bool spim_czi_undo_jpeg_xr(const void *setting, spim_bytes stored, spim_bytes pixels)
{
    enum { MACROBLOCK = 16 };
    const spim_tile *tile = setting;
    CWMImageInfo image = {.cBitsPerUnit = 8 * (size_t)tile->pixel_bytes, .bRGB = true};
    CWMIStrCodecParam codec = {0};
    CTXSTRCODEC decoder;
    if (CreateWS_Memory(&codec.pWStream, stored.data, stored.size) ||
        ImageStrDecGetInfo(&image, &codec) || !suits(&image, tile))
        return false;
    image.oOrientation = O_NONE;
    const size_t width = image.cWidth, height = image.cHeight; /* which are padded next */
    if (ImageStrDecInit(&image, &codec, &decoder)) return false;
    const size_t pitch = image.cWidth * (size_t)tile->pixel_bytes;
    CWMImageBufferInfo picture = {malloc(pitch * image.cHeight + 1), height, pitch,
                                  .uiLastMBRow =
                                      (unsigned)spim_ceil_div((int64_t)image.cHeight, MACROBLOCK)};
    const bool done = picture.pv && !ImageStrDecDecode(decoder, &picture, &(size_t){0});
    if (done) fit(&picture, width, tile, pixels.data);
    free(picture.pv);
    ImageStrDecTerm(decoder);
    codec.pWStream->Close(&codec.pWStream);
    return done;
}

spim_status spim_czi_decode_jpeg_xr(spim_isolation *decoder, spim_tile tile, spim_decoding job,
                                    spim_error *err)
{
    spim_bytes stream;
    bool done = false;
    if (find_codestream(job.stored, &stream) &&
        job.pixels.size == (size_t)(tile.row_bytes * tile.size[1]))
        SPIM_TRY(spim_isolation_run(decoder, (spim_bytes){(char *)&tile, sizeof tile}, stream,
                                    job.pixels, &done, err));
    if (done) return SPIM_OK;
    return spim_fail(err, SPIM_ERR_FORMAT,
                     "it is not valid JPEG XR of the subblock's size and type");
}

#else

bool spim_czi_undo_jpeg_xr(const void *setting, spim_bytes stored, spim_bytes pixels)
{
    (void)setting, (void)stored, (void)pixels;
    return false;
}

spim_status spim_czi_decode_jpeg_xr(spim_isolation *decoder, spim_tile tile, spim_decoding job,
                                    spim_error *err)
{
    (void)decoder, (void)tile, (void)job;
    return spim_fail(err, SPIM_ERR_FORMAT,
                     "it is JPEG XR, and this spimray was built without libjxr; build it with "
                     "-DSPIMRAY_JPEG_XR=ON");
}

#endif
