/* TrackMate's XML: a whole session, or its export of tracks alone. A session may take gigabytes, so
 * it is read as a stream and not as a tree. */
#include <expat.h>
#include <stdlib.h>

#include "base/growing.h"
#include "formats/common/units.h"
#include "formats/marks/reading.h"

enum { PIECE_BYTES = 1 << 20 };

typedef const char **attributes; /* names and values in turn */

typedef struct {
    double id;
    bool is_kept;
} track;

typedef struct {
    spim_marks_reading *reading;
    XML_Parser parser;
    spim_status status;
    spim_error *err;
    bool has_root, has_filter, has_index;
    double unit;   /* a coordinate's factor */
    track *tracks; /* by group */
    int64_t track_capacity, last_kept;
} session;

static const char *text_of(attributes all, const char *name)
{
    while (*all && !spim_same_word(*all, name)) all += 2;
    return *all ? all[1] : NULL;
}

static double number_of(attributes all, const char *name)
{
    return spim_stated_number(text_of(all, name), NAN);
}

static spim_status take_units(session *self, attributes all)
{
    const char *unit = text_of(all, "spatialunits");
    if (!unit) unit = text_of(all, "spaceUnits");
    if (unit) self->unit = spim_marks_take_unit(self->reading->marks, unit);
    return SPIM_OK;
}

static spim_status take_image(session *self, attributes all)
{
    static const char *const names[] = {"pixelwidth", "pixelheight", "voxeldepth"};
    for (int axis = 0; axis < 3; axis++) {
        const double side = number_of(all, names[axis]) * self->unit;
        self->reading->marks->stated_sides.at[axis] = side > 1e-9 && side < 1e9 ? side : 0;
    }
    return SPIM_OK;
}

/* `names` are those of x, y, z and the time point. */
static spim_status add_mark(session *self, attributes all, const char *const names[4], double id)
{
    spim_marks *marks = self->reading->marks;
    const char *column = self->reading->request->column;
    spim_mark_row row = {
        .value = column ? number_of(all, column) : NAN, .time = number_of(all, names[3]), .id = id};
    for (int i = 0; i < 4; i++) {
        const double number =
            i < 3 ? (row.at[i] = number_of(all, names[i]) * self->unit) : row.time;
        if (isnan(number))
            return spim_fail(self->err, SPIM_ERR_FORMAT, "a spot has no number for %s", names[i]);
    }
    marks->has_values |= column && text_of(all, column);
    if (column && !marks->count) {
        const char *features[64] = {0};
        for (size_t i = 0; all[2 * i] && i + 1 < SPIM_COUNT(features); i++)
            features[i] = all[2 * i];
        marks->hint = spim_hint(column, features);
    }
    return spim_marks_add(self->reading, &row, self->err);
}

static spim_status take_spot(session *self, attributes all)
{
    static const char *const names[] = {"POSITION_X", "POSITION_Y", "POSITION_Z", "FRAME"};
    if (self->has_index) return spim_fail(self->err, SPIM_ERR_FORMAT, "a spot follows the tracks");
    if (number_of(all, "VISIBILITY") == 0) return SPIM_OK;
    return add_mark(self, all, names, number_of(all, "ID"));
}

static spim_status take_track(session *self, attributes all)
{
    spim_marks *marks = self->reading->marks;
    if (marks->group_count == SPIM_MAX_MARKS)
        return spim_fail(self->err, SPIM_ERR_FORMAT, "it has more than %d tracks", SPIM_MAX_MARKS);
    SPIM_TRY(SPIM_RESERVE(self->tracks, self->track_capacity, marks->group_count, self->err));
    self->tracks[marks->group_count++] = (track){number_of(all, "TRACK_ID")};
    return SPIM_OK;
}

static spim_status link_in_track(const session *self, int32_t from, int32_t to)
{
    spim_marks *marks = self->reading->marks;
    marks->at[from].group = marks->at[to].group = marks->group_count - 1;
    if (self->reading->request->kind != SPIM_TRACKS || from == to) return SPIM_OK;
    return spim_marks_link(marks, from, to, self->err);
}

/* One that leads to a hidden spot is hidden too. */
static spim_status take_edge(session *self, attributes all)
{
    if (!self->has_index) SPIM_TRY(spim_marks_index_ids(self->reading, self->err));
    self->has_index = true;
    const int32_t from = spim_marks_find(self->reading, number_of(all, "SPOT_SOURCE_ID")),
                  to = spim_marks_find(self->reading, number_of(all, "SPOT_TARGET_ID"));
    return from < 0 || to < 0 ? SPIM_OK : link_in_track(self, from, to);
}

static spim_status take_detection(session *self, attributes all)
{
    const spim_marks *marks = self->reading->marks;
    SPIM_TRY(add_mark(self, all, (const char *const[]){"x", "y", "z", "t"}, NAN));
    const int32_t last = (int32_t)marks->count - 1;
    const bool goes_on = last && marks->at[last - 1].group == marks->group_count - 1;
    return link_in_track(self, last - goes_on, last);
}

