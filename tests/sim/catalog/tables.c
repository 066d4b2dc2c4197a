/* The names in perf's tables: events, metrics, groups, other CPUs' names, and broken files. */
#include "tests/sim/catalog/table_files.h"

static void assert_code(const char *name, uint64_t config, uint64_t config1)
{
    const struct selected_event *event = fixture_event(name);

    ck_assert_msg(!event->reason, "%s: %s", name, event->reason);
    ck_assert_msg(event->parts->code.config == config && event->parts->code.config1 == config1,
                  "%s is %#llx", name, (unsigned long long)event->parts->code.config);
}

static const struct selected_metric *assert_formula(const char *name, const char *text)
{
    const struct selected_metric *metric = fixture_select(NAMES(name))->metrics;

    ck_assert_msg(metric && !selection_metric_reason(fixture.selection, metric), "%s has no value",
                  name);
    ck_assert_str_eq(metric->text, text);
    return metric;
}

static void assert_no_value(const char *name, const char *words)
{
    const struct selection *selection = fixture_select(NAMES(name));

    assert_holds(selection_metric_reason(selection, selection->metrics), words);
}

static void assert_metrics(const char *name, const char *expected)
{
    CLEANUP(buffer_free) struct buffer names = {0};
    const struct selection *selection = fixture_select(NAMES(name));

    for (size_t i = 0; i < selection->metric_count; i++)
        buffer_printf(&names, "%s%s", i ? " " : "", selection->metrics[i].name);
    ck_assert_str_eq(buffer_text(&names), expected);
}

START_TEST(a_vendors_name_has_the_tables_code_and_not_libpfms)
{
    tables_start(SIM_SKYLAKE_SERVER);
    assert_code("uops_retired.stall_cycles", 0x18002c2, 0);
    assert_code("UOPS_RETIRED:STALL_CYCLES:u", 0x18002c2, 0);
    assert_code("idq.dsb_cycles", 0x1000879, 0);
    assert_code("cpu/idq.dsb_cycles,cmask=4/", 0x4000879, 0);
    assert_code("idq.dsb_cycles/cmask=4/", 0x4000879, 0);
    assert_code("offcore_response.demand_data_rd.l3_miss.any_snoop", 0x1b7, 0x3fbc000001);
    assert_code("fp_arith_inst_retired.8_flops", 0x60c7, 0);
    assert_same_event(NAMES("cycles", "cpu_clk_unhalted.core"));
    assert_code("UNHALTED_REFERENCE_CYCLES", 0x300, 0);
    assert_unsupported("new.term", "cpu/event=0x79,future=1/");
    tables_start(SIM_AMD);
    assert_code("wide_code", 0x1000000c7, 0);
    assert_code("EX_RET_BRN_MISP", 0xc3, 0);
    tables_start(SIM_BIG_LITTLE);
    assert_code("ld_spec", 0x70, 0);
    ck_assert_uint_eq(fixture.selection->events->part_count, 2);
    assert_unsupported("st_spec", "only part of this machine");
}
END_TEST

START_TEST(power_and_risc_v_find_their_tables)
{
    tables_create();
    tables_write("powerpc/mapfile.csv",
                 "0x004[bcd][[:xdigit:]]{4},1,p8,core\n0x004e[[:xdigit:]]{4},1,p9,core\n");
    tables_write("powerpc/p9/all.json", "[{'EventName':'OWN','ConfigCode':'0x1e'}]");
    tables_write("riscv/mapfile.csv", "0x489-0x8000000000000007-0x[[:xdigit:]]+,v1,u74,core\n");
    tables_write("riscv/u74/all.json", "[{'EventName':'OWN','ConfigCode':'0x200'}]");
    tables_start(SIM_POWER9);
    ck_assert_uint_eq(fixture_event("own")->parts->code.config, 0x1e);
    fixture_prepare((struct sim_machine){.model = SIM_RISCV});
    sim_set_file(fixture.sim, "/proc/cpuinfo",
                 "processor\t: 0\nmvendorid\t: 0x489\nmarchid\t\t: 0x8000000000000007\nmimpid\t\t: "
                 "0x20181004\n");
    tables_attach();
    ck_assert_uint_eq(fixture_event("own")->parts->code.config, 0x200);
}
END_TEST

