#include "tests/sim/diagnose/findings.h"

static const char *text_of(json_t *finding, const char *key)
{
    return json_string_value(json_object_get(finding, key));
}

static bool is_ok(json_t *finding)
{
    return strcmp(text_of(finding, "severity"), "ok") == 0;
}

json_t *findings_of(struct harness_client *client)
{
    json_auto_t *result = harness_call(client, "daemon.diagnose", NULL);
    json_t *findings = json_object_get(result, "findings");
    json_t *finding;
    size_t i;

    json_array_foreach (findings, i, finding) {
        ck_assert(text_of(finding, "id") && text_of(finding, "summary"));
        ck_assert(!text_of(finding, "cause") == is_ok(finding));
        ck_assert(!text_of(finding, "remedy") == is_ok(finding));
    }
    return json_incref(findings);
}

json_t *findings_with_file(const struct sim_machine *machine, const char *path, const char *text)
{
    struct harness *harness = harness_new(machine, NULL);

    if (path)
        sim_set_file(harness_sim(harness), path, text);

    json_t *findings = findings_of(harness_connect(harness));

    harness_free(harness);
    return findings;
}

json_t *findings_on(const struct sim_machine *machine)
{
    return findings_with_file(machine, NULL, NULL);
}

void assert_finding(json_t *findings, const char *id, const char *severity, const char *words)
{
    json_t *finding;
    size_t i;

    json_array_foreach (findings, i, finding) {
        CLEANUP(free_pointer) char *text = json_dumps(finding, 0);

        if (strcmp(text_of(finding, "id"), id) == 0 && strstr(text, words)) {
            ck_assert_str_eq(text_of(finding, "severity"), severity);
            return;
        }
    }
    ck_abort_msg("no %s with \"%s\" in %.3000s", id, words, json_dumps(findings, 0));
}

void assert_problems(json_t *findings, const char *expected)
{
    CLEANUP(buffer_free) struct buffer ids = {0};
    json_t *finding;
    size_t i;

    json_array_foreach (findings, i, finding)
        if (!is_ok(finding))
            buffer_printf(&ids, "%s ", text_of(finding, "id"));
    ck_assert_str_eq(buffer_text(&ids), expected);
}

Suite *test_suite(void)
{
    TCase *tests;
    Suite *suite = suite_with_case("diagnose", &tests);

    add_machine_tests(tests);
    add_sharing_tests(tests);
    return suite;
}
