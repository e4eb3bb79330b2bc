/* The pipeline: its steps, the menu that adds one, and what can be saved of it. */
#include "panels/panels.h"
#include "session/pipeline.h"

enum { MENU_WIDTH = 330, MENU_HEIGHT = 360 };

static bool matches(const spim_filter_info *filter, const char *search)
{
    return strcasestr(filter->name, search) || strcasestr(filter->group, search) ||
           strcasestr(filter->summary, search);
}

/* Enter takes the filter of that name, else the first whose name holds the text. */
static const spim_filter_info *best_match(const char *search)
{
    const spim_filter_info *best = spim_filter_find(search);
    for (int i = 0; spim_filter_at(i) && !best; i++)
        if (strcasestr(spim_filter_at(i)->name, search)) best = spim_filter_at(i);
    for (int i = 0; spim_filter_at(i) && !best; i++)
        if (matches(spim_filter_at(i), search)) best = spim_filter_at(i);
    return best;
}

static const spim_filter_info *show_matches(const char *search, float height)
{
    const spim_filter_info *chosen = NULL, *filter;
    const char *group = "";
    ui_list_begin("Filters", height);
    for (int i = 0; (filter = spim_filter_at(i)); i++) {
        if (!matches(filter, search)) continue;
        if (strcmp(group, filter->group) != 0) ui_text(UI_ACCENT, group = filter->group);
        if (ui_item(phrase_of("  %s##%s", filter->name, filter->name).text, false)) chosen = filter;
        ui_tooltip(filter->summary);
    }
    if (!*group) ui_text(UI_DIM, "No filter matches");
    ui_list_end();
    return chosen;
}

/* Returns the step to add, or NULL. A whole step may be typed, as on the command line. */
static const char *show_menu(app *a)
{
    bool opening = widget_button("Add a filter…##Add filter", ui_room().width, true, NULL);
    if (opening) {
        a->filters.search = (phrase){0};
        ui_popup_open("menu");
    }
    if (!ui_popup_begin("menu", MENU_WIDTH, false)) return NULL;
    if (opening) ui_focus_next();
    ui_edit edit = ui_field("##Search", a->filters.search.text, "Search", UI_REST, 1);
    a->filters.search = phrase_of("%s", edit.text);
    const char *search = a->filters.search.text;
    const spim_filter_info *chosen =
        show_matches(search, fminf(MENU_HEIGHT, a->window.points.y - 80));
    if (edit.entered && *search) chosen = best_match(search);
    if (chosen) ui_popup_close();
    ui_popup_end();
    if (!chosen) return NULL;
    return edit.entered && strchr(search, ':') ? search : chosen->example;
}

static void open_step(app *a, int index)
{
    a->filters.open_step = index;
    a->filters.all_keys = false;
    a->filters.refusal = (phrase){0};
}

static bool show_parameters(app *a, json_t *steps, json_t *step)
{
    ui_paragraph(UI_DIM, spim_filter_find(step_text(step))->summary);
    char *changed = filter_keys_show(step_text(step), a->filters.all_keys, &a->filters.is_drafting);
    spim_error err = {0};
    const bool is_valid = changed && !spim_step_check(changed, &err);
    const bool accepted = is_valid && !a->filters.is_drafting;
    if (changed && !a->filters.is_drafting) a->filters.refusal = phrase_of("%s", err.message);
    json_t *before = json_incref(json_array_get(step, 0));
    if (is_valid) json_array_set_new(step, 0, json_string_nocheck(changed));
    if (is_valid && !accepted) {
        pipeline_draft(a->session, steps);
        json_array_set(step, 0, before);
    }
    json_decref(before);
    spim_text_free(changed);
    if (a->filters.refusal.text[0]) ui_paragraph(UI_ERROR, a->filters.refusal.text);
    if (widget_flat(a->filters.all_keys ? "Fewer parameters##More" : "All parameters##More",
                    ui_room().width, false, NULL))
        a->filters.all_keys = !a->filters.all_keys;
    return accepted;
}

