/*
 * Each session has one job that brings its counter sets in line with its CPUs and cgroups. Its
 * first run is the opening, where a failure is the client's answer; later runs follow the machine.
 */
#include "base/array.h"
#include "daemon/session/state.h"

#define RETRY_NS NS_PER_S

static void run(struct job *job);

void upkeep_start(struct session *session)
{
    if (session->phase != SESSION_FAILED && !session->waiter.waiting)
        job_start(session->sessions->loop, &session->job, run);
}

static void retry(struct timer *timer)
{
    struct session *session = CONTAINER_OF(timer, struct session, retry);

    session->cpus_stale = session->following.stale = true;
    upkeep_start(session);
}

void upkeep_retry(struct session *session)
{
    struct loop *loop = session->sessions->loop;

    if (!session->retry.armed)
        timer_start(loop, &session->retry, loop_now(loop) + RETRY_NS, retry);
}

bool session_wants_cpu(const struct session *session, int cpu)
{
    return session->target.cpus ? cpuset_has(session->target.cpus, cpu)
                                : !cpuset_has(machine_isolated(session->sessions->machine), cpu);
}

static bool add_cpus(struct session *session, struct error *error)
{
    session->cpus_stale = false;
    CPUSET_FOREACH (cpu, machine_online(session->sessions->machine)) {
        if (!session->target.cpus && !session_wants_cpu(session, cpu)) {
            cpuset_add(&session->isolated, cpu);
            session->avoids_isolated = true;
        }
        if (!session_wants_cpu(session, cpu) || cpuset_has(&session->members, cpu))
            continue;

        struct row *row = row_find(session, (uint64_t)cpu);

        if (!ARRAY_RESERVE(session->cpus, session->cpu_count) ||
            (!row && !(row = row_add(session, ROW_CPU, (uint64_t)cpu, NULL))))
            return FAIL_MEMORY(error);
        /* It has been running since a moment before the news came. */
        if (session->phase == SESSION_COUNTING)
            row_add_gap(session, row);
        session->cpus[session->cpu_count++] = row;
        cpuset_add(&session->members, cpu);
        session->layout++;
    }
    return true;
}

/* `company` is where the CPUs go that the target's uncore events depend on. */
static struct counter_target counter_target_of(const struct session *session,
                                               const struct row *cgroup, size_t index,
                                               struct cpuset *company)
{
    struct counter_target target = {
        .cpu = (int)session->cpus[index]->id,
        .cgroup_ref = cgroup ? cgroup->cgroup_ref : NULL,
        .company = &session->members,
        .late = index >= session->first_cpus,
    };

    if (session->cpu_count > session->first_cpus) {
        *company = (struct cpuset){0};
        for (size_t i = 0; i < (target.late ? index : session->first_cpus); i++)
            cpuset_add(company, (int)session->cpus[i]->id);
        target.company = company;
    }
    return target;
}

static enum progress add_up_cost(struct session *session, struct error *error)
{
    struct scheduler *scheduler = session->sessions->scheduler;
    struct cpuset company;

    if (!session->position && !add_cpus(session, error))
        return PROGRESS_FAILED;
    session->first_cpus = session->cpu_count;
    if (session->position < session->cpu_count) {
        struct counter_target target =
            counter_target_of(session, NULL, session->position++, &company);

        session->crew_cost +=
            counter_set_cost(scheduler, &session->columns.event_list, &target, false);
        session->crew_cost_alone +=
            counter_set_cost(scheduler, &session->columns.event_list, &target, true);
        return PROGRESS_MORE;
    }
    session->phase = SESSION_OPENING;
    return session->following.scan ||
                   budget_take(session, session->crew_cost, 0, session->crew_cost_alone, error)
               ? PROGRESS_MORE
               : PROGRESS_FAILED;
}

static enum progress stumble(struct session *session, struct row *cgroup, const struct error *error)
{
    bool vanished = cgroup && error->kind == ERROR_NO_SUCH_TARGET && session->following.stale;
    bool cannot_pin =
        session_is_pinned(session) && (error->kind == ERROR_LIMIT || error->kind == ERROR_BUSY);
    bool can_wait = session->standing && cgroup && !cannot_pin;

    if (session->phase == SESSION_OPENING && !vanished && !can_wait)
        return PROGRESS_FAILED;
    /* Once it counts, a counter set that has trouble on a new CPU stays, and reports gaps. */
    if (cgroup && !cgroup->staffed)
        follow_give_up(session, cgroup, error);
    return PROGRESS_MORE;
}

static enum progress start_counter_set(struct session *session, struct error *error)
{
    struct sessions *sessions = session->sessions;
    struct crew *crew = session->starting;
    enum progress progress = counter_set_start(crew->sets[crew->count - 1], error);
    size_t handles = kernel_handle_count(sessions->kernel);

    if (progress == PROGRESS_MORE)
        return progress;
    session->starting = NULL;
    session->layout++;
    /* Other sessions that were opening at the same time may have used up the budget. */
    if (progress == PROGRESS_DONE && session->phase == SESSION_OPENING &&
        handles > session->handles_before &&
        handles > scheduler_descriptor_budget(sessions->scheduler) &&
        !budget_take(session, handles - session->handles_before, 0, session->charge, error))
        progress = PROGRESS_FAILED;
    if (progress == PROGRESS_FAILED)
        return stumble(session, session->starting_row, error);
    if (session->starting_row && crew->count == session->cpu_count)
        session->starting_row->counted = session->starting_row->staffed = true;
    return PROGRESS_MORE;
}

