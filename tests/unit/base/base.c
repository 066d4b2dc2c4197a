/* CPU lists, buffers and UTF-8. */
#include "base/cpuset.h"
#include "base/random.h"
#include "base/utf8.h"
#include "tests/support/suite.h"

#define BUFFER CLEANUP(buffer_free) struct buffer

static const struct {
    const char *text, *canonical;
    size_t count;
} lists[] = {
    {"0", "0", 1},
    {"0-3,8", "0-3,8", 5},
    {" 8 , 0 - 3\n", "0-3,8", 5},
    {"1,2,3,2-2", "1-3", 3},
    {"63-64,127-129", "63-64,127-129", 5},
    {"0-8191", "0-8191", CPUSET_SIZE},
    {"007", "7", 1},
    {"\n", "", 0},
};

START_TEST(a_cpu_list_reads_back_in_its_shortest_form)
{
    BUFFER text = {0};
    struct cpuset set;
    struct error error;

    ck_assert(cpuset_parse(&set, lists[_i].text, &error));
    cpuset_format(&set, &text);
    ck_assert_str_eq(buffer_text(&text), lists[_i].canonical);
    ck_assert_uint_eq(cpuset_count(&set), lists[_i].count);
}
END_TEST

static const struct {
    const char *text, *cause;
} bad_lists[] = {
    {"3-1", "backwards"},    {"0,", "missing"}, {"-1", "missing"},
    {"0-", "missing"},       {"0 1", "commas"}, {"1-2-3", "commas"},
    {"8192", "end at 8191"}, {"0x1", "commas"}, {"99999999999999999999", "end at 8191"},
};

START_TEST(a_bad_cpu_list_is_refused_with_its_cause)
{
    struct cpuset set;
    struct error error;

    ck_assert(!cpuset_parse(&set, bad_lists[_i].text, &error));
    ck_assert_int_eq(error.kind, ERROR_INVALID);
    ck_assert_ptr_nonnull(strstr(error.message, bad_lists[_i].cause));
}
END_TEST

static struct cpuset random_set(struct random *random)
{
    struct cpuset set = {0};

    for (int cpu = 0; cpu < CPUSET_SIZE; cpu += 1 + (int)random_below(random, 5))
        cpuset_add(&set, cpu);
    return set;
}

START_TEST(set_operations_agree_with_membership)
{
    struct random random = {1};
    struct cpuset first = random_set(&random);
    struct cpuset second = random_set(&random);
    struct cpuset both = first;
    struct cpuset only_first = first;
    size_t visited = 0;

    cpuset_intersect(&both, &second);
    cpuset_subtract(&only_first, &second);
    CPUSET_FOREACH (cpu, &first) {
        ck_assert(cpuset_has(&both, cpu) == cpuset_has(&second, cpu));
        ck_assert(cpuset_has(&only_first, cpu) != cpuset_has(&second, cpu));
        visited++;
    }
    ck_assert_uint_eq(visited, cpuset_count(&both) + cpuset_count(&only_first));
    ck_assert(!cpuset_has(&first, -1) && !cpuset_has(&first, CPUSET_SIZE));
}
END_TEST

START_TEST(a_buffer_is_a_string_at_every_length)
{
    BUFFER buffer = {0};

    ck_assert_str_eq(buffer_text(&buffer), "");
    for (size_t length = 1; length <= 300; length++) {
        if (length % 2)
            buffer_append_text(&buffer, "x");
        else
            buffer_printf(&buffer, "%c", 'y');
        ck_assert_uint_eq(strlen(buffer_text(&buffer)), length);
    }
    buffer_truncate(&buffer, 2);
    buffer_append_u64(&buffer, 0);
    buffer_append_u64(&buffer, UINT64_MAX);
    ck_assert_str_eq(buffer_text(&buffer), "xy018446744073709551615");
}
END_TEST

START_TEST(a_buffer_that_cannot_grow_keeps_its_contents_and_says_so)
{
    BUFFER buffer = {0};

    buffer_append_text(&buffer, "kept");
    ck_assert(!buffer_reserve(&buffer, SIZE_MAX - 2));
    ck_assert(buffer.failed);
    ck_assert_str_eq(buffer_text(&buffer), "kept");
    buffer_truncate(&buffer, 0);
    ck_assert(!buffer.failed);
}
END_TEST

static const struct {
    const char *text;
    struct character expected;
} characters[] = {
    {"a", {'a', 1, true}},
    {"\xc3\xa9", {0xe9, 2, true}},
    {"\xef\xbf\xbd", {0xfffd, 3, true}},
    {"\xf4\x8f\xbf\xbf", {0x10ffff, 4, true}},
    /* A stray continuation, a cut one, an overlong one, a surrogate, and one past the last. */
    {"\x80", {0xfffd, 1, false}},
    {"\xe2\x82", {0xfffd, 1, false}},
    {"\xc0\xaf", {0xfffd, 1, false}},
    {"\xed\xa0\x80", {0xfffd, 1, false}},
    {"\xf4\x90\x80\x80", {0xfffd, 1, false}},
};

START_TEST(only_well_formed_utf8_is_valid)
{
    struct character character = utf8_decode(characters[_i].text);

    ck_assert_uint_eq(character.point, characters[_i].expected.point);
    ck_assert_uint_eq(character.length, characters[_i].expected.length);
    ck_assert(character.valid == characters[_i].expected.valid);
}
END_TEST

Suite *test_suite(void)
{
    TCase *tests;
    Suite *suite = suite_with_case("base", &tests);

    tcase_add_loop_test(tests, a_cpu_list_reads_back_in_its_shortest_form, 0, ARRAY_LENGTH(lists));
    tcase_add_loop_test(tests, a_bad_cpu_list_is_refused_with_its_cause, 0,
                        ARRAY_LENGTH(bad_lists));
    tcase_add_test(tests, set_operations_agree_with_membership);
    tcase_add_test(tests, a_buffer_is_a_string_at_every_length);
    tcase_add_test(tests, a_buffer_that_cannot_grow_keeps_its_contents_and_says_so);
    tcase_add_loop_test(tests, only_well_formed_utf8_is_valid, 0, ARRAY_LENGTH(characters));
    return suite;
}
