#include "daemon/catalog/select.h"

#include <stdio.h>

#include "base/array.h"
#include "daemon/catalog/metric.h"
#include "daemon/catalog/resolve.h"

#define CATEGORY_DEPTH_MAX 8
/* Definitions that repeat one another could otherwise expand to any size. */
#define NAMES_MAX 4096
#define TERMS_MAX 65536

struct expansion {
    struct selector selector;
    size_t names;
    size_t terms;
    /* How many categories and groups are open, and the events of the outermost one so far. */
    size_t nesting;
    bool in_category[SELECTION_EVENTS_MAX];
};

static bool append_metric(struct expansion *list, const struct member *member)
{
    struct selection *selection = list->selector.selection;
    struct error *error = list->selector.error;

    if (selection->metric_count == SELECTION_EVENTS_MAX)
        return FAIL(error, ERROR_LIMIT, "one request may name up to %d metrics; split it",
                    SELECTION_EVENTS_MAX);
    if (!ARRAY_RESERVE(selection->metrics, selection->metric_count))
        return FAIL_MEMORY(error);

    struct selected_metric *metric = &selection->metrics[selection->metric_count++];

    if (!metric_bind(&list->selector, member, metric))
        return false;
    list->terms += formula_size(metric->formula);
    if (list->terms > TERMS_MAX)
        return FAIL(error, ERROR_LIMIT,
                    "one request's metrics may have up to %d terms in all; split it", TERMS_MAX);
    return true;
}

/* A category's metric gets the name by which a request would ask for it. */
static void name_metric(const struct expansion *list, struct member *member)
{
    const struct resolved_definition *resolved = &member->resolved;
    const char *base = member->name.base;
    char suffix[EVENT_SUFFIX_SIZE];

    if (!list->selector.depth || strchr(base, '/'))
        return;
    event_name_inherit(&(struct event_name){0}, &member->name, suffix);
    if (resolved->core && !pmu_is_only_core(resolved->core))
        snprintf(member->text, sizeof(member->text), "%s/%.180s/%s", resolved->core->name, base,
                 suffix);
    else if (is_hidden(list->selector.resolver, base, resolved))
        snprintf(member->text, sizeof(member->text), "%s%.200s%s", scope_prefix(resolved->scope),
                 base, suffix);
}

static bool add_metric(struct expansion *list, struct member *member)
{
    const struct selection *selection = list->selector.selection;
    size_t index = 0;

    name_metric(list, member);
    while (index < selection->metric_count &&
           strcmp(selection->metrics[index].name, member->text) != 0)
        index++;
    if (index == selection->metric_count && !append_metric(list, member))
        return false;
    for (size_t i = 0; i < selection->metrics[index].input_count; i++)
        list->in_category[selection->metrics[index].inputs[i]] = true;
    return true;
}

enum bundle_kind { BUNDLE_CATEGORY, BUNDLE_GROUP };

static void open_bundle(struct expansion *list)
{
    if (list->nesting++ == 0)
        memset(list->in_category, 0, sizeof(list->in_category));
}

static bool close_bundle(struct expansion *list, enum bundle_kind kind)
{
    struct selection *selection = list->selector.selection;
    size_t members[SELECTION_EVENTS_MAX];
    size_t count = 0;

    if (--list->nesting > 0)
        return true;
    for (size_t i = 0; i < selection->event_count; i++)
        if (list->in_category[i])
            members[count++] = i;
    if (!count)
        return true;
    for (size_t i = 0; i < selection->category_count; i++)
        if (selection->categories[i].member_count == count &&
            memcmp(selection->categories[i].members, members, count * sizeof(*members)) == 0)
            return true;
    if (!ARRAY_RESERVE(selection->categories, selection->category_count))
        return FAIL_MEMORY(list->selector.error);

    size_t *copy = calloc(count, sizeof(*copy));

    if (!copy)
        return FAIL_MEMORY(list->selector.error);
    memcpy(copy, members, count * sizeof(*copy));
    selection->categories[selection->category_count++] =
        (struct selected_category){copy, count, kind == BUNDLE_GROUP};
    return true;
}

