/* A process with more events than there are counters, whose groups carry cycles where they can. */
#include "tests/sim/counting/cases.h"

#define MODEL SIM_NEOVERSE_V2
#define EVENTS 24

static pid_t start_worker(const struct fixture *fixture, struct sim_load load)
{
    load.thread = sim_spawn_process(fixture->sim, (struct sim_process){0});
    sim_set_load(fixture->sim, 0, &load);
    return load.thread;
}

static struct test_session open_on(const struct fixture *fixture, enum sim_model model,
                                   pid_t process)
{
    return fixture_open(fixture, "'events':[%s],'pid':%d", plain_list(model, 0, EVENTS).text,
                        process);
}

static void assert_all_estimated(const struct fixture *fixture, const struct test_session *session,
                                 enum sim_model model, pid_t process)
{
    for (unsigned i = 0; i < EVENTS; i++) {
        struct plain_event event = plain_event(model, i);

        ASSERT_COUNT(
            fixture, session, event.name, "estimated",
            truth_since(fixture, session, event.code, (struct sim_scope){.process = process}),
            0.03);
    }
}

/* Those that have six general counters or more, and no aperf. */
static const enum sim_model spending_models[] = {SIM_NEOVERSE_V2, SIM_CORTEX_A15, SIM_XTENSA};

START_TEST(two_events_share_a_count_of_cycles_and_two_such_groups_run_at_once)
{
    enum sim_model model = spending_models[_i];
    FIXTURE fixture = fixture_new((struct sim_machine){.model = model});
    pid_t process = start_worker(&fixture, *STEADY);
    struct test_session session = open_on(&fixture, model, process);

    ck_assert_uint_eq(hardware_events(&fixture), EVENTS + EVENTS / 2);
    fixture_wait_ms(&fixture, 5000);
    assert_all_estimated(&fixture, &session, model, process);

    json_auto_t *reading = fixture_read(&fixture, &session, "");
    double running_s = 0;

    for (unsigned i = 0; i < EVENTS; i++)
        running_s += series_of(reading, plain_event(model, i).name).running_s;
    ASSERT_NEAR(running_s, 4 * 5, 0.01);
}
END_TEST

START_TEST(no_counter_is_spent_beside_others_that_hold_some)
{
    FIXTURE fixture = fixture_new((struct sim_machine){.model = MODEL});
    pid_t process = start_worker(&fixture, *STEADY);

    fixture_open(&fixture, "'events':[%s],'pinned':%s", plain_list(MODEL, EVENTS, 4).text,
                 _i ? "true" : "false");

    size_t before = hardware_events(&fixture);
    struct test_session session = open_on(&fixture, MODEL, process);

    if (_i)
        ck_assert_uint_eq(hardware_events(&fixture) - before, EVENTS);
    fixture_wait_ms(&fixture, 5000);
    assert_all_estimated(&fixture, &session, MODEL, process);
}
END_TEST

START_TEST(a_later_session_on_the_cpus_leaves_room_for_a_whole_group)
{
    FIXTURE fixture = fixture_new((struct sim_machine){.model = MODEL});
    pid_t process = start_worker(&fixture, *STEADY);
    struct test_session session = open_on(&fixture, MODEL, process);
    struct plain_event event = plain_event(MODEL, EVENTS);

    fixture_wait_ms(&fixture, 1000);

    struct test_session machine =
        fixture_open(&fixture, "'events':[%s]", plain_list(MODEL, EVENTS, 12).text);

    fixture_wait_ms(&fixture, 5000);
    assert_all_estimated(&fixture, &session, MODEL, process);
    ASSERT_COUNT(&fixture, &machine, event.name, "estimated",
                 truth_since(&fixture, &machine, event.code, EVERYWHERE), 0.03);
}
END_TEST

START_TEST(a_later_pin_must_leave_room_for_a_whole_group)
{
    FIXTURE fixture = fixture_new((struct sim_machine){.model = MODEL});
    pid_t process = start_worker(&fixture, *STEADY);
    struct test_session session = open_on(&fixture, MODEL, process);

    assert_refused(&fixture, "busy", "starve", "'events':[%s],'pinned':true",
                   plain_list(MODEL, EVENTS, 4).text);
    fixture_open(&fixture, "'events':[%s],'pinned':true", plain_list(MODEL, EVENTS, 3).text);
    fixture_wait_ms(&fixture, 5000);
    assert_all_estimated(&fixture, &session, MODEL, process);
}
END_TEST

START_TEST(another_programs_pinned_events_leave_every_event_its_turns)
{
    FIXTURE fixture = fixture_new((struct sim_machine){.model = MODEL});
    pid_t process = start_worker(&fixture, *STEADY);

    sim_add_competitor(fixture.sim,
                       (struct sim_competitor){.events = 3 + (unsigned)_i, .pinned = true});

    struct test_session session = open_on(&fixture, MODEL, process);

    fixture_wait_ms(&fixture, 5000);
    assert_all_estimated(&fixture, &session, MODEL, process);
}
END_TEST

START_TEST(the_cycles_count_against_the_limit_on_descriptors)
{
    FIXTURE fixture = fixture_new((struct sim_machine){.model = MODEL, .descriptor_limit = 40});

    assert_refused(&fixture, "limit", "needs 37 more descriptors", "'events':[%s],'pid':%d",
                   plain_list(MODEL, 0, EVENTS).text, start_worker(&fixture, *STEADY));
}
END_TEST

/* The daemon gives these their turns, and they sleep through most of an event's. */
static const struct sim_load sleepers[] = {
    {SIM_PERIODIC, .period_ns = 97 * NS_PER_MS, .duty = 0.15},
    {SIM_PERIODIC, .period_ns = 333 * NS_PER_MS, .duty = 0.05},
    {SIM_PERIODIC, .period_ns = 700 * NS_PER_MS, .duty = 0.15},
};

START_TEST(a_long_wait_for_a_turn_is_not_blamed_on_another_program)
{
    FIXTURE fixture = fixture_new((struct sim_machine){.model = MODEL, .seed = (uint64_t)_i});
    pid_t process = start_worker(&fixture, sleepers[(size_t)_i % ARRAY_LENGTH(sleepers)]);
    struct test_session session = open_on(&fixture, MODEL, process);

    for (unsigned i = 0; i < 100; i++) {
        fixture_wait_ms(&fixture, 300);
        json_decref(fixture_read(&fixture, &session, ""));
    }
    assert_all_estimated(&fixture, &session, MODEL, process);
}
END_TEST

void add_process_group_tests(TCase *tests)
{
    tcase_add_loop_test(tests, two_events_share_a_count_of_cycles_and_two_such_groups_run_at_once,
                        0, ARRAY_LENGTH(spending_models));
    tcase_add_loop_test(tests, no_counter_is_spent_beside_others_that_hold_some, 0, 2);
    tcase_add_test(tests, a_later_session_on_the_cpus_leaves_room_for_a_whole_group);
    tcase_add_test(tests, a_later_pin_must_leave_room_for_a_whole_group);
    tcase_add_loop_test(tests, another_programs_pinned_events_leave_every_event_its_turns, 0, 3);
    tcase_add_test(tests, the_cycles_count_against_the_limit_on_descriptors);
    tcase_add_loop_test(tests, a_long_wait_for_a_turn_is_not_blamed_on_another_program, 0,
                        3 * ARRAY_LENGTH(sleepers));
}
