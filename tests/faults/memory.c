/* Stand-ins for the calls that take memory or start a thread. */
#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "trial.h"

/* dlsym itself allocates, so these are found by their second names: a sanitizer's, or glibc's. */
#define ALLOCATOR(name)                                                                           \
    extern __typeof__(name) checked_##name __asm__("__interceptor_" #name) __attribute__((weak)); \
    extern __typeof__(name) plain_##name __asm__("__libc_" #name)
#define NEXT(name) (checked_##name ? checked_##name : plain_##name)
ALLOCATOR(malloc);
ALLOCATOR(calloc);
ALLOCATOR(realloc);
ALLOCATOR(free);

void *malloc(size_t bytes)
{
    void *memory = trial_fault(CALL_MEMORY, __func__) ? NULL : NEXT(malloc)(bytes);
    HOLD("memory", memory);
    return memory;
}

void *calloc(size_t count, size_t bytes)
{
    void *memory = trial_fault(CALL_MEMORY, __func__) ? NULL : NEXT(calloc)(count, bytes);
    HOLD("memory", memory);
    return memory;
}

void *realloc(void *old, size_t bytes)
{
    if (bytes && trial_fault(CALL_MEMORY, __func__)) return NULL;
    trial_release((uintptr_t)old);
    void *memory = NEXT(realloc)(old, bytes);
    HOLD("memory", memory || !bytes ? memory : old);
    return memory;
}

/* A sanitizer's own version would pass by the ledger. */
void *reallocarray(void *old, size_t count, size_t bytes)
{
    return __builtin_mul_overflow(count, bytes, &bytes) ? NULL : realloc(old, bytes);
}

int posix_memalign(void **memory, size_t alignment, size_t bytes)
{
    int code = trial_fault(CALL_MEMORY, __func__);
    if (!code) code = REAL(posix_memalign)(memory, alignment, bytes);
    if (!code) HOLD("memory", *memory);
    return code;
}

void free(void *memory)
{
    trial_release((uintptr_t)memory);
    NEXT(free)(memory);
}

/* NOLINTBEGIN(performance-no-int-to-ptr): MAP_FAILED is libc's */
void *mmap64(void *address, size_t bytes, int protection, int flags, int file, off_t offset)
{
    if (trial_fault(CALL_MEMORY, __func__)) return MAP_FAILED;
    void *pages = REAL(mmap64)(address, bytes, protection, flags, file, offset);
    if (pages != MAP_FAILED) HOLD("pages", pages);
    return pages;
}
/* NOLINTEND(performance-no-int-to-ptr) */

int munmap(void *pages, size_t bytes)
{
    trial_release((uintptr_t)pages);
    return REAL(munmap)(pages, bytes);
}

typedef struct {
    void *(*run)(void *);
    void *argument;
} errand;

static void *run_in_trial(void *given)
{
    errand own = *(errand *)given;
    free(given);
    trial_admit_thread(true);
    void *result = own.run(own.argument);
    trial_admit_thread(false);
    return result;
}

int pthread_create(pthread_t *thread, const pthread_attr_t *how, void *(*run)(void *),
                   void *argument)
{
    if (!trial_has_thread()) return REAL(pthread_create)(thread, how, run, argument);
    if (trial_fault(CALL_MEMORY, __func__)) return EAGAIN;
    errand *given = NEXT(malloc)(sizeof *given);
    *given = (errand){run, argument};
    if (SPARED(pthread_create, thread, how, run_in_trial, given)) abort();
    HOLD("a thread", *thread);
    return 0;
}

int pthread_join(pthread_t thread, void **result)
{
    trial_release(thread);
    return REAL(pthread_join)(thread, result);
}
