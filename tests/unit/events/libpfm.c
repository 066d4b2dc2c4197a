/* libpfm4 has only its own architecture's tables: Skylake's on x86, and the 74K's on MIPS. */
#include <perfmon/pfmlib_perf_event.h>

#include "events/model.h"
#include "tests/fixtures/rows.h"
#include "tests/unit/events/tests.h"

static uint64_t config_in_libpfm(const char *table, const char *name)
{
    struct perf_event_attr attr = {.size = sizeof(attr)};
    pfm_perf_encode_arg_t argument = {.attr = &attr, .size = sizeof(argument)};
    char qualified[256];

    snprintf(qualified, sizeof(qualified), "%s::%s", table, name);

    int status =
        pfm_get_os_event_encoding(qualified, PFM_PLM0 | PFM_PLM3, PFM_OS_PERF_EVENT, &argument);

    ck_assert_msg(status == PFM_SUCCESS, "%s: %s", qualified, pfm_strerror(status));
    return attr.config;
}

static void assert_agrees(const char *model_name, const char *ours, const char *theirs)
{
    const struct model *model = model_find(model_name);
    uint64_t expected = config_in_libpfm(model->libpfm_name, theirs);
    struct model_match match;

    ck_assert(model_find_event(model, ours, &match));
    ck_assert_msg(match.config == expected, "%s is %#llx, but %#llx in libpfm4", ours,
                  (unsigned long long)match.config, (unsigned long long)expected);
}

START_TEST(skylake_agrees_with_libpfm)
{
    static const char *const architectural[][2] = {
        {"fixed:instructions_retired", "INSTRUCTIONS_RETIRED"},
        {"fixed:unhalted_core_cycles", "UNHALTED_CORE_CYCLES"},
        {"fixed:unhalted_reference_cycles", "UNHALTED_REFERENCE_CYCLES"},
        {"arch:instructions_retired", "INST_RETIRED:ANY_P"},
        {"arch:unhalted_core_cycles", "CPU_CLK_THREAD_UNHALTED:THREAD_P"},
        {"arch:unhalted_reference_cycles", "CPU_CLK_THREAD_UNHALTED:REF_XCLK"},
        {"arch:llc_references", "LONGEST_LAT_CACHE:REFERENCE"},
        {"arch:llc_misses", "LONGEST_LAT_CACHE:MISS"},
        {"arch:branch_instructions_retired", "BRANCH_INSTRUCTIONS_RETIRED"},
        {"arch:branch_misses_retired", "MISPREDICTED_BRANCH_RETIRED"},
    };
    size_t compared = 0;
    char name[128];

    for (; compared < ARRAY_LENGTH(architectural); compared++)
        assert_agrees("skylake", architectural[compared][0], architectural[compared][1]);
    for (struct row row = rows_open("skylake"); rows_next(&row);) {
        if (row_note(&row, "libpfm", name, sizeof(name))) {
            assert_agrees("skylake", row.name, name);
            compared++;
        }
    }
    /* All 112 core events but BR_MISP_RETIRED.ALL_BRANCHES_PEBS, which libpfm4 lacks. */
    ck_assert_uint_eq(compared, 111);
}
END_TEST

START_TEST(mips74k_agrees_with_libpfm)
{
    size_t compared = 0;

    for (const struct model_event *event = model_find("mips74k")->events; event->name; event++) {
        assert_agrees("mips74k", event->name, event->name);
        compared++;
    }
    ck_assert_uint_eq(compared, 122);
}
END_TEST

static void add_if_built_in(TCase *tests, const TTest *test, pfm_pmu_t table, const char *reason)
{
    if (pfm_get_pmu_info(table, &(pfm_pmu_info_t){.size = sizeof(pfm_pmu_info_t)}) == PFM_SUCCESS)
        tcase_add_test(tests, test);
    else
        skip_test(test, reason);
}

void add_libpfm_tests(TCase *tests)
{
    setenv("LIBPFM_ENCODE_INACTIVE", "1", 1);
    setenv("LIBPFM_DISABLED_PMUS", "perf", 1);
    pfm_initialize();
    add_if_built_in(tests, skylake_agrees_with_libpfm, PFM_PMU_INTEL_SKL,
                    "only libpfm4's x86 build has this table");
    add_if_built_in(tests, mips74k_agrees_with_libpfm, PFM_PMU_MIPS_74K,
                    "only libpfm4's MIPS build has this table; scripts/test mipsel runs it");
}
