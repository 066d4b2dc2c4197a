/*
 * Counts cgroups natively: each has kernel events of its own on every CPU.
 *
 * A cgroup that the scan finds is NEW until it has been weighed against the descriptor budget. Then
 * it is SKIPPED until there is room, or OPEN, and gets its counters. One that is gone, or whose
 * counters cannot be opened, is CLOSING while its counts move to the rows. This work always comes
 * before the scan's next step, so each cgroup's counters are open before the next is weighed.
 *
 * Nothing is counted before the daemon has heard of a cgroup. Wherever that may have lost work, the
 * counts are partial.
 */
#include <errno.h>

#include "daemon/source/cpu_sets.h"

#define CATCH_UP_NS (50 * NS_PER_MS)

struct native_cgroup {
    enum { CGROUP_NEW, CGROUP_SKIPPED, CGROUP_OPEN, CGROUP_CLOSING } state;
    /* NULL once it is gone. */
    struct match *match;
    /* In the session's list of skipped cgroups, until it is counted. */
    struct skipped_cgroup skipped;
    /* While it is open or closing. */
    struct cpu_sets sets;
    struct row *row;
    /* The row has no counts from before. */
    bool row_is_new;
    bool queued;
    TAILQ_ENTRY(native_cgroup) link, queue_link;
};

struct cgroup_source {
    struct source source;
    enum { CGROUPS_COSTING, CGROUPS_LISTING, CGROUPS_ALIGNING } phase;
    struct scan *scan;
    struct scan_listener listener;
    struct cpu_sets_cost cost;
    TAILQ_HEAD(, native_cgroup) cgroups;
    size_t count, open_count;
    /* Those that wait for a step. */
    TAILQ_HEAD(, native_cgroup) queue;
    /* How many of the skipped ones are still to have another try. */
    size_t retries;
    /* Where the sweeps have got to. */
    struct native_cgroup *next_aligned, *next_read;
};

static struct cgroup_source *self_of(const struct source *source)
{
    return CONTAINER_OF(source, struct cgroup_source, source);
}

/* Whether a failure is the client's answer. Otherwise it only delays a cgroup. */
static bool may_refuse(const struct cgroup_source *self)
{
    return self->source.state == SOURCE_STARTING && !self->source.context->standing;
}

/* Each cgroup also holds its folder open. */
static size_t charge_for(const struct cgroup_source *self, size_t cgroups)
{
    return cgroups * (self->cost.alone + 1);
}

static void enqueue(struct cgroup_source *self, struct native_cgroup *cgroup)
{
    if (!cgroup->queued)
        TAILQ_INSERT_TAIL(&self->queue, cgroup, queue_link);
    cgroup->queued = true;
}

static void dequeue(struct cgroup_source *self, struct native_cgroup *cgroup)
{
    if (cgroup->queued)
        TAILQ_REMOVE(&self->queue, cgroup, queue_link);
    cgroup->queued = false;
}

/* Makes the total partial, and the row too unless that is NULL. */
static void add_gap(const struct cgroup_source *self, struct row *row, enum gap_cause cause)
{
    struct source_context *context = self->source.context;

    if (row)
        rows_add_gap(&context->rows, row, cause);
    cpu_list_add_gap(&context->cpus, cause);
}

static void unskip(struct cgroup_source *self, struct native_cgroup *cgroup)
{
    struct source_context *context = self->source.context;

    if (!cgroup->skipped.path)
        return;
    TAILQ_REMOVE(&context->skipped, &cgroup->skipped, link);
    context->skipped_count--;
    cgroup->skipped.path = NULL;
    add_gap(self, cgroup->row, GAP_CGROUP_SKIPPED);
}

/* It goes to the end of the list, so that it keeps no other from its next try. */
static void skip(struct cgroup_source *self, struct native_cgroup *cgroup)
{
    struct source_context *context = self->source.context;

    unskip(self, cgroup);
    dequeue(self, cgroup);
    cgroup->state = CGROUP_SKIPPED;
    cgroup->skipped.path = cgroup_key(cgroup->match->path);
    TAILQ_INSERT_TAIL(&context->skipped, &cgroup->skipped, link);
    context->skipped_count++;
    context->rows.matched = true;
}

static void forget(struct cgroup_source *self, struct native_cgroup *cgroup)
{
    if (cgroup->match)
        cgroup->match->state = NULL;
    if (self->next_read == cgroup)
        self->next_read = NULL;
    unskip(self, cgroup);
    dequeue(self, cgroup);
    TAILQ_REMOVE(&self->cgroups, cgroup, link);
    self->count--;
    cpu_sets_free(&cgroup->sets);
    cgroup_ref_put(cgroup->sets.cgroup);
    free(cgroup);
}

