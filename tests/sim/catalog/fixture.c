#include "tests/sim/catalog/fixture.h"

struct fixture fixture;

void fixture_prepare(struct sim_machine machine)
{
    fixture_stop();
    fixture.sim = sim_new(&machine);
    sim_set_call_cost(fixture.sim, CALL_COST_NS);
}

void fixture_attach(void)
{
    if (!fixture.machine)
        fixture.machine = machine_new(fixture.sim, &fixture.error);
    ck_assert_msg(fixture.machine, "%s", fixture.error.message);
    fixture.catalog = catalog_new(fixture.machine, NULL, NULL, &fixture.error);
    ck_assert_ptr_nonnull(fixture.catalog);
}

void fixture_start(enum sim_model model)
{
    fixture_prepare((struct sim_machine){.model = model, .cpus = "0-3"});
    fixture_attach();
}

void fixture_stop(void)
{
    selection_free(fixture.selection);
    explanation_free(fixture.explanation);
    catalog_free(fixture.catalog);
    machine_free(fixture.machine);
    if (fixture.sim) {
        ck_assert_uint_eq(kernel_handle_count(fixture.sim), 0);
        kernel_free(fixture.sim);
    }
    fixture = (struct fixture){0};
}

static size_t count_names(const char *const *names)
{
    size_t count = 0;

    while (names[count])
        count++;
    return count;
}

struct selection *fixture_try(const char *const *names)
{
    selection_free(fixture.selection);
    fixture.selection = catalog_select(
        fixture.catalog, &(struct catalog_request){names, .count = count_names(names)},
        &fixture.error);
    return fixture.selection;
}

struct selection *fixture_select(const char *const *names)
{
    ck_assert_msg(fixture_try(names), "%s: %s", *names, fixture.error.message);
    return fixture.selection;
}

struct explanation *fixture_explain(const char *model, const char *const *names)
{
    explanation_free(fixture.explanation);
    fixture.explanation = catalog_explain(
        fixture.catalog, model, &(struct catalog_request){names, .count = count_names(names)},
        &fixture.error);
    ck_assert_msg(fixture.explanation, "%s: %s", *names, fixture.error.message);
    return fixture.explanation;
}

const struct selected_event *fixture_event(const char *name)
{
    ck_assert_uint_eq(fixture_select(NAMES(name))->event_count, 1);
    return fixture.selection->events;
}

struct encoding fixture_part(const char *name)
{
    const struct selected_event *event = fixture_event(name);

    ck_assert_msg(!event->reason, "%s: %s", name, event->reason);
    ck_assert_uint_eq(event->part_count, 1);
    return event->parts[0];
}

void assert_holds(const char *text, const char *words)
{
    ck_assert_msg(text && strstr(text, words), "\"%s\" lacks \"%s\"", text ? text : "", words);
}

void assert_unsupported(const char *name, const char *words)
{
    ck_assert_msg(fixture_event(name)->reason, "%s is supported", name);
    assert_holds(fixture.selection->events->reason, words);
}

void assert_refused(const char *name, enum error_kind kind, const char *words)
{
    ck_assert_msg(!fixture_try(NAMES(name)), "accepted %s", name);
    assert_holds(fixture.error.message, words);
    ck_assert_int_eq(fixture.error.kind, kind);
}

void assert_same_event(const char *const *names)
{
    struct encoding first = fixture_part(*names);

    while (*++names) {
        struct encoding other = fixture_part(*names);

        ck_assert_msg(encodings_count_the_same(&first, &other), "%s is another event", *names);
        ck_assert_msg((first.counters | first.alternate_counters) ==
                          (other.counters | other.alternate_counters),
                      "%s has other counters", *names);
    }
}
