/* A passing fault must never be taken for a fact about the machine. */
#include <errno.h>

#include "tests/sim/catalog/rig.h"

static const enum sim_model models[] = {SIM_ARM64, SIM_SKYLAKE, SIM_XTENSA, SIM_INTEL_HYBRID};

static void describe(struct buffer *out)
{
    for (size_t i = 0; i < rig.selection->event_count; i++) {
        const struct selected_event *event = &rig.selection->events[i];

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

    rig_prepare((struct sim_machine){.model = model, .cpus = "0-1"});
    if (failing)
        sim_fail_calls(rig.sim, failing, 1, failing % 2 ? EMFILE : EIO);
    rig.machine = machine_new(rig.sim, &rig.error);
    rig_attach();
    if (!rig_try(names))
        rig_select(names);
    describe(out);
    return sim_counts(rig.sim).calls;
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
    rig_start(SIM_ARM64);
    rig_event("page-faults");
    sim_fail_calls(rig.sim, 1, 1, EBUSY);
    ck_assert_uint_eq(rig_part("instructions").counters, 0x3f);
}
END_TEST

void add_fault_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_failed_call_changes_no_later_answer, 0, ARRAY_LENGTH(models));
    tcase_add_test(tests, a_pmu_that_another_program_has_to_itself_is_not_absent);
}
