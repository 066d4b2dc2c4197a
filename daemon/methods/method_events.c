/* events.list and events.explain. */
#include <ctype.h>
#include <inttypes.h>

#include "daemon/methods/emit_reading.h"
#include "daemon/methods/params.h"
#include "daemon/methods/table.h"

/* In the order of the bits of `enum catalog_kind`. */
static const char *const kind_names[] = {"event", "category", "metric", NULL};

#define KIND_ANY (ARRAY_LENGTH(kind_names) - 1)

static bool emit_item(void *context, const struct catalog_item *item)
{
    struct buffer *out = context;

    emit_open(out, NULL, '{');
    emit_text(out, "name", item->name);
    emit_text(out, "kind", kind_names[__builtin_ctz(item->kind)]);
    emit_text(out, "description", item->description);
    emit_bool(out, "supported", !item->reason);
    emit_text(out, "reason", item->reason);
    emit_optional_text(out, "alias", item->alias);
    emit_optional_text(out, "unit", item->unit);
    if (item->kind != CATALOG_EVENT)
        emit_texts(out, "events", item->events, item->event_count);
    emit_optional_text(out, "expr", item->expression);
    emit_close(out, '}');
    return !out->failed;
}

static struct quota *quota_of(const struct client *client)
{
    return user_quota(connection_call(client->connection)->user);
}

void listing_end(struct client *client)
{
    client->list_position = (struct list_position){0};
    buffer_free(&client->listed);
    quota_charge(quota_of(client), RESOURCE_MEMORY, &client->listed_memory, 0);
}

static bool list_some(struct client *client, const char *model, unsigned kinds, const char *match,
                      struct error *error)
{
    struct buffer *items = &client->listed;

    if (!items->length)
        buffer_append_text(items, "[");
    if (!catalog_list(client->services->catalog, model, kinds, match, &client->list_position,
                      emit_item, items, error))
        return false;
    if (items->failed)
        return FAIL_MEMORY(error);
    quota_charge(quota_of(client), RESOURCE_MEMORY, &client->listed_memory, items->capacity);
    return quota_check(quota_of(client), RESOURCE_MEMORY, 0, error);
}

/* perf's tables make it long, so the request is served again and again, for a step each time. */
bool method_events_list(struct call *call, struct error *error)
{
    const char *match = NULL;
    const char *model = NULL;
    unsigned kind = KIND_ANY;

    if (!param_choice(call->params, "kind", kind_names, &kind, error) ||
        !param_text(call->params, "match", &match, error) ||
        !param_text(call->params, "model", &model, error))
        return false;
    if (match && strlen(match) > PROTO_NAME_MAX)
        return FAIL(error, ERROR_LIMIT, "\"match\" may have at most %d bytes; shorten it",
                    PROTO_NAME_MAX);

    struct client *client = call->client;
    unsigned kinds = kind == KIND_ANY ? (1U << KIND_ANY) - 1 : 1U << kind;

    /* An earlier list may have been refused between two steps. */
    if (!call->repeated)
        listing_end(client);
    if (!list_some(client, model, kinds, match, error)) {
        listing_end(client);
        return false;
    }
    if (!client->list_position.finished) {
        connection_repeat(client->connection);
        return true;
    }

    struct buffer *out = reply_begin(call);

    emit_key(out, "items");
    buffer_append(out, client->listed.data, client->listed.length);
    emit_close(out, ']');
    listing_end(client);
    return reply_end(call, error);
}

static void emit_hex(struct buffer *out, const char *key, uint64_t number)
{
    emit_key(out, key);
    buffer_printf(out, "\"0x%" PRIx64 "\"", number);
}

static void emit_counters(struct buffer *out, const struct encoding *encoding)
{
    emit_open(out, "counters", '[');
    for (counter_mask rest = encoding->counters; rest; rest &= rest - 1) {
        const char *name = pmu_counter_name(rest & -rest);

        if (isdigit((unsigned char)*name))
            emit_integer(out, NULL, strtol(name, NULL, 10));
        else
            emit_text(out, NULL, name);
    }
    emit_close(out, ']');
}

