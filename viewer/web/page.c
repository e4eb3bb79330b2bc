#include "web/page.h"

#include <string.h>

const page_file *page_file_at(int index)
{
    const page_file *file = page_files;
    while (file->name && index--) file++;
    return file->name ? file : NULL;
}

const char *page_text(const char *name)
{
    const page_file *file = page_files;
    while (file->name && strcmp(file->name, name) != 0) file++;
    return (const char *)file->text;
}
