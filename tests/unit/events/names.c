#include <linux/perf_event.h>

#include "events/name.h"
#include "events/perf_names.h"
#include "events/suggest.h"
#include "tests/unit/events/tests.h"

static void assert_splits(const char *text, const char *base, enum event_mode mode)
{
    struct event_name name;
    struct error error;

    ck_assert(event_name_parse(text, &name, &error));
    ck_assert_str_eq(name.base, base);
    ck_assert_int_eq(name.mode, mode);
}

START_TEST(only_u_and_k_are_suffixes)
{
    assert_splits("cycles:u", "cycles", MODE_USER);
    assert_splits("L2_RQSTS:MISS:K", "L2_RQSTS:MISS", MODE_KERNEL);
    assert_splits("cycles:uk", "cycles", MODE_ALL);
    assert_splits("cpu/event=1/u", "cpu/event=1/", MODE_USER);
    assert_splits("cpu/event=1/:k", "cpu/event=1/", MODE_KERNEL);
    assert_splits("INSN:J", "INSN:J", MODE_ALL);
    assert_splits("cpu/u", "cpu/u", MODE_ALL);
    assert_splits(":u", ":u", MODE_ALL);
}
END_TEST

START_TEST(terms_that_do_not_choose_the_event_are_taken_out)
{
    static const char *const cases[][3] = {
        {"cpu/event=0x51,umask=1,period=1000/", "cpu/event=0x51,umask=1/", ""},
        {"cpu/name=work, event=0x3c/", "cpu/ event=0x3c/", "work"},
        {"cpu/event=1,name='a,b/c:u',inv/u", "cpu/event=1,inv/", "a,b/c:u"},
        {"cycles/name=c,freq=99/", "cycles", "c"},
        {"cycles//k", "cycles", ""},
        {"/armv8_pmuv3/inst_retired/", "armv8_pmuv3/inst_retired/", ""},
        {"/event=1/", "/event=1/", ""},
        {"cpu/a,,b/", "cpu/a,,b/", ""},
    };
    struct event_name name;
    struct error error;

    for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
        ck_assert(event_name_parse(cases[i][0], &name, &error));
        ck_assert_str_eq(name.base, cases[i][1]);
        ck_assert_str_eq(name.label, cases[i][2]);
    }
    ck_assert(!event_name_parse("cpu/event=1,name=/", &name, &error));
}
END_TEST

START_TEST(letters_that_may_be_masks_are_modifiers_only_on_request)
{
    struct event_name name;
    struct error error;

    ck_assert(event_name_parse("cycles:uDpp:H:k", &name, &error));
    ck_assert(strcmp(name.base, "cycles:uDpp:H") == 0 && name.mode == MODE_KERNEL);
    ck_assert(event_name_cut_modifiers(&name) && !event_name_cut_modifiers(&name));
    ck_assert_str_eq(name.base, "cycles");
    ck_assert(name.mode == MODE_ALL && name.pinned && name.host_only && !name.refusal);
    ck_assert(event_name_parse("cpu/event=1/uh", &name, &error) && name.refusal);
    ck_assert(event_name_parse("cpu/event=1/ukhGH", &name, &error) && !name.refusal);
    ck_assert(!name.host_only && !name.guest_only);
}
END_TEST

START_TEST(a_group_hands_its_modifiers_to_its_members)
{
    static const char *const wrong[] = {"{a", "{}", "{ , }", "{a,{b}}", "{a}x", "{a}:", "{a},{b}"};
    struct event_group group;
    struct error error;

    ck_assert(event_group_parse("mine{a, /cpu/x=1,y/,b:k}:Wu", &group, &error));
    for (size_t i = 0; i < 3; i++) {
        ck_assert(event_group_next(&group));
        ck_assert_str_eq(group.member, ((const char *[]){"a:u", "/cpu/x=1,y/:u", "b:k:u"})[i]);
    }
    ck_assert(!event_group_next(&group));
    for (size_t i = 0; i < ARRAY_LENGTH(wrong); i++)
        ck_assert_msg(!event_group_parse(wrong[i], &group, &error), "accepted %s", wrong[i]);
}
END_TEST

START_TEST(empty_and_overlong_names_are_refused)
{
    char text[EVENT_NAME_MAX + 2] = {0};
    struct event_name name;
    struct error error;

    ck_assert(!event_name_parse(text, &name, &error) && error.kind == ERROR_INVALID);
    memset(text, 'x', EVENT_NAME_MAX);
    ck_assert(event_name_parse(text, &name, &error));
    text[EVENT_NAME_MAX] = 'x';
    ck_assert(!event_name_parse(text, &name, &error) && error.kind == ERROR_LIMIT);
}
END_TEST

START_TEST(raw_codes_are_hex_of_up_to_64_bits)
{
    static const char *const wrong[] = {"r", "r-1", "r 1", "r1g", "r0x", "r10000000000000000"};
    uint64_t config;

    ck_assert(event_name_raw_code("r01C2", &config) && config == 0x1c2);
    ck_assert(event_name_raw_code("R0x8000000000000001", &config));
    ck_assert(config == UINT64_C(0x8000000000000001));
    for (size_t i = 0; i < ARRAY_LENGTH(wrong); i++)
        ck_assert_msg(!event_name_raw_code(wrong[i], &config), "accepted %s", wrong[i]);
}
END_TEST

