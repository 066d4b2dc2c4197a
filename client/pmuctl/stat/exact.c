/*
 * The request is cut into units that must each come from one run: a metric with its inputs, a group
 * in braces, or one event. Each run takes the units of the first group that the daemon would pack
 * the remaining ones into. That packing assumes that all counters are free. Where other sessions or
 * programs hold some, a unit comes out inexact and stays for a later run; and after a run in which
 * all did, the runs get smaller. A unit that is inexact even alone keeps that status.
 */
#include "client/pmuctl/stat/exact.h"

struct unit {
    char *text;
    /* The names of its counters in an explanation and in a reading. */
    struct strings events;
    bool needs_counters;
    bool done;
    bool in_run;
};

struct units {
    struct unit *items;
    size_t count;
};

static void units_free(struct units *units)
{
    for (size_t i = 0; i < units->count; i++) {
        free(units->items[i].text);
        strings_free(&units->items[i].events);
    }
    free(units->items);
}

static struct unit *add_unit(struct units *units, const char *text)
{
    struct unit *unit = APPEND(units->items, units->count);

    *unit = (struct unit){.text = copy_text(text)};
    return unit;
}

static void add_event(struct unit *unit, const json_t *explanation, const char *name)
{
    const json_t *event = json_object_get(json_object_get(explanation, "events"), name);

    strings_add(&unit->events, name);
    if (json_array_size(json_object_get(event, "counters")) &&
        !json_object_get(json_object_get(explanation, "unsupported"), name))
        unit->needs_counters = true;
}

static void add_group(struct units *units, const json_t *explanation, const char *text)
{
    struct unit *unit = add_unit(units, text);
    struct event_group group;
    struct event_name name;
    struct error ignored;

    if (!event_group_parse(text, &group, &ignored))
        return;
    while (event_group_next(&group)) {
        if (event_name_parse(group.member, &name, &ignored))
            add_event(unit, explanation, *name.label ? name.label : group.member);
    }
}

static bool is_in_a_unit(const struct units *units, const char *name)
{
    for (size_t i = 0; i < units->count; i++) {
        if (strings_has(&units->items[i].events, name) || strcmp(units->items[i].text, name) == 0)
            return true;
    }
    return false;
}

static bool make_units(struct units *units, const struct runner *runner, struct results *results)
{
    const struct request *request = runner->request;
    CLEANUP(strings_free) struct strings texts = {0};
    const char *name;
    json_t *value;

    for (size_t i = 0; i < request->item_count; i++)
        strings_add(&texts, request->items[i].text);

    json_auto_t *explanation = plan_explain(runner->context, &texts);

    if (!explanation)
        return false;
    json_object_foreach (json_object_get(explanation, "metrics"), name, value) {
        struct unit *unit = add_unit(units, name);

        for (size_t i = 0; i < json_array_size(value); i++)
            add_event(unit, explanation, json_string_value(json_array_get(value, i)));
    }
    for (size_t i = 0; i < texts.count; i++) {
        if (event_name_is_group(texts.items[i]))
            add_group(units, explanation, texts.items[i]);
    }
    json_object_foreach (json_object_get(explanation, "events"), name, value) {
        results_reserve(results, name);
        if (!is_in_a_unit(units, name))
            add_event(add_unit(units, plan_spelling(explanation, name)), explanation, name);
    }
    json_object_foreach (json_object_get(explanation, "unsupported"), name, value) {
        if (!is_in_a_unit(units, name))
            add_unit(units, plan_spelling(explanation, name));
    }
    return true;
}

static bool list_has(const json_t *list, const char *text)
{
    for (size_t i = 0; i < json_array_size(list); i++) {
        if (same_text(json_string_value(json_array_get(list, i)), text))
            return true;
    }
    return false;
}

