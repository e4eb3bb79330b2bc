#include "session/channels.h"

#include <inttypes.h>
#include <stdlib.h>

#include "session/pipeline.h"

static int channel_named(const session *s, const char *word)
{
    char *rest;
    long number = strtol(word, &rest, 10);
    if (!*rest && number >= 0 && number < s->facts.channel_count) return (int)number;
    for (int channel = 0; channel < s->facts.channel_count; channel++)
        if (strcasecmp(word, facts_channel(&s->facts, channel)->name) == 0) return channel;
    return -1;
}

static bool shows_all(const session *s)
{
    const char *first = spim_scene_word(s->doc.scene, "channels", 0);
    return !first || strcasecmp(first, "all") == 0;
}

static int count_shown(const session *s)
{
    return shows_all(s) ? s->facts.channel_count
                        : option_numbers(s->doc.scene, "channels", NULL, 0);
}

int channel_at(const session *s, int place)
{
    if (place >= count_shown(s) || !session_knows_data(s)) return -1;
    return shows_all(s) ? place
                        : channel_named(s, spim_scene_word(s->doc.scene, "channels", place));
}

int channel_place(const session *s, int channel)
{
    if (shows_all(s)) return channel;
    for (int place = 0, count = count_shown(s); place < count; place++)
        if (channel_named(s, spim_scene_word(s->doc.scene, "channels", place)) == channel)
            return place;
    return -1;
}

/* What stands between the channels' items. */
static const char *parting_of(const char *option)
{
    return strchr(spim_option_find(option)->syntax, ';') ? ";" : ",";
}

phrase channel_item(const session *s, int channel, const char *option)
{
    if (!option_is_set(s->doc.scene, option)) return (phrase){0};
    char *list;
    spim_scene_get(s->doc.scene, option, &list, NULL);
    const char *item = must(list), *parting = parting_of(option);
    int items = 1;
    for (const char *letter = list; *letter; letter++) items += *letter == *parting;
    int index = items == count_shown(s) ? channel_place(s, channel) : channel;
    for (int i = 0; i < index && i + 1 < items; i++) item = strchr(item, *parting) + 1;
    phrase result = phrase_of("%.*s", (int)strcspn(item, parting), item);
    spim_text_free(list);
    return strcmp(result.text, ":") == 0 ? (phrase){0} : result;
}

/* [channel, {option: item}] for each hidden channel that has settings. -1 if it has none. */
static int find_hidden(const session *s, int channel, json_t **settings)
{
    json_t *hidden = json_object_get(s->doc.extras, "hidden");
    for (size_t i = 0; i < json_array_size(hidden); i++) {
        int number;
        if (!json_unpack(json_array_get(hidden, i), "[io]", &number, settings) && number == channel)
            return (int)i;
    }
    *settings = NULL;
    return -1;
}

/* A list has an item for a channel whose mode has no use for it. That is another mode's. */
static const char *usual_item(const session *s, int channel, const char *option)
{
    const char *usual = spim_mode_default(channel_item(s, channel, "mode").text, option);
    for (int place = 0, each; !usual && (each = channel_at(s, place)) >= 0; place++)
        usual = spim_mode_default(channel_item(s, each, "mode").text, option);
    for (const char *const *mode = spim_option_find("mode")->choices; !usual && *mode; mode++)
        usual = spim_mode_default(*mode, option);
    return usual;
}

