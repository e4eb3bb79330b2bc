/* Pictures and logs are passed on, so they hold no secret of a URL and no path that names the user.
 */
#ifndef SPIM_OS_PRIVACY_H
#define SPIM_OS_PRIVACY_H

#include "base/text.h"
#include "spimray/base.h"

/* Takes user, password and query out of a URL, in place. Any other text stays. */
void spim_url_strip_secrets(char *url);
/* Its host and port. */
spim_phrase spim_url_host(const char *url);

/* Whether a whole part of it is the user's name, or the home's. */
bool spim_path_names_user(const char *path);

/* These two give a text for the caller to free, or NULL if memory runs out. */

/* With ~ for the home, and a mark such as $USER for the name. */
char *spim_path_hiding_user(const char *path);
/* The way back, for a path that otherwise starts from `folder`. Where a folder is really called so,
 * it is meant. */
char *spim_path_showing_user(const char *path, const char *folder);

#endif
