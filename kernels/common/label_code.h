/* Labels as floats. Past 2^24 a float cannot tell neighbouring numbers apart, so such a label is
 * rounded, and then moved up by a number of binary orders that its remainder gives. Neighbours thus
 * keep colours of their own, and the rounded number can be had back. */
#ifndef SPIM_KERNELS_LABEL_CODE_H
#define SPIM_KERNELS_LABEL_CODE_H

#define LAST_PLAIN_LABEL 0x1000000
#define LABEL_ORDERS 9 /* from 2^24 to 2^32 */
#define LABEL_SHIFT(label) ((label) % 11 * LABEL_ORDERS)

#endif
