/* Lists of names: suffixes, categories, metrics, mistakes and limits. */
#include <math.h>
#include <stdio.h>

#include "tests/sim/catalog/fixture.h"

static void assert_names(const struct selection *selection, const char *expected)
{
    CLEANUP(buffer_free) struct buffer names = {0};

    for (size_t i = 0; i < selection->event_count; i++)
        buffer_printf(&names, "%s%s", i ? " " : "", selection->events[i].name);
    ck_assert_str_eq(buffer_text(&names), expected);
}

START_TEST(a_repeated_name_is_one_event_and_another_spelling_is_not)
{
    fixture_start(SIM_ARM64);
    assert_names(fixture_select(NAMES("cycles", "basic", "ipc", "BASIC", "ipc", "CYCLES")),
                 "cycles instructions context-switches page-faults CYCLES");
    ck_assert(fixture.selection->category_count == 1 &&
              fixture.selection->categories->member_count == 4);
    ck_assert_uint_eq(fixture.selection->metric_count, 1);
    ck_assert(fixture.selection->metrics->inputs[0] == 1 &&
              fixture.selection->metrics->inputs[1] == 0);
    ck_assert_double_eq(formula_evaluate(fixture.selection->metrics->formula, (double[]){3, 2}, 1),
                        1.5);
    ck_assert_double_nan(
        formula_evaluate(fixture.selection->metrics->formula, (double[]){3, 0}, 1));
}
END_TEST

START_TEST(a_suffix_reaches_the_events_of_categories_and_metrics)
{
    fixture_start(SIM_ARM64);
    assert_names(fixture_select(NAMES("branch:u", "ipc:K")),
                 "branches:u branch-misses:u instructions:k cycles:k");
    ck_assert_str_eq(fixture.selection->metrics->name, "ipc:K");
    ck_assert(fixture.selection->events[0].parts->identity.exclude_kernel);
    ck_assert(fixture.selection->events[3].parts->code.exclude_user);
}
END_TEST

START_TEST(a_suffix_that_the_kernel_would_not_honour_is_unsupported)
{
    fixture_start(SIM_SKYLAKE);
    assert_unsupported("task-clock:u", "leave out");
    assert_unsupported("cpu-clock:k", "leave out");
    assert_unsupported("context-switches:u", "always be 0");
    assert_unsupported("cpu-migrations:u", "always be 0");
    assert_unsupported("msr/tsc/u", "leave out");
    assert_unsupported("power/energy-pkg/:k", "leave out");
    ck_assert(fixture_part("page-faults:u").code.exclude_kernel);
    ck_assert_str_eq(fixture_event("task-clock")->unit, "ns");
}
END_TEST

START_TEST(intels_names_for_the_fixed_counters_are_known)
{
    fixture_start(SIM_SKYLAKE);
    assert_same_event(NAMES("inst_retired.any", "instructions"));
    assert_same_event(NAMES("cpu_clk_unhalted.thread", "cycles"));
    assert_same_event(NAMES("cpu_clk_unhalted.ref_tsc", "ref-cycles"));
}
END_TEST

START_TEST(an_absent_pmus_events_are_unsupported_but_a_misspelt_pmu_is_unknown)
{
    fixture_start(SIM_NO_PMU);
    assert_unsupported("uncore_imc/cas_count_read/", "no PMU called uncore_imc");
    assert_unsupported("cpu/mem-loads/", "PMU");
    assert_refused("uncroe_imc/cas_count_read/", ERROR_UNKNOWN_EVENT, "unknown event");
}
END_TEST

START_TEST(a_mistake_comes_with_advice)
{
    fixture_start(SIM_SKYLAKE);
    assert_refused("cylces:u", ERROR_UNKNOWN_EVENT, "did you mean \"cycles\"");
    assert_refused("l2_sumary", ERROR_UNKNOWN_EVENT, "\"l2_summary\"");
    assert_refused("l2_rqsts.mis", ERROR_UNKNOWN_EVENT, "\"L2_RQSTS.MISS\"");
    assert_refused("msr/tcs/", ERROR_UNKNOWN_EVENT, "\"msr/tsc/\"");
    assert_refused("cylces:pp", ERROR_UNKNOWN_EVENT, "did you mean \"cycles\"");
    assert_refused("sched:sched_switch", ERROR_UNKNOWN_EVENT, "tracepoint");
    assert_refused("mem:0x1000/8:w", ERROR_UNKNOWN_EVENT, "breakpoint");
    assert_refused("UOPS_ISSUED:ANY,cycles", ERROR_UNKNOWN_EVENT, "item of its own");
    assert_refused("", ERROR_INVALID, "empty");
    ck_assert(!catalog_explain(fixture.catalog, "z80",
                               &(struct catalog_request){NAMES("cycles"), .count = 1},
                               &fixture.error));
    assert_holds(fixture.error.message, "cortex-a9");
}
END_TEST

