/* Texts of variable length, which HDF5 keeps in a "global heap". The library trusts that heap: it
 * loops for ever where a broken copy has left zeros, and crashes on a wrong index or length. So it
 * only hands over the references, and they are followed here. */
#include "formats/tree/tree.h"

#if SPIM_HAS_HDF5

#include <stdlib.h>

#include "formats/common/fields.h"
#include "formats/tree/hdf5_session.h"

#define TAG "spimray: a reference to a heap"

/* A reference is the text's length in 4 bytes, the address of a collection, and an index in 4. */
enum { WIDEST = 8, REFERENCE_BYTES = 8 + WIDEST, HEAD = 8 + WIDEST };

typedef struct {
    spim_file file;
    hsize_t base; /* that addresses count from */
    size_t address_bytes, length_bytes;
} heap;

static spim_status fail_damaged(spim_error *err)
{
    return spim_fail(err, SPIM_ERR_FORMAT, "the heap that holds a text is damaged");
}

/* A conversion that changes nothing, and declines any type but ours. */
/* NOLINTNEXTLINE(readability-non-const-parameter): the library's signature */
static herr_t keep_reference(hid_t from, hid_t to, H5T_cdata_t *state, size_t count, size_t stride,
                             size_t other_stride, void *values, void *others, hid_t transfer)
{
    (void)from, (void)count, (void)stride, (void)other_stride, (void)values, (void)others;
    (void)transfer;
    if (state->command != H5T_CONV_INIT) return 0;
    char *tag = H5Tget_tag(to);
    const bool is_ours = tag && strcmp(tag, TAG) == 0;
    H5free_memory(tag);
    return is_ours ? 0 : -1;
}

static spim_status read_references(hid_t holder, hid_t type, size_t bytes, char *references,
                                   spim_error *err)
{
    const hid_t raw = H5Tcreate(H5T_OPAQUE, bytes);
    H5Tset_tag(raw, TAG);
    H5Tregister(H5T_PERS_SOFT, TAG, type, raw, keep_reference);
    const herr_t outcome = H5Iget_type(holder) == H5I_ATTR
                               ? H5Aread(holder, raw, references)
                               : H5Dread(holder, raw, H5S_ALL, H5S_ALL, H5P_DEFAULT, references);
    const spim_status status = outcome < 0 ? spim_hdf5_fail(err) : SPIM_OK;
    H5Tunregister(H5T_PERS_SOFT, NULL, H5I_INVALID_HID, H5I_INVALID_HID, keep_reference);
    H5Tclose(raw);
    return status;
}

/* A collection and each object in it start with 8 bytes and their size, and are padded to 8. */
static spim_status load_collection(const heap *self, uint64_t address, spim_bytes *out,
                                   spim_error *err)
{
    char head[HEAD];
    const uint64_t at = spim_size_add(self->base, address);
    if (spim_size_add(at, HEAD) > self->file.size) return fail_damaged(err);
    SPIM_TRY(spim_file_read(&self->file, at, head, HEAD, err));
    const uint64_t size = spim_number_at(head + 8, (int)self->length_bytes, false);
    if (memcmp(head, "GCOL\1", 5) != 0 || size > SPIM_LARGEST_METADATA ||
        at + size > self->file.size)
        return fail_damaged(err);
    return spim_file_load_part(&self->file, at, size, out, err);
}

static char *object_in(const heap *self, spim_bytes collection, uint64_t index, uint64_t length)
{
    for (uint64_t at = HEAD, size; at + HEAD <= collection.size; at += HEAD + (size + 7) / 8 * 8) {
        char *object = collection.data + at;
        size = spim_number_at(object + 8, (int)self->length_bytes, false);
        if (!spim_u16_at(object) || size > collection.size - at - HEAD) break;
        if (spim_u16_at(object) == index) return size == length ? object + HEAD : NULL;
    }
    return NULL;
}

static spim_status follow(const heap *self, const char *reference, spim_names *texts,
                          spim_error *err)
{
    const uint64_t length = spim_u32_at(reference),
                   address = spim_number_at(reference + 4, (int)self->address_bytes, false);
    if (!length || !address) return spim_names_add(texts, "", err);
    spim_bytes collection;
    SPIM_TRY(load_collection(self, address, &collection, err));
    char *text =
        object_in(self, collection, spim_u32_at(reference + 4 + self->address_bytes), length);
    if (text) text[length] = '\0';
    const spim_status status = text ? spim_names_add(texts, text, err) : fail_damaged(err);
    free(collection.data);
    return status;
}

spim_status spim_hdf5_read_texts(hid_t holder, hid_t type, size_t count, spim_names *texts,
                                 spim_error *err)
{
    char path[4096] = "", references[SPIM_HDF5_MOST_VALUES * REFERENCE_BYTES] = {0};
    const hid_t file = H5Iget_file_id(holder), creation = H5Fget_create_plist(file);
    heap self = {{path}};
    hsize_t size = 0;
    void *descriptor = NULL;
    H5Fflush(file, H5F_SCOPE_LOCAL); /* the caller may have it open for writing */
    H5Fget_name(file, path, sizeof path);
    H5Fget_filesize(file, &size);
    H5Fget_vfd_handle(file, H5P_DEFAULT, &descriptor);
    H5Pget_userblock(creation, &self.base);
    H5Pget_sizes(creation, &self.address_bytes, &self.length_bytes);
    H5Pclose(creation);
    H5Fclose(file); /* the holder keeps it open */
    if (!descriptor || self.address_bytes > WIDEST || self.length_bytes > WIDEST)
        return fail_damaged(err);
    self.file = (spim_file){path, size, *(int *)descriptor};
    const size_t each = 8 + self.address_bytes;
    SPIM_TRY(read_references(holder, type, each, references, err));
    for (size_t i = 0; i < count; i++) SPIM_TRY(follow(&self, references + i * each, texts, err));
    return SPIM_OK;
}

#endif
