/* The record: one line of JSON for what a source knows and a format has no field for. Other
 * programs ignore it. docs/formats.md lists its keys. */
#ifndef SPIM_FORMATS_RECORD_H
#define SPIM_FORMATS_RECORD_H

#include <jansson.h>

#include "base/text.h"
#include "source/source.h"

/* What goes before it in an ImageJ description and in OME-XML. */
#define SPIM_RECORD_IN_IMAGEJ "\nspimray="
#define SPIM_RECORD_IN_OME "<M K=\"spimray\">"

/* Shape, proportions, being labels, padding and what no format has of a place are always in it, and
 * these on request. */
enum {
    SPIM_RECORD_TIMES = 1,
    SPIM_RECORD_WINDOWS = 2,
    SPIM_RECORD_LOOKS = 4,  /* names, colours */
    SPIM_RECORD_MIRRORS = 8 /* axes that run backwards */
};

/* The most volumes of which it holds a placement each. */
enum { SPIM_RECORD_MOST_PLACEMENTS = 1 << 16 };
/* The words for a spim_position. */
extern const char *const spim_record_positions[3];

/* It has no '<', '>', '&' or '=', so it stands in XML and in ImageJ's lines as it is. */
void spim_record_write(const spim_source *source, int parts, spim_builder *text);

/* The record in a TIFF's description, for the caller to release; NULL without one. */
json_t *spim_record_in(const char *description);
/* The same for one that starts the text. */
json_t *spim_record_at(const char *text);

/* Gives a source that is still level 0 what the record says. The recorded file has the shape
 * `held`, and lies in the source from the t, c and z of `start` on. A record that another program
 * has carried over to an image of another shape is ignored, and so is NULL. Only that of a
 * whole source places it. */
spim_status spim_record_apply(const json_t *record, spim_axes start, spim_axes held,
                              spim_source *source, spim_error *err);

#endif
