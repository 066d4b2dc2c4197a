/*
 * A round scans the tree, retires the cgroups that are gone, and admits new ones one at a time. The
 * session's upkeep opens each one's counter sets before the next is weighed against the budget.
 */
#include <errno.h>

#include "base/array.h"
#include "daemon/session/state.h"

static void skipped_free(struct skipped *skipped)
{
    while (skipped->count)
        free(skipped->paths[--skipped->count]);
    free(skipped->paths);
    skipped->paths = NULL;
}

void follow_free(struct following *following)
{
    scan_free(following->scan);
    skipped_free(&following->skipped);
    skipped_free(&following->skipping);
    *following = (struct following){0};
}

/* While opening, a failure is the client's answer. Later it only delays the round. */
static enum progress stumble(struct session *session)
{
    if (session->phase == SESSION_OPENING && !session->standing)
        return PROGRESS_FAILED;
    session->following.phase = FOLLOW_IDLE;
    upkeep_retry(session);
    return PROGRESS_MORE;
}

static bool skip(struct session *session, const char *path)
{
    struct skipped *skipping = &session->following.skipping;
    char *copy =
        ARRAY_RESERVE(skipping->paths, skipping->count) ? strdup(*path ? path : "/") : NULL;

    if (copy)
        skipping->paths[skipping->count++] = copy;
    return copy;
}

static bool was_skipped(const struct session *session, const char *path)
{
    const struct skipped *skipped = &session->following.skipped;

    for (size_t i = 0; i < skipped->count; i++)
        if (!strcmp(skipped->paths[i], *path ? path : "/"))
            return true;
    return false;
}

static size_t live_cgroups(const struct session *session)
{
    size_t live = 0;

    for (size_t i = 0; i < session->row_count; i++)
        live += session->rows[i]->cgroup_ref != NULL;
    return live;
}

static size_t charge_for(const struct session *session, size_t cgroups)
{
    return cgroups * (session->crew_cost_alone + 1);
}

static void mark_leavers(struct session *session)
{
    for (size_t i = 0; i < session->row_count; i++) {
        struct row *row = session->rows[i];
        const struct match *match =
            row->cgroup_ref ? scan_find(session->following.scan, row->path) : NULL;

        if (row->cgroup_ref && (!match || match->id != row->cgroup_ref->cgroup.id))
            row->leaving = session->following.freed = true;
    }
}

static bool retire_one(struct session *session)
{
    for (size_t i = 0; i < session->row_count; i++) {
        struct row *row = session->rows[i];

        if (!row->leaving)
            continue;
        if (row->crew.count) {
            row_retire_counter_set(session, row);
            return true;
        }
        cgroup_ref_put(row->cgroup_ref);
        row->cgroup_ref = NULL;
        row->leaving = row->staffed = false;
        row->removed_at = loop_now(session->sessions->loop);
        if (!row->counted)
            row_remove(session, row);
        budget_charge(session, charge_for(session, live_cgroups(session)));
        return true;
    }
    return false;
}

static bool is_gone(const struct session *session, const struct cgroup_ref *cgroup_ref)
{
    struct kernel_cgroup cgroup;
    int status = kernel_cgroup_describe(session->sessions->kernel, cgroup_ref->path, &cgroup);

    return status == -ENOENT || (!status && cgroup.id != cgroup_ref->cgroup.id);
}

void follow_give_up(struct session *session, struct row *row, const struct error *error)
{
    /* If it is gone, the notice of that is on its way. */
    if (error->kind != ERROR_NO_SUCH_TARGET)
        upkeep_retry(session);
    if (!is_gone(session, row->cgroup_ref))
        skip(session, row->path);
    row->leaving = true;
}

static size_t cost_of(struct session *session, const struct match *match)
{
    struct scheduler *scheduler = session->sessions->scheduler;
    struct counter_target target = {.cgroup_ref = cgroup_ref_find(scheduler, match->id),
                                    .company = &session->members};
    size_t cost = 0;

    if (!target.cgroup_ref)
        return charge_for(session, 1);
    CPUSET_FOREACH (cpu, &session->members) {
        target.cpu = cpu;
        cost += counter_set_cost(scheduler, &session->columns.event_list, &target, false);
    }
    return cost;
}

