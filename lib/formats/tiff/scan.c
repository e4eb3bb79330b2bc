/* Listing a file's pages, as far as they are whole. */
#include "base/error_scope.h"
#include "base/growing.h"
#include "formats/tiff/file.h"

spim_status spim_tiff_add_page(spim_tiff_file *tiff, spim_tiff_page page,
                               const spim_tiff_kind *kind, spim_error *err)
{
    page.kind = kind ? 0 : SPIM_TIFF_THUMBNAIL;
    while (kind && page.kind < tiff->kind_count &&
           !(spim_tiff_same_kind(&tiff->kinds[page.kind], kind) &&
             tiff->kinds[page.kind].array == kind->array))
        page.kind++;
    if (tiff->count == SPIM_TIFF_MAX_PAGES || page.kind == SPIM_TIFF_MAX_KINDS)
        return spim_fail(err, SPIM_ERR_FORMAT, "'%s' has more than %d pages or %d sizes of page",
                         tiff->path, SPIM_TIFF_MAX_PAGES, SPIM_TIFF_MAX_KINDS);
    if (kind && page.kind == tiff->kind_count) {
        SPIM_TRY(SPIM_RESERVE(tiff->kinds, tiff->kind_capacity, tiff->kind_count, err));
        tiff->kinds[tiff->kind_count++] = *kind;
    }
    SPIM_TRY(SPIM_RESERVE(tiff->pages, tiff->capacity, tiff->count, err));
    tiff->pages[tiff->count++] = page;
    return spim_interrupt_check(tiff->interrupt, err);
}

/* A page that notes no shape continues the array before it. If the first of its kind notes none,
 * the file is not tifffile's, and all are one stack. */
static uint64_t array_of(const spim_tiff_file *tiff, TIFF *page, const spim_tiff_kind *kind)
{
    const uint64_t own =
        spim_tiff_array_described(spim_tiff_text(page, TIFFTAG_IMAGEDESCRIPTION), kind);
    int64_t like = tiff->count ? tiff->pages[tiff->count - 1].kind : SPIM_TIFF_THUMBNAIL;
    if (like < 0 || !spim_tiff_same_kind(&tiff->kinds[like], kind))
        for (like = 0; like < tiff->kind_count && !spim_tiff_same_kind(&tiff->kinds[like], kind);)
            like++;
    return like == tiff->kind_count || (own && tiff->kinds[like].array) ? own
                                                                        : tiff->kinds[like].array;
}

static spim_status list_page(spim_tiff_file *tiff, const spim_tiff_handle *handle, spim_error *err)
{
    if (spim_tiff_is_thumbnail(handle->tiff))
        return spim_tiff_add_page(tiff, (spim_tiff_page){0}, NULL, err);
    spim_tiff_page page;
    spim_tiff_kind kind;
    bool is_whole;
    SPIM_TRY(spim_tiff_inspect(handle, &page, &kind, &is_whole, err));
    kind.array = array_of(tiff, handle->tiff, &kind);
    tiff->is_cut = !is_whole;
    if (is_whole) return spim_tiff_add_page(tiff, page, &kind, err);
    if (tiff->kind_count) return SPIM_OK;
    return spim_fail(
        err, SPIM_ERR_FORMAT,
        "'%s' is truncated or damaged: its first page claims %s, but they are not all in "
        "the file's %s",
        tiff->path, spim_tiff_kind_phrase(&kind).text, spim_bytes_phrase(handle->file->size).text);
}

/* `*described` is the number of pages that the first one promises. */
static spim_status walk(spim_tiff_file *tiff, spim_tiff_handle *handle, int64_t *described,
                        spim_error *err)
{
    if (!TIFFReadDirectory(handle->tiff)) return spim_tiff_fail(handle, "the first page", err);
    const spim_tiff_kind first = spim_tiff_storage_of(handle->tiff).kind;
    *described =
        spim_tiff_pages_described(spim_tiff_text(handle->tiff, TIFFTAG_IMAGEDESCRIPTION), &first);
    bool lost_tags = false;
    for (;;) {
        /* libtiff shrugs off tags that are cut off, and takes such a directory for the last. */
        lost_tags |= handle->ran_past_end;
        SPIM_TRY(list_page(tiff, handle, err));
        if (tiff->is_cut || TIFFLastDirectory(handle->tiff)) break;
        tiff->is_cut = !TIFFReadDirectory(handle->tiff);
        if (tiff->is_cut) break;
    }
    tiff->is_cut |= lost_tags;
    return SPIM_OK;
}

/* ImageJ past 4 GiB and MetaMorph write one directory for planes that lie back to back. ImageJ and
 * tifffile otherwise put the other directories after all planes, where a cut takes them first. */
static spim_status list_planes_without_tags(spim_tiff_file *tiff, const spim_file *file,
                                            const spim_raw_directory *first, int64_t described,
                                            spim_error *err)
{
    spim_tiff_page page = tiff->pages[0];
    if (!page.plain) return SPIM_OK;
    const spim_tiff_kind kind = tiff->kinds[0];
    const uint64_t bytes = spim_tiff_page_bytes(&kind);
    for (int64_t i = 0; i < tiff->count; i++)
        if (tiff->pages[i].kind || tiff->pages[i].plain != page.plain + (uint64_t)i * bytes)
            return SPIM_OK;

    uint64_t promised = 0;
    if (!first->next)
        promised =
            described ? (uint64_t)described : spim_raw_find(first, SPIM_TAG_STK_PLANES).count;
    else if (tiff->is_cut && first->next > page.plain && (first->next - page.plain) % bytes < 2)
        promised = (first->next - page.plain) / bytes;
    const uint64_t held = (file->size - page.plain) / bytes;
    tiff->is_cut |= held < promised;
    for (page.plain += (uint64_t)tiff->count * bytes;
         (uint64_t)tiff->count < spim_size_min(promised, held); page.plain += bytes) {
        tiff->shares_tags = true;
        SPIM_TRY(spim_tiff_add_page(tiff, page, &kind, err));
    }
    return SPIM_OK;
}

static spim_status scan_with(spim_tiff_lease *lease, spim_error *err)
{
    spim_tiff_file *tiff = lease->owner;
    tiff->count = tiff->kind_count = 0;
    spim_raw_directory first;
    SPIM_TRY(spim_raw_first(lease->file, &first, err));
    SPIM_TRY(spim_lsm_scan(tiff, lease->file, &first, err));
    if (tiff->count) return SPIM_OK;

    spim_tiff_handle *handle;
    int64_t described = 0;
    SPIM_TRY(spim_tiff_open_reader(lease->file, &handle, err));
    spim_status status = walk(tiff, handle, &described, err);
    spim_tiff_close(handle);
    if (status) return status;
    if (!tiff->kind_count)
        return spim_fail(err, SPIM_ERR_FORMAT, "'%s' holds only thumbnails", tiff->path);
    return list_planes_without_tags(tiff, lease->file, &first, described, err);
}

spim_status spim_tiff_scan(spim_tiff_file *tiff, spim_error *err)
{
    spim_status status = SPIM_OK;
    spim_lock_take(&tiff->scan_lock);
    if (!tiff->is_scanned) {
        spim_tiff_lease lease;
        status = spim_tiff_borrow(tiff, &lease, err);
        if (!status) status = SPIM_IN_ERROR_SCOPE(scan_with(&lease, err), err);
        spim_tiff_give_back(&lease);
        tiff->is_scanned = !status;
    }
    spim_lock_give(&tiff->scan_lock);
    return status;
}
