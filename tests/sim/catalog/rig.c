#include "tests/sim/catalog/rig.h"

struct rig rig;

void rig_prepare(struct sim_machine machine)
{
    rig_stop();
    rig.sim = sim_new(&machine);
    sim_set_call_cost(rig.sim, CALL_COST_NS);
}

void rig_attach(void)
{
    if (!rig.machine)
        rig.machine = machine_new(rig.sim, &rig.error);
    ck_assert_msg(rig.machine, "%s", rig.error.message);
    rig.catalog = catalog_new(rig.sim, rig.machine, &rig.error);
    ck_assert_ptr_nonnull(rig.catalog);
}

void rig_start(enum sim_model model)
{
    rig_prepare((struct sim_machine){.model = model, .cpus = "0-3"});
    rig_attach();
}

void rig_stop(void)
{
    selection_free(rig.selection);
    explanation_free(rig.explanation);
    catalog_free(rig.catalog);
    machine_free(rig.machine);
    if (rig.sim) {
        ck_assert_uint_eq(kernel_handle_count(rig.sim), 0);
        kernel_free(rig.sim);
    }
    rig = (struct rig){0};
}

static size_t count_names(const char *const *names)
{
    size_t count = 0;

    while (names[count])
        count++;
    return count;
}

struct selection *rig_try(const char *const *names)
{
    selection_free(rig.selection);
    rig.selection = catalog_select(rig.catalog, names, count_names(names), &rig.error);
    return rig.selection;
}

struct selection *rig_select(const char *const *names)
{
    ck_assert_msg(rig_try(names), "%s: %s", *names, rig.error.message);
    return rig.selection;
}

struct explanation *rig_explain(const char *model, const char *const *names)
{
    explanation_free(rig.explanation);
    rig.explanation = catalog_explain(rig.catalog, model, names, count_names(names), &rig.error);
    ck_assert_msg(rig.explanation, "%s: %s", *names, rig.error.message);
    return rig.explanation;
}

const struct selected_event *rig_event(const char *name)
{
    ck_assert_uint_eq(rig_select(NAMES(name))->event_count, 1);
    return rig.selection->events;
}

struct encoding rig_part(const char *name)
{
    const struct selected_event *event = rig_event(name);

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
    ck_assert_msg(rig_event(name)->reason, "%s is supported", name);
    assert_holds(rig.selection->events->reason, words);
}

void assert_refused(const char *name, enum error_kind kind, const char *words)
{
    ck_assert_msg(!rig_try(NAMES(name)), "accepted %s", name);
    assert_holds(rig.error.message, words);
    ck_assert_int_eq(rig.error.kind, kind);
}

void assert_same_event(const char *const *names)
{
    struct encoding first = rig_part(*names);

    while (*++names) {
        struct encoding other = rig_part(*names);

        ck_assert_msg(encodings_count_the_same(&first, &other), "%s is another event", *names);
        ck_assert_msg((first.counters | first.alternate_counters) ==
                          (other.counters | other.alternate_counters),
                      "%s has other counters", *names);
    }
}
