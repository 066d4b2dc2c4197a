/*
 * The source follows the cgroup tree in rounds. A round is SCANNING the tree, after which the
 * cgroups that are gone are queued to be retired, and then ADMITTING new ones, one at a time.
 * Queued work always comes first, so each cgroup's counters are open before the next is weighed
 * against the budget. Between rounds it is IDLE, until a notice comes.
 */
#include <errno.h>

#include "base/array.h"
#include "daemon/source/cpu_sets.h"

struct counted_cgroup {
    struct cpu_sets sets;
    struct row *row;
    /* The row has no counts from before. */
    bool row_is_new;
    bool queued, leaving;
    TAILQ_ENTRY(counted_cgroup) link, queue_link;
};

struct cgroup_source {
    struct source source;
    const char *first_pattern;
    struct scan *scan;
    struct cpu_sets_cost cost;
    enum { CGROUPS_COSTING, CGROUPS_IDLE, CGROUPS_SCANNING, CGROUPS_ADMITTING } phase;
    /* This round has given descriptors back. */
    bool freed;
    size_t next_match;
    /* What this round has skipped so far. */
    struct path_list skipping;

    TAILQ_HEAD(, counted_cgroup) cgroups;
    size_t count;
    /* Those with counter sets to open or to close. */
    TAILQ_HEAD(, counted_cgroup) queue;
    /* Where the sweeps have got to. NULL for the first. */
    struct counted_cgroup *next_aligned, *next_read;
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

static void path_list_clear(struct path_list *list)
{
    while (list->count)
        free(list->paths[--list->count]);
    free(list->paths);
    list->paths = NULL;
}

static bool skip(struct cgroup_source *self, const char *path)
{
    struct path_list *list = &self->skipping;

    if (!ARRAY_RESERVE(list->paths, list->count))
        return false;
    list->paths[list->count] = strdup(cgroup_key(path));
    if (!list->paths[list->count])
        return false;
    list->count++;
    return true;
}

static bool was_skipped(const struct source_context *context, const char *path)
{
    for (size_t i = 0; i < context->skipped.count; i++)
        if (!strcmp(context->skipped.paths[i], cgroup_key(path)))
            return true;
    return false;
}

/* Each cgroup also holds its folder open. */
static size_t charge_for(const struct cgroup_source *self, size_t cgroups)
{
    return cgroups * (self->cost.alone + 1);
}

static void enqueue(struct cgroup_source *self, struct counted_cgroup *cgroup)
{
    if (!cgroup->queued)
        TAILQ_INSERT_TAIL(&self->queue, cgroup, queue_link);
    cgroup->queued = true;
}

static void forget(struct cgroup_source *self, struct counted_cgroup *cgroup)
{
    if (cgroup->queued)
        TAILQ_REMOVE(&self->queue, cgroup, queue_link);
    if (self->next_read == cgroup)
        self->next_read = NULL;
    TAILQ_REMOVE(&self->cgroups, cgroup, link);
    self->count--;
    cpu_sets_free(&cgroup->sets);
    cgroup_ref_put(cgroup->sets.cgroup);
    free(cgroup);
}

static void retire(struct cgroup_source *self, struct counted_cgroup *cgroup)
{
    struct source_context *context = self->source.context;

    if (cgroup->sets.count) {
        cpu_sets_retire_one(&cgroup->sets, cgroup->row);
        return;
    }
    cgroup->row->state = ROW_REMOVED;
    cgroup->row->removed_at = loop_now(context->sources->loop);
    if (cgroup->row_is_new && !cgroup->sets.established)
        rows_remove(&context->rows, cgroup->row);
    forget(self, cgroup);
    fd_charge_set(&context->charge, charge_for(self, self->count));
}

static bool is_gone(struct kernel *kernel, const struct cgroup_ref *ref)
{
    struct kernel_cgroup cgroup;
    int status = kernel_cgroup_describe(kernel, ref->path, &cgroup);

    return status == -ENOENT || (!status && cgroup.id != ref->cgroup.id);
}

static bool fails_the_opening(const struct cgroup_source *self, const struct error *error)
{
    const struct source_context *context = self->source.context;

    if (self->source.state != SOURCE_STARTING)
        return false;
    /* The cgroup has just been removed. */
    if (error->kind == ERROR_NO_SUCH_TARGET && self->source.notices & SOURCE_NOTICE_CGROUPS)
        return false;
    if (context->events->pinned && (error->kind == ERROR_LIMIT || error->kind == ERROR_BUSY))
        return true;
    return !context->standing;
}

static enum progress attach(struct cgroup_source *self, struct counted_cgroup *cgroup,
                            struct error *error)
{
    enum progress progress = cpu_sets_attach(&cgroup->sets, error);

