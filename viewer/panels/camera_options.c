/* The camera in numbers, and its matrices. */
#include <stdlib.h>

#include "panels/panels.h"
#include "session/camera.h"

static void show_slider(session *s, const char *name, span range)
{
    double value = option_number(s->doc.scene, name);
    control_label(name);
    if (!widget_slider(name, &value, range)) return;
    camera_pin(s);
    session_set_numbers(s, name, &value, 1);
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

static void store_matrix(session *s, int which, const char *text)
{
    double matrices[2][16];
    memcpy(matrices, s->facts.matrices, sizeof matrices);
    if (read_matrix(text, matrices[which]))
        camera_set_matrices(s, matrices[0], matrices[1]);
    else
        messages_add(&s->messages, MESSAGE_REFUSAL, "a matrix is 16 numbers, row by row");
}

static void show_matrix(session *s, int which, const char *name)
{
    const double *matrix = s->facts.matrices[which];
    control_label(name);
    float width = widget_share(2);
    ui_group_begin(name);
    if (widget_button("Copy", width, false, NULL))
        clipboard_copy(s, must(strdup(matrix_text(matrix, ",\n", 15).text)), "Copied the matrix");
    ui_same_line(UI_GAP);
    if (widget_button("Paste", width, false, NULL)) {
        char *text = SDL_GetClipboardText();
        store_matrix(s, which, text ? text : "");
        SDL_free(text);
    }
    ui_edit edit = ui_field("##numbers", matrix_text(matrix, "\n", 5).text, NULL, UI_REST, 4);
    ui_tooltip("Row by row. Ctrl+Enter applies it");
    if (edit.done) store_matrix(s, which, edit.text);
    ui_group_end();
}

void camera_panel(session *s)
{
    show_slider(s, "azimuth", (span){-180, 180});
    show_slider(s, "elevation", (span){-90, 90});
    show_slider(s, "roll", (span){-180, 180});
    show_slider(s, "zoom", (span){0.25, 32, .logarithmic = true});
    show_slider(s, "perspective", (span){0, 90});
    world_point center =
        option_is_set(s->doc.scene, "modelview") ? s->facts.middle : camera_center(s);
    if (control_triple(s, "center", center.at)) camera_pin(s);
    show_matrix(s, 0, "modelview");
    show_matrix(s, 1, "projection");
}