static bool add_name(struct expansion *list, const char *text);

/* One of perf's groups also holds the metrics of other types of core, and of other chips. */
static bool add_member(struct expansion *list, const struct member *category, const char *name)
{
    struct resolved_definition resolved;
    enum lookup found = LOOKUP_FOUND;

    if (category->resolved.scope == SCOPE_TABLE)
        found = resolve_definition(list->selector.resolver, &category->resolved, name, &resolved,
                                   list->selector.error);
    if (found != LOOKUP_FOUND)
        return found == LOOKUP_MISSING;
    return add_name(list, name);
}

static bool add_category(struct expansion *list, const struct member *member)
{
    struct selector *selector = &list->selector;

    open_bundle(list);
    if (!selector_enter(selector, member))
        return false;
    if (selector->depth > CATEGORY_DEPTH_MAX)
        return FAIL(selector->error, ERROR_LIMIT,
                    "categories may nest up to %d deep, and \"%s\" goes deeper", CATEGORY_DEPTH_MAX,
                    selector->path[0]->text);
    for (const char *const *name = member->resolved.definition.events; *name; name++)
        if (!add_member(list, member, *name))
            return false;
    selector_leave(selector);
    return close_bundle(list, BUNDLE_CATEGORY);
}

/* It is as a category of each type of core's own version. */
static bool add_for_each_core(struct expansion *list, const struct member *member)
{
    const struct pmu *core;

    if (!selector_enter(&list->selector, member))
        return false;
    for (size_t i = 0; i < RESOLVED_CORE_TYPES_MAX &&
                       (core = machine_core_type(list->selector.resolver->machine, i));
         i++) {
        char name[EVENT_NAME_MAX + 1];

        snprintf(name, sizeof(name), "%s/%.180s/", core->name, member->resolved.definition.name);
        if (member->resolved.core_types >> i & 1 && !add_name(list, name))
            return false;
    }
    selector_leave(&list->selector);
    return true;
}

static bool add_group(struct expansion *list, const char *text)
{
    struct event_group group;

    if (!event_group_parse(text, &group, list->selector.error))
        return false;
    open_bundle(list);
    while (event_group_next(&group))
        if (!add_name(list, group.member))
            return false;
    return close_bundle(list, BUNDLE_GROUP);
}

static bool add_name(struct expansion *list, const char *text)
{
    struct member member;

    if (++list->names > NAMES_MAX)
        return FAIL(list->selector.error, ERROR_LIMIT, "the list expands to more than %d names",
                    NAMES_MAX);
    if (event_name_is_group(text))
        return add_group(list, text);
    if (!selector_add(&list->selector, text, &member))
        return false;
    if (member.resolved.core_types)
        return add_for_each_core(list, &member);
    if (member.resolved.definition.events)
        return add_category(list, &member);
    if (member.resolved.definition.name)
        return add_metric(list, &member);
    list->in_category[member.event] = true;
    return true;
}

static bool add_all(struct expansion *list, const char *const *names, size_t count)
{
    const struct definitions *own = &list->selector.resolver->session;

    if (!count && !own->count)
        return FAIL(list->selector.error, ERROR_INVALID,
                    "name at least one event, such as \"basic\"");
    for (size_t i = 0; i < count; i++)
        if (!add_name(list, names[i]))
            return false;
    for (size_t i = 0; i < own->count; i++)
        if (!add_name(list, own->items[i].name))
            return false;
    return true;
}

struct selection *select_names(struct resolver *resolver, const char *const *names, size_t count,
                               struct error *error)
{
    struct selection *selection = calloc(1, sizeof(*selection));
    struct expansion list = {
        .selector = {.resolver = resolver, .selection = selection, .error = error}};

    if (!selection)
        return error_no_memory(error);
    resolver->innermost = NULL;
    if (add_all(&list, names, count))
        return selection;
    selection_free(selection);
    return NULL;
}
