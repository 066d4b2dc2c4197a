/* Names on this machine's own kernel, with perf as the judge of what they mean. */
#include <glob.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "base/buffer.h"
#include "tests/e2e/support/e2e.h"

#define DEVICES "/sys/bus/event_source/devices/"
#define PERF "/usr/bin/perf"

static struct e2e_daemon pmud;
static struct e2e_client client;

static void start(void)
{
    e2e_daemon_start(&pmud, NULL);
    e2e_connect(&client, &pmud);
}

static void stop(void)
{
    e2e_disconnect(&client);
    e2e_daemon_stop(&pmud);
}

/* Events as lines of text. perf opens an event again after some errors, so repeats are dropped. */
struct codes {
    struct buffer lines;
    char last[96];
    size_t count;
};

static void add_code(struct codes *codes, const uint64_t fields[static 5])
{
    char line[sizeof(codes->last)];

    snprintf(line, sizeof(line), "%" PRIu64 " %#" PRIx64 " %#" PRIx64 " %d %d\n", fields[0],
             fields[1], fields[2], (int)fields[3], (int)fields[4]);
    if (strcmp(line, codes->last) == 0)
        return;
    buffer_append_text(&codes->lines, line);
    memcpy(codes->last, line, sizeof(line));
    codes->count++;
}

static uint64_t hex_field(json_t *event, const char *key)
{
    const char *text = json_string_value(json_object_get(event, key));

    return text ? strtoull(text, NULL, 16) : 0;
}

static void ask_pmud(json_t *names, struct codes *out)
{
    CLEANUP(free_pointer) char *list = json_dumps(names, 0);
    json_auto_t *answer = e2e_call(&client, "events.explain", "{'events':%s}", list);

    for (size_t i = 0; i < json_array_size(names); i++) {
        json_t *event = E2E_GET(answer, "events", json_string_value(json_array_get(names, i)));

        add_code(out, (uint64_t[]){(uint64_t)E2E_INTEGER(event, "type"), hex_field(event, "config"),
                                   hex_field(event, "config1"),
                                   json_is_true(json_object_get(event, "exclude_user")),
                                   json_is_true(json_object_get(event, "exclude_kernel"))});
    }
}

/* perf leaves out the fields that are 0. */
static uint64_t perf_field(const char *block, const char *label)
{
    const char *found = strstr(block, label);

    return found && found < strstr(block, "\n---") ? strtoull(found + strlen(label), NULL, 0) : 0;
}

static void ask_perf(json_t *names, struct codes *out)
{
    CLEANUP(buffer_free) struct buffer list = {0};
    struct e2e_process perf;

    for (size_t i = 0; i < json_array_size(names); i++)
        buffer_printf(&list, "%s%s", i ? "," : "", json_string_value(json_array_get(names, i)));
    ck_assert_int_eq(e2e_run(&perf, E2E_ARGV(PERF, "stat", "-vv", "-e", list.data, "true")), 0);
    for (const char *block = perf.err; (block = strstr(block + 1, "perf_event_attr:\n"));)
        add_code(out, (uint64_t[]){perf_field(block, "\n  type "), perf_field(block, "\n  config "),
                                   perf_field(block, "config1 } "),
                                   perf_field(block, "\n  exclude_user "),
                                   perf_field(block, "\n  exclude_kernel ")});
    e2e_process_free(&perf);
}

static void assert_agrees_with_perf(json_t *names)
{
    struct codes ours = {0};
    struct codes perfs = {0};

    ask_pmud(names, &ours);
    ask_perf(names, &perfs);
    /* No two neighbours are the same event, so no name went unchecked. */
    ck_assert_uint_eq(ours.count, json_array_size(names));
    ck_assert_str_eq(buffer_text(&ours.lines), buffer_text(&perfs.lines));
    buffer_free(&ours.lines);
    buffer_free(&perfs.lines);
}

START_TEST(generic_names_agree_with_perf)
{
    json_auto_t *listed = e2e_call(&client, "events.list", "{'kind':'event','model':'generic'}");
    json_t *items = E2E_GET(listed, "items");
    json_auto_t *names = json_array();

    for (size_t i = 0; i < json_array_size(items); i++) {
        json_t *name = E2E_GET(json_array_get(items, i), "name");
        const char *text = json_string_value(name);

        /* These are read from files, and perf does not have them. */
        if (!strstr(text, "-temperature") && strcmp(text, "cpu-busy-time") != 0)
            json_array_append(names, name);
    }
    ck_assert_uint_eq(json_array_size(names), 52);
    assert_agrees_with_perf(names);
}
END_TEST

