/* The files of web/page, which are built in. */
#ifndef VIEWER_WEB_PAGE_H
#define VIEWER_WEB_PAGE_H

#include <spimray.h>

typedef struct {
    const char *name;
    const unsigned char *text;
} page_file;

/* The row after the last has no name. */
extern const page_file page_files[];

/* NULL past the last. */
SPIM_API const page_file *page_file_at(int index);
/* NULL if there is no such file. */
const char *page_text(const char *name);

#endif