START_TEST(perfs_modifiers_are_taken_unless_they_are_a_vendors_masks)
{
    fixture_start(SIM_SKYLAKE);
    assert_same_event(NAMES("cycles", "cycles:pp", "cycles:DWS", "cycles:ukh", "cpu/cycles/P"));
    assert_same_event(NAMES("cycles:u", "cycles:upp", "cycles:p:u", "cycles/period=9/u"));
    assert_unsupported("cycles:I", "idle");
    assert_unsupported("cycles:h", "hypervisor");
    ck_assert_str_eq(fixture_select(NAMES("ipc:up"))->events->name, "instructions:u");
    ck_assert(fixture_part("cycles:H").code.exclude_guest &&
              fixture_part("r3c:uG").code.exclude_host);
    fixture_start(SIM_XTENSA);
    assert_unsupported("cycles:G", "would count the host");
    ck_assert(fixture_part("INSN:JX:p").code.config == fixture_part("INSN:JX").code.config);
}
END_TEST

START_TEST(a_group_in_braces_stays_together)
{
    fixture_start(SIM_SKYLAKE);

    const struct explanation *explanation =
        fixture_explain(NULL, NAMES("r160", "r260", "r460", "{r151,r148,cpu/r248,name=last/}:u"));
    const struct explained_group *groups = explanation->groups;
    const struct selected_event *events = explanation->selection->events;

    ck_assert_str_eq(events[3].name, "r151:u");
    ck_assert_str_eq(events[5].name, "last");
    ck_assert(events[5].parts->code.exclude_kernel);
    ck_assert_uint_eq(explanation->group_count, 2);
    for (size_t i = 0; i < 2; i++) {
        size_t members = 0;

        for (size_t j = 0; j < groups[i].event_count; j++)
            members += groups[i].events[j] >= 3;
        ck_assert(members == 0 || members == 3);
    }
}
END_TEST

START_TEST(the_term_name_calls_one_event)
{
    fixture_start(SIM_SKYLAKE);
    ck_assert_str_eq(fixture_event("cpu/event=0x3c,name=work/")->name, "work");
    ck_assert_uint_eq(fixture_select(NAMES("cs/name=a/", "cs/name=a/", "cs"))->event_count, 2);
    ck_assert(!fixture_try(NAMES("cs/name=cycles/", "cycles")));
    assert_holds(fixture.error.message, "both called \"cycles\"");
}
END_TEST

START_TEST(another_models_name_is_known_but_unsupported)
{
    fixture_start(SIM_ARM64);
    assert_unsupported("l2_summary", "skylake");
    assert_unsupported("L2_RQSTS:MISS", "skylake");
    assert_unsupported("duration_time", "elapsed_s");
    assert_unsupported("INSN:JX", "xtensa");
    assert_unsupported("power/energy-pkg/", "x86");
    ck_assert_uint_eq(fixture.selection->events->part_count, 0);
}
END_TEST

START_TEST(libpfm_names_reach_beyond_the_table_whatever_the_environment)
{
    setenv("LIBPFM_FORCE_PMU", "amd64_k7", 1);
    setenv("LIBPFM_DISABLED_PMUS", "skl", 1);
    setenv("LIBPFM_ENCODE_INACTIVE", "0", 1);
    fixture_start(SIM_SKYLAKE);
    assert_same_event(NAMES("r10e", "UOPS_ISSUED:ANY", "uops_issued.any", "skl::UOPS_ISSUED:ANY"));
    assert_same_event(NAMES("r280010e:u", "UOPS_ISSUED:ANY:c=2:i:u", "UOPS_ISSUED:ANY:u:c=2:i"));
    ck_assert_uint_eq(fixture_part("OFFCORE_RESPONSE_0:DMND_DATA_RD:ANY_RESPONSE").counters, 0x3);
    assert_refused("hsw::UOPS_ISSUED:ANY", ERROR_UNKNOWN_EVENT, "unknown");
    assert_refused("UOPS_ISSUED:ANY:period=1", ERROR_UNKNOWN_EVENT, "unknown");
    assert_refused("inst_retired:any_p:mh", ERROR_INVALID, "modifier");
    assert_refused("UOPS_ISSUED:ANY:mg", ERROR_INVALID, "modifier");
}
END_TEST

