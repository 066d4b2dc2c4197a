/* Real counts of the host's kernel, held to known loads and to independent counters. */
#include "tests/e2e/counting/parts.h"

/* A leak of 64 bytes for each of 1,000 targets would pass this. */
#define SLACK_KB 60

void assert_within_a_percent(json_int_t value, json_int_t truth)
{
    ck_assert_double_eq_tol((double)value, (double)truth, (double)truth / 100);
}

/* ASan's allocator holds freed memory back. Its own leak check at the daemon's exit serves there.
 */
void assert_no_growth(const struct e2e_daemon *daemon, uint64_t earlier_kb)
{
#ifdef __SANITIZE_ADDRESS__
    (void)daemon, (void)earlier_kb;
#else
    ck_assert_uint_le(e2e_daemon_status(daemon, "RssAnon"), earlier_kb + SLACK_KB);
#endif
}

Suite *test_suite(void)
{
    TCase *tests;
    Suite *suite = suite_with_case("counting", &tests);

    add_cpu_tests(tests);
    add_process_tests(tests);
    add_cgroup_tests(tests);
    return suite;
}
