#include "client/exporter/collector.h"

#include <time.h>

/*
 * A daemon that stalls keeps its connection, and the bridge's own session its counts, for this many
 * scrapes in a row. Beyond that, the requests that pile up would delay its recovery.
 */
#define MAX_TIMEOUTS 8

static int64_t now_ms(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / (long)NS_PER_MS;
}

static int time_left_ms(const struct collector *collector)
{
    int64_t left = collector->deadline_ms - now_ms();

    return left > 0 ? (int)left : 0;
}

/* The connection, for one call that must end by the deadline. */
static struct pmud *daemon_in_time(const struct collector *collector)
{
    pmud_set_timeout(collector->daemon, time_left_ms(collector));
    return collector->daemon;
}

void collector_disconnect(struct collector *collector)
{
    plan_clear(&collector->plan);
    pmud_listing_free(collector->listing);
    collector->listing = NULL;
    free(collector->own_session);
    pmud_disconnect(collector->daemon);
    collector->own_session = NULL;
    collector->daemon = NULL;
    collector->timeouts = 0;
}

static bool wants_own_session(const struct collector *collector)
{
    return collector->plan.count > collector->plan.standing_count;
}

const struct pmud_error *collector_refusal(const struct collector *collector)
{
    if (collector->failure.code != PMUD_OK || !wants_own_session(collector) ||
        collector->own_session)
        return NULL;
    return &collector->plan.errors[collector->plan.standing_count];
}

/* A refusal costs only this session, and the next scrape asks again. */
static bool open_own_session(struct collector *collector)
{
    struct pmud_error *error = &collector->plan.errors[collector->plan.standing_count];
    const struct options *options = collector->options;
    struct pmud_spec *spec = pmud_spec_new();

    for (size_t i = 0; i < options->event_list_count; i++)
        pmud_spec_add_events(spec, options->event_lists[i]);
    if (!options->event_list_count)
        pmud_spec_add_events(spec, FALLBACK_CATEGORY);
    collector->own_session = pmud_open(daemon_in_time(collector), spec, error);
    pmud_spec_free(spec);
    if (collector->own_session || error->code >= PMUD_ERROR_DAEMON)
        return true;
    collector->failure = *error;
    /* A session that opens too late has no known name, and ends only with the connection. */
    collector_disconnect(collector);
    return false;
}

static bool close_own_session(struct collector *collector)
{
    CLEANUP(free_pointer) char *session = collector->own_session;

    collector->own_session = NULL;
    return pmud_close(daemon_in_time(collector), session, &collector->failure);
}

/* One batch reads the sessions and lists them, so following reloads costs no round trip. */
static bool read_plan(struct collector *collector)
{
    struct plan *plan = &collector->plan;
    size_t count = plan->standing_count;

    if (wants_own_session(collector) && !collector->own_session && !open_own_session(collector))
        return false;
    if (!wants_own_session(collector) && collector->own_session && !close_own_session(collector))
        return false;
    if (collector->own_session)
        plan->queries[count++].session = collector->own_session;
    pmud_listing_free(collector->listing);
    return pmud_read_many(daemon_in_time(collector), plan->queries, count, plan->readings,
                          plan->errors, &collector->listing, &collector->failure);
}

/* Reads again if the sessions turn out to have changed. */
static bool read_current_plan(struct collector *collector)
{
    for (;;) {
        if (!read_plan(collector))
            return false;

        enum plan_change change =
            plan_update(&collector->plan, collector->options, collector->listing);

        if (change == PLAN_UNCHANGED)
            return true;
        if (change == PLAN_NO_MEMORY) {
            collector->failure = (struct pmud_error){PMUD_ERROR_SYSTEM, 0, "out of memory"};
            return false;
        }
    }
}

static bool connect_and_read(struct collector *collector)
{
    collector->failure.code = PMUD_OK;
    if (!collector->daemon)
        collector->daemon = pmud_connect(collector->options->socket_path, time_left_ms(collector),
                                         &collector->failure);
    if (collector->daemon && read_current_plan(collector)) {
        collector->timeouts = 0;
        return true;
    }
    if (collector->failure.code != PMUD_ERROR_TIMEOUT || ++collector->timeouts > MAX_TIMEOUTS)
        collector_disconnect(collector);
    return false;
}

struct snapshot collector_collect(struct collector *collector)
{
    struct plan *plan = &collector->plan;

    plan_drop_readings(plan);
    collector->deadline_ms = now_ms() + collector->options->timeout_ms;

    bool answered = connect_and_read(collector);

    /* It may have been restarted since the last scrape. */
    if (!answered && collector->failure.code == PMUD_ERROR_DISCONNECTED)
        answered = connect_and_read(collector);
    if (!answered)
        return (struct snapshot){.failure = &collector->failure};
    return (struct snapshot){
        .reload_error = pmud_listing_reload_error(collector->listing),
        .count = plan->count,
        .labels = plan->labels,
        .readings = plan->readings,
        .errors = plan->errors,
    };
}
