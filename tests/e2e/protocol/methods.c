#include <unistd.h>

#include "tests/e2e/protocol/parts.h"

#define INVALID PROTO_INVALID_PARAMS
#define OPEN_OS(more) "session.open", "{'events':['os']," more "}"

static const struct {
    const char *method;
    const char *params;
    enum proto_code code;
    /* Words of the cause and of the remedy. */
    const char *cause;
    const char *remedy;
} mistakes[] = {
    {"session.open", "{'events':['page-fualts']}", PROTO_UNKNOWN_EVENT, "page-fualts",
     "page-faults"},
    {OPEN_OS("'cpus':'3-1'"), INVALID, "3-1", "0-3"},
    {OPEN_OS("'cpus':''"), INVALID, "no CPU", "0-3"},
    {OPEN_OS("'cpus':[0]"), INVALID, "\"cpus\"", "0-3"},
    {OPEN_OS("'cpus':'8000'"), PROTO_NO_SUCH_TARGET, "8000", "online"},
    {OPEN_OS("'cpu':'0'"), INVALID, "unknown parameter \"cpu\"", "events, cpus, pid"},
    {OPEN_OS("'pid':0"), INVALID, "\"pid\"", "from 1"},
    {OPEN_OS("'pid':1.5"), INVALID, "\"pid\"", "whole number"},
    {OPEN_OS("'pid':4294967297"), INVALID, "\"pid\"", "to 2147483647"},
    {OPEN_OS("'pid':1,'cpus':'0'"), INVALID, "cannot go with \"cpus\"", "one of the two"},
    {OPEN_OS("'pid':1,'cgroup':'a'"), INVALID, "cannot go with \"cgroup\"", "one of the two"},
    {OPEN_OS("'on_exec':true"), INVALID, "on_exec", "add \"pid\""},
    {OPEN_OS("'pinned':1"), INVALID, "pinned", "true or false"},
    {OPEN_OS("'cgroup':[]"), INVALID, "cgroup", "path or glob"},
    {"session.open", "{}", INVALID, "needs the parameter \"events\"", "add it"},
    {"session.open", "{'events':'os'}", INVALID, "\"events\"", "a list"},
    {"session.open", "{'events':['os',1]}", INVALID, "\"events\"", "names"},
    {"session.open", "{'events':['os\\u0000x']}", INVALID, "NUL", "remove it"},
    {"session.read", "['clock']", INVALID, "by name", "an object"},
    {"session.read", "{'session':'Clock'}", PROTO_UNKNOWN_SESSION, "Clock", "session.list"},
    {"session.read", "{'session':'clock','by':'die'}", INVALID, "die", "total, cpu, core"},
    {"session.read", "{'session':'clock','by':'cgroup'}", INVALID, "cgroup", "open"},
    {"session.read", "{'session':'clock','since':'now'}", INVALID, "now", "open, last"},
    {"session.read", "{'session':'clock','max_age_ms':-1}", INVALID, "max_age_ms", "from 0"},
    {"session.subscribe", "{'session':'clock'}", INVALID, "interval_ms", "add it"},
    {"session.subscribe", "{'session':'clock','interval_ms':0}", INVALID, "interval_ms", "from 1"},
    {"session.unsubscribe", "{'session':'x'}", PROTO_UNKNOWN_SESSION, "\"x\"", "session.list"},
    {"session.close", "{'session':'clock'}", PROTO_PERMISSION_DENIED, "standing", "configuration"},
    {"events.list", "{'kind':'events'}", INVALID, "\"events\"", "event, category, metric"},
    {"events.list", "{'model':'z80'}", INVALID, "z80", "skylake"},
    {"daemon.info", "{'all':true}", INVALID, "\"all\"", "takes none"},
    {"session.raed", "{}", PROTO_METHOD_NOT_FOUND, "session.raed", "session.read"},
    {"session.read", "{'session':}", PROTO_PARSE_ERROR, "malformed JSON at byte", "such as"},
};

START_TEST(a_mistake_gets_its_cause_and_remedy_and_costs_no_count)
{
    CLEANUP(fixture_stop) struct fixture fixture;

    fixture_start(&fixture, CLOCK_CONFIG);

    json_auto_t *before = e2e_call(&fixture.client, "session.read", "{'session':'clock'}");

    for (size_t i = 0; i < ARRAY_LENGTH(mistakes); i++) {
        json_auto_t *reply =
            e2e_request(&fixture.client, mistakes[i].method, "%s", mistakes[i].params);

        e2e_assert_error(reply, mistakes[i].code, mistakes[i].cause);
        e2e_assert_error(reply, mistakes[i].code, mistakes[i].remedy);
    }

    json_auto_t *after = e2e_call(&fixture.client, "session.read", "{'session':'clock'}");
    json_t *clock = E2E_GET(after, "counters", "cpu-clock");

    ck_assert(json_equal(E2E_GET(after, "started"), E2E_GET(before, "started")));
    ck_assert_str_eq(E2E_TEXT(clock, "status"), "exact");
    ck_assert(json_equal(E2E_GET(clock, "running_s"), E2E_GET(clock, "enabled_s")));
    ck_assert_int_gt(E2E_INTEGER(clock, "value"),
                     E2E_INTEGER(before, "counters", "cpu-clock", "value"));
    ck_assert_int_eq(fixture_info(&fixture, "sessions"), 1);
}
END_TEST

