#include "filter/step.h"

#include <math.h>
#include <stdlib.h>

spim_phrase spim_step_title(const char *name, int number)
{
    spim_phrase title;
    if (number)
        spim_format(title.text, sizeof title.text, "filter step %d (%s)", number,
                    spim_excerpt(name).text);
    else
        spim_format(title.text, sizeof title.text, "filter '%s'", spim_excerpt(name).text);
    return title;
}

static spim_status find_row(spim_step *step, spim_error *err)
{
    const char *names[128] = {0};
    spim_builder all = {0};
    for (int i = 0; spim_filter_row_at(i) && i + 1 < SPIM_COUNT(names); i++) {
        names[i] = spim_filter_at(i)->name;
        if (strcmp(names[i], step->words.name) == 0) step->row = spim_filter_row_at(i);
    }
    if (step->row) return SPIM_OK;

    const char *suggestion = spim_suggest(step->words.name, names);
    if (suggestion) spim_builder_add(&all, "did you mean '%s'? ", suggestion);
    for (int i = 0; names[i]; i++)
        spim_builder_add(&all, "%s%s", i ? ", " : "choose from ", names[i]);
    char *hint = spim_builder_finish(&all);
    spim_error_set(err, SPIM_ERR_ARGUMENT, "there is no such filter; %s", hint ? hint : "");
    free(hint);
    return SPIM_ERR_ARGUMENT;
}

/* A key without limits takes NaN and infinity too. */
static spim_status check_number(const spim_filter_key *key, double number, bool in_um,
                                spim_error *err)
{
    if (isinf(key->min)) return SPIM_OK;
    if (!in_um || !isfinite(number))
        return spim_number_check(number, key->min, key->max, key->type == SPIM_KEY_INTEGER, err);
    if (number > 0 || (number == 0 && key->min <= 0)) return SPIM_OK;
    return spim_fail(err, SPIM_ERR_ARGUMENT, "%.15g µm is not a positive length", number);
}

/* A unit after the last number alone is that of all. */
static spim_status read_numbers(const spim_filter_key *key, spim_setting *setting, spim_error *err)
{
    const char *syntax = key->per_axis ? "one number, x,y or x,y,z" : "one number";
    if (key->type == SPIM_KEY_ARRAY) syntax = "one number, or @ and a file";
    char copy[256], *rest = copy, *words[3];
    bool fits = spim_format(copy, sizeof copy, "%s", setting->text) < sizeof copy;
    int count = 0, units = 0;
    for (; rest && count < (key->per_axis ? 3 : 1); count++) {
        words[count] = spim_trim(spim_split(&rest, ','));
        units += setting->in_um[count] = key->takes_um && spim_cut_micrometres(words[count]);
    }
    setting->count = count;
    for (int i = 0; i < count; i++) {
        setting->in_um[i] |= units == 1 && setting->in_um[count - 1];
        setting->numbers[i] = NAN;
        if (!*words[i] && count > 1 && !rest) continue;
        if (rest || !fits || !spim_parse_number(words[i], &setting->numbers[i]))
            return spim_fail(err, SPIM_ERR_ARGUMENT, "'%s' is not %s",
                             spim_excerpt(setting->text).text, syntax);
        SPIM_TRY(check_number(key, setting->numbers[i], setting->in_um[i], err));
    }
    return SPIM_OK;
}

static spim_status read_value(const spim_filter_key *key, spim_setting *setting, spim_error *err)
{
    const char *text = setting->text;
    if (!text[strspn(text, " \t\r\n@")])
        return spim_fail(err, SPIM_ERR_ARGUMENT, "it has no value");
    if (key->type == SPIM_KEY_INTEGER || key->type == SPIM_KEY_NUMBER ||
        (key->type == SPIM_KEY_ARRAY && key->min < key->max && *text != '@'))
        return read_numbers(key, setting, err);
    if (key->type == SPIM_KEY_ARRAY && *text != '@')
        return spim_fail(err, SPIM_ERR_ARGUMENT, "it takes a file, as in %s=@%s", key->name,
                         spim_excerpt(text).text);
    int index = 0;
    if (key->choices) SPIM_TRY(spim_name_find("choice", text, key->choices, &index, err));
    setting->numbers[0] = index;
    return SPIM_OK;
}

static spim_status read_settings(spim_step *step, spim_error *err)
{
    const spim_filter_key *const *keys = step->row->info.keys;
    const char *names[SPIM_MAX_KEYS + 1] = {0};
    for (int i = 0; keys[i]; i++) {
        names[i] = keys[i]->name;
        step->settings[i] = (spim_setting){keys[i]->default_value, .numbers = {NAN}};
    }
    for (int i = 0, index; i < step->words.count; i++) {
        SPIM_TRY(spim_name_find("key", step->words.keys[i], names, &index, err));
        if (step->settings[index].is_given)
            return spim_fail(err, SPIM_ERR_ARGUMENT, "key '%s' is given twice", names[index]);
        step->settings[index] = (spim_setting){step->words.values[i], true};
    }
    for (int i = 0; keys[i]; i++) {
        if (keys[i]->required && !step->settings[i].is_given)
            return spim_fail(err, SPIM_ERR_ARGUMENT, "key '%s' is missing, as in %s", names[i],
                             step->row->info.example);
        if (step->settings[i].text && read_value(keys[i], &step->settings[i], err))
            return spim_fail_within(err, SPIM_ERR_ARGUMENT, "key '%s'", names[i]);
    }
    return step->row->check ? step->row->check(step, err) : SPIM_OK;
}

spim_status spim_step_read(const char *text, int number, spim_step *step, spim_error *err)
{
    *step = (spim_step){0};
    spim_status status = spim_settings_split(text, true, &step->words, err);
    if (!status) status = find_row(step, err);
    if (!status) status = read_settings(step, err);
    if (!status) return SPIM_OK;
    char name[64];
    spim_format(name, sizeof name, "%.*s", (int)strcspn(text, ":"), text);
    return spim_fail_within(err, status, "%s", spim_step_title(name, number).text);
}

void spim_step_clear(spim_step *step)
{
    free(step->words.text);
    *step = (spim_step){0};
}

static spim_status check_step(const char *text, int number, spim_error *err)
{
    spim_step step;
    spim_status status = spim_step_read(text, number, &step, err);
    spim_step_clear(&step);
    return status;
}

spim_status spim_step_check(const char *step, spim_error *err)
{
    SPIM_REQUIRE(step, err);
    return check_step(step, 0, err);
}

spim_status spim_steps_check(const spim_value *steps, spim_error *err)
{
    for (int i = 0; i < steps->count; i++) SPIM_TRY(check_step(steps->atoms[i].word, i + 1, err));
    return SPIM_OK;
}

const spim_setting *spim_step_setting(const spim_step *step, const char *key)
{
    static const spim_setting none = {.numbers = {NAN}};
    for (int i = 0; step->row->info.keys[i]; i++)
        if (strcmp(step->row->info.keys[i]->name, key) == 0) return &step->settings[i];
    return &none;
}

bool spim_step_holds_code(const spim_step *step)
{
    for (int i = 0; step->row->info.keys[i]; i++)
        if (step->row->info.keys[i]->type == SPIM_KEY_CODE && step->settings[i].is_given)
            return true;
    return false;
}

spim_status spim_step_either(const spim_step *step, const char *key, const char *other_key,
                             spim_error *err)
{
    if (!spim_step_has(step, key) || !spim_step_has(step, other_key)) return SPIM_OK;
    return spim_fail(err, SPIM_ERR_ARGUMENT, "give either '%s' or '%s', not both", key, other_key);
}
