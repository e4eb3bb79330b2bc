/* Only the files of a folder that were used last stay open, as each holds a descriptor and a cache.
 */
#include <stdlib.h>

#include "formats/folder/folder.h"

enum { KEPT_OPEN = 4 };

typedef struct {
    const char *path;
    int series, level;
    spim_source *source;
} member;

struct spim_members {
    const spim_shared_input *input;
    spim_lock lock;
    member open[KEPT_OPEN]; /* the last used comes first */
};

spim_members *spim_members_create(const spim_shared_input *input)
{
    spim_members *self = calloc(1, sizeof *self);
    if (!self) return NULL;
    self->input = input;
    spim_lock_init(&self->lock);
    return self;
}

void spim_members_destroy(spim_members *self)
{
    if (!self) return;
    for (int i = 0; i < KEPT_OPEN; i++) spim_source_destroy(self->open[i].source);
    spim_lock_destroy(&self->lock);
    free(self);
}

static spim_status bring_to_front(spim_members *self, member wanted, spim_logger *logger,
                                  spim_error *err)
{
    int at = 0;
    for (; at < KEPT_OPEN && !wanted.source; at++)
        if (self->open[at].path == wanted.path && self->open[at].series == wanted.series &&
            self->open[at].level == wanted.level)
            wanted.source = self->open[at].source;
    if (!wanted.source) {
        SPIM_TRY(spim_source_open_within(self->input, wanted.path, wanted.series, wanted.level,
                                         logger, &wanted.source, err));
        spim_source_destroy(self->open[KEPT_OPEN - 1].source);
    }
    memmove(self->open + 1, self->open, (size_t)(at - 1) * sizeof *self->open);
    self->open[0] = wanted;
    return SPIM_OK;
}

spim_status spim_members_open(spim_members *self, const char *path, int series, int level,
                              spim_logger *logger, spim_source **out, spim_error *err)
{
    spim_lock_take(&self->lock);
    const spim_status status = bring_to_front(self, (member){path, series, level}, logger, err);
    *out = status ? NULL : spim_source_hold(self->open->source);
    spim_lock_give(&self->lock);
    return status;
}
