/* spimray --man [COMMAND]: the manual pages, from the tables that --help prints. */
#include <ctype.h>
#include <string.h>

#include "cli.h"

/* Keeps a text from being read as roff, and its UTF-8 from being read as Latin-1. */
static void print_text(const char *text)
{
    (void)fputs("\\&", stdout);
    for (const unsigned char *at = (const unsigned char *)text; *at;) {
        unsigned code = *at++;
        if (code >= 0x80) {
            code &= code >= 0xE0 ? 0x0FU : 0x1FU;
            while ((*at & 0xC0) == 0x80) code = code << 6 | (*at++ & 0x3FU);
            printf("\\[u%04X]", code);
        } else if (code == '\\' || code == '\'' || code == '-') {
            (void)fputs(code == '\\' ? "\\e" : code == '-' ? "\\-" : "\\(aq", stdout);
        } else {
            putchar((int)code);
        }
    }
}

static void print_between(const char *before, const char *text, const char *after)
{
    (void)fputs(before, stdout);
    print_text(text);
    (void)fputs(after, stdout);
}

static void print_head(const char *name, const char *summary)
{
    printf(".TH ");
    for (const char *letter = name; *letter; letter++) putchar(toupper(*letter));
    printf(" 1 \"\" \"spimray %s\"\n.nh\n.ad l\n.SH NAME\n%s \\- ", spim_version(), name);
    print_between("", summary, "\n.SH SYNOPSIS\n");
}

static void print_flag(cli_flag flag)
{
    printf(".TP\n");
    if (flag.letter) printf("\\fB\\-%c\\fR, ", flag.letter);
    print_between("\\fB\\-\\-", flag.name, "\\fR");
    if (flag.syntax)
        print_between(cli_value_is_optional(flag) ? "\\fI" : " \\fI", flag.syntax, "\\fR");
    print_between("\n", flag.summary, ".\n");
}

static void print_option(const spim_option *option)
{
    print_flag(cli_option_flag(option));
    for (int i = 0; option->choices && option->choices[i]; i++)
        print_between(i ? "\\fB" : "One of \\fB", option->choices[i],
                      option->choices[i + 1] ? "\\fR, " : "\\fR.\n");
    if (option->default_value && option->syntax)
        print_between("The default is \\fB", option->default_value, "\\fR.\n");
    if (option->repeatable) printf("It may be repeated.\n");
}

void cli_print_manual(const cli_command *command)
{
    char name[64];
    (void)snprintf(name, sizeof name, "spimray-%s", command->name);
    print_head(name, command->summary);
    printf(".B spimray %s\n", command->name);
    print_between("", command->operands, "\n.SH EXAMPLE\n");
    print_between(".EX\n", command->example, "\n.EE\n.SH OPTIONS\n");
    for (int i = 0; cli_flag_at(command, i); i++) print_flag(*cli_flag_at(command, i));
    const char *group = "";
    for (int i = 0; spim_option_at(i); i++) {
        const spim_option *option = spim_option_at(i);
        if (!cli_takes_option(command, option->name)) continue;
        if (strcmp(group, option->group) != 0) printf(".SS %s\n", group = option->group);
        print_option(option);
    }
    printf(".SH SEE ALSO\n.BR spimray (1)\n");
}

void cli_print_manual_overview(const cli_command *const *commands)
{
    print_head("spimray", "Ray-cast microscopy volumes, on a GPU or on the CPU");
    printf(".B spimray\n.I COMMAND\n[\\fIIN\\fR...] [\\fIOPTION\\fR...]\n.SH DESCRIPTION\n"
           ".I IN\nis a file, a folder, a quoted glob, a URL, or\n.B demo:\n"
           "for the built-in specimen. Indices start at 0, ranges exclude their end, triples are "
           "x,y,z, angles are degrees, and lengths are micrometres (voxels, when the file states "
           "no size).\n.SH COMMANDS\n");
    for (; *commands; commands++) {
        printf(".TP\n.BR spimray\\-%s (1)\n", (*commands)->name);
        print_between("", (*commands)->summary, ".\n");
    }
    printf(".SH ENVIRONMENT\n.TP\n.B SPIMRAY_DEVICE\nThe default of \\fB\\-\\-device\\fR.\n"
           ".TP\n.B SPIMRAY_SAMPLING\n\\fBimage\\fR or \\fBbuffer\\fR forces a sampling form.\n"
           ".SH EXIT STATUS\n0 for success, 1 for a failure, %d for wrong usage, and %d when "
           "interrupted.\n",
           EXIT_USAGE, EXIT_INTERRUPTED);
}