/* What a channel has or would have, with the automatic items spelt out that a list cannot hold. */
static phrase setting_of(const session *s, int channel, const spim_option *option)
{
    json_t *settings;
    find_hidden(s, channel, &settings);
    const char *kept = json_string_value(json_object_get(settings, option->name));
    bool shown = channel_place(s, channel) >= 0, is_window = strcmp(option->name, "window") == 0;
    bool shared = !is_window && strcmp(option->name, "color") != 0 &&
                  option_numbers(s->doc.scene, option->name, NULL, 0) == 1;
    bool listed =
        strstr(option_phrase(s->doc.scene, option->name).text, parting_of(option->name)) &&
        option_numbers(s->doc.scene, option->name, NULL, 0) ==
            (1 + is_window) * s->facts.channel_count;
    if (!shown && kept && !(shared && option->type == SPIM_OPTION_CHOICE))
        return phrase_of("%s", kept);
    phrase item = shown || shared || listed ? channel_item(s, channel, option->name) : (phrase){0};
    if (item.text[0]) return item;
    if (is_window) return phrase_of(":");
    if (strcmp(option->name, "color") == 0) return facts_color(&s->facts, channel);
    if (strcmp(option->name, "iso") == 0) {
        double ends[2];
        channel_window(s, channel, ends);
        return phrase_number((ends[0] + ends[1]) / 2);
    }
    if (strcmp(option->name, "opacity-curve") == 0) return phrase_of("auto");
    const char *usual = usual_item(s, channel, option->name);
    return phrase_of("%s", usual ? usual : facts_channel(&s->facts, channel)->name);
}

phrase channel_color(const session *s, int channel)
{
    return setting_of(s, channel, spim_option_find("color"));
}

double channel_number(const session *s, int channel, const char *option)
{
    return strtod(setting_of(s, channel, spim_option_find(option)).text, NULL);
}

bool channel_takes(const session *s, int channel, const char *option)
{
    return spim_mode_takes(channel_item(s, channel, "mode").text, option);
}

bool channel_has(const session *s, int channel, spim_mode_trait trait)
{
    return spim_mode_has(channel_item(s, channel, "mode").text, trait);
}

bool channels_take(const session *s, const char *option)
{
    for (int place = 0; channel_at(s, place) >= 0; place++)
        if (channel_takes(s, channel_at(s, place), option)) return true;
    return false;
}

static bool read_window(const char *item, double ends[2])
{
    char *middle, *rest;
    ends[0] = strtod(item, &middle);
    if (middle == item || *middle != ':') return false;
    ends[1] = strtod(middle + 1, &rest);
    return rest > middle + 1 && !*rest;
}

/* Names all that an automatic window depends on and that it should follow. One that leaves room
 * for many other channels would be too dark for a solo. */
static phrase window_key(const session *s, int channel)
{
    return phrase_of("%" PRIx64 " %d %d %s %.99s", pipeline_dataset_hash(s), channel,
                     channel_is_solo(s, channel), channel_item(s, channel, "mode").text,
                     channel_item(s, channel, "window").text);
}

static bool known_window(const session *s, int channel, double ends[2])
{
    return read_window(channel_item(s, channel, "window").text, ends) ||
           !json_unpack(json_object_get(s->held_windows, window_key(s, channel).text), "[FF]",
                        &ends[0], &ends[1]);
}

void channel_window(const session *s, int channel, double ends[2])
{
    if (channel_place(s, channel) >= 0 && known_window(s, channel, ends)) return;
    const double *last = facts_channel(&s->facts, channel)->window;
    ends[0] = isnan(last[0]) ? 0 : last[0];
    ends[1] = isnan(last[1]) ? 1 : last[1];
}

/* A few hot voxels must not squeeze the window into a corner, least of all with points in it. */
void channel_axis(const session *s, int channel, double axis[2])
{
    double ends[2];
    channel_window(s, channel, ends);
    const histogram *h = questions_histogram(s, channel);
    const bool is_counted = h && channel_has(s, channel, SPIM_TRAIT_VOXEL_UNITS);
    axis[0] = fmin(ends[0], is_counted ? h->low : 0);
    axis[1] = is_counted ? fmax(h->high, ends[1]) : ends[1] + (ends[1] - ends[0]) / 2;
    const double most = channel_takes(s, channel, "opacity-curve") ? 2 : 6;
    while (is_counted && axis[1] - axis[0] > most * (ends[1] - axis[0]))
        axis[1] = (axis[0] + axis[1]) / 2;
}

