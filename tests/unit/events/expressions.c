#include <math.h>

#include "events/formula.h"
#include "tests/unit/events/tests.h"

#define DURATION_S 4

static double evaluate_formula(const struct formula *formula)
{
    double values[FORMULA_INPUTS_MAX] = {0};

    for (size_t i = 0; i < formula_input_count(formula); i++) {
        if (strcmp(formula_input(formula, i), "a") == 0)
            values[i] = 12;
        if (strcmp(formula_input(formula, i), "b") == 0)
            values[i] = 3;
    }
    return formula_evaluate(formula, values, DURATION_S);
}

static struct formula *parse(const char *text)
{
    struct error error;
    struct formula *formula = formula_parse(text, &error);

    ck_assert_msg(formula, "%s: %s", text, error.message);
    return formula;
}

/* With 12 for {a}, 3 for {b} and 0 for the rest. Also asserts that it can be written and read back.
 */
static double evaluate(const char *text)
{
    CLEANUP(buffer_free) struct buffer written = {0};
    struct formula *formula = parse(text);
    double value = evaluate_formula(formula);

    if (formula_write(formula, &written)) {
        formula_free(formula);
        formula = parse(written.data);
        ck_assert_msg(evaluate_formula(formula) == value ||
                          (isnan(value) && isnan(evaluate_formula(formula))),
                      "%s is written %s", text, written.data);
    }
    formula_free(formula);
    return value;
}

static void assert_written(const char *text, const char *expected, size_t inputs)
{
    CLEANUP(buffer_free) struct buffer written = {0};
    struct formula *formula = parse(text);

    ck_assert(formula_write(formula, &written));
    ck_assert_str_eq(written.data, expected);
    ck_assert_uint_eq(formula_input_count(formula), inputs);
    formula_free(formula);
}

static void assert_refused(const char *text, enum error_kind kind, const char *words)
{
    struct error error;

    ck_assert_msg(!formula_parse(text, &error), "accepted %s", text);
    ck_assert_int_eq(error.kind, kind);
    ck_assert_msg(strstr(error.message, words), "%s: %s", text, error.message);
}

static const char *nested(struct buffer *out, const char *open, size_t depth, const char *close)
{
    buffer_truncate(out, 0);
    for (size_t i = 0; i < depth; i++)
        buffer_append_text(out, open);
    buffer_append_text(out, "1+1*1");
    for (size_t i = 0; i < depth; i++)
        buffer_append_text(out, close);
    return buffer_text(out);
}

START_TEST(arithmetic_has_the_usual_precedence)
{
    ck_assert_double_eq(evaluate("{a} / {b}"), 4);
    ck_assert_double_eq(evaluate("1 + {a} * {b}"), 37);
    ck_assert_double_eq(evaluate("({a}+{b})*2"), 30);
    ck_assert_double_eq(evaluate("{a} - {b} - 1"), 8);
    ck_assert_double_eq(evaluate("{a} / {b} / 2"), 2);
    ck_assert_double_eq(evaluate(" -{a} * -.5e1 "), 60);
}
END_TEST

START_TEST(division_by_zero_is_not_a_number_however_it_is_used)
{
    ck_assert_double_nan(evaluate("{a} / ({b} - 3)"));
    ck_assert_double_nan(evaluate("1 / ({a} / 0)"));
    ck_assert_double_nan(evaluate("0 * ({a} / 0)"));
    ck_assert_double_nan(evaluate("1 / (1e308 * {a})"));
}
END_TEST

START_TEST(inputs_are_distinct_and_may_hold_operators)
{
    assert_written("{ cpu/event=1,inv/ } / ({INSN:JX+CALLX} + {cpu/event=1,inv/})",
                   "{cpu/event=1,inv/} / ({INSN:JX+CALLX} + {cpu/event=1,inv/})", 2);
}
END_TEST

START_TEST(comparisons_logic_and_conditions_bind_as_in_perf)
{
    ck_assert_double_eq(evaluate("{a} > {b} + 9"), 0);
    ck_assert_double_eq(evaluate("{a} >= {b} + 9"), 1);
    ck_assert_double_eq(
        evaluate("({a} < 13) + ({a} <= 11) * 2 + ({a} == 12) * 4 + ({a} != 12) * 8"), 5);
    ck_assert_double_eq(evaluate("{a} | {b} & {c}"), 1);
    ck_assert_double_eq(evaluate("{a} ^ {b} | {c}"), 0);
    ck_assert_double_eq(evaluate("{a} > 1 & {b} > 1"), 1);
    ck_assert_double_eq(evaluate("{a} % 5 * 2"), 4);
    ck_assert_double_eq(evaluate("1 + {a} if {b} > 3 else 2 * {b}"), 6);
    ck_assert_double_eq(evaluate("1 if {c} else 2 if {b} else 3"), 2);
    ck_assert_double_eq(evaluate("(1 if {b} else 0) if {a} else 5"), 1);
    ck_assert_double_eq(evaluate("{a} - ({b} - 1) - -({a} / ({b} / 3))"), 22);
}
END_TEST