static int check_owner(const struct session *session, const struct match *match)
{
    struct kernel_cgroup cgroup;
    int status = session->client.administrator
                     ? 0
                     : kernel_cgroup_describe(session->sessions->kernel, match->path, &cgroup);

    if (status < 0 || session->client.administrator)
        return status;
    return cgroup.id != match->id ? -ENOENT : cgroup.owner == session->client.uid ? 0 : -EPERM;
}

static int enlist(struct session *session, const struct match *match, struct row *row)
{
    struct cgroup_ref *cgroup_ref = NULL;
    int status = cgroup_ref_get(session->sessions->scheduler, match->path, match->id, &cgroup_ref);

    if (!status && !row)
        row = row_add(session, ROW_CGROUP, session->sessions->next_id++, match->path);
    if (status || !row) {
        cgroup_ref_put(cgroup_ref);
        return status ? status : -ENOMEM;
    }
    row->cgroup_ref = cgroup_ref;
    row->dropped = false;
    if (was_skipped(session, match->path))
        row_add_gap(session, row);
    return 0;
}

static enum progress admit(struct session *session, const struct match *match, struct error *error)
{
    struct row *row = row_find_cgroup(session, match->path);
    bool refusable = session->phase == SESSION_OPENING && !session->standing;

    if (row && row->cgroup_ref)
        return PROGRESS_MORE;

    size_t live = live_cgroups(session);
    /* A wide glob must not leave other clients with nothing. */
    size_t spare = live ? scheduler_descriptor_budget(session->sessions->scheduler) / 8 : 0;
    int status = check_owner(session, match);

    if (status == -EPERM && refusable) {
        error_set(error, ERROR_PERMISSION_DENIED,
                  "cgroup \"%.200s\" is not yours; only an administrator may count others' cgroups",
                  *match->path ? match->path : "/");
        return PROGRESS_FAILED;
    }
    if (!status && !budget_take(session, cost_of(session, match), spare,
                                charge_for(session, live + 1), error)) {
        if (refusable && !live)
            return PROGRESS_FAILED;
        status = skip(session, match->path) ? -EPERM : -ENOMEM;
    }
    if (!status)
        status = enlist(session, match, row);
    if (status)
        budget_charge(session, charge_for(session, live));
    if (!status || status == -EPERM || status == -ENOENT)
        return PROGRESS_MORE;
    explain_cgroup_failure(-status, match->path, error);
    if (refusable)
        return PROGRESS_FAILED;
    skip(session, match->path);
    upkeep_retry(session);
    return PROGRESS_MORE;
}

void follow_note_skipped(struct session *session)
{
    if (session->following.skipped.count)
        rows_add_gap_to_total(session);
}

static void end_round(struct session *session)
{
    struct following *following = &session->following;

    follow_note_skipped(session);
    skipped_free(&following->skipped);
    following->skipped = following->skipping;
    following->skipping = (struct skipped){0};
    following->phase = FOLLOW_IDLE;
    rows_expire(session);
    if (following->freed)
        sessions_reconsider(session->sessions);
    following->freed = false;
}

static enum progress scan_on(struct session *session, struct error *error)
{
    struct following *following = &session->following;
    int status =
        following->phase == FOLLOW_IDLE ? scan_begin(following->scan) : scan_step(following->scan);

    following->stale &= following->phase != FOLLOW_IDLE;
    following->phase = FOLLOW_SCANNING;
    if (status) {
        explain_cgroup_failure(-status, session->target.cgroups[0], error);
        return stumble(session);
    }
    if (scan_is_over(following->scan)) {
        mark_leavers(session);
        following->next_match = 0;
        following->phase = FOLLOW_ADMITTING;
    }
    return PROGRESS_MORE;
}

enum progress follow_step(struct session *session, struct error *error)
{
    struct following *following = &session->following;

    if (!following->scan)
        return PROGRESS_DONE;
    if (retire_one(session))
        return PROGRESS_MORE;
    /* An opening session answers after one round, however busy the tree is. */
    if (following->phase == FOLLOW_IDLE &&
        (!following->stale || (session->phase != SESSION_COUNTING && following->begun)))
        return PROGRESS_DONE;
    following->begun = true;
    if (following->phase != FOLLOW_ADMITTING)
        return scan_on(session, error);
    if (following->next_match < following->scan->match_count)
        return admit(session, &following->scan->matches[following->next_match++], error);
    end_round(session);
    return PROGRESS_MORE;
}
