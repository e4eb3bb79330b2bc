/* TileConfiguration.txt, of Fiji's stitching: "name; series; (x, y, z)" for each tile, in pixels.
 */
#include <stdlib.h>

#include "base/unicode.h"
#include "formats/tiles/tiles.h"
#include "os/path.h"
#include "os/privacy.h"

#define LARGEST_FILE (64 * SPIM_MIB)

/* ---- Reading ---- */

typedef struct {
    const spim_open_request *request;
    spim_tile_list *list;
    int dimensions; /* 0 until a line tells */
    int64_t tiles;
    bool names_series;
} reading;

static char *unquoted(char *text)
{
    text = spim_trim(text);
    const size_t length = strlen(text);
    if (length < 2 || *text != '"' || text[length - 1] != '"') return text;
    text[length - 1] = '\0';
    return spim_trim(text + 1);
}

static spim_status read_corner(reading *self, char *numbers, spim_vec *corner, spim_error *err)
{
    int count = 0;
    for (char *rest = numbers; rest; count++) {
        const char *word = spim_trim(spim_split(&rest, ','));
        double number;
        if (!spim_parse_number(word, &number) || !(fabs(number) <= 1e12))
            return spim_fail(err, SPIM_ERR_FORMAT, "'%.40s' is no position in pixels", word);
        if (count < 3) corner->at[count] = number;
    }
    if (!self->dimensions) self->dimensions = count == 2 ? 2 : 3;
    if (count == self->dimensions) return SPIM_OK;
    return spim_fail(err, SPIM_ERR_FORMAT,
                     "the position has %d numbers, and should have %d; commas part them, and "
                     "decimals take a point",
                     count, self->dimensions);
}

static spim_status read_tile(reading *self, char *line, spim_error *err)
{
    char *rest = line, *name = unquoted(spim_split(&rest, ';')),
         *open = rest ? strchr(rest, '(') : NULL, *close = open ? strchr(open, ')') : NULL;
    const char *after = close ? close + 1 + strspn(close + 1, " \t;\"") : "";
    if (!*name || !close || (*after && *after != '#'))
        return spim_fail(err, SPIM_ERR_FORMAT, "it should read 'name; ; (x, y, z)'");
    *open = *close = '\0';
    const char *number = unquoted(spim_split(&rest, ';'));
    double series = -1;
    if (*number && strcmp(number, "\"") != 0 &&
        !(spim_parse_number(number, &series) && series >= 0 && series < INT32_MAX &&
          series == floor(series)))
        return spim_fail(err, SPIM_ERR_FORMAT, "'%.40s' is not the number of a series", number);
    spim_vec corner = {{0}};
    SPIM_TRY(read_corner(self, open + 1, &corner, err));
    self->tiles++;
    self->names_series |= series >= 0;
    return spim_tile_list_add_named(self->list, self->request, name, (int)series, corner, err);
}

static spim_status read_line(reading *self, char *line, spim_error *err)
{
    char *value = strchr(line, '=');
    if (!line[strspn(line, " \t;")] || line[*line == '"'] == '#') return SPIM_OK;
    if (!value || strchr(line, '(')) return read_tile(self, line, err);
    *value++ = '\0';
    value[strcspn(value, ";#")] = '\0';
    const char *key = spim_trim(line);
    double number;
    if (spim_same_word(key, "multiseries")) return SPIM_OK;
    if (!spim_same_word(key, "dim") || !spim_parse_number(value, &number) ||
        (number != 2 && number != 3))
        return spim_fail(err, SPIM_ERR_FORMAT, "it should read 'dim = 2' or 'dim = 3'");
    self->dimensions = (int)number;
    return SPIM_OK;
}

static spim_status read_lines(const spim_open_request *request, char *text, spim_error *err)
{
    reading self = {request};
    const char *start = text;
    if (spim_skip_byte_order_mark(&start, err))
        return spim_fail_within(err, SPIM_ERR_FORMAT, "'%s'", request->path);
    SPIM_TRY(spim_tile_list_begin(request->input, &self.list, err));
    char *next = text + (start - text);
    for (int number = 1; *next; number++) {
        char *line = next, *end = line + strcspn(line, "\r\n");
        next = end + (spim_starts_with(end, "\r\n") ? 2 : *end != '\0');
        *end = '\0';
        const spim_status status = read_line(&self, spim_trim(line), err);
        if (status) return spim_fail_within(err, status, "'%s', line %d", request->path, number);
    }
    if (!self.tiles) return spim_fail(err, SPIM_ERR_FORMAT, "'%s' lists no tile", request->path);
    if (!self.names_series) spim_tile_list_count_repeats(self.list);
    return SPIM_OK;
}

static spim_status open_configuration(const spim_open_request *request, spim_source **out,
                                      spim_error *err)
{
    if (!request->input->state) {
        spim_bytes text;
        SPIM_TRY(spim_path_load(request->path, LARGEST_FILE, &text, err));
        const spim_status status = read_lines(request, text.data, err);
        free(text.data);
        SPIM_TRY(status);
        if (spim_path_is_folder(request->input->given))
            spim_log(request->logger, SPIM_LOG_NOTE, "taking the tiles of '%s'", request->path);
    }
    return spim_tile_list_open(request, out, err);
}

