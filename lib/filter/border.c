/* Pulling boxes that reach beyond a volume's faces. */
#include "filter/work.h"

/* A stretch of an axis, and the stretch inside the volume that holds its voxels. */
typedef struct {
    int64_t start, stop, from_start, from_stop;
} stretch;

/* The range overlaps the axis. Only a wrapped border gives two stretches. */
static int stretches_of(int64_t start, int64_t stop, int64_t size, int mode, stretch found[2])
{
    found[0] = (stretch){start, stop, spim_max(start, 0), spim_min(stop, size)};
    if (start >= 0 && stop <= size) return 1;
    if (mode == BORDER_REFLECT || mode == BORDER_MIRROR) {
        int64_t skipped = mode == BORDER_MIRROR;
        found[0].from_start = spim_clamp(2 * size - stop - skipped, 0, found[0].from_start);
        found[0].from_stop = spim_clamp(skipped - start, found[0].from_stop, size);
    }
    if (mode != BORDER_WRAP) return 1;
    if (stop - start >= size) {
        found[0] = (stretch){start, stop, 0, size};
        return 1;
    }
    found[1] =
        start < 0 ? (stretch){start, 0, start + size, size} : (stretch){size, stop, 0, stop - size};
    found[0].start = found[0].from_start;
    found[0].stop = found[0].from_stop;
    return 2;
}

typedef struct {
    stretch along[3][2];
    int counts[3], count;
} pieces;

static pieces pieces_of(const spim_node *node, spim_box box, int mode)
{
    pieces all = {.count = 1};
    for (int axis = 0; axis < 3; axis++)
        all.count *= all.counts[axis] =
            stretches_of(box.start[axis], box.stop[axis], node->size[axis], mode, all.along[axis]);
    return all;
}

/* Gives the box to pull, and sets *part to what it fills. */
static spim_box piece_at(const pieces *all, int index, spim_box *part)
{
    spim_box from;
    for (int axis = 0; axis < 3; index /= all->counts[axis++]) {
        stretch one = all->along[axis][index % all->counts[axis]];
        part->start[axis] = one.start;
        part->stop[axis] = one.stop;
        from.start[axis] = one.from_start;
        from.stop[axis] = one.from_stop;
    }
    return from;
}

spim_tile spim_pull_padded(spim_run *run, const spim_node *node, spim_box box, spim_border border,
                           const key_code *code)
{
    pieces all = pieces_of(node, box, border.mode);
    spim_work work = {code ? SPIM_KEYS_PROGRAM : SPIM_FLOATS_PROGRAM, "pad", .border = border,
                      .size = node->size};
    if (code) work.code = *code;
    for (int i = 0; i < all.count; i++) {
        spim_box part;
        work.in = spim_pull(run, node, piece_at(&all, i, &part));
        if (!i)
            work.out = spim_tile_create(run, box, code ? node->dtype : spim_real_type(node->dtype));
        work.out.box = part;
        spim_work_do(run, &work);
        spim_tile_drop(run, work.in);
    }
    work.out.box = box;
    return work.out;
}

void spim_pull_for_border(spim_run *run, const spim_node *node, spim_box box, spim_border border,
                          spim_work *work)
{
    pieces all = pieces_of(node, box, border.mode);
    spim_box part;
    work->size = node->size;
    work->border = all.count == 1 ? border : (spim_border){BORDER_NONE};
    if (all.count == 1)
        work->in = spim_pull(run, node, piece_at(&all, 0, &part));
    else
        work->in = spim_pull_padded(run, node, box, border,
                                    work->program == SPIM_KEYS_PROGRAM ? &(key_code){0} : NULL);
}
