/* Names that go through sysfs. */
#include <stdio.h>

#include "tests/sim/catalog/fixture.h"

static void put(const char *path, const char *text)
{
    char whole[256];

    snprintf(whole, sizeof(whole), DEVICES "%s", path);
    sim_set_file(fixture.sim, whole, text);
}

START_TEST(units_become_joules_and_bytes)
{
    fixture_start(SIM_SKYLAKE);
    ck_assert_str_eq(fixture_event("POWER/Energy-Pkg/")->unit, "joules");
    ck_assert_double_eq(fixture.selection->events->scale, 0x1p-32);
    ck_assert_str_eq(fixture_event("misc:memory_bytes_read")->unit, "bytes");
    ck_assert_double_eq(fixture.selection->events->scale, 64);
    ck_assert(!fixture_event("misc:memory_ia_requests")->unit &&
              fixture.selection->events->scale == 1);
    ck_assert_int_eq(fixture_part("energy-pkg").pmu->kind, PMU_UNCORE);
    ck_assert_int_eq(fixture_part("tsc").pmu->kind, PMU_PER_CPU);
}
END_TEST

START_TEST(a_pmus_name_stands_for_all_its_boxes)
{
    fixture_start(SIM_SKYLAKE_SERVER);
    ck_assert_uint_eq(fixture_event("uncore_imc/cas_count_read/")->part_count, 2);
    ck_assert_uint_eq(fixture_event("uncore_imc_*/cas_count_read/")->part_count, 2);
    ck_assert_ptr_null(fixture.selection->events->reason);
    ck_assert_uint_eq(fixture_event("imc/event=4,umask=3/")->part_count, 2);
    ck_assert_uint_eq(fixture_event("cas_count_read")->part_count, 2);
    ck_assert_str_eq(fixture_part("uncore_imc_1/cas_count_read/").pmu->name, "uncore_imc_1");
    ck_assert_uint_eq(fixture_event("misc:memory_bytes_read")->parts[1].code.config, 0x304);
    ck_assert_double_eq(fixture_event("memory_bytes_written")->scale, 64);
    assert_unsupported("uncore_imc/data_reads/", "memory-bandwidth");
    put("uncore_imc_1/events/cas_count_read", NULL);
    assert_unsupported("uncore_imc/cas_count_read/", "only part of this machine");
}
END_TEST

START_TEST(terms_follow_the_format_and_mistakes_name_it)
{
    fixture_start(SIM_AMD);
    ck_assert(fixture_part("cpu/event=0x28f,umask=3/").code.config == UINT64_C(0x20000038f));
    ck_assert_uint_eq(fixture_part("cpu/cpu-cycles,cmask=2,inv/").code.config, 0x2800076);
    assert_same_event(NAMES("cycles", "cpu/r76/", "cpu/config=0x76/", "cpu/cycles/"));
    assert_refused("cpu/umask=0x100/", ERROR_INVALID, "8 bits");
    assert_refused("cpu/event=1,periode=1000/", ERROR_INVALID, "umask");
    assert_same_event(NAMES("r151", "cpu/event=0x51,umask=1,period=1000/", "/cpu/r151/"));
    assert_refused("cpu/cpu-cycles,instructions/", ERROR_INVALID, "at most one event");
    assert_refused("cpu/LLC-loads,inv/", ERROR_INVALID, "takes no terms");
    assert_refused("cpu/event=?/", ERROR_INVALID, "needs a number");
}
END_TEST

START_TEST(what_sysfs_cannot_make_a_count_of_is_unsupported)
{
    fixture_start(SIM_SKYLAKE);
    put("msr/events/margin", "event=0");
    put("msr/events/margin.snapshot", "1");
    put("msr/events/partial", "event=?");
    put("msr/events/strange", "colour=blue");
    put("msr/events/wild", "event=0");
    put("msr/events/wild.scale", "nan");
    assert_unsupported("msr/margin/", "not a count");
    assert_unsupported("msr/partial/", "event=0");
    assert_same_event(NAMES("msr/partial,event=0/", "msr/tsc/"));
    assert_unsupported("msr/strange/", "cannot encode");
    assert_unsupported("msr/wild/", "scale");
    assert_unsupported("msr/event=0x7f/", "refuses");
    put("power/events/tsc", "event=1");
    assert_refused("tsc", ERROR_UNKNOWN_EVENT, "\"msr/tsc/\" or \"power/tsc/\"");
}
END_TEST

START_TEST(no_name_leaves_the_folders_or_reaches_a_probe)
{
    static const char *const names[] = {
        "uprobe/config1=0x1000/",
        "kprobe/config1=0x1000/",
        "tracepoint/config=1/",
        "breakpoint/config1=1/",
        "software/config=10/",
        "msr/../",
        "../tsc/",
        "msr/tsc.scale/",
        "power/energy-pkg.unit/",
    };

    fixture_prepare((struct sim_machine){.model = SIM_SKYLAKE});
    put("uprobe/type", "40");
    put("uprobe/format/retprobe", "config:0");
    put("kprobe/type", "41");
    put("tracepoint/type", "2");
    put("tracepoint/events/any", "config=1");
    put("breakpoint/type", "5");
    fixture_attach();
    for (size_t i = 0; i < ARRAY_LENGTH(names); i++)
        assert_refused(names[i], ERROR_UNKNOWN_EVENT, "unknown event");
    assert_refused("msr/../../power/events/energy-pkg/", ERROR_INVALID, "malformed");
}
END_TEST

START_TEST(a_pmu_comes_and_goes_with_its_module)
{
    CLEANUP(buffer_free) struct buffer type = {0};

    fixture_prepare((struct sim_machine){.model = SIM_SKYLAKE});
    ck_assert_int_eq(kernel_read_file(fixture.sim, DEVICES "power/type", &type), 0);
    put("power/type", NULL);
    fixture_attach();
    assert_unsupported("power/energy-pkg/", "rapl module");
    put("power/type", type.data);
    ck_assert_str_eq(fixture_part("power/energy-pkg/").pmu->name, "power");
    /* Its type may go to another PMU once the module is unloaded. */
    put("power/type", NULL);
    assert_refused("power/event=2/", ERROR_UNKNOWN_EVENT, "unknown");
    put("power/type", "77");
    ck_assert_uint_eq(fixture_event("power/energy-pkg/")->parts->code.type, 77);
}
END_TEST

void add_pmu_tests(TCase *tests)
{
    tcase_add_test(tests, units_become_joules_and_bytes);
    tcase_add_test(tests, a_pmus_name_stands_for_all_its_boxes);
    tcase_add_test(tests, terms_follow_the_format_and_mistakes_name_it);
    tcase_add_test(tests, what_sysfs_cannot_make_a_count_of_is_unsupported);
    tcase_add_test(tests, no_name_leaves_the_folders_or_reaches_a_probe);
    tcase_add_test(tests, a_pmu_comes_and_goes_with_its_module);
}
