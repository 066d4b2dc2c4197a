/* What all sessions share, and the news that concerns them all. */
#include "daemon/session/state.h"

struct sessions *sessions_new(struct loop *loop, struct kernel *kernel, struct machine *machine,
                              struct scheduler *scheduler, struct error *error)
{
    struct sessions *sessions = malloc(sizeof(*sessions));

    if (!sessions) {
        (void)FAIL_MEMORY(error);
        return NULL;
    }
    *sessions = (struct sessions){
        .loop = loop,
        .kernel = kernel,
        .machine = machine,
        .scheduler = scheduler,
        .next_id = CPUSET_SIZE,
        .salt = kernel_random_seed(kernel),
    };
    return sessions;
}

void sessions_free(struct sessions *sessions)
{
    if (!sessions)
        return;
    scheduler_cancel(sessions->scheduler, &sessions->freed);
    timer_stop(sessions->loop, &sessions->hotplug_retry);
    sheet_free(&sessions->now);
    summary_free(sessions->summary);
    free(sessions);
}

static void follow_hotplug(struct timer *timer)
{
    struct sessions *sessions = CONTAINER_OF(timer, struct sessions, hotplug_retry);
    struct session *session;
    struct error error;
    bool updated = machine_update(sessions->machine, &error);

    if (updated)
        timer_stop(sessions->loop, timer);
    else
        timer_start(sessions->loop, timer, loop_now(sessions->loop) + NS_PER_S, follow_hotplug);
    scheduler_follow_hotplug(sessions->scheduler, updated);
    LIST_FOREACH (session, &sessions->all, link) {
        session->cpus_stale = true;
        upkeep_start(session);
    }
}

static void rescan(struct sessions *sessions, bool only_skipping)
{
    struct session *session;

    LIST_FOREACH (session, &sessions->all, link) {
        if (session->following.scan && (!only_skipping || session->following.skipped.count)) {
            session->following.stale = true;
            upkeep_start(session);
        }
    }
}

void sessions_notice(struct sessions *sessions, unsigned notices)
{
    if (notices & KERNEL_NOTICE_CPUS)
        follow_hotplug(&sessions->hotplug_retry);
    if (notices & KERNEL_NOTICE_CGROUPS)
        rescan(sessions, false);
}

size_t sessions_skipped_cgroups(const struct sessions *sessions)
{
    const struct session *session;
    size_t count = 0;

    LIST_FOREACH (session, &sessions->all, link)
        count += session->following.skipped.count;
    return count;
}

static void retry_skipped(struct scheduler_waiter *waiter)
{
    rescan(CONTAINER_OF(waiter, struct sessions, freed), true);
}

void sessions_reconsider(struct sessions *sessions)
{
    scheduler_await(sessions->scheduler, &sessions->freed, retry_skipped);
}
