/* --help, from the commands' flags and the library's option table. */
#include <string.h>

#include "cli.h"

enum { SUMMARY_COLUMN = 30, LINE_WIDTH = 100 };

/* Prints words from `column` on, wrapped under the summaries. Returns the column reached. */
static int print_wrapped(int column, const char *text)
{
    while (*text) {
        int length = (int)strcspn(text, " ");
        if (column + 1 + length > LINE_WIDTH) column = printf("\n") - 1;
        column += printf("%*s%.*s", column < SUMMARY_COLUMN ? SUMMARY_COLUMN - column : 1, "",
                         length, text);
        text += length + (text[length] == ' ');
    }
    return column;
}

static int print_entry(cli_flag flag)
{
    int column = flag.letter ? printf("  -%c, ", flag.letter) : printf("  ");
    column += printf("--%s%s%s", flag.name, flag.syntax && !cli_value_is_optional(flag) ? " " : "",
                     flag.syntax ? flag.syntax : "");
    if (column > SUMMARY_COLUMN - 2) column = printf("\n") - 1;
    return print_wrapped(column, flag.summary);
}

static void print_option(const spim_option *option)
{
    int column = print_entry(cli_option_flag(option));
    char word[80];
    for (int i = 0; option->choices && option->choices[i]; i++) {
        (void)snprintf(word, sizeof word, "%s%s%s", i ? "" : "(", option->choices[i],
                       option->choices[i + 1] ? "," : ")");
        column = print_wrapped(column, word);
    }
    if (option->default_value && option->syntax) {
        (void)snprintf(word, sizeof word, "[%s]", option->default_value);
        column = print_wrapped(column, word);
    }
    if (option->repeatable) print_wrapped(column, "(repeatable)");
    printf("\n");
}

void cli_print_help(const cli_command *command)
{
    printf("Usage: spimray %s %s\n\n%s.\n\n    %s\n\nOptions:\n", command->name, command->operands,
           command->summary, command->example);
    for (int i = 0; cli_flag_at(command, i); i++) {
        print_entry(*cli_flag_at(command, i));
        printf("\n");
    }
    const char *group = "";
    for (int i = 0; spim_option_at(i); i++) {
        const spim_option *option = spim_option_at(i);
        if (!cli_takes_option(command, option->name)) continue;
        if (strcmp(group, option->group) != 0) printf("\n%s:\n", group = option->group);
        print_option(option);
    }
    if (!command->scene_options)
        printf("\nDefaults are in brackets. [,...] takes one value for all channels, or one for "
               "each.\n");
}

void cli_print_overview(FILE *stream, const cli_command *const *commands)
{
    (void)fputs("spimray ray-casts microscopy volumes, on a GPU or on the CPU.\n\n"
                "Usage: spimray COMMAND [OPTION...]\n\n",
                stream);
    for (; *commands; commands++)
        (void)fprintf(stream, "  %-10s%s\n", (*commands)->name, (*commands)->summary);
    (void)fputs("\nTry:  spimray render demo: -o demo.png\n"
                "'spimray COMMAND --help' lists a command's options, and 'spimray --version' the "
                "version.\n",
                stream);
}
