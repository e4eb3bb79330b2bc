/* Editing a list of keyframes. */
#include "job/keyframes.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/text.h"

static const char *const ease_names[] = {"linear", "smooth", "in", "out", "hold", NULL};

const char *spim_ease_name(int index)
{
    return index >= 0 && index < SPIM_COUNT(ease_names) ? ease_names[index] : NULL;
}

spim_status spim_keyframe_set_ease(spim_keyframe *key, const char *ease, spim_error *err)
{
    /* As CSS spells them. */
    const char *name = spim_starts_with(ease, "ease-") ? ease + strlen("ease-") : ease;
    if (spim_same_word(name, "in-out")) name = ease_names[SPIM_EASE_SMOOTH];
    for (spim_ease i = 0; ease_names[i]; i++) {
        if (!spim_same_word(name, ease_names[i])) continue;
        key->ease = i;
        key->info.ease = ease_names[i];
        return SPIM_OK;
    }
    return spim_fail(err, SPIM_ERR_ARGUMENT, "unknown ease '%s'%s", ease,
                     spim_hint(ease, ease_names).text);
}

spim_status spim_keyframes_create(spim_keyframes **out, spim_error *err)
{
    SPIM_REQUIRE(out, err);
    *out = calloc(1, sizeof **out);
    return *out ? SPIM_OK : spim_fail_memory(err, "keyframes");
}

void spim_keyframes_destroy(spim_keyframes *keyframes)
{
    if (!keyframes) return;
    for (int i = 0; i < keyframes->count; i++) spim_scene_destroy(keyframes->at[i].values);
    free(keyframes->at);
    free(keyframes->origin);
    free(keyframes);
}

spim_status spim_keyframes_copy(const spim_keyframes *keyframes, spim_keyframes **out,
                                spim_error *err)
{
    SPIM_REQUIRE(out, err);
    *out = NULL;
    SPIM_REQUIRE(keyframes, err);
    spim_keyframes *copy;
    SPIM_TRY(spim_keyframes_create(&copy, err));
    memcpy(copy->drives, keyframes->drives, sizeof copy->drives);
    copy->at = calloc((size_t)keyframes->count + 1, sizeof *copy->at);
    spim_status status = copy->at ? SPIM_OK : spim_fail_memory(err, "keyframes");
    for (int i = 0; i < keyframes->count && !status; i++, copy->count++) {
        copy->at[i] = keyframes->at[i];
        status = spim_scene_copy(keyframes->at[i].values, &copy->at[i].values, err);
    }
    if (status) spim_keyframes_destroy(copy);
    *out = status ? NULL : copy;
    return status;
}

const spim_keyframe_info *spim_keyframes_at(const spim_keyframes *keyframes, int index)
{
    return keyframes && index >= 0 && index < keyframes->count ? &keyframes->at[index].info : NULL;
}

static spim_status check_frame(int64_t frame, spim_error *err)
{
    if (frame >= 0 && frame < SPIM_MAX_FRAMES) return SPIM_OK;
    return spim_fail(err, SPIM_ERR_ARGUMENT, "frame %" PRId64 " is outside the range from 0 to %d",
                     frame, SPIM_MAX_FRAMES - 1);
}

static spim_status check_index(const spim_keyframes *keyframes, int index, spim_error *err)
{
    if (spim_keyframes_at(keyframes, index)) return SPIM_OK;
    return spim_fail(err, SPIM_ERR_ARGUMENT, "there is no keyframe %d", index);
}

/* The index of the first keyframe at or after a frame. */
static int place_of(const spim_keyframes *keyframes, int64_t frame)
{
    int place = keyframes->count;
    while (place && keyframes->at[place - 1].info.frame >= frame) place--;
    return place;
}

static spim_keyframe take_out(spim_keyframes *keyframes, int index)
{
    spim_keyframe key = keyframes->at[index];
    memmove(&keyframes->at[index], &keyframes->at[index + 1],
            (size_t)(--keyframes->count - index) * sizeof key);
    return key;
}

/* There must be room. */
static spim_keyframe *put_in(spim_keyframes *keyframes, spim_keyframe key)
{
    int place = place_of(keyframes, key.info.frame);
    memmove(&keyframes->at[place + 1], &keyframes->at[place],
            (size_t)(keyframes->count++ - place) * sizeof key);
    keyframes->at[place] = key;
    return &keyframes->at[place];
}

