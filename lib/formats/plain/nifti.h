/* The headers of NIfTI-1 and NIfTI-2, which have the same fields at other places and widths. */
#ifndef SPIM_FORMATS_NIFTI_H
#define SPIM_FORMATS_NIFTI_H

#include "formats/common/stored.h"

/* `bytes` is that of each item of a list. */
typedef struct {
    int at, bytes;
    bool is_real;
} spim_nifti_field;

typedef struct {
    int bytes, magic_at;
    char magic[9];
    spim_nifti_field dim, intent, datatype, bitpix, pixdim, vox_offset;
    spim_nifti_field scaling; /* slope and intercept */
    spim_nifti_field display; /* the greatest and the least */
    spim_nifti_field units;
    spim_nifti_field form_codes; /* of the qform and the sform */
    spim_nifti_field qform;      /* the quaternion's b, c and d, and the offset */
    spim_nifti_field sform;      /* three rows of four */
} spim_nifti_layout;

extern const spim_nifti_layout spim_nifti_layouts[2];

/* Four bytes after the header say whether extensions follow, each after its size and code. */
enum { NIFTI_LONGEST_HEADER = 540, NIFTI_EXTENDER = 4, NIFTI_COMMENT = 6 };
enum { NIFTI_MICROMETRES = 3, NIFTI_SECONDS = 8, NIFTI_LABELS = 1002, NIFTI_VECTORS = 1007 };

/* The datatype of single numbers of that type. */
int spim_nifti_datatype(spim_stored_type type);

#endif
