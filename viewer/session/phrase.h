/* Short texts, and numbers that are short to read. */
#ifndef VIEWER_SESSION_PHRASE_H
#define VIEWER_SESSION_PHRASE_H

/* A short text that lives to the end of the expression, or in a variable. */
typedef struct {
    char text[2048]; /* enough for an opacity curve with every digit */
} phrase;

__attribute__((format(printf, 1, 2))) phrase phrase_of(const char *format, ...);
/* "voxel-size" becomes "Voxel size". */
phrase phrase_title(const char *name);
/* As few digits as tell the value to one part in 10^5. */
phrase phrase_number(double value);

/* The multiple of a power of ten that is nearest to `value`, for a power just below `step`. */
double round_within(double value, double step);

#endif
