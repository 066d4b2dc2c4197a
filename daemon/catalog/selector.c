#include "daemon/catalog/selector.h"

#include <assert.h>
#include <stdio.h>

#include "base/array.h"
#include "daemon/catalog/resolve.h"

static const struct member *innermost(const struct selector *selector)
{
    return selector->depth ? selector->path[selector->depth - 1] : NULL;
}

static enum scope scope_of(const struct selector *selector)
{
    return selector->depth ? innermost(selector)->resolved.scope : SCOPE_SESSION;
}

static bool parse_member(struct selector *selector, const char *text, struct member *out)
{
    const struct member *outer = innermost(selector);
    char suffix[EVENT_SUFFIX_SIZE] = "";

    out->resolved = (struct resolved_definition){0};
    if (!event_name_parse(text, &out->name, selector->error))
        return false;
    if (outer && outer->name.mode != MODE_ALL && out->name.mode != MODE_ALL &&
        outer->name.mode != out->name.mode)
        return FAIL(selector->error, ERROR_INVALID, "\"%s\" holds \"%s\", so it cannot take %s",
                    outer->resolved.definition.name, text, event_mode_suffix(outer->name.mode));
    if (outer)
        event_name_inherit(&out->name, &outer->name, suffix);
    snprintf(out->text, sizeof(out->text), "%s%s", text, suffix);
    return true;
}

static enum lookup find_definition(struct selector *selector, struct member *member)
{
    const struct member *outer = innermost(selector);

    return resolve_definition(selector->resolver, outer ? &outer->resolved : NULL,
                              member->name.base, &member->resolved, selector->error);
}

/* On LOOKUP_FOUND, either the member has a resolved definition or `event` is filled in. */
static enum lookup look_up(struct selector *selector, struct member *member,
                           struct selected_event *event)
{
    enum lookup found = find_definition(selector, member);

    if (found == LOOKUP_MISSING)
        found = resolve_name(selector->resolver, scope_of(selector), &member->name, event,
                             &member->resolved, selector->error);
    /* Its last letters are no vendor's mask, so they may be modifiers. */
    if (found != LOOKUP_MISSING || !event_name_cut_modifiers(&member->name))
        return found;
    selected_event_clear(event);
    return look_up(selector, member, event);
}

enum lookup selector_inspect(struct selector *selector, const char *text, struct member *out,
                             struct selected_event *event)
{
    *event = (struct selected_event){0};
    if (!parse_member(selector, text, out))
        return LOOKUP_FAILED;
    return look_up(selector, out, event);
}

static const char *name_of(const struct member *member)
{
    return *member->name.label ? member->name.label : member->text;
}

static bool check_is_same(const struct selected_event *event, const struct member *member,
                          struct error *error)
{
    const char *spelling = event->spelling ? event->spelling : event->name;

    if (strcmp(spelling, member->text) != 0)
        return FAIL(error, ERROR_INVALID,
                    "\"%.150s\" and \"%.150s\" are both called \"%.100s\"; give one another name",
                    spelling, member->text, event->name);
    return true;
}

/* Takes the event's contents. */
static bool append_event(struct selector *selector, struct member *member,
                         struct selected_event *event)
{
    struct selection *selection = selector->selection;

    if (selection->event_count == SELECTION_EVENTS_MAX)
        return FAIL(selector->error, ERROR_LIMIT, "one request may name up to %d events; split it",
                    SELECTION_EVENTS_MAX);
    if (!ARRAY_RESERVE(selection->events, selection->event_count))
        return FAIL_MEMORY(selector->error);
    member->event = selection->event_count++;

    struct selected_event *kept = &selection->events[member->event];

    *kept = *event;
    *event = (struct selected_event){0};
    kept->name = strdup(name_of(member));
    if (*member->name.label)
        kept->spelling = strdup(member->text);
    if (!kept->name || (*member->name.label && !kept->spelling))
        return FAIL_MEMORY(selector->error);
    return true;
}

bool selector_add(struct selector *selector, const char *text, struct member *out)
{
    CLEANUP(selected_event_clear) struct selected_event event = {0};

    if (!parse_member(selector, text, out))
        return false;

    enum lookup found = find_definition(selector, out);

    if (found != LOOKUP_MISSING)
        return found == LOOKUP_FOUND;
    out->event = selection_find_event(selector->selection, name_of(out));
    if (out->event < selector->selection->event_count)
        return check_is_same(&selector->selection->events[out->event], out, selector->error);
    found = look_up(selector, out, &event);
    if (found == LOOKUP_MISSING && scope_of(selector) != SCOPE_TABLE)
        return fail_unknown_name(selector->resolver, out->name.base, selector->error);
    if (found == LOOKUP_FAILED)
        return false;
    if (out->resolved.definition.name)
        return true;
    if (!append_event(selector, out, &event))
        return false;
    if (found == LOOKUP_FOUND)
        return true;

    /* perf's metrics name events that only some kernels and machines have. */
    char **reason = &selector->selection->events[out->event].reason;

    *reason = strdup("this machine's kernel offers no such event");
    return *reason || FAIL_MEMORY(selector->error);
}

bool selector_enter(struct selector *selector, const struct member *member)
{
    for (size_t i = 0; i < selector->depth; i++)
        if (resolved_equal(&selector->path[i]->resolved, &member->resolved))
            return FAIL(selector->error, ERROR_INVALID,
                        "\"%s\" is defined in terms of itself; take it out of \"%s\"",
                        member->resolved.definition.name,
                        innermost(selector)->resolved.definition.name);
    if (selector->depth == SELECTOR_DEPTH_MAX)
        return FAIL(selector->error, ERROR_LIMIT,
                    "metrics may nest up to %d deep, and \"%s\" goes deeper", SELECTOR_DEPTH_MAX,
                    selector->path[0]->text);
    selector->path[selector->depth++] = member;
    selector->resolver->innermost = member->resolved.definition.name;
    return true;
}

void selector_leave(struct selector *selector)
{
    assert(selector->depth);
    selector->depth--;
    selector->resolver->innermost = NULL;
    if (selector->depth)
        selector->resolver->innermost = innermost(selector)->resolved.definition.name;
}
