#include "formats/folder/schemes.h"

#include <stdlib.h>

#include "formats/common/units.h"
#include "os/path.h"

enum { MOST_SIDECAR_BYTES = 1 << 26 };

static const spim_scheme schemes[] = {
    {"mesoSPIM",
     {"[z_stepsize]"},
     .fields = {"[rot] {s}\n", "[Zoom] {s}\n", "Tile{s}", "[x_pos] {s}\n", "[y_pos] {s}\n",
                "[Laser] {c}\n", "[Filter] {c}\n", "[Shutter] {s}\n", "[z_start] {s}\n", "Time{t}"},
     spim_mesospim_sidecar_path,
     spim_mesospim_sidecar,
     .view_fields = 2,
     .has_tiles = true},
    {"SmartSPIM",
     {"Ex_{c}*/{s}/{s}_{s}/", "Ex_{c}*_stitched/"},
     .unless = "Ex_{c}*_MIP",
     {"/{s}_{s}/", "Ex_{c}", "_Em_{c}", "_Ch{c}", "_{z}_Ch", "{z}."},
     .read_sidecar = spim_smartspim_sidecar,
     .has_tiles = true},
    {"UltraMicroscope",
     {"[{s} x {s}]"},
     .fields = {"[{s} x {s}]", "_C{c}", "Filter{c}", "_Ill{S}_", "Time{t}", "Z{z}"},
     .read_sidecar = spim_ultramicroscope_sidecar,
     .has_tiles = true},
    {"Janelia's lattice",
     {"msecAbs.", "msecAbs_{s}x_{s}y_{s}z_{t}t.", "msecAbs_{s}x_{s}y_{s}z."},
     .fields = {"_{s}x_{s}y_{s}z", "_ch{c}_", "Cam{c}_", "Iter_{t}", "_stack{t}", "z_{t}t",
                "{s}_ch", "{s}_Iter"},
     .read_sidecar = spim_lattice_sidecar},
    {"Luxendo's software",
     {"stack_{s}*_channel_{c}*/Cam_{C}_{t}."},
     .fields = {"stack_{s}", "_obj_{S}/", "-x{s}-y{s}", "_channel_{c}", "/Cam_{C}_", "_{t}."},
     .view_fields = 2,
     .has_tiles = true},
    {"the Keller lab's software",
     {"TM{t}*_CM{c}"},
     .fields = {"SPM{s}", "SPC{s}", "ANG{s}", "TM{t}", "_CM{c}", "CHN{c}", "_PH{s}", "PLN{z}"}},
    {"LAS X",
     {"--Z{z}--C{c}", "--Stage{s}", "--Z{z}.tif"},
     .fields = {"--U{s}--V{s}", "--X{s}--Y{s}", "--Stage{s}", "--J{s}", "--L{t}", "--T{t}",
                "--t{t}", "--C{c}", "--Z{z}"},
     .read_sidecar = spim_leica_sidecar},
    {"LAS X's export",
     {"_z{z}_ch{c}.tif", "_z{z}_RAW_ch{c}.tif"},
     .read_sidecar = spim_leica_sidecar},
    {"diSPIM",
     {"SPIMA-{t}", "SPIMB-{t}", "SPIMA_{t}", "SPIMB_{t}"},
     .fields = {"SPIM{s}-{t}", "SPIM{s}_{t}", "{c}nm"}},
    {"Opera Phenix",
     {"r{s}c{s}f{s}p{z}-ch{c}sk{t}"},
     .fields = {"r{s}c{s}f{s}p", "-ch{c}sk", "p{z}-ch", "sk{t}fk"}},
    {"MetaMorph", {"_w{c}"}, .unless = "_thumb", {"_w{c}", "_s{s}", "_t{t}"}},
    {"ScanImage", {"_{s}_{t}."}, .fields = {"_{s}_{t}."}, .is_split = true},
};

