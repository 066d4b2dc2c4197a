/*
 * There is no sweep as such. Every PMU context knows when it was last read, and each waiting reader
 * reads those of its PMU contexts that are too old for it, so readers who wait together share the
 * work.
 */
#include "daemon/session/state.h"

#define SLOW_READ_NS (100 * NS_PER_US)

/* Returns false once nothing is left to read. */
static bool read_one(struct session_refresh *refresh)
{
    const struct session *session = refresh->session;

    if (session->process)
        return process_refresh(session->process, refresh->not_before);
    if (refresh->layout != session->layout) {
        refresh->layout = session->layout;
        refresh->position = 0;
    }
    if (!session->cpu_count)
        return false;

    size_t index = refresh->position % session->cpu_count;

    for (size_t number = refresh->position / session->cpu_count; number <= session->row_count;
         number++, index = 0) {
        const struct crew *crew = rows_crew(session, number);

        for (; crew && index < crew->count; index++) {
            if (counter_set_refresh(crew->sets[index], refresh->not_before)) {
                refresh->position = number * session->cpu_count + index;
                return true;
            }
        }
    }
    return false;
}

static void step(struct job *job)
{
    struct session_refresh *refresh = CONTAINER_OF(job, struct session_refresh, job);
    struct loop *loop = refresh->session->sessions->loop;

    if (read_one(refresh)) {
        job_start(loop, job, step);
        return;
    }
    refresh->session->refreshed_at = loop_now(loop);
    refresh->done(refresh);
}

void session_refresh(struct session *session, struct session_refresh *refresh, uint64_t not_before,
                     void (*done)(struct session_refresh *refresh))
{
    session_refresh_cancel(refresh);
    *refresh = (struct session_refresh){
        .session = session, .not_before = not_before, .layout = session->layout, .done = done};
    job_start(session->sessions->loop, &refresh->job, step);
}

void session_refresh_cancel(struct session_refresh *refresh)
{
    if (refresh->job.queued)
        job_stop(refresh->session->sessions->loop, &refresh->job);
}

void session_refresh_at_once(struct session *session, uint64_t not_before)
{
    struct session_refresh refresh = {
        .session = session, .not_before = not_before, .layout = session->layout};

    while (read_one(&refresh))
        continue;
}

bool session_is_of_one_moment(const struct session *session, uint64_t not_before)
{
    struct read_times times = {.oldest = UINT64_MAX};
    uint64_t sweep_ns = NS_PER_MS;

    for (size_t number = 0; number <= session->row_count; number++) {
        const struct crew *crew = rows_crew(session, number);

        for (size_t i = 0; crew && i < crew->count; i++) {
            counter_set_note_read_times(crew->sets[i], &times);
            sweep_ns += SLOW_READ_NS;
        }
    }
    return times.oldest >= not_before &&
           (times.newest <= session->refreshed_at || times.newest - times.oldest <= sweep_ns);
}
