#include <math.h>

#include "events/expression.h"
#include "tests/fuzz/fuzz.h"

static void require_sound(const struct expression *expression, const char *text)
{
    static const double samples[] = {0, 1, 3e9, 1.8e19, 1e308};
    size_t count = expression_input_count(expression);
    double values[EXPRESSION_INPUTS_MAX];

    REQUIRE(count <= EXPRESSION_INPUTS_MAX);
    for (size_t i = 0; i < count; i++)
        REQUIRE(*expression_input(expression, i) && strstr(text, expression_input(expression, i)));
    for (size_t round = 0; round < ARRAY_LENGTH(samples); round++) {
        for (size_t i = 0; i < count; i++)
            values[i] = samples[(round + i) % ARRAY_LENGTH(samples)];
        /* JSON has no infinity. */
        REQUIRE(!isinf(expression_evaluate(expression, values)));
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = fuzz_text(data, size);
    struct error error = {0};
    struct expression *expression = expression_parse(text, &error);

    if (expression)
        require_sound(expression, text);
    else
        require_refusal(&error);
    expression_free(expression);
    free(text);
    return 0;
}
