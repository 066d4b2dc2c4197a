#include "daemon/catalog/list.h"

#include <fnmatch.h>

#include "daemon/catalog/resolve.h"
#include "daemon/catalog/select.h"

/* A list pauses after about a millisecond's work. The unit is that of passing over a name. */
#define WORK_PER_STEP 2000
#define WORK_TO_WRITE 5
#define WORK_TO_RESOLVE 100

struct listing {
    struct resolver *resolver;
    const char *match;
    catalog_visitor *visit;
    void *context;
};

static bool fits(const char *match, const char *name)
{
    return strpbrk(match, "*?[") ? fnmatch(match, name, FNM_CASEFOLD) == 0
                                 : strcasestr(name, match) != NULL;
}

static bool matches(const char *match, const struct catalog_item *item)
{
    const char *colon = strchr(item->name, ':');

    if (!match || fits(match, item->name) || (colon && fits(match, colon + 1)))
        return true;
    return item->alias && (fits(match, item->alias) || model_names_equal(match, item->alias));
}

/* A category is of use while any of its events counts, and a metric only if all do. */
static void explain_lack(const struct selection *selection, enum catalog_kind kind,
                         struct buffer *out)
{
    const struct selected_event *lacking = NULL;

    if (selection->metric_count && selection->metrics->reason &&
        (kind == CATALOG_METRIC || !selection->event_count)) {
        buffer_append_text(out, selection->metrics->reason);
        return;
    }
    for (size_t i = selection->event_count; i-- > 0;) {
        if (selection->events[i].reason)
            lacking = &selection->events[i];
        else if (kind == CATALOG_CATEGORY)
            return;
    }
    if (lacking && kind != CATALOG_EVENT)
        buffer_printf(out, "%s: ", lacking->name);
    if (lacking)
        buffer_append_text(out, lacking->reason);
}

static bool emit(struct listing *listing, struct catalog_item item,
                 const struct selection *selection, struct error *error)
{
    CLEANUP(buffer_free) struct buffer reason = {0};
    const char *events[SELECTION_EVENTS_MAX];
    struct resolved_definition resolved;

    explain_lack(selection, item.kind, &reason);
    item.reason = reason.data;
    if (item.kind == CATALOG_EVENT) {
        item.unit = selection->event_count ? selection->events->unit : NULL;
    } else {
        for (size_t i = 0; i < selection->event_count; i++)
            events[i] = selection->events[i].name;
        item.events = events;
        item.event_count = selection->event_count;
    }
    if (item.kind == CATALOG_METRIC && selection->metric_count)
        item.unit = selection->metrics->unit;
    if (item.kind == CATALOG_METRIC && !item.expression &&
        resolve_definition(listing->resolver, NULL, item.name, &resolved, error) == LOOKUP_FOUND)
        item.expression = resolved.definition.expression;
    return (!reason.failed && listing->visit(listing->context, &item)) || FAIL_MEMORY(error);
}

static void spend(const struct name_walk *walk, long work)
{
    if (walk->budget)
        *walk->budget -= work;
}

static bool list_one(const struct name_walk *walk, struct catalog_item item)
{
    struct listing *listing = walk->context;
    struct error *error = walk->error;
    struct error cause;

    spend(walk, 1);
    if (!matches(listing->match, &item))
        return true;
    spend(walk, WORK_TO_WRITE);
    if (item.test == TEST_NOTHING)
        return listing->visit(listing->context, &item) || FAIL_MEMORY(error);
    listing->resolver->effort = item.test == TEST_OPENING ? ENCODE_AND_TRY : ENCODE_ONLY;

    struct selection *selection = select_names(listing->resolver, &item.name, 1, &cause);
    bool listed = selection && emit(listing, item, selection, &cause);

    for (size_t i = 0; selection && i < selection->event_count; i++)
        spend(walk, WORK_TO_RESOLVE * (long)selection->events[i].part_count);
    selection_free(selection);
    if (listed)
        return true;
    if (cause.kind == ERROR_FAULT || (cause.kind == ERROR_LIMIT && item.test == TEST_OPENING)) {
        *error = cause;
        return false;
    }
    /* Such as one of the user's categories, asked of a model that lacks an event of it. */
    item.reason = cause.message;
    return listing->visit(listing->context, &item) || FAIL_MEMORY(error);
}

bool list_names(struct resolver *resolver, unsigned kinds, const char *match,
                struct list_position *position, catalog_visitor *visit, void *context,
                struct error *error)
{
    struct listing listing = {resolver, match, visit, context};
    long budget = WORK_PER_STEP;
    struct name_walk walk = {resolver, list_one, &listing, error,
                             .budget = position ? &budget : NULL};
    struct list_position start = {0};

    if (match && strlen(match) > EVENT_NAME_MAX)
        return FAIL(error, ERROR_LIMIT, "a pattern may be up to %d bytes long", EVENT_NAME_MAX);
    if (!position)
        position = &start;
    if (!position->stage && !machine_find_new_pmus(resolver->machine, error))
        return false;
    resolver->searched = true;
    return walk_names(&walk, kinds, position);
}
