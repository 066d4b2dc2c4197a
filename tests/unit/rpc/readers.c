/* What readers and subscribers cost, and what they never lose. */
#include <uv.h>

#include "daemon/session/session.h"
#include "proto/protocol.h"
#include "tests/sim/harness/harness.h"
#include "tests/unit/rpc/parts.h"

#define MIB ((size_t)1 << 20)

/* Stands in for a session with millions of counts. */
static size_t extra_cursor_bytes;

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names */
size_t __real_session_cursor_size(const struct session *session);
size_t __wrap_session_cursor_size(const struct session *session);
int __real_uv_poll_start(uv_poll_t *poll, int events, uv_poll_cb callback);
int __wrap_uv_poll_start(uv_poll_t *poll, int events, uv_poll_cb callback);

size_t __wrap_session_cursor_size(const struct session *session)
{
    return __real_session_cursor_size(session) + extra_cursor_bytes;
}

/* libuv promises this event for urgent data only, though some versions give it at a hang-up. */
int __wrap_uv_poll_start(uv_poll_t *poll, int events, uv_poll_cb callback)
{
    return __real_uv_poll_start(poll, events & ~UV_PRIORITIZED, callback);
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

static void harness_cleanup(struct harness **harness)
{
    extra_cursor_bytes = 0;
    harness_free(*harness);
}

static void make_cgroups(struct harness *harness, const char *parent, unsigned count)
{
    for (unsigned i = 0; i < count; i++) {
        CLEANUP(buffer_free) struct buffer path = {0};

        buffer_printf(&path, "%s/%u", parent, i);
        sim_create_cgroup(harness_sim(harness), path.data, 0);
    }
}

static json_int_t code_of(json_t *refusal)
{
    json_int_t code = json_integer_value(json_object_get(refusal, "code"));

    json_decref(refusal);
    return code;
}

START_TEST(a_subscriber_that_hangs_up_is_freed_at_once)
{
    CLEANUP(harness_cleanup)
    struct harness *harness = harness_new(&(struct sim_machine){0}, "[session s]\nevents = cs");
    struct harness_client *client = harness_connect(harness);

    json_decref(
        harness_call(client, "session.subscribe", "{'session':'s','interval_ms':86400000}"));
    harness_disconnect(client);

    json_auto_t *info = harness_call(harness_connect(harness), "daemon.info", NULL);

    ck_assert_int_eq(json_integer_value(json_object_get(info, "connections")), 1);
}
END_TEST

START_TEST(a_read_that_is_refused_as_too_large_loses_no_window)
{
    CLEANUP(harness_cleanup)
    struct harness *harness = harness_new(&(struct sim_machine){0}, NULL);
    struct harness_client *client = harness_connect(harness);
    char parent[8 * 250] = "";
    struct error error;

    /* Each of these bytes takes six in JSON. */
    memset(parent, '\1', sizeof(parent) - 1);
    for (size_t i = 249; i < sizeof(parent) - 1; i += 250)
        parent[i] = '/';
    make_cgroups(harness, parent, 720);
    ck_assert(
        harness_reload(harness, "[session s]\nevents = cs\ncgroup = */*/*/*/*/*/*/*/*", &error));
    harness_advance(harness, NS_PER_S);
    ck_assert_int_eq(code_of(harness_refusal(client, "session.read",
                                             "{'session':'s','since':'last','by':'cgroup'}")),
                     PROTO_LIMIT);

    json_auto_t *reading = harness_call(client, "session.read", "{'session':'s','since':'last'}");

    ck_assert_double_eq_tol(json_number_value(json_object_get(reading, "elapsed_s")), 1, 0.001);
}
END_TEST

START_TEST(a_closing_session_is_swept_once_for_all_its_subscribers)
{
    enum { CGROUPS = 200, SUBSCRIBERS = 100 };
    CLEANUP(harness_cleanup)
    struct harness *harness = harness_new(&(struct sim_machine){0}, NULL);
    struct kernel *sim = harness_sim(harness);
    struct harness_client *owner = harness_connect(harness);
    struct harness_client *subscribers[SUBSCRIBERS];

    make_cgroups(harness, "jobs", CGROUPS);

    json_auto_t *opened =
        harness_call(owner, "session.open", "{'events':['cs'],'cgroup':'jobs/*'}");
    const char *id = json_string_value(json_object_get(opened, "session"));

    for (size_t i = 0; i < SUBSCRIBERS; i++) {
        subscribers[i] = harness_connect(harness);
        json_decref(harness_call(subscribers[i], "session.subscribe",
                                 "{'session':'%s','interval_ms':3600000}", id));
    }
    harness_advance(harness, NS_PER_S);
    sim_set_call_cost(sim, NS_PER_US);

    uint64_t reads = sim_counts(sim).reads;

    json_decref(harness_call(owner, "session.close", "{'session':'%s'}", id));
    ck_assert_uint_le(sim_counts(sim).reads - reads, (uint64_t)3 * CGROUPS);
    for (size_t i = 0; i < SUBSCRIBERS; i++) {
        json_auto_t *sample = harness_take_notification(subscribers[i]);
        json_auto_t *closed = harness_take_notification(subscribers[i]);

        ck_assert_double_ge(json_number_value(json_object_get(sample, "elapsed_s")), 1);
        ck_assert_ptr_nonnull(json_object_get(closed, "message"));
    }
}
END_TEST

START_TEST(cursors_are_charged_until_their_connection_ends)
{
    CLEANUP(harness_cleanup)
    struct harness *harness = harness_new(&(struct sim_machine){0}, "[session s]\nevents = cs");
    struct harness_client *first = harness_connect(harness);
    struct harness_client *second = harness_connect(harness);

    extra_cursor_bytes = 400 * MIB;
    json_decref(harness_call(first, "session.subscribe", "{'session':'s','interval_ms':1000}"));
    for (int i = 0; i < 3; i++)
        json_decref(harness_call(first, "session.read", "{'session':'s'}"));
    ck_assert_int_eq(code_of(harness_refusal(second, "session.read", "{'session':'s'}")),
                     PROTO_LIMIT);
    harness_disconnect(first);
    json_decref(harness_call(second, "session.read", "{'session':'s'}"));
}
END_TEST

START_TEST(a_metric_follows_an_edit_of_a_metric_inside_it)
{
#define WITH_INNER(factor)                                                                         \
    "[metric inner]\nexpr = " factor " * {cpu-clock} / {cpu-clock}\n"                              \
    "[metric outer]\nexpr = {inner} + 1\n[session s]\nevents = outer\n"

    CLEANUP(harness_cleanup)
    struct harness *harness = harness_new(&(struct sim_machine){0}, WITH_INNER("2"));
    struct error error;
    double value = 0;

    ck_assert(harness_reload(harness, WITH_INNER("5"), &error));
    harness_advance(harness, NS_PER_S);

    json_auto_t *reading =
        harness_call(harness_connect(harness), "session.read", "{'session':'s'}");

    json_unpack(reading, "{s{s{sF}}}", "metrics", "outer", "value", &value);
    ck_assert_double_eq_tol(value, 6, 1e-9);
}
END_TEST

void add_reader_tests(TCase *tests)
{
    tcase_add_test(tests, a_subscriber_that_hangs_up_is_freed_at_once);
    tcase_add_test(tests, a_read_that_is_refused_as_too_large_loses_no_window);
    tcase_add_test(tests, a_closing_session_is_swept_once_for_all_its_subscribers);
    tcase_add_test(tests, cursors_are_charged_until_their_connection_ends);
    tcase_add_test(tests, a_metric_follows_an_edit_of_a_metric_inside_it);
}
