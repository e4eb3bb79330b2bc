#include "filter/spelling.h"

#include <stdlib.h>

#include "base/text.h"
#include "spimray/filter.h"

/* The brace that closes the one at `open`, or NULL. */
static const char *closing_brace(const char *open)
{
    for (int depth = 0; *open; open++) {
        depth += (*open == '{') - (*open == '}');
        if (!depth) return open;
    }
    return NULL;
}

/* The first colon outside braces, or the text's end. NULL if the braces do not pair up. */
static const char *field_end(const char *text)
{
    for (; *text && *text != ':'; text++)
        if (*text == '}' || (*text == '{' && !(text = closing_brace(text)))) return NULL;
    return text;
}

static char *cut_field(char **rest)
{
    char *field = *rest, *end = field + (field_end(field) - field);
    *rest = *end ? end + 1 : NULL;
    *end = '\0';
    return spim_trim(field);
}

static bool braces_pair_up(const char *text)
{
    while ((text = field_end(text)) && *text) text++;
    return text;
}

/* "@{path}" is "{@path}". */
static char *without_braces(char *value)
{
    char *open = value + (*value == '@');
    if (*open != '{' || closing_brace(open)[1]) return value;
    open[strlen(open) - 1] = '\0';
    if (open == value) return open + 1;
    *open = '@';
    return open;
}

spim_status spim_step_split(const char *step, spim_step_words *words, spim_error *err)
{
    *words = (spim_step_words){.text = spim_text_copy(step), .name = ""};
    if (!words->text) return spim_fail_memory(err, "a filter");
    if (!braces_pair_up(step))
        return spim_fail(err, SPIM_ERR_ARGUMENT, "the braces of '%.80s' do not pair up", step);
    char *rest = words->text;
    words->name = cut_field(&rest);
    while (rest) {
        char *value = cut_field(&rest);
        if (!*value) continue;
        const char *key = spim_trim(spim_split(&value, '='));
        if (!value || !braces_pair_up(value))
            return spim_fail(err, SPIM_ERR_ARGUMENT,
                             "'%.80s' is not key=value; a value that holds ':' goes in braces",
                             key);
        if (words->count == SPIM_MAX_KEYS)
            return spim_fail(err, SPIM_ERR_ARGUMENT, "more than %d keys are given", SPIM_MAX_KEYS);
        words->keys[words->count] = key;
        words->values[words->count++] = without_braces(spim_trim(value));
    }
    return SPIM_OK;
}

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
    spim_step_words words;
    spim_status status = spim_step_split(step, &words, err);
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
    if (value && !braces_pair_up(value))
        return spim_fail(err, SPIM_ERR_ARGUMENT, "key '%s': the braces do not pair up", key);
    spim_step_words words;
    spim_status status = spim_step_split(step, &words, err);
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
    spim_step_words words;
    bool has_paths = false;
    if (!spim_step_split(step, &words, NULL))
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