/* Returns whether it changed the list. */
static bool show_header(app *a, json_t *steps, int index, bool failed)
{
    json_t *step = json_array_get(steps, (size_t)index);
    bool on = step_is_on(step), changed = ui_checkbox("##on", &on);
    json_array_set_new(step, 1, json_boolean(on));
    ui_same_line(UI_GAP);
    ui_touch touch = ui_area("step", ui_room().width - 3 * ICON_WIDTH - UI_GAP, UI_ROW_HEIGHT);
    ui_tooltip(step_text(step));
    bool open = index == a->filters.open_step;
    if (open || touch.hovered) ui_draw_box(touch.rect, touch.hovered ? UI_HOVER : UI_FIELD, 4);
    phrase line = phrase_of("%.*s", (int)strcspn(step_text(step), "\n"), step_text(step));
    ui_draw_text((ui_point){touch.rect.x + 8, touch.rect.y + 4},
                 failed ? UI_ERROR : (on ? UI_TEXT : UI_DIM),
                 phrase_fitted(line.text, touch.rect.width - 16).text);
    if (touch.clicked) open_step(a, open ? -1 : index);

    ui_same_line(UI_GAP);
    int move = widget_order(index, (int)json_array_size(steps));
    ui_same_line(0);
    if (!widget_flat("✕##remove", ICON_WIDTH, false, "Remove this step") && !move) return changed;
    json_incref(step);
    json_array_remove(steps, (size_t)index);
    if (move) json_array_insert(steps, move > 0 ? (size_t)index + 1 : (size_t)index - 1, step);
    json_decref(step);
    open_step(a, open && move ? index + move : -1);
    return true;
}

static bool show_steps(app *a, json_t *steps)
{
    session *s = a->session;
    bool changed = false;
    int failed = pipeline_failed_step(s), count_on = 0;
    for (int i = 0; i < (int)json_array_size(steps) && !changed; i++) {
        json_t *step = json_array_get(steps, (size_t)i);
        ui_group_begin(phrase_of("Step %d", i + 1).text);
        changed = show_header(a, steps, i, step_is_on(step) && count_on++ == failed);
        if (!changed && i == a->filters.open_step) changed = show_parameters(a, steps, step);
        ui_group_end();
    }
    if (!pipeline_has_failed(s)) return changed;
    ui_paragraph(UI_ERROR, s->filters.error.message);
    if (widget_button("Try again", 0, false, "The last pipeline that worked is on show"))
        s->filters.error.status = SPIM_OK;
    return changed;
}

static void load_pipeline(session *s, const char *path)
{
    spim_error err;
    session_check(s, spim_scene_load_pipeline(s->doc.scene, path, &err), &err);
}

static void save_pipeline(session *s, const char *path)
{
    spim_error err;
    if (session_check(s, spim_scene_save_pipeline(s->doc.scene, path, &err), &err))
        session_note(s, phrase_of("Saved %s", path).text);
}

static void show_files(app *a)
{
    const session *s = a->session;
    float width = widget_share(2);
    if (widget_button("Load pipeline…##Load pipeline", width, false, "Add the steps of a file"))
        app_choose(a, "Load a pipeline", NULL, load_pipeline);
    ui_disable_begin(!option_is_set(s->doc.scene, "filter"));
    ui_same_line(UI_GAP);
    if (widget_button("Save pipeline…##Save pipeline", width, false, "For --pipeline"))
        app_choose(a, "Save the pipeline", "pipeline.txt", save_pipeline);
    ui_disable_end();
    /* While the pipeline fails, it is not what is on show. */
    ui_disable_begin(pipeline_has_failed(s));
    if (widget_button("Export result…##Export result", width, false,
                      "The voxels on show, for all time points and at full resolution"))
        app_choose(a, "Export the result as .tif, .ome.tif, .ome.zarr, .nii[.gz] or .npy",
                   phrase_of("%s-filtered.tif", session_stem(s).text).text, output_volume);
    ui_disable_end();
    ui_disable_begin(pipeline_has_failed(s) || (!option_is_set(s->doc.scene, "filter") &&
                                                !option_is_set(s->doc.scene, "labels")));
    ui_same_line(UI_GAP);
    if (widget_button("Measure labels…##Measure", width, false,
                      "A table of each label's size, place and intensity"))
        app_choose(a, "Save the measurements", phrase_of("%s.csv", session_stem(s).text).text,
                   output_measurements);
    ui_disable_end();
}

void filters_panel(app *a)
{
    json_t *steps = pipeline_steps(a->session);
    if (!json_array_size(steps))
        ui_paragraph(UI_DIM, "Denoise, subtract background or segment. Steps run from the top "
                             "down, and the file stays as it is.");
    bool changed = show_steps(a, steps);
    const char *added = show_menu(a);
    if (added) {
        open_step(a, (int)json_array_size(steps));
        json_array_append_new(steps, json_pack("[sb]", added, true));
    }
    if (changed || added) pipeline_store(a->session, steps);
    json_decref(steps);
    show_files(a);
}
