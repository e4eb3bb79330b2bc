/* Small things that every part of the library uses. */
#ifndef SPIM_BASE_COMMON_H
#define SPIM_BASE_COMMON_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define SPIM_COUNT(array) ((int)(sizeof(array) / sizeof((array)[0])))
#define SPIM_PRINTF(format_at) __attribute__((format(printf, (format_at), (format_at) + 1)))
#define SPIM_MIB ((uint64_t)1 << 20)
#define SPIM_PI 3.14159265358979323846

/* For loops over voxels: compiled a second time for AVX2, and chosen when the library loads. */
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__) && \
    !defined(__SANITIZE_THREAD__)
#define SPIM_WIDE_LOOP __attribute__((target_clones("avx2", "default")))
#else
#define SPIM_WIDE_LOOP
#endif

/* Rows of a file or buffer on their way to rows in host memory; all in bytes. */
typedef struct {
    size_t offset, pitch, host_pitch, length, count;
} spim_rows;

static inline int64_t spim_min(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static inline int64_t spim_max(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

static inline int64_t spim_clamp(int64_t value, int64_t low, int64_t high)
{
    return spim_max(low, spim_min(value, high));
}

/* For value >= 0 and step > 0. */
static inline int64_t spim_ceil_div(int64_t value, int64_t step)
{
    return (value + step - 1) / step;
}

static inline int64_t spim_round_up(int64_t value, int64_t step)
{
    return spim_ceil_div(value, step) * step;
}

/* Size arithmetic that sticks at UINT64_MAX, which then fails every limit and allocation. */
static inline uint64_t spim_size_mul(uint64_t a, uint64_t b)
{
    uint64_t product;
    return __builtin_mul_overflow(a, b, &product) ? UINT64_MAX : product;
}

static inline uint64_t spim_size_add(uint64_t a, uint64_t b)
{
    return a > UINT64_MAX - b ? UINT64_MAX : a + b;
}

static inline uint64_t spim_size_min(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static inline uint64_t spim_size_product(const int64_t size[3])
{
    return spim_size_mul(spim_size_mul((uint64_t)size[0], (uint64_t)size[1]), (uint64_t)size[2]);
}

/* FNV-1a, continued from an earlier `hash` or from 0. */
static inline uint64_t spim_hash(uint64_t hash, const void *data, size_t bytes)
{
    if (!hash) hash = 14695981039346656037U;
    for (size_t i = 0; i < bytes; i++) {
        unsigned char byte;
        memcpy(&byte, (const char *)data + i, 1);
        hash = (hash ^ byte) * 1099511628211U;
    }
    return hash;
}

#endif
