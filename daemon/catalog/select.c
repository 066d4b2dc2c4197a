#include "daemon/catalog/select.h"

#include <assert.h>
#include <stdio.h>

#include "base/array.h"
#include "daemon/catalog/resolve.h"
#include "events/expression.h"

#define NESTING_MAX 8
/* Categories that repeat one another could otherwise expand to any number of names. */
#define NAMES_MAX 4096

struct builder {
    struct resolver *resolver;
    struct selection *selection;
    struct error *error;
    /* The definitions being expanded, outermost first. */
    const struct definition *path[NESTING_MAX];
    size_t depth;
    size_t names;
    /* The events of the outermost category so far. */
    bool in_category[SELECTION_EVENTS_MAX];
};

/* A name with the suffix that a category or metric hands down to it. */
struct member {
    struct event_name name;
    char text[EVENT_NAME_MAX + sizeof(":u")];
};

static bool parse_member(struct builder *builder, const char *text, enum event_mode mode,
                         struct member *out)
{
    if (++builder->names > NAMES_MAX)
        return FAIL(builder->error, ERROR_LIMIT, "the list unfolds to more than %d names",
                    NAMES_MAX);
    if (!event_name_parse(text, &out->name, builder->error))
        return false;
    if (mode == MODE_ALL || mode == out->name.mode) {
        snprintf(out->text, sizeof(out->text), "%s", text);
        return true;
    }
    if (out->name.mode != MODE_ALL)
        return FAIL(builder->error, ERROR_INVALID, "\"%s\" holds \"%s\", so it cannot take %s",
                    builder->path[builder->depth - 1]->name, text, event_mode_suffix(mode));
    out->name.mode = mode;
    snprintf(out->text, sizeof(out->text), "%s%s", out->name.base, event_mode_suffix(mode));
    return true;
}

static bool enter(struct builder *builder, const struct definition *definition)
{
    for (size_t i = 0; i < builder->depth; i++)
        if (builder->path[i] == definition)
            return FAIL(builder->error, ERROR_INVALID,
                        "\"%s\" is defined in terms of itself; take it out of \"%s\"",
                        definition->name, builder->path[builder->depth - 1]->name);
    if (builder->depth == NESTING_MAX)
        return FAIL(builder->error, ERROR_LIMIT,
                    "categories and metrics may nest up to %d deep, and \"%s\" goes deeper",
                    NESTING_MAX, builder->path[0]->name);
    builder->path[builder->depth++] = definition;
    return true;
}

static bool add_event(struct builder *builder, const struct member *member, size_t *index)
{
    struct selection *selection = builder->selection;

    for (*index = 0; *index < selection->event_count; ++*index)
        if (strcmp(selection->events[*index].name, member->text) == 0)
            break;
    if (*index == SELECTION_EVENTS_MAX)
        return FAIL(builder->error, ERROR_LIMIT, "one request may name up to %d events; split it",
                    SELECTION_EVENTS_MAX);
    builder->in_category[*index] = true;
    if (*index < selection->event_count)
        return true;
    if (!ARRAY_RESERVE(selection->events, selection->event_count))
        return FAIL_MEMORY(builder->error);

    struct selected_event *event = &selection->events[selection->event_count++];

    *event = (struct selected_event){.name = strdup(member->text)};
    if (!event->name)
        return FAIL_MEMORY(builder->error);
    return resolve_event(builder->resolver, &member->name, event, builder->error);
}

static bool write_metric(struct builder *builder, const struct definition *definition,
                         enum event_mode mode, struct buffer *out);

static bool write_input(struct builder *builder, const char *name, enum event_mode mode,
                        struct buffer *out)
{
    struct member member;
    size_t index;

    if (!parse_member(builder, name, mode, &member))
        return false;

    const struct definition *definition = resolve_definition(builder->resolver, member.name.base);

    if (!definition) {
        buffer_printf(out, "{%s}", member.text);
        return add_event(builder, &member, &index);
    }
    if (!definition->expression)
        return FAIL(builder->error, ERROR_INVALID,
                    "\"%s\" is a category, which has no single value; use its events", name);
    buffer_append_text(out, "(");

    bool written = write_metric(builder, definition, member.name.mode, out);

    buffer_append_text(out, ")");
    return written;
}

/* Writes a metric's expression in terms of events alone, each with the suffix. */
static bool write_metric(struct builder *builder, const struct definition *definition,
                         enum event_mode mode, struct buffer *out)
{
    const char *text = definition->expression;
    size_t start;
    size_t length;

