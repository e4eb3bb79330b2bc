/* The calls in which other libraries crash or leak if an allocation fails. They get no faults. */
#include <blosc.h>
#include <tiffio.h>

#include "trial.h"

/* libtiff 4.5 loses its lists of tags if they cannot grow. */
void *_TIFFrealloc(void *p, tmsize_t s)
{
    return SPARED(_TIFFrealloc, p, s);
}

/* Blosc 1.21 does not check for its scratch memory. */
int blosc_compress_ctx(int clevel, int doshuffle, size_t typesize, size_t nbytes, const void *src,
                       void *dest, size_t destsize, const char *compressor, size_t blocksize,
                       int numinternalthreads)
{
    return SPARED(blosc_compress_ctx, clevel, doshuffle, typesize, nbytes, src, dest, destsize,
                  compressor, blocksize, numinternalthreads);
}

int blosc_decompress_ctx(const void *src, void *dest, size_t destsize, int numinternalthreads)
{
    return SPARED(blosc_decompress_ctx, src, dest, destsize, numinternalthreads);
}
