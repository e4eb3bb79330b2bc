/* The units that files state, in any of their spellings. */
#ifndef SPIM_FORMATS_UNITS_H
#define SPIM_FORMATS_UNITS_H

/* Both give 0 for NULL and for a word that is no such unit. */
double spim_micrometres_in(const char *unit);
double spim_seconds_in(const char *unit);

/* Since 1 March of the year 0, from a year, month, day, hour, minute and second. */
double spim_seconds_of_date(const double parts[6]);

/* The finite number that all of `text` is, with a decimal point or comma; otherwise `absent`. */
double spim_stated_number(const char *text, double absent);
/* The first `most` numbers in a text, whatever parts them; returns how many there are. `point` is
 * the decimal mark that counts beside '.'. */
int spim_numbers_in(const char *text, char point, double *numbers, int most);

#endif