    if (!enter(builder, definition))
        return false;
    for (const char *end; (end = expression_find_name(text, &start, &length)); text = end) {
        char name[EVENT_NAME_MAX + 2];

        snprintf(name, sizeof(name), "%.*s", (int)length, text + start);
        buffer_append(out, text, strcspn(text, "{"));
        if (!write_input(builder, name, mode, out))
            return false;
    }
    buffer_append_text(out, text);
    builder->depth--;
    return !out->failed || FAIL_MEMORY(builder->error);
}

static bool add_inputs(struct builder *builder, struct selected_metric *metric)
{
    struct member member;

    metric->input_count = expression_input_count(metric->expression);
    for (size_t i = 0; i < metric->input_count; i++)
        if (!parse_member(builder, expression_input(metric->expression, i), MODE_ALL, &member) ||
            !add_event(builder, &member, &metric->inputs[i]))
            return false;
    return true;
}

static bool add_metric(struct builder *builder, const struct definition *definition,
                       const struct member *member)
{
    struct selection *selection = builder->selection;
    CLEANUP(buffer_free) struct buffer text = {0};

    for (size_t i = 0; i < selection->metric_count; i++)
        if (strcmp(selection->metrics[i].name, member->text) == 0)
            return add_inputs(builder, &selection->metrics[i]);
    if (selection->metric_count == SELECTION_EVENTS_MAX)
        return FAIL(builder->error, ERROR_LIMIT, "one request may name up to %d metrics; split it",
                    SELECTION_EVENTS_MAX);
    if (!write_metric(builder, definition, member->name.mode, &text))
        return false;
    if (!ARRAY_RESERVE(selection->metrics, selection->metric_count))
        return FAIL_MEMORY(builder->error);

    struct selected_metric *metric = &selection->metrics[selection->metric_count++];

    *metric = (struct selected_metric){.name = strdup(member->text),
                                       .inputs = calloc(SELECTION_INPUTS_MAX, sizeof(size_t))};
    if (!metric->name || !metric->inputs)
        return FAIL_MEMORY(builder->error);
    metric->expression = expression_parse(buffer_text(&text), builder->error);
    return metric->expression && add_inputs(builder, metric);
}

static bool close_category(struct builder *builder)
{
    struct selection *selection = builder->selection;
    size_t members[SELECTION_EVENTS_MAX];
    size_t count = 0;

    for (size_t i = 0; i < selection->event_count; i++)
        if (builder->in_category[i])
            members[count++] = i;
    assert(count);
    for (size_t i = 0; i < selection->category_count; i++)
        if (selection->categories[i].member_count == count &&
            memcmp(selection->categories[i].members, members, count * sizeof(*members)) == 0)
            return true;
    if (!ARRAY_RESERVE(selection->categories, selection->category_count))
        return FAIL_MEMORY(builder->error);

    size_t *copy = calloc(count, sizeof(*copy));

    if (!copy)
        return FAIL_MEMORY(builder->error);
    memcpy(copy, members, count * sizeof(*copy));
    selection->categories[selection->category_count++] = (struct selected_category){copy, count};
    return true;
}

static bool add_name(struct builder *builder, const char *text, enum event_mode mode);

static bool add_category(struct builder *builder, const struct definition *definition,
                         enum event_mode mode)
{
    if (!builder->depth)
        memset(builder->in_category, 0, sizeof(builder->in_category));
    if (!enter(builder, definition))
        return false;
    for (const char *const *name = definition->events; *name; name++)
        if (!add_name(builder, *name, mode))
            return false;
    if (--builder->depth)
        return true;
    return close_category(builder);
}

static bool add_name(struct builder *builder, const char *text, enum event_mode mode)
{
    struct member member;
    size_t index;

    if (!parse_member(builder, text, mode, &member))
        return false;

    const struct definition *definition = resolve_definition(builder->resolver, member.name.base);

    if (!definition)
        return add_event(builder, &member, &index);
    if (definition->expression)
        return add_metric(builder, definition, &member);
    return add_category(builder, definition, member.name.mode);
}

struct selection *select_names(struct resolver *resolver, const char *const *names, size_t count,
                               struct error *error)
{
    struct builder builder = {
        .resolver = resolver, .selection = calloc(1, sizeof(struct selection)), .error = error};
    bool built = builder.selection || FAIL_MEMORY(error);

    if (built && !count)
        built = FAIL(error, ERROR_INVALID, "name at least one event, such as \"basic\"");
    for (size_t i = 0; built && i < count; i++)
        built = add_name(&builder, names[i], MODE_ALL);
    assert(!built || !builder.depth);
    if (built)
        return builder.selection;
    resolver->failed_in = builder.depth ? builder.path[builder.depth - 1] : NULL;
    selection_free(builder.selection);
    return NULL;
}
