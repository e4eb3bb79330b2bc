#include "formats/tiff_write.h"

#include "base/text.h"
#include "formats/tiff/file.h"

#define CLASSIC_LIMIT (4000 * SPIM_MIB)

/* With "images=" between these, ImageJ would take the planes to lie back to back, but libtiff puts
 * a directory between them. Every other writer of ImageJ's format has it, so they also mark a
 * layer. */
#define LAYER_START "ImageJ=1.11a\nchannels="
#define LAYER_END "\nhyperstack=true\nmode=grayscale\nunit="

bool spim_tiff_holds_layer(const char *head, size_t bytes)
{
    const char *start = memmem(head, bytes, LAYER_START, strlen(LAYER_START));
    if (!start) return false;
    start += strlen(LAYER_START);
    return spim_starts_with(start + strspn(start, "0123456789"), LAYER_END);
}

static bool write_page(TIFF *tiff, const spim_float_pages *image, int page)
{
    TIFFSetField(tiff, TIFFTAG_IMAGEWIDTH, (uint32_t)image->width);
    TIFFSetField(tiff, TIFFTAG_IMAGELENGTH, (uint32_t)image->height);
    TIFFSetField(tiff, TIFFTAG_BITSPERSAMPLE, 32);
    TIFFSetField(tiff, TIFFTAG_SAMPLESPERPIXEL, 1);
    TIFFSetField(tiff, TIFFTAG_SAMPLEFORMAT, SAMPLEFORMAT_IEEEFP);
    TIFFSetField(tiff, TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK);
    TIFFSetField(tiff, TIFFTAG_ROWSPERSTRIP, (uint32_t)image->height);
    TIFFSetField(tiff, TIFFTAG_RESOLUTIONUNIT, RESUNIT_NONE);
    TIFFSetField(tiff, TIFFTAG_XRESOLUTION, 1 / image->pixel_size[0]);
    TIFFSetField(tiff, TIFFTAG_YRESOLUTION, 1 / image->pixel_size[1]);
    if (page == 0) {

        char description[128];
        spim_format(description, sizeof description, LAYER_START "%d" LAYER_END "%s\n",
                    image->pages, image->calibrated ? "micron" : "pixel");
        TIFFSetField(tiff, TIFFTAG_IMAGEDESCRIPTION, description);
        if (!*spim_tiff_text(tiff, TIFFTAG_IMAGEDESCRIPTION)) { /* libtiff had no memory for it */
            TIFFUnsetField(tiff, TIFFTAG_IMAGEDESCRIPTION);
            return false;
        }
    }
    tmsize_t count = (tmsize_t)image->width * image->height;
    /* The directory goes before its plane. With the first two planes ahead of the second directory,
     * tifffile would take a file of two pages for one whose planes lie back to back. */
    return TIFFCheckpointDirectory(tiff) &&
           TIFFWriteRawStrip(tiff, 0, (void *)(image->values + page * count),
                             count * (tmsize_t)sizeof(float)) >= 0 &&
           TIFFWriteDirectory(tiff);
}

spim_status spim_tiff_write_floats(spim_output *output, const spim_float_pages *image,
                                   spim_error *err)
{
    uint64_t count =
        spim_size_product((const int64_t[]){image->width, image->height, image->pages});
    spim_tiff_handle *handle =
        spim_tiff_open_writer(output->stream, count * sizeof(float) > CLASSIC_LIMIT);
    bool written = handle;
    for (int page = 0; written && page < image->pages; page++)
        written = write_page(handle->tiff, image, page);
    spim_status status = written ? SPIM_OK : spim_output_failure(output, err);
    spim_tiff_close(handle);
    return status;
}
