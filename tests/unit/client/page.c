/* The bridge's pages, from scripted readings. */
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "client/exporter/page.h"
#include "tests/unit/client/cases.h"

#define SUM "pmu_metric_total{session=\"s\",metric=\"m\"}"
#define NEGATIVE "pmu_metric_negative_total{session=\"s\",metric=\"m\"}"
#define WEIGHT "pmu_metric_weight_total{session=\"s\",metric=\"m\"}"

struct scraper {
    struct page_history history;
    struct buffer page;
};

static void scraper_free(struct scraper *scraper)
{
    page_history_free(&scraper->history);
    buffer_free(&scraper->page);
}

/* Makes the page of one session, called s. */
PRINTF_LIKE(2, 3) static void scrape(struct scraper *scraper, const char *format, ...)
{
    char text[2048];
    char name[] = "s";
    char *label = name;
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(text, sizeof(text), format, arguments);
    va_end(arguments);

    struct pmud_reading *reading = reading_from(text);

    ck_assert_msg(reading, "%s", text);
    page_write(&(struct snapshot){.count = 1, .labels = &label, .readings = &reading},
               &scraper->history, &scraper->page);
    pmud_reading_free(reading);
}

/* NaN if the page lacks it. */
static double value_of(const struct scraper *scraper, const char *series)
{
    CLEANUP(buffer_free) struct buffer line = {0};

    buffer_printf(&line, "\n%s ", series);

    const char *found = strstr(scraper->page.data, line.data);

    return found ? strtod(found + line.length, NULL) : NAN;
}

/* What a session has counted since it began. */
struct counts {
    double seconds, a, b, c;
};

static void scrape_counts(struct scraper *scraper, const char *formula, int started,
                          struct counts counts)
{
    scrape(scraper,
           "{'session':'s','started':%d,'elapsed_s':%g,'by':'total','counters':{"
           "'a':{'status':'exact','value':%g},'b':{'status':'exact','value':%g},"
           "'c':{'status':'exact','value':%g},'t':{'status':'exact','kind':'level','value':%g,"
           "'unit':'celsius'}},'metrics':{'m':{'status':'exact','value':0,'formula':'%s'}}}",
           started, counts.seconds, counts.a, counts.b, counts.c, 10 * counts.seconds, formula);
}

/* A long history, and then intervals that add (1 s, 30, 10, 10), (1, 7, 0, 0) and (2, 3, 30, 10).
 */
static const struct counts history[] = {
    {1, 9000, 1000, 5}, {2, 9030, 1010, 15}, {3, 9037, 1010, 15}, {5, 9040, 1040, 25}};

static const struct {
    const char *formula;
    double sum;
    double weight;
} linear[] = {
    {"{a} / {b}", 40, 40},
    {"1000 * {a} / ({b} + {c})", 40000, 60},
    {"({c} - {a}) / {b}", -20, 40},
    {"64 * {a} / {duration_time}", 64 * 40, NAN},
    {"{a} / 1e3 / {duration_time}", 0.04, NAN},
    {"{a} + {b} / 2", 60, NAN},
    {"{a} + 1", 40, NAN},
    {"{b} - {a} - {c}", -20, NAN},
};

static void assert_sums(const struct scraper *scraper, double sum, double weight)
{
    double negative = value_of(scraper, NEGATIVE);

    ck_assert_double_eq_tol(value_of(scraper, SUM) - (isnan(negative) ? 0 : negative), sum, 1e-9);
    if (isnan(weight))
        ck_assert_double_nan(value_of(scraper, WEIGHT));
    else
        ck_assert_double_eq_tol(value_of(scraper, WEIGHT), weight, 1e-9);
}

START_TEST(a_metrics_sums_never_fall_and_do_not_depend_on_who_else_scrapes)
{
    for (unsigned others = 0; others < 4; others++) {
        CLEANUP(scraper_free) struct scraper scraper = {0};
        double before = 0;

        for (unsigned i = 0; i < ARRAY_LENGTH(history); i++) {
            if ((i == 1 || i == 2) && !(others & i))
                continue;
            scrape_counts(&scraper, linear[_i].formula, 1, history[i]);
            ck_assert_double_ge(value_of(&scraper, SUM), before);
            before = value_of(&scraper, SUM);
        }
        assert_sums(&scraper, linear[_i].sum, linear[_i].weight);
    }
}
END_TEST