/* What the patterns see of a file. The caller frees *text. */
static spim_status text_of(const spim_scheme *scheme, const char *path, char **text,
                           spim_error *err)
{
    spim_builder all = {0};
    char *beside = scheme->companion ? scheme->companion(path) : NULL;
    if (scheme->companion && !beside) return spim_fail_memory(err, "a path");
    spim_builder_add(&all, "%s", path);
    spim_bytes companion = {0};
    if (beside && spim_path_exists(beside) &&
        !spim_path_load(beside, MOST_SIDECAR_BYTES, &companion, NULL))
        spim_builder_add(&all, "\n%s\n", companion.data);
    free(beside);
    free(companion.data);
    *text = spim_builder_finish(&all);
    return *text ? SPIM_OK : spim_fail_memory(err, "a name");
}

/* *text is NULL for a file without a mark. */
static spim_status marked_text(const spim_scheme *scheme, const char *path, char **text,
                               spim_error *err)
{
    SPIM_TRY(text_of(scheme, path, text, err));
    for (int i = 0; i < SPIM_SCHEME_MARKS && scheme->marks[i]; i++)
        if (spim_pattern_find_last(scheme->marks[i], *text).is_found &&
            !(scheme->unless && spim_pattern_find_last(scheme->unless, *text).is_found))
            return SPIM_OK;
    free(*text);
    *text = NULL;
    return SPIM_OK;
}

/* False if memory runs out, too. */
static bool has_mark(const spim_scheme *scheme, const char *path)
{
    char *text = NULL;
    marked_text(scheme, path, &text, NULL);
    const bool has = text;
    free(text);
    return has;
}

/* A scheme on trial. Its arrays have an item for each file that has a mark. */
typedef struct {
    const spim_scheme *scheme;
    int64_t count, distinct;
    struct {
        int64_t file;
        char *text;
        uint64_t place, next_place; /* hashes of the fields that are in use, and of one more */
    } * marked;
    uint64_t *sorted;
    bool uses[SPIM_SCHEME_FIELDS];
} trial;

static void try_field(trial *self, int field)
{
    for (int64_t i = 0; i < self->count; i++) {
        const char *text = self->marked[i].text;
        const spim_match match = spim_pattern_find_last(self->scheme->fields[field], text);
        uint64_t hash = self->marked[i].place;
        for (int k = 0; k < match.count; k++)
            hash = spim_token_hash(hash, &(spim_named_file){.name = text + match.fields[k].start},
                                   (spim_token){0, match.fields[k].length});
        self->sorted[i] = self->marked[i].next_place = hash;
    }
    const int64_t distinct = spim_count_distinct(self->sorted, self->count);
    self->uses[field] = distinct > self->distinct;
    if (!self->uses[field]) return;
    self->distinct = distinct;
    for (int64_t i = 0; i < self->count; i++) self->marked[i].place = self->marked[i].next_place;
}

/* A file that lacks a field comes first along its axis. */
static spim_status add_keys(const char *field, const char *text, spim_named_file *file,
                            spim_error *err)
{
    spim_match match = spim_pattern_find_last(field, text);
    if (!match.is_found)
        return spim_naming_add_key(file, spim_pattern_first_axis(field), "0", 1, err);
    return spim_naming_add_keys(file, &match, text, err);
}

static spim_status adopt(const trial *self, spim_naming *naming, spim_error *err)
{
    const spim_scheme *scheme = self->scheme;
    for (int64_t i = 0; i < self->count; i++)
        naming->files[i] = naming->files[self->marked[i].file];
    naming->count = self->count;
    naming->counts_off[SPIM_BY_T] = scheme->is_split;
    spim_format(naming->pattern, sizeof naming->pattern, "%s names them", scheme->instrument);
    bool has_views = false;
    for (int field = 0; field < SPIM_SCHEME_FIELDS; field++) {
        if (!self->uses[field]) continue;
        has_views |= field < scheme->view_fields;
        for (int64_t i = 0; i < self->count; i++) {
            spim_named_file *file = &naming->files[i];
            SPIM_TRY(add_keys(scheme->fields[field], self->marked[i].text, file, err));
            file->time_key = file->name + file->length; /* a count, and no clock */
        }
    }
    naming->are_tiles = scheme->has_tiles && !has_views;
    return SPIM_OK;
}

/* Spares a large folder the search for each file's companion. */
static bool marks_a_sample(const spim_scheme *scheme, const spim_naming *naming)
{
    enum { SAMPLES = 32, PRIME = 1000003 };
    for (int64_t i = 0; i < spim_min(SAMPLES, naming->count); i++)
        if (has_mark(scheme, naming->files[i * PRIME % naming->count].path)) return true;
    return false;
}

