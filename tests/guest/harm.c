/* Other programs keep their pinned events, and findings about them are up to date. */
#include "tests/guest/guest.h"

#include <sys/syscall.h>
#include <unistd.h>

static int pin_on_cpu(void)
{
    return e2e_event_open(
        (struct perf_event_attr){.config = PERF_COUNT_HW_CPU_CYCLES, .pinned = true}, 0);
}

/* What `perf stat -e r08:uD` opens. */
static int pin_on_this_thread(void)
{
    struct perf_event_attr attr = {
        .size = sizeof(attr),
        .type = PERF_TYPE_RAW,
        .config = 0x08,
        .exclude_kernel = true,
        .pinned = true,
        .read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
    };
    int event = (int)syscall(SYS_perf_event_open, &attr, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);

    ck_assert_int_ge(event, 0);
    return event;
}

static bool has_finding(struct guest *guest, const char *id)
{
    json_auto_t *diagnosis = e2e_call(&guest->client, "daemon.diagnose", "{}");
    size_t index;
    json_t *finding;

    json_array_foreach (E2E_GET(diagnosis, "findings"), index, finding)
        if (strcmp(E2E_TEXT(finding, "id"), id) == 0)
            return true;
    return false;
}

/* A holder makes the daemon look for free counters again and again, while this thread runs. */
START_TEST(looking_for_free_counters_spares_a_pinned_thread)
{
    CLEANUP(guest_stop) struct guest guest;

    guest_start(&guest);

    int holder = pin_on_cpu();

    guest_open_fillers(&guest, 2);

    int event = pin_on_this_thread();
    uint64_t truth = spin(WORK);

    assert_near("pinned thread", (json_int_t)e2e_event_close(event), truth, 0.001);
    e2e_event_close(holder);
}
END_TEST

START_TEST(a_cgroup_that_fills_the_counters_spares_a_pinned_thread)
{
    CLEANUP(guest_stop) struct guest guest;

    guest_start(&guest);
    guest_open_instructions(&guest, guest.counters, ",'cgroup':'/'");

    int event = pin_on_this_thread();
    uint64_t truth = spin(SECOND_OF_WORK);

    assert_near("pinned thread", (json_int_t)e2e_event_close(event), truth, 0.001);
}
END_TEST

/* These kernels have no watchdog that uses a counter, whatever their setting says. */
START_TEST(a_holder_that_has_left_is_no_longer_a_finding)
{
    CLEANUP(guest_stop) struct guest guest;

    guest_start(&guest);

    int holder = pin_on_cpu();
    struct e2e_session session = guest_open_instructions(&guest, 2, "");

    ck_assert(!has_finding(&guest, "counters_free"));
    e2e_event_close(holder);
    ck_assert(has_finding(&guest, "counters_free"));
    ck_assert(!has_finding(&guest, "nmi_watchdog"));
    guest_assert_window(&guest, &session, "exact", 0.01);
}
END_TEST

static void set_tick_ms(const char *milliseconds)
{
    const char *script = "for pmu in /sys/bus/event_source/devices/armv*; do echo $0 "
                         ">$pmu/perf_event_mux_interval_ms; done";

    free(output_of(E2E_ARGV("sh", "-c", script, milliseconds)));
}

START_TEST(a_longer_tick_is_not_taken_for_another_program)
{
    CLEANUP(guest_stop) struct guest guest;

    guest_start(&guest);
    set_tick_ms("125");

    struct e2e_session session = guest_open_instructions(&guest, 3 * guest.counters, "");
    uint64_t truth = spin(WORK);
    json_auto_t *reading = guest_read(&guest, &session);

    set_tick_ms("4");
    assert_instructions(reading, truth, "estimated", 0.03);
}
END_TEST

void add_harm_cases(Suite *suite)
{
    TCase *tests = add_tagged_case(suite, "harm", "sharing");

    tcase_add_test(tests, looking_for_free_counters_spares_a_pinned_thread);
    tcase_add_test(tests, a_cgroup_that_fills_the_counters_spares_a_pinned_thread);
    tcase_add_test(tests, a_holder_that_has_left_is_no_longer_a_finding);
    tcase_add_test(tests, a_longer_tick_is_not_taken_for_another_program);
}
