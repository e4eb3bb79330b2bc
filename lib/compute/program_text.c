#include "compute/program_text.h"

#include <stdlib.h>

/* Pastes includes in, since a driver's compiler could only look for them on disk. No two files of
 * kernels/ have the same name, so their folders do not count.
 * NOLINTNEXTLINE(misc-no-recursion): as deep as our own files nest */
static void paste_file(spim_builder *source, const char *name, size_t name_length)
{
    static const char include[] = "#include \"";
    const spim_kernel_file *file = spim_kernel_files;
    while (file->name &&
           (strlen(file->name) != name_length || strncmp(file->name, name, name_length) != 0))
        file++;
    if (!file->name) {
        spim_builder_add(source, "#error there is no kernel file %.*s\n", (int)name_length, name);
        return;
    }
    spim_builder_add(source, "#line 1 \"%s\"\n", file->name);
    int number = 1;
    for (const char *line = (const char *)file->text; *line; number++) {
        size_t length = strcspn(line, "\n");
        if (spim_starts_with(line, include)) {
            const char *included = line + strlen(include);
            while (included[strcspn(included, "/\"")] == '/') included = strchr(included, '/') + 1;
            paste_file(source, included, strcspn(included, "\""));
            spim_builder_add(source, "#line %d \"%s\"\n", number + 1, file->name);
        } else {
            spim_builder_add(source, "%.*s\n", (int)length, line);
        }
        line += length + (line[length] != '\0');
    }
}

char *spim_program_text(const char *users_code, const char *file)
{
    spim_builder source = {0};
    if (users_code) spim_builder_add(&source, "%s\n", users_code);
    for (; *file; file += strcspn(file, " "), file += *file != '\0')
        paste_file(&source, file, strcspn(file, " "));
    return spim_builder_finish(&source);
}

/* Some compilers, NVIDIA's among them, count the lines of the whole source and heed no #line. This
 * adds a place such as "<kernel>:12" as the directives have it, and returns what follows. */
static const char *add_place(spim_builder *log, const char *text, const char *source)
{
    static const char whole[] = "<kernel>:", directive[] = "#line ";
    if (!spim_starts_with(text, whole)) return text;
    char *rest, *name = NULL;
    long number = 1;
    for (long left = strtol(text + strlen(whole), &rest, 10); left > 1 && *source; left--) {
        number = spim_starts_with(source, directive) ? strtol(source + strlen(directive), &name, 10)
                                                     : number + 1;
        source += strcspn(source, "\n");
        source += *source != '\0';
    }
    if (!name || !spim_starts_with(name, " \"")) return text;
    spim_builder_add(log, "%.*s:%ld", (int)strcspn(name + 2, "\"\n"), name + 2, number);
    return rest;
}

char *spim_program_log(char *raw, const char *source)
{
    spim_builder log = {0};
    for (char *rest = raw; rest;)
        spim_builder_add(&log, "%s\n", add_place(&log, spim_split(&rest, '\n'), source));
    return spim_builder_finish(&log);
}