/* The scan */

static struct cgroup_source *owner_of(struct scan_listener *listener)
{
    return CONTAINER_OF(listener, struct cgroup_source, listener);
}

static bool on_found(struct scan_listener *listener, struct match *match)
{
    struct cgroup_source *self = owner_of(listener);
    struct native_cgroup *cgroup = malloc(sizeof(*cgroup));

    if (!cgroup)
        return false;
    *cgroup = (struct native_cgroup){.state = CGROUP_NEW, .match = match};
    match->state = cgroup;
    TAILQ_INSERT_TAIL(&self->cgroups, cgroup, link);
    self->count++;
    enqueue(self, cgroup);
    return true;
}

static void on_gone(struct scan_listener *listener, struct match *match)
{
    struct cgroup_source *self = owner_of(listener);
    struct native_cgroup *cgroup = match->state;

    if (!cgroup)
        return;
    cgroup->match = NULL;
    if (cgroup->state == CGROUP_SKIPPED) {
        forget(self, cgroup);
    } else {
        cgroup->state = CGROUP_CLOSING;
        enqueue(self, cgroup);
    }
}

/* A cgroup that was never counted still gets its key, to show whose work is missing. */
static void on_missed(struct scan_listener *listener, const char *path)
{
    struct cgroup_source *self = owner_of(listener);
    struct source_context *context = self->source.context;
    struct row *row = NULL;

    if (self->source.state != SOURCE_COUNTING)
        return;
    if (path)
        row = rows_touch_cgroup(&context->rows, path, loop_now(context->sources->loop));
    add_gap(self, row, GAP_CGROUP_LATE);
}

static enum progress step_scan(struct cgroup_source *self, struct error *error)
{
    int status = scan_step(self->scan, error);
    enum scan_failure tree_failure = scan_failure(self->scan);

    if (self->source.context->tree_failure != tree_failure)
        source_context_note_gaps(self->source.context);
    self->source.context->tree_failure = tree_failure;
    if (tree_failure == SCAN_UNWATCHED)
        source_retry_later(&self->source);
    return status && may_refuse(self) ? PROGRESS_FAILED : PROGRESS_MORE;
}

/* A cgroup's steps */

static size_t cost_of(struct cgroup_source *self, const struct match *match)
{
    struct cgroup_refs *refs = scheduler_cgroups(self->source.context->sources->scheduler);
    struct cpu_sets sets = {.source = &self->source, .cgroup = cgroup_ref_find(refs, match->id)};
    struct cpu_sets_cost cost = {0};

    if (!sets.cgroup)
        return charge_for(self, 1);
    while (cpu_sets_add_cost(&sets, &cost))
        continue;
    return cost.added;
}

static int open_cgroup(struct cgroup_source *self, struct native_cgroup *cgroup)
{
    struct source_context *context = self->source.context;
    const struct match *match = cgroup->match;
    struct cgroup_ref *ref = NULL;
    int status = cgroup_ref_get(scheduler_cgroups(context->sources->scheduler), match->path,
                                match->id, &ref);

    if (status)
        return status;
    cgroup->row_is_new = !rows_find_cgroup(&context->rows, match->path);
    cgroup->row = rows_open_cgroup(&context->rows, match->path);
    if (!cgroup->row) {
        cgroup_ref_put(ref);
        return -ENOMEM;
    }
    cgroup->sets = (struct cpu_sets){.source = &self->source, .cgroup = ref};
    cgroup->state = CGROUP_OPEN;
    self->open_count++;
    unskip(self, cgroup);
    enqueue(self, cgroup);
    return 0;
}

static enum progress admit(struct cgroup_source *self, struct native_cgroup *cgroup,
                           struct error *error)
{
    struct source_context *context = self->source.context;
    size_t budget = scheduler_descriptor_budget(context->sources->scheduler);
    /* A wide glob must not leave other clients with nothing. */
    size_t spare = self->open_count ? budget / 8 : 0;

    if (!fd_charge_take(&context->charge, cost_of(self, cgroup->match), spare,
                        charge_for(self, self->open_count + 1), error)) {
        if (may_refuse(self) && !self->open_count)
            return PROGRESS_FAILED;
        if (cgroup->state == CGROUP_NEW)
            skip(self, cgroup);
        self->retries = 0;
        return PROGRESS_MORE;
    }

    int status = open_cgroup(self, cgroup);

