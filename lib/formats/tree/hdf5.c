/* An HDF5 file's groups and attributes. */
#include "formats/tree/tree.h"

bool spim_hdf5_probe(const char head[SPIM_PROBE_BYTES])
{
    /* Another program's block may come first. */
    for (size_t at = 0; at < SPIM_PROBE_BYTES; at = at ? 2 * at : 512)
        if (memcmp(head + at, "\x89HDF\r\n\x1A\n", 8) == 0) return true;
    return false;
}

#if SPIM_HAS_HDF5

#include <errno.h>
#include <math.h>
#include <stdlib.h>

#include "base/error_scope.h"
#include "base/json.h"
#include "formats/tree/hdf5_session.h"

enum { LONGEST_TEXT = 4096 };

/* The library's state belongs to the process, so this lock does too. */
static spim_lock library_lock = {PTHREAD_MUTEX_INITIALIZER};

spim_hdf5_session spim_hdf5_enter(void)
{
    spim_hdf5_session session = {0};
    spim_lock_take(&library_lock);
    H5Eget_auto2(H5E_DEFAULT, &session.printer, &session.printer_user);
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    errno = 0;
    return session;
}

void spim_hdf5_note_system_error(void)
{
    if (errno == ENOMEM) errno = 0; /* the reason of a failure tells of it */
    if (!spim_is_system_error(errno)) return;
    spim_error problem;
    spim_error_set(&problem, SPIM_ERR_IO, "cannot read an HDF5 file: %s", strerror(errno));
    spim_error_scope_note(&problem);
}

void spim_hdf5_leave(spim_hdf5_session session)
{
    spim_hdf5_note_system_error();
    H5Eclear2(H5E_DEFAULT);
    H5Eset_auto2(H5E_DEFAULT, session.printer, session.printer_user);
    spim_lock_give(&library_lock);
}

static herr_t take_reason(unsigned depth, const H5E_error2_t *error, void *user)
{
    spim_phrase *reason = user;
    if (!depth && error->desc) spim_format(reason->text, sizeof reason->text, "%s", error->desc);
    return 0;
}

static spim_phrase last_reason(void)
{
    spim_phrase reason = {"it is invalid"};
    if (errno == ENOMEM) return (spim_phrase){"it claims more memory than is free"};
    H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, take_reason, &reason);
    return reason;
}

spim_status spim_hdf5_fail(spim_error *err)
{
    return spim_fail(err, SPIM_ERR_FORMAT, "%s", last_reason().text);
}

/* Puts the object's name before the cause that `err` holds. */
static spim_status object_failure(const spim_tree *tree, const char *path, spim_status status,
                                  spim_error *err)
{
    if (status != SPIM_ERR_FORMAT) return status;
    return spim_fail_within(err, status, "'/%s' of '%s' is damaged", path, tree->path);
}

static hid_t try_object(const spim_tree *tree, const char *path)
{
    return H5Oopen(tree->handle, *path ? path : "/", H5P_DEFAULT);
}

/* For a path that does not open: whether it ends at a name that is not in its group, or at a link
 * that leads nowhere. */
static bool is_absent(const spim_tree *tree, const char *path)
{
    spim_key parent = spim_key_in("", "/%s", path);
    for (char *slash; (slash = strrchr(parent.text, '/'));) {
        *slash = '\0';
        const hid_t group = try_object(tree, parent.text);
        if (group < 0) continue;
        H5L_info_t link;
        const bool absent =
            H5Iget_type(group) != H5I_GROUP || H5Lexists(group, slash + 1, H5P_DEFAULT) == 0 ||
            (H5Lget_info(group, slash + 1, &link, H5P_DEFAULT) >= 0 && link.type != H5L_TYPE_HARD);
        H5Oclose(group);
        return absent;
    }
    return false;
}

spim_status spim_hdf5_object(const spim_tree *tree, const char *path, hid_t *out, spim_error *err)
{
    if ((*out = try_object(tree, path)) >= 0) return SPIM_OK;
    const spim_phrase reason = last_reason();
    if (is_absent(tree, path)) return SPIM_OK;
    return object_failure(tree, path, spim_fail(err, SPIM_ERR_FORMAT, "%s", reason.text), err);
}

