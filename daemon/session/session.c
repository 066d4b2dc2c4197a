/* A session's life. */
#include "base/random.h"
#include "daemon/session/state.h"

static bool copy_target(struct session_target *copy, const struct session_target *target)
{
    struct cpuset *cpus = target->cpus ? malloc(sizeof(*cpus)) : NULL;
    char **cgroups = calloc(target->cgroup_count + 1, sizeof(*cgroups));

    *copy = (struct session_target){
        .cpus = cpus,
        .pid = target->pid,
        .on_exec = target->on_exec,
        .cgroups = (const char *const *)cgroups,
    };
    if (!cgroups || (target->cpus && !cpus))
        return false;
    if (cpus)
        *cpus = *target->cpus;
    for (; copy->cgroup_count < target->cgroup_count; copy->cgroup_count++)
        if (!(cgroups[copy->cgroup_count] = strdup(target->cgroups[copy->cgroup_count])))
            return false;
    return true;
}

static void free_target(struct session_target *target)
{
    for (size_t i = 0; i < target->cgroup_count; i++)
        free((char *)target->cgroups[i]);
    free((void *)target->cgroups);
    free((void *)target->cpus);
}

static uint64_t signature_of(struct session *session)
{
    const struct session_target *target = &session->target;
    /* Seeded, so that no client can make two different sessions pass for one. */
    uint64_t hash = columns_signature(&session->columns) ^ session->sessions->salt;

    if (target->pid)
        return random_mix(session->sessions->next_id++ ^ session->sessions->salt);
    for (size_t i = 0; target->cpus && i < ARRAY_LENGTH(target->cpus->words); i++)
        hash = random_mix(hash) ^ target->cpus->words[i];
    for (size_t i = 0; i < target->cgroup_count; i++)
        for (size_t j = 0; j == 0 || target->cgroups[i][j - 1]; j++)
            hash = random_mix(hash) ^ (unsigned char)target->cgroups[i][j];
    return hash;
}

static bool prepare_process(struct session *session, struct error *error)
{
    struct process_target target = {
        .pid = session->target.pid,
        .on_exec = session->target.on_exec,
        .owner = session->client.uid,
        .any_owner = session->client.administrator,
    };

    if (!row_add(session, ROW_REST, session->sessions->next_id++, NULL))
        return FAIL_MEMORY(error);
    session->process =
        process_open(session->sessions->scheduler, &session->columns.event_list, &target, error);
    return session->process;
}

static bool prepare(struct session *session, const struct session_request *request,
                    struct error *error)
{
    struct sessions *sessions = session->sessions;
    const struct session_target *target = &session->target;

    if (!(session->id = strdup(request->id)) || !copy_target(&session->target, &request->target) ||
        !columns_init(&session->columns, session->selection, request->pinned, request->succeeds,
                      &sessions->next_id))
        return FAIL_MEMORY(error);
    if (!budget_join(session, signature_of(session)))
        return FAIL_MEMORY(error);
    if (target->pid)
        return prepare_process(session, error);
    if (!target->cgroup_count || !session->columns.event_list.count)
        return true;
    session->following.stale = true;
    session->following.scan =
        scan_new(sessions->kernel, &sessions->scans, target->cgroups, target->cgroup_count, error);
    return session->following.scan;
}

struct session *session_open(struct sessions *sessions, const struct session_request *request,
                             session_opened *opened, void *context, struct error *error)
{
    bool admitted = admit_request(sessions, request, error);
    struct session *session = admitted ? calloc(1, sizeof(*session)) : NULL;

    if (!session) {
        if (admitted)
            (void)FAIL_MEMORY(error);
        selection_free(request->selection);
        return NULL;
    }
    session->sessions = sessions;
    session->selection = request->selection;
    session->client = request->client;
    session->standing = request->standing;
    session->asked_at = loop_now(sessions->loop);
    session->opened = opened;
    session->context = context;
    LIST_INSERT_HEAD(&sessions->all, session, link);
    if (!prepare(session, request, error)) {
        session_close(session);
        return NULL;
    }
    upkeep_start(session);
    return session;
}

void session_close(struct session *session)
{
    if (!session)
        return;

    struct sessions *sessions = session->sessions;

    job_stop(sessions->loop, &session->job);
    timer_stop(sessions->loop, &session->retry);
    scheduler_cancel(sessions->scheduler, &session->waiter);
    rows_clear(session);
    follow_free(&session->following);
    budget_leave(session);
    LIST_REMOVE(session, link);
    sessions_reconsider(sessions);
    columns_free(&session->columns);
    selection_free(session->selection);
    free_target(&session->target);
    free(session->id);
    free(session);
}

const char *session_id(const struct session *session)
{
    return session->id;
}

const struct selection *session_selection(const struct session *session)
{
    return session->selection;
}

const struct session_target *session_target(const struct session *session)
{
    return &session->target;
}

bool session_is_pinned(const struct session *session)
{
    return session->columns.event_list.pinned;
}

const struct cpuset *session_isolated(const struct session *session)
{
    return session->avoids_isolated ? &session->isolated : NULL;
}
