#include "filter/build.h"

const spim_filter_row spim_deconvolving_filters[] = {{.build = NULL}};
