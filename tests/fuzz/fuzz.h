/* What the fuzz targets share. An input has up to 24 kB: a text and then files, each after a line
 * `==> NAME`, for a scratch folder. $SPIMRAY_FUZZ names the target, which is a file in targets/. */
#ifndef SPIM_TESTS_FUZZ_H
#define SPIM_TESTS_FUZZ_H

#include "base/error.h"
#include "os/file.h"
#include "os/names.h"
#include "spimray.h"

/* An input after its files have been written to the scratch folder, which is the current one. */
typedef struct {
    spim_context *ctx;
    char *text;                /* all before the first file */
    const char *first;         /* the first file's name; "" without files */
    const spim_names *entries; /* all files and folders */
} fuzz_input;

/* A target ends the process if the library breaks a promise. */
typedef spim_status fuzz_target(const fuzz_input *input, spim_error *err);
fuzz_target fuzz_source, fuzz_scene, fuzz_keyframes, fuzz_filters, fuzz_luxendo, fuzz_marks,
    fuzz_hdf5, fuzz_view;

/* Tells the outcome, when an input is replayed. */
__attribute__((format(printf, 1, 2))) void fuzz_say(const char *format, ...);

_Noreturn void fuzz_fail(const char *promise, const char *detail);

static inline void fuzz_require(bool holds, const char *promise, const char *detail)
{
    if (!holds) fuzz_fail(promise, detail);
}

#define FUZZ_SUCCEEDS(call, err) fuzz_require(!(call), #call " succeeds", (err)->message)
void fuzz_require_same(const char *text, const char *again, const char *promise);

/* A small volume in memory, of 3 time points and 2 channels. */
spim_source *fuzz_specimen(void);
/* Lays out the scene with this source as its input, and aims its camera. */
spim_status fuzz_set_up_picture(spim_scene *scene, spim_source *source, spim_error *err);
/* The scene must come back from its JSON, and each option from its text. */
void fuzz_require_round_trip(const spim_scene *scene);

/* Makes an empty scratch folder the current one. It goes when the process ends. */
void fuzz_enter_scratch(void);
void fuzz_empty_scratch(void);
/* Whether a path stays in the scratch folder. */
bool fuzz_is_inside(const char *path);
/* Ends the text at the separator, and leaves in `rest` what follows; NULL if there is none. */
spim_bytes fuzz_cut(spim_bytes *rest, const char *separator);
/* Writes the files of an input. Changes `bytes`, which the result points into. */
fuzz_input fuzz_unpack(spim_bytes bytes);

/* True while a target runs. At other times libFuzzer needs its own files. */
extern bool fuzz_is_fenced;
/* Only for files that the HDF5 library has written itself, since it crashes on others. */
extern bool fuzz_opens_hdf5;

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#endif