    if (progress == PROGRESS_DONE) {
        TAILQ_REMOVE(&self->queue, cgroup, queue_link);
        cgroup->queued = false;
    } else if (progress == PROGRESS_FAILED) {
        if (fails_the_opening(self, error))
            return PROGRESS_FAILED;
        /* If it is gone, the notice of that is on its way. */
        if (error->kind != ERROR_NO_SUCH_TARGET)
            source_retry_later(&self->source);
        if (!is_gone(self->source.context->sources->kernel, cgroup->sets.cgroup))
            skip(self, cgroup->row->path);
        cgroup->leaving = true;
    }
    return PROGRESS_MORE;
}

static size_t cost_of(struct cgroup_source *self, const struct match *match)
{
    struct scheduler *scheduler = self->source.context->sources->scheduler;
    struct cpu_sets sets = {.source = &self->source,
                            .cgroup = cgroup_ref_find(scheduler_cgroups(scheduler), match->id)};
    struct cpu_sets_cost cost = {0};

    if (!sets.cgroup)
        return charge_for(self, 1);
    while (cpu_sets_add_cost(&sets, &cost))
        continue;
    return cost.added;
}

static int check_owner(const struct source_context *context, const struct match *match)
{
    struct kernel_cgroup cgroup;

    if (context->administrator)
        return 0;

    int status = kernel_cgroup_describe(context->sources->kernel, match->path, &cgroup);

    if (status < 0)
        return status;
    if (cgroup.id != match->id)
        return -ENOENT;
    return cgroup.owner == context->uid ? 0 : -EPERM;
}

/* `row` is the one that it had before, or NULL. */
static int add_cgroup(struct cgroup_source *self, const struct match *match, struct row *row)
{
    struct source_context *context = self->source.context;
    struct cgroup_ref *ref = NULL;
    int status = cgroup_ref_get(scheduler_cgroups(context->sources->scheduler), match->path,
                                match->id, &ref);

    if (status)
        return status;

    struct counted_cgroup *cgroup = malloc(sizeof(*cgroup));
    bool row_is_new = !row;

    if (cgroup && row_is_new)
        row = rows_add(&context->rows, ROW_CGROUP, ROW_NEW_ID, match->path);
    if (!cgroup || !row) {
        free(cgroup);
        cgroup_ref_put(ref);
        return -ENOMEM;
    }
    *cgroup = (struct counted_cgroup){
        .sets = {.source = &self->source, .cgroup = ref}, .row = row, .row_is_new = row_is_new};
    row->state = ROW_LIVE;
    if (was_skipped(context, match->path))
        rows_add_gap(&context->rows, row, GAP_CGROUP_SKIPPED);
    TAILQ_INSERT_TAIL(&self->cgroups, cgroup, link);
    self->count++;
    enqueue(self, cgroup);
    return 0;
}

static enum progress admit(struct cgroup_source *self, const struct match *match,
                           struct error *error)
{
    struct source_context *context = self->source.context;
    struct row *row = rows_find_cgroup(&context->rows, match->path);

    if (row && row->state == ROW_LIVE)
        return PROGRESS_MORE;

    /* A wide glob must not leave other clients with nothing. */
    size_t spare = self->count ? scheduler_descriptor_budget(context->sources->scheduler) / 8 : 0;
    int status = check_owner(context, match);

    if (!status && !fd_charge_take(&context->charge, cost_of(self, match), spare,
                                   charge_for(self, self->count + 1), error)) {
        if (may_refuse(self) && !self->count)
            return PROGRESS_FAILED;
        if (skip(self, match->path))
            return PROGRESS_MORE;
        status = -ENOMEM;
    }
    if (!status)
        status = add_cgroup(self, match, row);
    fd_charge_set(&context->charge, charge_for(self, self->count));
    if (!status || status == -ENOENT)
        return PROGRESS_MORE;
    cgroup_explain(-status, cgroup_key(match->path), error);
    if (may_refuse(self))
        return PROGRESS_FAILED;
    if (status != -EPERM) {
        skip(self, match->path);
        source_retry_later(&self->source);
    }
    return PROGRESS_MORE;
}

static enum progress scan_on(struct cgroup_source *self, struct error *error)
{
    struct counted_cgroup *cgroup;
    int status = self->phase == CGROUPS_IDLE ? scan_begin(self->scan) : scan_step(self->scan);

