/* Paths that hold no configuration. */
#include "tests/unit/config/parts.h"
#include "tests/unit/config/sample.h"

#define MISSING "/proc/self/no-such.conf"

START_TEST(a_missing_file_is_empty_unless_required)
{
    struct error error;
    struct config *config = config_load(MISSING, false, &error);

    ck_assert_ptr_nonnull(config);
    ck_assert_str_eq(config->path, MISSING);
    ck_assert_uint_eq(config->session_count, 0);
    config_free(config);
    ck_assert_ptr_null(config_load(MISSING, true, &error));
    ck_assert_ptr_nonnull(strstr(error.message, MISSING ": cannot read it: No such file"));
}
END_TEST

START_TEST(a_folder_is_not_taken_for_an_empty_file)
{
    struct error error;

    ck_assert_ptr_null(config_load("/", false, &error));
    ck_assert_ptr_nonnull(strstr(error.message, "Is a directory"));
}
END_TEST

START_TEST(an_endless_file_is_refused)
{
    struct error error;

    ck_assert_ptr_null(config_load("/dev/zero", false, &error));
    ck_assert_ptr_nonnull(strstr(error.message, "larger than 1048576 bytes"));
}
END_TEST

void add_file_tests(TCase *tests)
{
    tcase_add_test(tests, a_missing_file_is_empty_unless_required);
    tcase_add_test(tests, a_folder_is_not_taken_for_an_empty_file);
    tcase_add_test(tests, an_endless_file_is_refused);
}