START_TEST(terms_are_flags_or_numbers)
{
    struct event_terms terms;
    struct error error;

    ck_assert(event_terms_parse("cpu/event=0x3c, umask=010,inv/", &terms, &error));
    ck_assert_str_eq(terms.pmu, "cpu");
    ck_assert_uint_eq(terms.count, 3);
    ck_assert_uint_eq(terms.terms[0].value, 0x3c);
    ck_assert_str_eq(terms.terms[1].key, "umask");
    ck_assert_uint_eq(terms.terms[1].value, 10);
    ck_assert(!terms.terms[2].has_value && terms.terms[2].value == 1);
}
END_TEST

START_TEST(malformed_terms_are_refused)
{
    static const char *const wrong[] = {
        "cpu/event=1",
        "/event=1/",
        "cpu//",
        "cpu/a/b/",
        "cpu/a/p",
        "cpu/a,,b/",
        "cpu/=1/",
        "cpu/event=/",
        "cpu/event=-1/",
        "cpu/a=3c/",
        "../../x/a/",
        "cpu/a=0x10000000000000000/",
        "cpu/a,a,a,a,a,a,a,a,a,a,a,a,a,a,a,a,a,a,a,a,a,a,a,a,a/",
    };
    struct event_terms terms;
    struct error error;

    for (size_t i = 0; i < ARRAY_LENGTH(wrong); i++) {
        ck_assert_msg(!event_terms_parse(wrong[i], &terms, &error), "accepted %s", wrong[i]);
        ck_assert_int_eq(error.kind, ERROR_INVALID);
    }
}
END_TEST

START_TEST(a_value_spreads_over_a_split_field)
{
    static const char *const wrong[] = {"config3:0", "config:64", "config:7-0",
                                        "config:", "config:1,"};
    struct event_field field;
    uint64_t word = 0xff11;

    ck_assert(event_field_parse("config:0-7,32-35", &field) && field.word == 0);
    ck_assert(event_field_store(field, 0x28f, &word) && word == UINT64_C(0x20000ff8f));
    ck_assert(!event_field_store(field, 0x1000, &word));
    ck_assert(event_field_parse("config2:0-63", &field) && field.word == 2);
    ck_assert(event_field_store(field, UINT64_MAX - 1, &word) && word == UINT64_MAX - 1);
    for (size_t i = 0; i < ARRAY_LENGTH(wrong); i++)
        ck_assert_msg(!event_field_parse(wrong[i], &field), "accepted %s", wrong[i]);
}
END_TEST

START_TEST(every_listed_perf_name_leads_back_to_its_code)
{
    struct perf_event listed;
    struct perf_event found;
    size_t count = 0;

    for (size_t cursor = 0; perf_event_next(&cursor, &listed); count++) {
        ck_assert_msg(perf_event_find(listed.name, &found), "%s", listed.name);
        ck_assert(found.type == listed.type && found.config == listed.config);
        ck_assert(perf_event_from_code(listed.type, listed.config, &found));
        ck_assert_str_eq(found.name, listed.name);
    }
    ck_assert_uint_eq(count, 10 + 10 + 32);
}
END_TEST

START_TEST(cache_names_take_perfs_other_spellings)
{
    static const char *const wrong[] = {"LLC", "LLC-", "LLC-loads-", "iTLB-stores", "l1d_cache"};
    struct perf_event event;

    ck_assert(perf_event_find("l1d-WRITE-miss", &event));
    ck_assert(event.type == PERF_TYPE_HW_CACHE && event.config == 0x10100);
    ck_assert(perf_event_find("LLC-misses", &event) && event.config == 0x10002);
    ck_assert(perf_event_find("branch-misses", &event) && event.type == PERF_TYPE_HARDWARE);
    for (size_t i = 0; i < ARRAY_LENGTH(wrong); i++)
        ck_assert_msg(!perf_event_find(wrong[i], &event), "accepted %s", wrong[i]);
}
END_TEST

static void assert_suggests(const char *typed, const char *expected)
{
    static const char *const names[] = {"ref-cycles",   "bus-cycles", "cycles",
                                        "page-faults",  "ipc",        "arch:l1d_cache",
                                        "major-faults", "CYCLES"};
    struct suggestions suggestions = {.typed = typed};
    CLEANUP(buffer_free) struct buffer text = {0};

    for (size_t i = 0; i < ARRAY_LENGTH(names); i++)
        suggestions_offer(&suggestions, names[i]);
    suggestions_format(&suggestions, &text);
    ck_assert_str_eq(buffer_text(&text), expected);
}

START_TEST(near_names_come_nearest_first)
{
    assert_suggests("cylces", "\"cycles\"");
    assert_suggests("PAGE_FAULT", "\"page-faults\"");
    assert_suggests("l1d_cach", "\"arch:l1d_cache\"");
    assert_suggests("cycle", "\"cycles\", \"ref-cycles\" or \"bus-cycles\"");
    assert_suggests("temperature", "");
}
END_TEST

void add_name_tests(TCase *tests)
{
    tcase_add_test(tests, only_u_and_k_are_suffixes);
    tcase_add_test(tests, terms_that_do_not_choose_the_event_are_taken_out);
    tcase_add_test(tests, letters_that_may_be_masks_are_modifiers_only_on_request);
    tcase_add_test(tests, a_group_hands_its_modifiers_to_its_members);
    tcase_add_test(tests, empty_and_overlong_names_are_refused);
    tcase_add_test(tests, raw_codes_are_hex_of_up_to_64_bits);
    tcase_add_test(tests, terms_are_flags_or_numbers);
    tcase_add_test(tests, malformed_terms_are_refused);
    tcase_add_test(tests, a_value_spreads_over_a_split_field);
    tcase_add_test(tests, every_listed_perf_name_leads_back_to_its_code);
    tcase_add_test(tests, cache_names_take_perfs_other_spellings);
    tcase_add_test(tests, near_names_come_nearest_first);
}
