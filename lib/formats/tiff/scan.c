/* Listing a file's pages, as far as they are whole. */
#include "base/error_scope.h"
#include "base/growing.h"
#include "formats/common/missing.h"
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

/* ScanImage's pages lie evenly, and their order alone says what they are. When tifffile appends to
 * such a file, it leaves a page out of the chain, which would move all later ones to the wrong
 * channel or depth. That page is still in its place. */
static spim_status list_unlinked_pages(spim_tiff_lease *lease, spim_error *err)
{
    spim_tiff_file *tiff = lease->owner;
    for (int64_t i = 2; i < tiff->count; i++) {
        const spim_tiff_page *before = &tiff->pages[i - 1];
        const uint64_t expected = 2 * before->directory - before[-1].directory;
        spim_tiff_page page;
        spim_tiff_kind kind;
        bool is_whole = false;
        if (expected <= before->directory ||
            spim_size_add(expected, spim_tiff_page_bytes(tiff->kinds)) > before[1].directory ||
            spim_tiff_visit(lease, expected, NULL) ||
            spim_tiff_inspect(lease->handle, &page, &kind, &is_whole, NULL) || !is_whole ||
            !spim_tiff_same_kind(&kind, tiff->kinds))
            continue;
        kind.array = tiff->kinds->array;
        SPIM_TRY(spim_tiff_add_page(tiff, page, &kind, err));
        page = tiff->pages[tiff->count - 1];
        memmove(tiff->pages + i + 1, tiff->pages + i, (size_t)(tiff->count - 1 - i) * sizeof page);
        tiff->pages[i] = page;
    }
    return SPIM_OK;
}

/* `*described` is the number of pages that the first one promises. */
static spim_status walk(spim_tiff_file *tiff, spim_tiff_handle *handle, int64_t *described,
                        bool *is_scanimage, spim_error *err)
{
    if (!TIFFReadDirectory(handle->tiff)) return spim_tiff_fail(handle, "the first page", err);
    const spim_tiff_kind first = spim_tiff_storage_of(handle->tiff).kind;
    *described =
        spim_tiff_pages_described(spim_tiff_text(handle->tiff, TIFFTAG_IMAGEDESCRIPTION), &first);
    *is_scanimage = spim_starts_with(spim_tiff_text(handle->tiff, TIFFTAG_SOFTWARE), "SI.");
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

/* Drops the last pages of a copy that has only zeros in place of their ends, and of the next
 * directory. */
static spim_status drop_blank_pages(spim_tiff_file *tiff, const spim_file *file,
                                    spim_raw_directory last, spim_error *err)
{
    last.next = tiff->pages[tiff->count - 1].directory;
    if (!tiff->is_cut || !last.next || spim_raw_next(file, &last, NULL)) return SPIM_OK;
    for (; tiff->kind_count; tiff->count--) {
        const spim_tiff_page *page = &tiff->pages[tiff->count - 1];
        if (!page->plain || page->directory != last.offset ||
            !spim_file_fades_out(file, page->plain + spim_tiff_page_bytes(&tiff->kinds[page->kind]),
                                 last.next))
            return SPIM_OK;
        const spim_tiff_page *first = tiff->pages;
        while (first->kind != page->kind) first++;
        tiff->kind_count -= first == page;
    }
    return spim_fail(
        err, SPIM_ERR_FORMAT,
        "'%s' is damaged or still being copied: it turns to zeros within its first page",
        tiff->path);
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
    bool is_scanimage = false;
    SPIM_TRY(spim_tiff_open_reader(lease->file, &handle, err));
    spim_status status = walk(tiff, handle, &described, &is_scanimage, err);
    spim_tiff_close(handle);
    if (status) return status;
    if (!tiff->kind_count)
        return spim_fail(err, SPIM_ERR_FORMAT, "'%s' holds only thumbnails", tiff->path);
    if (is_scanimage) SPIM_TRY(list_unlinked_pages(lease, err));
    SPIM_TRY(list_planes_without_tags(tiff, lease->file, &first, described, err));
    return drop_blank_pages(tiff, lease->file, first, err);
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
