#include "daemon/catalog/tables/table_cache.h"

#include <assert.h>

#include "daemon/catalog/tables/name_index.h"

#define IDLE_NS (60 * NS_PER_S)

/* A CPU's table, or the index of a folder. */
struct cached {
    char *root;
    /* Empty for an index. */
    char *cpuid;
    struct table *table;
    struct index_builder builder;
    enum { CACHED_UNWANTED, CACHED_LOADING, CACHED_LOADED, CACHED_NO_MEMORY } state;
    /* Since the timer last fired. */
    bool used;
    LIST_ENTRY(cached) link;
};

struct table_cache {
    struct loop *loop;
    LIST_HEAD(, cached) all;
    LIST_HEAD(waiters, table_waiter) waiters;
    struct job loading;
    struct timer expiry;
};

struct table_cache *table_cache_new(struct loop *loop)
{
    struct table_cache *cache = calloc(1, sizeof(*cache));

    if (cache)
        cache->loop = loop;
    return cache;
}

static void drop(struct cached *cached)
{
    LIST_REMOVE(cached, link);
    table_free(cached->table);
    index_builder_free(&cached->builder);
    free(cached->cpuid);
    free(cached->root);
    free(cached);
}

void table_cache_free(struct table_cache *cache)
{
    if (!cache)
        return;
    assert(LIST_EMPTY(&cache->waiters));
    if (cache->loop) {
        job_stop(cache->loop, &cache->loading);
        timer_stop(cache->loop, &cache->expiry);
    }
    for (struct cached *cached = LIST_FIRST(&cache->all), *next; cached; cached = next) {
        next = LIST_NEXT(cached, link);
        drop(cached);
    }
    free(cache);
}

static void drop_idle(struct timer *timer)
{
    struct table_cache *cache = CONTAINER_OF(timer, struct table_cache, expiry);

    for (struct cached *cached = LIST_FIRST(&cache->all), *next; cached; cached = next) {
        next = LIST_NEXT(cached, link);
        if (cached->used || cached->state == CACHED_LOADING)
            cached->used = false;
        else
            drop(cached);
    }
    if (!LIST_EMPTY(&cache->all))
        timer_start(cache->loop, timer, loop_now(cache->loop) + IDLE_NS, drop_idle);
}

static struct cached *find(struct table_cache *cache, const char *root, const char *cpuid)
{
    struct cached *cached;

    LIST_FOREACH (cached, &cache->all, link) {
        if (strcmp(cached->root, root) == 0 && strcmp(cached->cpuid, cpuid) == 0) {
            cached->used = true;
            return cached;
        }
    }
    return NULL;
}

/* `place` is NULL for an index. */
static struct cached *add(struct table_cache *cache, const char *root, const char *cpuid,
                          const struct table_place *place, struct error *error)
{
    struct cached *cached = calloc(1, sizeof(*cached));
    bool made;

    if (!cached)
        return error_no_memory(error);
    LIST_INSERT_HEAD(&cache->all, cached, link);
    cached->used = true;
    cached->root = strdup(root);
    cached->cpuid = strdup(cpuid);
    if (place) {
        cached->table = table_new(root, place);
        made = cached->table;
    } else {
        made = index_builder_init(&cached->builder, root);
    }
    if (!made || !cached->root || !cached->cpuid) {
        drop(cached);
        return error_no_memory(error);
    }
    if (cache->loop && !cache->expiry.armed)
        timer_start(cache->loop, &cache->expiry, loop_now(cache->loop) + IDLE_NS, drop_idle);
    return cached;
}

bool table_cache_open(struct table_cache *cache, const char *root, const char *cpuid,
                      struct table **out, struct error *error)
{
    struct cached *cached = find(cache, root, cpuid);
    struct table_place place;

    assert(*cpuid);
    *out = NULL;
    if (cached && (cached->state == CACHED_NO_MEMORY || table_is_stale(cached->table))) {
        bool failed = cached->state == CACHED_NO_MEMORY;

        drop(cached);
        cached = NULL;
        if (failed)
            return FAIL_MEMORY(error);
    }
    if (!cached) {
        if (!mapfile_find(root, cpuid, &place))
            return true;
        cached = add(cache, root, cpuid, &place, error);
        if (!cached)
            return false;
    }
    *out = cached->table;
    return true;
}

static void load_step(struct cached *cached)
{
    assert(cached->state == CACHED_LOADING);
    if (cached->table ? !table_load_step(cached->table) : !index_builder_step(&cached->builder))
        cached->state = CACHED_NO_MEMORY;
    else if (cached->table ? table_is_loaded(cached->table) : cached->builder.finished)
        cached->state = CACHED_LOADED;
}

/* A waiter may wait again, or cancel another. */
static void wake_waiters(struct table_cache *cache)
{
    struct waiters woken = cache->waiters;
    struct table_waiter *waiter;

    if (LIST_EMPTY(&woken))
        return;
    LIST_FIRST(&woken)->link.le_prev = &LIST_FIRST(&woken);
    LIST_INIT(&cache->waiters);
    while ((waiter = LIST_FIRST(&woken))) {
        void (*ready)(struct table_waiter *) = waiter->ready;

        table_waiter_cancel(waiter);
        ready(waiter);
    }
}

/* The newest comes first, so that a table is not kept waiting by an index, which takes far longer.
 */
static void keep_loading(struct job *job)
{
    struct table_cache *cache = CONTAINER_OF(job, struct table_cache, loading);
    struct cached *cached = LIST_FIRST(&cache->all);

    while (cached && cached->state != CACHED_LOADING)
        cached = LIST_NEXT(cached, link);
    if (cached) {
        load_step(cached);
        job_start(cache->loop, job, keep_loading);
    }
    if (!cached || cached->state != CACHED_LOADING)
        wake_waiters(cache);
}

static bool load(struct table_cache *cache, struct cached *cached, struct error *error)
{
    if (cached->state == CACHED_UNWANTED)
        cached->state = CACHED_LOADING;
    while (!cache->loop && cached->state == CACHED_LOADING)
        load_step(cached);
    if (cached->state == CACHED_LOADING) {
        job_start(cache->loop, &cache->loading, keep_loading);
        return FAIL(error, ERROR_NOT_READY, "perf's tables of events are being loaded; try again");
    }
    return cached->state == CACHED_LOADED || FAIL_MEMORY(error);
}

bool table_cache_load(struct table_cache *cache, struct table *table, struct error *error)
{
    struct cached *cached = LIST_FIRST(&cache->all);

    while (cached->table != table)
        cached = LIST_NEXT(cached, link);
    return load(cache, cached, error);
}

const struct buffer *table_cache_make_index(struct table_cache *cache, const char *root,
                                            struct error *error)
{
    struct cached *cached = find(cache, root, "");

    if (!cached)
        cached = add(cache, root, "", NULL, error);
    if (!cached)
        return NULL;
    if (load(cache, cached, error))
        return &cached->builder.index;
    if (cached->state == CACHED_NO_MEMORY)
        drop(cached);
    return NULL;
}

void table_cache_await(struct table_cache *cache, struct table_waiter *waiter,
                       void (*ready)(struct table_waiter *waiter))
{
    assert(!waiter->ready);
    job_start(cache->loop, &cache->loading, keep_loading);
    waiter->ready = ready;
    LIST_INSERT_HEAD(&cache->waiters, waiter, link);
}

void table_waiter_cancel(struct table_waiter *waiter)
{
    if (waiter->ready)
        LIST_REMOVE(waiter, link);
    waiter->ready = NULL;
}
