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
    if (first < 0 || first + 3 > source->info.shape.c) return false;
    for (int i = 0; i < 3; i++) {
        const spim_channel *own = &source->channels[first + i];
        const char *space = strrchr(own->name, ' ');
        if (strcmp(space ? space + 1 : own->name, names[i]) != 0 || !own->info.color ||
            !spim_same_word(own->info.color, colors[i]))
            return false;
    }
    return true;
}

void spim_saved_view_take(const spim_instance *first, spim_channel_desc *channel)
{
    if (channel->window[0].kind != SPIM_ATOM_OPEN || channel->window[1].kind != SPIM_ATOM_OPEN ||
        channel->mode->shows == SPIM_SHOWS_SURFACE)
        return;
    const spim_source *source = first->source;
    const spim_channel *own = &source->channels[first->region.channel];
    for (int part = 0; part < 3; part++)
        if (is_color_image(source, first->region.channel - part))
            channel->color_image = (int)channel->number - part + 1;
    /* A sum has other units, and a window that also sets the opacity another purpose. */
    if (channel->mode->adds_up || channel->mode->shows_front ||
        spim_atom_is_auto(&channel->window[0]))
        return;
    if (spim_channel_has_window(own) && !is_placeholder(own->window, source->info.dtype))
        memcpy(channel->saved_window, own->window, sizeof own->window);
    else if (channel->color_image && source->info.dtype == SPIM_DTYPE_UINT8)
        channel->saved_window[1] = UINT8_MAX;
}
