/*
 * Counts a process, its threads and its descendants, or several processes or threads as one.
 *
 * Inherited events cannot be regrouped without losing the children that have them, so a process's
 * core events are opened once, alone or in a metric's pair, and the kernel rotates them through
 * whatever counters the CPU contexts leave free.
 */
#pragma once

#include "daemon/counter/counter_set.h"

struct task_set {
    const pid_t *ids;
    size_t count;
    /* The ids are single threads, and not processes. */
    bool threads;
    /* Children are left out, and so are threads that start later. */
    bool no_inherit;
    /* For one process: counting begins at its next exec. */
    bool on_exec;
};

struct process_target {
    /* At least one. The ids must outlive the process. */
    struct task_set tasks;
    /* Only threads of this owner are counted, unless `any_owner`. */
    uid_t owner;
    bool any_owner;
};

struct process;

/* Opens nothing yet. The event list must outlive the process. */
struct process *process_open(struct scheduler *scheduler, const struct event_list *event_list,
                             const struct process_target *target, struct error *error);
/* Accepts NULL. */
void process_close(struct process *process);

enum process_progress { PROCESS_MORE, PROCESS_DONE, PROCESS_SURVEY_AGAIN, PROCESS_FAILED };

/* Finds the threads to count. Call it until it is done, when it says what descriptors they need. */
enum process_progress process_survey(struct process *process, size_t *descriptors,
                                     struct error *error);
/* Has the CPU contexts leave it a share of their counters. */
bool process_make_room(struct process *process, struct error *error);

/* Call once the counters have settled, until it is done. */
enum process_progress process_attach(struct process *process, struct error *error);

/* Reads one thread, unless all were read since `not_before`. Returns false if they were. */
bool process_refresh(struct process *process, uint64_t not_before);
uint64_t process_read_at(const struct process *process);
void process_add_to(const struct process *process, struct total *row);
