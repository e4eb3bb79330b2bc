/* One run of a command in which a chosen call fails, and the ledger of what that run holds.
 *
 * The other files here define functions of the C library and of OpenCL, and so stand in for them in
 * the whole process. They pass every call on, unless it is the chosen one. Only the command's own
 * threads take part, and not while they are inside the OpenCL driver. So libraries that work for
 * the command, such as libtiff, meet the faults too, and PoCL and LLVM do not. */
#ifndef FAULTS_TRIAL_H
#define FAULTS_TRIAL_H

#include <dlfcn.h>
#include <stdbool.h>
#include <stdint.h>

typedef enum { CALL_MEMORY, CALL_READ, CALL_WRITE, CALL_OPENCL } call_kind;

typedef struct {
    call_kind kind;
    long first, last; /* the calls of that kind that fail, counted from 1 */
    int code;         /* an errno value or an OpenCL error */
} trial_plan;

/* The calling thread takes part between these two. `report` gets the lines "failed NAME" and
 * "leaked WHAT", each followed by places in the code, and at last "calls COUNT". */
void trial_begin(trial_plan plan, int report);
void trial_end(void);

/* Counts a call. Gives the plan's code, also as errno, if it is to fail, and else 0. */
int trial_fault(call_kind kind, const char *name);

bool trial_has_thread(void);
/* Lets this thread take part or not. Gives what held before. */
bool trial_admit_thread(bool takes_part);

/* `key` 0 is ignored, and so is the release of what was never held. */
void trial_hold(const char *what, uintptr_t key, void *place);
void trial_release(uintptr_t key);
#define HOLD(what, key) trial_hold(what, (uintptr_t)(key), __builtin_return_address(0))

/* The function that a stand-in hides. */
void *trial_hidden_function(_Atomic(void *) *known, const char *name);
#define TEXT_OF(name) #name
#define REAL(name)                                                        \
    (__extension__({                                                      \
        static _Atomic(void *) known;                                     \
        (__typeof__(name) *)trial_hidden_function(&known, TEXT_OF(name)); \
    }))

/* Calls it with this thread taking no part. */
#define SPARED(name, ...)                              \
    (__extension__({                                   \
        bool took_part = trial_admit_thread(false);    \
        __auto_type outcome = REAL(name)(__VA_ARGS__); \
        trial_admit_thread(took_part);                 \
        outcome;                                       \
    }))

#endif
