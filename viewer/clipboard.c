/* Text and shell commands for the clipboard. */
#include <stdio.h>
#include <stdlib.h>

#include "app.h"

void clipboard_copy(app *a, const char *text, const char *note)
{
    if (SDL_SetClipboardText(text) == 0)
        app_note(a, note);
    else
        messages_add(&a->messages, MESSAGE_ERROR,
                     phrase_of("cannot use the clipboard: %s", SDL_GetError()).text);
}

static void write_quoted(FILE *stream, const char *word)
{
    bool plain = *word;
    for (const char *letter = word; *letter; letter++)
        plain &= SDL_isalnum(*letter) || strchr("-_./:,+=", *letter);
    if (!plain) (void)fputc('\'', stream);
    for (; *word; word++) (void)(*word == '\'' ? fputs("'\\''", stream) : fputc(*word, stream));
    if (!plain) (void)fputc('\'', stream);
}

void clipboard_copy_words(app *a, const char *const *words, const char *note)
{
    char *text = NULL;
    size_t length;
    FILE *stream = must(open_memstream(&text, &length));
    for (; *words; words++) {
        write_quoted(stream, *words);
        if (words[1]) (void)fputc(' ', stream);
    }
    (void)fclose(stream);
    clipboard_copy(a, must(text), note);
    free(text);
}

/* With whole paths, which stay true in whatever folder the command is pasted. */
static spim_status command_for(const spim_scene *scene, char **out, spim_error *err)
{
    char *json;
    spim_scene *rooted = NULL;
    *out = NULL;
    spim_status status = spim_scene_to_json(scene, "/", &json, err);
    if (!status) status = spim_scene_from_json(json, "/", &rooted, err);
    if (!status) status = spim_scene_to_command(rooted, out, err);
    spim_scene_destroy(rooted);
    spim_text_free(json);
    return status;
}

void clipboard_copy_command(app *a)
{
    spim_error err;
    spim_scene *scene = output_scene(a, 1);
    char *command;
    if (app_check(a, command_for(scene, &command, &err), &err)) {
        char *text = NULL, *name = output_free_name(app_stem(a).text, INT_MAX, ".png");
        size_t length;
        FILE *stream = must(open_memstream(&text, &length));
        (void)fprintf(stream, "%s -o %s", command, name[0] == '-' ? "./" : "");
        write_quoted(stream, name);
        (void)fclose(stream);
        clipboard_copy(a, must(text), "Copied the command for this picture");
        free(text);
        free(name);
    }
    spim_text_free(command);
    spim_scene_destroy(scene);
}
