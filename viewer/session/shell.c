/* The commands that make the picture or the movie elsewhere, for a POSIX shell. */
#include <ctype.h>

#include "session/session.h"

static void write_quoted(FILE *stream, const char *word)
{
    bool plain = *word;
    for (const char *letter = word; *letter; letter++)
        plain &= isalnum((unsigned char)*letter) || strchr("-_./:,+=", *letter);
    if (!plain) (void)fputc('\'', stream);
    for (; *word; word++) (void)(*word == '\'' ? fputs("'\\''", stream) : fputc(*word, stream));
    if (!plain) (void)fputc('\'', stream);
}

char *shell_command(const char *start, const char *const *words)
{
    char *text = NULL;
    size_t length;
    FILE *stream = must(open_memstream(&text, &length));
    (void)fputs(start, stream);
    for (; *words; words++) {
        (void)fputc(' ', stream);
        write_quoted(stream, *words);
    }
    (void)fclose(stream);
    return must(text);
}

/* With whole paths, which stay true in whatever folder the command is pasted. */
char *shell_render_command(session *s)
{
    spim_error err;
    spim_scene *scene = output_scene(s, 1), *rooted = NULL;
    char *json, *start = NULL;
    spim_status status = spim_scene_to_json(scene, "/", &json, &err);
    if (!status) status = spim_scene_from_json(json, "/", &rooted, &err);
    if (!status) status = spim_scene_to_command(rooted, &start, &err);
    const phrase stem = session_stem(s);
    char *name = output_free_name(phrase_of(*stem.text == '-' ? "./%s" : "%s", stem.text).text,
                                  INT_MAX, ".png");
    char *text = session_check(s, status, &err) ? shell_command(start, WORDS("-o", name)) : NULL;
    free(name);
    spim_text_free(start);
    spim_text_free(json);
    spim_scene_destroy(rooted);
    spim_scene_destroy(scene);
    return text;
}
