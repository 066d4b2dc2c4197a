/* Each model's quirks, and its tables against the simulator's own idea of the drivers. */
#include <stdio.h>

#include "daemon/arch/backend.h"
#include "events/perf_names.h"
#include "tests/sim/catalog/fixture.h"

static const struct {
    const char *name;
    enum sim_model sim;
} models[] = {
    {"arm64", SIM_ARM64_FULL}, {"armv7", SIM_CORTEX_A7}, {"cortex-a9", SIM_CORTEX_A9},
    {"skylake", SIM_SKYLAKE},  {"mips74k", SIM_MIPS74K}, {"xtensa", SIM_XTENSA},
};

static double truth(struct event_code code)
{
    return sim_truth(fixture.sim, code, (struct sim_scope){0});
}

static void assert_generic_agrees(const char *model, const char *name)
{
    const struct selected_event *real = fixture_event(name);
    const struct selected_event *imagined = fixture_explain(model, NAMES(name))->selection->events;
    const struct encoding *part = real->parts;

    if (imagined->reason)
        return;
    ck_assert_msg(!real->reason, "%s on %s: %s", name, model, real->reason);
    ck_assert_msg((part->counters & part->pmu->counters) == imagined->parts->counters, "%s on %s",
                  name, model);
    if (part->identity.type >= PERF_TYPE_RAW)
        ck_assert_msg(truth(part->code) == truth(part->identity), "%s on %s", name, model);
}

START_TEST(a_generic_event_merges_only_with_what_the_driver_makes_of_it)
{
    struct perf_event event;

    fixture_start(models[_i].sim);
    sim_set_load(fixture.sim, 0, &(struct sim_load){.shape = SIM_STEADY});
    sim_advance(fixture.sim, 10 * NS_PER_MS);
    sim_set_load(fixture.sim, 0, NULL);
    for (size_t cursor = 0; perf_event_next(&cursor, &event);)
        assert_generic_agrees(models[_i].name, event.name);
}
END_TEST

static bool assert_resolves(void *context, const struct catalog_item *item)
{
    ++*(size_t *)context;
    ck_assert_msg(item->description && *item->description, "%s", item->name);
    ck_assert_msg(item->kind == CATALOG_EVENT || item->event_count || item->reason, "%s",
                  item->name);
    ck_assert_msg(!item->reason ||
                      !(strstr(item->reason, "unknown") || strstr(item->reason, "belongs")),
                  "%s: %s", item->name, item->reason);
    return true;
}

START_TEST(every_listed_name_resolves_on_its_model)
{
    size_t count = 0;

    fixture_start(models[_i].sim);
    ck_assert(catalog_list(fixture.catalog, models[_i].name, ~0U, NULL, NULL, assert_resolves,
                           &count, &fixture.error));
    ck_assert(catalog_list(fixture.catalog, NULL, ~0U, NULL, NULL, assert_resolves, &count,
                           &fixture.error));
    ck_assert_uint_gt(count, 200);
}
END_TEST

/* Those before it need no event that only some CPUs have. portable.c tests the rest. */
#define FIRST_OF_SOME_CPUS "llc-mpki"

static bool note_lack(void *context, const struct catalog_item *item)
{
    const struct definition *each = portable_definitions;

    for (; strcmp(each->name, FIRST_OF_SOME_CPUS) != 0; each++)
        if (item->reason && strcmp(each->name, item->name) == 0)
            buffer_printf(context, "%s ", item->name);
    return true;
}

START_TEST(portable_names_work_as_far_as_the_hardware_goes)
{
    static const char *const lacks[] = {
        "power ", "stalls power ", "power ", "", "power ", "power branch-miss-ratio branch-mpki ",
    };
    CLEANUP(buffer_free) struct buffer names = {0};

    fixture_start(models[_i].sim);
    ck_assert(catalog_list(fixture.catalog, NULL, CATALOG_CATEGORY | CATALOG_METRIC, NULL, NULL,
                           note_lack, &names, &fixture.error));
    ck_assert_str_eq(buffer_text(&names), lacks[_i]);
}
END_TEST

START_TEST(a_portable_category_fits_its_models_counters)
{
    fixture_start(SIM_NO_PMU);
    for (const struct definition *definition = portable_definitions; definition->name;
         definition++) {
        const struct explanation *explanation =
            fixture_explain(models[_i].name, NAMES(definition->name));

        /* The second level takes more events than Skylake has counters. */
        if (strncmp(definition->name, "topdown-", strlen("topdown-")) == 0)
            continue;
        ck_assert_msg(explanation->group_count < 2 || explanation->groups[1].pmu->kind != PMU_CORE,
                      "%s is split on %s", definition->name, models[_i].name);
    }
}
END_TEST

