/* The volumes that were opened last, which all viewers of a user share. */
#ifndef VIEWER_SESSION_RECENT_H
#define VIEWER_SESSION_RECENT_H

#include "session/session.h"

enum { MOST_RECENT = 10 };

/* Reads the list, and puts the document's inputs first once they have given a picture. A front end
 * that offers them calls it in each round. */
void recent_update(session *s);
int recent_count(const session *s);
/* Its first path, and how many more it has. */
phrase recent_title(const session *s, int index);
void recent_open(session *s, int index);

#endif
