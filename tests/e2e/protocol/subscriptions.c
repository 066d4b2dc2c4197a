#include <sys/ioctl.h>
#include <sys/socket.h>

#include "tests/e2e/protocol/parts.h"

#define SUBSCRIBE(interval)                                                                        \
    REQUEST("2", "session.subscribe", "{'session':'clock','by':'cpu','interval_ms':" interval "}")
#define UNSUBSCRIBE REQUEST("3", "session.unsubscribe", "{'session':'clock'}")
#define REREAD REQUEST("4", "session.read", "{'session':'clock','max_age_ms':3600000}")

struct sample_sums {
    json_int_t clock;
    size_t samples;
    double longest_s;
};

/* The read shares the sweep that the first sample starts from. */
static struct sample_sums subscribe(struct e2e_client *client)
{
    send_quoted(client, READ_CLOCK "\n" SUBSCRIBE("1") "\n");

    struct sample_sums sample_sums = {.clock = receive_clock(client)};

    expect_line(client, "{'jsonrpc':'2.0','id':2,'result':{}}");
    return sample_sums;
}

/* Returns whether the next message was a sample. */
static bool take_sample(struct e2e_client *client, struct sample_sums *sample_sums)
{
    json_auto_t *message = e2e_receive(client);

    if (json_object_get(message, "id"))
        return false;
    ck_assert_str_eq(E2E_TEXT(message, "method"), "session.sample");
    ck_assert_str_eq(E2E_TEXT(message, "params", "by"), "cpu");

    double elapsed_s = json_number_value(E2E_GET(message, "params", "elapsed_s"));

    sample_sums->clock += E2E_INTEGER(message, "params", "counters", "cpu-clock", "value");
    sample_sums->longest_s =
        elapsed_s > sample_sums->longest_s ? elapsed_s : sample_sums->longest_s;
    sample_sums->samples++;
    return true;
}

static void take_samples(struct e2e_client *client, struct sample_sums *sample_sums, size_t count)
{
    while (count--)
        ck_assert(take_sample(client, sample_sums));
}

static void take_samples_until_reply(struct e2e_client *client, struct sample_sums *sample_sums)
{
    while (take_sample(client, sample_sums))
        continue;
}

static void unsubscribe_and_check_sum(struct e2e_client *client, struct sample_sums *sample_sums)
{
    send_quoted(client, UNSUBSCRIBE "\n");
    take_samples_until_reply(client, sample_sums);
    e2e_sleep_ms(10);
    send_quoted(client, REREAD "\n");
    ck_assert_int_eq(receive_clock(client), sample_sums->clock);
}

START_TEST(samples_add_up_to_the_total_across_a_new_interval_and_stop_when_asked)
{
    CLEANUP(fixture_stop) struct fixture fixture;

    fixture_start(&fixture, CLOCK_CONFIG);

    struct sample_sums sample_sums = subscribe(&fixture.client);

    take_samples(&fixture.client, &sample_sums, 10);
    send_quoted(&fixture.client, SUBSCRIBE("3") "\n");
    take_samples_until_reply(&fixture.client, &sample_sums);
    take_samples(&fixture.client, &sample_sums, 5);
    unsubscribe_and_check_sum(&fixture.client, &sample_sums);
}
END_TEST

static bool is_stalled(const struct e2e_client *client)
{
    int before = 0;
    int after = 0;

    ioctl(client->socket, FIONREAD, &before);
    e2e_sleep_ms(300);
    ioctl(client->socket, FIONREAD, &after);
    return before == after;
}

START_TEST(a_subscriber_that_falls_behind_gets_merged_intervals_and_loses_nothing)
{
    CLEANUP(fixture_stop) struct fixture fixture;

    fixture_start(&fixture, CLOCK_CONFIG);

    struct sample_sums sample_sums = subscribe(&fixture.client);

    E2E_AWAIT(is_stalled(&fixture.client));
    while (sample_sums.longest_s < 0.25 && sample_sums.samples < 2000)
        take_samples(&fixture.client, &sample_sums, 1);
    ck_assert_double_ge(sample_sums.longest_s, 0.25);
    unsubscribe_and_check_sum(&fixture.client, &sample_sums);
}
END_TEST

