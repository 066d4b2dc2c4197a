#include "daemon/session/columns.h"

#include "base/array.h"
#include "base/random.h"

static uint64_t hash_encoding(const struct encoding *encoding)
{
    const struct event_code *code = &encoding->identity;
    uint64_t kind = event_code_kind(code);

    return random_mix(random_mix(random_mix(random_mix(kind + 1) ^ code->config) ^ code->config1) ^
                      code->config2);
}

static bool is_core(const struct selected_event *event)
{
    return !event->reason && event->part_count && event->parts[0].pmu->kind == PMU_CORE;
}

enum bundle_kind { BUNDLE_CATEGORY, BUNDLE_METRIC };

/* The same for the same events, whoever asks and in whatever order. 0 if it binds nothing. */
static uint64_t bundle_of(const struct selection *selection, const size_t *members, size_t count,
                          enum bundle_kind kind)
{
    uint64_t hash = kind;
    size_t core_events = 0;

    for (size_t i = 0; i < count; i++) {
        if (is_core(&selection->events[members[i]])) {
            hash += hash_encoding(selection->events[members[i]].parts);
            core_events++;
        }
    }
    return core_events > 1 ? random_mix(hash) | 1 : 0;
}

static bool add_items(struct event_list *event_list, const struct selected_event *event,
                      struct event_item item)
{
    for (size_t i = 0; !event->reason && i < event->part_count; i++) {
        if (!ARRAY_RESERVE(event_list->items, event_list->count))
            return false;
        item.encoding = &event->parts[i];
        event_list->items[event_list->count++] = item;
    }
    return true;
}

static bool add_metric(struct columns *columns, const struct selection *selection, size_t index,
                       enum metric_input_columns inputs, bool *listed)
{
    const struct selected_metric *metric = &selection->metrics[index];
    bool own_inputs = inputs == METRIC_INPUTS_OWN && metric->input_count > 1;
    uint64_t bundle = bundle_of(selection, metric->inputs, metric->input_count, BUNDLE_METRIC);

    for (size_t i = 0; i < metric->input_count; i++) {
        size_t event = metric->inputs[i];
        bool bound = bundle && is_core(&selection->events[event]);
        bool further = own_inputs || (bound && listed[event]);
        struct event_item item = {.bundle = bound ? bundle : 0, .tight = bound, .column = event};

        if (bound && !listed[event]) {
            listed[event] = true;
            if (!add_items(&columns->event_list, &selection->events[event], item))
                return false;
        }
        item.column = further ? columns->event_list.column_count++ : event;
        columns->events[item.column] = event;
        columns->inputs[index][i] = item.column;
        if (further && !add_items(&columns->event_list, &selection->events[event], item))
            return false;
    }
    return true;
}

static bool add_category(struct columns *columns, const struct selection *selection,
                         const struct selected_category *category, bool *listed)
{
    uint64_t bundle = bundle_of(selection, category->members, category->member_count,
                                category->is_group ? BUNDLE_METRIC : BUNDLE_CATEGORY);

    for (size_t i = 0; bundle && i < category->member_count; i++) {
        size_t event = category->members[i];
        size_t column = listed[event] ? EVENT_NO_COLUMN : event;

        if (!is_core(&selection->events[event]))
            continue;
        listed[event] = true;
        if (!add_items(&columns->event_list, &selection->events[event],
                       (struct event_item){
                           .bundle = bundle, .tight = category->is_group, .column = column}))
            return false;
    }
    return true;
}

/* `listed` says whether each event's own column is in the event list yet. */
static bool add_all(struct columns *columns, const struct selection *selection,
                    enum metric_input_columns inputs, bool *listed)
{
    for (size_t i = 0; i < selection->metric_count; i++)
        if (!add_metric(columns, selection, i, inputs, listed))
            return false;
    for (size_t i = 0; i < selection->category_count; i++)
        if (!add_category(columns, selection, &selection->categories[i], listed))
            return false;
    for (size_t i = 0; i < selection->event_count; i++) {
        columns->events[i] = i;
        if (!listed[i] && !add_items(&columns->event_list, &selection->events[i],
                                     (struct event_item){.column = i}))
            return false;
    }
    return true;
}

bool columns_init(struct columns *columns, const struct selection *selection,
                  enum metric_input_columns inputs, uint64_t *next_id)
{
    size_t most = selection->event_count + 1;

    for (size_t i = 0; i < selection->metric_count; i++)
        most += selection->metrics[i].input_count;
    *columns = (struct columns){
        .event_list.column_count = selection->event_count,
        .events = calloc(most, sizeof(*columns->events)),
        .ids = calloc(most, sizeof(*columns->ids)),
        .births = calloc(most, sizeof(*columns->births)),
        .inputs = calloc(selection->metric_count + 1, sizeof(*columns->inputs)),
    };
    if (!columns->events || !columns->ids || !columns->births || !columns->inputs)
        return false;

    bool *listed = calloc(selection->event_count + 1, sizeof(*listed));
    bool built = listed && add_all(columns, selection, inputs, listed);

    free(listed);
    for (size_t i = 0; i < columns->event_list.column_count; i++) {
        columns->ids[i].own = columns->ids[i].origin = (*next_id)++;
        columns->births[i] = columns->ids[0].own;
    }
    return built;
}

void columns_free(struct columns *columns)
{
    free(columns->event_list.items);
    free(columns->events);
    free(columns->ids);
    free(columns->births);
    free(columns->inputs);
}

uint64_t columns_signature(const struct columns *columns)
{
    uint64_t hash = 0;

    for (size_t i = 0; i < columns->event_list.count; i++)
        hash += hash_encoding(columns->event_list.items[i].encoding);
    return hash;
}
