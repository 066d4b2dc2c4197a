/* Typed access to readings. */
#include <math.h>

#include "tests/unit/client/cases.h"

static const char full[] =
    "{'session':'k-7','started':1798699999.123243,'time':1798700000.5,'elapsed_s':1.25,'by':'cpu',"
    "'keys':[0,17],'isolated':'2-3','skipped':['a/b'],'future':[{'x':true},false],'counters':{"
    "'task-clock':{'status':'exact','value':42,'values':[12,30],'unit':'ns','enabled_s':2.5},"
    "'Misses':{'status':'estimated','value':800,'values':[800,null],'raw':200,'error':9.5e1,"
    "'statuses':['estimated','not_counted'],'enabled_s':2,'running_s':0.5,"
    "'enabled_values':[1,1],'running_values':[0.5,0]},"
    "'ref':{'status':'unsupported','value':null,'reason':'no \\u0050MU'}},"
    "'metrics':{'ipc':{'status':'partial','value':-1.5,'values':[null,2],'error':null}}}";

START_TEST(a_reading_gives_its_header)
{
    struct pmud_reading *reading = reading_from(full);

    ck_assert_str_eq(pmud_reading_session(reading), "k-7");
    ck_assert_double_eq_tol(pmud_reading_started(reading), 1798699999.123243, 1e-6);
    ck_assert_double_eq(pmud_reading_time(reading), 1798700000.5);
    ck_assert_double_eq(pmud_reading_elapsed_s(reading), 1.25);
    ck_assert_int_eq(pmud_reading_by(reading), PMUD_BY_CPU);
    ck_assert_uint_eq(pmud_reading_key_count(reading), 2);
    ck_assert_str_eq(pmud_reading_key(reading, 1), "17");
    ck_assert_str_eq(pmud_reading_isolated(reading), "2-3");
    ck_assert_uint_eq(pmud_reading_skipped_count(reading), 1);
    ck_assert_str_eq(pmud_reading_skipped(reading, 0), "a/b");
    ck_assert_uint_eq(pmud_reading_counter_count(reading), 3);
    ck_assert_uint_eq(pmud_reading_metric_count(reading), 1);
    ck_assert_ptr_eq(pmud_reading_find(reading, "IPC"), pmud_reading_metric(reading, 0));
    ck_assert_ptr_null(pmud_reading_find(reading, "cycles"));
    pmud_reading_free(reading);
}
END_TEST

START_TEST(an_estimate_gives_its_bound_and_times_by_key)
{
    struct pmud_reading *reading = reading_from(full);
    const struct pmud_series *misses = pmud_reading_counter(reading, 1);

    ck_assert_str_eq(pmud_series_name(misses), "Misses");
    ck_assert_int_eq(pmud_series_status(misses, PMUD_TOTAL), PMUD_STATUS_ESTIMATED);
    ck_assert_int_eq(pmud_series_status(misses, 1), PMUD_STATUS_NOT_COUNTED);
    ck_assert_double_eq(pmud_series_value(misses, 0), 800);
    ck_assert_double_eq(pmud_series_raw(misses), 200);
    ck_assert_double_eq(pmud_series_error(misses), 95);
    ck_assert_double_eq(pmud_series_enabled_s(misses, PMUD_TOTAL), 2);
    ck_assert_double_eq(pmud_series_running_s(misses, 0), 0.5);
    pmud_reading_free(reading);
}
END_TEST

START_TEST(what_is_missing_is_never_zero)
{
    struct pmud_reading *reading = reading_from(full);
    const struct pmud_series *clock = pmud_reading_counter(reading, 0);
    const struct pmud_series *ref = pmud_reading_counter(reading, 2);
    uint64_t count;

    ck_assert_str_eq(pmud_series_reason(ref), "no PMU");
    ck_assert_int_eq(pmud_series_status(ref, 1), PMUD_STATUS_UNSUPPORTED);
    ck_assert(isnan(pmud_series_value(ref, PMUD_TOTAL)) && isnan(pmud_series_value(ref, 1)));
    ck_assert(!pmud_series_count(ref, PMUD_TOTAL, &count) && !pmud_series_text(ref, PMUD_TOTAL));
    ck_assert(isnan(pmud_series_value(pmud_reading_counter(reading, 1), 1)));
    ck_assert(isnan(pmud_series_error(clock)) && isnan(pmud_series_enabled_s(clock, 0)));
    ck_assert(isnan(pmud_series_value(clock, 2)));
    ck_assert_str_eq(pmud_series_unit(clock), "ns");
    pmud_reading_free(reading);
}
END_TEST