START_TEST(an_uncore_event_is_summed_over_its_boxes)
{
    tables_start(SIM_SKYLAKE_SERVER);
    assert_code("unc_m_cas_count.rd", 0x304, 0);
    ck_assert_uint_eq(fixture.selection->events->part_count, 2);
    ck_assert_str_eq(fixture.selection->events->parts[1].pmu->name, "uncore_imc_1");
    ck_assert_str_eq(fixture_part("imc_1/unc_m_cas_count.rd/").pmu->name, "uncore_imc_1");
    ck_assert_str_eq(fixture_event("llc_misses.mem_read")->unit, "bytes");
    ck_assert_double_eq(fixture.selection->events->scale, 64);
    assert_unsupported("unc_upi.flits", "no PMU called uncore_upi");

    const struct selected_event *of_model =
        fixture_explain("skylakex",
                        NAMES("llc_misses.mem_read", "imc/event=4/", "upi_0/unc_upi.flits/"))
            ->selection->events;

    ck_assert_uint_eq(of_model[0].part_count, of_model[1].part_count);
    for (size_t i = 0; i < of_model[0].part_count; i++)
        ck_assert_str_ne(of_model[0].parts[i].pmu->name, "uncore_imc");
    ck_assert_ptr_null(of_model[2].reason);

    const struct encoding *part =
        fixture_explain("zen2", NAMES("l3_misses"))->selection->events->parts;

    ck_assert(part && part->code.config == 0x104 && strcmp(part->pmu->name, "amd_l3") == 0);
}
END_TEST

START_TEST(an_event_keeps_to_the_counters_that_its_table_allows)
{
    tables_start(SIM_SKYLAKE_SERVER);
    ck_assert_uint_eq(fixture_part("one.counter").counters, 1 << 2);
    ck_assert_uint_eq(
        fixture_explain(NULL, NAMES("one.counter", "cpu/one.counter,cmask=1/"))->group_count, 2);
    tables_start(SIM_SAPPHIRE_RAPIDS);
    ck_assert_uint_eq(fixture_part("high.counters").counters, 0xf0);
    /* All the counters of a thread with SMT are all those of a core without. */
    tables_write("x86/mapfile.csv", "GenuineIntel-6-.*,v1,server,core\n");
    tables_start(SIM_SKYLAKE_NO_SMT);
    ck_assert_uint_eq(fixture_part("idq.dsb_cycles").counters, 0xff);
}
END_TEST

START_TEST(a_chips_other_pmus_go_by_their_identifier)
{
    tables_start(SIM_ARM64);
    assert_unsupported("ddr.reads", "no PMU called imx8_ddr");
    sim_set_file(fixture.sim, DEVICES "imx8_ddr0/type", "77");
    sim_set_file(fixture.sim, DEVICES "imx8_ddr0/cpumask", "0");
    sim_set_file(fixture.sim, DEVICES "imx8_ddr0/identifier", "i.MX8MN");
    sim_set_file(fixture.sim, DEVICES "imx8_ddr0/format/event", "config:0-7");
    ck_assert_uint_eq(fixture_event("ddr.reads")->parts->code.config, 0x2a);
    ck_assert_str_eq(fixture_select(NAMES("ddr_bytes"))->metrics->text, "{ddr.reads} * 16");
    assert_unsupported("ddr.other", "of that make");
}
END_TEST

START_TEST(perfs_metrics_use_raw_counts_and_give_shares_as_fractions)
{
    tables_start(SIM_SKYLAKE_SERVER);
    ck_assert_str_eq(assert_formula("TMA_share", "{IDQ.DSB_CYCLES} / {cycles}")->unit, "fraction");
    assert_formula("the_rest", "(100 - 100 * ({IDQ.DSB_CYCLES} / {cycles})) * 0.01");
    ck_assert_str_eq(assert_formula("read_mb", "{LLC_MISSES.MEM_READ} / 64 / 2 * 6.4e-05")->unit,
                     "MB");
    assert_formula("latency:u", "{ONE.COUNTER:u} * 2.5");
    assert_no_value("sampled", "which perf samples");
    assert_no_value("lacking", "no such event");
    fixture_prepare(
        (struct sim_machine){.model = SIM_SKYLAKE_SERVER, .cpus = "0-3", .threads_per_core = 2});
    tables_attach();
    assert_formula("tma_clks", "{CPU_CLK_UNHALTED.CORE} / 2");
    tables_start(SIM_NEOVERSE_V2);
    assert_formula("loads", "{LD_SPEC} * 8");
}
END_TEST

