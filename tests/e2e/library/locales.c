/* libpmud in a program that has set a locale. */
#include <locale.h>
#include <pmud.h>
#include <unistd.h>

#include "tests/e2e/library/cases.h"

static void use_locale(const struct e2e_daemon *daemon, const char *name, const char *charset)
{
    struct e2e_process localedef;

    ck_assert_int_eq(chdir(daemon->folder), 0);
    e2e_run(&localedef, E2E_ARGV("localedef", "-i", name, "-f", charset, "./chosen"));
    ck_assert_msg(localedef.status == 0, "%s", localedef.err);
    e2e_process_free(&localedef);
    setenv("LOCPATH", daemon->folder, 1);
    ck_assert_ptr_nonnull(setlocale(LC_ALL, "chosen"));
}

static void read_in_locale(const char *name, const char *charset)
{
    struct e2e_daemon daemon;
    struct pmud_error error;

    e2e_daemon_start(&daemon, "[metric ratio]\nexpr = {context-switches} * 0 + 1.25\n"
                              "[session s]\nevents = context-switches, ratio\n");
    use_locale(&daemon, name, charset);

    struct pmud *pmud = pmud_connect(daemon.socket, E2E_PATIENCE_MS, &error);
    struct pmud_reading *reading = pmud_read(pmud, &(struct pmud_query){.session = "s"}, &error);

    ck_assert_msg(reading, "%s", error.message);
    ck_assert_ptr_nonnull(pmud_reading_find(reading, "CONTEXT-SWITCHES"));

    const struct pmud_series *ratio = pmud_reading_find(reading, "RATIO");

    ck_assert_double_eq(pmud_series_value(ratio, PMUD_TOTAL), 1.25);
    ck_assert_str_eq(pmud_series_text(ratio, PMUD_TOTAL), "1.25");
    ck_assert_ptr_null(pmud_call(pmud, "no.such", "{\"a\":0.5}", &error));
    e2e_assert_holds(error.message, "no.such");
    pmud_reading_free(reading);
    pmud_disconnect(pmud);
    setlocale(LC_ALL, "C");
    e2e_daemon_stop(&daemon);
}

START_TEST(a_dotless_i_and_a_decimal_comma_change_nothing)
{
    read_in_locale("tr_TR", "ISO-8859-9");
}
END_TEST

START_TEST(a_decimal_point_of_two_bytes_changes_nothing)
{
    read_in_locale("ps_AF", "UTF-8");
}
END_TEST

void add_locale_tests(TCase *tests)
{
    const TTest *all[] = {a_dotless_i_and_a_decimal_comma_change_nothing,
                          a_decimal_point_of_two_bytes_changes_nothing};

    for (size_t i = 0; i < ARRAY_LENGTH(all); i++) {
        if (access("/usr/share/i18n/locales/tr_TR", R_OK) == 0)
            e2e_add_counting_test(tests, all[i]);
        else
            skip_test(all[i], "the package locales is not installed");
    }
}
