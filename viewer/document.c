#include "document.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

void *must(void *allocated)
{
    if (allocated) return allocated;
    (void)fputs("spimray: error: out of memory\n", stderr);
    _Exit(EXIT_FAILURE);
}

spim_scene *scene_copy(const spim_scene *scene)
{
    spim_scene *copy;
    spim_scene_copy(scene, &copy, NULL);
    return must(copy);
}

document document_of(spim_scene *scene)
{
    return (document){scene, must(json_object())};
}

document document_copy(const document *doc)
{
    return (document){scene_copy(doc->scene), must(json_deep_copy(doc->extras))};
}

void document_assign(document *doc, const document *model)
{
    document copy = document_copy(model);
    document_clear(doc);
    *doc = copy;
}

void document_clear(document *doc)
{
    spim_scene_destroy(doc->scene);
    json_decref(doc->extras);
    *doc = (document){0};
}

/* A list that is empty equals one that was never made. */
static bool extras_are_among(json_t *extras, json_t *others)
{
    const char *name;
    json_t *list;
    json_object_foreach (extras, name, list)
        if (json_array_size(list) && !json_equal(list, json_object_get(others, name))) return false;
    return true;
}

bool document_equals(const document *a, const document *b)
{
    return scene_hash(a->scene) == scene_hash(b->scene) && extras_are_among(a->extras, b->extras) &&
           extras_are_among(b->extras, a->extras);
}

json_t *document_list(document *doc, const char *name)
{
    if (!json_object_get(doc->extras, name)) json_object_set_new(doc->extras, name, json_array());
    return must(json_object_get(doc->extras, name));
}

static void truncate_to(history *h, int count)
{
    while (h->count > count) document_clear(&h->states[--h->count]);
}

void history_record(history *h, const document *doc)
{
    if (h->count && document_equals(&h->states[h->present], doc)) return;
    truncate_to(h, h->present + 1);
    if (h->count == MOST_UNDOS) {
        document_clear(&h->states[0]);
        memmove(h->states, h->states + 1, (size_t)--h->count * sizeof *h->states);
    }
    h->present = h->count++;
    h->states[h->present] = document_copy(doc);
}

bool history_move(history *h, int direction, document *doc)
{
    history_record(h, doc);
    if (h->present + direction < 0 || h->present + direction >= h->count) return false;
    h->present += direction;
    document_assign(doc, &h->states[h->present]);
    return true;
}

void history_forget(history *h, const document *doc)
{
    if (!h->count || !document_equals(&h->states[h->present], doc)) return;
    if (h->present > 0)
        truncate_to(h, h->present--);
    else if (h->count == 1)
        history_clear(h);
}

void history_clear(history *h)
{
    truncate_to(h, 0);
    h->present = 0;
}

/* FNV-1a, with the text's end. */
static uint64_t hash_text(uint64_t hash, const char *text)
{
    do hash = (hash ^ (unsigned char)*text) * 0x100000001B3u;
    while (*text++);
    return hash;
}

static char *option_text(const spim_scene *scene, const char *name)
{
    char *text;
    spim_scene_get(scene, name, &text, NULL);
    return must(text);
}

uint64_t option_hash(const spim_scene *scene, const char *name)
{
    char *text = option_text(scene, name);
    uint64_t hash = hash_text(hash_text(1, name), text);
    spim_text_free(text);
    return hash;
}

uint64_t inputs_hash(const spim_scene *scene)
{
    uint64_t hash = 1;
    for (int i = 0; spim_scene_input(scene, i); i++)
        hash = hash_text(hash, spim_scene_input(scene, i));
    return hash;
}

uint64_t scene_hash(const spim_scene *scene)
{
    uint64_t hash = inputs_hash(scene);
    for (int i = 0; spim_option_at(i); i++)
        hash = (hash ^ hash >> 31 ^ option_hash(scene, spim_option_at(i)->name)) * 0x100000001B3u;
    return hash;
}

int option_numbers(const spim_scene *scene, const char *name, double *numbers, int capacity)
{
    size_t count = 0;
    spim_scene_get_numbers(scene, name, numbers, (size_t)capacity, &count, NULL);
    return (int)count;
}

bool option_is_set(const spim_scene *scene, const char *name)
{
    return option_numbers(scene, name, NULL, 0) > 0;
}

double option_number(const spim_scene *scene, const char *name)
{
    double number = NAN;
    option_numbers(scene, name, &number, 1);
    return number;
}

phrase option_phrase(const spim_scene *scene, const char *name)
{
    char *text = option_text(scene, name);
    phrase result = phrase_of("%s", text);
    spim_text_free(text);
    return result;
}

void option_scale(spim_scene *scene, const char *name, double factor)
{
    const spim_option *option = spim_option_find(name);
    double value = fmin(fmax(option_number(scene, name) * factor, option->min), option->max);
    if (option_is_set(scene, name)) spim_scene_set_numbers(scene, name, &value, 1, NULL);
}

void option_copy(const spim_scene *from, spim_scene *to, const char *name)
{
    char *text = option_text(from, name);
    spim_scene_set(to, name, text, NULL);
    spim_text_free(text);
}

void scene_clear_view(spim_scene *scene)
{
    for (int i = 0; spim_option_at(i); i++) {
        const spim_option *option = spim_option_at(i);
        for (const char *const *group =
                 (const char *const[]){"Camera", "Cuts", "Overlays", "Figure", NULL};
             *group; group++)
            if (strcmp(option->group, *group) == 0 && strcmp(option->name, "crop") != 0)
                spim_scene_set(scene, option->name, NULL, NULL);
    }
}
