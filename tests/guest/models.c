/* The models' own events and counters, under their real drivers. */
#include "tests/guest/guest.h"

#include <math.h>
#include <stdio.h>

#define ARMV7_EVENT_COUNT 30
#define ARMV7_EVENTS                                                                               \
    "'SOFTWARE_INCREMENT','CACHE_L1I_MISS','TLB_L1I_MISS','CACHE_L1D_MISS','CACHE_L1D_HIT',"       \
    "'TLB_L1D_MISS','MEMORY_READ','MEMORY_WRITE','EXECUTE_INSTRUCTION','EXCEPTION',"               \
    "'EXCEPTION_RETURN','CONTEXTIDR_WRITE','SOFTWARE_PC_CHANGE','EXECUTE_BRANCH_IMM',"             \
    "'FUNCTION_RETURN','MEMORY_ACCESS_UNALIGNED','BRANCH_MISPREDICT','CCNT',"                      \
    "'EXECUTE_BRANCH_PREDICTABLE','MEM_ACCESS','L1I_CACHE','L1D_CACHE_WB','L2D_CACHE',"            \
    "'L2D_CACHE_REFILL','L2D_CACHE_WB','BUS_ACCESS','MEMORY_ERROR','INST_SPEC',"                   \
    "'TTBR_WRITE_RETIRED','BUS_CYCLES'"

static json_t *read_over_work(struct guest *guest, const char *events, unsigned seconds)
{
    struct e2e_session session = e2e_open(&guest->client, "{'events':[%s]}", events);

    spin((uint64_t)seconds * SECOND_OF_WORK);
    return guest_read(guest, &session);
}

START_TEST(events_that_the_a53_lacks_are_unsupported_and_not_zero)
{
    CLEANUP(guest_stop) struct guest guest;

    guest_start(&guest);
    ck_assert_uint_eq(guest.counters, 6);

    json_auto_t *reading = read_over_work(&guest, "'arch:instructions','r23','r4005'", 1);

    assert_status(reading, "arch:inst_retired", "exact");
    ck_assert_int_ge(E2E_INTEGER(reading, "counters", "arch:inst_retired", "value"),
                     SECOND_OF_WORK);
    assert_unsupported(reading, "arch:ld_retired");
    assert_unsupported(reading, "arch:st_retired");
    assert_unsupported(reading, "arch:inst_spec");
    assert_unsupported(reading, "r23");
    assert_unsupported(reading, "r4005");
}
END_TEST

START_TEST(ccnt_and_four_other_events_are_exact_at_once)
{
    CLEANUP(guest_stop) struct guest guest;

    guest_start(&guest);
    ck_assert_uint_eq(guest.counters, 4);

    json_auto_t *reading = read_over_work(
        &guest, "'CCNT','EXECUTE_INSTRUCTION','CACHE_L1D_MISS','MEMORY_READ','EXCEPTION'", 1);
    json_t *counters = E2E_GET(reading, "counters");
    const char *name;
    json_t *counter;

    ck_assert_uint_eq(json_object_size(counters), 5);
    json_object_foreach (counters, name, counter)
        assert_status(reading, name, "exact");
    ck_assert_int_ge(E2E_INTEGER(counters, "CCNT", "value"), SECOND_OF_WORK);
    ck_assert_int_ge(E2E_INTEGER(counters, "EXECUTE_INSTRUCTION", "value"), SECOND_OF_WORK);
}
END_TEST

static void assert_equal_time(json_t *reading)
{
    double least = INFINITY;
    double most = 0;
    const char *name;
    json_t *counter;

    json_object_foreach (E2E_GET(reading, "counters"), name, counter) {
        double running = json_number_value(E2E_GET(counter, "running_s"));

        assert_status(reading, name, "estimated");
        least = fmin(least, running);
        most = fmax(most, running);
    }
    printf("%s: groups ran for %.3f to %.3f s\n", tcase_name(), least, most);
    ck_assert_double_gt(least, 0);
    ck_assert_double_le(most, least * 1.2);
}

START_TEST(all_events_that_the_a7_has_run_for_equal_times)
{
    CLEANUP(guest_stop) struct guest guest;

    guest_start(&guest);

    json_auto_t *reading = read_over_work(&guest, ARMV7_EVENTS, 15);
    json_t *counters = E2E_GET(reading, "counters");

    ck_assert_uint_eq(json_object_size(counters), ARMV7_EVENT_COUNT);
    for (const char *const *name = E2E_ARGV("MEMORY_ERROR", "INST_SPEC", "TTBR_WRITE_RETIRED");
         *name; name++) {
        assert_unsupported(reading, *name);
        json_object_del(counters, *name);
    }
    /* CCNT has a counter to itself, so it is no equal of the others. */
    ck_assert_int_ge(E2E_INTEGER(counters, "CCNT", "value"), 15 * SECOND_OF_WORK);
    json_object_del(counters, "CCNT");
    assert_equal_time(reading);
}
END_TEST

/* Each needs one counter in particular, and no two the same. */
START_TEST(power9_has_four_counters_and_fills_them_with_constrained_events)
{
    CLEANUP(guest_stop) struct guest guest;
    const char *name;
    json_t *counter;

    guest_start(&guest);
    ck_assert_uint_eq(guest.counters, 4);

    json_auto_t *reading = read_over_work(
        &guest, "'cache-references','cache-misses','dTLB-load-misses','branch-misses'", 1);

    json_object_foreach (E2E_GET(reading, "counters"), name, counter)
        assert_status(reading, name, "exact");
}
END_TEST

START_TEST(power9_multiplexes_events_that_need_the_same_counter)
{
    CLEANUP(guest_stop) struct guest guest;

    guest_start(&guest);

    struct e2e_session session =
        e2e_open(&guest.client, "{'events':['" INSTRUCTIONS "','cache','branch','tlb']}");
    uint64_t truth = spin_periodically(12 * NS_PER_MS, 0.5, 5 * NS_PER_S);
    json_auto_t *reading = guest_read(&guest, &session);

    assert_instructions(reading, truth, "estimated", 0.05);
    assert_status(reading, "branches", "estimated");
    assert_status(reading, "branch-misses", "estimated");
}
END_TEST

void add_model_cases(Suite *suite)
{
    TCase *tests = add_tagged_case(suite, "Cortex-A53", "cortex-a53");

    tcase_add_test(tests, events_that_the_a53_lacks_are_unsupported_and_not_zero);

    tests = add_tagged_case(suite, "Cortex-A7", "cortex-a7");
    tcase_add_test(tests, ccnt_and_four_other_events_are_exact_at_once);
    tcase_add_test(tests, all_events_that_the_a7_has_run_for_equal_times);

    tests = add_tagged_case(suite, "POWER9", "power9");
    tcase_add_test(tests, power9_has_four_counters_and_fills_them_with_constrained_events);
    tcase_add_test(tests, power9_multiplexes_events_that_need_the_same_counter);
}
