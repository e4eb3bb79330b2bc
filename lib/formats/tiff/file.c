#include "formats/tiff/file.h"

#include <stdlib.h>

#include "base/error_scope.h"

spim_tiff_file *spim_tiff_file_create(const char *path, bool stays_open, spim_interrupt interrupt)
{
    spim_tiff_file *tiff = malloc(sizeof *tiff);
    if (!tiff) return NULL;
    *tiff = (spim_tiff_file){spim_text_copy(path), stays_open, interrupt};
    spim_lock_init(&tiff->lock);
    spim_lock_init(&tiff->scan_lock);
    if (tiff->path) return tiff;
    spim_tiff_file_destroy(tiff);
    return NULL;
}

void spim_tiff_file_destroy(spim_tiff_file *tiff)
{
    while (tiff->idle) {
        spim_tiff_handle *handle = tiff->idle;
        tiff->idle = handle->next;
        spim_tiff_close(handle);
    }
    spim_lock_destroy(&tiff->scan_lock);
    spim_lock_destroy(&tiff->lock);
    spim_file_close(tiff->file);
    free(tiff->kinds);
    free(tiff->pages);
    free(tiff->path);
    free(tiff);
}

spim_status spim_tiff_borrow(spim_tiff_file *tiff, spim_tiff_lease *lease, spim_error *err)
{
    *lease = (spim_tiff_lease){tiff};
    if (!tiff->stays_open) return spim_file_open(tiff->path, &lease->file, err);
    spim_lock_take(&tiff->lock);
    spim_status status = tiff->file ? SPIM_OK : spim_file_open(tiff->path, &tiff->file, err);
    lease->file = tiff->file;
    spim_lock_give(&tiff->lock);
    return status;
}

spim_status spim_tiff_visit(spim_tiff_lease *lease, uint64_t directory, spim_error *err)
{
    spim_tiff_file *tiff = lease->owner;
    if (!lease->handle) {
        spim_lock_take(&tiff->lock);
        lease->handle = tiff->idle;
        if (lease->handle) tiff->idle = lease->handle->next;
        spim_lock_give(&tiff->lock);
    }
    if (!lease->handle) SPIM_TRY(spim_tiff_open_reader(lease->file, &lease->handle, err));

    /* By offset, since TIFFSetDirectory would walk the chain from the first page each time. */
    spim_tiff_handle *handle = lease->handle;
    if (TIFFCurrentDirOffset(handle->tiff) != directory &&
        !TIFFSetSubDirectory(handle->tiff, directory)) {
        spim_tiff_report(handle, "a page's directory", err);
        spim_tiff_close(handle);
        lease->handle = NULL;
        return SPIM_ERR_FORMAT;
    }
    handle->problem[0] = '\0';
    handle->ran_past_end = false;
    return SPIM_OK;
}

void spim_tiff_give_back(spim_tiff_lease *lease)
{
    spim_tiff_file *tiff = lease->owner;
    /* libtiff's state is uncertain after an error. */
    if (lease->handle && tiff->stays_open && !lease->handle->problem[0] &&
        !spim_error_scope_has_failed()) {
        spim_lock_take(&tiff->lock);
        lease->handle->next = tiff->idle;
        tiff->idle = lease->handle;
        spim_lock_give(&tiff->lock);
    } else {
        spim_tiff_close(lease->handle);
    }
    if (tiff && !tiff->stays_open) spim_file_close(lease->file);
    *lease = (spim_tiff_lease){0};
}