START_TEST(sessions_are_listed_as_they_were_asked_for)
{
    CLEANUP(fixture_stop) struct fixture fixture;
    CLEANUP(buffer_free) struct buffer expected = {0};

    fixture_start(&fixture, CLOCK_CONFIG);

    struct e2e_session own = e2e_open(&fixture.client, "{'events':['OS','cs'],'pid':%d}", getpid());

    buffer_printf(&expected,
                  "{'jsonrpc':'2.0','id':1,'result':{'sessions':[{'session':'clock','owner':null,"
                  "'target':{},'events':['cpu-clock'],'pinned':false},{'session':'%s','owner':%u,"
                  "'target':{'pid':%d},'events':['OS','cs'],'pinned':false}]}}",
                  own.id, geteuid(), getpid());
    send_quoted(&fixture.client, LIST_SESSIONS "\n");
    expect_line(&fixture.client, expected.data);
}
END_TEST

START_TEST(close_replies_once_the_descriptors_are_given_back)
{
    CLEANUP(fixture_stop) struct fixture fixture;

    fixture_start(&fixture, NULL);

    size_t before = e2e_daemon_perf_descriptors(&fixture.daemon);
    struct e2e_session session = e2e_open(&fixture.client, "{'events':['os']}");

    ck_assert_uint_gt(e2e_daemon_perf_descriptors(&fixture.daemon), before);
    json_decref(e2e_call(&fixture.client, "session.close", "{'session':'%s'}", session.id));
    ck_assert_uint_eq(e2e_daemon_perf_descriptors(&fixture.daemon), before);
    e2e_refused(&fixture.client, PROTO_UNKNOWN_SESSION, session.id, "session.read",
                "{'session':'%s'}", session.id);
}
END_TEST

START_TEST(a_user_reads_its_own_sessions_and_an_administrator_may_close_them)
{
    CLEANUP(fixture_stop) struct fixture fixture;

    fixture_start(&fixture, NULL);

    struct e2e_client *same = crowd_connect(&fixture.daemon, 2, E2E_NOBODY);
    struct e2e_client *other = crowd_connect(&fixture.daemon, 1, E2E_NOBODY - 1);
    struct e2e_session session = e2e_open(same, "{'events':['cpu-clock']}");

    ck_assert_int_gt(e2e_count(&same[1], session.id, "cpu-clock"), 0);
    e2e_refused(&same[1], PROTO_PERMISSION_DENIED, "another connection", "session.close",
                "{'session':'%s'}", session.id);
    e2e_refused(other, PROTO_UNKNOWN_SESSION, "no session", "session.read", "{'session':'%s'}",
                session.id);
    json_decref(e2e_call(&fixture.client, "session.close", "{'session':'%s'}", session.id));
    e2e_refused(same, PROTO_UNKNOWN_SESSION, "no session", "session.read", "{'session':'%s'}",
                session.id);
    crowd_disconnect(same, 2);
    crowd_disconnect(other, 1);
}
END_TEST

START_TEST(one_connection_has_the_reservation_until_it_releases_or_ends)
{
    CLEANUP(fixture_stop) struct fixture fixture;
    struct e2e_client holder;

    fixture_start(&fixture, NULL);
    e2e_connect(&holder, &fixture.daemon);
    json_decref(e2e_call(&holder, "pmu.reserve", "{}"));
    json_decref(e2e_call(&holder, "pmu.reserve", "{}"));
    e2e_refused(&fixture.client, PROTO_BUSY, "has reserved", "pmu.reserve", "{}");
    e2e_refused(&fixture.client, PROTO_BUSY, "has reserved", "pmu.release", "{}");
    e2e_disconnect(&holder);
    E2E_AWAIT(!fixture_info(&fixture, "reserved"));
    json_decref(e2e_call(&fixture.client, "pmu.reserve", "{}"));
    ck_assert(fixture_info(&fixture, "reserved"));
    json_decref(e2e_call(&fixture.client, "pmu.release", "{}"));
    ck_assert(!fixture_info(&fixture, "reserved"));
}
END_TEST

void add_method_tests(TCase *tests)
{
    e2e_add_counting_test(tests, a_mistake_gets_its_cause_and_remedy_and_costs_no_count);
    e2e_add_counting_test(tests, sessions_are_listed_as_they_were_asked_for);
    e2e_add_root_test(tests, close_replies_once_the_descriptors_are_given_back);
    e2e_add_root_test(tests, a_user_reads_its_own_sessions_and_an_administrator_may_close_them);
    tcase_add_test(tests, one_connection_has_the_reservation_until_it_releases_or_ends);
}
