/* An ordinary user gets one fresh sweep in 10 ms. Only lower bounds on time are asserted. */
#include <sched.h>
#include <stdio.h>

#include "tests/e2e/privilege/parts.h"
#include "tests/e2e/privilege/world.h"

#define SWEEP_MS 10
#define READERS 20

/* One CPU's clock tells when the sweep behind a reading was made. */
static void start_clock(struct world *world)
{
    char config[64];

    snprintf(config, sizeof(config), "[session clock]\nevents = cpu-clock\ncpus = %d\n",
             sched_getcpu());
    world_start(world);
    ck_assert(e2e_daemon_reload(&world->daemon, config));
}

START_TEST(a_users_reads_wait_for_their_sweep_and_are_never_stale)
{
    struct world world;

    start_clock(&world);

    uint64_t began = e2e_now_ms();

    for (int i = 0; i < READERS; i++) {
        json_int_t before = e2e_count(&world.root, "clock", "cpu-clock");

        ck_assert_int_gt(e2e_count(&world.alice, "clock", "cpu-clock"), before);
    }
    ck_assert_uint_ge(e2e_now_ms() - began, (READERS - 1) * SWEEP_MS);
    world_stop(&world);
}
END_TEST

static json_int_t receive_clock(struct e2e_client *client)
{
    json_auto_t *reply = e2e_receive(client);

    return E2E_INTEGER(reply, "result", "counters", "cpu-clock", "value");
}

static size_t count_distinct(const json_int_t *values, size_t count)
{
    size_t distinct = 0;

    for (size_t i = 0; i < count; i++) {
        size_t first = 0;

        while (values[first] != values[i])
            first++;
        distinct += first == i;
    }
    return distinct;
}

START_TEST(more_connections_share_the_sweeps_and_gain_none)
{
    struct e2e_client readers[READERS];
    json_int_t clocks[READERS];
    struct world world;

    start_clock(&world);
    for (size_t i = 0; i < READERS; i++)
        e2e_connect_as(&readers[i], &world.daemon, ALICE);

    json_int_t before = e2e_count(&world.alice, "clock", "cpu-clock");
    uint64_t began = e2e_now_ms();

    for (size_t i = 0; i < READERS; i++)
        e2e_send(&readers[i], "{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"session.read\","
                              "\"params\":{\"session\":\"clock\"}}\n");

    uint64_t sending_ms = e2e_now_ms() - began;

    for (size_t i = 0; i < READERS; i++) {
        clocks[i] = receive_clock(&readers[i]);
        ck_assert_int_gt(clocks[i], before);
        e2e_disconnect(&readers[i]);
    }
    /* Whatever was sent between two sweeps is answered by the second. */
    ck_assert_uint_le(count_distinct(clocks, READERS), sending_ms / SWEEP_MS + 3);
    world_stop(&world);
}
END_TEST

#define SUBSCRIBE_TO "{'session':'%s','interval_ms':3600000}"

START_TEST(every_last_sample_reaches_the_close)
{
    struct world world;
    char config[128];

    snprintf(
        config, sizeof(config),
        "[session a]\nevents = cpu-clock\ncpus = %d\n[session b]\nevents = cpu-clock\ncgroup = /\n",
        sched_getcpu());
    world_start(&world);
    ck_assert(e2e_daemon_reload(&world.daemon, config));
    json_decref(e2e_call(&world.alice, PROTO_SESSION_SUBSCRIBE, SUBSCRIBE_TO, "a"));
    json_decref(e2e_call(&world.alice, PROTO_SESSION_SUBSCRIBE, SUBSCRIBE_TO, "b"));
    ck_assert(e2e_daemon_reload(&world.daemon, ""));
    for (int samples = 0; samples < 2;) {
        json_auto_t *notice = e2e_receive(&world.alice);

        if (strcmp(E2E_TEXT(notice, "method"), PROTO_SESSION_SAMPLE) != 0)
            continue;
        ck_assert_double_gt(json_number_value(E2E_GET(notice, "params", "elapsed_s")), 0);
        samples++;
    }
    world_stop(&world);
}
END_TEST

void add_sweep_tests(TCase *tests)
{
    e2e_add_root_test(tests, a_users_reads_wait_for_their_sweep_and_are_never_stale);
    e2e_add_root_test(tests, more_connections_share_the_sweeps_and_gain_none);
    e2e_add_root_test(tests, every_last_sample_reaches_the_close);
}