    fd_charge_set(&context->charge, charge_for(self, self->open_count));
    if (status == -ENOENT) {
        on_missed(&self->listener, cgroup->match->path);
        forget(self, cgroup);
    } else if (status) {
        cgroup_explain(-status, cgroup_key(cgroup->match->path), error);
        if (may_refuse(self))
            return PROGRESS_FAILED;
        skip(self, cgroup);
        source_retry_later(&self->source);
    }
    return PROGRESS_MORE;
}

static bool is_gone(const struct cgroup_source *self, const struct match *match)
{
    struct kernel_cgroup cgroup;
    int status =
        kernel_cgroup_describe(self->source.context->sources->kernel, match->path, &cgroup);

    return status == -ENOENT || (!status && cgroup.id != match->id);
}

static bool fails_the_opening(const struct cgroup_source *self, const struct error *error)
{
    bool cannot_pin = self->source.context->events->pinned &&
                      (error->kind == ERROR_LIMIT || error->kind == ERROR_BUSY);

    return may_refuse(self) || (self->source.state == SOURCE_STARTING && cannot_pin);
}

static enum progress attach(struct cgroup_source *self, struct native_cgroup *cgroup,
                            struct error *error)
{
    struct kernel *kernel = self->source.context->sources->kernel;
    bool is_late = self->source.state == SOURCE_COUNTING && !cgroup->sets.established;
    enum progress progress = cpu_sets_attach(&cgroup->sets, error);

    if (progress == PROGRESS_DONE) {
        dequeue(self, cgroup);
        if (is_late && cgroup_has_run(kernel, cgroup->row->path))
            add_gap(self, cgroup->row, GAP_CGROUP_LATE);
    } else if (progress == PROGRESS_FAILED) {
        cgroup->state = CGROUP_CLOSING;
        if (is_gone(self, cgroup->match)) {
            on_missed(&self->listener, cgroup->row->path);
            cgroup->match->state = NULL;
            cgroup->match = NULL;
        } else if (fails_the_opening(self, error)) {
            return PROGRESS_FAILED;
        }
    }
    return PROGRESS_MORE;
}

static void close_cgroup(struct cgroup_source *self, struct native_cgroup *cgroup)
{
    struct source_context *context = self->source.context;
    uint64_t now = loop_now(context->sources->loop);

    if (cgroup->sets.count) {
        cpu_sets_retire_one(&cgroup->sets, cgroup->row);
        return;
    }
    rows_set_state(&context->rows, cgroup->row, ROW_REMOVED, now);
    fd_charge_set(&context->charge, charge_for(self, --self->open_count));
    if (!cgroup->match) {
        forget(self, cgroup);
        rows_trim(&context->rows, now);
        sources_expect_descriptors(context->sources);
        return;
    }
    /* It is still there, but its counters could not be opened. */
    if (cgroup->row_is_new)
        rows_remove(&context->rows, cgroup->row);
    cgroup->row = NULL;
    cpu_sets_free(&cgroup->sets);
    cgroup_ref_put(cgroup->sets.cgroup);
    cgroup->sets = (struct cpu_sets){0};
    skip(self, cgroup);
    source_retry_later(&self->source);
}

static enum progress step_cgroup(struct cgroup_source *self, struct native_cgroup *cgroup,
                                 struct error *error)
{
    if (cgroup->state == CGROUP_OPEN)
        return attach(self, cgroup, error);
    if (cgroup->state != CGROUP_CLOSING)
        return admit(self, cgroup, error);
    close_cgroup(self, cgroup);
    return PROGRESS_MORE;
}

/* The source */

/* It answers after the first listing, however busy the tree is. */
static enum progress start(struct source *source, struct error *error)
{
    struct cgroup_source *self = self_of(source);

    if (self->phase == CGROUPS_COSTING) {
        if (!self->cost.cpus && !cpu_list_update(&source->context->cpus, error))
            return PROGRESS_FAILED;
        if (!cpu_sets_add_cost(&(struct cpu_sets){.source = source}, &self->cost))
            self->phase = CGROUPS_LISTING;
        return PROGRESS_MORE;
    }
    if (self->phase == CGROUPS_LISTING) {
        if (!TAILQ_EMPTY(&self->queue))
            return step_cgroup(self, TAILQ_FIRST(&self->queue), error);
        if (scan_is_listing(self->scan))
            return step_scan(self, error);
        self->phase = CGROUPS_ALIGNING;
        self->next_aligned = TAILQ_FIRST(&self->cgroups);
    }
    if (!self->next_aligned)
        return PROGRESS_DONE;
    if (cpu_sets_align(&self->next_aligned->sets) == PROGRESS_DONE)
        self->next_aligned = TAILQ_NEXT(self->next_aligned, link);
    return PROGRESS_MORE;
}

