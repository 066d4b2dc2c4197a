/* Every row of the fixtures, through the whole daemon: explained, detected, opened and counted. */
#include "tests/fixtures/rows.h"
#include "tests/sim/catalog/fixture.h"
#include "tests/sim/harness/harness.h"

#define SPAN_NS (20 * NS_PER_MS)

static const struct {
    const char *name;
    enum sim_model sim;
    size_t counted;
    size_t uncountable;
} models[] = {
    {"arm64", SIM_ARM64_FULL, 32, 1},  {"armv7", SIM_CORTEX_A7, 27, 3},
    {"skylake", SIM_SKYLAKE, 117, 17}, {"mips74k", SIM_MIPS74K, 122, 0},
    {"xtensa", SIM_XTENSA, 149, 6},
};

static json_t *get(json_t *object, const char *first, const char *second)
{
    return json_object_get(json_object_get(object, first), second);
}

static const char *text_of(json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

static bool is_level(const struct row *row)
{
    return strstr(row->note, "level=");
}

static bool is_countable(const struct row *row)
{
    if (is_level(row))
        return true;
    return strcmp(row->config, "-") != 0 && strcmp(row->name, "arch:sw_incr") != 0;
}

/* No real ARMv7 core has the whole table. */
static bool is_countable_on(enum sim_model sim, const struct row *row)
{
    if (sim == SIM_CORTEX_A7 && row_config(row) >= 0x1a && row_config(row) <= 0x1c)
        return false;
    return is_countable(row);
}

static void assert_counters(const char *model, const struct row *row, json_t *counters)
{
    static const char *const words[][2] = {
        {"cycle_only", "\"cycle\""},
        {"cycle_then_any", "0,1,2,3,4,5,\"cycle\""},
        {"fixed0_or_any", "0,1,2,3,\"fixed0\""},
        {"fixed1_or_any", "0,1,2,3,\"fixed1\""},
        {"fixed2_only", "\"fixed2\""},
        {"free_running", ""},
        {"any", "0,1,2,3"},
    };
    CLEANUP(free_pointer) char *given = json_dumps(counters, JSON_COMPACT | JSON_EMBED);
    const char *expected = row->counters;

    for (size_t i = 0; i < ARRAY_LENGTH(words); i++)
        if (strcmp(row->counters, words[i][0]) == 0)
            expected = words[i][1];
    if (strcmp(row->counters, "any") == 0 && strcmp(model, "arm64") == 0)
        expected = "0,1,2,3,4,5";
    if (strcmp(row->counters, "any") == 0 && strcmp(model, "xtensa") == 0)
        expected = "0,1,2,3,4,5,6,7";
    ck_assert_msg(strcmp(given, expected) == 0, "%s may use %s", row->name, given);
}

static void assert_explained(const char *model, const struct row *row, json_t *answer)
{
    json_t *event = get(answer, "events", row->name);

    if (is_level(row)) {
        ck_assert(json_is_true(json_object_get(event, "from_file")));
        return;
    }
    if (strcmp(row->config, "-") == 0) {
        ck_assert_msg(!event, "%s became another event", row->name);
        return;
    }
    if (row_is_raw(row))
        ck_assert_msg(strtoull(text_of(event, "config"), NULL, 16) == row_config(row), "%s",
                      row->name);
    else
        ck_assert_str_eq(text_of(event, "pmu"), "uncore_imc");
    assert_counters(model, row, json_object_get(event, "counters"));
}

START_TEST(every_row_is_explained_for_its_model_and_on_it)
{
    const char *model = models[_i].name;
    struct harness *other = harness_new(&(struct sim_machine){.model = SIM_NO_PMU}, NULL);
    struct harness *own = harness_new(&(struct sim_machine){.model = models[_i].sim}, NULL);
    struct harness_client *clients[] = {harness_connect(other), harness_connect(own)};
    size_t count = 0;

    for (struct row row = rows_open(model); rows_next(&row); count++) {
        json_auto_t *modelled = harness_call(clients[0], "events.explain",
                                             "{'events':['%s'],'model':'%s'}", row.name, model);
        json_auto_t *real =
            harness_call(clients[1], "events.explain", "{'events':['%s']}", row.name);

        ck_assert_msg(!get(modelled, "unsupported", row.name) == is_countable(&row), "%s",
                      row.name);
        ck_assert_msg(!get(real, "unsupported", row.name) == is_countable_on(models[_i].sim, &row),
                      "%s", row.name);
        assert_explained(model, &row, modelled);
        assert_explained(model, &row, real);
    }
    ck_assert_uint_eq(count, models[_i].counted + models[_i].uncountable);
    harness_free(own);
    harness_free(other);
}
END_TEST

/* What the fixture says that a row is, with nothing taken from the daemon. */
static struct event_code code_of(struct kernel *sim, const struct row *row)
{
    CLEANUP(buffer_free) struct buffer text = {0};
    struct event_code code = {.type = PERF_TYPE_RAW, .config = row_config(row)};
    const char *event = strchr(row->config, '/');
    char path[128];

    if (!event)
        return code;
    ck_assert_int_eq(kernel_read_file(sim, DEVICES "uncore_imc/type", &text), 0);
    code.type = (uint32_t)strtoul(text.data, NULL, 10);
    snprintf(path, sizeof(path), DEVICES "uncore_imc/events%.*s", (int)strlen(event) - 1, event);
    ck_assert_int_eq(kernel_read_file(sim, path, &text), 0);
    code.config = strtoull(text.data + strlen("event="), NULL, 16);
    return code;
}

/* Returns the count, after asserting that it is exact and that it is the truth about `code`. */
static double count_alone(struct harness *harness, const char *name, struct event_code code,
                          double scale)
{
    struct kernel *sim = harness_sim(harness);
    struct harness_client *client = harness_connect(harness);
    json_auto_t *opened = harness_call(client, "session.open", "{'events':['%s']}", name);
    struct sim_scope scope = {.from = kernel_now(sim)};

    harness_advance(harness, SPAN_NS);

    json_auto_t *reading =
        harness_call(client, "session.read", "{'session':'%s'}", text_of(opened, "session"));
    json_t *counter = get(reading, "counters", name);
    double value = json_number_value(json_object_get(counter, "value"));

    ck_assert_pstr_eq(text_of(counter, "status"), "exact");
    ck_assert_msg(value == scale * sim_truth(sim, code, scope), "%s counted %f", name, value);
    harness_disconnect(client);
    return value;
}

static void assert_refused_alone(struct harness *harness, const char *name)
{
    struct harness_client *client = harness_connect(harness);
    json_auto_t *refusal = harness_refusal(client, "session.open", "{'events':['%s']}", name);

    ck_assert_pstr_eq(json_string_value(get(refusal, "data", "reason")), "unsupported");
    harness_disconnect(client);
}

static struct harness *start_busy(enum sim_model model)
{
    struct harness *harness = harness_new(&(struct sim_machine){.model = model}, NULL);

    sim_set_load(harness_sim(harness), 0, &(struct sim_load){.shape = SIM_STEADY});
    return harness;
}

START_TEST(every_row_counts_its_own_event_or_is_unsupported)
{
    struct harness *harness = start_busy(models[_i].sim);
    size_t counted = 0;

    for (struct row row = rows_open(models[_i].name); rows_next(&row);) {
        if (!is_countable_on(models[_i].sim, &row)) {
            assert_refused_alone(harness, row.name);
            continue;
        }
        /* tests/sim/counting/levels.c reads these. */
        if (is_level(&row))
            continue;

        double value = count_alone(harness, row.name, code_of(harness_sim(harness), &row),
                                   strstr(row.note, "bytes=count*64") ? 64 : 1);

        /* No load writes to the register that this one counts. */
        ck_assert_msg(value > 0 || strstr(row.note, "PMSWINC"), "%s counted nothing", row.name);
        counted++;
    }
    ck_assert_uint_eq(counted, models[_i].counted);
    harness_free(harness);
}
END_TEST

START_TEST(on_a_cortex_a9_instructions_count_and_the_missing_events_do_not)
{
    struct harness *harness = start_busy(SIM_CORTEX_A9);
    struct event_code renamed = {.type = PERF_TYPE_RAW, .config = 0x68};
    size_t missing = 0;

    ck_assert_double_gt(count_alone(harness, "instructions", renamed, 1), 0);
    for (struct row row = rows_open("armv7"); rows_next(&row);) {
        uint64_t config = row_config(&row);

        if (config == 0x08 || config == 0x0e || (config >= 0x13 && config <= 0x1d)) {
            assert_refused_alone(harness, row.name);
            missing++;
        } else {
            count_alone(harness, row.name, code_of(harness_sim(harness), &row), 1);
        }
    }
    ck_assert_uint_eq(missing, 13);
    harness_free(harness);
}
END_TEST

void add_row_tests(TCase *tests)
{
    tcase_add_loop_test(tests, every_row_is_explained_for_its_model_and_on_it, 0,
                        ARRAY_LENGTH(models));
    tcase_add_loop_test(tests, every_row_counts_its_own_event_or_is_unsupported, 0,
                        ARRAY_LENGTH(models));
    tcase_add_test(tests, on_a_cortex_a9_instructions_count_and_the_missing_events_do_not);
}
