/*
 * A session starts its sources one after another. If one fails, all are freed and the client is
 * told once their counters are closed. Otherwise the session counts until it is closed.
 *
 * Every PMU context knows when it was last read, and a refresh reads only those that are too old
 * for it, so readers who wait together share the work.
 */
#include "daemon/session/session.h"

#include <assert.h>

#include "base/random.h"
#include "daemon/session/admission.h"
#include "daemon/session/checkpoint.h"
#include "daemon/session/summary.h"
#include "daemon/source/process/process.h"

#define SLOW_READ_NS (100 * NS_PER_US)
/* A session with more would leave others no room in a CPU's plan, beside each group's cycles. */
#define ATTRIBUTED_EVENTS_MAX (KERNEL_ATTRIBUTED_MAX * 3 / 4)

struct sessions {
    struct sources sources;
    LIST_HEAD(, session) all;
    /* For rows and columns. It starts above every CPU. */
    uint64_t next_id;
    uint64_t salt;
    enum attribution_mode attribution;
    struct timer hotplug_retry;
    /* The latest reading, and its memory. */
    struct reading reading;
    struct snapshot now;
    struct summary summary;
};

struct session {
    struct sessions *sessions;
    char *id;
    /* What it points to is the session's. */
    struct session_target target;
    struct cpuset cpus;
    struct table table;
    bool attributed;
    struct fd_quota *quota;
    /* Since the epoch, and then loop_now() times. */
    uint64_t started_ns, asked_at, opened_at, refreshed_at;
    session_opened *opened;
    void *context;
    struct error failure;
    struct scheduler_waiter waiter;
    LIST_ENTRY(session) link;
};

struct session_cursor {
    struct snapshot snapshot;
};

struct sessions *sessions_new(struct loop *loop, struct kernel *kernel, struct machine *machine,
                              struct scheduler *scheduler, struct error *error)
{
    struct sessions *sessions = malloc(sizeof(*sessions));

    if (!sessions)
        return error_no_memory(error);
    *sessions = (struct sessions){
        .sources = {.loop = loop,
                    .kernel = kernel,
                    .machine = machine,
                    .scheduler = scheduler,
                    .tree.kernel = kernel},
        .next_id = CPUSET_SIZE,
        .salt = kernel_random_seed(kernel),
    };
    return sessions;
}

void sessions_free(struct sessions *sessions)
{
    if (!sessions)
        return;
    assert(LIST_EMPTY(&sessions->all));
    scheduler_cancel(sessions->sources.scheduler, &sessions->sources.descriptors_freed);
    timer_stop(sessions->sources.loop, &sessions->hotplug_retry);
    snapshot_free(&sessions->now);
    summary_free(&sessions->summary);
    free(sessions);
}

static void follow_hotplug(struct timer *timer)
{
    struct sources *sources = &CONTAINER_OF(timer, struct sessions, hotplug_retry)->sources;
    struct error error;
    bool updated = machine_update(sources->machine, &error);

    if (updated)
        timer_stop(sources->loop, timer);
    else
        timer_start(sources->loop, timer, loop_now(sources->loop) + NS_PER_S, follow_hotplug);
    scheduler_follow_hotplug(sources->scheduler, updated);
    sources_notice(sources, SOURCE_NOTICE_CPUS);
}

void sessions_notice(struct sessions *sessions, unsigned notices)
{
    if (notices & KERNEL_NOTICE_CPUS)
        follow_hotplug(&sessions->hotplug_retry);
    if (notices & KERNEL_NOTICE_CGROUPS) {
        cgroup_tree_dispatch(&sessions->sources.tree);
        sources_notice(&sessions->sources, SOURCE_NOTICE_CGROUPS);
    }
    if (notices & KERNEL_NOTICE_ATTRIBUTION)
        sources_notice(&sessions->sources, SOURCE_NOTICE_ATTRIBUTION);
}

void sessions_set_attribution(struct sessions *sessions, enum attribution_mode mode)
{
    sessions->attribution = mode;
}

static const char *native_reason(const struct sessions *sessions)
{
    if (sessions->attribution == ATTRIBUTION_NATIVE)
        return "the configuration says attribution = native";
    return kernel_attribution_obstacle(sessions->sources.kernel);
}

struct sessions_status sessions_status(const struct sessions *sessions)
{
    struct sessions_status status = {.native_reason = native_reason(sessions)};
    const struct session *session;

    LIST_FOREACH (session, &sessions->all, link) {
        const struct source_context *context = &session->table.context;

        status.skipped_cgroups += context->skipped_count;
        status.unwatched += context->tree_failure == SCAN_UNWATCHED;
        status.unreadable += context->tree_failure == SCAN_UNREADABLE;
    }
    return status;
}

