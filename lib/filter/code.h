/* Users' OpenCL C, as functions for kernels/filter/filter_code.cl. */
#ifndef SPIM_FILTER_CODE_H
#define SPIM_FILTER_CODE_H

#include "filter/build.h"

/* A kernel that holds a user's code does its voxels one by one: this many visits each. */
enum { SPIM_CODE_COST = 16 };

/* Adds a function whose body, or whose result if `is_expression`, is a key's value. The compiler
 * counts lines from the value's first, and calls it by the key's or the file's name. */
void spim_code_add(spim_build *build, spim_builder *code, const char *key, const char *declaration,
                   bool is_expression);
/* Compiles the code into the kernel that will run it, so that a mistake shows before any work. The
 * text lives as long as the step. With a real type of float64, every float in it is a double; if it
 * only compiles as it stands, that type becomes float32, with a warning. */
const char *spim_code_finish(spim_build *build, spim_builder *code, const char *kernel,
                             spim_dtype *real_type);

#endif
