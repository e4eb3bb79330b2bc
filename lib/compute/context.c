#include "compute/context.h"

#include <stdlib.h>
#include <string.h>

#include "base/abi.h"
#include "base/error_scope.h"
#include "compute/drivers.h"
#include "compute/self_check.h"
#include "os/system.h"

enum { LEAST_MEMORY_CAP = 64 * 1024 };

spim_status spim_context_create(const spim_context_params *params, spim_context **out,
                                spim_error *err)
{
    SPIM_REQUIRE(out, err);
    *out = NULL;
    spim_context_params p;
    SPIM_TRY(spim_params_read(&p, sizeof p, params, err));
    if (p.device_memory && p.device_memory < LEAST_MEMORY_CAP)
        return spim_fail(
            err, SPIM_ERR_ARGUMENT, "a device memory of %s is too little; allow %s or more",
            spim_bytes_phrase(p.device_memory).text, spim_bytes_phrase(LEAST_MEMORY_CAP).text);
    const char *wish = p.device && *p.device ? p.device : spim_os_variable("SPIMRAY_DEVICE");

    spim_context *ctx = calloc(1, sizeof *ctx);
    if (!ctx) return spim_fail_memory(err, "a context");
    ctx->holders = 1;
    ctx->logger = (spim_logger){.callback = p.log, .user = p.log_user};
    ctx->interrupt = (spim_interrupt){p.interrupted, p.interrupted_user};
    ctx->memory_cap = p.device_memory;
    ctx->wish = wish ? spim_text_copy(wish) : NULL;
    spim_lock_init(&ctx->lock);
    if (wish && !ctx->wish) {
        spim_context_destroy(ctx);
        return spim_fail_memory(err, "a context");
    }
    *out = ctx;
    return SPIM_OK;
}

spim_context *spim_context_hold(spim_context *ctx)
{
    ctx->holders++;
    return ctx;
}

void spim_context_destroy(spim_context *ctx)
{
    if (!ctx || --ctx->holders > 0) return;
    spim_device_release(ctx->device);
    spim_lock_destroy(&ctx->lock);
    free(ctx->wish);
    free(ctx);
}

static spim_status choose_form(spim_device *device, spim_error *err)
{
    const char *forced = spim_os_variable("SPIMRAY_SAMPLING");
    if (forced && strcmp(forced, "image") != 0 && strcmp(forced, "buffer") != 0)
        return spim_fail(err, SPIM_ERR_ARGUMENT,
                         "SPIMRAY_SAMPLING is '%s'; set it to image or buffer, or unset it",
                         forced);
    bool images = forced ? strcmp(forced, "image") == 0 : device->facts.type == SPIM_DEVICE_GPU;
    device->form = images ? SPIM_FORM_IMAGE : SPIM_FORM_BUFFER;
    if (forced || !images) return spim_self_check(device, err);

    spim_error with_images;
    if (!spim_self_check(device, &with_images)) return SPIM_OK;
    device->form = SPIM_FORM_BUFFER;
    device->failed = false;
    SPIM_TRY(spim_self_check(device, err));
    spim_log(&device->logger, SPIM_LOG_WARNING, "%s; using the slower buffer form",
             with_images.message);
    return SPIM_OK;
}

spim_status spim_context_try_device(spim_context *ctx, const spim_device_facts *facts,
                                    spim_device **out, spim_error *err)
{
    *out = NULL;
    if (facts->type == SPIM_DEVICE_CPU && spim_driver_is_pocl(facts->platform))
        SPIM_TRY(SPIM_IN_ERROR_SCOPE(spim_driver_check_linker(facts->id, err), err));
    SPIM_TRY(spim_device_open(facts, &ctx->logger, ctx->memory_cap, out, err));
    spim_status status = choose_form(*out, err);
    if (status) {
        spim_device_release(*out);
        *out = NULL;
    }
    return status;
}

static bool grants(const spim_device_facts *facts, const char *wish)
{
    double index;
    if (!wish) return true;
    if (spim_same_word(wish, "gpu")) return facts->type == SPIM_DEVICE_GPU;
    if (spim_same_word(wish, "cpu")) return facts->type == SPIM_DEVICE_CPU;
    /* "3" is an index, and "4090" part of a name. */
    if (spim_parse_number(wish, &index) && index < SPIM_MAX_DEVICES) return index == facts->index;
    return spim_contains_word(facts->name, wish);
}

spim_status spim_context_candidates(const spim_context *ctx, const spim_inventory *inventory,
                                    int order[SPIM_MAX_DEVICES], int *count, spim_error *err)
{
    const spim_device_facts *devices = inventory->devices;
    char all[512] = "";
    *count = 0;
    for (int i = 0; i < inventory->count; i++) {
        spim_format(all + strlen(all), sizeof all - strlen(all), "%s%d (%s, %s)", i ? ", " : "", i,
                    devices[i].name, devices[i].type == SPIM_DEVICE_GPU ? "gpu" : "cpu");
        if (!grants(&devices[i], ctx->wish)) continue;
        int place = (*count)++;
        for (; place > 0 && devices[order[place - 1]].merit < devices[i].merit; place--)
            order[place] = order[place - 1];
        order[place] = i;
    }
    if (!*count)
        return spim_fail(err, SPIM_ERR_DEVICE, "no OpenCL device matches '%s'; the devices are %s",
                         ctx->wish, all);
    return SPIM_OK;
}

static spim_status open_best(spim_context *ctx, const spim_inventory *inventory, spim_error *err)
{
    int order[SPIM_MAX_DEVICES] = {0}, count;
    SPIM_TRY(spim_context_candidates(ctx, inventory, order, &count, err));
    spim_logger silent = {0}, *logger = ctx->has_explained_choice ? &silent : &ctx->logger;
    for (int i = 0; !ctx->device; i++) {
        spim_error problem;
        spim_status status =
            spim_context_try_device(ctx, &inventory->devices[order[i]], &ctx->device, &problem);
        if (status && (i + 1 == count || status == SPIM_ERR_ARGUMENT))
            return spim_fail(err, status, "%s", problem.message);
        if (status)
            spim_log(logger, SPIM_LOG_WARNING, "%s; falling back to '%s'", problem.message,
                     inventory->devices[order[i + 1]].name);
    }
    const spim_device *device = ctx->device;
    if (!ctx->wish && inventory->devices[order[0]].type == SPIM_DEVICE_CPU)
        spim_log(logger, SPIM_LOG_NOTE, "no GPU was found; rendering on the CPU (%s)",
                 device->facts.name);
    spim_log(logger, SPIM_LOG_DEBUG, "device %d, '%s', %s form, budget %s", device->facts.index,
             device->facts.name, spim_form_name(device->form),
             spim_bytes_phrase(device->budget).text);
    ctx->has_explained_choice = true;
    return SPIM_OK;
}

spim_status spim_context_device(spim_context *ctx, spim_device **out, spim_error *err)
{
    spim_status status = SPIM_OK;
    spim_lock_take(&ctx->lock);
    if (!ctx->device || ctx->device->failed) {
        spim_device_release(ctx->device);
        ctx->device = NULL;
        spim_inventory *inventory;
        status = spim_inventory_take(&ctx->logger, &inventory, err);
        if (!status) status = open_best(ctx, inventory, err);
        free(inventory);
    }
    *out = status ? NULL : spim_device_hold(ctx->device);
    spim_lock_give(&ctx->lock);
    return status;
}
