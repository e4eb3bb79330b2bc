/* Errors, messages and progress. */
#ifndef SPIMRAY_BASE_H
#define SPIMRAY_BASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#define SPIM_LINKAGE extern "C"
#else
#define SPIM_LINKAGE extern
#endif

#ifdef __GNUC__
#define SPIM_API SPIM_LINKAGE __attribute__((visibility("default")))
#else
#define SPIM_API SPIM_LINKAGE
#endif

/* A pointer to a parameter struct with its size filled in, for C. The size lets a struct grow
 * without breaking programs that were built against an older one. */
#define SPIM_PARAMS(type, ...) (&(type){.struct_size = sizeof(type), __VA_ARGS__})

typedef enum {
    SPIM_OK = 0,
    SPIM_ERR_ARGUMENT, /* a wrong option or parameter */
    SPIM_ERR_IO,       /* a file cannot be read or written */
    SPIM_ERR_FORMAT,   /* a file is damaged, or of a kind that is not supported */
    SPIM_ERR_MEMORY,   /* host or device memory ran out */
    SPIM_ERR_DEVICE,   /* there is no usable OpenCL device, or it failed */
    SPIM_ERR_CANCELLED /* the progress callback returned false */
} spim_status;

typedef struct {
    spim_status status;
    char message[1024]; /* one line: the object, the cause and the remedy */
} spim_error;

typedef enum {
    SPIM_LOG_DEBUG,  /* timings and internal choices */
    SPIM_LOG_NOTE,   /* something was assumed or chosen for the user */
    SPIM_LOG_WARNING /* the result differs from what was asked for */
} spim_log_level;

/* Both callbacks run on the thread that made the call, and must not call the library. So a context
 * that threads share may log on several at once. Their texts last only until they return. */
typedef void (*spim_log_fn)(void *user, spim_log_level level, const char *message);

/* `task` is a word such as "loading", and `fraction` runs from 0 to 1 within it.
 * Returning false cancels the call. */
typedef bool (*spim_progress_fn)(void *user, const char *task, double fraction);

/* The library's version, "major.minor.patch". */
SPIM_API const char *spim_version(void);

/* Frees text that the library allocated for the caller. */
SPIM_API void spim_text_free(char *text);

/* Makes a text, which has room for `size` bytes, fit to be passed on, as the library's messages
 * are. URLs lose their user, password and query. In paths, the home becomes ~ and a folder with the
 * user's name $USER. */
SPIM_API void spim_redact(char *text, size_t size);

/* The entry of the NULL-terminated `names` that `typed` is most likely a slip for, or NULL. */
SPIM_API const char *spim_suggest(const char *typed, const char *const *names);

#endif