START_TEST(too_many_events_are_refused)
{
    char texts[SELECTION_EVENTS_MAX + 1][8];
    const char *names[SELECTION_EVENTS_MAX + 2] = {0};

    fixture_start(SIM_ARM64);
    for (size_t i = 0; i < ARRAY_LENGTH(texts); i++) {
        snprintf(texts[i], sizeof(texts[i]), "r%zx", 0x100 + i);
        names[i] = texts[i];
    }
    ck_assert_uint_eq(fixture_select(names + 1)->event_count, SELECTION_EVENTS_MAX);
    ck_assert(!fixture_try(names) && fixture.error.kind == ERROR_LIMIT);
}
END_TEST

static bool note_name(void *context, const struct catalog_item *item)
{
    buffer_printf(context, "%s ", item->name);
    return true;
}

static void assert_lists(unsigned kinds, const char *match, const char *expected)
{
    CLEANUP(buffer_free) struct buffer names = {0};

    ck_assert(catalog_list(fixture.catalog, "armv7", kinds, match, NULL, note_name, &names,
                           &fixture.error));
    ck_assert_str_eq(buffer_text(&names), expected);
}

START_TEST(an_event_is_not_listed_under_a_name_that_stands_for_a_metric)
{
    CLEANUP(buffer_free) struct buffer names = {0};

    fixture_start(SIM_SAPPHIRE_RAPIDS);
    ck_assert(catalog_list(fixture.catalog, NULL, CATALOG_EVENT, "topdown-retiring", NULL,
                           note_name, &names, &fixture.error));
    ck_assert_str_eq(buffer_text(&names), "cpu/topdown-retiring/ ");
}
END_TEST

START_TEST(a_list_takes_a_part_of_a_name_or_a_glob)
{
    fixture_start(SIM_NO_PMU);
    assert_lists(CATALOG_METRIC, "MPKI", "cache-mpki branch-mpki llc-mpki ");
    assert_lists(CATALOG_EVENT | CATALOG_CATEGORY, "*exception?", "arch:exceptions ");
    assert_lists(CATALOG_CATEGORY, "exception?", "arch:exceptions ");
    assert_lists(CATALOG_EVENT, "cpu-cycles", "cycles ");
    assert_lists(CATALOG_EVENT, "exception*", "EXCEPTION EXCEPTION_RETURN ");
    assert_lists(CATALOG_CATEGORY, "mpki", "");
}
END_TEST

START_TEST(groups_keep_metrics_together_and_software_apart)
{
    fixture_start(SIM_NO_PMU);

    const struct explanation *explanation =
        fixture_explain("armv7", NAMES("r41", "r42", "r43", "branch-miss-ratio", "r10", "os"));
    const struct explained_group *groups = explanation->groups;

    ck_assert_uint_eq(explanation->group_count, 3);
    ck_assert(groups[2].pmu->kind == PMU_SOFTWARE && groups[2].event_count == 6);
    for (size_t i = 0; i < 2; i++) {
        unsigned together = 0;

        /* The metric's inputs, and r10, which is one of them by another name. */
        for (size_t j = 0; j < groups[i].event_count; j++)
            together += groups[i].events[j] >= 3;
        ck_assert(together == 0 || together == 3);
    }
}
END_TEST

void add_name_tests(TCase *tests)
{
    tcase_add_test(tests, a_repeated_name_is_one_event_and_another_spelling_is_not);
    tcase_add_test(tests, a_suffix_reaches_the_events_of_categories_and_metrics);
    tcase_add_test(tests, a_suffix_that_the_kernel_would_not_honour_is_unsupported);
    tcase_add_test(tests, intels_names_for_the_fixed_counters_are_known);
    tcase_add_test(tests, an_absent_pmus_events_are_unsupported_but_a_misspelt_pmu_is_unknown);
    tcase_add_test(tests, a_mistake_comes_with_advice);
    tcase_add_test(tests, perfs_modifiers_are_taken_unless_they_are_a_vendors_masks);
    tcase_add_test(tests, a_group_in_braces_stays_together);
    tcase_add_test(tests, the_term_name_calls_one_event);
    tcase_add_test(tests, another_models_name_is_known_but_unsupported);
    tcase_add_test(tests, too_many_events_are_refused);
    tcase_add_test(tests, a_list_takes_a_part_of_a_name_or_a_glob);
    tcase_add_test(tests, an_event_is_not_listed_under_a_name_that_stands_for_a_metric);
    tcase_add_test(tests, groups_keep_metrics_together_and_software_apart);
    if (HAVE_X86_LIBPFM)
        tcase_add_test(tests, libpfm_names_reach_beyond_the_table_whatever_the_environment);
    else
        skip_test(libpfm_names_reach_beyond_the_table_whatever_the_environment,
                  "needs libpfm4's x86 tables");
}
