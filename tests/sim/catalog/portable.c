/*
 * Holds the portable metrics to the formulas of the vendors' tables, as fixtures/metrics.tsv has
 * them: given the same counts, both must give the same value.
 */
#include <math.h>

#include "base/random.h"
#include "events/model.h"
#include "tests/fixtures/rows.h"
#include "tests/sim/catalog/fixture.h"

#define SECONDS 2.5
#define SMT_SUFFIX "+smt"

static const struct {
    const char *model;
    /* What /proc/cpuinfo says of one. */
    const char *vendor;
    unsigned family, number, stepping;
} cpus[] = {
    {"skylake", "GenuineIntel", 6, 0xa6, 0},
    {"skylakex", "GenuineIntel", 6, 0x55, 4},
    {"cascadelakex", "GenuineIntel", 6, 0x55, 11},
    {"icelake", "GenuineIntel", 6, 0x7d, 0},
    {"tigerlake", "GenuineIntel", 6, 0x8d, 1},
    {"icelakex", "GenuineIntel", 6, 0x6c, 1},
    {"sapphirerapids", "GenuineIntel", 6, 0x8f, 8},
    {"emeraldrapids", "GenuineIntel", 6, 0xcf, 2},
    {"graniterapids", "GenuineIntel", 6, 0xae, 1},
    {"alderlake-p", "GenuineIntel", 6, 0xbf, 2},
    {.model = "alderlake-e"},
    {"zen1", "AuthenticAMD", 23, 0x20, 1},
    {"zen2", "AuthenticAMD", 23, 0x71, 0},
    {"zen3", "AuthenticAMD", 25, 0x50, 0},
    {"zen4", "AuthenticAMD", 25, 0xa0, 2},
    {"zen5", "AuthenticAMD", 26, 0x44, 0},
    /* Arm's have an implementer, a part, and a variant and revision. */
    {"cortex-a76", NULL, 0x41, 0xd0b, 0x41},
    {"neoverse-n1", NULL, 0x41, 0xd0c, 0x31},
    {"neoverse-v1", NULL, 0x41, 0xd40, 0x11},
    {"neoverse-n2-r0p2", NULL, 0x6d, 0xd49, 0x00},
    {"neoverse-n2", NULL, 0x41, 0xd49, 0x10},
    {"neoverse-v2", NULL, 0x41, 0xd4f, 0x01},
};

static bool is_among(const char *list, const char *name)
{
    for (size_t length; (length = strcspn(list, ",")); list += length + (list[length] != '\0'))
        if (length == strlen(name) && strncmp(list, name, length) == 0)
            return true;
    return false;
}

/* Finds the row whose second column is `name`. */
static bool find_row(struct row *row, const char *file, const char *cpu, const char *name)
{
    for (*row = rows_open(file); rows_next(row);) {
        if (is_among(row->name, cpu) && strcmp(row->config, name) == 0) {
            fclose(row->file);
            return true;
        }
    }
    return false;
}

/*
 * Any count will do, as long as no formula is cut off at 0. So cycles and slots are many, and the
 * events that are parts of others are few.
 */
static double count_of(const char *code, unsigned seed)
{
    static const struct {
        const char *codes;
        double size;
    } sizes[] = {
        {"cpu/0x400,cpu/0x1a4", 40},
        {"cpu/0x3c,cpu/0x76,cpu/0x11,cpu/0x7aa,cpu/0x3b,cpu/0x2d6,cpu/0x40004a3", 8},
        {"cpu/0x8000,cpu/0x8100,cpu/0x8200,cpu/0x8300,cpu/0x19c,cpu/0x1000001a0,cpu/0xc1", 3},
    };
    struct random random = {seed};
    double size = 0.1;

    for (size_t i = 0; i < ARRAY_LENGTH(sizes); i++)
        if (is_among(sizes[i].codes, code))
            size = sizes[i].size;
    for (; *code; code++)
        random.state = random_mix(random.state) ^ (unsigned char)*code;
    return floor(1e9 * size * (1 + random_fraction(&random)));
}

struct reference {
    const char *cpu;
    unsigned seed;
};

static double reference_value(const struct reference *reference, const char *name)
{
    struct row row;

    if (find_row(&row, "inputs", reference->cpu, name))
        return count_of(row.counters, reference->seed);
    ck_assert_msg(find_row(&row, "metrics", reference->cpu, name), "no %s", name);

    struct formula *formula = formula_parse(row.counters, &fixture.error);
    double values[FORMULA_INPUTS_MAX];

    ck_assert_msg(formula, "%s", fixture.error.message);
    for (size_t i = 0; i < formula_input_count(formula); i++)
        values[i] = reference_value(reference, formula_input(formula, i));

    double value = formula_evaluate(formula, values, SECONDS);

    formula_free(formula);
    return value;
}

