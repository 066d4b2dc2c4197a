#include "daemon/methods/params.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "daemon/catalog/selection.h"
#include "proto/protocol.h"

struct list_rules {
    const char *name;
    const char *expected;
    bool lone_string_allowed;
    size_t count_max;
    size_t length_max;
};

void error_append_choices(struct error *error, const char *const *choices)
{
    for (size_t i = 0; choices[i]; i++) {
        size_t length = strlen(error->message);

        snprintf(error->message + length, sizeof(error->message) - length, "%s%s", i ? ", " : "",
                 choices[i]);
    }
}

/* The index of the final NULL if the text is not there. */
static unsigned find_choice(const char *const *choices, const char *text)
{
    unsigned index = 0;

    while (choices[index] && strcmp(choices[index], text) != 0)
        index++;
    return index;
}

static bool refuse_unknown(const char *name, const char *method, const char *const *names,
                           struct error *error)
{
    error_set(error, ERROR_INVALID, "unknown parameter \"%.100s\"; %s takes %s", name, method,
              names[0] ? "" : "none");
    error_append_choices(error, names);
    return false;
}

static bool refuse_missing(const char *method, const char *name, struct error *error)
{
    return FAIL(error, ERROR_INVALID, "%s needs the parameter \"%s\"; add it to \"params\"", method,
                name);
}

bool params_check(json_t *params, const char *method, const char *const *names, size_t required,
                  struct error *error)
{
    if (json_array_size(params))
        return FAIL(error, ERROR_INVALID,
                    "parameters go by name; make \"params\" an object instead of an array");
    for (void *member = json_object_iter(params); member;
         member = json_object_iter_next(params, member))
        if (!names[find_choice(names, json_object_iter_key(member))])
            return refuse_unknown(json_object_iter_key(member), method, names, error);
    for (size_t i = 0; i < required; i++)
        if (!json_object_get(params, names[i]))
            return refuse_missing(method, names[i], error);
    return true;
}

static bool take_text(const json_t *value, const char *name, const char *expected, const char **out,
                      struct error *error)
{
    if (!json_is_string(value))
        return FAIL(error, ERROR_INVALID, "\"%s\" must be %s", name, expected);
    if (strlen(json_string_value(value)) != json_string_length(value))
        return FAIL(error, ERROR_INVALID, "\"%s\" holds a NUL character; remove it", name);
    *out = json_string_value(value);
    return true;
}

bool param_text(json_t *params, const char *name, const char **out, struct error *error)
{
    const json_t *value = json_object_get(params, name);

    return !value || take_text(value, name, "a string", out, error);
}

bool param_bool(json_t *params, const char *name, bool *out, struct error *error)
{
    const json_t *value = json_object_get(params, name);

    if (value && !json_is_boolean(value))
        return FAIL(error, ERROR_INVALID, "\"%s\" must be true or false", name);
    if (value)
        *out = json_is_true(value);
    return true;
}

static bool is_whole_number(const json_t *value, uint32_t least, uint32_t most)
{
    double number = json_number_value(value);

    return json_is_number(value) && number >= least && number <= most && number == floor(number);
}

bool param_number(json_t *params, const char *name, uint32_t least, uint32_t most, uint32_t *out,
                  struct error *error)
{
    const json_t *value = json_object_get(params, name);

    if (!value)
        return true;
    if (!is_whole_number(value, least, most))
        return FAIL(error, ERROR_INVALID, "\"%s\" must be a whole number from %u to %u", name,
                    least, most);
    *out = (uint32_t)json_number_value(value);
    return true;
}

bool param_ids(json_t *params, const char *name, pid_t *ids, size_t *count, struct error *error)
{
    const json_t *value = json_object_get(params, name);
    size_t given = json_is_array(value) ? json_array_size(value) : 1;

    if (!value)
        return true;
    if (given > PROTO_TASKS_MAX)
        return FAIL(error, ERROR_LIMIT, "\"%s\" has %zu items and the limit is %d; count a cgroup",
                    name, given, PROTO_TASKS_MAX);
    for (size_t i = 0; i < given || i == 0; i++) {
        const json_t *item = json_is_array(value) ? json_array_get(value, i) : value;

        if (!is_whole_number(item, 1, INT32_MAX))
            return FAIL(error, ERROR_INVALID,
                        "\"%s\" must be a whole number from 1 to %d, or a list of one or more",
                        name, INT32_MAX);
        ids[i] = (pid_t)json_number_value(item);
        for (size_t earlier = 0; earlier < i; earlier++)
            if (ids[earlier] == ids[i])
                return FAIL(error, ERROR_INVALID, "\"%s\" has %d twice; give it once", name,
                            ids[i]);
    }
    *count = given;
    return true;
}

