/* The user's own categories and metrics. */
#include <stdio.h>

#include "tests/sim/catalog/fixture.h"

#define CATEGORY(title, ...)                                                                       \
    {                                                                                              \
        .name = (title), .events = NAMES(__VA_ARGS__),                                             \
        .event_count = ARRAY_LENGTH(NAMES(__VA_ARGS__)) - 1                                        \
    }
#define METRIC(title, text)                                                                        \
    {                                                                                              \
        .name = (title), .expression = (text)                                                      \
    }
#define DEFINE(...) define((struct catalog_definition[]){__VA_ARGS__, {0}})
#define ACCEPTED SIZE_MAX

/* Returns the culprit. */
static size_t define(const struct catalog_definition *definitions)
{
    size_t count = 0;
    size_t culprit;

    while (definitions[count].name)
        count++;
    return catalog_define(fixture.catalog, definitions, count, &culprit, &fixture.error) ? ACCEPTED
                                                                                         : culprit;
}

static void assert_blames(size_t culprit, size_t expected, const char *words)
{
    ck_assert_uint_eq(culprit, expected);
    assert_holds(fixture.error.message, words);
}

START_TEST(definitions_build_on_each_other_in_any_order)
{
    fixture_start(SIM_ARM64);
    ck_assert(DEFINE(CATEGORY("mine", "branch", "CPI", "cs"), METRIC("cpi", "1 / {ipc}")) ==
              ACCEPTED);
    ck_assert_uint_eq(fixture_select(NAMES("Mine:k"))->event_count, 5);
    ck_assert(fixture.selection->category_count == 1 &&
              fixture.selection->categories->member_count == 5);
    ck_assert_str_eq(fixture.selection->metrics->name, "CPI:k");
    /* A selection outlives its definitions. */
    ck_assert(DEFINE(METRIC("other", "{cycles}")) == ACCEPTED);
    ck_assert_double_eq(formula_evaluate(fixture.selection->metrics->formula, (double[]){4, 2}, 1),
                        0.5);
    assert_refused("mine", ERROR_UNKNOWN_EVENT, "unknown");
    assert_refused("othre", ERROR_UNKNOWN_EVENT, "\"other\"");
}
END_TEST

START_TEST(a_bad_definition_is_blamed_and_changes_nothing)
{
    fixture_start(SIM_SKYLAKE);
    ck_assert(DEFINE(CATEGORY("kept", "cycles:k", "arch:l1d_cache")) == ACCEPTED);
    assert_blames(DEFINE(CATEGORY("a", "b"), CATEGORY("b", "cylces")), 1, "did you mean");
    assert_blames(DEFINE(CATEGORY("a", "b"), METRIC("b", "{cylces}")), 1, "did you mean");
    assert_blames(DEFINE(CATEGORY("a", "b"), CATEGORY("b", "A")), 1, "in terms of itself");
    assert_blames(DEFINE(METRIC("a", "{a} + 1")), 0, "in terms of itself");
    assert_blames(DEFINE(METRIC("a", "{basic}")), 0, "is a category");
    assert_blames(DEFINE(METRIC("a", "{cs}"), METRIC("b", "{cs} +")), 1, "expected");
    assert_blames(DEFINE(METRIC("a", "1 + 1")), 0, "at least one event");
    assert_blames(DEFINE(METRIC("a", "{cs}"), CATEGORY("A", "cs")), 1, "twice");
    assert_blames(DEFINE(CATEGORY("IPC", "cs")), 0, "built-in");
    assert_blames(DEFINE(CATEGORY("faults", "cs")), 0, "an event");
    assert_blames(DEFINE(CATEGORY("read", "cs")), 0, "raw code");
    assert_blames(DEFINE(CATEGORY("a:u", "cs")), 0, "cannot be a name");
    ck_assert_uint_eq(fixture_select(NAMES("kept"))->event_count, 2);
    assert_refused("kept:u", ERROR_INVALID, "cannot take :u");
}
END_TEST

START_TEST(definitions_that_multiply_are_refused)
{
    fixture_start(SIM_ARM64);
    assert_blames(DEFINE(CATEGORY("a", "b", "b", "b", "b", "b", "b", "b", "b", "b", "b"),
                         CATEGORY("b", "c", "c", "c", "c", "c", "c", "c", "c", "c", "c"),
                         CATEGORY("c", "os", "os", "os", "os", "os", "os", "os", "os")),
                  0, "more than 4096 names");
    assert_blames(DEFINE(CATEGORY("a", "b"), CATEGORY("b", "c"), CATEGORY("c", "d"),
                         CATEGORY("d", "e"), CATEGORY("e", "f"), CATEGORY("f", "g"),
                         CATEGORY("g", "h"), CATEGORY("h", "os")),
                  0, "8 deep");
}
END_TEST

static double evaluate(const char *name, const double *values)
{
    return formula_evaluate(fixture_select(NAMES(name))->metrics->formula, values, 1);
}

START_TEST(a_definition_keeps_a_name_that_is_built_in_and_changes_no_built_in_one)
{
    fixture_start(SIM_CORTEX_A7);
    ck_assert(DEFINE(METRIC("L2D_CACHE", "2 * {faults}"), CATEGORY("l1_icache", "cs")) == ACCEPTED);
    ck_assert_double_eq(evaluate("l2d_cache", (double[]){4}), 8);
    ck_assert_str_eq(fixture_event("l1_icache")->name, "cs");
    ck_assert_uint_gt(fixture_select(NAMES("builtin:l1_icache"))->event_count, 1);
    ck_assert_uint_eq(fixture_select(NAMES("cache"))->metric_count, 0);
    ck_assert_uint_lt(selection_find_event(fixture.selection, "L2D_CACHE"),
                      fixture.selection->event_count);
}
END_TEST

START_TEST(a_metric_that_is_used_many_times_is_worked_out_once)
{
    struct catalog_definition chain[26] = {METRIC("m0", "{cs} + {faults}")};
    char texts[ARRAY_LENGTH(chain)][2][32];

    for (size_t i = 1; i < ARRAY_LENGTH(chain) - 1; i++) {
        snprintf(texts[i][0], sizeof(texts[i][0]), "m%zu", i);
        snprintf(texts[i][1], sizeof(texts[i][1]), "{m%zu} + {m%zu}", i - 1, i - 1);
        chain[i] = (struct catalog_definition)METRIC(texts[i][0], texts[i][1]);
    }
    fixture_start(SIM_ARM64);
    ck_assert(define(chain) == ACCEPTED);
    ck_assert_double_eq(evaluate("m24", (double[]){1, 2}), 3 << 24);
    ck_assert_uint_lt(formula_size(fixture.selection->metrics->formula), 100);
    ck_assert_ptr_null(fixture.selection->metrics->text);
    ck_assert_str_eq(fixture_select(NAMES("m1:k"))->metrics->text,
                     "{cs:k} + {faults:k} + ({cs:k} + {faults:k})");
}
END_TEST

void add_definition_tests(TCase *tests)
{
    tcase_add_test(tests, definitions_build_on_each_other_in_any_order);
    tcase_add_test(tests, a_bad_definition_is_blamed_and_changes_nothing);
    tcase_add_test(tests, a_definition_keeps_a_name_that_is_built_in_and_changes_no_built_in_one);
    tcase_add_test(tests, a_metric_that_is_used_many_times_is_worked_out_once);
    tcase_add_test(tests, definitions_that_multiply_are_refused);
}