static void take_notices(struct cgroup_source *self)
{
    struct source *source = &self->source;
    struct native_cgroup *cgroup;
    struct error ignored;

    if (source->context->cpus.stale)
        TAILQ_FOREACH (cgroup, &self->cgroups, link)
            if (cgroup->state == CGROUP_OPEN)
                enqueue(self, cgroup);
    if (!cpu_list_update(&source->context->cpus, &ignored))
        source_retry_later(source);
    if (source->notices & SOURCE_NOTICE_RETRY)
        scan_retry(self->scan);
    if (source->notices & (SOURCE_NOTICE_RETRY | SOURCE_NOTICE_DESCRIPTORS))
        self->retries = source->context->skipped_count;
    source->notices = 0;
}

static bool reconcile(struct source *source)
{
    struct cgroup_source *self = self_of(source);
    struct skipped_cgroup *skipped = TAILQ_FIRST(&source->context->skipped);
    struct error ignored;

    take_notices(self);
    if (!TAILQ_EMPTY(&self->queue)) {
        step_cgroup(self, TAILQ_FIRST(&self->queue), &ignored);
    } else if (self->retries && skipped) {
        self->retries--;
        admit(self, CONTAINER_OF(skipped, struct native_cgroup, skipped), &ignored);
    } else if (!scan_is_idle(self->scan)) {
        step_scan(self, &ignored);
    } else {
        return false;
    }
    return true;
}

static bool refresh(struct source *source, uint64_t not_before)
{
    struct cgroup_source *self = self_of(source);

    /* A count is partial while changes to the tree wait, so a reader gives them a moment. */
    if (loop_now(source->context->sources->loop) - not_before < CATCH_UP_NS && reconcile(source))
        return true;
    for (size_t i = 0; i < self->count; i++) {
        if (!self->next_read)
            self->next_read = TAILQ_FIRST(&self->cgroups);
        if (cpu_sets_refresh(&self->next_read->sets, not_before))
            return true;
        self->next_read = TAILQ_NEXT(self->next_read, link);
    }
    self->next_read = NULL;
    return false;
}

static size_t note_read_times(const struct source *source, struct read_times *times)
{
    const struct native_cgroup *cgroup;
    size_t reads = 0;

    TAILQ_FOREACH (cgroup, &self_of(source)->cgroups, link)
        reads += cpu_sets_note_read_times(&cgroup->sets, times);
    return reads;
}

static void add_to(const struct source *source, struct snapshot *snapshot)
{
    const struct cgroup_source *self = self_of(source);
    const struct native_cgroup *cgroup;
    bool is_behind = !scan_is_idle(self->scan);

    TAILQ_FOREACH (cgroup, &self->cgroups, link) {
        if (cgroup->row)
            cpu_sets_add_to(&cgroup->sets, cgroup->row, snapshot);
        if (cgroup->state != CGROUP_SKIPPED && !cgroup->sets.established)
            is_behind = true;
    }
    /* Cgroups that it has not got round to may be running. */
    for (size_t i = 0; is_behind && i < source->context->cpus.count; i++)
        rows_add_gap_now(&source->context->rows, source->context->cpus.rows[i], GAP_CGROUP_LATE,
                         snapshot);
}

static void release(struct source *source)
{
    struct cgroup_source *self = self_of(source);

    for (struct native_cgroup *cgroup = TAILQ_FIRST(&self->cgroups), *next; cgroup; cgroup = next) {
        next = TAILQ_NEXT(cgroup, link);
        forget(self, cgroup);
    }
    scan_free(self->scan);
    source->context->tree_failure = SCAN_SEES_ALL;
}

struct source *cgroup_source_new(struct source_context *context, const struct scan_request *cgroups,
                                 struct error *error)
{
    static const struct source_ops ops = {start,           reconcile, refresh,
                                          note_read_times, add_to,    release};
    struct cgroup_source *self = source_new(context, &ops, sizeof(*self), error);

    if (!self)
        return NULL;
    TAILQ_INIT(&self->cgroups);
    TAILQ_INIT(&self->queue);
    self->listener = (struct scan_listener){on_found, on_gone, on_missed};
    self->scan = scan_new(&context->sources->tree, cgroups, &self->listener, error);
    if (!self->scan) {
        source_free(&self->source);
        return NULL;
    }
    return &self->source;
}
