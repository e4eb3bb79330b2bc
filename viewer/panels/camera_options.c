/* The camera in numbers, and its matrices. */
#include <stdlib.h>

#include "camera.h"
#include "panels/panels.h"

static void show_slider(app *a, const char *name, span range)
{
    double value = option_number(a->doc.scene, name);
    control_label(name);
    if (!widget_slider(name, &value, range)) return;
    camera_pin(a);
    app_set_numbers(a, name, &value, 1);
}

static phrase matrix_text(const double matrix[16], const char *row_end, int digits)
{
    phrase text = {0};
    for (int i = 0; i < 16; i++) {
        const char *after = i % 4 < 3 ? ", " : row_end;
        text = phrase_of("%s%.*g%s", text.text, digits, fabs(matrix[i]) < 1e-14 ? 0 : matrix[i],
                         i < 15 ? after : "");
    }
    return text;
}

/* Takes 16 numbers among any punctuation, as NumPy and MATLAB print them. */
static bool read_matrix(const char *text, double matrix[16])
{
    int count = 0;
    while (*(text += strcspn(text, "+-.0123456789"))) {
        char *rest;
        double number = strtod(text, &rest);
        if (rest == text || count == 16) return false;
        matrix[count++] = number;
        text = rest;
    }
    return count == 16;
}

/* The matrices replace the camera options, and come as a pair. */
static void store_matrix(app *a, int which, const char *text)
{
    double matrices[2][16];
    memcpy(matrices, a->facts.matrices, sizeof matrices);
    if (!read_matrix(text, matrices[which])) {
        messages_add(&a->messages, MESSAGE_REFUSAL, "a matrix is 16 numbers, row by row");
        return;
    }
    spim_error err;
    spim_scene *scene = scene_copy(a->doc.scene);
    for (int i = 0; spim_option_at(i); i++)
        if (strcmp(spim_option_at(i)->group, "Camera") == 0)
            spim_scene_set(scene, spim_option_at(i)->name, NULL, NULL);
    const int *size = a->panes[PANE_3D].size;
    spim_status status =
        spim_scene_set_numbers(scene, "size", (double[]){size[0], size[1]}, 2, &err);
    if (!status) status = spim_scene_set_numbers(scene, "modelview", matrices[0], 16, &err);
    if (!status) status = spim_scene_set_numbers(scene, "projection", matrices[1], 16, &err);
    spim_scene_destroy(status ? scene : a->doc.scene);
    if (app_check(a, status, &err)) a->doc.scene = scene;
    motion_stop(a);
}

static void show_matrix(app *a, int which, const char *name)
{
    const double *matrix = a->facts.matrices[which];
    control_label(name);
    float width = widget_share(2);
    ui_group_begin(name);
    if (widget_button("Copy", width, false, NULL))
        clipboard_copy(a, matrix_text(matrix, ",\n", 15).text, "Copied the matrix");
    ui_same_line(UI_GAP);
    if (widget_button("Paste", width, false, NULL)) {
        char *text = SDL_GetClipboardText();
        store_matrix(a, which, text ? text : "");
        SDL_free(text);
    }
    ui_edit edit = ui_field("##numbers", matrix_text(matrix, "\n", 5).text, NULL, UI_REST, 4);
    ui_tooltip("Row by row. Ctrl+Enter applies it");
    if (edit.done) store_matrix(a, which, edit.text);
    ui_group_end();
}

void camera_panel(app *a)
{
    show_slider(a, "azimuth", (span){-180, 180});
    show_slider(a, "elevation", (span){-90, 90});
    show_slider(a, "roll", (span){-180, 180});
    show_slider(a, "zoom", (span){0.25, 32, .logarithmic = true});
    show_slider(a, "perspective", (span){0, 90});
    vec center = option_is_set(a->doc.scene, "modelview") ? a->facts.middle : camera_center(a);
    if (control_triple(a, "center", center.at)) camera_pin(a);
    show_matrix(a, 0, "modelview");
    show_matrix(a, 1, "projection");
}