START_TEST(arm64_counts_only_what_sysfs_lists)
{
    fixture_prepare((struct sim_machine){.model = SIM_ARM64});
    sim_set_file(fixture.sim, DEVICES "armv8_cortex_a53/events/ld_retired", NULL);
    fixture_attach();
    assert_unsupported("arch:ld_retired", "always read 0");
    assert_unsupported("r06", "always read 0");
    assert_unsupported("sw_incr", "PMSWINC");
    assert_unsupported("r10011", "another event");
    ck_assert_uint_eq(fixture_part("r40").counters, 0x3f);
    assert_same_event(NAMES("cycles", "r11", "arch:cpu_cycles", "fixed:cycle_counter", "CPU_CYCLES",
                            "armv8_cortex_a53/cpu_cycles/", "cpu/event=0x11/"));
}
END_TEST

START_TEST(arm64_has_only_the_extended_common_events_that_sysfs_lists)
{
    fixture_prepare((struct sim_machine){.model = SIM_ARM64});
    sim_set_file(fixture.sim, DEVICES "armv8_cortex_a53/events/cnt_cycles", "event=0x4004");
    fixture_attach();
    ck_assert_uint_eq(fixture_part("r4004").counters, 0x3f);
    assert_unsupported("r4005", "does not implement");
    assert_unsupported("r4011", "does not implement");
    /* The vendor's own codes begin here, and nothing lists those. */
    ck_assert_uint_eq(fixture_part("r4040").counters, 0x3f);
}
END_TEST

START_TEST(armv7_has_two_codes_for_cycles)
{
    fixture_start(SIM_CORTEX_A7);

    struct encoding fixed = fixture_part("CCNT:u");
    struct encoding general = fixture_part("r11");

    ck_assert(fixed.code.config == 0xff && fixed.counters == CYCLE_COUNTER);
    ck_assert(fixed.alternate_code.config == 0x11 && fixed.alternate_counters == 0xf);
    ck_assert(fixed.alternate_code.exclude_kernel);
    ck_assert(general.counters == 0xf && general.alternate_code.config == 0xff);
    assert_same_event(NAMES("cycles", "CCNT", "r11", "rff", "cpu/cpu_cycles/"));
    assert_unsupported("r111", "another event");
    ck_assert_uint_eq(fixture_explain(NULL, NAMES("CCNT", "arch:l1_data"))->group_count, 1);
}
END_TEST

START_TEST(the_cortex_a9_lacks_some_events_but_counts_instructions)
{
    char name[8];

    fixture_start(SIM_CORTEX_A9);
    assert_unsupported("EXECUTE_INSTRUCTION", "`instructions`");
    assert_unsupported("armv7_cortex_a9/inst_retired/", "`instructions`");
    assert_unsupported("FUNCTION_RETURN", "r6e");
    for (unsigned code = 0x13; code <= 0x1d; code++) {
        snprintf(name, sizeof(name), "r%x", code);
        assert_unsupported(name, "does not implement");
    }
    assert_unsupported("cycles:u", "leave out :u");
    assert_same_event(NAMES("instructions", "r68"));
}
END_TEST

START_TEST(other_armv7_cores_lack_other_events)
{
    fixture_start(SIM_CORTEX_A15);
    assert_unsupported("MEMORY_READ", "does not implement");
    assert_unsupported("SOFTWARE_PC_CHANGE", "does not implement");
    ck_assert_uint_eq(fixture_part("branches").counters, 0x3f);

    fixture_start(SIM_CORTEX_A7);
    assert_unsupported("MEMORY_ERROR", "does not implement");
    assert_unsupported("INST_SPEC", "does not implement");
    assert_unsupported("TTBR_WRITE_RETIRED", "does not implement");
    assert_unsupported("r1e", "does not implement");
    ck_assert_uint_eq(fixture_part("BUS_CYCLES").counters, 0xf);

    fixture_start(SIM_CORTEX_A8);
    assert_unsupported("MEM_ACCESS", "does not implement");
    assert_unsupported("cycles:k", "leave out :u");

    fixture_start(SIM_CORTEX_A5);
    assert_unsupported("r16", "does not implement");
    assert_unsupported("BUS_CYCLES", "does not implement");
    ck_assert_uint_eq(fixture_part("r15").counters, 0x3);

    fixture_start(SIM_CORTEX_A17);
    assert_unsupported("MEMORY_READ", "does not implement");
    assert_unsupported("MEMORY_ERROR", "does not implement");
    ck_assert_uint_eq(fixture_part("INST_SPEC").counters, 0x3f);
}
END_TEST