START_TEST(no_sample_falls_inside_a_batchs_reply)
{
    CLEANUP(fixture_stop) struct fixture fixture;
    CLEANUP(buffer_free) struct buffer batch = {0};
    json_auto_t *message = NULL;

    fixture_start(&fixture, CLOCK_CONFIG);
    subscribe(&fixture.client);
    append_quoted(&batch, READ_CLOCK ",", PROTO_BATCH_MAX - 1);
    send_quoted(&fixture.client, "[%s" READ_CLOCK "]\n", batch.data);
    while (!json_is_array(message)) {
        json_decref(message);
        message = e2e_receive(&fixture.client);
    }
    ck_assert_uint_eq(json_array_size(message), PROTO_BATCH_MAX);
}
END_TEST

START_TEST(a_half_closed_subscriber_is_served_until_it_hangs_up)
{
    CLEANUP(fixture_stop) struct fixture fixture;
    struct e2e_client client;

    fixture_start(&fixture, CLOCK_CONFIG);
    e2e_connect(&client, &fixture.daemon);

    struct sample_sums sample_sums = subscribe(&client);

    send_quoted(&client, SUBSCRIBE("2") "\n");
    shutdown(client.socket, SHUT_WR);
    take_samples_until_reply(&client, &sample_sums);
    take_samples(&client, &sample_sums, 10);
    e2e_disconnect(&client);

    /* No sample comes here whose failure would show that the client has gone. */
    e2e_connect(&client, &fixture.daemon);
    send_quoted(&client, SUBSCRIBE("86400000"));
    shutdown(client.socket, SHUT_WR);
    ck_assert(!take_sample(&client, &sample_sums));
    E2E_AWAIT(fixture_info(&fixture, "connections") == 2);
    e2e_disconnect(&client);
    E2E_AWAIT(fixture_info(&fixture, "connections") == 1);
}
END_TEST

START_TEST(a_subscriber_gets_a_last_sample_and_is_told_when_the_sessions_owner_leaves)
{
    CLEANUP(fixture_stop) struct fixture fixture;
    struct e2e_client owner;

    fixture_start(&fixture, NULL);
    e2e_connect(&owner, &fixture.daemon);

    struct e2e_session session = e2e_open(&owner, "{'events':['os']}");

    json_decref(e2e_call(&fixture.client, "session.subscribe",
                         "{'session':'%s','interval_ms':3600000}", session.id));
    e2e_fault_pages(1000);
    e2e_disconnect(&owner);

    json_auto_t *sample = e2e_receive(&fixture.client);
    json_auto_t *message = e2e_receive(&fixture.client);

    ck_assert_str_eq(E2E_TEXT(sample, "method"), "session.sample");
    ck_assert_int_ge(E2E_INTEGER(sample, "params", "counters", "page-faults", "value"), 1000);
    ck_assert_str_eq(E2E_TEXT(message, "method"), "session.closed");
    ck_assert_str_eq(E2E_TEXT(message, "params", "session"), session.id);
}
END_TEST

void add_subscription_tests(TCase *tests)
{
    e2e_add_counting_test(tests,
                          samples_add_up_to_the_total_across_a_new_interval_and_stop_when_asked);
    e2e_add_counting_test(tests,
                          a_subscriber_that_falls_behind_gets_merged_intervals_and_loses_nothing);
    e2e_add_counting_test(tests, no_sample_falls_inside_a_batchs_reply);
    e2e_add_counting_test(tests, a_half_closed_subscriber_is_served_until_it_hangs_up);
    e2e_add_counting_test(
        tests, a_subscriber_gets_a_last_sample_and_is_told_when_the_sessions_owner_leaves);
}
