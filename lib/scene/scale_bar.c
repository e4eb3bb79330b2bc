#include "scene/scale_bar.h"

#include "base/text.h"

/* µ is the micro sign, and μ the Greek letter. */
static const struct {
    const char *name;
    double um;
} units[] = {{"", 1}, {"nm", 1e-3}, {"um", 1}, {"µm", 1}, {"μm", 1}, {"mm", 1e3}, {"cm", 1e4}};

spim_status spim_scale_bar_parse(const char *text, spim_bar_request *wish, spim_error *err)
{
    *wish = (spim_bar_request){.wanted = text && !spim_same_word(text, "false")};
    if (!text || !wish->wanted || spim_same_word(text, "true")) return SPIM_OK;
    char digits[64];
    int length = (int)strspn(text, "0123456789.eE+- ");
    bool is_number = spim_format(digits, sizeof digits, "%.*s", length, text) < sizeof digits &&
                     spim_parse_number(digits, &wish->length);
    for (int i = 0; i < SPIM_COUNT(units) && is_number; i++) {
        if (strcmp(text + length, units[i].name) != 0) continue;
        wish->length *= units[i].um;
        wish->has_unit = i > 0;
        if (wish->length >= 1e-15 && wish->length <= 1e18) return SPIM_OK;
    }
    return spim_fail(err, SPIM_ERR_ARGUMENT,
                     "'%s' is no length; expected a positive number of µm, or one such as 500nm or "
                     "2mm",
                     text);
}
