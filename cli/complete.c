/* spimray --complete WORD...: what the last word may become, for the shells' completion. */
#include <string.h>

#include "cli.h"

/* `kept` is the start of the word that is already settled, as in "--mode=max,". */
typedef struct {
    const char *word;
    size_t kept;
} stub;

static void offer(stub typed, const char *candidate, const char *ending)
{
    const char *rest = typed.word + typed.kept;
    if (strncmp(candidate, rest, strlen(rest)) == 0)
        printf("%.*s%s%s\n", (int)typed.kept, typed.word, candidate, ending);
}

static stub after_last(stub typed, char mark)
{
    const char *found = strrchr(typed.word + typed.kept, mark);
    return found ? (stub){typed.word, (size_t)(found + 1 - typed.word)} : typed;
}

static void offer_step(stub typed)
{
    stub key = after_last(typed, ':'), value = after_last(key, '=');
    for (int i = 0; key.kept == typed.kept && spim_filter_at(i); i++)
        offer(typed, spim_filter_at(i)->name, ":");
    const spim_filter_info *filter = spim_filter_find(typed.word + typed.kept);
    if (!filter || key.kept == typed.kept) return;
    for (const spim_filter_key *const *row = filter->keys; *row; row++) {
        size_t length = strlen((*row)->name);
        if (value.kept == key.kept) offer(key, (*row)->name, "=");
        if (value.kept != key.kept + length + 1 ||
            strncmp(key.word + key.kept, (*row)->name, length) != 0)
            continue;
        for (const char *const *choice = (*row)->choices; choice && *choice; choice++)
            offer(value, *choice, "");
    }
}

static void offer_value(const char *name, stub typed)
{
    const spim_option *option = spim_option_find(name);
    if (option && option->per_channel) typed = after_last(typed, ',');
    for (int i = 0; option && option->choices && option->choices[i]; i++)
        offer(typed, option->choices[i], "");
    for (int i = 0; strcmp(name, "color") == 0 && spim_color_name(i); i++)
        offer(typed, spim_color_name(i), "");
    if (strcmp(name, "filter") == 0) offer_step(typed);
    if (strcmp(name, "device") != 0) return;
    offer(typed, "gpu", "");
    offer(typed, "cpu", "");
}

/* `length` bytes of `word` name the flag. */
static bool names(const char *word, size_t length, cli_flag flag)
{
    if (length == 2) return word[0] == '-' && word[1] == flag.letter;
    return length == 2 + strlen(flag.name) && strncmp(word, "--", 2) == 0 &&
           strncmp(word + 2, flag.name, length - 2) == 0;
}

static void offer_for_flag(cli_flag flag, const char *before, const char *word)
{
    size_t length = strcspn(word, "=");
    char spelled[80];
    (void)snprintf(spelled, sizeof spelled, "--%s", flag.name);
    if (flag.syntax && !cli_value_is_optional(flag) && names(before, strlen(before), flag))
        offer_value(flag.name, (stub){word, 0});
    else if (word[length] && names(word, length, flag))
        offer_value(flag.name, (stub){word, length + 1});
    else if (*word == '-')
        offer((stub){word, 0}, spelled, "");
}

void cli_complete(const cli_command *const *commands, int count, char **words)
{
    const char *word = count ? words[count - 1] : "";
    for (; *commands; commands++) {
        const cli_command *command = *commands;
        if (count <= 1) offer((stub){word, 0}, command->name, "");
        if (count <= 1 || strcmp(words[0], command->name) != 0) continue;
        for (int i = 0; cli_flag_at(command, i); i++)
            offer_for_flag(*cli_flag_at(command, i), words[count - 2], word);
        for (int i = 0; spim_option_at(i); i++)
            if (cli_takes_option(command, spim_option_at(i)->name))
                offer_for_flag(cli_option_flag(spim_option_at(i)), words[count - 2], word);
    }
}
