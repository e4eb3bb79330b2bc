#include "filter/build.h"

const spim_filter_row spim_drift_filters[] = {{.build = NULL}};