bool param_choice(json_t *params, const char *name, const char *const *choices, unsigned *out,
                  struct error *error)
{
    const char *text = NULL;

    if (!param_text(params, name, &text, error))
        return false;
    if (!text)
        return true;
    *out = find_choice(choices, text);
    if (choices[*out])
        return true;
    error_set(error, ERROR_INVALID, "\"%s\" cannot be \"%.100s\"; use one of ", name, text);
    error_append_choices(error, choices);
    return false;
}

void text_list_free(struct text_list *list)
{
    free(list->items);
}

static bool take_item(const json_t *item, const struct list_rules *rules, struct text_list *out,
                      struct error *error)
{
    if (json_string_length(item) > rules->length_max)
        return FAIL(error, ERROR_LIMIT,
                    "an item of \"%s\" has %zu bytes and the limit is %zu; shorten it", rules->name,
                    json_string_length(item), rules->length_max);
    return take_text(item, rules->name, rules->expected, &out->items[out->count++], error);
}

static bool param_list(json_t *params, const struct list_rules *rules, struct text_list *out,
                       struct error *error)
{
    const json_t *value = json_object_get(params, rules->name);
    bool lone = rules->lone_string_allowed && json_is_string(value);
    size_t count = lone ? 1 : json_array_size(value);

    if (!value)
        return true;
    if (count == 0)
        return FAIL(error, ERROR_INVALID, "\"%s\" must be %s", rules->name, rules->expected);
    if (count > rules->count_max)
        return FAIL(error, ERROR_LIMIT,
                    "\"%s\" has %zu items and the limit is %zu; spread them over several requests",
                    rules->name, count, rules->count_max);
    out->items = calloc(count, sizeof(*out->items));
    if (!out->items)
        return FAIL_MEMORY(error);
    while (out->count < count)
        if (!take_item(lone ? value : json_array_get(value, out->count), rules, out, error))
            return false;
    return true;
}

static bool param_events(json_t *params, struct text_list *out, struct error *error)
{
    static const struct list_rules rules = {
        .name = "events",
        .expected = "a list of one or more names, such as [\"cycles\", \"page-faults\"]",
        .count_max = SELECTION_EVENTS_MAX,
        /* The catalog holds a single name to its own, lower limit. */
        .length_max = PROTO_GROUP_MAX,
    };

    return param_list(params, &rules, out, error);
}

bool param_cgroups(json_t *params, struct text_list *out, struct error *error)
{
    static const struct list_rules rules = {
        .name = "cgroup",
        .expected = "a path or glob such as \"system.slice/*.service\", or a list of one or more",
        .lone_string_allowed = true,
        .count_max = PROTO_CGROUPS_MAX,
        .length_max = PROTO_PATH_MAX,
    };

    return param_list(params, &rules, out, error);
}

static const char metrics_form[] =
    "an object of names and expressions, such as {\"cpi\": \"{cycles} / {instructions}\"}; for a "
    "unit, give {\"expr\": ..., \"unit\": ...} in an expression's place";

static bool take_metric(json_t *value, struct catalog_definition *out, struct error *error)
{
    static const char *const members[] = {"expr", "unit", NULL};

    if (!json_is_object(value))
        return take_text(value, "metrics", metrics_form, &out->expression, error);
    return params_check(value, "a metric", members, 0, error) &&
           take_text(json_object_get(value, "expr"), "metrics", metrics_form, &out->expression,
                     error) &&
           param_text(value, "unit", &out->unit, error);
}

static bool param_metrics(json_t *metrics, struct name_params *out, struct error *error)
{
    if (!json_is_object(metrics))
        return FAIL(error, ERROR_INVALID, "\"metrics\" must be %s", metrics_form);
    out->metrics = calloc(json_object_size(metrics) + 1, sizeof(*out->metrics));
    if (!out->metrics)
        return FAIL_MEMORY(error);
    for (void *member = json_object_iter(metrics); member;
         member = json_object_iter_next(metrics, member)) {
        struct catalog_definition *metric = &out->metrics[out->metric_count++];

        metric->name = json_object_iter_key(member);
        if (!take_metric(json_object_iter_value(member), metric, error))
            return false;
    }
    return true;
}

bool param_names(json_t *params, const char *method, struct name_params *out, struct error *error)
{
    json_t *metrics = json_object_get(params, "metrics");
    json_t *events = json_object_get(params, "events");

    if (metrics && !param_metrics(metrics, out, error))
        return false;
    if (out->metric_count && json_is_array(events) && json_array_size(events) == 0)
        return true;
    if (!out->metric_count && !events)
        return refuse_missing(method, "events", error);
    return param_events(params, &out->events, error);
}

void name_params_free(struct name_params *names)
{
    text_list_free(&names->events);
    free(names->metrics);
}
