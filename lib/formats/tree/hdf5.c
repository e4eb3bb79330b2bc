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
#include <stdlib.h>

#include "base/error_scope.h"
#include "base/json.h"
#include "formats/tree/hdf5_session.h"

enum { LONGEST_TEXT = 4096, MOST_NUMBERS = 32 };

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
    if (errno == ENOMEM || !spim_is_system_error(errno))
        return; /* an error scope looks for ENOMEM itself */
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

spim_phrase spim_hdf5_reason(void)
{
    spim_phrase reason = {"it is invalid"};
    H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, take_reason, &reason);
    return reason;
}

hid_t spim_hdf5_object(const spim_tree *tree, const char *path)
{
    return H5Oopen(tree->handle, *path ? path : "/", H5P_DEFAULT);
}

/* Imaris stores a text as an array of single characters. */
static json_t *text_of(hid_t attribute, hid_t type, uint64_t count)
{
    char text[LONGEST_TEXT + 1] = "", *words[MOST_NUMBERS] = {0};
    if (H5Tis_variable_str(type) <= 0)
        return spim_size_mul(count, H5Tget_size(type)) <= LONGEST_TEXT &&
                       H5Aread(attribute, type, text) >= 0
                   ? json_string_nocheck(text)
                   : NULL;
    if (count > MOST_NUMBERS || H5Aread(attribute, type, words) < 0) return NULL;
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++) {
        list = spim_json_appended(list, json_string_nocheck(words[i] ? words[i] : ""));
        H5free_memory(words[i]);
    }
    json_t *value = json_incref(count == 1 ? json_array_get(list, 0) : list);
    json_decref(list);
    return value;
}

static json_t *numbers_of(hid_t attribute, uint64_t count)
{
    double numbers[MOST_NUMBERS];
    if (count > MOST_NUMBERS || H5Aread(attribute, H5T_NATIVE_DOUBLE, numbers) < 0) return NULL;
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++) list = spim_json_appended(list, json_real(numbers[i]));
    return list;
}

/* Attributes that are neither a short text nor a few numbers are left out. */
static herr_t add_attribute(hid_t object, const char *name, const H5A_info_t *about, void *all)
{
    (void)about;
    hid_t attribute = H5Aopen(object, name, H5P_DEFAULT);
    hid_t type = H5Aget_type(attribute), space = H5Aget_space(attribute);
    uint64_t count = (uint64_t)H5Sget_simple_extent_npoints(space);
    json_object_set_new_nocheck(all, name,
                                H5Tget_class(type) == H5T_STRING ? text_of(attribute, type, count)
                                                                 : numbers_of(attribute, count));
    H5Sclose(space);
    H5Tclose(type);
    H5Aclose(attribute);
    return 0;
}

static spim_status hdf5_node(spim_tree *tree, const char *path, spim_node_kind *kind,
                             json_t **attributes, spim_error *err)
{
    (void)err;
    spim_hdf5_session session = spim_hdf5_enter();
    hid_t object = spim_hdf5_object(tree, path);
    H5I_type_t type = H5Iget_type(object);
    *kind = type == H5I_DATASET ? SPIM_NODE_ARRAY
                                : (type == H5I_GROUP ? SPIM_NODE_GROUP : SPIM_NODE_NONE);
    if (attributes) *attributes = *kind ? json_object() : NULL;
    if (attributes && *attributes)
        H5Aiterate2(object, H5_INDEX_NAME, H5_ITER_NATIVE, NULL, add_attribute, *attributes);
    H5Oclose(object);
    spim_hdf5_leave(session);
    return SPIM_OK;
}

spim_status spim_hdf5_text(spim_tree *tree, const char *path, char **out, spim_error *err)
{
    *out = NULL;
    spim_hdf5_session session = spim_hdf5_enter();
    hid_t object = spim_hdf5_object(tree, path), type = H5Dget_type(object),
          space = H5Dget_space(object);
    const uint64_t count = (uint64_t)H5Sget_simple_extent_npoints(space),
                   bytes = spim_size_mul(count, H5Tget_size(type));
    char *word = NULL;
    spim_status status = SPIM_OK;
    if (H5Tis_variable_str(type) > 0) {
        if (count == 1 && H5Dread(object, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, &word) >= 0 &&
            word && !(*out = spim_text_copy(word)))
            status = spim_fail_memory(err, "metadata");
    } else if ((H5Tget_class(type) == H5T_STRING || H5Tget_size(type) == 1) &&
               bytes <= SPIM_LARGEST_METADATA) {
        *out = calloc(1, bytes + 1);
        if (!*out)
            status = spim_fail_memory(err, "metadata");
        else if (H5Dread(object, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, *out) < 0)
            **out = '\0';
    }
    H5free_memory(word);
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
    hid_t object = spim_hdf5_object(tree, group);
    spim_status status = SPIM_OK;
    if (H5Iget_type(object) == H5I_GROUP &&
        H5Literate(object, H5_INDEX_NAME, H5_ITER_NATIVE, NULL, add_name, names) < 0)
        status = spim_fail(err, SPIM_ERR_FORMAT, "the group '/%s' of '%s' is damaged: %s", group,
                           tree->path, spim_hdf5_reason().text);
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

spim_status spim_hdf5_start(spim_tree *tree, spim_interrupt interrupt, spim_error *err)
{
    static const spim_tree_ops ops = {hdf5_node, hdf5_list, spim_hdf5_array, hdf5_close};
    (void)interrupt;
    spim_file *file; /* for its plainer errors, and since the library would wait on a pipe */
    SPIM_TRY(spim_file_open(tree->path, &file, err));
    spim_file_close(file);

    spim_hdf5_session session = spim_hdf5_enter();
    hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    H5Pset_file_locking(access, false, true); /* network drives have no locks */
    tree->handle = H5Fopen(tree->path, H5F_ACC_RDONLY, access);
    /* If the caller has the file open too, the library insists on the same settings. */
    if (tree->handle < 0) tree->handle = H5Fopen(tree->path, H5F_ACC_RDONLY, H5P_DEFAULT);
    spim_status status = SPIM_OK;
    if (tree->handle < 0)
        status = spim_fail(err, SPIM_ERR_FORMAT, "cannot open '%s' as HDF5: %s; copy it again",
                           tree->path, spim_hdf5_reason().text);
    H5Pclose(access);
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
