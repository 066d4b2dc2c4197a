#include "tests/e2e/perf/shape.h"

#include <ctype.h>

#include "tests/e2e/support/e2e.h"

#define DIGITS "0123456789"
#define FIELDS_MAX 16

static void add_count(struct shape *shape, const char *text)
{
    ck_assert_uint_lt(shape->count, SHAPE_COUNTS_MAX);
    shape->counts[shape->count++] = strtod(text, NULL);
}

/* The prefix of a rate's unit follows its size. */
static void add_field(struct shape *shape, const char *field)
{
    const char *number = field + strspn(field, " ");
    const char *rest = number + strspn(number, DIGITS);
    size_t decimals = *rest == '.' ? strspn(rest + 1, DIGITS) : 0;
    const char *after = rest + (decimals ? decimals + 1 : 0);

    if (rest > number && (!*after || strcmp(after, "%") == 0))
        buffer_printf(&shape->text, "%s#%.*s%s", number > field ? " " : "",
                      decimals ? (int)decimals + 1 : 0, ".000000000", after);
    else if (strstr(field, "/sec"))
        buffer_append_text(&shape->text, "/sec");
    else
        buffer_append_text(&shape->text, field);
}

/* These happen in one run of a short command and not in the next. */
static bool may_be_zero(const char *event)
{
    return strcmp(event, "cs") == 0 || strstr(event, "context-switches") ||
           strstr(event, "migrations") || strstr(event, "major-faults");
}

static void take_json(struct shape *shape, const char *line, const char *event)
{
    json_auto_t *object = json_loads(line, JSON_REJECT_DUPLICATES, NULL);
    const char *key;
    json_t *value;

    ck_assert_msg(object, "not JSON: %s", line);
    /* Where it has no figure, perf 6.1 prints 0 and any unit, or a null pointer. */
    if (json_number_value(json_object_get(object, "metric-value")) == 0 ||
        may_be_zero(E2E_TEXT(object, "event")))
        json_object_set_new(object, "metric-unit", json_string(""));
    json_object_foreach (object, key, value) {
        buffer_printf(&shape->text, "%s=", key);
        if (strcmp(key, "aggregate-number") == 0)
            buffer_printf(&shape->text, "%d", (int)json_integer_value(value));
        else if (strcmp(key, "cpu") == 0)
            buffer_append_text(&shape->text, json_string_value(value));
        else if (json_is_string(value))
            add_field(shape, json_string_value(value));
        else
            buffer_append_text(&shape->text, json_is_integer(value) ? "integer" : "real");
        buffer_append_text(&shape->text, " ");
    }
    if (event && strcmp(E2E_TEXT(object, "event"), event) == 0)
        add_count(shape, E2E_TEXT(object, "counter-value"));
}

static bool is_followed_by_cpus(const char *field)
{
    return (*field == 'S' || *field == 'N') && isdigit((unsigned char)field[1]);
}

static void take_fields(struct shape *shape, char *line, const char *event)
{
    const char *fields[FIELDS_MAX];

    for (size_t i = 0; line; i++) {
        char separator = line[strcspn(line, ",;\t")];

        ck_assert_uint_lt(i, FIELDS_MAX);
        fields[i] = strsep(&line, ",;\t");
        if (i > 0 && is_followed_by_cpus(fields[i - 1]))
            buffer_append_text(&shape->text, fields[i]);
        else
            add_field(shape, fields[i]);
        buffer_append(&shape->text, &separator, separator ? 1 : 0);
        if (event && i >= 2 && strcmp(fields[i], event) == 0)
            add_count(shape, fields[i - 2]);
    }
}

void shape_take(struct shape *shape, const char *output, const char *event)
{
    CLEANUP(buffer_free) struct buffer copy = {0};

    buffer_printf(&copy, "%s", output);
    for (char *rest = copy.data; rest;) {
        char *line = strsep(&rest, "\n");

        if (*line == '{')
            take_json(shape, line, event);
        else if (strncmp(line, "# started on ", strlen("# started on ")) == 0)
            buffer_append_text(&shape->text, "# started on");
        else
            take_fields(shape, line, event);
        buffer_append_text(&shape->text, "\n");
    }
}

void shape_free(struct shape *shape)
{
    buffer_free(&shape->text);
}
