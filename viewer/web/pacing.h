/* Keeps reports from queueing up on their way. From the page's receipts it learns the link's delay
 * and rate, and lets a report go only when those before it should have passed the narrowest place.
 */
#ifndef VIEWER_WEB_PACING_H
#define VIEWER_WEB_PACING_H

#include <stddef.h>
#include <stdint.h>

enum { MOST_IN_FLIGHT = 8 };

/* Times are in seconds. All zero is a link of which nothing is known. */
typedef struct {
    int64_t sent, received; /* counts of reports */
    struct {
        double time, bytes;
    } in_flight[MOST_IN_FLIGHT]; /* report n is at n % MOST_IN_FLIGHT */
    double round_trip;           /* the shortest so far */
    double last_receipt;
    double bytes, seconds; /* fading sums of what passed, and how long that took */
} pacing;

/* Forgets the link, but goes on counting. */
void pacing_restart(pacing *p);
/* Of report number p->sent. */
void pacing_note_report(pacing *p, size_t bytes, double now);
void pacing_note_receipt(pacing *p, int64_t number, double now);

/* When the next report may go. Infinite if that takes a receipt. */
double pacing_next(const pacing *p, double now);
/* Bytes a second. */
double pacing_rate(const pacing *p);

#endif