static spim_status run_trial(trial *self, spim_naming *naming, bool *holds, spim_error *err)
{
    const spim_scheme *scheme = self->scheme;
    for (int64_t i = 0; i < naming->count && 2 * (i - self->count) <= naming->count; i++) {
        SPIM_TRY(marked_text(scheme, naming->files[i].path, &self->marked[self->count].text, err));
        if (self->marked[self->count].text) self->marked[self->count++].file = i;
    }
    /* Half will do, but a single name may have a mark by chance. */
    if (2 * self->count < naming->count || (self->count < 2 && !scheme->companion)) return SPIM_OK;
    for (int field = 0; field < SPIM_SCHEME_FIELDS && scheme->fields[field]; field++)
        if (self->distinct < self->count) try_field(self, field);
    *holds = self->distinct == self->count;
    return *holds ? adopt(self, naming, err) : SPIM_OK;
}

spim_status spim_naming_by_scheme(spim_naming *naming, bool is_split, const spim_scheme **found,
                                  spim_error *err)
{
    const size_t count = (size_t)naming->count;
    bool holds = false;
    *found = NULL;
    for (int row = 0; row < SPIM_COUNT(schemes) && !holds; row++) {
        if (schemes[row].is_split != is_split || !*schemes[row].fields ||
            !marks_a_sample(&schemes[row], naming))
            continue;
        trial self = {&schemes[row], 0, 1, calloc(count, sizeof *self.marked),
                      calloc(count, sizeof *self.sorted)};
        const spim_status status = self.marked && self.sorted
                                       ? run_trial(&self, naming, &holds, err)
                                       : spim_fail_memory(err, "a list of files");
        for (int64_t i = 0; i < self.count; i++) free(self.marked[i].text);
        free(self.marked);
        free(self.sorted);
        SPIM_TRY(status);
        if (holds) *found = self.scheme;
    }
    return SPIM_OK;
}

static spim_sidecar_reader *reader_for(const char *path)
{
    for (int row = 0; row < SPIM_COUNT(schemes); row++)
        if (schemes[row].read_sidecar && has_mark(&schemes[row], path))
            return schemes[row].read_sidecar;
    return NULL;
}

bool spim_path_may_have_sidecar(const char *path)
{
    return reader_for(path);
}

spim_status spim_sidecar_read(const spim_sidecar_query *query, spim_sidecar *sidecar,
                              spim_error *err)
{
    spim_sidecar_reader *read = reader_for(query->path);
    *sidecar = (spim_sidecar){.is_placed = false};
    return read ? read(query, sidecar, err) : SPIM_OK;
}

spim_status spim_sidecar_load(const spim_open_request *request, const char *path, char **text,
                              spim_error *err)
{
    spim_bytes bytes = {0};
    spim_error why;
    *text = NULL;
    if (!path) return spim_fail_memory(err, "a path");
    if (!spim_path_exists(path)) return SPIM_OK;
    SPIM_TRY(spim_names_add(&request->input->container.files, path, err));
    if (spim_path_load(path, MOST_SIDECAR_BYTES, &bytes, &why))
        spim_log(request->logger, SPIM_LOG_WARNING, "reading '%s' without its settings: %s",
                 request->path, why.message);
    *text = bytes.data;
    return SPIM_OK;
}

spim_phrase spim_sidecar_line(const char *text, const char *key)
{
    spim_phrase line = {""};
    const char *at = text ? strstr(text, key) : NULL;
    if (!at) return line;
    at += strlen(key);
    at += strspn(at, " \t");
    spim_format(line.text, sizeof line.text, "%.*s",
                (int)spim_size_min(strcspn(at, "\r\n"), sizeof line.text), at);
    spim_trim(line.text);
    return line;
}

double spim_sidecar_number(const char *text, const char *key, int index)
{
    double numbers[4];
    return spim_numbers_in(spim_sidecar_line(text, key).text, '.', numbers, SPIM_COUNT(numbers)) >
                   index
               ? numbers[index]
               : NAN;
}
