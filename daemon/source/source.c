#include "daemon/source/source.h"

#include <assert.h>

#define RETRY_NS NS_PER_S

static void step(struct job *job);

static void wake(struct source *source)
{
    if (source->state == SOURCE_NEW || source->state == SOURCE_FAILED)
        return;
    if (source->waiter.waiting || source->awaits_notice)
        return;
    job_start(source->context->sources->loop, &source->job, step);
}

static void step(struct job *job)
{
    struct source *source = CONTAINER_OF(job, struct source, job);
    struct error error;

    if (source->state == SOURCE_COUNTING) {
        if (source->ops->reconcile && source->ops->reconcile(source))
            wake(source);
        return;
    }
    switch (source->ops->start(source, &error)) {
    case PROGRESS_MORE:
        wake(source);
        break;
    case PROGRESS_DONE:
        source->state = SOURCE_COUNTING;
        wake(source);
        source->started(source, NULL);
        break;
    case PROGRESS_FAILED:
        source->state = SOURCE_FAILED;
        source->started(source, &error);
        break;
    }
}

void *source_new(struct source_context *context, const struct source_ops *ops, size_t size,
                 struct error *error)
{
    struct source *source = calloc(1, size);

    if (!source)
        return error_no_memory(error);
    *source = (struct source){.ops = ops, .context = context};
    LIST_INSERT_HEAD(&context->sources->all, source, link);
    return source;
}

void source_start(struct source *source, source_started *started)
{
    assert(source->state == SOURCE_NEW);
    source->state = SOURCE_STARTING;
    source->started = started;
    wake(source);
}

void source_free(struct source *source)
{
    struct sources *sources = source->context->sources;

    job_stop(sources->loop, &source->job);
    timer_stop(sources->loop, &source->retry);
    scheduler_cancel(sources->scheduler, &source->waiter);
    LIST_REMOVE(source, link);
    if (source->ops->free)
        source->ops->free(source);
    free(source);
}

static void on_settled(struct scheduler_waiter *waiter)
{
    wake(CONTAINER_OF(waiter, struct source, waiter));
}

void source_await_counters(struct source *source)
{
    scheduler_await(source->context->sources->scheduler, &source->waiter, on_settled);
}

static void notify(struct source *source, unsigned notices)
{
    if (notices & (SOURCE_NOTICE_CPUS | SOURCE_NOTICE_RETRY))
        source->context->cpus.stale = true;
    source->notices |= notices;
    source->awaits_notice = false;
    wake(source);
}

static void on_retry(struct timer *timer)
{
    notify(CONTAINER_OF(timer, struct source, retry), SOURCE_NOTICE_RETRY);
}

void source_retry_later(struct source *source)
{
    struct loop *loop = source->context->sources->loop;

    if (!source->retry.armed)
        timer_start(loop, &source->retry, loop_now(loop) + RETRY_NS, on_retry);
}

void sources_notice(struct sources *sources, unsigned notices)
{
    struct source *source;

    LIST_FOREACH (source, &sources->all, link)
        notify(source, notices);
}

static void on_descriptors_freed(struct scheduler_waiter *waiter)
{
    sources_notice(CONTAINER_OF(waiter, struct sources, descriptors_freed),
                   SOURCE_NOTICE_DESCRIPTORS);
}

void sources_expect_descriptors(struct sources *sources)
{
    scheduler_await(sources->scheduler, &sources->descriptors_freed, on_descriptors_freed);
}

void source_context_note_gaps(struct source_context *context)
{
    if (context->skipped_count)
        cpu_list_add_gap(&context->cpus, GAP_CGROUP_SKIPPED);
    if (context->tree_failure == SCAN_UNWATCHED)
        cpu_list_add_gap(&context->cpus, GAP_CGROUPS_UNWATCHED);
    if (context->tree_failure == SCAN_UNREADABLE)
        cpu_list_add_gap(&context->cpus, GAP_CGROUPS_UNREADABLE);
}
