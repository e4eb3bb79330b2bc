/* Which of a file's series shows, or all as the tiles of one specimen; and their stitching. */
#include "panels/panels.h"

bool series_panel_applies(const session *s)
{
    return spim_frame_geometry(s->facts.frame)->series_count > 1;
}

void series_panel(session *s)
{
    const int count = (int)spim_frame_geometry(s->facts.frame)->series_count;
    const int shown = series_shown(s);
    const float width = widget_share(2);
    if (widget_button("One at a time", width, shown >= 0, NULL)) series_show(s, MAX(shown, 0));
    ui_same_line(UI_GAP);
    if (widget_button(phrase_of("All %d together##All series", count).text, width, shown < 0,
                      "Each tile or view where the file says"))
        series_show(s, -1);
    if (shown >= 0) {
        double series = fmax(option_number(s->doc.scene, "series"), 0);
        control_label("series");
        if (widget_slider("series", &series, (span){0, count - 1, .whole = true}))
            series_show(s, (int)fmin(fmax(series, 0), count - 1));
        return;
    }
    const ui_rect row = ui_room();
    control_option(s, "tile-outlines");
    ui_move_to((ui_point){row.x + width + UI_GAP, row.y});
    control_option(s, "tile-colors");
    stitch_panel(s);
}

/* While all series show, it stands with them. */
bool stitch_panel_applies(const session *s)
{
    return tiles_may_be_stitched(s) && !(series_panel_applies(s) && series_shown(s) < 0);
}

void stitch_panel(session *s)
{
    double *columns = &s->stitching.columns;
    widget_label("Columns", "Of a grid, row by row, for tiles whose file gives no positions; or 0");
    if (widget_number("columns", columns, NUMBER_WIDTH))
        *columns = *columns >= 1 ? round(*columns) : NAN;
    ui_same_line(UI_GAP);
    if (widget_button("Stitch", ui_room().width, true,
                      "Find where the tiles truly lie, by their overlaps in the channels on show"))
        tiles_stitch(s);
    if (isnan(*columns)) return;
    widget_label("Overlap, %", "Roughly, of a tile's side");
    widget_number("overlap", &s->stitching.overlap, NUMBER_WIDTH);
    ui_same_line(UI_GAP);
    ui_checkbox("Snake", &s->stitching.snakes);
    ui_tooltip("Every other row runs backwards");
}
