/* Points, tracks and traces, which join the volume on show where any other file replaces it. */
#include "session/session.h"

const char *const annotation_options[] = {"points", "tracks", "swc", NULL};

void annotations_set(session *s, const char *option, const char *path)
{
    const char *before = spim_scene_word(s->doc.scene, option, 0);
    if (before && path && strcmp(before, path) == 0)
        s->reloads++; /* it may have changed since */
    else if (before)
        session_set(s, "color-by", NULL); /* it may be a column of the file that goes */
    s->edited |= session_set(s, option, path);
}

void annotations_add(session *s, const char *const *paths, int count)
{
    for (const char *const *option = annotation_options; *option; option++) {
        const char *taken = NULL;
        for (int i = 0; i < count; i++) {
            const char *own = spim_annotation_option(paths[i]);
            if (!own || strcmp(own, *option) != 0) continue;
            if (!taken)
                annotations_set(s, own, taken = paths[i]);
            else
                messages_add(
                    &s->messages, MESSAGE_WARNING,
                    phrase_of("a scene has one file of %s, so '%s' is left out", own, paths[i])
                        .text);
        }
    }
}