START_TEST(huge_counts_keep_their_digits_or_become_floats)
{
    struct pmud_reading *reading = reading_from(
        "{'session':'s','by':'cpu','keys':[0,1,2],'counters':{'c':{'status':'exact','value':null,"
        "'values':[9223372036854775807,2.5e+19,3.6893488147419103e+19]}}}");
    const struct pmud_series *series = pmud_reading_counter(reading, 0);
    uint64_t count;

    ck_assert(pmud_series_count(series, 0, &count) && count == INT64_MAX);
    ck_assert(!pmud_series_count(series, 1, &count) && !pmud_series_count(series, 2, &count));
    ck_assert_double_eq(pmud_series_value(series, 1), 2.5e19);
    ck_assert_double_eq(pmud_series_value(series, 2), 0x1p65);
    ck_assert_str_eq(pmud_series_text(series, 1), "2.5e+19");
    ck_assert(isnan(pmud_series_value(series, PMUD_TOTAL)));
    pmud_reading_free(reading);
}
END_TEST

START_TEST(values_keep_the_text_that_the_daemon_wrote)
{
    static const char text[] =
        "{ 'session':'s','started':1798699999.123243,'by':'core','keys':['0:1', 7 ],'counters':{"
        "'a,\\'}:':{'reason':'\\'value\\':1','status':'exact','value':0.1,'values':[ 2.0 "
        ",0.000012]},"
        "'b':{'values':[1,null],'status':'exact','value':1.0000000000000000e+14}}}";
    CLEANUP(free_pointer) char *json = requote(text);
    struct pmud_reading *reading = reading_from(text);
    const struct pmud_series *first = pmud_reading_counter(reading, 0);
    const struct pmud_series *second = pmud_reading_counter(reading, 1);

    ck_assert_str_eq(pmud_reading_json(reading), json);
    ck_assert_str_eq(pmud_reading_key(reading, 0), "0:1");
    ck_assert_str_eq(pmud_reading_key(reading, 1), "7");
    ck_assert_str_eq(pmud_series_text(first, PMUD_TOTAL), "0.1");
    ck_assert_str_eq(pmud_series_text(first, 0), "2.0");
    ck_assert_str_eq(pmud_series_text(first, 1), "0.000012");
    ck_assert_str_eq(pmud_series_text(second, PMUD_TOTAL), "1.0000000000000000e+14");
    ck_assert(!pmud_series_text(second, 1) && !pmud_series_text(second, 2));
    pmud_reading_free(reading);
}
END_TEST

START_TEST(escapes_are_decoded_and_cannot_cut_a_name_short)
{
    struct pmud_reading *reading =
        reading_from(EMPTY_READING("\\\\\\'\\/\\n\\u00e9\\u20AC\\ud83d\\ude00"));

    ck_assert_str_eq(pmud_reading_session(reading), "\\\"/\né€😀");
    pmud_reading_free(reading);
    ck_assert_ptr_null(reading_from(EMPTY_READING("a\\u0000b")));
}
END_TEST

#define WITH_COUNTER(counter) "{'session':'s','by':'cpu','keys':[0,1],'counters':{'c':" counter "}}"

START_TEST(malformed_readings_are_refused)
{
    static const char *const malformed[] = {
        "null",
        "{'by':'total','counters':{}}",
        "{'session':'s','by':'thread','counters':{}}",
        "{'session':'s','by':'total','counters':[1,2]}",
        "{'session':'s','by':'total','counters':{},'metrics':[1]}",
        "{'session':'s','by':'cpu','keys':[[0]],'counters':{}}",
        WITH_COUNTER("7"),
        WITH_COUNTER("{'status':'fine','value':1}"),
        WITH_COUNTER("{'status':'exact','value':'1'}"),
        WITH_COUNTER("{'status':'exact','value':1,'values':[1]}"),
        WITH_COUNTER("{'status':'exact','value':1,'values':[[1]]}"),
        WITH_COUNTER("{'status':'exact','value':1,'statuses':['exact',0]}"),
        /* The daemon writes none of these, and none may turn into a wrong number or name. */
        WITH_COUNTER("{'status':'exact','value':9223372036854775808}"),
        WITH_COUNTER("{'status':'exact','value':1e999}"),
        WITH_COUNTER("{'status':'exact','value':1,'value':2}"),
        EMPTY_READING("\\ud83d"),
        EMPTY_READING("\xff"),
    };
    CLEANUP(buffer_free) struct buffer deep = {0};

    for (size_t i = 0; i < ARRAY_LENGTH(malformed); i++)
        ck_assert_msg(!reading_from(malformed[i]), "took %s", malformed[i]);
    for (size_t i = 0; i < 100000; i++)
        buffer_append_text(&deep, "[");
    ck_assert_ptr_null(reading_from(deep.data));
}
END_TEST

void add_reading_tests(TCase *tests)
{
    tcase_add_test(tests, a_reading_gives_its_header);
    tcase_add_test(tests, an_estimate_gives_its_bound_and_times_by_key);
    tcase_add_test(tests, what_is_missing_is_never_zero);
    tcase_add_test(tests, huge_counts_keep_their_digits_or_become_floats);
    tcase_add_test(tests, escapes_are_decoded_and_cannot_cut_a_name_short);
    tcase_add_test(tests, malformed_readings_are_refused);
    tcase_add_test(tests, values_keep_the_text_that_the_daemon_wrote);
}
