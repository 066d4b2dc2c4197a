/* What depends on exact times, on the simulator's clock. */
#include "tests/sim/harness/harness.h"
#include "tests/unit/rpc/parts.h"

#define CLOCK_SESSION "[session s]\nevents = cpu-clock"

struct world {
    struct harness *harness;
    struct harness_client *client;
};

static void world_free(struct world *world)
{
    harness_free(world->harness);
}

static struct world world_subscribed(const char *config, const char *params)
{
    struct world world = {.harness = harness_new(&(struct sim_machine){.cpus = "0-3"}, config)};

    world.client = harness_connect(world.harness);
    json_decref(harness_call(world.client, "session.subscribe", "{'session':'s',%s}", params));
    return world;
}

static void reload(const struct world *world, const char *config)
{
    struct error error;

    ck_assert_msg(harness_reload(world->harness, config, &error), "%s", error.message);
}

/* Takes the waiting samples, and returns how many there were. */
static size_t add_elapsed(const struct world *world, double *elapsed_s)
{
    size_t count = 0;

    for (json_t *sample; (sample = harness_take_notification(world->client)); count++) {
        ck_assert_ptr_nonnull(json_object_get(sample, "counters"));
        *elapsed_s += json_number_value(json_object_get(sample, "elapsed_s"));
        json_decref(sample);
    }
    return count;
}

START_TEST(samples_do_not_drift_by_the_time_that_sweeps_take)
{
    CLEANUP(world_free) struct world world = world_subscribed(CLOCK_SESSION, "'interval_ms':10");
    double elapsed_s = 0;

    sim_set_call_cost(harness_sim(world.harness), 500 * NS_PER_US);
    harness_advance(world.harness, 1005 * NS_PER_MS);
    ck_assert_uint_eq(add_elapsed(&world, &elapsed_s), 100);
    ck_assert_double_eq_tol(elapsed_s, 1, 0.003);
}
END_TEST

START_TEST(missed_ticks_become_one_sample_and_the_next_is_on_time)
{
    CLEANUP(world_free) struct world world = world_subscribed(CLOCK_SESSION, "'interval_ms':10");
    struct kernel *sim = harness_sim(world.harness);
    uint64_t first_tick = sim_alarm(sim);
    double elapsed_s = 0;

    sim_advance(sim, 57 * NS_PER_MS);
    harness_settle(world.harness);
    ck_assert_uint_eq(add_elapsed(&world, &elapsed_s), 1);
    ck_assert_double_eq_tol(elapsed_s, 0.057, 0.001);
    ck_assert_uint_eq(sim_alarm(sim), first_tick + 50 * NS_PER_MS);
}
END_TEST

START_TEST(no_alarm_outlasts_a_subscription)
{
    CLEANUP(world_free) struct world world = world_subscribed(CLOCK_SESSION, "'interval_ms':10");

    ck_assert_uint_ne(sim_alarm(harness_sim(world.harness)), KERNEL_NEVER);
    if (_i == 0)
        json_decref(harness_call(world.client, "session.unsubscribe", "{'session':'s'}"));
    else if (_i == 1)
        harness_disconnect(world.client);
    else
        reload(&world, "");
    ck_assert_uint_eq(sim_alarm(harness_sim(world.harness)), KERNEL_NEVER);
}
END_TEST

START_TEST(a_subscription_carries_on_across_an_edit_of_its_session)
{
    CLEANUP(world_free) struct world world = world_subscribed(CLOCK_SESSION, "'interval_ms':10");

    harness_advance(world.harness, 4 * NS_PER_MS);
    reload(&world, CLOCK_SESSION ", page-faults");
    harness_advance(world.harness, 7 * NS_PER_MS);

    json_auto_t *sample = harness_take_notification(world.client);
    json_int_t clock;

    ck_assert_int_eq(json_unpack(sample, "{s{s{sI} s{}}}", "counters", "cpu-clock", "value", &clock,
                                 "page-faults"),
                     0);
    ck_assert_double_eq_tol((double)clock, 4 * 10e6, 1e5);
}
END_TEST

START_TEST(a_subscription_ends_with_a_reason_when_an_edit_takes_its_keys_away)
{
    CLEANUP(world_free)
    struct world world =
        world_subscribed(CLOCK_SESSION "\ncgroup = *", "'interval_ms':10,'by':'cgroup'");

    reload(&world, CLOCK_SESSION);
    harness_advance(world.harness, 50 * NS_PER_MS);

    json_auto_t *closed = harness_take_notification(world.client);

    ck_assert_ptr_nonnull(json_object_get(closed, "message"));
    ck_assert_ptr_null(harness_take_notification(world.client));
}
END_TEST

START_TEST(a_read_under_way_fails_cleanly_when_its_session_is_closed)
{
    CLEANUP(world_free)
    struct world world = {.harness = harness_new(&(struct sim_machine){.cpus = "0-255"}, NULL)};
    struct harness_client *owner = harness_connect(world.harness);
    struct harness_client *reader = harness_connect(world.harness);
    json_auto_t *opened = harness_call(owner, "session.open", "{'events':['os']}");
    const char *id = json_string_value(json_object_get(opened, "session"));
    const char *message = "";

    harness_advance(world.harness, NS_PER_MS);
    sim_set_call_cost(harness_sim(world.harness), 20 * NS_PER_US);
    harness_send(reader, "session.read", "{'session':'%s'}", id);
    harness_send(owner, "daemon.info", NULL);
    harness_send(owner, "session.close", "{'session':'%s'}", id);

    json_auto_t *reply = harness_receive(reader);

    json_unpack(reply, "{s{ss}}", "error", "message", &message);
    ck_assert_msg(strstr(message, "has just been closed"), "got \"%s\"", message);
}
END_TEST

void add_clock_tests(TCase *tests)
{
    tcase_add_test(tests, samples_do_not_drift_by_the_time_that_sweeps_take);
    tcase_add_test(tests, missed_ticks_become_one_sample_and_the_next_is_on_time);
    tcase_add_loop_test(tests, no_alarm_outlasts_a_subscription, 0, 3);
    tcase_add_test(tests, a_subscription_carries_on_across_an_edit_of_its_session);
    tcase_add_test(tests, a_subscription_ends_with_a_reason_when_an_edit_takes_its_keys_away);
    tcase_add_test(tests, a_read_under_way_fails_cleanly_when_its_session_is_closed);
}