static void emit_encoding(struct buffer *out, const struct encoding *encoding)
{
    const struct event_code *code = &encoding->code;

    emit_integer(out, "type", code->type);
    emit_hex(out, "config", code->config);
    if (code->config1)
        emit_hex(out, "config1", code->config1);
    if (code->config2)
        emit_hex(out, "config2", code->config2);
    if (code->exclude_user)
        emit_bool(out, "exclude_user", true);
    if (code->exclude_kernel)
        emit_bool(out, "exclude_kernel", true);
    if (code->exclude_guest)
        emit_bool(out, "exclude_guest", true);
    if (code->exclude_host)
        emit_bool(out, "exclude_host", true);
    emit_counters(out, encoding);
    emit_text(out, "pmu", encoding->pmu->name);
}

static void emit_parts(struct buffer *out, const struct selected_event *event)
{
    emit_open(out, "parts", '[');
    for (size_t i = 0; i < event->part_count; i++) {
        emit_open(out, NULL, '{');
        emit_encoding(out, &event->parts[i]);
        emit_close(out, '}');
    }
    emit_close(out, ']');
}

static void emit_event(struct buffer *out, const struct selected_event *event)
{
    emit_open(out, event->name, '{');
    if (event->part_count)
        emit_encoding(out, &event->parts[0]);
    else
        emit_bool(out, "from_file", true);
    emit_optional_text(out, "spelling", event->spelling);
    if (selected_event_is_level(event) ||
        (event->part_count && event->parts[0].pmu->kind == PMU_UNCORE))
        emit_bool(out, "system_wide", true);
    emit_optional_text(out, "unit", event->unit);
    if (event->scale != 1)
        emit_real(out, "scale", event->scale);
    if (event->part_count > 1)
        emit_parts(out, event);
    emit_close(out, '}');
}

static void emit_names(struct buffer *out, const char *key, const struct selection *selection,
                       const size_t *indexes, size_t count)
{
    emit_open(out, key, '[');
    for (size_t i = 0; i < count; i++)
        emit_text(out, NULL, selection->events[indexes[i]].name);
    emit_close(out, ']');
}

static void emit_explanation(struct buffer *out, const struct explanation *explanation)
{
    const struct selection *selection = explanation->selection;

    emit_open(out, "events", '{');
    for (size_t i = 0; i < selection->event_count; i++) {
        const struct selected_event *event = &selection->events[i];

        if (event->part_count || (event->file != FILE_EVENT_NONE && !event->reason))
            emit_event(out, event);
    }
    emit_close(out, '}');
    emit_open(out, "metrics", '{');
    for (size_t i = 0; i < selection->metric_count; i++) {
        const struct selected_metric *metric = &selection->metrics[i];

        emit_names(out, metric->name, selection, metric->inputs, metric->input_count);
    }
    emit_close(out, '}');
    emit_open(out, "formulas", '{');
    for (size_t i = 0; i < selection->metric_count; i++)
        emit_optional_text(out, selection->metrics[i].name, selection->metrics[i].text);
    emit_close(out, '}');
    emit_unsupported(out, selection);
    emit_open(out, "groups", '[');
    for (size_t i = 0; i < explanation->group_count; i++) {
        const struct explained_group *group = &explanation->groups[i];

        emit_names(out, NULL, selection, group->events, group->event_count);
    }
    emit_close(out, ']');
    emit_open(out, "group_pmus", '[');
    for (size_t i = 0; i < explanation->group_count; i++)
        emit_text(out, NULL, explanation->groups[i].pmu->name);
    emit_close(out, ']');
}

bool method_events_explain(struct call *call, struct error *error)
{
    CLEANUP(name_params_free) struct name_params names = {0};
    const char *model = NULL;

    if (!param_names(call->params, PROTO_EVENTS_EXPLAIN, &names, error) ||
        !param_text(call->params, "model", &model, error))
        return false;

    struct catalog_request request = {names.events.items, names.events.count, names.metrics,
                                      .metric_count = names.metric_count};
    struct explanation *explanation =
        catalog_explain(call_services(call)->catalog, model, &request, error);

    if (!explanation)
        return false;
    emit_explanation(reply_begin(call), explanation);
    explanation_free(explanation);
    return reply_end(call, error);
}
