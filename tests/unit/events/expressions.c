#include <math.h>

#include "base/buffer.h"
#include "events/expression.h"
#include "tests/unit/events/tests.h"

static double evaluate(const char *text)
{
    static const double values[EXPRESSION_INPUTS_MAX] = {12, 3, 0};
    struct error error;
    struct expression *expression = expression_parse(text, &error);

    ck_assert_msg(expression, "%s: %s", text, error.message);

    double value = expression_evaluate(expression, values);

    expression_free(expression);
    return value;
}

static void assert_refused(const char *text, enum error_kind kind, const char *words)
{
    struct error error;

    ck_assert_msg(!expression_parse(text, &error), "accepted %s", text);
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
    struct error error;
    struct expression *expression =
        expression_parse("{ cpu/event=1,inv/ } / ({INSN:JX+CALLX} + {cpu/event=1,inv/})", &error);

    ck_assert_uint_eq(expression_input_count(expression), 2);
    ck_assert_str_eq(expression_input(expression, 0), "cpu/event=1,inv/");
    ck_assert_str_eq(expression_input(expression, 1), "INSN:JX+CALLX");
    expression_free(expression);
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
    for (int i = 0; i <= EXPRESSION_INPUTS_MAX; i++) {
        buffer_truncate(&text, i ? text.length : 0);
        buffer_printf(&text, "%s{e%d}", i ? "+" : "", i);
    }
    assert_refused(text.data, ERROR_LIMIT, "16 events");
}
END_TEST

void add_expression_tests(TCase *tests)
{
    tcase_add_test(tests, arithmetic_has_the_usual_precedence);
    tcase_add_test(tests, division_by_zero_is_not_a_number_however_it_is_used);
    tcase_add_test(tests, inputs_are_distinct_and_may_hold_operators);
    tcase_add_test(tests, a_mistake_is_named_with_its_place);
    tcase_add_test(tests, depth_length_and_inputs_are_limited);
}