/* Imaris stores a text as an array of single characters. */
static spim_status read_letters(hid_t attribute, hid_t type, uint64_t count, json_t **out,
                                spim_error *err)
{
    char text[LONGEST_TEXT + 1] = "";
    if (spim_size_mul(count, H5Tget_size(type)) > LONGEST_TEXT) return SPIM_OK;
    if (H5Aread(attribute, type, text) < 0) return spim_hdf5_fail(err);
    *out = json_string_nocheck(text);
    return SPIM_OK;
}

static spim_status read_words(hid_t attribute, hid_t type, uint64_t count, json_t **out,
                              spim_error *err)
{
    if (count > SPIM_HDF5_MOST_VALUES) return SPIM_OK;
    spim_names words = {0};
    const spim_status status = spim_hdf5_read_texts(attribute, type, count, &words, err);
    json_t *list = json_array();
    for (int64_t i = 0; i < words.count; i++)
        list = spim_json_appended(list, json_string_nocheck(words.items[i]));
    *out = json_incref(count == 1 ? json_array_get(list, 0) : list);
    json_decref(list);
    spim_names_clear(&words);
    return status;
}

/* JSON has only finite numbers. */
static json_t *numbers_of(hid_t attribute, uint64_t count)
{
    double numbers[SPIM_HDF5_MOST_VALUES];
    if (count > SPIM_HDF5_MOST_VALUES || H5Aread(attribute, H5T_NATIVE_DOUBLE, numbers) < 0)
        return NULL;
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++)
        list = spim_json_appended(list, isfinite(numbers[i]) ? json_real(numbers[i]) : json_null());
    return list;
}

typedef struct {
    json_t *all;
    spim_status status;
    spim_error *err;
} attribute_reading;

/* Attributes that are neither a short text nor a few numbers are left out. */
static herr_t add_attribute(hid_t object, const char *name, const H5A_info_t *about, void *user)
{
    (void)about;
    attribute_reading *self = user;
    hid_t attribute = H5Aopen(object, name, H5P_DEFAULT);
    hid_t type = H5Aget_type(attribute), space = H5Aget_space(attribute);
    uint64_t count = (uint64_t)H5Sget_simple_extent_npoints(space);
    json_t *value = NULL;
    if (H5Tget_class(type) != H5T_STRING)
        value = numbers_of(attribute, count);
    else
        self->status = (H5Tis_variable_str(type) > 0 ? read_words : read_letters)(
            attribute, type, count, &value, self->err);
    json_object_set_new_nocheck(self->all, name, value);
    H5Sclose(space);
    H5Tclose(type);
    H5Aclose(attribute);
    return self->status != SPIM_OK;
}

static spim_status read_attributes(hid_t object, json_t **out, spim_error *err)
{
    attribute_reading reading = {json_object(), .err = err};
    /* The search decodes them all. Where that fails, version 1.10 crashes in the iteration. */
    if (H5Aexists(object, "no such name") < 0 ||
        H5Aiterate2(object, H5_INDEX_NAME, H5_ITER_NATIVE, NULL, add_attribute, &reading) < 0)
        reading.status = spim_hdf5_fail(err);
    if (reading.status)
        json_decref(reading.all);
    else
        *out = reading.all;
    return reading.status;
}

/* An acquisition that was cut short links to objects that were never written. So these count as
 * missing until something is read of them. */
static spim_status hdf5_node(spim_tree *tree, const char *path, spim_node_kind *kind,
                             json_t **attributes, spim_error *err)
{
    spim_hdf5_session session = spim_hdf5_enter();
    hid_t object = attributes ? H5I_INVALID_HID : try_object(tree, path);
    spim_status status = attributes ? spim_hdf5_object(tree, path, &object, err) : SPIM_OK;
    H5I_type_t type = H5Iget_type(object);
    *kind = type == H5I_DATASET ? SPIM_NODE_ARRAY
                                : (type == H5I_GROUP ? SPIM_NODE_GROUP : SPIM_NODE_NONE);
    if (attributes) *attributes = NULL;
    if (attributes && *kind)
        status = object_failure(tree, path, read_attributes(object, attributes, err), err);
    H5Oclose(object);
    spim_hdf5_leave(session);
    return status;
}