/* Whether each PMU that counts the event has it in its first group. */
static bool is_in_first_group(const json_t *explanation, const char *name)
{
    const json_t *groups = json_object_get(explanation, "groups");
    const json_t *pmus = json_object_get(explanation, "group_pmus");

    for (size_t i = 0; i < json_array_size(groups); i++) {
        size_t first = 0;

        while (first < i && !json_equal(json_array_get(pmus, first), json_array_get(pmus, i)))
            first++;
        if (list_has(json_array_get(groups, i), name) &&
            !list_has(json_array_get(groups, first), name))
            return false;
    }
    return true;
}

static bool fits(const struct unit *unit, const json_t *explanation)
{
    for (size_t i = 0; i < unit->events.count; i++) {
        if (!is_in_first_group(explanation, unit->events.items[i]))
            return false;
    }
    return true;
}

/* Sets `in_run`, and `chosen` to how many of those need counters. */
static bool choose_units(struct units *units, const struct exact *exact, size_t *chosen)
{
    CLEANUP(strings_free) struct strings texts = {0};
    struct unit *first = NULL;

    for (size_t i = 0; i < units->count; i++) {
        struct unit *unit = &units->items[i];

        unit->in_run = !unit->done && !unit->needs_counters;
        if (unit->done || !unit->needs_counters)
            continue;
        strings_add(&texts, unit->text);
        if (!first)
            first = unit;
    }
    *chosen = 0;
    if (!first)
        return true;

    json_auto_t *explanation = plan_explain(exact->runner->context, &texts);

    if (!explanation)
        return false;
    for (size_t i = 0; i < units->count && (!exact->limit || *chosen < exact->limit); i++) {
        struct unit *unit = &units->items[i];

        if (!unit->done && unit->needs_counters && fits(unit, explanation)) {
            unit->in_run = true;
            ++*chosen;
        }
    }
    /* Only units that are larger than a group are left. */
    if (*chosen == 0) {
        first->in_run = true;
        *chosen = 1;
    }
    return true;
}

static bool run_units(const struct units *units, struct runner *runner, struct results *results)
{
    CLEANUP(free_pointer) struct request_item *items = NULL;
    CLEANUP(plan_free) struct plan plan = {0};
    size_t count = 0;

    for (size_t i = 0; i < units->count; i++) {
        if (units->items[i].in_run)
            *APPEND(items, count) = (struct request_item){.text = units->items[i].text};
    }
    return plan_make(&plan, runner->context, runner->request, items, count) &&
           run_once(runner, &plan, results);
}

static bool is_settled(const struct results *results, const char *name, unsigned run)
{
    const struct result_series *series = results_find(results, name, NULL);

    /* A metric may have other inputs for a process than the explanation has for CPUs. */
    if (!series || results_is_empty(series) || results_status(series) == PMUD_STATUS_UNSUPPORTED)
        return true;
    return results_status(series) == PMUD_STATUS_EXACT && series->run == run;
}

static bool came_out_exact(const struct unit *unit, const struct results *results, unsigned run)
{
    for (size_t i = 0; i < unit->events.count; i++) {
        if (!is_settled(results, unit->events.items[i], run))
            return false;
    }
    return is_settled(results, unit->text, run);
}

bool exact_measure(struct exact *exact, struct results *results)
{
    CLEANUP(units_free) struct units units = {0};
    struct runner *runner = exact->runner;
    size_t chosen;

    if (!make_units(&units, runner, results))
        return false;
    for (size_t left = units.count; left > 0 && !runner->told_to_end;) {
        size_t exact_count = 0;

        if (!choose_units(&units, exact, &chosen) || !run_units(&units, runner, results))
            return false;
        for (size_t i = 0; i < units.count; i++) {
            struct unit *unit = &units.items[i];

            if (!unit->in_run)
                continue;
            if (unit->needs_counters && chosen > 1 && !came_out_exact(unit, results, runner->runs))
                continue;
            unit->done = true;
            exact_count += unit->needs_counters;
            left--;
        }
        if (chosen > 1 && exact_count == 0)
            exact->limit = (chosen + 1) / 2;
    }
    return true;
}