static spim_status take_filter(session *self, attributes all)
{
    (void)all;
    self->has_filter = true;
    return SPIM_OK;
}

/* They come in the tracks' own order, so the search goes on from the last. */
static spim_status keep_track(session *self, attributes all)
{
    const int64_t count = self->reading->marks->group_count;
    const double id = number_of(all, "TRACK_ID");
    for (int64_t i = 0; i < count && self->tracks[self->last_kept].id != id; i++)
        self->last_kept = (self->last_kept + 1) % count;
    if (count && self->tracks[self->last_kept].id == id)
        self->tracks[self->last_kept].is_kept = true;
    return SPIM_OK;
}

static void begin_element(void *user, const char *name, attributes all)
{
    static const struct {
        const char *name;
        spim_status (*take)(session *self, attributes all);
    } elements[] = {{"Spot", take_spot},      {"Edge", take_edge},
                    {"Track", take_track},    {"TrackID", keep_track},
                    {"Model", take_units},    {"FilteredTracks", take_filter},
                    {"Tracks", take_units},   {"ImageData", take_image},
                    {"particle", take_track}, {"detection", take_detection}};
    session *self = user;
    if (!self->has_root && strcmp(name, "TrackMate") != 0 && strcmp(name, "Tracks") != 0)
        self->status = spim_fail(self->err, SPIM_ERR_FORMAT,
                                 "it is XML that begins with <%.40s>, and not TrackMate's", name);
    self->has_root = true;
    for (int i = 0; i < SPIM_COUNT(elements) && !self->status; i++)
        if (strcmp(name, elements[i].name) == 0) self->status = elements[i].take(self, all);
    if (self->status) XML_StopParser(self->parser, XML_FALSE);
}

static void refuse_declarations(void *user, const char *name, const char *system_id,
                                const char *public_id, int has_declarations)
{
    (void)name, (void)system_id, (void)public_id;
    session *self = user;
    if (!has_declarations) return;
    self->status = spim_fail(self->err, SPIM_ERR_FORMAT,
                             "it has a DOCTYPE that may declare entities, which are refused");
    XML_StopParser(self->parser, XML_FALSE);
}

static spim_status parse(session *self, const spim_file *file, spim_error *err)
{
    XML_SetUserData(self->parser, self);
    XML_SetStartElementHandler(self->parser, begin_element);
    XML_SetStartDoctypeDeclHandler(self->parser, refuse_declarations);
    for (uint64_t done = 0; done < file->size; done += PIECE_BYTES) {
        const size_t bytes = spim_size_min(PIECE_BYTES, file->size - done);
        SPIM_TRY(spim_progress_report(self->reading->request->progress,
                                      (double)done / (double)file->size, err));
        void *piece = XML_GetBuffer(self->parser, (int)bytes);
        if (!piece) return spim_fail_memory(err, "XML");
        SPIM_TRY(spim_file_read(file, done, piece, bytes, err));
        if (XML_ParseBuffer(self->parser, (int)bytes, done + bytes == file->size)) continue;
        const enum XML_Error cause = XML_GetErrorCode(self->parser);
        if (cause == XML_ERROR_NO_MEMORY) return spim_fail_memory(err, "XML");
        if (!self->status)
            self->status = spim_fail(err, SPIM_ERR_FORMAT, "%s", XML_ErrorString(cause));
        return spim_fail_within(err, self->status, "line %lu",
                                (unsigned long)XML_GetCurrentLineNumber(self->parser));
    }
    return SPIM_OK;
}

/* The spots of a track that the session filters out stay, as those of no track do. */
static void drop_filtered(const session *self)
{
    spim_marks *marks = self->reading->marks;
    for (int64_t i = 0; i < marks->count; i++)
        if (marks->at[i].group != SPIM_NO_GROUP && !self->tracks[marks->at[i].group].is_kept)
            marks->at[i].group = SPIM_NO_GROUP;
    int64_t kept = 0;
    for (int64_t i = 0; i < marks->link_count; i++)
        if (marks->at[marks->links[i].from].group != SPIM_NO_GROUP)
            marks->links[kept++] = marks->links[i];
    marks->link_count = kept;
}

/* An image in pixels may still have sides other than 1. */
static void count_in_voxels(spim_marks *marks)
{
    for (int axis = 0; axis < 3; axis++) {
        const double side = marks->stated_sides.at[axis];
        for (int64_t i = 0; i < marks->count && side > 0; i++) marks->at[i].at[axis] /= (float)side;
    }
}

spim_status spim_marks_from_trackmate(spim_marks_reading *reading, const spim_file *file,
                                      spim_error *err)
{
    session self = {reading, XML_ParserCreate(NULL), .err = err, .unit = 1};
    if (!self.parser) return spim_fail_memory(err, "XML");
    reading->marks->is_in_file = true;
    const spim_status status = parse(&self, file, err);
    if (!status && self.has_filter && self.tracks) drop_filtered(&self);
    if (!status && reading->marks->is_in_voxels) count_in_voxels(reading->marks);
    XML_ParserFree(self.parser);
    free(self.tracks);
    return status;
}