static spim_status read_text(hid_t dataset, hid_t type, uint64_t count, char **out, spim_error *err)
{
    if (H5Tis_variable_str(type) > 0) {
        spim_names texts = {0};
        spim_status status =
            count == 1 ? spim_hdf5_read_texts(dataset, type, 1, &texts, err) : SPIM_OK;
        if (texts.count && !(*out = spim_text_copy(*texts.items)))
            status = spim_fail_memory(err, "metadata");
        spim_names_clear(&texts);
        return status;
    }
    const uint64_t bytes = spim_size_mul(count, H5Tget_size(type));
    if ((H5Tget_class(type) != H5T_STRING && H5Tget_size(type) != 1) ||
        bytes > SPIM_LARGEST_METADATA)
        return SPIM_OK;
    if (!(*out = calloc(1, bytes + 1))) return spim_fail_memory(err, "metadata");
    if (H5Dread(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, *out) >= 0) return SPIM_OK;
    free(*out);
    *out = NULL;
    return spim_hdf5_fail(err);
}

spim_status spim_hdf5_text(spim_tree *tree, const char *path, char **out, spim_error *err)
{
    *out = NULL;
    spim_hdf5_session session = spim_hdf5_enter();
    hid_t object;
    spim_status status = spim_hdf5_object(tree, path, &object, err);
    const hid_t type = H5Dget_type(object), space = H5Dget_space(object);
    const uint64_t count = (uint64_t)H5Sget_simple_extent_npoints(space);
    if (!status) status = object_failure(tree, path, read_text(object, type, count, out, err), err);
    H5Sclose(space);
    H5Tclose(type);
    H5Oclose(object);
    spim_hdf5_leave(session);
    return status;
}

static herr_t add_name(hid_t group, const char *name, const H5L_info_t *about, void *names)
{
    (void)group, (void)about;
    return spim_names_add(names, name, NULL) ? -1 : 0;
}

static spim_status hdf5_list(spim_tree *tree, const char *group, spim_names *names, spim_error *err)
{
    spim_hdf5_session session = spim_hdf5_enter();
    hid_t object = try_object(tree, group);
    spim_status status = SPIM_OK;
    if (H5Iget_type(object) == H5I_GROUP &&
        H5Literate(object, H5_INDEX_NAME, H5_ITER_NATIVE, NULL, add_name, names) < 0)
        status = object_failure(tree, group, spim_hdf5_fail(err), err);
    H5Oclose(object);
    spim_hdf5_leave(session);
    spim_names_sort(names);
    return status;
}

static void hdf5_close(spim_tree *tree)
{
    spim_hdf5_session session = spim_hdf5_enter();
    H5Fclose(tree->handle);
    spim_hdf5_leave(session);
}

spim_status spim_hdf5_open(const char *path, hid_t *out, spim_error *err)
{
    spim_file *file; /* for its plainer errors, and since the library would wait on a pipe */
    SPIM_TRY(spim_file_open(path, &file, err));
    spim_file_close(file);

    const hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    H5Pset_file_locking(access, false, true); /* network drives have no locks */
    /* Its cache trusts a chunk's recorded size, and ours has the same chunks. */
    H5Pset_cache(access, 0, 0, 0, 0);
    *out = H5Fopen(path, H5F_ACC_RDONLY, access);
    H5Pclose(access);
    /* If the caller has the file open too, the library insists on the same settings. */
    if (*out < 0) *out = H5Fopen(path, H5F_ACC_RDONLY, H5P_DEFAULT);
    if (*out >= 0) return SPIM_OK;
    return spim_fail(err, SPIM_ERR_FORMAT, "cannot open '%s' as HDF5: %s; copy it again", path,
                     last_reason().text);
}

spim_status spim_hdf5_start(spim_tree *tree, spim_interrupt interrupt, spim_error *err)
{
    static const spim_tree_ops ops = {hdf5_node, hdf5_list, spim_hdf5_array, hdf5_close};
    (void)interrupt;
    spim_hdf5_session session = spim_hdf5_enter();
    const spim_status status = spim_hdf5_open(tree->path, &tree->handle, err);
    spim_hdf5_leave(session);
    tree->ops = status ? NULL : &ops;
    tree->format = "hdf5";
    return status;
}

#else

spim_status spim_hdf5_text(spim_tree *tree, const char *path, char **out, spim_error *err)
{
    (void)tree, (void)path, (void)err;
    *out = NULL;
    return SPIM_OK;
}

spim_status spim_hdf5_start(spim_tree *tree, spim_interrupt interrupt, spim_error *err)
{
    (void)interrupt;
    return spim_fail(err, SPIM_ERR_FORMAT,
                     "'%s' is an HDF5 file, and this spimray was built without HDF5; build it with "
                     "-DSPIMRAY_HDF5=ON",
                     tree->path);
}

#endif