START_TEST(other_spellings_raw_codes_and_suffixes_agree_with_perf)
{
    json_auto_t *names = json_loads(
        "[\"cpu-cycles\", \"branch-instructions\", \"idle-cycles-frontend\", "
        "\"idle-cycles-backend\","
        " \"faults\", \"cs\", \"migrations\", \"l1d-loads\", \"L1-data-write-miss\", "
        "\"LLC-misses\","
        " \"l1i-prefetches\", \"d-tlb-read-refs\", \"Instruction-TLB-load-miss\", \"bpu-loads\","
        " \"r01c2\", \"r11\", \"r20000038f\", \"cycles:u\", \"instructions:k\", \"page-faults:u\","
        " \"minor-faults:uk\", \"dTLB-load-misses:k\", \"r3c:u\"]",
        0, NULL);

    assert_agrees_with_perf(names);
}
END_TEST

START_TEST(sysfs_names_agree_with_perf)
{
    json_auto_t *names = json_pack("[ss]", "msr/tsc/", "page-faults");

    json_array_append_new(names, json_string("msr/event=0/"));
    if (access(DEVICES "cpu/format/umask", F_OK) == 0) {
        json_array_append_new(names, json_string("cpu/event=0x3c,umask=1/"));
        json_array_append_new(names, json_string("cpu/instructions,cmask=2,inv/u"));
    }
    assert_agrees_with_perf(names);
}
END_TEST

START_TEST(a_sysfs_event_counts)
{
    struct e2e_session session = e2e_open(&client, "{'events':['MSR/TSC/','tsc']}");

    ck_assert_int_gt(e2e_count(&client, session.id, "MSR/TSC/"), 0);
    ck_assert_int_gt(e2e_count(&client, session.id, "tsc"), 0);
}
END_TEST

START_TEST(every_listed_name_is_known_and_as_supported_as_the_list_says)
{
    json_auto_t *listed = e2e_call(&client, "events.list", "{'kind':'event'}");
    json_t *items = E2E_GET(listed, "items");

    ck_assert_uint_ge(json_array_size(items), 52);
    for (size_t i = 0; i < json_array_size(items); i++) {
        json_t *item = json_array_get(items, i);
        const char *name = E2E_TEXT(item, "name");
        json_auto_t *answer = e2e_call(&client, "events.explain", "{'events':['%s']}", name);

        if (!json_is_true(E2E_GET(item, "supported")))
            ck_assert_str_eq(E2E_TEXT(answer, "unsupported", name), E2E_TEXT(item, "reason"));
    }
}
END_TEST

START_TEST(pmuctl_answers_for_another_model)
{
    struct e2e_process pmuctl;

    ck_assert_int_eq(e2e_run(&pmuctl, E2E_ARGV("pmuctl", "--socket", pmud.socket, "explain",
                                               "INSN:JX+CALLX", "--model", "xtensa")),
                     0);
    e2e_assert_holds(pmuctl.out, "0x302f0");
    e2e_process_free(&pmuctl);
}
END_TEST

static bool has_one_type_of_core(void)
{
    glob_t found;
    bool one = glob(DEVICES "*/cpus", 0, NULL, &found) != 0 || found.gl_pathc < 2;

    globfree(&found);
    return one;
}

static void add_test(TCase *tests, const TTest *test, bool needs_perf, bool needs_msr)
{
    if (needs_perf && access(PERF, X_OK) != 0)
        skip_test(test, "perf is not installed");
    else if (needs_perf && !has_one_type_of_core())
        skip_test(test, "perf's versions differ on CPUs with several types of core");
    else if (needs_msr && access(DEVICES "msr/events/tsc", F_OK) != 0)
        skip_test(test, "this machine has no msr PMU");
    else
        e2e_add_counting_test(tests, test);
}

Suite *test_suite(void)
{
    TCase *tests;
    Suite *suite = suite_with_case("catalog", &tests);

    tcase_add_checked_fixture(tests, start, stop);
    add_test(tests, generic_names_agree_with_perf, true, false);
    add_test(tests, other_spellings_raw_codes_and_suffixes_agree_with_perf, true, false);
    add_test(tests, sysfs_names_agree_with_perf, true, true);
    add_test(tests, a_sysfs_event_counts, false, true);
    tcase_add_test(tests, every_listed_name_is_known_and_as_supported_as_the_list_says);
    tcase_add_test(tests, pmuctl_answers_for_another_model);
    return suite;
}