static void append_item(const char *option, char **list, const char *item)
{
    char *longer;
    if (asprintf(&longer, "%s%s%s", *list ? *list : "", *list ? parting_of(option) : "", item) < 0)
        longer = NULL;
    free(*list);
    *list = must(longer);
}

/* A list whose items are all the same shrinks to one. */
static void store_list(session *s, const char *option, char *list)
{
    const char *parting = parting_of(option);
    size_t length = strcspn(list, parting);
    bool same = true;
    for (const char *item = strstr(list, parting); item; item = strstr(item + 1, parting))
        same &= strcspn(item + 1, parting) == length && strncmp(item + 1, list, length) == 0;
    if (same) list[length] = '\0';
    session_set(s, option, strcmp(list, ":") == 0 ? NULL : list);
    free(list);
}

void channel_set(session *s, int channel, const char *option, const char *item)
{
    char *list = NULL;
    for (int place = 0, each; (each = channel_at(s, place)) >= 0; place++)
        append_item(option, &list,
                    each == channel ? item : setting_of(s, each, spim_option_find(option)).text);
    if (list) store_list(s, option, list);
}

/* As one comes or goes. It may bring what none of the others has. */
static bool follows_channels(const session *s, int channel, const spim_option *option)
{
    json_t *kept;
    find_hidden(s, channel, &kept);
    return option->per_channel &&
           (option_is_set(s->doc.scene, option->name) || json_object_get(kept, option->name) ||
            strcmp(option->name, "color") == 0 || strcmp(option->name, "window") == 0);
}

void channel_show(session *s, int channel, bool shown)
{
    json_t *lists = must(json_object()), *own = must(json_object()), *list;
    char *numbers = NULL;
    for (int each = 0; each < s->facts.channel_count; each++) {
        bool stays = each == channel ? shown : channel_place(s, each) >= 0;
        if (stays) append_item("channels", &numbers, phrase_of("%d", each).text);
        for (int i = 0; spim_option_at(i) && (stays || each == channel); i++) {
            const spim_option *option = spim_option_at(i);
            if (!follows_channels(s, channel, option)) continue;
            const char *before = json_string_value(json_object_get(lists, option->name));
            phrase item = setting_of(s, each, option);
            json_object_set_new(stays ? lists : own, option->name,
                                stays && before ? json_sprintf("%s%s%s", before,
                                                               parting_of(option->name), item.text)
                                                : json_string(item.text));
        }
    }
    if (numbers && session_set(s, "channels", numbers)) {
        const char *name;
        json_object_foreach (lists, name, list)
            store_list(s, name, must(strdup(json_string_value(list))));
        int index = find_hidden(s, channel, &list);
        json_t *hidden = document_list(&s->doc, "hidden");
        if (index >= 0) json_array_remove(hidden, (size_t)index);
        if (!shown) json_array_append_new(hidden, json_pack("[iO]", channel, own));
        if (count_shown(s) == s->facts.channel_count) session_set(s, "channels", "all");
    }
    free(numbers);
    json_decref(lists);
    json_decref(own);
}

/* The extra "solo" says of each channel whether it was shown before. */
bool channel_is_solo(const session *s, int channel)
{
    return json_array_size(json_object_get(s->doc.extras, "solo")) && count_shown(s) == 1 &&
           channel_at(s, 0) == channel;
}

void channel_solo(session *s, int channel)
{
    const bool ends = channel_is_solo(s, channel), begins = !channel_is_solo(s, channel_at(s, 0));
    json_t *before = document_list(&s->doc, "solo");
    if (begins) json_array_clear(before);
    for (int each = 0; each < s->facts.channel_count && begins; each++)
        json_array_append_new(before, json_boolean(channel_place(s, each) >= 0));
    /* Some are shown first, since the last cannot be hidden. */
    for (int shows = 1; shows >= 0; shows--)
        for (int each = 0; each < s->facts.channel_count; each++) {
            const bool wanted =
                ends ? json_is_true(json_array_get(before, (size_t)each)) : each == channel;
            if (wanted == shows && wanted != (channel_place(s, each) >= 0))
                channel_show(s, each, wanted);
        }
    if (ends) json_array_clear(before);
}

