#include "base/param.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/settings.h"
#include "base/text.h"

enum { LONGEST_WORD = 4096, LONGEST_VERBATIM = 1 << 20 };

static int least_items(const spim_param *param)
{
    return param->min_items ? param->min_items : 1;
}

static int most_items(const spim_param *param)
{
    return param->max_items ? param->max_items : least_items(param);
}

static char parting_of(const spim_param *param)
{
    return (char)(param->parting ? param->parting : ',');
}

static spim_status fail_syntax(const spim_param *param, spim_error *err)
{
    const char *syntax = param->option.syntax ? param->option.syntax : "true or false";
    if (spim_param_width(param) > 4)
        return spim_fail(err, SPIM_ERR_ARGUMENT, "expected %d numbers", param->width);
    return spim_fail(err, SPIM_ERR_ARGUMENT, "expected %s", syntax);
}

static spim_status push(spim_value *value, const spim_param *param, spim_atom atom,
                        const char *word, spim_error *err)
{
    if (value->count >= most_items(param) * spim_param_width(param))
        return param->max_items
                   ? spim_fail(err, SPIM_ERR_ARGUMENT, "more than %d items", param->max_items)
                   : fail_syntax(param, err);
    spim_atom *grown = realloc(value->atoms, (size_t)(value->count + 1) * sizeof *grown);
    if (grown) value->atoms = grown;
    atom.word = grown && word ? spim_text_copy(word) : NULL;
    if (!grown || (word && !atom.word)) return spim_fail_memory(err, "an option");
    value->atoms[value->count++] = atom;
    return SPIM_OK;
}

static spim_status check_number(const spim_param *param, double number, spim_error *err)
{
    const spim_option *option = &param->option;
    if (param->above_min && number <= 0)
        return spim_fail(err, SPIM_ERR_ARGUMENT, "%.15g is not positive", number);
    return spim_number_check(number, option->min, option->max, option->type != SPIM_OPTION_NUMBER,
                             err);
}

static spim_status add_choice(spim_value *value, const spim_param *param, const char *text,
                              spim_error *err)
{
    const char *const *choices = param->option.choices;
    for (int i = 0; choices[i]; i++)
        if (spim_same_word(text, choices[i]))
            return push(value, param, (spim_atom){SPIM_ATOM_WORD, i, NULL}, choices[i], err);
    return spim_fail(err, SPIM_ERR_ARGUMENT, "unknown choice '%s'%s", text,
                     spim_hint(text, choices).text);
}

static spim_status add_word(spim_value *value, const spim_param *param, const char *text,
                            spim_error *err)
{
    if (param->option.type == SPIM_OPTION_CHOICE) return add_choice(value, param, text, err);
    return push(value, param, (spim_atom){.kind = SPIM_ATOM_WORD}, text, err);
}

/* JSON does not keep the sign. */
static double without_minus_zero(double number)
{
    return number == 0 ? 0 : number;
}

static bool takes_words(const spim_param *param)
{
    return param->option.type == SPIM_OPTION_CHOICE || param->option.type == SPIM_OPTION_TEXT;
}

spim_status spim_value_add_number(spim_value *value, const spim_param *param, double number,
                                  spim_error *err)
{
    if (takes_words(param)) {
        char text[32];
        spim_format(text, sizeof text, "%.15g", number);
        return add_word(value, param, text, err);
    }
    SPIM_TRY(check_number(param, number, err));
    return push(value, param, (spim_atom){SPIM_ATOM_NUMBER, without_minus_zero(number), NULL}, NULL,
                err);
}

static spim_status add_percent(spim_value *value, const spim_param *param, const char *digits,
                               spim_error *err)
{
    double percent;
    if (!spim_parse_number(digits, &percent) || !(percent >= 0 && percent <= 100))
        return spim_fail(err, SPIM_ERR_ARGUMENT, "'%s%%' is not a percentile from 0 to 100",
                         digits);
    return push(value, param, (spim_atom){SPIM_ATOM_PERCENT, without_minus_zero(percent), NULL},
                NULL, err);
}

static spim_status add_verbatim(spim_value *value, const spim_param *param, const char *text,
                                spim_error *err)
{
    if (strlen(text) > LONGEST_VERBATIM)
        return spim_fail(err, SPIM_ERR_ARGUMENT, "a text is longer than %d bytes",
                         LONGEST_VERBATIM);
    if (*text) return add_word(value, param, text, err);
    return spim_fail(err, SPIM_ERR_ARGUMENT, "it is empty; expected %s", param->option.syntax);
}

spim_status spim_value_add_atom(spim_value *value, const spim_param *param, const char *text,
                                spim_error *err)
{
    if (param->verbatim) return add_verbatim(value, param, text, err);
    char copy[LONGEST_WORD];
    if (spim_format(copy, sizeof copy, "%s", text) >= sizeof copy)
        return spim_fail(err, SPIM_ERR_ARGUMENT, "a word is longer than %d bytes",
                         LONGEST_WORD - 1);
    char *word = spim_trim(copy);
    size_t length = strlen(word);

    if (param->open_ends && (!length || spim_same_word(word, "auto")))
        return push(value, param, (spim_atom){.kind = SPIM_ATOM_OPEN}, NULL, err);
    if (!length) return fail_syntax(param, err);
    if (takes_words(param)) return add_word(value, param, word, err);
    if (param->word && spim_same_word(word, param->word))
        return push(value, param, (spim_atom){SPIM_ATOM_WORD, -1, NULL}, param->word, err);
    if (param->percents && word[length - 1] == '%') {
        word[length - 1] = '\0';
        return add_percent(value, param, word, err);
    }

    double number = spim_same_word(word, "true");
    bool is_flag = param->option.type == SPIM_OPTION_FLAG;
    if (is_flag && (number != 0 || spim_same_word(word, "false")))
        return spim_value_add_number(value, param, number, err);
    if (spim_parse_number(word, &number)) return spim_value_add_number(value, param, number, err);
    if (is_flag) return fail_syntax(param, err);
    return spim_fail(err, SPIM_ERR_ARGUMENT, "'%s' is not a number; expected %s", word,
                     param->option.syntax);
}

