/*
 * Counts cgroups and processes by attribution: it shares the CPU-wide counters, and sorts the
 * charges that the kernel layer makes on them into rows. A charge names its cgroup by path, so
 * nothing depends on the scan having seen that cgroup. The scan only gives keys to idle cgroups,
 * and ends those of removed ones.
 *
 * It starts by LOADING the kernel's program, then LISTING the matches, and then COUNTING.
 */
#include <assert.h>
#include <errno.h>
#include <limits.h>

#include "base/random.h"
#include "daemon/source/cpu_sets.h"
#include "daemon/source/pools.h"

#define VERDICTS 256
#define PLACES 2048

/* What scan_relate() said of a cgroup. It holds for good, as a cgroup cannot be renamed. */
struct cgroup_place {
    uint64_t cgroup_id;
    enum scan_relation relation;
    uint32_t match_length;
};

struct attributed_source {
    struct source source;
    enum { ATTRIBUTED_LOADING, ATTRIBUTED_LISTING, ATTRIBUTED_COUNTING } phase;
    struct attribution_listener listener;
    struct cpu_sets sets;
    struct pools pools;
    /* NULL if the session counts whole CPUs, and only wants their processes. */
    struct scan *scan;
    struct scan_listener scan_listener;
    /* Its match is the machine's root cgroup, so no task runs outside it. */
    bool matches_all;
    /* When the scan's step began. */
    uint64_t step_began;
    /* Whether the client may count a charge's cgroup, by its id. 0 is no id. */
    struct {
        uint64_t cgroup_id;
        int status;
    } verdicts[VERDICTS];
    /* By a hash of the id. A cgroup has a charge from each CPU that it ran on, in each read. */
    struct cgroup_place places[PLACES];
};

static struct attributed_source *self_of(const struct source *source)
{
    return CONTAINER_OF(source, struct attributed_source, source);
}

/* Charges */

/* As scan_check_owner(). */
static int check_owner(struct attributed_source *self, const struct kernel_charge *charge,
                       const char *match)
{
    size_t place = (size_t)(charge->cgroup_id % VERDICTS);

    if (self->source.context->administrator)
        return 0;
    if (self->verdicts[place].cgroup_id == charge->cgroup_id)
        return self->verdicts[place].status;

    int status = scan_check_owner(self->scan, match, charge->cgroup, charge->cgroup_id);

    if (status == 0 || status == -EPERM) {
        self->verdicts[place].cgroup_id = charge->cgroup_id;
        self->verdicts[place].status = status;
    }
    return status;
}

static bool is_below(const char *path, const char *ancestor)
{
    size_t length = strlen(ancestor);

    return !length || (!strncmp(path, ancestor, length) && path[length] == '/');
}

/* The work of some cgroups below this one was charged to it, for want of room. */
static void note_merged(struct attributed_source *self, const char *path, struct row *cpu)
{
    struct rows *rows = &self->source.context->rows;
    bool touched = !*path || scan_may_count(self->scan, path);

    for (size_t i = 0; i < rows->count; i++) {
        struct row *row = rows->all[i];

        if (row->kind == ROW_CGROUP && row->state != ROW_DROPPED && is_below(row->path, path)) {
            rows_add_gap(rows, row, GAP_ATTRIBUTION_FULL);
            touched = true;
        }
    }
    if (touched)
        rows_add_gap(rows, cpu, GAP_ATTRIBUTION_FULL);
}

static void add_charge(struct attributed_source *self, const struct attribution_client *client,
                       const struct kernel_charge *charge, struct row *row, struct row *cpu)
{
    for (size_t i = 0; i < client->count; i++) {
        struct attributed_count count = attribution_count(client, i, charge);

        pools_add(&self->pools, row, cpu, &count);
    }
    if (charge->uncertain && (row->kind == ROW_PROCESS || !self->matches_all)) {
        rows_add_gap(self->pools.rows, row, GAP_SWITCH_MISSED);
        if (cpu)
            rows_add_gap(self->pools.rows, cpu, GAP_SWITCH_MISSED);
    }
}

static struct cgroup_place find_place(struct attributed_source *self,
                                      const struct kernel_charge *charge)
{
    struct cgroup_place *place = &self->places[random_mix(charge->cgroup_id) % PLACES];

    assert(charge->cgroup_id);
    if (place->cgroup_id != charge->cgroup_id) {
        size_t length;
        enum scan_relation relation = scan_relate(self->scan, charge->cgroup, &length);

        *place = (struct cgroup_place){charge->cgroup_id, relation, (uint32_t)length};
    }
    return *place;
}

