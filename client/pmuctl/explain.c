#include "client/pmuctl/command.h"

static void describe_details(const json_t *encoding, struct buffer *out)
{
    static const char *const names[] = {"from_file",    "config1",        "config2",
                                        "exclude_user", "exclude_kernel", "exclude_guest",
                                        "exclude_host", "unit",           "scale"};

    for (size_t i = 0; i < ARRAY_LENGTH(names); i++) {
        const json_t *value = json_object_get(encoding, names[i]);

        if (!value || json_is_false(value))
            continue;
        buffer_printf(out, "%s%s%s", out->length ? " " : "", names[i],
                      json_is_true(value) ? "" : "=");
        append_joined(out, value, "");
    }
}

static void add_encoding(struct table *table, const char *name, const json_t *encoding)
{
    struct buffer details = {0};

    table_add(table, name);
    table_add_member(table, encoding, "pmu");
    table_add_member(table, encoding, "type");
    table_add_member(table, encoding, "config");
    table_add_member(table, encoding, "counters");
    describe_details(encoding, &details);
    table_take(table, &details);
}

static void print_events(struct output *output, json_t *events)
{
    static const struct table_column columns[] = {
        {.title = "EVENT"},  {.title = "PMU"},      {.title = "TYPE", .right = true},
        {.title = "CONFIG"}, {.title = "COUNTERS"}, {.title = "DETAILS"},
    };
    CLEANUP(table_free) struct table table = TABLE_OF(columns);
    const char *name;
    json_t *event;

    json_object_foreach (events, name, event) {
        const json_t *parts = json_object_get(event, "parts");

        if (json_array_size(parts) == 0)
            add_encoding(&table, name, event);
        for (size_t i = 0; i < json_array_size(parts); i++)
            add_encoding(&table, name, json_array_get(parts, i));
    }
    table_print(&table, output);
}

static void add_pair(struct table *table, const char *name, const json_t *value)
{
    struct buffer text = {0};

    table_add(table, name);
    append_joined(&text, value, ", ");
    table_take(table, &text);
}

static void print_pairs(struct output *output, const char *left, const char *right, json_t *pairs)
{
    const struct table_column columns[] = {{.title = left}, {.title = right}};
    CLEANUP(table_free) struct table table = TABLE_OF(columns);
    const char *name;
    json_t *value;

    json_object_foreach (pairs, name, value)
        add_pair(&table, name, value);
    table_print_section(&table, output);
}

static void print_groups(struct output *output, const json_t *groups, const json_t *pmus)
{
    static const struct table_column columns[] = {
        {.title = "GROUP"}, {.title = "PMU"}, {.title = "EVENTS"}};
    CLEANUP(table_free) struct table table = TABLE_OF(columns);

    for (size_t i = 0; i < json_array_size(groups); i++) {
        table_printf(&table, "%zu", i + 1);
        add_pair(&table, json_string_value(json_array_get(pmus, i)), json_array_get(groups, i));
    }
    table_print_section(&table, output);
}

static json_t *fetch(struct context *context)
{
    json_auto_t *params = json_pack("{s:[]}", "events");
    size_t length;

    for (char **word = context->options.words; *word; word++) {
        const char *list = *word;

        for (const char *name; (name = pmud_next_event(&list, &length));) {
            if (!params_append(json_object_get(params, "events"), name, length))
                return NULL;
        }
    }
    if (!params_set(params, "model", context->options.model))
        return NULL;
    return context_call(context, "events.explain", params);
}

int command_explain(struct context *context)
{
    json_auto_t *result = fetch(context);
    struct output *output = &context->output;

    if (!result || context_print_json(context, result))
        return exit_status(result);
    print_events(output, json_object_get(result, "events"));
    print_pairs(output, "METRIC", "INPUTS", json_object_get(result, "metrics"));
    print_pairs(output, "METRIC", "FORMULA", json_object_get(result, "formulas"));
    print_groups(output, json_object_get(result, "groups"), json_object_get(result, "group_pmus"));
    print_pairs(output, "UNSUPPORTED", "REASON", json_object_get(result, "unsupported"));
    return EXIT_SUCCESS;
}
