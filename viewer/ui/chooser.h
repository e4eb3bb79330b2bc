/* The file chooser. */
#ifndef VIEWER_UI_CHOOSER_H
#define VIEWER_UI_CHOOSER_H

#include <dirent.h>
#include <limits.h>

#include "ui/widgets.h"

typedef struct {
    bool saving, opening;
    bool replaces; /* the name is taken; once it is chosen, the user has agreed to replace that */
    phrase title;
    char folder[PATH_MAX];   /* ends in a slash */
    char name[PATH_MAX];     /* as picked or typed, which may be a whole path */
    char path[2 * PATH_MAX]; /* the two joined */
    struct dirent **entries;
    int count, problem; /* errno, if the folder cannot be read */
} chooser;

/* With a `name` to suggest, it asks where to save. Without, for a file or folder to open. */
void chooser_ask(chooser *c, const char *title, const char *name);
/* Returns the path once it is chosen, and else NULL. */
const char *chooser_show(chooser *c, ui_point window_size);
void chooser_clear(chooser *c);

#endif
