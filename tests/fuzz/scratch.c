/* The scratch folder, and the files of an input in it. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"
#include "fuzz.h"

#define MARK "\n==> "
enum { MOST_ENTRIES = 256 };

static char folder[1024];
static spim_names entries; /* in the order of their making */

bool fuzz_is_inside(const char *path)
{
    if (*folder && spim_starts_with(path, folder) && strchr("/", path[strlen(folder)]))
        return !strstr(path, "..");
    return *path != '/' && !strstr(path, "..");
}

void fuzz_empty_scratch(void)
{
    for (int64_t i = entries.count - 1; i >= 0; i--) (void)remove(entries.items[i]);
    spim_names_clear(&entries);
}

static void remove_scratch(void)
{
    rmdir(folder);
}

void fuzz_enter_scratch(void)
{
    const char *parent = getenv("TMPDIR");
    spim_format(folder, sizeof folder, "%s/spimray-fuzz-XXXXXX", parent ? parent : "/tmp");
    fuzz_require(mkdtemp(folder) && !chdir(folder) && !atexit(remove_scratch),
                 "there is a scratch folder", folder);
}

static int create_file(char *name)
{
    if (*name == '/' || !fuzz_is_inside(name) || entries.count >= MOST_ENTRIES) return -1;
    for (char *slash = name; (slash = strchr(slash, '/')); *slash++ = '/') {
        *slash = '\0';
        if (!mkdir(name, 0700)) spim_names_add(&entries, name, NULL);
    }
    const int file = open(name, O_WRONLY | O_CREAT | O_EXCL, 0600);
    if (file >= 0) spim_names_add(&entries, name, NULL);
    return file;
}

static void put(int file, const void *bytes, size_t size, off_t at)
{
    fuzz_require(pwrite(file, bytes, size, at) == (ssize_t)size, "a file is written", folder);
}

/* Makes `value` that of a TIFF's tag, whose count and offset lie at byte `at`. So a description
 * can grow and shrink in a file that stays sound. */
static void append_tag(int file, off_t at, spim_bytes value)
{
    const off_t end = lseek(file, 0, SEEK_END);
    if (at < 0 || at + 8 > end) return;
    const uint32_t count_and_offset[2] = {(uint32_t)value.size + 1, (uint32_t)end};
    put(file, value.data, value.size + 1, end);
    put(file, count_and_offset, sizeof count_and_offset, at);
}

spim_bytes fuzz_cut(spim_bytes *rest, const char *separator)
{
    spim_bytes part = *rest;
    char *end = memmem(part.data, part.size, separator, strlen(separator));
    *rest = (spim_bytes){0};
    if (!end) return part;
    *end = '\0';
    const size_t size = (size_t)(end - part.data);
    *rest = (spim_bytes){end + strlen(separator), part.size - size - strlen(separator)};
    return (spim_bytes){part.data, size};
}

fuzz_input fuzz_unpack(spim_bytes bytes)
{
    fuzz_input input = {.text = fuzz_cut(&bytes, MARK).data, .first = "", &entries};
    int file = -1;
    while (bytes.data) {
        spim_bytes content = fuzz_cut(&bytes, MARK);
        char *name = fuzz_cut(&content, "\n").data;
        if (!content.data) continue;
        if (*name == '@') {
            if (file >= 0) append_tag(file, (uint16_t)strtol(name + 1, NULL, 10), content);
            continue;
        }
        if (file >= 0) close(file);
        file = create_file(name);
        if (file >= 0) put(file, content.data, content.size, 0);
        if (!*input.first) input.first = name;
    }
    if (file >= 0) close(file);
    return input;
}
