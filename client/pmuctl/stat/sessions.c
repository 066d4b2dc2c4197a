#include "client/pmuctl/stat/sessions.h"

#include <assert.h>

#include "client/pmuctl/target.h"

/* The daemon refuses a session that can count nothing. With this added, it gives the reasons. */
#define ALWAYS_SUPPORTED "cpu-clock"

static struct pmud_spec *make_spec(const struct options *options,
                                   const struct planned_session *session, pid_t command)
{
    struct pmud_spec *spec = pmud_spec_new();

    options_set_events(options, &session->events, spec);
    for (size_t i = 0; i < session->cgroups.count; i++)
        pmud_spec_add_cgroup(spec, session->cgroups.items[i]);
    pmud_spec_set_pinned(spec, options->pinned || session->pinned);
    if (session->system_wide)
        return spec;
    if (session->placement.thread)
        pmud_spec_add_thread(spec, (pid_t)strtol(session->placement.thread->id, NULL, 10));
    else if (command)
        pmud_spec_set_pid(spec, command, true);
    else
        target_set(options, spec);
    pmud_spec_set_inherit(spec, !options->no_inherit);
    return spec;
}

/* perf runs the command whatever is unsupported. --json and --csv fail if all of it is. */
static bool needs_a_count(const struct options *options, const struct plan *plan)
{
    return (options->format == FORMAT_JSON || options->format == FORMAT_CSV) && plan->count == 1 &&
           !options->exact;
}

static bool open_session(struct sessions *sessions, const struct plan *plan,
                         const struct planned_session *session, pid_t command)
{
    const struct options *options = &sessions->context->options;
    struct pmud *pmud = sessions->context->pmud;
    struct pmud_spec *spec = make_spec(options, session, command);
    struct placement placement = session->placement;
    struct pmud_error error;
    char *name = pmud_open(pmud, spec, &error);

    /* perf lets everyone write :D, and the status tells whether the count was exact without it. */
    if (!name && error.code == PMUD_ERROR_PERMISSION_DENIED && session->pinned &&
        !options->pinned) {
        pmud_spec_set_pinned(spec, false);
        name = pmud_open(pmud, spec, &error);
    }
    if (!name && error.code == PMUD_ERROR_UNSUPPORTED && !needs_a_count(options, plan)) {
        placement.omit = ALWAYS_SUPPORTED;
        pmud_spec_add_events(spec, ALWAYS_SUPPORTED);
        name = pmud_open(pmud, spec, &error);
    }
    pmud_spec_free(spec);
    if (name) {
        sessions->queries[sessions->count] =
            (struct pmud_query){.session = name, .by = session->by};
        sessions->placements[sessions->count++] = placement;
        return true;
    }
    /* One of a process's threads has ended since they were listed. */
    if (error.code == PMUD_ERROR_NO_SUCH_TARGET && placement.thread && !options->ids_are_threads)
        return true;
    return COMPLAIN("%s", error.message);
}

bool sessions_open(struct sessions *sessions, const struct plan *plan, pid_t command)
{
    assert(!sessions->queries);
    sessions->queries = or_exit(calloc(plan->count + 1, sizeof(*sessions->queries)));
    sessions->placements = or_exit(calloc(plan->count + 1, sizeof(*sessions->placements)));
    pmud_set_timeout(sessions->context->pmud, PMUD_DEFAULT_TIMEOUT_MS);
    for (size_t i = 0; i < plan->count; i++) {
        if (!open_session(sessions, plan, &plan->sessions[i], command))
            return false;
    }
    pmud_set_timeout(sessions->context->pmud, QUICK_TIMEOUT_MS);
    return true;
}

bool sessions_read(struct sessions *sessions, enum since since, unsigned run,
                   struct results *results)
{
    size_t count = sessions->count;
    CLEANUP(free_pointer)
    struct pmud_reading **readings = or_exit(calloc(count + 1, sizeof(*readings)));
    CLEANUP(free_pointer) struct pmud_error *errors = or_exit(calloc(count + 1, sizeof(*errors)));
    struct pmud_error error;
    bool succeeded = true;

    for (size_t i = 0; i < count; i++)
        sessions->queries[i].since_last = since == SINCE_LAST;
    if (!pmud_read_many(sessions->context->pmud, sessions->queries, count, readings, errors, NULL,
                        &error))
        return COMPLAIN("%s", error.message);
    for (size_t i = 0; i < count; i++) {
        sessions->placements[i].run = run;
        if (!readings[i] && succeeded)
            succeeded = COMPLAIN("%s", errors[i].message);
        if (readings[i] && results)
            results_add(results, readings[i], &sessions->placements[i]);
        pmud_reading_free(readings[i]);
    }
    return succeeded;
}

bool sessions_close(struct sessions *sessions)
{
    struct pmud_error error;

    for (size_t i = 0; i < sessions->count; i++) {
        if (!pmud_close(sessions->context->pmud, sessions->queries[i].session, &error))
            return COMPLAIN("%s", error.message);
    }
    sessions_free(sessions);
    return true;
}

void sessions_free(struct sessions *sessions)
{
    for (size_t i = 0; i < sessions->count; i++)
        free((char *)sessions->queries[i].session);
    free(sessions->queries);
    free(sessions->placements);
    *sessions = (struct sessions){.context = sessions->context};
}