START_TEST(a_group_is_a_category_and_hidden_names_have_a_prefix)
{
    const struct catalog_definition own = {"tma_share",
                                           .expression = "2 * {perf:tma_share} + {in_percent}"};
    size_t culprit;

    tables_start(SIM_SKYLAKE_SERVER);
    assert_metrics("front", "tma_share perf:ipc");
    assert_metrics("power", "");
    assert_metrics("perf:Power:u", "tma_share:u");
    assert_formula("ipc", "{instructions} / {cycles}");
    assert_formula("perf:ipc", "{cpu/IDQ.DSB_CYCLES,cmask=2/k}");
    ck_assert_msg(catalog_define(fixture.catalog, &own, 1, &culprit, &fixture.error), "%s",
                  fixture.error.message);
    assert_metrics("front", "perf:tma_share perf:ipc");
    ck_assert_double_eq(
        formula_evaluate(fixture_select(NAMES("tma_share"))->metrics->formula, (double[]){1, 4}, 1),
        0.75);
}
END_TEST

START_TEST(each_type_of_core_has_its_own_events_and_metrics)
{
    const struct catalog_definition own = {"mine", .expression = "{each}"};
    size_t culprit;

    tables_start(SIM_INTEL_HYBRID);
    ck_assert_uint_eq(fixture_event("both.kinds")->part_count, 2);
    assert_code("cpu_atom/both.kinds/", 0x2c4, 0);
    assert_unsupported("big.only", "write cpu_core/big.only/");
    assert_formula("cpu_core/each/", "{cpu_core/BOTH.KINDS/} / {cpu_core/BIG.ONLY/:u}");
    assert_formula("cpu_atom/each/", "{cpu_atom/BOTH.KINDS/} / {cpu_atom/cycles/}");
    assert_formula("whole", "{BOTH.KINDS} / {duration_time}");
    ck_assert_uint_eq(fixture_select(NAMES("each"))->metric_count, 2);
    ck_assert_uint_eq(fixture_select(NAMES("both"))->metric_count, 3);
    ck_assert(catalog_define(fixture.catalog, &own, 1, &culprit, &fixture.error));
    assert_no_value("mine", "each type of core has its own");
    tables_start(SIM_BIG_LITTLE);
    assert_metrics("mix", "armv8_cortex_a53/loads/ armv8_cortex_a72/loads/");
    ck_assert_str_eq(fixture.selection->metrics[1].text, "{armv8_cortex_a72/ST_SPEC/}");
}
END_TEST

START_TEST(another_cpus_name_is_unsupported_and_a_mistake_is_not)
{
    tables_start(SIM_SKYLAKE_SERVER);
    if (_i)
        tables_write_index();
    assert_refused("idq.dsb_cycle", ERROR_UNKNOWN_EVENT,
                   _i ? "\"idq.dsb_cycles\"" : "\"IDQ.DSB_CYCLES\"");
    assert_unsupported("arm_only", "for arm64/arm/big");
    assert_unsupported("ONLY.LATER", "for x86/later");
    assert_unsupported("cpu/only.later,cmask=1/", "for x86/later");
    assert_unsupported("tma_retiring", "for x86/slots");
    assert_unsupported("mix", "for arm64");
    ck_assert(catalog_choose_tables(fixture.catalog, "/nonexistent", &fixture.error));
    assert_refused("arm_only", ERROR_UNKNOWN_EVENT, "install the package pmud-events");
}
END_TEST

