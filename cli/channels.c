/* The per-channel options of a stored scene, when other channels are shown. */
#include <stdlib.h>
#include <string.h>

#include "cli.h"

/* NULL past the last. */
static const char *item_after(const char *item, const char *parting)
{
    item = strpbrk(item, parting);
    return item ? item + 1 : NULL;
}

static const char *next_item(const char *item)
{
    return item_after(item, ",");
}

/* Items that hold commas are parted by semicolons. */
static const char *parting_of(const char *option)
{
    return strchr(spim_option_find(option)->syntax, ';') ? ";" : ",";
}

static bool same_item(const char *a, const char *b)
{
    size_t length = strcspn(a, ",");
    return length == strcspn(b, ",") && strncmp(a, b, length) == 0;
}

static bool means_all(const char *channels)
{
    return strcmp(channels, "auto") == 0 || strcmp(channels, "all") == 0;
}

/* The item of a per-channel list that belonged to `channel` among `shown`, or NULL. */
static const char *item_of(const char *channel, const char *shown, const char *item,
                           const char *parting)
{
    if (means_all(shown)) {
        char *end;
        long place = strtol(channel, &end, 10);
        if (end == channel || place < 0 || (*end && *end != ',')) return NULL;
        while (item && place--) item = item_after(item, parting);
        return item;
    }
    for (; shown && item; shown = next_item(shown), item = item_after(item, parting))
        if (same_item(channel, shown)) return item;
    return NULL;
}

/* Reorders one list. If a channel had no item in it, the option returns to its default. */
static spim_status carry_over(spim_scene *scene, const char *name, const char *list,
                              const char *shown, const char *chosen, spim_error *err)
{
    char *text = NULL;
    size_t length;
    FILE *stream = open_memstream(&text, &length);
    if (!stream) return cli_out_of_memory(err);
    const char *parting = parting_of(name);
    bool whole = !means_all(chosen);
    for (const char *channel = chosen; channel && whole; channel = next_item(channel)) {
        const char *item = item_of(channel, shown, list, parting);
        whole = item;
        if (item)
            (void)fprintf(stream, "%s%.*s", channel == chosen ? "" : parting,
                          (int)strcspn(item, parting), item);
    }
    spim_status status = fclose(stream) ? cli_out_of_memory(err)
                                        : spim_scene_set(scene, name, whole ? text : NULL, err);
    free(text);
    if (!whole) {
        char note[128];
        (void)snprintf(note, sizeof note,
                       "the scene's '%s' is for other channels, so it is not used", name);
        cli_log(NULL, SPIM_LOG_NOTE, note);
    }
    return status;
}

/* A lone item serves all channels, unless it is a window: that was resolved for the one channel on
 * show. */
spim_status cli_choose_channels(const cli_arguments *arguments, spim_scene *scene, spim_error *err)
{
    char *shown = NULL, *chosen = NULL;
    spim_status status = spim_scene_get(scene, "channels", &shown, err);
    if (!status) status = spim_scene_set(scene, "channels", cli_value(arguments, "channels"), err);
    if (!status) status = spim_scene_get(scene, "channels", &chosen, err);
    for (int i = 0; !status && spim_option_at(i) && !(means_all(shown) && means_all(chosen)); i++) {
        const char *name = spim_option_at(i)->name;
        if (!spim_option_at(i)->per_channel || cli_value(arguments, name)) continue;
        char *list;
        status = spim_scene_get(scene, name, &list, err);
        if (status) break;
        bool own_window = strcmp(name, "window") == 0 && !means_all(list) && !means_all(shown) &&
                          !next_item(shown);
        if (item_after(list, parting_of(name)) || own_window)
            status = carry_over(scene, name, list, shown, chosen, err);
        spim_text_free(list);
    }
    spim_text_free(chosen);
    spim_text_free(shown);
    return status;
}
