#include "filter/build.h"

const spim_filter_row spim_splitting_filters[] = {{.build = NULL}};
