/* The notes and errors on show. Any thread may add one. */
#ifndef VIEWER_SESSION_MESSAGES_H
#define VIEWER_SESSION_MESSAGES_H

#include <pthread.h>
#include <spimray.h>

/* A refusal is of a typed value, which changed nothing. */
typedef enum { MESSAGE_NOTE, MESSAGE_WARNING, MESSAGE_REFUSAL, MESSAGE_ERROR } message_kind;

enum { MOST_MESSAGES = 4 };

/* The name of a file that the user never sees, and so hears no note about. */
#define SCRATCH_NAME ".spimray-scratch"

typedef struct {
    void (*wake)(void *user); /* tells the front end of these, and of any other news */
    void *wake_user;
    pthread_mutex_t lock;
    struct {
        message_kind kind;
        double ends; /* an error stays until it is dismissed */
        char text[sizeof(spim_error){0}.message];
    } list[MOST_MESSAGES];
    int count;
} messages;

/* An error goes to the terminal too. */
void messages_add(messages *m, message_kind kind, const char *text);
/* A spim_log_fn. */
void messages_listen(void *m, spim_log_level level, const char *text);
/* Returns whether there were any. */
bool messages_dismiss(messages *m);
/* Drops those that have run out, and returns when the next one does. */
double messages_expire(messages *m);
/* Only its list and count. */
messages messages_snapshot(messages *m);

#endif