START_TEST(other_formulas_are_weighted_interval_by_interval)
{
    static const struct {
        const char *formula;
        double sum;
        double weight;
    } cases[] = {
        {"max(0, 1 - {a} / {b})", 0 * 10 + 0.9 * 30, 40},
        {"{c} * ({a} / {b}) / {c}", 3 * 10 + 0.1 * 10, 20},
        {"({a} / {duration_time}) / (1 + {b} / {duration_time})", 30.0 / 11 + 7 + 1.5 / 16 * 2, 4},
        {"{t} * 1.8 + 32", 68 + 86 + 122 * 2, 4},
    };

    for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
        CLEANUP(scraper_free) struct scraper scraper = {0};

        for (size_t j = 0; j < ARRAY_LENGTH(history); j++)
            scrape_counts(&scraper, cases[i].formula, 1, history[j]);
        assert_sums(&scraper, cases[i].sum, cases[i].weight);
    }
}
END_TEST

START_TEST(sums_span_an_outage_and_begin_anew_after_a_restart_or_an_edit)
{
    CLEANUP(scraper_free) struct scraper scraper = {0};

    scrape_counts(&scraper, "{a} / {b}", 1, history[0]);
    assert_sums(&scraper, 0, 0);
    page_write(&(struct snapshot){.failure = &(struct pmud_error){PMUD_ERROR_TIMEOUT, 0, "late"}},
               &scraper.history, &scraper.page);
    ck_assert_double_nan(value_of(&scraper, SUM));
    scrape_counts(&scraper, "{a} / {b}", 1, history[1]);
    assert_sums(&scraper, 30, 10);
    scrape_counts(&scraper, "{a} / {b}", 2, history[2]);
    assert_sums(&scraper, 0, 0);
    scrape_counts(&scraper, "{a} / {c}", 2, history[3]);
    assert_sums(&scraper, 0, 0);
}
END_TEST

#define BY_CGROUP                                                                                  \
    "{'session':'s','started':1,'elapsed_s':1,'by':'cgroup','keys':[%s],'counters':{'a':{"         \
    "'status':'partial','value':0,'values':[%s],'gaps':3,'gap_values':[0,3]}},"                    \
    "'metrics':{'m':{'status':'exact','value':0,'formula':'2 * {a}'}}}"

START_TEST(each_cgroup_keeps_its_own_sum_as_others_come_and_go)
{
    CLEANUP(scraper_free) struct scraper scraper = {0};

    scrape(&scraper, BY_CGROUP, "'x','y'", "1,100");
    scrape(&scraper, BY_CGROUP, "'y','z'", "107,null");
    ck_assert_double_eq(
        value_of(&scraper, "pmu_metric_total{session=\"s\",metric=\"m\",cgroup=\"y\"}"), 14);
    ck_assert_ptr_null(strstr(scraper.page.data, "cgroup=\"x\""));
    ck_assert_ptr_null(strstr(scraper.page.data, "metric=\"m\",cgroup=\"z\""));
    ck_assert_double_eq(value_of(&scraper, "pmu_gaps_total{session=\"s\",cgroup=\"y\"}"), 0);
    ck_assert_double_eq(value_of(&scraper, "pmu_gaps_total{session=\"s\",cgroup=\"z\"}"), 3);
}
END_TEST

START_TEST(a_pods_name_stays_text)
{
    static const char pod[] = "pods/a\"} 1\n\\_\xff_12";
    CLEANUP(scraper_free) struct scraper scraper = {.history.names.kubelet_logs = "."};
    char folder[] = "/tmp/pmud-logs-XXXXXX";

    ck_assert(mkdtemp(folder) && chdir(folder) == 0);
    ck_assert(mkdir("pods", 0700) == 0 && mkdir(pod, 0700) == 0);
    scrape(&scraper, BY_CGROUP, "'kubepods/pod12','a.service'", "1,2");
    ck_assert(rmdir(pod) == 0 && rmdir("pods") == 0 && rmdir(folder) == 0);
    ck_assert_double_eq(value_of(&scraper,
                                 "pmu_cgroup_info{cgroup=\"kubepods/pod12\","
                                 "namespace=\"a\\\"} 1\\n\\\\\",pod=\"%xFF\",uid=\"12\"}"),
                        1);
    ck_assert_double_eq(
        value_of(&scraper, "pmu_cgroup_info{cgroup=\"a.service\",unit=\"a.service\"}"), 1);
}
END_TEST

void add_page_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_metrics_sums_never_fall_and_do_not_depend_on_who_else_scrapes, 0,
                        ARRAY_LENGTH(linear));
    tcase_add_test(tests, other_formulas_are_weighted_interval_by_interval);
    tcase_add_test(tests, sums_span_an_outage_and_begin_anew_after_a_restart_or_an_edit);
    tcase_add_test(tests, each_cgroup_keeps_its_own_sum_as_others_come_and_go);
    tcase_add_test(tests, a_pods_name_stays_text);
}
