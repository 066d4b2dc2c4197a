/*
 * A task context stands for events that follow a process from CPU to CPU. Their owner opens and
 * reads them. The scheduler only leaves them counters, and says when conditions change.
 */
#pragma once

#include <sys/queue.h>

#include "daemon/machine/machine.h"
#include "daemon/mux/divide.h"

enum task_notice {
    /* The core counters have been lent, or taken back. */
    TASK_NOTICE_LOAN,
    /* On some CPU, the events of processes no longer all fit. */
    TASK_NOTICE_OVERCOMMIT,
};

struct task_context;

struct task_context_ops {
    /* Adds its events of this PMU. Returns how many counters its largest group takes. */
    size_t (*add_demand)(const struct task_context *task, const struct pmu *pmu,
                         struct demand *demand);
    /* Whether it has core events open. */
    bool (*holds_counters)(const struct task_context *task);
    void (*notify)(struct task_context *task, enum task_notice notice);
};

/* The owner embeds it, and fills in the first three fields. */
struct task_context {
    const struct task_context_ops *ops;
    pid_t pid;
    bool pinned;
    bool reserved;
    LIST_ENTRY(task_context) link;
};

LIST_HEAD(task_list, task_context);

void task_list_add(struct task_list *tasks, struct task_context *task);
void task_list_demand(const struct task_list *tasks, const struct pmu *pmu,
                      struct consumer *unpinned, struct consumer *pinned);
bool task_list_holds_counters(const struct task_list *tasks);
bool task_list_holds_pinned(const struct task_list *tasks);
void task_list_notify(const struct task_list *tasks, enum task_notice notice);