bool channels_show_labels(const session *s)
{
    for (int place = 0, each; (each = channel_at(s, place)) >= 0; place++)
        if (facts_channel(&s->facts, each)->is_labels ||
            facts_channel(&s->facts, each)->has_labels_over)
            return true;
    return false;
}

/* No window carries over to other units. */
void channel_set_mode(session *s, int channel, const char *mode)
{
    for (int place = 0, each; (each = channel_at(s, place)) >= 0; place++)
        if ((channel < 0 || each == channel) && channel_has(s, each, SPIM_TRAIT_VOXEL_UNITS) !=
                                                    spim_mode_has(mode, SPIM_TRAIT_VOXEL_UNITS))
            channel_set(s, each, "window", ":");
    if (channel < 0)
        session_set(s, "mode", mode);
    else
        channel_set(s, channel, "mode", mode);
}

void channels_show_one_plane(session *s)
{
    const char *const *mode = spim_option_find("mode")->choices;
    while (!spim_mode_has(*mode, SPIM_TRAIT_ONE_PLANE)) mode++;
    json_t *held = must(json_array());
    for (int place = 0, each; (each = channel_at(s, place)) >= 0; place++) {
        json_t *ends = json_object_get(s->held_windows, window_key(s, each).text);
        json_array_append(held, ends && !channel_has(s, each, SPIM_TRAIT_OWN_WINDOW) ? ends
                                                                                     : json_null());
    }
    channel_set_mode(s, -1, *mode);
    for (int place = 0, each; (each = channel_at(s, place)) >= 0; place++) {
        json_t *ends = json_array_get(held, (size_t)place);
        if (json_is_array(ends)) json_object_set(s->held_windows, window_key(s, each).text, ends);
    }
    json_decref(held);
}

void channel_auto_window(session *s, int channel)
{
    channel_set(s, channel, "window", "auto");
    /* Automatic windows share their headroom, so they are chosen together. */
    for (int place = 0, each; (each = channel_at(s, place)) >= 0; place++)
        json_object_del(s->held_windows, window_key(s, each).text);
}

void channels_note_windows(session *s, const spim_frame *frame)
{
    const spim_frame_info *info = spim_frame_describe(frame);
    for (int place = 0, each; (each = channel_at(s, place)) >= 0 && place < info->channels;
         place++) {
        const double *ends = &info->windows[2 * (size_t)place];
        if (!known_window(s, each, (double[2]){0}))
            json_object_set_new(s->held_windows, window_key(s, each).text,
                                json_pack("[ff]", ends[0], ends[1]));
    }
}

void channels_hold_windows(const session *s, spim_scene *scene)
{
    char *list = NULL;
    for (int place = 0, each; (each = channel_at(s, place)) >= 0; place++) {
        double ends[2];
        append_item("window", &list,
                    known_window(s, each, ends)
                        ? phrase_of("%.17g:%.17g", ends[0], ends[1]).text
                        : setting_of(s, each, spim_option_find("window")).text);
    }
    if (list) spim_scene_set(scene, "window", list, NULL);
    free(list);
}

void channels_window_slices(const session *s, spim_scene *scene)
{
    char *list = NULL;
    for (int place = 0, each; (each = channel_at(s, place)) >= 0; place++) {
        double ends[2];
        channel_window(s, each, ends);
        bool differs = channel_has(s, each, SPIM_TRAIT_OWN_WINDOW) &&
                       !channel_has(s, each, SPIM_TRAIT_ONE_PLANE);
        append_item("window", &list,
                    differs ? ":" : phrase_of("%.17g:%.17g", ends[0], ends[1]).text);
    }
    if (list) spim_scene_set(scene, "window", list, NULL);
    free(list);
}
