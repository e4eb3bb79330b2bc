/* How instruments name the files of an acquisition, and what they note beside them. */
#ifndef SPIM_FORMATS_FOLDER_SCHEMES_H
#define SPIM_FORMATS_FOLDER_SCHEMES_H

#include "formats/common/xml.h"
#include "formats/folder/names.h"

/* What an instrument notes of one stack, where the stack's format has no field for it. */
typedef struct {
    spim_vec voxel_size_um; /* 0 where it is not stated */
    bool is_placed;
    spim_vec corner_um;
    spim_stated_skew skew;
    spim_phrase channel;
} spim_sidecar;

typedef struct {
    const spim_open_request *request;
    const char *path; /* of the stack's first file */
    int64_t width;    /* of its planes */
    /* The first files of the first and last series, and the OME-XML of the former or NULL. */
    const char *first, *last;
    const spim_xml *ome;
} spim_sidecar_query;

/* Leaves as it is whatever it does not find. */
typedef spim_status spim_sidecar_reader(const spim_sidecar_query *query, spim_sidecar *sidecar,
                                        spim_error *err);
spim_sidecar_reader spim_mesospim_sidecar, spim_smartspim_sidecar, spim_lattice_sidecar,
    spim_ultramicroscope_sidecar, spim_leica_sidecar;

/* The path of a stack's sidecar, for the caller to free; NULL if memory runs out. */
char *spim_mesospim_sidecar_path(const char *stack);

enum { SPIM_SCHEME_MARKS = 4, SPIM_SCHEME_FIELDS = 10 };

/* Its patterns are those of spim_pattern_find_last. */
typedef struct {
    const char *instrument;
    const char *marks[SPIM_SCHEME_MARKS]; /* a file's path has one of these, */
    const char *unless;                   /* and not this one */
    /* Each gives keys, unless it tells no more files apart than those before it. Without any, the
     * general rules read the names. */
    const char *fields[SPIM_SCHEME_FIELDS];
    /* Where it is set, marks and fields also see the text of the file that it names. */
    char *(*companion)(const char *path);
    spim_sidecar_reader *read_sidecar;
    int view_fields; /* series that differ in one of the first so many are no tiles of one specimen
                      */
    bool has_tiles;
    bool is_split; /* it holds only for files whose pages run on, and its {t} counts those files */
} spim_scheme;

/* Finds a scheme that tells most of the files apart, keeps those, and sets their keys. Otherwise
 * *found is NULL, and the naming stays as it was. */
spim_status spim_naming_by_scheme(spim_naming *naming, bool is_split, const spim_scheme **found,
                                  spim_error *err);

/* All zeros for a file that no instrument with sidecars has named. */
spim_status spim_sidecar_read(const spim_sidecar_query *query, spim_sidecar *sidecar,
                              spim_error *err);

/* For the readers. *text is NULL if there is no such file, and otherwise the caller's to free. */
spim_status spim_sidecar_load(const spim_open_request *request, const char *path, char **text,
                              spim_error *err);
/* The rest of the line after the first `key`, less its spaces; empty without one. */
spim_phrase spim_sidecar_line(const char *text, const char *key);
/* The index-th number of that, or NaN. */
double spim_sidecar_number(const char *text, const char *key, int index);

#endif
