/* The command's own errors, and the exit status of any. */
#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>

#include "cli.h"

void cli_set_error(spim_error *err, spim_status status, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    (void)vsnprintf(err->message, sizeof err->message, format, args);
    va_end(args);
    spim_redact(err->message, sizeof err->message);
    err->status = status;
}

int cli_exit_status(spim_status status, const spim_error *err)
{
    if (!status && fflush(stdout) == 0 && !ferror(stdout)) return EXIT_SUCCESS;
    if (!status && errno == EPIPE) return EXIT_FAILURE; /* its reader has had enough */
    (void)fprintf(stderr, "spimray: %s%s\n", status == SPIM_ERR_CANCELLED ? "" : "error: ",
                  status ? err->message : "cannot write to standard output");
    if (status == SPIM_ERR_CANCELLED) return EXIT_INTERRUPTED;
    return status == SPIM_ERR_ARGUMENT ? EXIT_USAGE : EXIT_FAILURE;
}
