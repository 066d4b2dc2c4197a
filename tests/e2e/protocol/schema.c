/* Holds real results to the schemas of rpc.discover. A member that they do not list is a fault. */
#include "tests/e2e/protocol/parts.h"

static const char *const calls[][2] = {
    {"daemon.info", "{}"},
    {"daemon.diagnose", "{}"},
    {"events.list", "{}"},
    {"events.list", "{'model':'xtensa','kind':'category'}"},
    {"events.explain", "{'events':['basic','ipc','task-clock','faults:u']}"},
    {"events.explain", "{'events':['cache','cycles','memory'],'model':'skylake'}"},
    {"session.open", "{'events':['basic'],'cpus':'0'}"},
    {"session.read", "{'session':'all'}"},
    {"session.read", "{'session':'all','by':'core','since':'last'}"},
    {"session.subscribe", "{'session':'all','interval_ms':1000}"},
    {"session.unsubscribe", "{'session':'all'}"},
    {"session.list", "{}"},
    {"pmu.reserve", "{}"},
    {"session.read", "{'session':'all','by':'cpu'}"},
    {"pmu.release", "{}"},
    {"rpc.discover", "{}"},
};

static json_t *follow(json_t *document, json_t *node)
{
    const char *reference = json_string_value(json_object_get(node, "$ref"));

    if (!reference)
        return node;

    CLEANUP(free_pointer) char *path = strdup(reference + strlen("#/"));
    char *rest = path;

    for (node = document; rest;)
        node = E2E_GET(node, strsep(&rest, "/"));
    return node;
}

/* `choices` is one value or a list of them. */
static bool offers(json_t *choices, const char *text)
{
    for (size_t i = 0; i < json_array_size(choices); i++)
        if (offers(json_array_get(choices, i), text))
            return true;
    return text && json_is_string(choices) && strcmp(json_string_value(choices), text) == 0;
}

static bool has_type(json_t *schema, json_t *value)
{
    static const char *const types[] = {
        [JSON_OBJECT] = "object",   [JSON_ARRAY] = "array", [JSON_STRING] = "string",
        [JSON_INTEGER] = "integer", [JSON_REAL] = "number", [JSON_TRUE] = "boolean",
        [JSON_FALSE] = "boolean",   [JSON_NULL] = "null"};
    json_t *type = json_object_get(schema, "type");

    return offers(type, types[json_typeof(value)]) ||
           (json_is_integer(value) && offers(type, "number")) ||
           offers(json_object_get(schema, "enum"), json_string_value(value));
}

static void check(json_t *document, json_t *schema, json_t *value, const char *name)
{
    const char *key;
    json_t *part;
    size_t index;

    schema = follow(document, schema);
    if (json_is_true(schema))
        return;
    if (!has_type(schema, value))
        ck_abort_msg("%s cannot be %.200s", name, json_dumps(value, JSON_ENCODE_ANY));
    json_array_foreach (json_object_get(schema, "required"), index, part)
        E2E_GET(value, json_string_value(part));
    json_array_foreach (value, index, part)
        check(document, E2E_GET(schema, "items"), part, name);
    json_object_foreach (value, key, part) {
        json_t *listed = json_object_get(json_object_get(schema, "properties"), key);

        check(document, listed ? listed : json_object_get(schema, "additionalProperties"), part,
              key);
    }
}

static json_t *result_schema(json_t *document, const char *name)
{
    json_t *method;
    size_t index;

    json_array_foreach (E2E_GET(document, "methods"), index, method)
        if (strcmp(E2E_TEXT(method, "name"), name) == 0)
            return E2E_GET(follow(document, E2E_GET(method, "result")), "schema");
    return NULL;
}

START_TEST(results_are_as_the_daemon_describes_them)
{
    CLEANUP(fixture_stop) struct fixture fixture;

    fixture_start(&fixture, "[session all]\nevents = basic, os, ipc\n");

    json_auto_t *document = e2e_call(&fixture.client, "rpc.discover", "{}");

    for (size_t i = 0; i < ARRAY_LENGTH(calls); i++) {
        json_auto_t *result = e2e_call(&fixture.client, calls[i][0], "%s", calls[i][1]);

        check(document, result_schema(document, calls[i][0]), result, calls[i][0]);
    }
}
END_TEST

void add_schema_tests(TCase *tests)
{
    e2e_add_counting_test(tests, results_are_as_the_daemon_describes_them);
}
