#include "daemon/methods/emit_reading.h"
#include "daemon/methods/table.h"
#include "proto/openrpc.h"
#include "tests/unit/rpc/parts.h"

static const char *name_of(const json_t *item)
{
    return json_string_value(json_object_get(item, "name"));
}

static json_t *find_named(const json_t *list, const char *name)
{
    for (size_t i = 0; i < json_array_size(list); i++)
        if (strcmp(name_of(json_array_get(list, i)), name) == 0)
            return json_array_get(list, i);
    ck_abort_msg("the document lacks %s", name);
    return NULL;
}

static void check_params(const struct method *method, const json_t *params)
{
    size_t count = 0;

    for (; method->params[count]; count++) {
        const json_t *param = find_named(params, method->params[count]);

        ck_assert(json_is_true(json_object_get(param, "required")) == (count < method->required));
    }
    ck_assert_uint_eq(json_array_size(params), count);
}

START_TEST(the_document_has_the_dispatch_tables_methods_and_parameters)
{
    json_auto_t *document = json_loads(PROTO_OPENRPC, JSON_REJECT_DUPLICATES, NULL);
    const json_t *described = json_object_get(document, "methods");
    size_t count = 0;

    for (; methods[count].name; count++)
        check_params(&methods[count],
                     json_object_get(find_named(described, methods[count].name), "params"));
    ck_assert_uint_eq(json_array_size(described), count);
}
END_TEST

START_TEST(the_document_has_the_protocols_errors_and_words)
{
    json_auto_t *document = json_loads(PROTO_OPENRPC, 0, NULL);
    json_t *errors;
    json_t *words;
    size_t count = 0;

    ck_assert_int_eq(json_unpack(document, "{s{so s{s{so}}}}", "components", "errors", &errors,
                                 "schemas", "By", "enum", &words),
                     0);
    for (enum error_kind kind = ERROR_UNKNOWN_EVENT; kind <= ERROR_BUSY; kind++) {
        enum proto_code code = proto_error_code(kind);
        const json_t *error = json_object_get(errors, proto_error_reason(code));

        ck_assert_int_eq(json_integer_value(json_object_get(error, "code")), code);
    }
    for (; reading_by_names[count]; count++)
        ck_assert_pstr_eq(json_string_value(json_array_get(words, count)), reading_by_names[count]);
    ck_assert_uint_eq(json_array_size(words), count);
}
END_TEST

void add_document_tests(TCase *tests)
{
    tcase_add_test(tests, the_document_has_the_dispatch_tables_methods_and_parameters);
    tcase_add_test(tests, the_document_has_the_protocols_errors_and_words);
}