/* Returns whether the charge is of a cgroup that the session counts. */
static bool charge_cgroup(struct attributed_source *self, const struct attribution_client *client,
                          const struct kernel_charge *charge)
{
    struct source_context *context = self->source.context;
    char match[PATH_MAX];

    if (!charge->cgroup)
        return false;

    struct cgroup_place place = find_place(self, charge);

    if (place.relation == SCAN_OUTSIDE || place.match_length >= sizeof(match))
        return false;

    struct row *cpu = rows_find(&context->rows, (uint64_t)client->attribution->cpu->id);

    if (place.relation == SCAN_ABOVE_MATCHES) {
        if (charge->merged) {
            note_merged(self, charge->cgroup, cpu);
            if (self->listener.by_process)
                rows_lose_processes(&context->rows, charge);
        }
        return false;
    }
    memcpy(match, charge->cgroup, place.match_length);
    match[place.match_length] = '\0';

    int status = check_owner(self, charge, match);

    if (status && status != -EPERM) {
        struct row *known = rows_find_cgroup(&context->rows, match);

        if (known)
            rows_add_gap(&context->rows, known, gap_cause_of_errno(-status));
        rows_add_gap(&context->rows, cpu, gap_cause_of_errno(-status));
    }
    if (status)
        return false;

    struct row *row = rows_touch_cgroup(&context->rows, match, loop_now(context->sources->loop));

    if (row)
        add_charge(self, client, charge, row, cpu);
    else
        rows_add_gap(&context->rows, cpu, GAP_KERNEL_ERROR);
    return true;
}

static void charge_process(struct attributed_source *self, const struct attribution_client *client,
                           const struct kernel_charge *charge)
{
    struct rows *rows = &self->source.context->rows;
    struct row *row = NULL;

    if (charge->pid >= 0)
        row = rows_touch_process(rows, charge);
    if (row)
        add_charge(self, client, charge, row, NULL);
    else if (charge->pid != KERNEL_PID_HIDDEN && charge->span_ns)
        rows_lose_processes(rows, charge);
}

static void on_charged(struct attribution_listener *listener,
                       const struct attribution_client *client, const struct kernel_charge *charge)
{
    struct attributed_source *self = CONTAINER_OF(listener, struct attributed_source, listener);

    if (self->scan && !charge_cgroup(self, client, charge))
        return;
    if (listener->by_process)
        charge_process(self, client, charge);
}

static void on_lost(struct attribution_listener *listener, const struct attribution_client *client,
                    enum gap_cause cause)
{
    struct attributed_source *self = CONTAINER_OF(listener, struct attributed_source, listener);
    struct rows *rows = &self->source.context->rows;

    rows_add_gap_to_keys(rows, cause);
    if (self->scan)
        rows_add_gap(rows, rows_find(rows, (uint64_t)client->attribution->cpu->id), cause);
}

/* The scan */

static struct attributed_source *owner_of(struct scan_listener *listener)
{
    return CONTAINER_OF(listener, struct attributed_source, scan_listener);
}

static bool on_found(struct scan_listener *listener, struct match *match)
{
    struct attributed_source *self = owner_of(listener);

    self->matches_all = match->id == KERNEL_MACHINE_ROOT_ID;
    match->state = rows_open_cgroup(&self->source.context->rows, match->path);
    return match->state;
}

static void on_gone(struct scan_listener *listener, struct match *match)
{
    struct attributed_source *self = owner_of(listener);
    struct source_context *context = self->source.context;

    /* Later, nothing would show that its last charges are this user's. */
    while (!context->administrator && cpu_sets_refresh(&self->sets, self->step_began))
        continue;
    rows_set_state(&context->rows, match->state, ROW_REMOVED, self->step_began);
    rows_trim(&context->rows, self->step_began);
}

/* Whatever ran in it has been charged, unless it ran on a CPU that the session leaves alone. */
static void on_missed(struct scan_listener *listener, const char *path)
{
    struct source_context *context = owner_of(listener)->source.context;

    if (!context->cpus.avoids_isolated)
        return;
    context->rows.lost_accounts = true;
    if (path)
        rows_touch_cgroup(&context->rows, path, loop_now(context->sources->loop));
}

