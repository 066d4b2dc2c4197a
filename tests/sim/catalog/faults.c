/* A passing fault must never be taken for a fact about the machine. */
#include <errno.h>

#include "tests/sim/catalog/fixture.h"

static const enum sim_model models[] = {SIM_ARM64, SIM_SKYLAKE, SIM_XTENSA, SIM_INTEL_HYBRID};

static void describe(struct buffer *out)
{
    for (size_t i = 0; i < fixture.selection->event_count; i++) {
        const struct selected_event *event = &fixture.selection->events[i];

        buffer_printf(out, "%s %s %g:", event->name, event->reason ? event->reason : "",
                      event->scale);
        for (size_t j = 0; j < event->part_count; j++)
            buffer_printf(out, " %llx %llx", (unsigned long long)event->parts[j].identity.config,
                          (unsigned long long)event->parts[j].counters);
    }
}

/* Returns how many calls it took. Whatever fails is tried once more. */
static uint64_t run(enum sim_model model, uint64_t failing, struct buffer *out)
{
    const char *const *names = NAMES("basic", "r11", "power");

    fixture_prepare((struct sim_machine){.model = model, .cpus = "0-1"});
    if (failing)
        sim_fail_calls(fixture.sim, failing, 1, failing % 2 ? EMFILE : EIO);
    fixture.machine = machine_new(fixture.sim, &fixture.error);
    fixture_attach();
    if (!fixture_try(names))
        fixture_select(names);
    describe(out);
    return sim_counts(fixture.sim).calls;
}

START_TEST(a_failed_call_changes_no_later_answer)
{
    CLEANUP(buffer_free) struct buffer expected = {0};
    uint64_t calls = run(models[_i], 0, &expected);

    for (uint64_t failing = 1; failing <= calls; failing++) {
        CLEANUP(buffer_free) struct buffer answer = {0};

        run(models[_i], failing, &answer);
        ck_assert_str_eq(answer.data, expected.data);
    }
}
END_TEST

START_TEST(a_pmu_that_another_program_has_to_itself_is_not_absent)
{
    fixture_start(SIM_ARM64);
    fixture_event("page-faults");
    sim_fail_calls(fixture.sim, 1, 1, EBUSY);
    ck_assert_uint_eq(fixture_part("instructions").counters, 0x3f);
}
END_TEST

void add_fault_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_failed_call_changes_no_later_answer, 0, ARRAY_LENGTH(models));
    tcase_add_test(tests, a_pmu_that_another_program_has_to_itself_is_not_absent);
}
