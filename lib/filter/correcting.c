#include "filter/build.h"

const spim_filter_row spim_correcting_filters[] = {{.build = NULL}};
