/* libFuzzer's entry. $SPIMRAY_FUZZ names the target function. */
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "fuzz.h"

static fuzz_target *target;

void fuzz_say(const char *format, ...)
{
    char line[4096];
    va_list args;
    va_start(args, format);
    (void)vsnprintf(line, sizeof line, format, args); /* so that the sanitizers see the texts */
    va_end(args);
    if (!SPIM_FUZZING) (void)puts(line);
}

void fuzz_fail(const char *promise, const char *detail)
{
    (void)fprintf(stderr, "broken promise: %s\n%s\n", promise, detail);
    abort();
}

void fuzz_require_same(const char *text, const char *again, const char *promise)
{
    if (strcmp(text, again) != 0) (void)fprintf(stderr, "%s\n", text);
    fuzz_require(strcmp(text, again) == 0, promise, again);
}

static void say_logged(void *user, spim_log_level level, const char *message)
{
    (void)user;
    if (level != SPIM_LOG_DEBUG) fuzz_say("note: %s", message);
}

/* NOLINTNEXTLINE(readability-non-const-parameter): libFuzzer's signature */
int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    static const struct {
        const char *name;
        fuzz_target *run;
    } targets[] = {
        {"source", fuzz_source},
        {"scene", fuzz_scene},
        {"keyframes", fuzz_keyframes},
        {"filters", fuzz_filters},
        {"luxendo", fuzz_luxendo},
        {"marks", fuzz_marks},
        {"view", fuzz_view},
#if FUZZ_HAS_HDF5
        {"hdf5", fuzz_hdf5}
#endif
    };
    (void)argc, (void)argv;
    const char *name = getenv("SPIMRAY_FUZZ");
    for (int i = 0; name && i < SPIM_COUNT(targets); i++)
        if (strcmp(name, targets[i].name) == 0) target = targets[i].run;
    fuzz_require(target, "SPIMRAY_FUZZ names a file of tests/fuzz/targets", "");
    fuzz_enter_scratch();
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *bytes = calloc(size + 1, 1);
    fuzz_require(bytes, "there is memory for the input", "");
    fuzz_input input = fuzz_unpack((spim_bytes){memcpy(bytes, data, size), size});
    spim_error err = {0};
    fuzz_require(!spim_context_create(SPIM_CONTEXT_PARAMS(.log = say_logged), &input.ctx, &err),
                 "a context is made", err.message);
    fuzz_is_fenced = true;
    if (target(&input, &err)) {
        fuzz_require(*err.message && !strchr(err.message, '\n'), "a refusal has one line",
                     err.message);
        fuzz_say("error: %s", err.message);
    }
    spim_context_destroy(input.ctx);
    fuzz_is_fenced = false;
    fuzz_empty_scratch();
    free(bytes);
    return 0;
}