    if (status) {
        self->phase = CGROUPS_IDLE;
        cgroup_explain(-status, self->first_pattern, error);
        if (may_refuse(self))
            return PROGRESS_FAILED;
        source_retry_later(&self->source);
        return PROGRESS_MORE;
    }
    self->phase = CGROUPS_SCANNING;
    if (!scan_is_over(self->scan))
        return PROGRESS_MORE;
    TAILQ_FOREACH (cgroup, &self->cgroups, link) {
        const struct match *match = scan_find(self->scan, cgroup->row->path);

        if (!match || match->id != cgroup->sets.cgroup->cgroup.id) {
            cgroup->leaving = self->freed = true;
            enqueue(self, cgroup);
        }
    }
    self->next_match = 0;
    self->phase = CGROUPS_ADMITTING;
    return PROGRESS_MORE;
}

static void end_round(struct cgroup_source *self)
{
    struct source_context *context = self->source.context;

    if (context->skipped.count)
        cpu_list_add_gap(&context->cpus, GAP_CGROUP_SKIPPED);
    path_list_clear(&context->skipped);
    context->skipped = self->skipping;
    self->skipping = (struct path_list){0};
    self->phase = CGROUPS_IDLE;
    rows_expire(&context->rows, loop_now(context->sources->loop));
    if (self->freed)
        sources_expect_descriptors(context->sources);
    self->freed = false;
}

static enum progress begin_round(struct cgroup_source *self, struct error *error)
{
    self->phase = CGROUPS_IDLE;
    return scan_on(self, error);
}

/* PROGRESS_DONE between rounds. */
static enum progress go_on(struct cgroup_source *self, struct error *error)
{
    struct counted_cgroup *cgroup = TAILQ_FIRST(&self->queue);

    if (cgroup && cgroup->leaving)
        retire(self, cgroup);
    else if (cgroup)
        return attach(self, cgroup, error);
    else if (self->phase == CGROUPS_IDLE)
        return PROGRESS_DONE;
    else if (self->phase == CGROUPS_SCANNING)
        return scan_on(self, error);
    else if (self->next_match < self->scan->match_count)
        return admit(self, &self->scan->matches[self->next_match++], error);
    else
        end_round(self);
    return PROGRESS_MORE;
}

/* It answers after one round, however busy the tree is. */
static enum progress start(struct source *source, struct error *error)
{
    struct cgroup_source *self = self_of(source);

    if (self->phase == CGROUPS_COSTING) {
        if (!cpu_list_update(&source->context->cpus, error))
            return PROGRESS_FAILED;
        if (cpu_sets_add_cost(&(struct cpu_sets){.source = source}, &self->cost))
            return PROGRESS_MORE;
        return begin_round(self, error);
    }
    if (!self->next_aligned) {
        enum progress progress = go_on(self, error);

        if (progress != PROGRESS_DONE || !self->count)
            return progress;
        self->next_aligned = TAILQ_FIRST(&self->cgroups);
    }
    if (cpu_sets_align(&self->next_aligned->sets) == PROGRESS_DONE)
        self->next_aligned = TAILQ_NEXT(self->next_aligned, link);
    return self->next_aligned ? PROGRESS_MORE : PROGRESS_DONE;
}

static bool reconcile(struct source *source)
{
    struct cgroup_source *self = self_of(source);
    struct counted_cgroup *cgroup;
    struct error ignored;

    if (source->context->cpus.stale)
        TAILQ_FOREACH (cgroup, &self->cgroups, link)
            enqueue(self, cgroup);
    if (!cpu_list_update(&source->context->cpus, &ignored))
        source_retry_later(source);
    if (go_on(self, &ignored) == PROGRESS_MORE)
        return true;
    if (!source->context->skipped.count)
        source->notices &= ~(unsigned)SOURCE_NOTICE_DESCRIPTORS;
    if (!source->notices)
        return false;
    source->notices = 0;
    begin_round(self, &ignored);
    return true;
}

static bool refresh(struct source *source, uint64_t not_before)
{
    struct cgroup_source *self = self_of(source);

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
    const struct counted_cgroup *cgroup;
    size_t reads = 0;

    TAILQ_FOREACH (cgroup, &self_of(source)->cgroups, link)
        reads += cpu_sets_note_read_times(&cgroup->sets, times);
    return reads;
}

static void add_to(const struct source *source, struct snapshot *snapshot)
{
    const struct counted_cgroup *cgroup;

    TAILQ_FOREACH (cgroup, &self_of(source)->cgroups, link)
        cpu_sets_add_to(&cgroup->sets, cgroup->row, snapshot);
}

static void release(struct source *source)
{
    struct cgroup_source *self = self_of(source);

    for (struct counted_cgroup *cgroup = TAILQ_FIRST(&self->cgroups), *next; cgroup;
         cgroup = next) {
        next = TAILQ_NEXT(cgroup, link);
        forget(self, cgroup);
    }
    scan_free(self->scan);
    path_list_clear(&self->skipping);
    path_list_clear(&source->context->skipped);
}

struct source *cgroup_source_new(struct source_context *context, const char *const *patterns,
                                 size_t count, struct error *error)
{
    static const struct source_ops ops = {start,           reconcile, refresh,
                                          note_read_times, add_to,    release};
    struct cgroup_source *self = source_new(context, &ops, sizeof(*self), error);

    if (!self)
        return NULL;
    TAILQ_INIT(&self->cgroups);
    TAILQ_INIT(&self->queue);
    self->first_pattern = patterns[0];
    self->scan =
        scan_new(context->sources->kernel, &context->sources->scans, patterns, count, error);
    if (!self->scan) {
        source_free(&self->source);
        return NULL;
    }
    return &self->source;
}
