/* A program's source as one text, and a compiler's places in it. */
#ifndef SPIM_COMPUTE_PROGRAM_TEXT_H
#define SPIM_COMPUTE_PROGRAM_TEXT_H

#include "base/text.h"

/* The files of kernels/, ended by a NULL name. The build generates the table. */
typedef struct {
    const char *name;
    const unsigned char *text;
} spim_kernel_file;
extern const spim_kernel_file spim_kernel_files[];

/* The caller frees both results, which are NULL if memory ran out. `users_code` may be NULL, and
 * `file` may be several names with spaces between. */
char *spim_program_text(const char *users_code, const char *file);
/* A compiler's log, with the files and lines that the source was made from. Cuts up `raw`. */
char *spim_program_log(char *raw, const char *source);

#endif