static enum progress open_counter_set(struct session *session, struct crew *crew,
                                      struct row *cgroup, struct error *error)
{
    struct cpuset company;
    struct counter_target target = counter_target_of(session, cgroup, crew->count, &company);
    struct counter_set *set = NULL;

    if (ARRAY_RESERVE(crew->sets, crew->count))
        set = counter_set_open(session->sessions->scheduler, &session->columns.event_list, &target,
                               error);
    else
        (void)FAIL_MEMORY(error);
    if (!set && (!cgroup || cgroup->staffed) && session->phase == SESSION_COUNTING) {
        upkeep_retry(session);
        return PROGRESS_DONE;
    }
    if (!set)
        return stumble(session, cgroup, error);
    crew->sets[crew->count++] = set;
    session->starting = crew;
    session->starting_row = cgroup;
    session->handles_before = kernel_handle_count(session->sessions->kernel);
    return PROGRESS_MORE;
}

static enum progress staff(struct session *session, struct error *error)
{
    if (session->starting)
        return start_counter_set(session, error);
    if (session->cpus_stale && !add_cpus(session, error))
        upkeep_retry(session);
    if (!session->target.cgroup_count && session->crew.count < session->cpu_count)
        return open_counter_set(session, &session->crew, NULL, error);
    for (size_t i = session->row_count; i--;) {
        struct row *row = session->rows[i];

        if (row->cgroup_ref && !row->leaving && row->crew.count < session->cpu_count)
            return open_counter_set(session, &row->crew, row, error);
    }
    return follow_step(session, error);
}

static enum progress align(struct session *session)
{
    struct error ignored;

    for (; session->cpu_count; session->position++) {
        size_t number = session->position / session->cpu_count;
        size_t index = session->position % session->cpu_count;
        const struct crew *crew = number <= session->row_count ? rows_crew(session, number) : NULL;

        if (number > session->row_count)
            break;
        if (crew && index < crew->count) {
            session->position += counter_set_start(crew->sets[index], &ignored) != PROGRESS_MORE;
            return PROGRESS_MORE;
        }
        if (!crew)
            session->position += session->cpu_count - 1 - index;
    }
    return PROGRESS_DONE;
}

static void settled(struct scheduler_waiter *waiter)
{
    upkeep_start(CONTAINER_OF(waiter, struct session, waiter));
}

static enum progress survey_process(struct session *session, struct error *error)
{
    size_t descriptors = 0;

    session->phase = SESSION_OPENING;
    return process_survey(session->process, &descriptors, error) &&
                   budget_take(session, descriptors, 0, descriptors, error)
               ? PROGRESS_MORE
               : PROGRESS_FAILED;
}

/* Checks the process and its cost, has the CPU contexts make room, and only then attaches. */
static enum progress attach_process(struct session *session, struct error *error)
{
    if (session->phase == SESSION_COSTING)
        return survey_process(session, error);
    if (!session->position++) {
        if (!process_make_room(session->process, error))
            return PROGRESS_FAILED;
        scheduler_await(session->sessions->scheduler, &session->waiter, settled);
        return PROGRESS_MORE;
    }
    switch (process_attach(session->process, error)) {
    case PROCESS_MORE:
        return PROGRESS_MORE;
    case PROCESS_SURVEY_AGAIN:
        return survey_process(session, error);
    case PROCESS_DONE:
        return PROGRESS_DONE;
    default:
        return PROGRESS_FAILED;
    }
}

static enum progress open_on(struct session *session, struct error *error)
{
    if (session->process)
        return attach_process(session, error);
    if (session->phase == SESSION_COSTING)
        return add_up_cost(session, error);
    if (session->phase == SESSION_ALIGNING)
        return align(session);

    enum progress progress = staff(session, error);

    if (progress != PROGRESS_DONE)
        return progress;
    session->phase = SESSION_ALIGNING;
    session->position = 0;
    return PROGRESS_MORE;
}

static void fail(struct session *session)
{
    session->phase = SESSION_FAILED;
    timer_stop(session->sessions->loop, &session->retry);
    rows_clear(session);
    follow_free(&session->following);
    budget_leave(session);
}

static void report_failure(struct scheduler_waiter *waiter)
{
    struct session *session = CONTAINER_OF(waiter, struct session, waiter);

    session->opened(session->context, session, &session->failure);
}

static void run(struct job *job)
{
    struct session *session = CONTAINER_OF(job, struct session, job);
    struct sessions *sessions = session->sessions;

    if (session->phase == SESSION_COUNTING) {
        if (!session->process && staff(session, &session->failure) == PROGRESS_MORE)
            upkeep_start(session);
        return;
    }

    enum progress progress = open_on(session, &session->failure);

    if (progress == PROGRESS_FAILED) {
        fail(session);
        /* The client hears of it once nothing is left behind. */
        scheduler_await(sessions->scheduler, &session->waiter, report_failure);
        return;
    }
    upkeep_start(session);
    if (progress == PROGRESS_DONE) {
        session->phase = SESSION_COUNTING;
        session->opened_at = loop_now(sessions->loop);
        session->started_ns = kernel_wall_clock(sessions->kernel);
        session->opened(session->context, session, NULL);
    }
}