static bool copy_target(struct session *session, const struct session_target *target)
{
    char **cgroups = calloc(target->cgroup_count + 1, sizeof(*cgroups));
    pid_t *ids = calloc(target->tasks.count + 1, sizeof(*ids));

    if (!cgroups || !ids) {
        free(cgroups);
        free(ids);
        return false;
    }
    session->target = *target;
    session->target.tasks.ids = ids;
    for (size_t i = 0; i < target->tasks.count; i++)
        ids[i] = target->tasks.ids[i];
    session->target.cgroups = (const char *const *)cgroups;
    if (target->cpus) {
        session->cpus = *target->cpus;
        session->target.cpus = &session->cpus;
    }
    for (size_t i = 0; i < target->cgroup_count; i++)
        if (!(cgroups[i] = strdup(target->cgroups[i])))
            return false;
    return true;
}

static uint64_t signature_of(struct session *session)
{
    const struct session_target *target = &session->target;
    /* Seeded, so that no client can make two different sessions pass for one. */
    uint64_t hash = columns_signature(&session->table.columns) ^ session->sessions->salt;

    if (target->tasks.count)
        return random_mix(session->sessions->next_id++ ^ session->sessions->salt);
    for (size_t i = 0; target->cpus && i < ARRAY_LENGTH(target->cpus->words); i++)
        hash = random_mix(hash) ^ target->cpus->words[i];
    /* Attributed cgroups share the descriptors of their CPUs. */
    for (size_t i = 0; !session->attributed && i < target->cgroup_count; i++)
        for (size_t j = 0; j == 0 || target->cgroups[i][j - 1]; j++)
            hash = random_mix(hash) ^ (unsigned char)target->cgroups[i][j];
    return hash;
}

static bool add_source(struct table *table, struct source *source)
{
    if (source)
        TAILQ_INSERT_TAIL(&table->sources, source, next);
    return source;
}

static bool add_cgroup_sources(struct session *session, struct error *error)
{
    struct table *table = &session->table;
    struct source_context *context = &table->context;
    struct source *source;

    if (session->attributed)
        source = attributed_source_new(context, &table->cgroups, error);
    else
        source = cgroup_source_new(context, &table->cgroups, error);
    if (!add_source(table, source))
        return false;
    if (session->target.cpus || !cpuset_count(machine_isolated(context->sources->machine)))
        return true;
    return add_source(table, isolated_source_new(context, error));
}

/* They come after the source that keeps the CPUs' rows. */
static bool add_file_sources(struct table *table, struct error *error)
{
    const struct selection *selection = table->selection;
    bool has_level = false;
    bool has_busy_time = false;

    for (size_t i = 0; i < selection->event_count; i++) {
        if (selection->events[i].reason)
            continue;
        if (selected_event_is_level(&selection->events[i]))
            has_level = true;
        if (selection->events[i].file == FILE_EVENT_BUSY_TIME)
            has_busy_time = true;
    }
    if (has_busy_time && !add_source(table, busy_time_source_new(&table->context, selection,
                                                                 table->columns.events, error)))
        return false;
    return !has_level || add_source(table, level_source_new(&table->context, selection,
                                                            table->columns.events, error));
}

/* The one place that knows the kinds of source. */
static bool add_sources(struct session *session, struct error *error)
{
    const struct session_target *target = &session->target;
    struct table *table = &session->table;
    struct source_context *context = &table->context;
    struct process_target process = {
        .tasks = target->tasks, .owner = context->uid, .any_owner = context->administrator};

    if (session->quota && !fd_charge_join(&context->charge, session->quota, signature_of(session)))
        return FAIL_MEMORY(error);
    if (target->tasks.count)
        return add_source(table, pid_source_new(context, &process, error));
    if (target->cgroup_count && context->events->count)
        return add_cgroup_sources(session, error);
    if (target->processes)
        return add_source(table, attributed_source_new(context, &table->cgroups, error)) &&
               add_file_sources(table, error);
    return add_source(table, cpu_source_new(context, error)) && add_file_sources(table, error);
}

static bool choose_attribution(struct session *session, struct error *error)
{
    const struct session_target *target = &session->target;

    if (!target->cgroup_count && !target->processes)
        return true;

    const char *reason = native_reason(session->sessions);

    if (reason && target->processes)
        return FAIL(error, ERROR_UNSUPPORTED,
                    "counting by process needs attribution, which is not in use: %s", reason);
    session->attributed = target->processes || (!reason && session->table.selection->event_count <=
                                                               ATTRIBUTED_EVENTS_MAX);
    return true;
}

static bool prepare(struct session *session, const struct session_request *request,
                    struct error *error)
{
    struct sessions *sessions = session->sessions;
    struct sources *sources = &sessions->sources;
    struct table *table = &session->table;

