#include "volume/integer_peaks.h"

SPIM_WIDE_LOOP static unsigned raise_bytes(uint8_t *restrict peaks, const uint8_t *restrict row,
                                           int64_t count)
{
    uint8_t least = UINT8_MAX;
    for (int64_t x = 0; x < count; x++) {
        peaks[x] = row[x] > peaks[x] ? row[x] : peaks[x];
        least = row[x] < least ? row[x] : least;
    }
    return least;
}

SPIM_WIDE_LOOP static unsigned raise_words(uint16_t *restrict peaks, const uint16_t *restrict row,
                                           int64_t count)
{
    uint16_t least = UINT16_MAX;
    for (int64_t x = 0; x < count; x++) {
        peaks[x] = row[x] > peaks[x] ? row[x] : peaks[x];
        least = row[x] < least ? row[x] : least;
    }
    return least;
}

unsigned spim_raise_integer_peaks(void *peaks, const void *row, int voxel_bytes, int64_t count)
{
    return voxel_bytes == 1 ? raise_bytes(peaks, row, count) : raise_words(peaks, row, count);
}
