#include "client/lib/reading.h"

#include "base/ascii.h"
#include "client/lib/series.h"

struct pmud_reading {
    json_t *body;
    char *text;
    enum pmud_by by;
    const json_t *keys;
    /* For the keys that are numbers. */
    char **key_texts;
    size_t counter_count;
    size_t series_count;
    /* The counters, then the metrics. */
    struct pmud_series series[];
};

static const char *const by_names[] = {
    [PMUD_BY_TOTAL] = "total",     [PMUD_BY_CPU] = "cpu",   [PMUD_BY_CORE] = "core",
    [PMUD_BY_PACKAGE] = "package", [PMUD_BY_NODE] = "node", [PMUD_BY_CGROUP] = "cgroup",
    [PMUD_BY_PROCESS] = "process",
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

static bool is_list_of(const json_t *array, json_type type, json_type other_type)
{
    for (size_t i = 0; i < json_array_size(array); i++) {
        json_type found = json_typeof(json_array_get(array, i));

        if (found != type && found != other_type)
            return false;
    }
    return !array || json_is_array(array);
}

static bool is_well_formed(const json_t *body)
{
    const json_t *counters = json_object_get(body, "counters");
    const json_t *metrics = json_object_get(body, "metrics");

    if (!message_string(body, "session") || !json_is_object(counters))
        return false;
    if (metrics && !json_is_object(metrics))
        return false;
    return is_list_of(json_object_get(body, "keys"), JSON_STRING, JSON_INTEGER) &&
           is_list_of(json_object_get(body, "skipped"), JSON_STRING, JSON_STRING);
}

static bool add_series(struct pmud_reading *reading, struct message object,
                       struct pmud_error *error)
{
    const char *name;
    struct message body;

    if (!object.json)
        return true;

    struct span rest = json_scan_inside(object.text);

    json_object_foreach (object.json, name, body.json) {
        /* The text has the name, and then the body. */
        json_scan_next(&rest);
        body.text = json_scan_next(&rest).value;
        if (!series_parse(&reading->series[reading->series_count++], name, body,
                          json_array_size(reading->keys), error))
            return false;
    }
    return true;
}

struct pmud_reading *reading_parse(struct message body, struct pmud_error *error)
{
    struct message counters = message_member(body, "counters");
    struct message metrics = message_member(body, "metrics");
    struct message keys = message_member(body, "keys");
    size_t count = json_object_size(counters.json) + json_object_size(metrics.json);
    enum pmud_by by;

    if (!is_well_formed(body.json) || !pmud_by_parse(message_string(body.json, "by"), &by)) {
        (void)FAILURE_PROTOCOL(error, "a malformed reading");
        return NULL;
    }

    struct pmud_reading *reading = malloc(sizeof(*reading) + count * sizeof(struct pmud_series));

    if (!failure_if_null(reading, error))
        return NULL;
    *reading = (struct pmud_reading){
        .body = json_incref(body.json),
        .text = strndup(body.text.text, body.text.length),
        .by = by,
        .keys = keys.json,
        .key_texts = message_item_texts(keys),
        .counter_count = json_object_size(counters.json),
    };
    if (!reading->text || !reading->key_texts)
        (void)FAILURE_MEMORY(error);
    else if (add_series(reading, counters, error) && add_series(reading, metrics, error))
        return reading;
    pmud_reading_free(reading);
    return NULL;
}

void pmud_reading_free(struct pmud_reading *reading)
{
    if (!reading)
        return;
    for (size_t i = 0; i < reading->series_count; i++)
        series_free(&reading->series[i]);
    json_decref(reading->body);
    free(reading->text);
    free(reading->key_texts);
    free(reading);
}

const char *pmud_reading_json(const struct pmud_reading *reading)
{
    return reading->text;
}

const char *pmud_reading_session(const struct pmud_reading *reading)
{
    return message_string(reading->body, "session");
}

double pmud_reading_started(const struct pmud_reading *reading)
{
    return message_number(json_object_get(reading->body, "started"));
}

double pmud_reading_time(const struct pmud_reading *reading)
{
    return message_number(json_object_get(reading->body, "time"));
}

double pmud_reading_elapsed_s(const struct pmud_reading *reading)
{
    return message_number(json_object_get(reading->body, "elapsed_s"));
}

enum pmud_by pmud_reading_by(const struct pmud_reading *reading)
{
    return reading->by;
}

size_t pmud_reading_key_count(const struct pmud_reading *reading)
{
    return json_array_size(reading->keys);
}

const char *pmud_reading_key(const struct pmud_reading *reading, size_t index)
{
    const char *name = json_string_value(json_array_get(reading->keys, index));

    return name ? name : reading->key_texts[index];
}

const char *pmud_reading_key_name(const struct pmud_reading *reading, size_t index)
{
    return json_string_value(json_array_get(json_object_get(reading->body, "names"), index));
}

unsigned pmud_reading_key_cpus(const struct pmud_reading *reading, size_t index)
{
    const json_t *counts = json_object_get(reading->body, "cpu_counts");

    return (unsigned)json_integer_value(json_array_get(counts, index));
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
    return reading->series_count - reading->counter_count;
}

const struct pmud_series *pmud_reading_metric(const struct pmud_reading *reading, size_t index)
{
    return &reading->series[reading->counter_count + index];
}

const struct pmud_series *pmud_reading_find(const struct pmud_reading *reading, const char *name)
{
    for (size_t i = 0; i < reading->series_count; i++) {
        if (ascii_equal_nocase(reading->series[i].name, name))
            return &reading->series[i];
    }
    return NULL;
}

size_t pmud_reading_skipped_count(const struct pmud_reading *reading)
{
    return json_array_size(json_object_get(reading->body, "skipped"));
}

const char *pmud_reading_skipped(const struct pmud_reading *reading, size_t index)
{
    return json_string_value(json_array_get(json_object_get(reading->body, "skipped"), index));
}

const char *pmud_reading_isolated(const struct pmud_reading *reading)
{
    return message_string(reading->body, "isolated");
}
