/* What the status line says. */
#include <inttypes.h>

#include "session/pipeline.h"

#define DOT "  ·  "

static void add(phrase *line, phrase part)
{
    *line = phrase_of("%s%s%s", line->text, line->text[0] ? DOT : "", part.text);
}

phrase status_of_pointer(const session *s)
{
    const facts *f = &s->facts;
    const spim_pick *pick = &s->pointed.pick;
    if (!session_knows_data(s)) return (phrase){0};
    const spim_frame_channel_info *channel = facts_channel(f, (int)pick->channel);
    if (s->pointed.pane < 0 || !pick->found || !channel)
        return phrase_of("%" PRId64 " × %" PRId64 " × %" PRId64 " voxels" DOT "%s", f->shape[0],
                         f->shape[1], f->shape[2], spim_dtype_name(facts_channel(f, 0)->dtype));
    phrase line =
        phrase_of("x %s  y %s  z %s %s" DOT "[%" PRId64 ", %" PRId64 ", %" PRId64 "]",
                  facts_length(f, 0, pick->point[0]).text, facts_length(f, 1, pick->point[1]).text,
                  facts_length(f, 2, pick->point[2]).text, session_unit(s), pick->voxel[0],
                  pick->voxel[1], pick->voxel[2]);
    for (int number = 0; number < f->channel_count; number++) {
        const spim_pick *own = pick->channel == number ? pick : NULL;
        for (const spim_pick *each = s->pointed.each; each < s->pointed.each + MOST_PICKED && !own;
             each++)
            if (each->found && each->channel == number) own = each;
        if (own)
            add(&line, phrase_of("%.40s: %.*g", facts_channel(f, number)->name,
                                 own->value == floor(own->value) ? 10 : 6, own->value));
    }
    return line;
}

phrase status_of_picture(const session *s)
{
    const pane *p = &s->panes[PANE_3D];
    phrase line = {0};
    if (!session_knows_data(s)) return line;
    const spim_frame_info *info = spim_frame_describe(p->shown.frame);
    const int64_t *by = info->reduction;
    const char *work = panes_await_filters(s) ? "filtering" : "loading";
    if (pipeline_has_failed(s)) add(&line, phrase_of("the pipeline failed"));
    if (s->stopped)
        add(&line, phrase_of("%s stopped", work));
    else if (info->loaded < 1)
        add(&line, phrase_of("%s %.0f%%", work, floor(100 * info->loaded)));
    if (by[0] * by[1] * by[2] > 1 || info->level)
        add(&line, phrase_of("%s at %s%s", info->skips_voxels ? "preview" : "voxels",
                             facts_reduction(by).text,
                             info->level ? phrase_of(", pyramid level %d", info->level).text : ""));
    else if (info->skips_voxels)
        add(&line, phrase_of("a part of the volume"));
    if (p->shown.draft) add(&line, phrase_of("draft at %.0f%%", 100.0 * info->height / p->size[1]));
    return line;
}