/* By a line of its own kind. Blanks do not count, nor the zeros of UTF-16, which is then refused by
 * name. */
static bool probe(const char head[SPIM_PROBE_BYTES])
{
    char text[SPIM_PROBE_BYTES + 1] = "\n";
    size_t length = 1;
    for (int i = 0; i < SPIM_PROBE_BYTES - 1; i++) {
        const unsigned char letter = (unsigned char)head[i];
        if (letter && letter < '\t') return false;
        if (letter && letter < 128 && !strchr(" \t\"", letter))
            text[length++] = (char)(letter == '\r' ? '\n' : spim_folded(head[i]));
    }
    return text[1] != '<' && text[1] != '{' &&
           (strstr(text, "\ndim=2\n") || strstr(text, "\ndim=3\n") || strstr(text, ";;("));
}

const spim_format_row spim_format_tile_configuration = {
    "a list of tiles", probe, .open = open_configuration,
    SPIM_TAKES_PATTERN | SPIM_TAKES_AXES | SPIM_TAKES_DATASET};

/* ---- Writing ---- */

/* BigDataViewer's positions are those of voxels' centres. */
static spim_vec corner_of(const spim_tile_layout *layout, int64_t index)
{
    spim_affine axes = layout->tiles->map;
    axes.shift = (spim_vec){{0}};
    const bool is_centred = strcmp(layout->tiles->source->info.format, "bdv") == 0;
    return spim_vec_move(spim_affine_between(&axes, &layout->tiles[index].map).shift, is_centred,
                         (spim_vec){{0.5, 0.5, 0.5}});
}

static spim_status check_tile(const spim_tile_layout *layout, int64_t index, spim_error *err)
{
    const spim_placed_tile *tile = &layout->tiles[index];
    const char *path = spim_tile_home_of(tile->source).path;
    if (!path)
        return spim_fail(err, SPIM_ERR_ARGUMENT, "%s is no file that such a list can name",
                         spim_tile_name(tile->source).text);
    const spim_affine own = spim_affine_between(&layout->tiles->map, &tile->map);
    if (spim_affine_only_shifts(&own, spim_box_bounds(spim_finest_box(tile->source)).high))
        return SPIM_OK;
    return spim_fail(err, SPIM_ERR_ARGUMENT,
                     "%s is turned or scaled against the first tile, which such a list cannot say",
                     spim_tile_name(tile->source).text);
}

/* Fiji takes a line that starts with one of its two keys for that key. */
static bool needs_a_dot(const char *name)
{
    return strchr("# \"", *name) || spim_starts_with(name, "dim") ||
           spim_starts_with(name, "multiseries");
}

static spim_status add_name(spim_builder *text, spim_tile_home home, const char *folder,
                            bool has_series, spim_error *err)
{
    char *name = spim_path_relative(home.path, folder);
    if (!name) return spim_fail_memory(err, "a path");
    spim_url_strip_secrets(name);
    spim_builder_add(text, "%s%s; ", needs_a_dot(name) ? "./" : "", name);
    if (has_series) spim_builder_add(text, "%d", home.series);
    const spim_status status =
        strpbrk(name, ";\r\n")
            ? spim_fail(err, SPIM_ERR_ARGUMENT,
                        "such a list cannot name '%s', which has a semicolon or a line break", name)
            : SPIM_OK;
    free(name);
    return status;
}

spim_status spim_tile_configuration_text(const spim_tile_layout *layout, const char *path,
                                         char **text, spim_error *err)
{
    int dimensions = 2;
    bool has_series = false;
    for (int64_t i = 0; i < layout->count; i++) {
        const spim_source *source = layout->tiles[i].source;
        SPIM_TRY(check_tile(layout, i, err));
        has_series |= spim_tile_home_of(source).is_one_of_many;
        if (spim_finest_box(source).stop[2] > 1 ||
            fabs(corner_of(layout, i).at[2] - corner_of(layout, 0).at[2]) >= 0.5)
            dimensions = 3;
    }
    char *folder = spim_path_folder(path);
    spim_builder lines = {.failed = !folder};
    spim_builder_add(&lines,
                     "# Define the number of dimensions we are working on\ndim = %d\n%s\n"
                     "# Define the image coordinates\n",
                     dimensions, has_series ? "multiseries = true\n" : "");
    spim_status status = SPIM_OK;
    for (int64_t i = 0; i < layout->count && folder && !status; i++) {
        status =
            add_name(&lines, spim_tile_home_of(layout->tiles[i].source), folder, has_series, err);
        const spim_vec corner = corner_of(layout, i);
        for (int axis = 0; axis < dimensions; axis++)
            spim_builder_add(&lines, "%s%.4f", axis ? ", " : "; (",
                             round(corner.at[axis] * 1e4) / 1e4 + 0.0);
        spim_builder_add(&lines, ")\n");
    }
    free(folder);
    lines.failed |= status != SPIM_OK;
    *text = spim_builder_finish(&lines);
    return *text || status ? status : spim_fail_memory(err, "a list of tiles");
}
