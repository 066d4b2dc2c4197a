/*
 * A program that was built for libpmud 0.1.0, with today's library. released/pmud.h is that
 * release's header and never changes, so this file sees its structs, constants and prototypes.
 */
#include "tests/e2e/library/released/pmud.h"

#include <ctype.h>
#include <dlfcn.h>
#include <math.h>
#include <poll.h>
#include <unistd.h>

#include "tests/e2e/library/cases.h"

#define CONFIG                                                                                     \
    "[metric twice]\nexpr = {page-faults} * 2\n[session s]\nevents = page-faults, cpu-clock, "     \
    "twice\n"

START_TEST(every_released_function_has_its_soname_and_version)
{
    CLEANUP(free_pointer) char *header = e2e_read_file(RELEASED_HEADER);
    void *library = dlopen("libpmud.so.0", RTLD_NOW | RTLD_NOLOAD);
    size_t found = 0;

    ck_assert_ptr_nonnull(library);
    for (char *name = header; (name = strstr(name, "pmud_"));) {
        char *end = name;

        while (isalnum((unsigned char)*end) || *end == '_')
            end++;
        /* Empty brackets follow the names in comments. */
        if (end[0] == '(' && end[1] != ')') {
            *end = '\0';
            ck_assert_msg(dlvsym(library, name, "PMUD_0.1"), "%s is gone", name);
            found++;
        }
        name = end + 1;
    }
    ck_assert_uint_ge(found, 59);
    dlclose(library);
}
END_TEST

static void check_reading_by_cpu(const struct pmud_reading *reading)
{
    const struct pmud_series *faults = pmud_reading_counter(reading, 0);
    uint64_t total = 0;
    uint64_t sum = 0;

    ck_assert_int_eq(pmud_reading_by(reading), PMUD_BY_CPU);
    ck_assert_str_eq(pmud_reading_key(reading, 0), "0");
    ck_assert(pmud_reading_time(reading) > pmud_reading_started(reading));
    ck_assert_int_eq(pmud_series_status(faults, PMUD_TOTAL), PMUD_STATUS_EXACT);
    for (size_t key = 0; key < pmud_reading_key_count(reading); key++)
        sum += strtoull(pmud_series_text(faults, key), NULL, 10);
    ck_assert(pmud_series_count(faults, PMUD_TOTAL, &total));
    ck_assert_uint_eq(sum, total);
    ck_assert_uint_ge(total, 1000);
    ck_assert(isnan(pmud_series_error(faults)));
    ck_assert_str_eq(pmud_series_unit(pmud_reading_find(reading, "CPU-clock")), "ns");
    ck_assert_double_eq(pmud_series_value(pmud_reading_metric(reading, 0), PMUD_TOTAL),
                        2 * (double)total);
}

START_TEST(a_released_program_reads_and_lists)
{
    /* Arrays show the sizes of the structs too. */
    const struct pmud_query queries[] = {{.session = "x"},
                                         {.session = "s", .by = PMUD_BY_CPU, .since_last = true},
                                         {.session = "y"}};
    struct pmud_reading *readings[3];
    struct pmud_error errors[3];
    struct pmud_listing *listing;
    struct e2e_daemon daemon;

    e2e_daemon_start(&daemon, CONFIG);

    struct pmud *pmud = pmud_connect(daemon.socket, PMUD_FOREVER, NULL);

    e2e_fault_pages(1000);
    ck_assert(pmud_read_many(pmud, queries, 3, readings, errors, &listing, NULL));
    pmud_disconnect(pmud);
    e2e_daemon_stop(&daemon);
    ck_assert_int_eq(errors[2].code, PMUD_ERROR_UNKNOWN_SESSION);
    e2e_assert_holds(errors[2].message, "\"y\"");
    check_reading_by_cpu(readings[1]);
    ck_assert_str_eq(pmud_listing_session(listing, 0), "s");
    ck_assert(pmud_listing_standing(listing, 0));
    ck_assert_int_eq(pmud_listing_target(listing, 0), PMUD_TARGET_CPUS);
    pmud_reading_free(readings[1]);
    pmud_listing_free(listing);
}
END_TEST

START_TEST(a_released_program_opens_and_subscribes)
{
    struct pmud_spec *spec = pmud_spec_new();
    struct e2e_daemon daemon;
    struct pmud_error error;

    e2e_daemon_start(&daemon, NULL);

    struct pmud *pmud = pmud_connect(daemon.socket, PMUD_FOREVER, NULL);

    pmud_spec_add_events(spec, "page-faults");
    pmud_spec_set_pid(spec, getpid(), false);

    CLEANUP(free_pointer) char *session = pmud_open(pmud, spec, &error);

    ck_assert_msg(session, "%s", error.message);
    ck_assert(pmud_subscribe(pmud, session, 10, PMUD_BY_TOTAL, NULL));
    ck_assert_int_eq(poll(&(struct pollfd){pmud_fd(pmud, NULL), POLLIN, 0}, 1, E2E_PATIENCE_MS), 1);

    struct pmud_reading *sample = pmud_next_sample(pmud, PMUD_FOREVER, NULL);

    ck_assert_str_eq(pmud_reading_session(sample), session);
    ck_assert(pmud_close(pmud, session, NULL));
    pmud_spec_add_events(spec, "page-fualts");
    ck_assert_ptr_null(pmud_open(pmud, spec, &error));
    ck_assert_int_eq(error.code, PMUD_ERROR_UNKNOWN_EVENT);
    e2e_daemon_stop(&daemon);
    ck_assert(!pmud_reconnect(pmud, &error));
    ck_assert_int_eq(error.code, PMUD_ERROR_CONNECT);
    pmud_reading_free(sample);
    pmud_spec_free(spec);
    pmud_disconnect(pmud);
}
END_TEST

START_TEST(released_constants_keep_their_meaning)
{
    ck_assert_str_eq(pmud_by_name(PMUD_BY_TOTAL), "total");
    ck_assert_str_eq(pmud_by_name(PMUD_BY_CORE), "core");
    ck_assert_str_eq(pmud_by_name(PMUD_BY_PACKAGE), "package");
    ck_assert_str_eq(pmud_by_name(PMUD_BY_NODE), "node");
    ck_assert_str_eq(pmud_by_name(PMUD_BY_CGROUP), "cgroup");
    ck_assert_str_eq(pmud_status_name(PMUD_STATUS_ESTIMATED), "estimated");
    ck_assert_str_eq(pmud_status_name(PMUD_STATUS_PARTIAL), "partial");
    ck_assert_str_eq(pmud_status_name(PMUD_STATUS_NOT_COUNTED), "not_counted");
    ck_assert_str_eq(pmud_status_name(PMUD_STATUS_UNSUPPORTED), "unsupported");
}
END_TEST

void add_released_tests(TCase *tests)
{
    if (SHARED_LIBRARY)
        tcase_add_test(tests, every_released_function_has_its_soname_and_version);
    else
        skip_test(every_released_function_has_its_soname_and_version, "libpmud is static");
    e2e_add_counting_test(tests, a_released_program_reads_and_lists);
    e2e_add_counting_test(tests, a_released_program_opens_and_subscribes);
    tcase_add_test(tests, released_constants_keep_their_meaning);
}