START_TEST(functions_and_the_duration_have_their_values)
{
    ck_assert_double_eq(evaluate("min({a}, {b}) + MAX({a}, 2 if {b} else 20)"), 15);
    ck_assert_double_eq(evaluate("d_ratio({a}, {b}) + d_ratio({a}, {c})"), 4);
    ck_assert_double_eq(evaluate("{a} / {duration_time}"), 3);
    ck_assert_double_eq(evaluate("{a} * 0.1 / 3e-7"), 12 * 0.1 / 3e-7);
}
END_TEST

START_TEST(what_has_no_value_spoils_all_but_a_branch_not_taken)
{
    ck_assert_double_nan(evaluate("max(0, {a} / {c})"));
    ck_assert_double_nan(evaluate("{a} / {c} > 1"));
    ck_assert_double_nan(evaluate("1 if {a} / {c} else 2"));
    ck_assert_double_eq(evaluate("{a} / {c} if {c} > 0 else 7"), 7);
    ck_assert_double_eq(evaluate("{a} / 0 if {c} else 7"), 7);
}
END_TEST

START_TEST(a_constant_condition_drops_the_other_branch_and_its_inputs)
{
    assert_written("{a} if 2 > 1 else {b} + {c}", "{a}", 1);
    assert_written("({a} if 0 else {b}) * (1 + 2)", "{b} * 3", 1);
    assert_written("{a} if {c} else {b}", "{a} if {c} else {b}", 3);
}
END_TEST

START_TEST(perfs_names_are_read_into_pmuds_spelling)
{
    static const char *const names[] = {"cpu/UOPS.ANY,cmask=1/k",
                                        "topdown-fe-bound",
                                        "SMT_on",
                                        "INST.ANY:u",
                                        "4K_ALIAS",
                                        "cycles-t",
                                        "minimum"};
    struct expression tree;
    struct error error;
    size_t count = 0;

    ck_assert(expression_parse(&tree,
                               "cpu@UOPS.ANY\\,cmask\\=1@k / topdown\\-fe\\-bound-1e3 if #SMT_on "
                               "else min(INST.ANY:u,4K_ALIAS) * has_event(cycles\\-t) + minimum",
                               SYNTAX_PERF, &error));
    for (size_t i = 0; i < tree.count; i++)
        if (tree.nodes[i].name)
            ck_assert_str_eq(tree.nodes[i].name, names[count++]);
    ck_assert_uint_eq(count, ARRAY_LENGTH(names));
    expression_free(&tree);
}
END_TEST

START_TEST(a_mistake_is_named_with_its_place)
{
    assert_refused("", ERROR_INVALID, "at character 1");
    assert_refused("cycles / 2", ERROR_INVALID, "in braces");
    assert_refused("{a} {b}", ERROR_INVALID, "an operator at character 5");
    assert_refused("({a}", ERROR_INVALID, "\")\"");
    assert_refused("{a} /", ERROR_INVALID, "at character 6");
    assert_refused("{a + {b}", ERROR_INVALID, "an event's name");
    assert_refused("{ }", ERROR_INVALID, "an event's name");
    assert_refused("{a} if {b}", ERROR_INVALID, "\"else\" at character 11");
    assert_refused("max({a})", ERROR_INVALID, "\",\"");
    assert_refused("sqrt({a})", ERROR_INVALID, "a function");
    assert_refused("has_event(a)", ERROR_INVALID, "in braces");
    assert_refused("1e999", ERROR_INVALID, "finite");
}
END_TEST

START_TEST(depth_length_and_inputs_are_limited)
{
    CLEANUP(buffer_free) struct buffer text = {0};

    ck_assert_double_eq(evaluate(nested(&text, "1+1*(", EXPRESSION_DEPTH_MAX, ")")),
                        EXPRESSION_DEPTH_MAX + 2);
    assert_refused(nested(&text, "(", EXPRESSION_DEPTH_MAX + 1, ")"), ERROR_LIMIT, "nest");
    assert_refused(nested(&text, "-", EXPRESSION_DEPTH_MAX + 1, ""), ERROR_LIMIT, "nest");
    assert_refused(nested(&text, "1+", EXPRESSION_LENGTH_MAX, ""), ERROR_LIMIT, "bytes");
    for (int i = 0; i <= FORMULA_INPUTS_MAX; i++) {
        buffer_truncate(&text, i ? text.length : 0);
        buffer_printf(&text, "%s{e%d}", i ? "+" : "", i);
    }
    assert_refused(text.data, ERROR_LIMIT, "128 events");
    assert_refused(nested(&text, "1+", FORMULA_TERMS_MAX / 2, ""), ERROR_LIMIT, "terms");
}
END_TEST

void add_expression_tests(TCase *tests)
{
    tcase_add_test(tests, arithmetic_has_the_usual_precedence);
    tcase_add_test(tests, division_by_zero_is_not_a_number_however_it_is_used);
    tcase_add_test(tests, inputs_are_distinct_and_may_hold_operators);
    tcase_add_test(tests, comparisons_logic_and_conditions_bind_as_in_perf);
    tcase_add_test(tests, functions_and_the_duration_have_their_values);
    tcase_add_test(tests, what_has_no_value_spoils_all_but_a_branch_not_taken);
    tcase_add_test(tests, a_constant_condition_drops_the_other_branch_and_its_inputs);
    tcase_add_test(tests, perfs_names_are_read_into_pmuds_spelling);
    tcase_add_test(tests, a_mistake_is_named_with_its_place);
    tcase_add_test(tests, depth_length_and_inputs_are_limited);
}
