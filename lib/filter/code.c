#include "filter/code.h"

#include <stdlib.h>

#include "compute/context.h"
#include "os/file.h"
#include "os/path.h"

enum { LONGEST_CODE = 1 << 20 };

/* In a formula, max(v, 0) and abs(v) should mean what they say, whatever the types. */
static const char for_formulas[] = "#ifndef FORMULAS\n"
                                   "#define FORMULAS\n"
                                   "#undef min\n#undef max\n#undef abs\n#undef clamp\n"
                                   "#define min(a, b) fmin((float)(a), (float)(b))\n"
                                   "#define max(a, b) fmax((float)(a), (float)(b))\n"
                                   "#define abs(a) fabs((float)(a))\n"
                                   "#define clamp(a, low, high) min(max(a, low), high)\n"
                                   "#endif\n";

static const char *read_code(spim_build *build, const char *key, const char *path)
{
    spim_file *file = NULL;
    if (!build->status) build->status = spim_file_open(path, &file, build->err);
    if (!file) return "";
    if (file->size > LONGEST_CODE)
        spim_build_fail(build, "key '%s': '%s' is longer than %d bytes", key, path, LONGEST_CODE);
    char *text = spim_build_allocate(build, file->size + 1);
    if (text) build->status = spim_file_read(file, 0, text, file->size, build->err);
    spim_file_close(file);
    return text ? text : "";
}

void spim_code_add(spim_build *build, spim_builder *code, const char *key, const char *declaration,
                   bool is_expression)
{
    const char *text = spim_step_setting(build->step, key)->text;
    char name[80];
    spim_format(name, sizeof name, "%s", *text == '@' ? spim_path_name(text + 1) : key);
    for (char *letter = name; *letter; letter++)
        if (*letter < ' ' || strchr("\"\\?", *letter)) *letter = '_';
    if (*text == '@') text = read_code(build, key, text + 1);
    if (!is_expression && !strstr(text, "return"))
        spim_build_fail(build, "key '%s': the function's body has no return statement", key);

    int lines = 1;
    for (const char *letter = text; *letter; letter++) lines += letter[0] == '\n' && letter[1];
    spim_builder_add(code, "%sstatic inline %s { %s\n#line 1 \"%s\"\n%s\n#line %d \"%s\"\n%s}\n",
                     is_expression ? for_formulas : "", declaration,
                     is_expression ? "return (" : "", name, text, lines, name,
                     is_expression ? ");" : "");
}

static const char before_code[] =
    "#if WIDE\n#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n#define float double\n#endif\n",
                  after_code[] = "#undef float\n";

const char *spim_code_finish(spim_build *build, spim_builder *code, const char *kernel,
                             spim_dtype *real_type)
{
    char *text = spim_builder_finish(code);
    const size_t bytes = text ? sizeof before_code + strlen(text) + sizeof after_code : SIZE_MAX;
    char *kept = spim_build_allocate(build, bytes);
    if (kept && text) spim_format(kept, bytes, "%s%s%s", before_code, text, after_code);
    free(text);
    spim_device *device = NULL;
    if (kept) build->status = spim_context_device(build->ctx, &device, build->err);
    if (device) build->status = spim_users_code_check(device, kept, kernel, *real_type, build->err);
    if (device && build->status == SPIM_ERR_ARGUMENT && *real_type == SPIM_DTYPE_FLOAT64) {
        *real_type = SPIM_DTYPE_FLOAT32;
        build->status = spim_users_code_check(device, kept, kernel, *real_type, build->err);
        if (!build->status)
            spim_log(&build->ctx->logger, SPIM_LOG_WARNING,
                     "%s: its code does not compile for doubles, so the data is first rounded to "
                     "float32; write 0.5 for 0.5f, and call no native_ function",
                     build->title);
    }
    spim_device_release(device);
    return kept;
}
