/* The 74K, whose driver hands out its even and odd counters in order and never moves an event. */
#include <stdio.h>

#include "tests/sim/counting/cases.h"

enum target { WHOLE_CPU, PROCESS, CGROUP };

/* r0 and r1 suit any counter, r9x the odd ones, and the others the even ones. */
static const char *const lists[] = {
    "'r0'",
    "'r97'",
    "'r0','r1'",
    "'r6','r97'",
    /* Pinned, the rest could leave another session no counter of a kind. */
    "'r97','r98'",
    "'r4','r6'",
    "'r0','r4','r6'",
    "'r0','r97','r98'",
    "'cache-miss-ratio'",
    "'r0','r1','r4','r6','r97','r98'",
};

#define PINNABLE_LISTS 4

static const struct kind {
    enum target target;
    bool pinned;
} kinds[] = {
    {WHOLE_CPU, false}, {PROCESS, false}, {CGROUP, false}, {WHOLE_CPU, true}, {PROCESS, true}};

static struct fixture busy_fixture(pid_t *process)
{
    struct fixture fixture = fixture_new((struct sim_machine){.model = SIM_MIPS74K, .seed = 11});

    *process = sim_spawn_process(fixture.sim, (struct sim_process){0});
    sim_create_cgroup(fixture.sim, "work", 0);
    sim_set_load(fixture.sim, 0,
                 &(struct sim_load){.shape = SIM_STEADY, .thread = *process, .cgroup = "work"});
    return fixture;
}

static struct test_session open_kind(const struct fixture *fixture, struct kind kind,
                                     const char *list, pid_t process)
{
    char target[32] = "";

    if (kind.target != WHOLE_CPU)
        snprintf(target, sizeof(target), kind.target == PROCESS ? ",'pid':%d" : ",'cgroup':'work'",
                 process);
    return fixture_open(fixture, "'events':[%s],'pinned':%s%s", list,
                        kind.pinned ? "true" : "false", target);
}

static void assert_all_count(const struct fixture *fixture, const struct test_session *session,
                             bool pinned, const char *scene)
{
    json_auto_t *reading = fixture_read(fixture, session, SINCE_LAST);
    const char *name;
    json_t *counter;

    ck_assert_uint_gt(json_object_size(json_object_get(reading, "counters")), 0);
    json_object_foreach (json_object_get(reading, "counters"), name, counter) {
        struct series series = series_of(reading, name);
        bool shared = !pinned && !strcmp(series.status, "estimated") && series.running_s > 0.1;

        ck_assert_msg(shared || !strcmp(series.status, "exact"), "%s: %s is %s after %g s", scene,
                      name, series.status, series.running_s);
    }
}

static void try_pair(struct kind first, const char *first_list, struct kind second,
                     const char *second_list)
{
    pid_t process;
    FIXTURE fixture = busy_fixture(&process);
    struct test_session earlier = open_kind(&fixture, first, first_list, process);
    struct test_session later = open_kind(&fixture, second, second_list, process);
    char scene[128];

    snprintf(scene, sizeof(scene), "%s, then %s", first_list, second_list);
    fixture_wait_ms(&fixture, 500);
    json_decref(fixture_read(&fixture, &earlier, SINCE_LAST));
    json_decref(fixture_read(&fixture, &later, SINCE_LAST));
    fixture_wait_ms(&fixture, 3000);
    assert_all_count(&fixture, &earlier, first.pinned, scene);
    assert_all_count(&fixture, &later, second.pinned, scene);
}

static size_t lists_for(struct kind kind)
{
    return kind.pinned ? PINNABLE_LISTS : ARRAY_LENGTH(lists);
}

START_TEST(no_session_takes_the_counter_that_another_needs)
{
    struct kind first = kinds[(size_t)_i / ARRAY_LENGTH(kinds)];
    struct kind second = kinds[(size_t)_i % ARRAY_LENGTH(kinds)];

    for (size_t i = 0; i < lists_for(first); i++)
        for (size_t j = 0; j < lists_for(second); j++)
            try_pair(first, lists[i], second, lists[j]);
}
END_TEST

START_TEST(members_move_aside_and_a_closed_leader_stays)
{
    pid_t process;
    FIXTURE fixture = busy_fixture(&process);
    struct test_session leader = fixture_open(&fixture, "'events':['ICACHE_MISSES']");
    struct test_session session = fixture_open(&fixture, "'events':['cycles']");

    fixture_wait_ms(&fixture, 300);

    struct test_session more = fixture_open(&fixture, "'events':['LOAD_INSNS','NOP_INSNS']");

    fixture_wait_ms(&fixture, 300);
    fixture_close(&fixture, &leader);
    fixture_wait_ms(&fixture, 300);
    ASSERT_COUNT(&fixture, &session, "cycles", "exact",
                 truth_since(&fixture, &session, CYCLES, EVERYWHERE), EXACTLY);
    fixture_close(&fixture, &more);
    fixture_wait_ms(&fixture, 300);
    fixture_open(&fixture, "'events':['r4']");
    fixture_wait_ms(&fixture, 300);
    ASSERT_COUNT(&fixture, &session, "cycles", "exact",
                 truth_since(&fixture, &session, CYCLES, EVERYWHERE), EXACTLY);
}
END_TEST

START_TEST(an_event_whose_pinned_twin_has_no_counter_takes_no_other_events_count)
{
    pid_t process;
    FIXTURE fixture = busy_fixture(&process);

    fixture_open(&fixture, "'events':['r97','r98'],'pinned':true");

    struct test_session crowd = fixture_open(&fixture, "'events':['r97','r98','r4','r6','rd']");

    json_decref(harness_call(fixture.client, "pmu.reserve", NULL));
    sim_add_competitor(
        fixture.sim,
        (struct sim_competitor){
            .events = 1, .code = &(struct event_code){.type = PERF_TYPE_HARDWARE}, .pinned = true});
    json_decref(harness_call(fixture.client, "pmu.release", NULL));
    fixture_wait_ms(&fixture, 3000);
    json_decref(fixture_read(&fixture, &crowd, SINCE_LAST));
    fixture_wait_ms(&fixture, 1000);

    json_auto_t *reading = fixture_read(&fixture, &crowd, SINCE_LAST);

    ck_assert_double_gt(series_of(reading, "r97").running_s, 0.9);
    ck_assert_double_eq(series_of(reading, "r98").running_s, 0);
}
END_TEST

void add_mips_tests(TCase *tests)
{
    tcase_add_loop_test(tests, no_session_takes_the_counter_that_another_needs, 0,
                        ARRAY_LENGTH(kinds) * ARRAY_LENGTH(kinds));
    tcase_add_test(tests, members_move_aside_and_a_closed_leader_stays);
    tcase_add_test(tests, an_event_whose_pinned_twin_has_no_counter_takes_no_other_events_count);
}