/* AMD's formulas are shares of a whole core's slots, and pmud's of the thread's. */
static double expected_value(const struct reference *reference, const char *name)
{
    static const char *const shares[] = {"topdown-retiring", "topdown-bad-speculation",
                                         "topdown-frontend", "topdown-backend"};
    double sum = 0;

    if (strncmp(reference->cpu, "zen", 3) != 0 || strncmp(name, "topdown-", 8) != 0 ||
        strcmp(name, "topdown-smt") == 0)
        return reference_value(reference, name);
    for (size_t i = 0; i < ARRAY_LENGTH(shares); i++)
        sum += reference_value(reference, shares[i]);
    return reference_value(reference, name) / sum;
}

/* As inputs.tsv writes it. */
static void write_code(const struct encoding *part, char code[64])
{
    const char *pmu = part->pmu->kind == PMU_CORE ? "cpu" : part->pmu->name;
    size_t length = strlen(pmu);

    if (length > 2 && strcmp(pmu + length - 2, "_0") == 0)
        length -= 2;
    snprintf(code, 64, "%.*s/%#llx", (int)length, pmu, (unsigned long long)part->identity.config);
}

static double own_value(const struct selection *selection, unsigned seed)
{
    const struct selected_metric *metric = selection->metrics;
    double values[FORMULA_INPUTS_MAX];
    char code[64];

    ck_assert_pstr_eq(selection_metric_reason(selection, metric), NULL);
    for (size_t i = 0; i < metric->input_count; i++) {
        const struct selected_event *event = &selection->events[metric->inputs[i]];

        write_code(event->parts, code);
        values[i] = count_of(code, seed) * event->scale;
    }
    return formula_evaluate(metric->formula, values, SECONDS);
}

static void assert_agrees(const struct selection *selection, const char *cpu, const char *name)
{
    for (unsigned seed = 0; seed < 3; seed++) {
        double expected = expected_value(&(struct reference){cpu, seed}, name);
        double value = own_value(selection, seed);

        ck_assert_msg(expected != 0 && fabs(value / expected - 1) < 1e-9, "%s on %s is %g, not %g",
                      name, cpu, value, expected);
    }
}

START_TEST(each_metric_agrees_with_the_vendors_formula_or_says_why_not)
{
    const char *cpu = cpus[_i].model;

    fixture_start(SIM_NO_PMU);
    for (struct row row = rows_open("metrics"); rows_next(&row);) {
        if (!is_among(row.name, cpu) || strstr(row.config, SMT_SUFFIX))
            continue;

        const struct selection *selection = fixture_explain(cpu, NAMES(row.config))->selection;

        if (strcmp(row.counters, "-") == 0) {
            ck_assert_msg(selection->metrics->reason, "%s has %s", cpu, row.config);
            ck_assert_uint_eq(selection->event_count, 0);
        } else {
            ck_assert_pstr_eq(selection->metrics->unit, row.note);
            assert_agrees(selection, cpu, row.config);
        }
    }
}
END_TEST

START_TEST(skylakes_shares_agree_with_smt_too)
{
    fixture_prepare(
        (struct sim_machine){.model = SIM_SKYLAKE, .cpus = "0-1", .threads_per_core = 2});
    fixture_attach();
    for (struct row row = rows_open("metrics"); rows_next(&row);) {
        char name[64];

        if (!strstr(row.config, SMT_SUFFIX))
            continue;
        snprintf(name, sizeof(name), "%.*s", (int)strcspn(row.config, "+"), row.config);
        assert_agrees(fixture_select(NAMES(name)), "skylake", row.config);
    }
}
END_TEST

START_TEST(each_input_may_use_the_counters_that_the_vendor_lists)
{
    fixture_start(SIM_NO_PMU);
    for (struct row row = rows_open("inputs"); rows_next(&row);) {
        char name[32];

        if (!is_among(row.name, cpus[_i].model) || strcmp(row.note, "-") == 0)
            continue;
        snprintf(name, sizeof(name), "r%s", row.counters + strlen("cpu/0x"));

        const struct encoding *part =
            fixture_explain(cpus[_i].model, NAMES(name))->selection->events->parts;

        if (strcmp(row.note, "slots") == 0) {
            ck_assert_uint_eq(part->leader_config, 0x400);
            ck_assert_uint_eq(part->counters, FIXED_COUNTER(3));
        } else {
            ck_assert_uint_eq(part->counters & GENERAL_COUNTERS,
                              lowest_counters((unsigned)(row.note[2] - '0') + 1));
        }
    }
}
END_TEST

static void assert_model(size_t core_type, const char *name)
{
    ck_assert_str_eq(machine_core_type(fixture.machine, core_type)->model, name);
}