static int step_scan(struct attributed_source *self, struct error *error)
{
    self->step_began = loop_now(self->source.context->sources->loop);

    int status = scan_step(self->scan, error);

    memset(self->verdicts, 0, sizeof(self->verdicts));
    if (scan_failure(self->scan) == SCAN_UNWATCHED)
        source_retry_later(&self->source);
    return status;
}

/* The source */

static enum progress load(struct attributed_source *self, struct error *error)
{
    struct kernel *kernel = self->source.context->sources->kernel;
    int status = kernel_attribution_start(kernel);

    if (status == -EINPROGRESS) {
        self->source.awaits_notice = true;
        return PROGRESS_MORE;
    }
    if (status < 0) {
        const char *obstacle = kernel_attribution_obstacle(kernel);

        error_set(error, ERROR_UNSUPPORTED, "counts cannot be attributed to processes: %s",
                  obstacle ? obstacle : strerror(-status));
        return PROGRESS_FAILED;
    }
    self->phase = ATTRIBUTED_LISTING;
    return PROGRESS_MORE;
}

static enum progress start(struct source *source, struct error *error)
{
    struct attributed_source *self = self_of(source);

    if (self->phase == ATTRIBUTED_LOADING)
        return load(self, error);
    if (self->phase == ATTRIBUTED_LISTING && self->scan && scan_is_listing(self->scan)) {
        int status = step_scan(self, error);

        /* Without a watch, only the keys of idle cgroups come late. */
        if (status && status != -ENOSPC && !source->context->standing)
            return PROGRESS_FAILED;
        return PROGRESS_MORE;
    }
    self->phase = ATTRIBUTED_COUNTING;
    return cpu_sets_start(&self->sets, error);
}

static bool reconcile(struct source *source)
{
    struct attributed_source *self = self_of(source);
    struct error ignored;

    if (source->notices & SOURCE_NOTICE_ATTRIBUTION && cpu_sets_drain(&self->sets))
        return true;
    if (source->notices & SOURCE_NOTICE_RETRY && self->scan)
        scan_retry(self->scan);
    source->notices = 0;
    if (cpu_sets_reconcile(&self->sets))
        return true;
    if (!self->scan || scan_is_idle(self->scan))
        return false;
    step_scan(self, &ignored);
    return true;
}

static bool refresh(struct source *source, uint64_t not_before)
{
    struct attributed_source *self = self_of(source);

    if (cpu_sets_refresh(&self->sets, not_before))
        return true;
    pools_close_interval(&self->pools);
    return false;
}

static size_t note_read_times(const struct source *source, struct read_times *times)
{
    return cpu_sets_note_read_times(&self_of(source)->sets, times);
}

static void add_to(const struct source *source, struct snapshot *snapshot)
{
    const struct attributed_source *self = self_of(source);

    if (self->scan)
        cpu_sets_mark_present(&self->sets, snapshot);
    else
        cpu_sets_add_to(&self->sets, NULL, snapshot);
    if (self->scan && scan_failure(self->scan) != SCAN_SEES_ALL)
        source->context->rows.lost_accounts = true;
    pools_add_to(&self->pools, &source->context->cpus, snapshot);
}

static void release(struct source *source)
{
    struct attributed_source *self = self_of(source);
    struct sources *sources = source->context->sources;

    cpu_sets_free(&self->sets);
    pools_free(&self->pools);
    source->context->rows.scan = NULL;
    scan_free(self->scan);
    if (!--sources->attributed)
        kernel_attribution_stop(sources->kernel);
}

struct source *attributed_source_new(struct source_context *context,
                                     const struct scan_request *cgroups, struct error *error)
{
    static const struct source_ops ops = {start,           reconcile, refresh,
                                          note_read_times, add_to,    release};
    struct attributed_source *self = source_new(context, &ops, sizeof(*self), error);

    if (!self)
        return NULL;
    context->sources->attributed++;
    self->listener = (struct attribution_listener){context->processes, on_charged, on_lost};
    self->scan_listener = (struct scan_listener){on_found, on_gone, on_missed};
    self->sets = (struct cpu_sets){.source = &self->source, .listener = &self->listener};
    self->pools = (struct pools){.loop = context->sources->loop, .rows = &context->rows};
    if (!cgroups->pattern_count)
        return &self->source;
    self->scan = scan_new(&context->sources->tree, cgroups, &self->scan_listener, error);
    if (!self->scan) {
        source_free(&self->source);
        return NULL;
    }
    context->rows.scan = self->scan;
    return &self->source;
}
