#include "web/pacing.h"

#include <math.h>

static const double first_rate = 1e6; /* bytes a second */
static const double fading = 0.8;
static const double least_telling_bytes = 2000; /* a smaller report's time is all noise */
static const double overdue = 0.1;              /* seconds */

void pacing_restart(pacing *p)
{
    *p = (pacing){.sent = p->sent, .received = p->sent};
}

void pacing_note_report(pacing *p, size_t bytes, double now)
{
    p->in_flight[p->sent % MOST_IN_FLIGHT].time = now;
    p->in_flight[p->sent++ % MOST_IN_FLIGHT].bytes = (double)bytes;
}

void pacing_note_receipt(pacing *p, int64_t number, double now)
{
    if (number < p->received || number >= p->sent) return;
    const double left = p->in_flight[number % MOST_IN_FLIGHT].time;
    const double bytes = p->in_flight[number % MOST_IN_FLIGHT].bytes;
    p->round_trip = p->round_trip > 0 ? fmin(p->round_trip, now - left) : now - left;
    if (bytes >= least_telling_bytes) {
        p->bytes = fading * p->bytes + bytes;
        p->seconds =
            fading * p->seconds + fmax(now - fmax(left + p->round_trip, p->last_receipt), 1e-3);
    }
    p->last_receipt = now;
    p->received = number + 1;
}

double pacing_rate(const pacing *p)
{
    return p->seconds > 0 ? p->bytes / p->seconds : first_rate;
}

double pacing_next(const pacing *p, double now)
{
    if (p->sent - p->received == MOST_IN_FLIGHT) return INFINITY;
    double passed = p->last_receipt - p->round_trip;
    for (int64_t n = p->received; n < p->sent; n++) {
        passed = fmax(passed, p->in_flight[n % MOST_IN_FLIGHT].time) +
                 p->in_flight[n % MOST_IN_FLIGHT].bytes / pacing_rate(p);
        if (now > passed + p->round_trip + overdue) return INFINITY;
    }
    return p->received < p->sent ? passed : now;
}
