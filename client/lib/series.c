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
static size_t find_status(const struct node *node)
{
    const char *name = node_string(node);
    size_t status = name ? 0 : ARRAY_LENGTH(status_names);

    while (status < ARRAY_LENGTH(status_names) && strcmp(name, status_names[status]) != 0)
        status++;
    return status;
}

static bool is_status(const struct node *node)
{
    return find_status(node) < ARRAY_LENGTH(status_names);
}

static bool is_quantity(const struct node *node)
{
    return !node || node->type == NODE_INTEGER || node->type == NODE_REAL ||
           node->type == NODE_NULL;
}

static inline bool parse_column(struct column *column, const struct node *total,
                                const struct node *array, size_t key_count,
                                bool (*is_valid)(const struct node *))
{
    *column = (struct column){.total = total};
    if (!array || array->type == NODE_NULL)
        return is_valid(total);
    if (array->type != NODE_ARRAY || array->size != key_count + 1)
        return false;
    column->by_key = array + 1;
    for (size_t key = 0; key < key_count; key++) {
        if (!is_valid(&column->by_key[key]))
            return false;
    }
    return is_valid(total);
}

bool series_parse(struct pmud_series *series, const struct node *name, size_t key_count)
{
    const struct node *body = name + 1;

    *series = (struct pmud_series){
        .name = name->text,
        .unit = node_string(node_member(body, "unit")),
        .reason = node_string(node_member(body, "reason")),
        .raw = node_member(body, "raw"),
        .error = node_member(body, "error"),
        .key_count = key_count,
    };
    return parse_column(&series->status, node_member(body, "status"), node_member(body, "statuses"),
                        key_count, is_status) &&
           parse_column(&series->value, node_member(body, "value"), node_member(body, "values"),
                        key_count, is_quantity) &&
           parse_column(&series->enabled, node_member(body, "enabled_s"),
                        node_member(body, "enabled_values"), key_count, is_quantity) &&
           parse_column(&series->running, node_member(body, "running_s"),
                        node_member(body, "running_values"), key_count, is_quantity);
}

static const struct node *cell(const struct pmud_series *series, const struct column *column,
                               size_t key)
{
    if (key == PMUD_TOTAL)
        return column->total;
    return column->by_key && key < series->key_count ? &column->by_key[key] : NULL;
}

const char *pmud_series_name(const struct pmud_series *series)
{
    return series->name;
}

const char *pmud_series_unit(const struct pmud_series *series)
{
    return series->unit;
}

const char *pmud_series_reason(const struct pmud_series *series)
{
    return series->reason;
}

enum pmud_status pmud_series_status(const struct pmud_series *series, size_t key)
{
    const struct node *status = cell(series, &series->status, key);

    return (enum pmud_status)find_status(status ? status : series->status.total);
}

double pmud_series_value(const struct pmud_series *series, size_t key)
{
    return node_number(cell(series, &series->value, key));
}

bool pmud_series_count(const struct pmud_series *series, size_t key, uint64_t *count)
{
    return node_unsigned(cell(series, &series->value, key), count);
}

const char *pmud_series_text(const struct pmud_series *series, size_t key)
{
    const struct node *value = cell(series, &series->value, key);

    return value && value->type != NODE_NULL ? value->text : NULL;
}

double pmud_series_raw(const struct pmud_series *series)
{
    return node_number(series->raw);
}

double pmud_series_error(const struct pmud_series *series)
{
    return node_number(series->error);
}

double pmud_series_enabled_s(const struct pmud_series *series, size_t key)
{
    return node_number(cell(series, &series->enabled, key));
}

double pmud_series_running_s(const struct pmud_series *series, size_t key)
{
    return node_number(cell(series, &series->running, key));
}
