/* Changed bytes seldom leave JSON or XML well-formed, so that most inputs would end in Jansson or
 * Expat. Every other mutation therefore moves a whole value, or makes a number extreme. */
#include <ctype.h>
#include <string.h>

#include "base/common.h"

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t room);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed);

typedef struct {
    const uint8_t *start;
    size_t length;
} span;

static size_t draw(uint64_t *state, size_t choices)
{
    *state = spim_hash(*state, "draw", 4);
    return (*state >> 24) % choices;
}

static bool is_in_number(uint8_t letter)
{
    return isdigit(letter) || letter == '.' || letter == '-';
}

static span number_after(const uint8_t *at, const uint8_t *start, const uint8_t *end)
{
    while (at < end && !isdigit(*at)) at++;
    const uint8_t *stop = at;
    while (at > start && is_in_number(at[-1])) at--;
    while (stop < end && is_in_number(*stop)) stop++;
    return (span){at, (size_t)(stop - at)};
}

/* A list, an object, an element or a text in quotes. */
static span group_after(const uint8_t *at, const uint8_t *end)
{
    while (at < end && !(*at && strchr("[{<\"", *at))) at++;
    int depth = 1;
    const uint8_t *stop = at + (at < end);
    for (; stop < end && depth > 0; stop++)
        if (*at == '"')
            depth -= *stop == '"';
        else if (*at == '<')
            depth += *stop == '<' ? 1
                                  : -(*stop == '>' && stop[-1] == '/') -
                                        2 * (*stop == '/' && stop[-1] == '<');
        else
            depth += (*stop == '[' || *stop == '{') - (*stop == ']' || *stop == '}');
    while (stop < end && *at == '<' && stop[-1] != '>') stop++;
    return (span){at, (size_t)(stop - at)};
}

static span extreme(uint64_t *state)
{
    static const char words[] =
        "0 0 1 1 2 3 5 7 9 -1 0.5 1e-7 1e-200 1e-320 1e7 1e30 1e200 1.7e308 "
        "-1.7e308 4096 65536 4194304 2147483647 2147483648 4294967296 "
        "9007199254740992 9223372036854775807 nan inf null [] {} ";
    const char *word = words + draw(state, sizeof words - 1);
    while (word > words && word[-1] != ' ') word--;
    return (span){(const uint8_t *)word, strcspn(word, " ")};
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed)
{
    enum { NUMBER, OTHER_NUMBER, REPLACE, INSERT, REMOVE, CHOICES };
    static uint8_t copy[1 << 12];
    uint64_t state = seed;
    const size_t choice = draw(&state, 2 * (size_t)CHOICES);
    if (choice >= CHOICES || !size) return LLVMFuzzerMutate(data, size, room);

    const uint8_t *at = data + draw(&state, size), *end = data + size;
    span old = choice <= OTHER_NUMBER ? number_after(at, data, end) : group_after(at, end);
    span new = choice <= OTHER_NUMBER || (choice == REPLACE && seed % 2)
                   ? extreme(&state)
                   : group_after(data + draw(&state, size), end);
    if (choice == INSERT) old.length = 0;
    if (choice == REMOVE) new.length = 0;
    if (new.length >= sizeof copy || size - old.length + new.length >= room)
        return LLVMFuzzerMutate(data, size, room);
    memcpy(copy, new.start, new.length);
    if (choice == INSERT && *copy != '<') copy[new.length++] = ',';

    const size_t before = (size_t)(old.start - data), after = size - before - old.length;
    memmove(data + before + new.length, old.start + old.length, after);
    memcpy(data + before, copy, new.length);
    return before + new.length + after;
}
