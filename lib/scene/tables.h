/* Tables in memory, which a scene holds in the place of the files of its points and tracks. */
#ifndef SPIM_SCENE_TABLES_H
#define SPIM_SCENE_TABLES_H

#include <stdatomic.h>

#include "base/error.h"
#include "spimray/embed.h"

/* It never changes, so copies of a scene share it. */
typedef struct {
    atomic_int holders;
    spim_table table; /* its names and columns follow in the same block */
} spim_held_table;

/* Both accept NULL. */
spim_held_table *spim_table_hold(spim_held_table *held);
void spim_table_release(spim_held_table *held);

#endif
