#include <jansson.h>
#include <math.h>

#include "base/random.h"
#include "daemon/methods/emit_reading.h"
#include "daemon/rpc/emit.h"
#include "tests/unit/rpc/parts.h"

#define INTEGER(number) ((struct quantity){.kind = QUANTITY_INTEGER, .integer = (number)})
#define REAL(number) ((struct quantity){.kind = QUANTITY_REAL, .real = (number)})

START_TEST(any_path_becomes_a_distinct_string_that_is_safe_to_show)
{
    static const char *const paths[][2] = {
        {"a\"b\\c", "\"a\\\"b\\\\c\""},
        {"\x1b[2J\n\x7f\xc2\x9b", "\"\\u001b[2J\\u000a\\u007f\\u009b\""},
        {"caf\xc3\xa9 \xf0\x9f\x98\x80", "\"caf\xc3\xa9 \xf0\x9f\x98\x80\""},
        {"\xff", "\"%xFF\""},
        {"%xFF 5%", "\"%x25xFF 5%\""},
        {"\xc0\xaf \xed\xa0\x80 \xf4\x90\x80\x80 \xe2\x82",
         "\"%xC0%xAF %xED%xA0%x80 %xF4%x90%x80%x80 %xE2%x82\""},
    };

    for (size_t i = 0; i < ARRAY_LENGTH(paths); i++) {
        CLEANUP(buffer_free) struct buffer out = {0};

        emit_path(&out, NULL, paths[i][0]);
        ck_assert_str_eq(out.data, paths[i][1]);
    }
}
END_TEST

START_TEST(reals_keep_15_digits_and_stay_reals)
{
    CLEANUP(buffer_free) struct buffer out = {0};
    struct random random = {2};

    for (int round = 0; round < 20000; round++) {
        double number = (random_fraction(&random) - 0.5) * pow(10, round % 40 - 15);

        number = round % 7 ? number : trunc(number);
        buffer_truncate(&out, 0);
        emit_real(&out, NULL, number);

        json_auto_t *parsed = json_loads(out.data, JSON_DECODE_ANY, NULL);

        if (!json_is_real(parsed) || fabs(json_real_value(parsed) - number) > fabs(number) * 1e-14)
            ck_abort_msg("%.17g became %s", number, out.data);
    }
}
END_TEST

static void expect_reading(const struct reading *reading, const char *quoted)
{
    CLEANUP(buffer_free) struct buffer out = {0};

    emit_reading(&out, reading);
    for (char *quote = out.data; (quote = strchr(quote, '"'));)
        *quote = '\'';
    ck_assert_str_eq(out.data, quoted);
}

START_TEST(a_reading_has_the_documented_members)
{
    const struct reading_key keys[] = {{.number = 0, .core = 3, .cpus = 2},
                                       {.number = 1, .core = 0, .cpus = 1}};
    const struct reading_cell exact[] = {{READING_EXACT, INTEGER(12), 1, 1, 0, 0},
                                         {READING_EXACT, INTEGER(INT64_MAX), 1, 1, 0, 0}};
    const struct reading_cell mixed[] = {{READING_ESTIMATED, INTEGER(80), 1, 0.25, 0, 0},
                                         {READING_NOT_COUNTED, {0}, 1, 0, 0, 0}};
    const struct reading_line counters[] = {
        {"a", .unit = "ns", .total = {READING_EXACT, REAL(0x1p63), 2.000426, 2, 0, 0},
         .cells = exact},
        {"b", .total = {READING_PARTIAL, INTEGER(80), 2, 0.25, 0, 0}, .estimated = true,
         .raw = INTEGER(20), .cells = mixed, .statuses_differ = true},
        {"c", .reason = "none here", .total = {.status = READING_UNSUPPORTED}},
    };
    const struct reading_line metric = {"m",
                                        .total = {.status = READING_ESTIMATED, .value = REAL(0.1)},
                                        .estimated = true, .error = REAL(0.002), .cells = mixed};
    const struct cpuset isolated = {{0xc}};

    expect_reading(
        &(struct reading){"s", 1798699999123243999, 1798700000000000000, 1000213000,
                          READING_BY_CORE, keys, 2, counters, 3, &metric, 1, .isolated = &isolated},
        "'session':'s','started':1798699999.123243,'time':1798700000.0,'elapsed_s':1.000213,"
        "'by':'core','keys':['0:3','1:0'],'cpu_counts':[2,1],'counters':{"
        "'a':{'status':'exact','value':9.2233720368547758e+18,'values':[12,9223372036854775807],"
        "'unit':'ns','enabled_s':2.000426,'running_s':2.0},"
        "'b':{'status':'partial','value':80,'values':[80,null],"
        "'statuses':['estimated','not_counted'],'error':null,'raw':20,'enabled_s':2.0,"
        "'running_s':0.25,'enabled_values':[1.0,1.0],'running_values':[0.25,0.0]},"
        "'c':{'status':'unsupported','value':null,'reason':'none here'}},'metrics':{"
        "'m':{'status':'estimated','value':0.1,'values':[80,null],'error':0.002}},"
        "'isolated':'2-3'");
}
END_TEST

START_TEST(a_reading_by_cgroup_has_times_for_each_and_names_the_skipped)
{
    const struct reading_key key = {.cgroup = "a/\xfe"};
    const struct reading_cell cell = {READING_EXACT, INTEGER(0), 0.5, 0.5, 0, 0};
    const struct reading_line line = {"e", .total = cell, .cells = &cell};
    const char *skipped = "b/%x";

    expect_reading(&(struct reading){"s", .by = READING_BY_CGROUP, &key, 1, &line, 1,
                                     .skipped = &skipped, .skipped_count = 1, .counts_tasks = true},
                   "'session':'s','started':0.0,'time':0.0,'elapsed_s':0.0,'by':'cgroup',"
                   "'keys':['a/%xFE'],'counters':{'e':{'status':'exact','value':0,'values':[0],"
                   "'enabled_s':0.5,'running_s':0.5,'enabled_values':[0.5],"
                   "'running_values':[0.5]}},'metrics':{},'skipped':['b/%x25x']");
}
END_TEST

void add_writing_tests(TCase *tests)
{
    tcase_add_test(tests, any_path_becomes_a_distinct_string_that_is_safe_to_show);
    tcase_add_test(tests, reals_keep_15_digits_and_stay_reals);
    tcase_add_test(tests, a_reading_has_the_documented_members);
    tcase_add_test(tests, a_reading_by_cgroup_has_times_for_each_and_names_the_skipped);
}
