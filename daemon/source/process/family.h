/* A process's threads and those of its descendants, as they were when the daemon attached. */
#pragma once

#include "daemon/source/process/process.h"
#include "daemon/source/process/thread.h"

/* Set the first three, and zero the rest. Only family.c changes it. */
struct family {
    struct kernel *kernel;
    struct plan *plan;
    struct process_target target;
    /* Each of the target's tasks as it was at the attaching. */
    struct kernel_task *at_attach;
    /* Sorted by id. Once `attached`, all are counted. */
    struct thread *threads;
    size_t count, next_to_attach;
    unsigned attempts, thread_attempts;
    /* The errno of a thread that could not be attached to, or 0. */
    int refusal;
    bool attached;
    gap_set uncounted;
};

/* Closes all events, and lists the threads anew. */
bool family_survey(struct family *family, struct error *error);
/* Opens one more thread's events, with options for thread_open(). */
enum process_progress family_attach(struct family *family, unsigned options, struct error *error);
void family_free(struct family *family);
bool family_has_thread(const struct family *family, pid_t id);
/* Why some threads are not counted: they were born during the attaching, or gained privilege. */
gap_set family_uncounted(struct family *family);
