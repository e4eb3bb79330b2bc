/* spimray devices */
#include "cli.h"

static const char *type_name(const spim_device_info *device)
{
    return device->type == SPIM_DEVICE_GPU ? "gpu" : "cpu";
}

static json_t *device_json(const spim_device_info *device)
{
    const int64_t *image = device->max_image_size;
    return json_pack("{s:i, s:s, s:s, s:I, s:b, s:b, s:s?, s:s?, s:s, s:s, s:i, s:I, s:[I, I, I]}",
                     "index", device->index, "name", device->name, "type", type_name(device),
                     "max_alloc_bytes", (json_int_t)device->max_alloc_bytes, "usable",
                     !device->problem, "chosen", device->chosen, "problem", device->problem,
                     "sampling", device->sampling, "platform", device->platform, "driver",
                     device->driver, "compute_units", device->compute_units, "memory_bytes",
                     (json_int_t)device->memory_bytes, "max_image_size", (json_int_t)image[0],
                     (json_int_t)image[1], (json_int_t)image[2]);
}

static spim_status print_as_json(const spim_device_list *list, spim_error *err)
{
    json_t *all = json_array();
    for (int i = 0; spim_device_list_at(list, i); i++)
        all = cli_json_appended(all, device_json(spim_device_list_at(list, i)));
    return cli_print_json(all, err);
}

static void print_device(const spim_device_info *device)
{
    const int64_t *image = device->max_image_size;
    printf("%d: %s (%s)%s\n", device->index, device->name, type_name(device),
           device->chosen ? "  <- used" : "");
    printf("   driver     %s %s, %d compute units\n", device->platform, device->driver,
           device->compute_units);
    printf("   memory     ");
    cli_print_bytes((double)device->memory_bytes);
    printf(", at most ");
    cli_print_bytes((double)device->max_alloc_bytes);
    printf(" in one piece\n");
    if (image[0])
        printf("   3D images  up to %lld x %lld x %lld\n", (long long)image[0], (long long)image[1],
               (long long)image[2]);
    if (device->problem)
        printf("   unusable   %s\n", device->problem);
    else
        printf("   usable     in the %s form\n", device->sampling);
}

static spim_status devices(const cli_arguments *arguments, spim_context *ctx, spim_error *err)
{
    if (arguments->input_count)
        return cli_usage_error(err, "'spimray devices' takes no input, but got '%s'",
                               arguments->inputs[0]);
    spim_device_list *list;
    spim_status status = spim_device_list_create(ctx, &list, err);
    if (cli_value(arguments, "json")) {
        /* Without OpenCL the list is empty, and the error says why. */
        spim_status printed = print_as_json(list, status ? &(spim_error){0} : err);
        if (!status) status = printed;
    } else {
        for (int i = 0; spim_device_list_at(list, i); i++)
            print_device(spim_device_list_at(list, i));
    }
    spim_device_list_destroy(list);
    return status;
}

const cli_command cli_devices = {
    .name = "devices",
    .operands = "[--json]",
    .summary = "List the OpenCL devices, their limits, and the one that is used",
    .example = "spimray devices",
    .flags = {{"json", NULL, "Print the list as JSON", 0}},
    .scene_options = (const char *const[]){NULL},
    .uses_device = true,
    .run = devices,
};