    session->id = strdup(request->id);
    if (!session->id || !copy_target(session, &request->target) ||
        !columns_init(&table->columns, table->selection,
                      request->continues ? METRIC_INPUTS_OWN : METRIC_INPUTS_SHARED,
                      &sessions->next_id))
        return FAIL_MEMORY(error);
    table->columns.event_list.pinned = request->pinned;
    table->cgroups = (struct scan_request){.patterns = session->target.cgroups,
                                           .pattern_count = session->target.cgroup_count,
                                           .owner = request->client.uid,
                                           .any_owner = request->client.administrator};
    table->context = (struct source_context){
        .sources = sources,
        .events = &table->columns.event_list,
        .uid = request->client.uid,
        .administrator = request->client.administrator,
        .standing = request->standing,
        .processes = request->target.processes,
        .cpus = {.machine = sources->machine,
                 .table = &table->context.rows,
                 .wanted = session->target.cpus,
                 .stale = true},
        .charge = {.kernel = sources->kernel, .scheduler = sources->scheduler},
    };
    TAILQ_INIT(&table->context.skipped);
    rows_init(&table->context.rows, table->columns.event_list.column_count, &sessions->next_id);
    return choose_attribution(session, error) && add_sources(session, error);
}

static void report_failure(struct scheduler_waiter *waiter)
{
    struct session *session = CONTAINER_OF(waiter, struct session, waiter);

    session->opened(session->context, session, &session->failure);
}

/* Frees the sources. Returns true if attribution could not be loaded, and native ones replace them.
 */
static bool fall_back(struct session *session)
{
    bool can = session->attributed && !session->target.processes &&
               !session->table.context.cpus.count &&
               kernel_attribution_obstacle(session->sessions->sources.kernel);

    table_free_sources(&session->table);
    session->attributed = false;
    return can && add_sources(session, &session->failure);
}

static void on_started(struct source *source, const struct error *error)
{
    struct session *session = CONTAINER_OF(source->context, struct session, table.context);
    struct sources *sources = &session->sessions->sources;

    if (error) {
        session->failure = *error;
        if (fall_back(session))
            source_start(TAILQ_FIRST(&session->table.sources), on_started);
        else
            scheduler_await(sources->scheduler, &session->waiter, report_failure);
    } else if (TAILQ_NEXT(source, next)) {
        source_start(TAILQ_NEXT(source, next), on_started);
    } else {
        session->table.context.cpus.counting = true;
        session->opened_at = loop_now(sources->loop);
        session->started_ns = kernel_wall_clock(sources->kernel);
        session->opened(session->context, session, NULL);
    }
}

struct session *session_open(struct sessions *sessions, const struct session_request *request,
                             session_opened *opened, void *context, struct error *error)
{
    struct session *session = malloc(sizeof(*session));

    if (!session) {
        (void)FAIL_MEMORY(error);
        selection_free(request->selection);
        return NULL;
    }
    *session = (struct session){
        .sessions = sessions,
        .table.selection = request->selection,
        .asked_at = loop_now(sessions->sources.loop),
        .quota = request->client.fd_quota,
        .opened = opened,
        .context = context,
    };
    TAILQ_INIT(&session->table.sources);
    LIST_INSERT_HEAD(&sessions->all, session, link);
    if (!admit_request(&sessions->sources, request, error) || !prepare(session, request, error)) {
        session_close(session);
        return NULL;
    }
    source_start(TAILQ_FIRST(&session->table.sources), on_started);
    return session;
}

bool session_continue(struct session *session, struct session *older, struct error *error)
{
    /* Opening the new session has read the counters that the two share. This reads the others. */
    uint64_t not_before = session->asked_at;

    /* Native and attributed counts share none, so both are read now, to meet at one moment. */
    if (session->attributed != older->attributed) {
        not_before = loop_now(session->sessions->sources.loop);
        while (table_refresh(&session->table, not_before))
            continue;
    }
    while (table_refresh(&older->table, not_before))
        continue;
    if (!checkpoint_restore(&session->table, &older->table))
        return FAIL_MEMORY(error);
    session->started_ns = older->started_ns;
    session->opened_at = older->opened_at;
    return true;
}

void session_close(struct session *session)
{
    if (!session)
        return;

    struct sources *sources = &session->sessions->sources;
    struct table *table = &session->table;

    scheduler_cancel(sources->scheduler, &session->waiter);
    table_free_sources(table);
    sources_expect_descriptors(sources);
    LIST_REMOVE(session, link);
    /* Readings of many processes leave far more scratch memory than any others need. */
    if (session->target.processes) {
        snapshot_free(&session->sessions->now);
        summary_free(&session->sessions->summary);
    }
    free(table->context.cpus.rows);
    rows_free(&table->context.rows);
    columns_free(&table->columns);
    selection_free(table->selection);
    for (size_t i = 0; i < session->target.cgroup_count; i++)
        free((char *)session->target.cgroups[i]);
    free((void *)session->target.cgroups);
    free((void *)session->target.tasks.ids);
    free(session->id);
    free(session);
}