static void start_haswell(unsigned siblings)
{
    char cpuinfo[128];

    snprintf(cpuinfo, sizeof(cpuinfo),
             "vendor_id\t: GenuineIntel\ncpu family\t: 6\nmodel\t\t: 60\nsiblings\t: %u\ncpu "
             "cores\t: 4\n",
             siblings);
    fixture_prepare((struct sim_machine){.model = SIM_SKYLAKE});
    sim_set_file(fixture.sim, "/proc/cpuinfo", cpuinfo);
    fixture_attach();
}

START_TEST(haswell_refuses_the_events_that_halve_a_threads_counters)
{
    start_haswell(8);
    assert_unsupported("L1-dcache-loads", "Hyper-Threading");
    assert_unsupported("dTLB-stores", "Hyper-Threading");
    assert_unsupported("r01d3", "Hyper-Threading");
    ck_assert_uint_eq(fixture_part("L1-dcache-load-misses").counters, 0xf);
    ck_assert_uint_eq(fixture_part("LLC-loads").counters, 0x3);

    start_haswell(4);
    ck_assert_uint_eq(fixture_part("L1-dcache-loads").counters, 0xf);
}
END_TEST

START_TEST(skylake_knows_its_fixed_and_limited_counters)
{
    fixture_start(SIM_SKYLAKE_NO_SMT);
    ck_assert_uint_eq(fixture_part("retired_load_l1_hit").counters, 0x0f);
    ck_assert_uint_eq(fixture_part("dTLB-loads").counters, 0x0f);
    ck_assert_uint_eq(fixture_part("arch:unhalted_reference_cycles").counters, 0xff);
    ck_assert_uint_eq(fixture_part("ref-cycles").counters, FIXED_COUNTER(2));
    ck_assert_uint_eq(fixture_part("cpu/event=0x3c,cmask=1/").counters, 0xff);
    ck_assert_uint_eq(fixture_part("instructions").counters, 0xff | FIXED_COUNTER(0));
    assert_same_event(NAMES("model:all_l2_misses", "l2_rqsts.miss", "skl::L2_RQSTS:MISS", "r3f24",
                            "cpu/event=0x24,umask=0x3f/"));
    assert_same_event(NAMES("UNHALTED_REFERENCE_CYCLES", "ref-cycles"));
    ck_assert_uint_eq(
        fixture_explain(NULL, NAMES("LLC-loads", "LLC-stores", "node-loads"))->group_count, 2);
}
END_TEST

START_TEST(mips_and_xtensa_refuse_what_would_count_something_else)
{
    fixture_start(SIM_MIPS74K);
    assert_unsupported("r7f", "no event with this code");
    assert_unsupported("r184", "another event");
    assert_same_event(NAMES("instructions", "r1", "r81"));

    fixture_start(SIM_XTENSA);
    assert_unsupported("r122f0", "another event");
    assert_unsupported("r101f0", "no event with this selector");
    assert_unsupported("DCACHE_MISSES", "D_STALL:CACHE_MISS");
    assert_unsupported("INSN:u", "would ignore");
    assert_same_event(NAMES("instructions", "INSN", "INSN:ALL"));
    assert_same_event(NAMES("branches", "INSN:BRANCH_TAKEN+BRANCH_NOT_TAKEN+LOOP_BEG"));
}
END_TEST

START_TEST(the_122_events_of_mips_make_31_groups)
{
    const char *names[123] = {0};

    for (size_t i = 0; i < 122; i++)
        names[i] = model_find("mips74k")->events[i].name;
    fixture_start(SIM_NO_PMU);
    ck_assert_uint_eq(fixture_explain("mips74k", names)->group_count, 31);
}
END_TEST

void add_model_tests(TCase *tests)
{
    const TTest *const for_each_model[] = {
        a_generic_event_merges_only_with_what_the_driver_makes_of_it,
        every_listed_name_resolves_on_its_model,
        portable_names_work_as_far_as_the_hardware_goes,
        a_portable_category_fits_its_models_counters,
    };

    for (size_t i = 0; i < ARRAY_LENGTH(for_each_model); i++)
        tcase_add_loop_test(tests, for_each_model[i], 0, ARRAY_LENGTH(models));
    tcase_add_test(tests, arm64_counts_only_what_sysfs_lists);
    tcase_add_test(tests, arm64_has_only_the_extended_common_events_that_sysfs_lists);
    tcase_add_test(tests, armv7_has_two_codes_for_cycles);
    tcase_add_test(tests, the_cortex_a9_lacks_some_events_but_counts_instructions);
    tcase_add_test(tests, other_armv7_cores_lack_other_events);
    tcase_add_test(tests, haswell_refuses_the_events_that_halve_a_threads_counters);
    tcase_add_test(tests, skylake_knows_its_fixed_and_limited_counters);
    tcase_add_test(tests, mips_and_xtensa_refuse_what_would_count_something_else);
    tcase_add_test(tests, the_122_events_of_mips_make_31_groups);
}
