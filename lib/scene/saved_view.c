#include "scene/saved_view.h"

#include "base/text.h"

/* Writers that were told no window save the type's whole range, or its half above 0. */
static bool is_placeholder(const double window[2], spim_dtype dtype)
{
    const char kind = *spim_dtype_name(dtype);
    const double top = ldexp(1, 8 * (int)spim_dtype_size(dtype) - (kind == 'i')) - 1;
    return kind != 'f' && window[0] <= 0 && window[1] >= top;
}

/* Readers name a colour camera's samples so, and the names and colours last through conversions. */
static bool is_color_image(const spim_source *source, int64_t first)
{
    static const char *const names[] = {"red", "green", "blue"}, *const colors[] = {"#ff0000",
                                                                                    "#00ff00",
                                                                                    "#0000ff"};
    if (first + 3 > source->info.shape.c) return false;
    unsigned found = 0; /* in any order: some cameras put blue first */
    for (int i = 0; i < 9; i++) {
        const spim_channel *own = &source->channels[first + i / 3];
        const char *space = strrchr(own->name, ' ');
        if (strcmp(space ? space + 1 : own->name, names[i % 3]) == 0 && own->info.color &&
            spim_same_word(own->info.color, colors[i % 3]))
            found |= 1U << i % 3;
    }
    return found == 7;
}

void spim_saved_view_take(const spim_instance *first, spim_channel_desc *channel)
{
    if (channel->window[0].kind != SPIM_ATOM_OPEN || channel->window[1].kind != SPIM_ATOM_OPEN ||
        channel->mode->shows == SPIM_SHOWS_SURFACE)
        return;
    const spim_source *source = first->source;
    const spim_channel *own = &source->channels[first->region.channel];
    for (int64_t c = 0; c <= first->region.channel; c++) {
        if (!is_color_image(source, c)) continue;
        if (first->region.channel < c + 3)
            channel->color_image = (int)(channel->number - first->region.channel + c) + 1;
        c += 2;
    }
    /* A sum has other units, and a window that also sets the opacity another purpose. */
    if (channel->mode->adds_up || channel->mode->shows_front ||
        spim_atom_is_auto(&channel->window[0]))
        return;
    if (spim_channel_has_window(own) && !is_placeholder(own->window, source->info.dtype))
        memcpy(channel->saved_window, own->window, sizeof own->window);
    else if (channel->color_image && source->info.dtype == SPIM_DTYPE_UINT8)
        channel->saved_window[1] = UINT8_MAX;
}
