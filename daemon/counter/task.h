/*
 * Counts a process, its threads and its descendants.
 *
 * Inherited events cannot be regrouped without losing the children that have them, so a task's core
 * events are opened once, alone or in a metric's pair, and the kernel rotates them through whatever
 * counters the stations leave free.
 */
#pragma once

#include "daemon/counter/watch.h"
#include "daemon/mux/divide.h"

struct task_target {
    pid_t pid;
    bool on_exec;
    /* Only threads of this owner are counted, unless `any_owner`. */
    uid_t owner;
    bool any_owner;
};

struct task;

/* Opens nothing yet. The order must outlive the task. */
struct task *task_open(struct counters *counters, const struct order *order,
                       const struct task_target *target, struct error *error);
/* Accepts NULL. */
void task_close(struct task *task);

/* Finds the threads to count, and says how many descriptors they need. */
bool task_survey(struct task *task, size_t *descriptors, struct error *error);
/* Has the stations leave it a share of their counters. */
bool task_make_room(struct task *task, struct error *error);

enum task_progress { TASK_MORE, TASK_DONE, TASK_SURVEY_AGAIN, TASK_FAILED };

/* Call once the counters have settled, until it is done. */
enum task_progress task_attach(struct task *task, struct error *error);

/* Reads one thread, unless all were read since `not_before`. Returns false if they were. */
bool task_refresh(struct task *task, uint64_t not_before);
uint64_t task_read_at(const struct task *task);
void task_add_to(const struct task *task, struct total *row);

/* For the stations */

void tasks_demand(struct counters *counters, const struct pmu *pmu, struct tenant *unpinned,
                  struct tenant *pinned);
bool tasks_hold_counters(struct counters *counters);
/* Some task has pinned groups, which a probe puts off their counters until they are revived. */
bool tasks_are_pinned(struct counters *counters);
void tasks_revive_pinned(struct counters *counters);
/* Somewhere, the tasks' events no longer all fit. */
void tasks_expect_sharing(struct counters *counters);
void tasks_follow_loan(struct counters *counters);
