/*
 * What the daemon adds to libuv's loop: timers on the kernel layer's one alarm, so that they follow
 * the simulator's clock too; long work cut into steps; and the kernel layer's notices.
 *
 * Timers and jobs are embedded in their owners, so starting one cannot fail. Zeroed, they are idle.
 */
#pragma once

#include <sys/queue.h>
#include <uv.h>

#include "daemon/kernel/kernel.h"

struct loop;

/* Receives every notice but the alarm. */
typedef void loop_notice_handler(void *context, unsigned notices);

struct loop *loop_new(uv_loop_t *uv, struct kernel *kernel, loop_notice_handler *handler,
                      void *context, struct error *error);
/* The memory goes when libuv has closed the handles, so run its loop once more. */
void loop_free(struct loop *loop);
uint64_t loop_now(struct loop *loop);
/* Whether any job is unfinished. */
bool loop_is_busy(const struct loop *loop);

struct timer;
typedef void timer_callback(struct timer *timer);

struct timer {
    timer_callback *callback;
    uint64_t deadline;
    bool armed;
    struct timer *child, *next, *previous;
};

/* Fires once, at a loop_now() time. Starting an armed timer moves it. */
void timer_start(struct loop *loop, struct timer *timer, uint64_t deadline,
                 timer_callback *callback);
void timer_stop(struct loop *loop, struct timer *timer);

struct job;
/*
 * Does a piece of work that takes well under a millisecond or a few dozen kernel calls. The job is
 * idle when this is called: it starts itself again to go on, and may free itself if it does not.
 */
typedef void job_step(struct job *job);

struct job {
    job_step *step;
    bool queued;
    TAILQ_ENTRY(job) link;
};

/*
 * Queues a step, unless the job is queued already. Jobs take turns, after the loop has read all
 * waiting input, and give way to new input every millisecond.
 */
void job_start(struct loop *loop, struct job *job, job_step *step);
void job_stop(struct loop *loop, struct job *job);
