#include "daemon/loop/loop.h"

#define SLICE_NS NS_PER_MS

struct loop {
    struct kernel *kernel;
    loop_notice_handler *handler;
    void *context;
    uv_poll_t notices;
    /* Runs the jobs after each poll for input. */
    uv_check_t runner;
    /* Keeps that poll from blocking while jobs wait. */
    uv_idle_t spinner;
    unsigned open_handles;
    TAILQ_HEAD(, job) jobs;
    /* The root of a pairing heap. A first child's `previous` is its parent. */
    struct timer *timers;
    struct job timer_job;
    uint64_t alarm;
};

static struct timer *heap_meld(struct timer *first, struct timer *second)
{
    if (!first || !second)
        return first ? first : second;

    struct timer *parent = second->deadline < first->deadline ? second : first;
    struct timer *child = parent == first ? second : first;

    child->previous = parent;
    child->next = parent->child;
    if (child->next)
        child->next->previous = child;
    parent->child = child;
    return parent;
}

static struct timer *heap_take_sibling(struct timer **list)
{
    struct timer *first = *list;

    if (first) {
        *list = first->next;
        first->next = first->previous = NULL;
    }
    return first;
}

static struct timer *heap_meld_siblings(struct timer *list)
{
    struct timer *pairs = NULL;
    struct timer *root = NULL;

    while (list) {
        struct timer *first = heap_take_sibling(&list);
        struct timer *pair = heap_meld(first, heap_take_sibling(&list));

        pair->next = pairs;
        pairs = pair;
    }
    while (pairs)
        root = heap_meld(root, heap_take_sibling(&pairs));
    return root;
}

static void heap_remove(struct loop *loop, struct timer *timer)
{
    if (timer == loop->timers) {
        loop->timers = NULL;
    } else {
        *(timer->previous->child == timer ? &timer->previous->child : &timer->previous->next) =
            timer->next;
        if (timer->next)
            timer->next->previous = timer->previous;
    }
    loop->timers = heap_meld(loop->timers, heap_meld_siblings(timer->child));
    *timer = (struct timer){.callback = timer->callback, .deadline = timer->deadline};
}

/* Fires one due timer a step, and sets the alarm once none is due. */
static void serve_timers(struct job *job)
{
    struct loop *loop = CONTAINER_OF(job, struct loop, timer_job);
    struct timer *first = loop->timers;
    uint64_t deadline = first ? first->deadline : KERNEL_NEVER;

    if (first && deadline <= loop_now(loop)) {
        heap_remove(loop, first);
        job_start(loop, job, serve_timers);
        first->callback(first);
    } else if (deadline != loop->alarm) {
        loop->alarm = deadline;
        kernel_set_alarm(loop->kernel, deadline);
    }
}

void timer_start(struct loop *loop, struct timer *timer, uint64_t deadline,
                 timer_callback *callback)
{
    if (timer->armed)
        heap_remove(loop, timer);
    *timer = (struct timer){.callback = callback, .deadline = deadline, .armed = true};
    loop->timers = heap_meld(loop->timers, timer);
    job_start(loop, &loop->timer_job, serve_timers);
}

void timer_stop(struct loop *loop, struct timer *timer)
{
    if (!timer->armed)
        return;
    heap_remove(loop, timer);
    job_start(loop, &loop->timer_job, serve_timers);
}

static void spin(uv_idle_t *spinner)
{
    (void)spinner;
}

void job_start(struct loop *loop, struct job *job, job_step *step)
{
    job->step = step;
    if (job->queued)
        return;
    job->queued = true;
    TAILQ_INSERT_TAIL(&loop->jobs, job, link);
    uv_idle_start(&loop->spinner, spin);
}

void job_stop(struct loop *loop, struct job *job)
{
    if (job->queued)
        TAILQ_REMOVE(&loop->jobs, job, link);
    job->queued = false;
}

static void run_jobs(uv_check_t *runner)
{
    struct loop *loop = runner->data;
    uint64_t end = loop_now(loop) + SLICE_NS;

    while (loop_is_busy(loop)) {
        struct job *job = TAILQ_FIRST(&loop->jobs);

        job_stop(loop, job);
        job->step(job);
        if (loop_is_busy(loop) && loop_now(loop) >= end)
            return;
    }
    uv_idle_stop(&loop->spinner);
}

static void take_notices(uv_poll_t *poll, int status, int events)
{
    struct loop *loop = poll->data;
    unsigned notices = kernel_take_notices(loop->kernel);

    (void)status;
    (void)events;
    if (notices & KERNEL_NOTICE_ALARM) {
        loop->alarm = KERNEL_NEVER;
        job_start(loop, &loop->timer_job, serve_timers);
    }
    notices &= ~(unsigned)KERNEL_NOTICE_ALARM;
    if (notices)
        loop->handler(loop->context, notices);
}

struct loop *loop_new(uv_loop_t *uv, struct kernel *kernel, loop_notice_handler *handler,
                      void *context, struct error *error)
{
    struct loop *loop = malloc(sizeof(*loop));
    int status = UV_ENOMEM;

    if (loop) {
        *loop = (struct loop){
            .kernel = kernel, .handler = handler, .context = context, .alarm = KERNEL_NEVER};
        status = uv_poll_init(uv, &loop->notices, kernel_notice_descriptor(kernel));
    }
    if (status < 0) {
        error_set(error, ERROR_FAULT, "cannot start the event loop: %s", uv_strerror(status));
        free(loop);
        return NULL;
    }
    TAILQ_INIT(&loop->jobs);
    uv_check_init(uv, &loop->runner);
    uv_idle_init(uv, &loop->spinner);
    loop->notices.data = loop->runner.data = loop->spinner.data = loop;
    loop->open_handles = 3;
    uv_poll_start(&loop->notices, UV_READABLE, take_notices);
    uv_check_start(&loop->runner, run_jobs);
    return loop;
}

static void forget_handle(uv_handle_t *handle)
{
    struct loop *loop = handle->data;

    if (--loop->open_handles == 0)
        free(loop);
}

void loop_free(struct loop *loop)
{
    if (!loop)
        return;
    kernel_set_alarm(loop->kernel, KERNEL_NEVER);
    uv_close((uv_handle_t *)&loop->notices, forget_handle);
    uv_close((uv_handle_t *)&loop->runner, forget_handle);
    uv_close((uv_handle_t *)&loop->spinner, forget_handle);
}

uint64_t loop_now(struct loop *loop)
{
    return kernel_now(loop->kernel);
}

bool loop_is_busy(const struct loop *loop)
{
    return !TAILQ_EMPTY(&loop->jobs);
}
