#include "client/pmuctl/command.h"

static const struct kind {
    const char *singular;
    const char *plural;
    const char *title;
} kinds[] = {
    {"event", "events", "EVENT"},
    {"category", "categories", "CATEGORY"},
    {"metric", "metrics", "METRIC"},
};

static const char *find_kind(const char *word)
{
    for (size_t i = 0; word && i < ARRAY_LENGTH(kinds); i++) {
        if (strcmp(word, kinds[i].plural) == 0 || strcmp(word, kinds[i].singular) == 0)
            return kinds[i].singular;
    }
    return NULL;
}

static void describe_item(const json_t *item, struct buffer *out)
{
    const json_t *parts = json_object_get(item, json_object_get(item, "expr") ? "expr" : "events");

    buffer_append_text(out, member_text(item, "description"));
    if (*member_text(item, "unit"))
        buffer_printf(out, " (in %s)", member_text(item, "unit"));
    if (*member_text(item, "alias"))
        buffer_printf(out, " (also %s)", member_text(item, "alias"));
    if (parts) {
        buffer_append_text(out, out->length ? ": " : "");
        append_joined(out, parts, ", ");
    }
}

/* Many items share a reason, so each reason is given once, as a numbered note. */
static size_t note_number(json_t *reasons, const char *reason)
{
    json_int_t number = json_integer_value(json_object_get(reasons, reason));

    if (!number) {
        number = (json_int_t)json_object_size(reasons) + 1;
        json_object_set_new(reasons, reason, json_integer(number));
    }
    return (size_t)number;
}

static void add_item(struct table *table, const json_t *item, json_t *reasons)
{
    struct buffer description = {0};

    table_add(table, member_text(item, "name"));
    if (json_is_false(json_object_get(item, "supported")))
        table_printf(table, "no [%zu]", note_number(reasons, member_text(item, "reason")));
    else
        table_add(table, "yes");
    describe_item(item, &description);
    table_take(table, &description);
}

static void print_kind(struct output *output, const struct kind *kind, const json_t *items,
                       json_t *reasons)
{
    const struct table_column columns[] = {
        {.title = kind->title}, {.title = "SUPPORTED"}, {.title = "DESCRIPTION"}};
    CLEANUP(table_free) struct table table = TABLE_OF(columns);

    for (size_t i = 0; i < json_array_size(items); i++) {
        if (strcmp(member_text(json_array_get(items, i), "kind"), kind->singular) == 0)
            add_item(&table, json_array_get(items, i), reasons);
    }
    table_print_section(&table, output);
}

static void print_items(struct output *output, const json_t *items)
{
    json_auto_t *reasons = json_object();
    const char *reason;
    json_t *number;
    char label[32];

    output->text.failed |= !reasons;
    for (size_t i = 0; i < ARRAY_LENGTH(kinds); i++)
        print_kind(output, &kinds[i], items, reasons);
    buffer_append_text(&output->text, json_object_size(reasons) ? "\n" : "");
    json_object_foreach (reasons, reason, number) {
        snprintf(label, sizeof(label), "[%" JSON_INTEGER_FORMAT "] ", json_integer_value(number));
        output_paragraph(output, label, reason);
    }
}

static json_t *fetch(struct context *context, const char *kind, const char *pattern)
{
    json_auto_t *params = json_object();

    if (!params_set(params, "kind", kind) || !params_set(params, "match", pattern) ||
        !params_set(params, "model", context->options.model))
        return NULL;
    return context_call(context, "events.list", params);
}

int command_list(struct context *context)
{
    char **words = context->options.words;
    const char *kind = find_kind(words[0]);
    const char *pattern = words[kind ? 1 : 0];

    if (!kind && context->options.word_count > 1) {
        complain("'%s' is not events, categories or metrics; give one pattern, in quotes if it "
                 "is a glob",
                 words[0]);
        return EXIT_USAGE;
    }

    json_auto_t *result = fetch(context, kind, pattern);
    const json_t *items = json_object_get(result, "items");

    if (!result || context_print_json(context, result))
        return exit_status(result);
    if (json_array_size(items) == 0)
        complain("no name matches '%s'; try a shorter part of one, or a glob",
                 pattern ? pattern : "");
    print_items(&context->output, items);
    return exit_status(json_array_size(items) > 0);
}