static void start_with_cpuinfo(enum sim_model model, const char *cpuinfo)
{
    fixture_prepare((struct sim_machine){.model = model, .cpus = "0-1"});
    sim_set_file(fixture.sim, "/proc/cpuinfo", cpuinfo);
    fixture_attach();
}

#define ARM_CPU                                                                                    \
    "processor\t: %d\nCPU implementer\t: %#x\nCPU architecture: 8\nCPU variant\t: %#x\n"           \
    "CPU part\t: %#x\nCPU revision\t: %u\n\n"

START_TEST(each_cpu_is_recognised)
{
    char cpuinfo[256];

    if (!cpus[_i].family) {
        fixture_prepare((struct sim_machine){.model = SIM_INTEL_HYBRID, .cpus = "0-1"});
        fixture_attach();
        assert_model(1, "alderlake-p");
    } else if (cpus[_i].vendor) {
        snprintf(cpuinfo, sizeof(cpuinfo),
                 "processor\t: 0\nvendor_id\t: %s\ncpu family\t: %u\nmodel\t\t: %u\n"
                 "model name\t: 7\nstepping\t: %u\n",
                 cpus[_i].vendor, cpus[_i].family, cpus[_i].number, cpus[_i].stepping);
        start_with_cpuinfo(SIM_NO_PMU, cpuinfo);
    } else {
        snprintf(cpuinfo, sizeof(cpuinfo), ARM_CPU, 0, cpus[_i].family, cpus[_i].stepping >> 4,
                 cpus[_i].number, cpus[_i].stepping & 0xf);
        start_with_cpuinfo(SIM_NEOVERSE_V2, cpuinfo);
    }
    assert_model(0, cpus[_i].model);

    const struct model *model = model_find(cpus[_i].model);

    ck_assert_ptr_eq(model_find_cpuid(model->typical_cpuid, model->core_pmu), model);
}
END_TEST

START_TEST(a_big_core_with_a_model_keeps_the_names_that_it_shares_with_a_little_one)
{
    char cpuinfo[512];

    snprintf(cpuinfo, sizeof(cpuinfo), ARM_CPU ARM_CPU, 0, 0x41, 2, 0xd05, 0, 1, 0x41, 4, 0xd0b, 0);
    start_with_cpuinfo(SIM_BIG_LITTLE, cpuinfo);
    assert_model(0, "arm64");
    assert_model(1, "cortex-a76");
    ck_assert_uint_eq(fixture_event("arch:l1d_cache")->part_count, 2);
    ck_assert_ptr_null(fixture_event("arch:l1d_cache")->reason);
}
END_TEST

static bool assert_has_value_or_reason(void *context, const struct catalog_item *item)
{
    ++*(size_t *)context;
    ck_assert_msg(!item->reason || !strstr(item->reason, "unknown event"), "%s: %s", item->name,
                  item->reason);
    return true;
}

START_TEST(every_formula_names_only_what_its_model_has)
{
    size_t count = 0;

    fixture_start(SIM_NO_PMU);
    ck_assert(catalog_list(fixture.catalog, cpus[_i].model, CATALOG_METRIC | CATALOG_CATEGORY, NULL,
                           NULL, assert_has_value_or_reason, &count, &fixture.error));
    ck_assert_uint_gt(count, 30);
    for (const struct definition *each = portable_definitions; each->name; each++) {
        const struct selection *selection =
            fixture_explain(cpus[_i].model, NAMES(each->name))->selection;

        for (size_t i = 0; i < selection->event_count; i++)
            ck_assert_msg(!selection->events[i].reason ||
                              !strstr(selection->events[i].reason, "belongs to"),
                          "%s names %s", each->name, selection->events[i].name);
    }
}
END_TEST

START_TEST(only_built_in_formulas_can_name_a_term)
{
    fixture_start(SIM_SAPPHIRE_RAPIDS);
    assert_refused("all-slots", ERROR_UNKNOWN_EVENT, "all-slots");
}
END_TEST

void add_portable_tests(TCase *tests)
{
    tcase_add_loop_test(tests, each_metric_agrees_with_the_vendors_formula_or_says_why_not, 0,
                        ARRAY_LENGTH(cpus));
    tcase_add_test(tests, skylakes_shares_agree_with_smt_too);
    tcase_add_loop_test(tests, each_input_may_use_the_counters_that_the_vendor_lists, 0,
                        ARRAY_LENGTH(cpus));
    tcase_add_loop_test(tests, each_cpu_is_recognised, 0, ARRAY_LENGTH(cpus));
    tcase_add_test(tests, a_big_core_with_a_model_keeps_the_names_that_it_shares_with_a_little_one);
    tcase_add_loop_test(tests, every_formula_names_only_what_its_model_has, 0, ARRAY_LENGTH(cpus));
    tcase_add_test(tests, only_built_in_formulas_can_name_a_term);
}
