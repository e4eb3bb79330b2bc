#include "ui/chooser.h"

#include <errno.h>
#include <glob.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

static const char popup[] = "chooser";

static bool is_folder(const char *path)
{
    struct stat facts;
    return stat(path, &facts) == 0 && S_ISDIR(facts.st_mode);
}

static int is_visible(const struct dirent *entry)
{
    return entry->d_name[0] != '.';
}

static int folders_first(const void *left, const void *right)
{
    const struct dirent *a = *(struct dirent *const *)left, *b = *(struct dirent *const *)right;
    int order = (b->d_type == DT_DIR) - (a->d_type == DT_DIR);
    return order ? order : strverscmp(a->d_name, b->d_name);
}

void chooser_clear(chooser *c)
{
    while (c->count > 0) free(c->entries[--c->count]);
    free(c->entries);
    c->entries = NULL;
}

static const char *join(chooser *c, const char *name)
{
    const char *home = name[0] == '~' && (name[1] == '/' || !name[1]) ? getenv("HOME") : NULL;
    const char *start = name[0] == '/' || (!c->saving && strstr(name, "://")) ? "" : c->folder;
    (void)snprintf(c->path, sizeof c->path, "%s%s", home ? home : start, home ? name + 1 : name);
    return c->path;
}

static void enter(chooser *c, const char *path)
{
    char whole[PATH_MAX];
    if (realpath(path, whole))
        (void)snprintf(c->folder, sizeof c->folder, "%.*s/", PATH_MAX - 2, whole[1] ? whole : "");
    chooser_clear(c);
    c->count = scandir(c->folder, &c->entries, is_visible, NULL);
    c->problem = c->count < 0 ? errno : 0;
    /* Only links and the like need asking, which spares a slow server. */
    for (int i = 0; i < c->count; i++)
        if (c->entries[i]->d_type != DT_REG && c->entries[i]->d_type != DT_DIR &&
            is_folder(join(c, c->entries[i]->d_name)))
            c->entries[i]->d_type = DT_DIR;
    if (c->count > 0) qsort(c->entries, (size_t)c->count, sizeof(void *), folders_first);
    if (!c->saving) c->name[0] = '\0';
}

static void set_name(chooser *c, const char *name)
{
    (void)snprintf(c->name, sizeof c->name, "%s", name);
}

void chooser_ask(chooser *c, const char *title, const char *name)
{
    c->title = phrase_of("%s", title);
    c->saving = name;
    c->opening = true;
    set_name(c, name ? name : "");
    enter(c, c->folder[0] ? c->folder : ".");
}

static void show_place(chooser *c)
{
    if (widget_button("↑##Up", ICON_WIDTH + 8, false, "The folder above")) enter(c, join(c, ".."));
    ui_same_line(UI_GAP);
    if (widget_button("Home", 0, false, NULL)) enter(c, join(c, "~"));
    ui_same_line(2 * UI_GAP);
    ui_text(UI_DIM, phrase_fitted(c->folder, ui_room().width).text);
}

/* Returns whether a file was double-clicked. */
static bool show_entries(chooser *c, float height)
{
    const struct dirent *opened = NULL;
    ui_list_begin(c->folder, height);
    if (c->count <= 0) ui_text(UI_DIM, c->problem ? strerror(c->problem) : "This folder is empty");
    for (int i = 0; i < c->count; i++) {
        const struct dirent *entry = c->entries[i];
        bool folder = entry->d_type == DT_DIR;
        ui_touch touch = ui_area(entry->d_name, ui_room().width, UI_ROW_HEIGHT - UI_GAP);
        ui_rect row = {touch.rect.x - 4, touch.rect.y - 2, touch.rect.width + 8, UI_ROW_HEIGHT - 2};
        bool chosen = strcmp(entry->d_name, c->name) == 0;
        if (chosen || touch.hovered) ui_draw_box(row, chosen ? UI_CHOSEN : UI_FIELD, 3);
        ui_draw_text((ui_point){touch.rect.x, touch.rect.y + 1}, folder ? UI_ACCENT : UI_TEXT,
                     folder ? phrase_of("%s/", entry->d_name).text : entry->d_name);
        if (touch.pressed && !(folder && c->saving)) set_name(c, entry->d_name);
        if (touch.double_clicked) opened = entry;
    }
    ui_list_end();
    if (!opened || opened->d_type != DT_DIR) return opened && !c->saving;
    enter(c, join(c, opened->d_name));
    return false;
}

/* Whether a name such as "frames/%04d.png" stands for any file. */
static bool has_frames(const char *path)
{
    const char *mark = strrchr(path, '%');
    const char *end = mark ? mark + 1 + strspn(mark + 1, "0123456789") : NULL;
    if (!end || *end != 'd') return false;
    char pattern[4 * PATH_MAX + 8], *to = pattern;
    for (const char *from = path; *from; from++) {
        if (from == mark) to = stpcpy(to, "[0-9]*");
        if (from >= mark && from <= end) continue;
        if (strchr("*?[\\", *from)) *to++ = '\\';
        *to++ = *from;
    }
    *to = '\0';
    glob_t found;
    bool any = glob(pattern, GLOB_NOSORT, NULL, &found) == 0;
    globfree(&found);
    return any;
}

/* Returns whether the choice is confirmed. Only a click on the button replaces a file. */
static bool show_name(chooser *c)
{
    const float button_width = 104;
    if (c->opening) ui_focus_next();
    ui_edit edit = ui_field("##Name", c->name, "A name or a path", -2 * (button_width + UI_GAP), 1);
    set_name(c, edit.text);
    struct stat facts;
    bool exists = stat(join(c, c->name), &facts) == 0, folder = exists && S_ISDIR(facts.st_mode);
    bool replaces = c->replaces = c->saving && c->name[0] && (exists || has_frames(c->path));
    const char *verb = folder ? "Open folder" : "Open";
    if (c->saving) verb = replaces ? "Replace" : "Save";

    ui_same_line(UI_GAP);
    if (widget_button("Cancel", button_width, false, NULL)) ui_popup_close();
    ui_same_line(UI_GAP);
    ui_disable_begin(c->saving && !c->name[0]);
    bool pressed = widget_button(phrase_of("%s##Choose", verb).text, button_width, true, NULL);
    ui_disable_end();
    if (c->saving)
        ui_text(UI_WARNING,
                replaces ? "That exists already. Replace it, or give another name." : "");
    if (!edit.entered || !c->name[0]) return pressed;
    if (!folder || (!c->saving && c->name[strlen(c->name) - 1] != '/')) return !replaces;
    enter(c, c->path);
    c->name[0] = '\0';
    return false;
}

const char *chooser_show(chooser *c, ui_point window_size)
{
    if (c->opening) ui_popup_open(popup);
    if (!ui_popup_begin(popup, fminf(680, window_size.x - 40), true)) return NULL;
    ui_group_begin("Chooser");
    ui_font_begin(UI_FONT_BOLD);
    ui_text(UI_TEXT, c->title.text);
    ui_font_end();
    show_place(c);
    bool chosen = show_entries(c, fminf(380, window_size.y - (c->saving ? 190.0f : 160.0f)));
    chosen |= show_name(c);
    c->opening = false;
    if (chosen) ui_popup_close();
    ui_group_end();
    ui_popup_end();
    return chosen ? join(c, c->name) : NULL;
}
