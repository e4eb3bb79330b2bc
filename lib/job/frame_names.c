#include "job/frame_names.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/text.h"
#include "os/path.h"

/* The last %d or %0Nd in the file's name is the number. Any other % is part of the name. */
bool spim_frame_names_parse(const char *text, spim_frame_names *names)
{
    const char *name = spim_path_name(text);
    *names = (spim_frame_names){text, ".png", (int)strlen(text), 4, *name != '\0'};
    if (*text && (!*name || spim_path_is_folder(text))) return true;

    bool found = false;
    for (const char *mark = strchr(name, '%'); mark; mark = strchr(mark + 1, '%')) {
        size_t length = strspn(mark + 1, "0123456789");
        if (length > 2 || mark[1 + length] != 'd') continue;
        *names = (spim_frame_names){text, mark + 2 + length, (int)(mark - text),
                                    (int)strtol(mark + 1, NULL, 10), false};
        found = true;
    }
    return found && spim_same_word(spim_path_extension(text), ".png");
}

char *spim_frame_name(const spim_frame_names *names, int64_t number)
{
    spim_builder name = {0};
    spim_builder_add(&name, "%.*s%s%0*" PRId64 "%s", names->before_length, names->before,
                     names->needs_separator ? "/" : "", names->digits, number, names->after);
    return spim_builder_finish(&name);
}
