#include <math.h>

#include "events/formula.h"
#include "tests/fuzz/fuzz.h"

/* An input's value depends on its name alone, since a formula that is read back may reorder them.
 */
static double evaluate(const struct formula *formula, size_t round)
{
    static const double samples[] = {0, 1, 3e9, 1.8e19, 1e308};
    double values[FORMULA_INPUTS_MAX];

    for (size_t i = 0; i < formula_input_count(formula); i++)
        values[i] =
            samples[(round + (unsigned char)*formula_input(formula, i)) % ARRAY_LENGTH(samples)];
    return formula_evaluate(formula, values, (double)round);
}

static void require_sound(const struct formula *formula, const char *text)
{
    CLEANUP(buffer_free) struct buffer written = {0};
    struct formula *again = NULL;
    struct error error;

    REQUIRE(formula_input_count(formula) <= FORMULA_INPUTS_MAX);
    for (size_t i = 0; i < formula_input_count(formula); i++)
        REQUIRE(*formula_input(formula, i) && strstr(text, formula_input(formula, i)));
    if (formula_write(formula, &written)) {
        again = formula_parse(written.data, &error);
        REQUIRE(again);
    }
    for (size_t round = 0; round < 5; round++) {
        double value = evaluate(formula, round);

        /* JSON has no infinity. */
        REQUIRE(!isinf(value));
        if (again)
            REQUIRE(isnan(value) ? isnan(evaluate(again, round)) : evaluate(again, round) == value);
    }
    formula_free(again);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = fuzz_text(data, size);
    struct error error = {0};
    struct formula *formula = formula_parse(text, &error);
    struct expression tree;

    if (formula)
        require_sound(formula, text);
    else
        require_refusal(&error);
    formula_free(formula);
    if (!expression_parse(&tree, text, SYNTAX_PERF, &error))
        require_refusal(&error);
    expression_free(&tree);
    free(text);
    return 0;
}