static spim_status add_item(spim_value *value, const spim_param *param, char *item, spim_error *err)
{
    if (!param->joint) return spim_value_add_atom(value, param, item, err);
    int end = value->count + param->width;
    item = spim_trim(item);
    bool all_open = param->open_ends && (!*item || spim_same_word(item, "auto"));
    const spim_atom open = *item && param->percents ? SPIM_AUTO_ATOM : (spim_atom){SPIM_ATOM_OPEN};
    while (all_open && value->count < end) SPIM_TRY(push(value, param, open, NULL, err));
    while (!all_open && item)
        SPIM_TRY(spim_value_add_atom(value, param, spim_split(&item, param->joint), err));
    return value->count == end ? SPIM_OK : fail_syntax(param, err);
}

/* Cuts off the text up to a line end outside braces, and drops a comment at its end. */
static char *split_line(char **rest)
{
    char *line = *rest + strspn(*rest, " \t\r\n"), *end = line;
    for (int depth = 0; *end; end++) {
        bool is_comment = *end == '#' && (end == line || end[-1] == ' ' || end[-1] == '\t');
        if (depth <= 0 && (is_comment || *end == '\n' || *end == '\r')) break;
        depth += (*end == '{') - (*end == '}');
    }
    char *line_end = strpbrk(end, "\r\n");
    *rest = line_end ? line_end + 1 : NULL;
    *end = '\0';
    return spim_trim(line);
}

spim_status spim_value_add_lines(spim_value *value, const spim_param *param, const char *text,
                                 spim_error *err)
{
    char *copy = spim_text_copy(text);
    spim_status status = copy ? SPIM_OK : spim_fail_memory(err, "an option");
    for (char *rest = copy; rest && !status;) {
        const char *line = split_line(&rest);
        if (*line) status = add_verbatim(value, param, line, err);
    }
    free(copy);
    return status;
}

static spim_status add_items(spim_value *value, const spim_param *param, const char *text,
                             spim_error *err)
{
    char *copy = spim_text_copy(text);
    if (!copy) return spim_fail_memory(err, "an option");
    /* A row of numbers, such as a pasted matrix, may be parted by spaces alone. */
    bool by_spaces = param->width > 1 && !param->joint && !strchr(copy, ',');
    if (by_spaces) spim_make_one_line(copy);
    spim_status status = SPIM_OK;
    for (char *rest = copy; rest && !status;) {
        char *item = spim_split(&rest, (char)(by_spaces ? ' ' : parting_of(param)));
        if (*item || !by_spaces) status = add_item(value, param, item, err);
    }
    free(copy);
    return status;
}

spim_status spim_value_add_text(spim_value *value, const spim_param *param, const char *text,
                                spim_error *err)
{
    if (param->verbatim && !param->option.repeatable) return add_verbatim(value, param, text, err);
    spim_status status =
        (param->verbatim ? spim_value_add_lines : add_items)(value, param, text, err);
    return !status && !value->count ? fail_syntax(param, err) : status;
}

spim_status spim_value_check(const spim_value *value, const spim_param *param, spim_error *err)
{
    int width = spim_param_width(param);
    if (value->count % width || value->count < least_items(param) * width)
        return fail_syntax(param, err);
    return param->check ? param->check(value, err) : SPIM_OK;
}

char *spim_value_text(const spim_value *value, const spim_param *param)
{
    spim_builder text = {0};
    if (!value->count) spim_builder_add(&text, "auto");
    for (int i = 0; i < value->count; i++) {
        const spim_atom *atom = &value->atoms[i];
        char between = (char)(param->verbatim ? '\n' : parting_of(param));
        if (param->joint && i % param->width) between = param->joint;
        if (spim_atom_is_auto(atom) && i % param->width) continue;
        if (i) spim_builder_add(&text, "%c", between);
        if (spim_atom_is_auto(atom))
            spim_builder_add(&text, "auto");
        else if (atom->kind == SPIM_ATOM_WORD)
            spim_builder_add(&text, "%s", atom->word);
        else if (param->option.type == SPIM_OPTION_FLAG)
            spim_builder_add(&text, "%s", atom->number != 0 ? "true" : "false");
        else if (atom->kind != SPIM_ATOM_OPEN)
            spim_builder_add(&text, "%.*g%s", spim_digits_needed(atom->number), atom->number,
                             atom->kind == SPIM_ATOM_PERCENT ? "%" : "");
    }
    return spim_builder_finish(&text);
}

spim_status spim_value_copy(const spim_value *value, spim_value *copy, spim_error *err)
{
    const spim_param any = {.max_items = value->count};
    *copy = (spim_value){0};
    for (int i = 0; i < value->count; i++)
        SPIM_TRY(push(copy, &any, value->atoms[i], value->atoms[i].word, err));
    return SPIM_OK;
}

spim_status spim_value_replace(const spim_value *value, spim_value *copy, spim_error *err)
{
    spim_value_clear(copy);
    return spim_value_copy(value, copy, err);
}

void spim_value_clear(spim_value *value)
{
    for (int i = 0; i < value->count; i++) free(value->atoms[i].word);
    free(value->atoms);
    *value = (spim_value){0};
}
