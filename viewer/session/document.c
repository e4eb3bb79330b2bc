#include "session/document.h"

#include <string.h>

document document_of(spim_scene *scene)
{
    return (document){scene, must(json_object()), must(json_object())};
}

document document_copy(const document *doc)
{
    return (document){scene_copy(doc->scene), must(json_deep_copy(doc->extras)),
                      must(json_copy(doc->foreign)), doc->sitting};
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
    json_decref(doc->foreign);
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

bool document_has_work_of(const document *doc, const document *other)
{
    return scene_hash(doc->scene) == scene_hash(other->scene) &&
           extras_are_among(doc->extras, other->extras) &&
           extras_are_among(other->extras, doc->extras);
}

bool document_equals(const document *a, const document *b)
{
    return a->sitting == b->sitting && json_equal(a->foreign, b->foreign) &&
           document_has_work_of(a, b);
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
