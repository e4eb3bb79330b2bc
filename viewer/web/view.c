#include "web/view.h"

#include <ctype.h>
#include <stdarg.h>
#include <string.h>

#include "session/must.h"
#include "session/options.h"

/* A number, a switch or a choice names nothing. A text may, unless its option is listed here. */
static const char *const plain_texts[] = {
    "channels",  "opacity-curve", "light", "label-ids", "background",
    "scale-bar", "channel-names", "text",  "color-by",  NULL};
static const char *const colors[] = {"color", "point-color", NULL};

/* In a view, the owner's lookup tables go by their places in the owner's list. */
#define OWN_COLOR "own"

spim_status view_refuse(spim_error *err, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(err->message, sizeof err->message, format, arguments);
    va_end(arguments);
    for (char *letter = err->message; *letter; letter++)
        if (iscntrl((unsigned char)*letter)) *letter = ' ';
    return err->status = SPIM_ERR_ARGUMENT;
}

bool view_offers(const spim_option *option)
{
    return option->type != SPIM_OPTION_TEXT || is_among(option->name, plain_texts) ||
           is_among(option->name, colors);
}

/* A lookup table is known by its ending, so its name has a dot. */
static bool is_built_in(const char *color)
{
    while (isalnum((unsigned char)*color) || (*color && strchr("#,-_ ", *color))) color++;
    return !*color;
}

spim_status view_check(const char *name, const char *text, spim_error *err)
{
    const spim_option *option = spim_option_find(name);
    if (!option) return view_refuse(err, "unknown option '%.80s'", name);
    if (!view_offers(option))
        return view_refuse(err, "option '%s' cannot be set from a browser; give it at the start",
                           name);
    if (text && is_among(name, colors) && !is_built_in(text))
        return view_refuse(
            err, "option '%s': a browser can name no file; use a colour's name or #rrggbb", name);
    return SPIM_OK;
}

/* A list of colours, with the owner's tables by their places if `hides`, or else by their names. */
static char *swap_own_colors(const spim_scene *start, const char *name, char *list, bool hides)
{
    char *swapped = NULL;
    size_t length;
    FILE *stream = must(open_memstream(&swapped, &length));
    for (const char *item; (item = strsep(&list, ","));) {
        phrase place = {0};
        const char *own;
        for (int i = 0; !place.text[0] && (own = spim_scene_word(start, name, i)); i++) {
            const phrase candidate = phrase_of(OWN_COLOR "%d", i);
            if (is_built_in(own) || strcmp(item, hides ? own : candidate.text) != 0) continue;
            place = candidate;
            item = hides ? place.text : own;
        }
        (void)fprintf(stream, "%s%s", item, list ? "," : "");
    }
    (void)fclose(stream);
    return must(swapped);
}

/* In place. False if it would hold a zero byte. */
static bool unescape(char *text)
{
    char *to = text;
    for (; *text; text++, to++) {
        *to = (char)(*text == '+' ? ' ' : *text);
        if (*to != '%' || !isxdigit((unsigned char)text[1]) || !isxdigit((unsigned char)text[2]))
            continue;
        *to = (char)strtol((char[]){text[1], text[2], '\0'}, NULL, 16);
        if (!*to) return false;
        text += 2;
    }
    *to = '\0';
    return true;
}

/* The first of a repeated option replaces the owner's, as on the command line. */
static spim_status read_setting(const spim_scene *start, char *setting, spim_scene *scene,
                                const spim_option **repeated, spim_error *err)
{
    char *name = strsep(&setting, "="), bare[] = "true";
    char *text = setting && *setting ? setting : bare;
    if (!unescape(name) || !unescape(text)) return view_refuse(err, "an option holds a zero byte");
    if (!*name || strcmp(name, "token") == 0) return SPIM_OK;
    if (view_check(name, text, err)) return err->status;
    const spim_option *option = spim_option_find(name);
    if (option == *repeated) return spim_scene_append(scene, name, text, err);
    if (option->repeatable) *repeated = option;
    char *list = is_among(name, colors) ? swap_own_colors(start, name, text, false) : NULL;
    const spim_status status = spim_scene_set(scene, name, list ? list : text, err);
    free(list);
    return status;
}

spim_status view_read(const spim_scene *start, const char *view, spim_scene **out, spim_error *err)
{
    char *copy = must(strdup(view)), *rest = copy;
    spim_scene *scene = scene_copy(start);
    const spim_option *repeated = NULL;
    spim_status status = SPIM_OK;
    while (rest && !status) status = read_setting(start, strsep(&rest, "&"), scene, &repeated, err);
    if (status) spim_scene_destroy(scene);
    *out = status ? NULL : scene;
    free(copy);
    return status;
}

static void write_setting(FILE *stream, const char *name, const char *text)
{
    (void)fprintf(stream, "%s%s=", ftell(stream) ? "&" : "", name);
    for (; *text; text++) {
        const bool is_plain = isalnum((unsigned char)*text) || strchr("-_.,:;", *text);
        (void)fprintf(stream, is_plain ? "%c" : "%%%02X", (unsigned char)*text);
    }
}

char *view_write(const spim_scene *start, const spim_scene *scene)
{
    char *view = NULL;
    size_t length;
    FILE *stream = must(open_memstream(&view, &length));
    const spim_option *option;
    for (int i = 0; (option = spim_option_at(i)); i++) {
        char *text = option_text(scene, option->name), *before = option_text(start, option->name);
        if (view_offers(option) && strcmp(text, before) != 0) {
            char *list = is_among(option->name, colors)
                             ? swap_own_colors(start, option->name, text, true)
                             : NULL;
            write_setting(stream, option->name, list ? list : text);
            free(list);
        }
        spim_text_free(text);
        spim_text_free(before);
    }
    (void)fclose(stream);
    return must(view);
}