const char *session_id(const struct session *session)
{
    return session->id;
}

const struct selection *session_selection(const struct session *session)
{
    return session->table.selection;
}

const struct session_target *session_target(const struct session *session)
{
    return &session->target;
}

bool session_is_pinned(const struct session *session)
{
    return session->table.columns.event_list.pinned;
}

const struct cpuset *session_isolated(const struct session *session)
{
    const struct cpu_list *cpus = &session->table.context.cpus;

    return cpus->avoids_isolated ? &cpus->isolated : NULL;
}

static void refresh_step(struct job *job)
{
    struct session_refresh *refresh = CONTAINER_OF(job, struct session_refresh, job);
    struct loop *loop = refresh->session->sessions->sources.loop;

    if (table_refresh(&refresh->session->table, refresh->not_before)) {
        job_start(loop, job, refresh_step);
        return;
    }
    refresh->session->refreshed_at = loop_now(loop);
    refresh->done(refresh);
}

void session_refresh(struct session *session, struct session_refresh *refresh, uint64_t not_before,
                     void (*done)(struct session_refresh *refresh))
{
    session_refresh_cancel(refresh);
    *refresh = (struct session_refresh){.session = session, .not_before = not_before, .done = done};
    job_start(session->sessions->sources.loop, &refresh->job, refresh_step);
}

void session_refresh_cancel(struct session_refresh *refresh)
{
    if (refresh->job.queued)
        job_stop(refresh->session->sessions->sources.loop, &refresh->job);
}

bool session_is_of_one_moment(const struct session *session, uint64_t not_before)
{
    struct read_times times;
    uint64_t sweep_ns = NS_PER_MS + SLOW_READ_NS * table_read_times(&session->table, &times);

    if (times.oldest < not_before)
        return false;
    return times.newest <= session->refreshed_at || times.newest - times.oldest <= sweep_ns;
}

struct session_cursor *session_cursor_new(void)
{
    return calloc(1, sizeof(struct session_cursor));
}

void session_cursor_free(struct session_cursor *cursor)
{
    if (cursor)
        snapshot_free(&cursor->snapshot);
    free(cursor);
}

size_t session_cursor_size(const struct session *session)
{
    return snapshot_size(session->table.context.rows.count, session->table.context.rows.columns);
}

bool session_cursor_move(struct session_cursor *cursor, const struct session *session,
                         struct error *error)
{
    assert(session->sessions->reading.session == session->id);
    if (!snapshot_copy(&cursor->snapshot, &session->sessions->now))
        return FAIL_MEMORY(error);
    return true;
}

bool session_check_by(const struct session *session, enum reading_by by, struct error *error)
{
    if (session->target.tasks.count && by != READING_BY_TOTAL)
        return FAIL(
            error, ERROR_INVALID,
            "a process is counted wherever it runs, so it has only a total; leave out `by`");
    if (!session->target.cgroup_count && by == READING_BY_CGROUP)
        return FAIL(error, ERROR_INVALID,
                    "this session counts no cgroups; open one with `cgroup` to read by cgroup");
    if (!session->target.processes && by == READING_BY_PROCESS)
        return FAIL(error, ERROR_INVALID,
                    "this session does not tell processes apart; open one with `processes` to read "
                    "by process");
    return true;
}

const struct reading *session_read(struct session *session, enum reading_by by,
                                   const struct session_cursor *since, struct error *error)
{
    static const struct snapshot opening;
    const struct snapshot *earlier = since ? &since->snapshot : &opening;
    struct sessions *sessions = session->sessions;
    struct sources *sources = &sessions->sources;
    struct source_context *context = &session->table.context;
    struct reading *reading = &sessions->reading;
    struct snapshot *now = &sessions->now;

    if (!session_check_by(session, by, error))
        return NULL;
    rows_expire(&context->rows, loop_now(sources->loop));
    *reading = (struct reading){
        .session = session->id,
        .started_ns = session->started_ns,
        .by = by,
        .isolated = session_isolated(session),
    };
    if (!table_snapshot(&session->table, now))
        return error_no_memory(error);

    uint64_t begin = earlier->time ? earlier->time : session->opened_at;

    if (now->time < begin)
        now->time = begin;
    reading->elapsed_ns = now->time - begin;
    if (!summary_make(&sessions->summary, &session->table, earlier, now, reading))
        return error_no_memory(error);
    reading->time_ns = kernel_wall_clock(sources->kernel) - (loop_now(sources->loop) - now->time);
    return reading;
}
