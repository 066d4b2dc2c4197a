/* A process's threads and those of its descendants, as they were when the daemon attached. */
#pragma once

#include "daemon/source/process/process.h"
#include "daemon/source/process/thread.h"

/* Set the first three, and zero the rest. Only process tree.c changes it. */
struct process_tree {
    struct kernel *kernel;
    struct plan *plan;
    struct process_target target;
    /* Each of the target's tasks as it was at the attaching. */
    struct kernel_task *at_attach;
    /* Sorted by id. Once `attached`, all are counted. */
    struct thread *threads;
    size_t count, next_to_attach;
    /* The next of the target's tasks to list the threads of, before or after the attaching. */
    size_t next_to_list;
    unsigned attempts, thread_attempts;
    /* The errno of a thread that could not be attached to, or 0. */
    int refusal;
    bool attached;
    /* Why some threads are not counted: they were born during the attaching, or gained privilege.
     */
    gap_set uncounted;
};

/* Closes all events and lists the threads anew, for one of the target's tasks in each call. */
enum process_progress process_tree_survey(struct process_tree *tree, struct error *error);
/* Opens one more thread's events, with options for thread_open(). */
enum process_progress process_tree_attach(struct process_tree *tree, unsigned options,
                                          struct error *error);
void process_tree_free(struct process_tree *tree);
bool process_tree_has_thread(const struct process_tree *tree, pid_t id);
/* Call it after reading each thread. Between them, those calls check all of the target's tasks. */
void process_tree_check_privilege(struct process_tree *tree, size_t thread);