START_TEST(a_broken_entry_names_its_place_and_costs_no_other)
{
    tables_start(SIM_AMD);
    tables_write("x86/zen/all.json", "\xef\xbb\xbf[\r\n{'EventName':'first','EventCode':'0x1'},\r\n"
                                     "{'EventName':'no_number','EventCode':'0xzz'},\r\n"
                                     "{'EventName':'no_comma' 'EventCode':'0x3'},\r\n"
                                     "{'EventName':'no_text','UMask':5},\r\n"
                                     "{'MetricName':'no_syntax','MetricExpr':'first +'},\r\n"
                                     "{'MetricName':'circle','MetricExpr':'1 + circle'},\r\n"
                                     "{'MetricName':'user','MetricExpr':'first / no_syntax'},\r\n"
                                     "{'ArchStdEvent':'no_parent'},\r\n"
                                     "{'EventName':'last','EventCode':'0x2'},\r\n]\r\n");
    tables_write("x86/zen/short.json", "[{'EventName':'whole','EventCode':'0x4'},");
    tables_write("x86/zen/text.json", "not JSON");
    assert_code("first", 1, 0);
    assert_code("last", 2, 0);
    assert_code("whole", 4, 0);
    assert_unsupported("no_number",
                       "zen/all.json:3: entry 2 (no_number): \"EventCode\" is \"0xzz\"");
    assert_unsupported("no_comma", "zen/all.json:4: entry 3 (no_comma)");
    assert_unsupported("no_text", "\"UMask\" is not a string");
    assert_unsupported("no_parent", "entry 8 (no_parent)");
    assert_no_value("no_syntax", "zen/all.json:6: entry 5 (no_syntax)");
    assert_no_value("user", "entry 5 (no_syntax)");
    assert_no_value("circle", "in terms of itself");
    assert_refused("lost", ERROR_UNKNOWN_EVENT, "zen/short.json:1: entry 1: the file is cut short");

    tables_write("x86/zen/all.json", "[{'EventName':'no_number','EventCode':'0x77'}]");
    assert_code("no_number", 0x77, 0);
}
END_TEST

static bool note_item(void *context, const struct catalog_item *item)
{
    buffer_printf(context, "%s%s%s;", item->name, item->reason ? "!" : "",
                  item->unit ? item->unit : "");
    return true;
}

static void assert_listed(const char *match, const char *expected)
{
    CLEANUP(buffer_free) struct buffer names = {0};

    ck_assert(
        catalog_list(fixture.catalog, NULL, ~0U, match, NULL, note_item, &names, &fixture.error));
    ck_assert_str_eq(buffer_text(&names), expected);
}

START_TEST(a_list_has_each_name_once_as_a_request_would_give_it)
{
    tables_start(SIM_SKYLAKE_SERVER);
    assert_listed("uops_retired[.:]stall_cycles", "UOPS_RETIRED.STALL_CYCLES;");
    assert_listed("unc_*", "unc_m_cas_count.rd;unc_m_cas_count.wr;UNC_UPI.FLITS!;");
    assert_listed("tma_", "tma_sharefraction;tma_clks;");
    assert_listed("perf:", "perf:Power;perf:ipc;");
    assert_listed("lacking", "lacking!;");
    tables_start(SIM_INTEL_HYBRID);
    assert_listed("/each/", "cpu_atom/each/;cpu_core/each/;");
    tables_start(SIM_ARM64);
    assert_listed("ddr.", "");
}
END_TEST

void add_table_tests(TCase *tests)
{
    tcase_add_test(tests, a_vendors_name_has_the_tables_code_and_not_libpfms);
    tcase_add_test(tests, power_and_risc_v_find_their_tables);
    tcase_add_test(tests, an_uncore_event_is_summed_over_its_boxes);
    tcase_add_test(tests, an_event_keeps_to_the_counters_that_its_table_allows);
    tcase_add_test(tests, a_chips_other_pmus_go_by_their_identifier);
    tcase_add_test(tests, perfs_metrics_use_raw_counts_and_give_shares_as_fractions);
    tcase_add_test(tests, a_group_is_a_category_and_hidden_names_have_a_prefix);
    tcase_add_test(tests, each_type_of_core_has_its_own_events_and_metrics);
    tcase_add_loop_test(tests, another_cpus_name_is_unsupported_and_a_mistake_is_not, 0, 2);
    tcase_add_test(tests, a_broken_entry_names_its_place_and_costs_no_other);
    tcase_add_test(tests, a_list_has_each_name_once_as_a_request_would_give_it);
}
