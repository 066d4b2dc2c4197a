#include "client/lib/reading.h"

#include <string.h>
#include <strings.h>

#include "client/lib/series.h"

/* An array of names. */
struct names {
    const struct node *first;
    size_t count;
};

struct pmud_reading {
    struct document *document;
    const struct node *body;
    const char *json;
    const char *session;
    enum pmud_by by;
    struct names keys;
    struct names skipped;
    size_t counter_count;
    size_t metric_count;
    /* The counters, then the metrics. */
    struct pmud_series series[];
};

static const char *const by_names[] = {
    [PMUD_BY_TOTAL] = "total",     [PMUD_BY_CPU] = "cpu",   [PMUD_BY_CORE] = "core",
    [PMUD_BY_PACKAGE] = "package", [PMUD_BY_NODE] = "node", [PMUD_BY_CGROUP] = "cgroup",
};

const char *pmud_by_name(enum pmud_by by)
{
    return (size_t)by < ARRAY_LENGTH(by_names) ? by_names[by] : NULL;
}

bool pmud_by_parse(const char *name, enum pmud_by *by)
{
    for (size_t i = 0; name && i < ARRAY_LENGTH(by_names); i++) {
        if (strcmp(name, by_names[i]) == 0) {
            *by = (enum pmud_by)i;
            return true;
        }
    }
    return false;
}

static bool parse_names(struct names *names, const struct node *array)
{
    if (!node_is(array, NODE_ARRAY))
        return !array;
    *names = (struct names){array + 1, array->size - 1U};
    for (size_t i = 0; i < names->count; i++) {
        if (names->first[i].type != NODE_STRING && names->first[i].type != NODE_INTEGER)
            return false;
    }
    return true;
}

static bool parse_all_series(struct pmud_series *series, const struct node *object,
                             size_t key_count)
{
    if (!node_is(object, NODE_OBJECT))
        return !object;
    for (const struct node *name = object + 1; name < node_next(object);
         name = node_next(name + 1)) {
        if (!series_parse(series++, name, key_count))
            return false;
    }
    return true;
}

static bool parse_body(struct pmud_reading *reading, const struct node *counters,
                       const struct node *metrics)
{
    reading->session = node_string(node_member(reading->body, "session"));
    return reading->session && counters &&
           pmud_by_parse(node_string(node_member(reading->body, "by")), &reading->by) &&
           parse_names(&reading->keys, node_member(reading->body, "keys")) &&
           parse_names(&reading->skipped, node_member(reading->body, "skipped")) &&
           parse_all_series(reading->series, counters, reading->keys.count) &&
           parse_all_series(reading->series + reading->counter_count, metrics, reading->keys.count);
}

static struct pmud_reading *reading_new(size_t counter_count, size_t metric_count)
{
    struct pmud_reading *reading;
    size_t count = counter_count + metric_count;

    if (count > SIZE_MAX / 2 / sizeof(struct pmud_series))
        return NULL;
    reading = malloc(sizeof(*reading) + count * sizeof(struct pmud_series));
    if (reading)
        *reading =
            (struct pmud_reading){.counter_count = counter_count, .metric_count = metric_count};
    return reading;
}

struct pmud_reading *reading_parse(struct document *document, const struct node *body,
                                   struct pmud_error *error)
{
    const struct node *counters = node_member(body, "counters");
    const struct node *metrics = node_member(body, "metrics");
    struct pmud_reading *reading = reading_new(node_count(counters), node_count(metrics));

    if (!failure_if_null(reading, error))
        return NULL;
    reading->body = body;
    if (!parse_body(reading, counters, metrics)) {
        free(reading);
        (void)FAILURE_PROTOCOL(error, "a malformed reading");
        return NULL;
    }
    reading->document = document_keep(document);
    reading->json = document_cut_source(document, body);
    return reading;
}

void pmud_reading_free(struct pmud_reading *reading)
{
    if (reading)
        document_release(reading->document);
    free(reading);
}

const char *pmud_reading_json(const struct pmud_reading *reading)
{
    return reading->json;
}

const char *pmud_reading_session(const struct pmud_reading *reading)
{
    return reading->session;
}

double pmud_reading_started(const struct pmud_reading *reading)
{
    return node_number(node_member(reading->body, "started"));
}

double pmud_reading_time(const struct pmud_reading *reading)
{
    return node_number(node_member(reading->body, "time"));
}

double pmud_reading_elapsed_s(const struct pmud_reading *reading)
{
    return node_number(node_member(reading->body, "elapsed_s"));
}

enum pmud_by pmud_reading_by(const struct pmud_reading *reading)
{
    return reading->by;
}

size_t pmud_reading_key_count(const struct pmud_reading *reading)
{
    return reading->keys.count;
}

const char *pmud_reading_key(const struct pmud_reading *reading, size_t index)
{
    return reading->keys.first[index].text;
}

size_t pmud_reading_counter_count(const struct pmud_reading *reading)
{
    return reading->counter_count;
}

const struct pmud_series *pmud_reading_counter(const struct pmud_reading *reading, size_t index)
{
    return &reading->series[index];
}

size_t pmud_reading_metric_count(const struct pmud_reading *reading)
{
    return reading->metric_count;
}

const struct pmud_series *pmud_reading_metric(const struct pmud_reading *reading, size_t index)
{
    return &reading->series[reading->counter_count + index];
}

const struct pmud_series *pmud_reading_find(const struct pmud_reading *reading, const char *name)
{
    for (size_t i = 0; i < reading->counter_count + reading->metric_count; i++) {
        if (strcasecmp(reading->series[i].name, name) == 0)
            return &reading->series[i];
    }
    return NULL;
}

size_t pmud_reading_skipped_count(const struct pmud_reading *reading)
{
    return reading->skipped.count;
}

const char *pmud_reading_skipped(const struct pmud_reading *reading, size_t index)
{
    return reading->skipped.first[index].text;
}

const char *pmud_reading_isolated(const struct pmud_reading *reading)
{
    return node_string(node_member(reading->body, "isolated"));
}
