/* spimray filters */
#include <string.h>

#include "cli.h"

static const char *const type_names[] = {"integer", "number", "choice", "text", "array", "code"};

static json_t *limit_json(const spim_filter_key *key, double limit)
{
    if (key->type > SPIM_KEY_NUMBER || limit < -1e300 || limit > 1e300) return json_null();
    return key->type == SPIM_KEY_INTEGER ? json_integer((json_int_t)limit) : json_real(limit);
}

static json_t *key_json(const spim_filter_key *key)
{
    json_t *choices = key->choices ? json_array() : json_null();
    for (int i = 0; key->choices && key->choices[i]; i++)
        choices = cli_json_appended(choices, json_string(key->choices[i]));
    return json_pack("{s:s, s:s, s:s, s:s?, s:o, s:o, s:o, s:b, s:b, s:b}", "name", key->name,
                     "summary", key->summary, "type", type_names[key->type], "default",
                     key->default_value, "choices", choices, "min", limit_json(key, key->min),
                     "max", limit_json(key, key->max), "per_axis", key->per_axis, "takes_um",
                     key->takes_um, "required", key->required);
}

static json_t *filter_json(const spim_filter_info *filter)
{
    json_t *keys = json_array();
    for (int i = 0; filter->keys[i]; i++) keys = cli_json_appended(keys, key_json(filter->keys[i]));
    return json_pack("{s:s, s:s, s:s, s:s, s:o}", "name", filter->name, "group", filter->group,
                     "summary", filter->summary, "example", filter->example, "parameters", keys);
}

static void print_key(const spim_filter_key *key)
{
    static const char *const syntax[] = {"N", "NUMBER", "", "LIST", "@FILE", "{CODE}"};
    int column = printf("  %s=%s%s", key->name,
                        key->type == SPIM_KEY_ARRAY && key->min < key->max ? "NUMBER|" : "",
                        key->per_axis ? "x,y,z" : syntax[key->type]);
    for (int i = 0; key->choices && key->choices[i]; i++)
        column += printf("%s%s", i ? "|" : "", key->choices[i]);
    if (column > 24) column = printf("\n") - 1;
    printf("%*s%s%s", 26 - column, "", key->summary, key->takes_um ? " (voxels, or with um)" : "");
    if (key->default_value) printf(" [%s]", key->default_value);
    printf("%s\n", key->required ? " (required)" : "");
}

static void print_in_full(const spim_filter_info *filter)
{
    printf("%s: %s.\n\n    -f %s\n\n", filter->name, filter->summary, filter->example);
    for (int i = 0; filter->keys[i]; i++) print_key(filter->keys[i]);
    printf("\n");
}

static void print_overview(void)
{
    const char *group = "";
    for (int i = 0; spim_filter_at(i); i++) {
        const spim_filter_info *filter = spim_filter_at(i);
        if (strcmp(group, filter->group) != 0)
            printf("%s%s:\n", i ? "\n" : "", group = filter->group);
        printf("  %-25s%s\n%26s", filter->name, filter->summary, "");
        for (int k = 0; filter->keys[k]; k++) printf(" %s=", filter->keys[k]->name);
        printf("\n");
    }
    printf("\nA step is -f NAME:key=value:key=value. 'spimray filters NAME' explains the keys.\n");
}

static spim_status filters(const cli_arguments *arguments, spim_context *ctx, spim_error *err)
{
    (void)ctx;
    const int named = arguments->input_count;
    for (int i = 0; i < named; i++)
        if (!spim_filter_find(arguments->inputs[i]))
            return spim_step_check(arguments->inputs[i], err);
    if (cli_value(arguments, "json")) {
        json_t *list = json_array();
        for (int i = 0; named ? i < named : spim_filter_at(i) != NULL; i++)
            list =
                cli_json_appended(list, filter_json(named ? spim_filter_find(arguments->inputs[i])
                                                          : spim_filter_at(i)));
        return cli_print_json(list, err);
    }
    for (int i = 0; i < named; i++) print_in_full(spim_filter_find(arguments->inputs[i]));
    if (!named) print_overview();
    return SPIM_OK;
}

const cli_command cli_filters = {
    .name = "filters",
    .operands = "[NAME...] [--json]",
    .summary = "List the filters and their parameters",
    .example = "spimray filters top-hat",
    .flags = {{"json", NULL, "Print them as JSON", 0}},
    .scene_options = (const char *const[]){NULL},
    .run = filters,
};
