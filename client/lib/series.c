#include "client/lib/series.h"

#include <string.h>

static const char *const status_names[] = {
    [PMUD_STATUS_EXACT] = "exact",
    [PMUD_STATUS_ESTIMATED] = "estimated",
    [PMUD_STATUS_PARTIAL] = "partial",
    [PMUD_STATUS_NOT_COUNTED] = "not_counted",
    [PMUD_STATUS_UNSUPPORTED] = "unsupported",
};

const char *pmud_status_name(enum pmud_status status)
{
    return (size_t)status < ARRAY_LENGTH(status_names) ? status_names[status] : NULL;
}

/* Past the last status if it names none. */
static size_t find_status(const json_t *json)
{
    const char *name = json_string_value(json);

    for (size_t status = 0; name && status < ARRAY_LENGTH(status_names); status++) {
        if (strcmp(name, status_names[status]) == 0)
            return status;
    }
    return ARRAY_LENGTH(status_names);
}

static bool is_status(const json_t *json)
{
    return find_status(json) < ARRAY_LENGTH(status_names);
}

static bool is_quantity(const json_t *json)
{
    return !json || json_is_number(json) || json_is_null(json);
}

static bool is_well_formed(struct column column, size_t key_count, bool (*is_valid)(const json_t *))
{
    if (!column.by_key || json_is_null(column.by_key))
        return is_valid(column.total);
    if (!json_is_array(column.by_key) || json_array_size(column.by_key) != key_count)
        return false;
    for (size_t key = 0; key < key_count; key++) {
        if (!is_valid(json_array_get(column.by_key, key)))
            return false;
    }
    return is_valid(column.total);
}

static struct column find_column(const json_t *body, const char *total, const char *by_key)
{
    return (struct column){json_object_get(body, total), json_object_get(body, by_key)};
}

bool series_parse(struct pmud_series *series, const char *name, struct message body,
                  size_t key_count, struct pmud_error *error)
{
    struct message total = message_member(body, "value");
    struct message values = message_member(body, "values");

    *series = (struct pmud_series){
        .name = name,
        .body = body.json,
        .status = find_column(body.json, "status", "statuses"),
        .value = {total.json, values.json},
        .enabled = find_column(body.json, "enabled_s", "enabled_values"),
        .running = find_column(body.json, "running_s", "running_values"),
    };
    if (!is_well_formed(series->status, key_count, is_status) ||
        !is_well_formed(series->value, key_count, is_quantity) ||
        !is_well_formed(series->enabled, key_count, is_quantity) ||
        !is_well_formed(series->running, key_count, is_quantity))
        return FAILURE_PROTOCOL(error, "a malformed reading");
    series->total_text = strndup(total.json ? total.text.text : "", total.text.length);
    series->texts = message_item_texts(values);
    if (!series->total_text || !series->texts)
        return FAILURE_MEMORY(error);
    return true;
}

void series_free(struct pmud_series *series)
{
    free(series->total_text);
    free(series->texts);
}

static const json_t *cell(struct column column, size_t key)
{
    return key == PMUD_TOTAL ? column.total : json_array_get(column.by_key, key);
}

const char *pmud_series_name(const struct pmud_series *series)
{
    return series->name;
}

const char *pmud_series_unit(const struct pmud_series *series)
{
    return message_string(series->body, "unit");
}

bool pmud_series_is_level(const struct pmud_series *series)
{
    const char *kind = message_string(series->body, "kind");

    return kind && strcmp(kind, "level") == 0;
}

const char *pmud_series_scope(const struct pmud_series *series)
{
    return message_string(series->body, "scope");
}

const char *pmud_series_scope_id(const struct pmud_series *series, size_t key)
{
    if (!pmud_series_scope(series))
        return NULL;
    return json_string_value(json_array_get(json_object_get(series->body, "units"), key));
}

const char *pmud_series_reason(const struct pmud_series *series)
{
    return message_string(series->body, "reason");
}

const char *pmud_series_cause(const struct pmud_series *series, size_t key, size_t index)
{
    const json_t *causes = cell(find_column(series->body, "causes", "cause_values"), key);

    return json_string_value(json_array_get(causes, index));
}

uint64_t pmud_series_gaps(const struct pmud_series *series, size_t key)
{
    return (uint64_t)json_integer_value(cell(find_column(series->body, "gaps", "gap_values"), key));
}

const char *pmud_series_formula(const struct pmud_series *series)
{
    return message_string(series->body, "formula");
}

enum pmud_status pmud_series_status(const struct pmud_series *series, size_t key)
{
    const json_t *status = cell(series->status, key);

    return (enum pmud_status)find_status(status ? status : series->status.total);
}

double pmud_series_value(const struct pmud_series *series, size_t key)
{
    return message_number(cell(series->value, key));
}

bool pmud_series_count(const struct pmud_series *series, size_t key, uint64_t *count)
{
    const json_t *value = cell(series->value, key);

    if (!json_is_integer(value) || json_integer_value(value) < 0)
        return false;
    *count = (uint64_t)json_integer_value(value);
    return true;
}

const char *pmud_series_text(const struct pmud_series *series, size_t key)
{
    const json_t *value = cell(series->value, key);

    if (!json_is_number(value))
        return NULL;
    return key == PMUD_TOTAL ? series->total_text : series->texts[key];
}

double pmud_series_raw(const struct pmud_series *series)
{
    return message_number(json_object_get(series->body, "raw"));
}

double pmud_series_error(const struct pmud_series *series)
{
    return message_number(json_object_get(series->body, "error"));
}

double pmud_series_enabled_s(const struct pmud_series *series, size_t key)
{
    return message_number(cell(series->enabled, key));
}

double pmud_series_running_s(const struct pmud_series *series, size_t key)
{
    return message_number(cell(series->running, key));
}
