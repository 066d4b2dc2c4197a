#include "client/pmuctl/command.h"

#include "client/pmuctl/text.h"

bool context_connect(struct context *context)
{
    struct pmud_error error;

    if (context->pmud)
        return true;
    context->pmud = pmud_connect(context->options.socket, PMUD_DEFAULT_TIMEOUT_MS, &error);
    if (!context->pmud)
        return COMPLAIN("%s", error.message);
    return true;
}

static char *call_with_text(struct context *context, const char *method, const char *params)
{
    struct pmud_error error;

    if (!context_connect(context))
        return NULL;

    char *result = pmud_call(context->pmud, method, params, &error);

    if (!result)
        complain("%s", error.message);
    return result;
}

json_t *parse_result(const char *text)
{
    json_error_t error;
    json_t *result = json_loads(text, JSON_ALLOW_NUL, &error);

    if (!result)
        complain("cannot read the daemon's answer: %s; is it pmud of this version?", error.text);
    return result;
}

json_t *context_call(struct context *context, const char *method, const json_t *params)
{
    CLEANUP(free_pointer) char *request = params ? json_dumps(params, JSON_COMPACT) : NULL;

    if (params && !request) {
        complain("out of memory");
        return NULL;
    }

    CLEANUP(free_pointer) char *text = call_with_text(context, method, request);

    return text ? parse_result(text) : NULL;
}

static bool reject_text(const char *text, size_t length)
{
    return COMPLAIN("'%.*s' is not UTF-8; check its spelling", (int)length, text);
}

bool params_set(json_t *params, const char *name, const char *text)
{
    if (text && json_object_set_new(params, name, json_string(text)) < 0)
        return reject_text(text, strlen(text));
    return true;
}

bool params_append(json_t *list, const char *text, size_t length)
{
    if (json_array_append_new(list, json_stringn(text, length)) < 0)
        return reject_text(text, length);
    return true;
}

bool context_print_json(struct context *context, const json_t *result)
{
    if (context->options.format != FORMAT_JSON)
        return false;

    CLEANUP(free_pointer) char *text = json_dumps(result, JSON_COMPACT);

    if (text)
        text_append_json_line(&context->output.text, text);
    else
        context->output.text.failed = true;
    return true;
}

const char *member_text(const json_t *object, const char *name)
{
    const char *text = json_string_value(json_object_get(object, name));

    return text ? text : "";
}

void append_joined(struct buffer *out, const json_t *json, const char *separator)
{
    if (json_is_string(json))
        buffer_append_text(out, json_string_value(json));
    else if (json_is_number(json))
        buffer_printf(out, "%.15g", json_number_value(json));
    for (size_t i = 0; i < json_array_size(json); i++) {
        buffer_append_text(out, i ? separator : "");
        append_joined(out, json_array_get(json, i), separator);
    }
}

void table_add_member(struct table *table, const json_t *object, const char *name)
{
    struct buffer text = {0};

    append_joined(&text, json_object_get(object, name), ", ");
    table_take(table, &text);
}

int command_call(struct context *context)
{
    char **words = context->options.words;
    CLEANUP(free_pointer) char *result = call_with_text(context, words[0], words[1]);

    if (result)
        text_append_json_line(&context->output.text, result);
    return exit_status(result);
}
