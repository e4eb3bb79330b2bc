/* The public list of devices: each one tried, and the one that a context would use. */
#include <stdlib.h>
#include <string.h>

#include "compute/context.h"

struct spim_device_list {
    spim_inventory *inventory;
    spim_device_info infos[SPIM_MAX_DEVICES];
    spim_error problems[SPIM_MAX_DEVICES];
};

static void examine(spim_context *ctx, spim_device_list *list, int index)
{
    const spim_device_facts *facts = &list->inventory->devices[index];
    spim_device_info *info = &list->infos[index];
    *info = (spim_device_info){.index = index,
                               .type = facts->type,
                               .name = facts->name,
                               .platform = facts->platform,
                               .driver = facts->driver,
                               .compute_units = facts->compute_units,
                               .memory_bytes = facts->memory_bytes,
                               .max_alloc_bytes = facts->max_alloc_bytes};
    memcpy(info->max_image_size, facts->max_image_size, sizeof info->max_image_size);

    spim_device *device;
    if (spim_context_try_device(ctx, facts, &device, &list->problems[index]))
        info->problem = list->problems[index].message;
    else
        info->sampling = spim_form_name(device->form);
    spim_device_release(device);
}

static void mark_chosen(spim_context *ctx, spim_device_list *list)
{
    int order[SPIM_MAX_DEVICES], count;
    spim_error unmatched;
    if (spim_context_candidates(ctx, list->inventory, order, &count, &unmatched))
        spim_log(&ctx->logger, SPIM_LOG_WARNING, "%s", unmatched.message);
    for (int i = 0; i < count; i++) {
        spim_device_info *info = &list->infos[order[i]];
        info->chosen = !info->problem;
        if (info->chosen) return;
    }
}

spim_status spim_device_list_create(spim_context *ctx, spim_device_list **out, spim_error *err)
{
    SPIM_REQUIRE(out, err);
    *out = NULL;
    SPIM_REQUIRE(ctx, err);
    spim_device_list *list = calloc(1, sizeof *list);
    if (!list) return spim_fail_memory(err, "the list of devices");
    spim_status status = spim_inventory_take(&ctx->logger, &list->inventory, err);
    if (status) {
        spim_device_list_destroy(list);
        return status;
    }
    for (int i = 0; i < list->inventory->count; i++) examine(ctx, list, i);
    mark_chosen(ctx, list);
    *out = list;
    return SPIM_OK;
}

const spim_device_info *spim_device_list_at(const spim_device_list *list, int index)
{
    return list && index >= 0 && index < list->inventory->count ? &list->infos[index] : NULL;
}

void spim_device_list_destroy(spim_device_list *list)
{
    if (list) free(list->inventory);
    free(list);
}
