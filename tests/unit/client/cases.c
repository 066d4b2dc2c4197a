#include "tests/unit/client/cases.h"

void pair_open(struct pair *pair)
{
    fake_start(&pair->fake);
    pair->pmud = pmud_connect(pair->fake.path, PMUD_DEFAULT_TIMEOUT_MS, &pair->error);
    ck_assert_msg(pair->pmud, "%s", pair->error.message);
    fake_accept(&pair->fake);
}

void pair_close(struct pair *pair)
{
    pmud_disconnect(pair->pmud);
    fake_stop(&pair->fake);
}

void pair_assert_error(const struct pair *pair, enum pmud_error_code code, const char *words)
{
    ck_assert_msg(pair->error.code == code && strstr(pair->error.message, words),
                  "wanted %d '%s', got %d '%s'", code, words, pair->error.code,
                  pair->error.message);
}

struct pmud_reading *reading_from(const char *text)
{
    PAIR(pair);

    fake_result(&pair.fake, 1, text);

    struct pmud_reading *reading =
        pmud_read(pair.pmud, &(struct pmud_query){.session = "s"}, &pair.error);

    if (!reading)
        pair_assert_error(&pair, PMUD_ERROR_PROTOCOL, "check that the socket is pmud's");
    return reading;
}

Suite *test_suite(void)
{
    TCase *tests;
    Suite *suite = suite_with_case("client", &tests);

    add_connection_tests(tests);
    add_method_tests(tests);
    add_reading_tests(tests);
    add_name_tests(tests);
    add_page_tests(tests);
    add_display_tests(tests);
    return suite;
}