static spim_keyframe *key_at_frame(const spim_keyframes *keyframes, int64_t frame)
{
    int place = place_of(keyframes, frame);
    bool found = place < keyframes->count && keyframes->at[place].info.frame == frame;
    return found ? &keyframes->at[place] : NULL;
}

spim_status spim_keyframes_insert(spim_keyframes *keyframes, int64_t frame, spim_keyframe **key,
                                  spim_error *err)
{
    SPIM_TRY(check_frame(frame, err));
    if (key_at_frame(keyframes, frame))
        return spim_fail(err, SPIM_ERR_ARGUMENT, "frame %" PRId64 " has two keyframes; merge them",
                         frame);
    if (keyframes->count == SPIM_MAX_KEYFRAMES)
        return spim_fail(err, SPIM_ERR_ARGUMENT, "a movie may have at most %d keyframes",
                         SPIM_MAX_KEYFRAMES);
    spim_keyframe *grown = realloc(keyframes->at, (size_t)(keyframes->count + 1) * sizeof *grown);
    if (!grown) return spim_fail_memory(err, "keyframes");
    keyframes->at = grown;
    spim_keyframe fresh = {.info = {frame, ease_names[SPIM_EASE_LINEAR]}};
    SPIM_TRY(spim_scene_create(&fresh.values, err));
    *key = put_in(keyframes, fresh);
    return SPIM_OK;
}

spim_status spim_keyframe_take(spim_keyframe *key, const spim_scene *scene, spim_option_id id,
                               spim_error *err)
{
    key->states[id] = true;
    return spim_scene_take(key->values, scene, id, err);
}

spim_status spim_keyframes_add(spim_keyframes *keyframes, int64_t frame, const spim_scene *scene,
                               spim_error *err)
{
    SPIM_REQUIRE(keyframes, err);
    SPIM_REQUIRE(scene, err);
    spim_keyframe *key = key_at_frame(keyframes, frame);
    if (!key) SPIM_TRY(spim_keyframes_insert(keyframes, frame, &key, err));
    key->shortest_turn = true;
    memset(key->states, 0, sizeof key->states);
    for (spim_option_id id = 0; id < SPIM_OPT_COUNT; id++)
        if (spim_options[id].option.animatable || id == SPIM_OPT_VIEW)
            SPIM_TRY(spim_keyframe_take(key, scene, id, err));
    spim_keyframes_review(keyframes);
    return SPIM_OK;
}

spim_status spim_keyframes_remove(spim_keyframes *keyframes, int index, spim_error *err)
{
    SPIM_TRY(check_index(keyframes, index, err));
    spim_scene_destroy(take_out(keyframes, index).values);
    spim_keyframes_review(keyframes);
    return SPIM_OK;
}

spim_status spim_keyframes_move(spim_keyframes *keyframes, int index, int64_t frame,
                                spim_error *err)
{
    SPIM_TRY(check_index(keyframes, index, err));
    SPIM_TRY(check_frame(frame, err));
    spim_keyframe moved = take_out(keyframes, index), *other = key_at_frame(keyframes, frame);
    if (other) {
        spim_keyframe displaced = take_out(keyframes, (int)(other - keyframes->at));
        displaced.info.frame = moved.info.frame;
        put_in(keyframes, displaced);
    }
    moved.info.frame = frame;
    put_in(keyframes, moved);
    return SPIM_OK;
}

spim_status spim_keyframes_set_ease(spim_keyframes *keyframes, int index, const char *ease,
                                    spim_error *err)
{
    SPIM_TRY(check_index(keyframes, index, err));
    SPIM_REQUIRE(ease, err);
    return spim_keyframe_set_ease(&keyframes->at[index], ease, err);
}

void spim_keyframes_review(spim_keyframes *keyframes)
{
    memset(keyframes->drives, 0, sizeof keyframes->drives);
    for (int i = 0; i < keyframes->count; i++)
        for (spim_option_id id = 0; id < SPIM_OPT_COUNT; id++)
            keyframes->drives[id] |=
                keyframes->at[i].states[id] && spim_scene_has(keyframes->at[i].values, id);
}
