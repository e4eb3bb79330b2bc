#include "filter/spelling.h"

#include <stdlib.h>

#include "base/text.h"
#include "spimray/filter.h"

static void add_field(spim_builder *step, const char *key, const char *value)
{
    bool is_plain = !value[strcspn(value, ":{}# \t\r\n")];
    spim_builder_add(step, is_plain ? ":%s=%s" : ":%s={%s}", key, value);
}

spim_status spim_step_get(const char *step, const char *key, char **out, spim_error *err)
{
    SPIM_REQUIRE(out, err);
    *out = NULL;
    SPIM_REQUIRE(step, err);
    SPIM_REQUIRE(key, err);
    spim_settings words;
    spim_status status = spim_settings_split(step, true, &words, err);
    for (int i = 0; i < words.count && !status && !*out; i++) {
        if (strcmp(words.keys[i], key) != 0) continue;
        *out = spim_text_copy(words.values[i]);
        if (!*out) status = spim_fail_memory(err, "a filter");
    }
    free(words.text);
    return status;
}

spim_status spim_step_set(const char *step, const char *key, const char *value, char **out,
                          spim_error *err)
{
    SPIM_REQUIRE(out, err);
    *out = NULL;
    SPIM_REQUIRE(step, err);
    SPIM_REQUIRE(key, err);
    if (key[strcspn(key, ":={}#\n")])
        return spim_fail(err, SPIM_ERR_ARGUMENT, "'%.80s' cannot be the name of a key", key);
    if (value && !spim_braces_pair_up(value))
        return spim_fail(err, SPIM_ERR_ARGUMENT, "key '%s': the braces do not pair up", key);
    spim_settings words;
    spim_status status = spim_settings_split(step, true, &words, err);
    spim_builder text = {0};
    spim_builder_add(&text, "%s", words.name);
    for (int i = 0; i < words.count; i++) {
        bool is_key = strcmp(words.keys[i], key) == 0;
        if (!is_key || value) add_field(&text, words.keys[i], is_key ? value : words.values[i]);
        if (is_key) value = NULL;
    }
    if (value) add_field(&text, key, value);
    free(words.text);
    char *result = spim_builder_finish(&text);
    if (status)
        free(result);
    else
        *out = result;
    return status || result ? status : spim_fail_memory(err, "a filter");
}

char *spim_step_move_paths(const char *step, spim_path_mover move, void *user)
{
    spim_settings words;
    bool has_paths = false;
    if (!spim_settings_split(step, true, &words, NULL))
        for (int i = 0; i < words.count; i++) has_paths |= *words.values[i] == '@';

    spim_builder text = {0};
    spim_builder_add(&text, "%s", has_paths ? words.name : step);
    for (int i = 0; i < words.count && has_paths; i++) {
        const char *value = words.values[i];
        char *path = *value == '@' ? move(value + 1, user) : spim_text_copy(value);
        spim_builder marked = {.failed = !path};
        spim_builder_add(&marked, "%s%s", *value == '@' ? "@" : "", path ? path : "");
        char *moved = spim_builder_finish(&marked);
        if (moved) add_field(&text, words.keys[i], moved);
        text.failed |= !moved;
        free(moved);
        free(path);
    }
    free(words.text);
    return spim_builder_finish(&text);
}
