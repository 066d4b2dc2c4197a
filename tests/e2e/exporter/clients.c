/* HTTP clients, well-behaved or not. */
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>
#include <zlib.h>

#include "tests/e2e/exporter/cases.h"

#define REQUEST "GET /metrics HTTP/1.1\r\nHost: localhost\r\n\r\n"
#define CROWD 3000

static void start_with_a_large_page(struct e2e_daemon *daemon, struct bridge *bridge)
{
    CLEANUP(buffer_free) struct buffer config = {0};

    for (int i = 0; i < 60; i++)
        buffer_printf(&config, "[session s%d]\nevents = os\n", i);
    e2e_daemon_start(daemon, buffer_text(&config));
    bridge_start(bridge, daemon, E2E_ARGV("--by=total"));
}

static void gunzip(struct buffer *body)
{
    struct buffer plain = {0};

    ck_assert(buffer_reserve(&plain, 1 << 20));

    z_stream stream = {.next_in = (Bytef *)body->data,
                       .avail_in = (uInt)body->length,
                       .next_out = (Bytef *)plain.data,
                       .avail_out = 1 << 20};

    ck_assert_int_eq(inflateInit2(&stream, MAX_WBITS + 16), Z_OK);
    ck_assert_int_eq(inflate(&stream, Z_FINISH), Z_STREAM_END);
    ck_assert_uint_lt(body->length, stream.total_out / 4);
    buffer_truncate(&plain, stream.total_out);
    inflateEnd(&stream);
    buffer_free(body);
    *body = plain;
}

static bool is_gzipped_for(struct bridge *bridge, const char *codings)
{
    char header[128];

    snprintf(header, sizeof(header), "Accept-Encoding: %s\r\n", codings);
    http_get(bridge->server, "/metrics", header, &bridge->reply);

    bool gzipped = strstr(bridge->reply.head.data, "\r\nContent-Encoding: gzip\r\n");

    if (gzipped)
        gunzip(&bridge->reply.body);
    ck_assert_uint_eq(bridge_count(bridge, "pmu_up"), 1);
    return gzipped;
}

START_TEST(a_large_page_is_gzipped_if_the_client_accepts_it)
{
    static const char *const accepting[] = {"gzip", "br;q=0, GZip ; q=0.5", "*",
                                            "br\r\naccept-encoding: gzip"};
    static const char *const refusing[] = {
        "", "identity", "gzip;q=0", "*, gzip;q=0.0", "gzipped", "*\r\nAccept-Encoding: gzip;q=0"};
    struct e2e_daemon daemon;
    struct bridge bridge;

    start_with_a_large_page(&daemon, &bridge);
    for (size_t i = 0; i < ARRAY_LENGTH(accepting); i++)
        ck_assert_msg(is_gzipped_for(&bridge, accepting[i]), "%s", accepting[i]);
    ck_assert_double_eq(bridge_sum(&bridge, "pmu_session_up"), 60);
    for (size_t i = 0; i < ARRAY_LENGTH(refusing); i++)
        ck_assert_msg(!is_gzipped_for(&bridge, refusing[i]), "%s", refusing[i]);
    e2e_daemon_stop(&daemon);
    ck_assert(!is_gzipped_for(&bridge, "gzip"));
    bridge_stop(&bridge);
}
END_TEST

static int status_of(struct bridge *bridge, int connection, const char *request)
{
    http_send(connection, request);
    http_receive(connection, &bridge->reply);
    return bridge->reply.status;
}

START_TEST(one_connection_serves_many_requests)
{
    struct e2e_daemon daemon;
    struct bridge bridge;

    e2e_daemon_init(&daemon, NULL);
    bridge_start(&bridge, &daemon, NO_FLAGS);

    int connection = http_connect(bridge.server);

    ck_assert_int_eq(status_of(&bridge, connection, REQUEST REQUEST), 200);
    ck_assert_int_eq(status_of(&bridge, connection, ""), 200);
    ck_assert_int_eq(status_of(&bridge, connection, "GET /other HTTP/1.1\r\n\r\n"), 404);
    ck_assert_int_eq(status_of(&bridge, connection, "GET / HTTP/1.1\r\n\r\n"), 200);
    e2e_assert_holds(bridge.reply.body.data, "/metrics");
    ck_assert_int_eq(
        status_of(&bridge, connection, "GET /metrics?a=b HTTP/1.1\r\nContent-Length: 2\r\n\r\nhi"),
        200);
    ck_assert_int_eq(status_of(&bridge, connection, "POST /metrics HTTP/1.1\r\n\r\n"), 405);
    close(connection);
    bridge_stop(&bridge);
    e2e_daemon_stop(&daemon);
}
END_TEST

START_TEST(a_target_may_be_a_whole_url)
{
    struct e2e_daemon daemon;
    struct bridge bridge;

    e2e_daemon_init(&daemon, NULL);
    bridge_start(&bridge, &daemon, NO_FLAGS);
    http_get(bridge.server, "HTTP://localhost:1/metrics?a=b", "", &bridge.reply);
    ck_assert_uint_eq(bridge_count(&bridge, "pmu_up"), 1);
    http_get(bridge.server, "http://localhost", "", &bridge.reply);
    ck_assert_int_eq(bridge.reply.status, 200);
    http_get(bridge.server, "/to/http://localhost/metrics", "", &bridge.reply);
    ck_assert_int_eq(bridge.reply.status, 404);
    bridge_stop(&bridge);
    e2e_daemon_stop(&daemon);
}
END_TEST

START_TEST(a_client_that_has_said_all_is_answered_and_closed)
{
    static const struct {
        const char *text;
        int replies;
    } clients[] = {{REQUEST, 1}, {REQUEST REQUEST, 2}, {"GET /met", 0}};
    struct e2e_daemon daemon;
    struct bridge bridge;
    char byte;

    e2e_daemon_init(&daemon, NULL);
    bridge_start(&bridge, &daemon, NO_FLAGS);
    for (size_t i = 0; i < ARRAY_LENGTH(clients); i++) {
        /* So that it finds the end of the stream together with the request. */
        kill(bridge.process.pid, SIGSTOP);

        int connection = http_connect(bridge.server);

        http_send(connection, clients[i].text);
        shutdown(connection, SHUT_WR);
        kill(bridge.process.pid, SIGCONT);
        for (int reply = 0; reply < clients[i].replies; reply++)
            ck_assert_int_eq(status_of(&bridge, connection, ""), 200);
        ck_assert_int_eq(recv(connection, &byte, 1, 0), 0);
        close(connection);
    }
    bridge_stop(&bridge);
    e2e_daemon_stop(&daemon);
}
END_TEST

static int misbehave(const struct bridge *bridge, size_t kind)
{
    static const char *const openings[] = {
        "",
        "G",
        "GET /metrics HTTP/1.1\r\nHost: loc",
        "GET /metrics HTTP/1.1\r\nContent-Length: 1000000\r\n\r\nslow",
        "GET /metrics HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\nzz\r\n",
        "\x16\x03\x01\x02\xff\r\n\r\n",
        "GET /metrics HTTP/9.9\r\n\r\n",
        "GET / HTTP/1.1\r\n\r\n",
    };
    int connection = http_connect(bridge->server);

    http_send(connection, openings[kind % ARRAY_LENGTH(openings)]);
    return connection;
}

static void limit_descriptors(rlim_t count)
{
    struct rlimit limit;

    getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = count;
    ck_assert_int_eq(setrlimit(RLIMIT_NOFILE, &limit), 0);
}

static void scrape_beside_a_crowd(rlim_t bridge_descriptors)
{
    struct e2e_daemon daemon;
    struct bridge bridge;
    int connections[CROWD];

    e2e_daemon_start(&daemon, NULL);
    limit_descriptors(bridge_descriptors);
    bridge_start(&bridge, &daemon, NO_FLAGS);
    limit_descriptors(CROWD + 100);
    for (size_t i = 0; i < CROWD; i++) {
        connections[i] = misbehave(&bridge, i);
        if (i % 500 == 499)
            e2e_assert_holds(bridge_scrape(&bridge), "\npmu_up 1\n");
    }
    bridge_stop(&bridge);
    for (size_t i = 0; i < CROWD; i++)
        close(connections[i]);
    e2e_daemon_stop(&daemon);
}

START_TEST(a_crowd_of_slow_idle_and_malformed_clients_holds_up_no_scrape)
{
    scrape_beside_a_crowd(1024);
    scrape_beside_a_crowd(64);
}
END_TEST

static int ask_and_never_read(const struct bridge *bridge)
{
    int connection = http_connect(bridge->server);

    for (int i = 0; i < 20; i++)
        http_send(connection, REQUEST);
    return connection;
}

static void assert_dropped(int connection)
{
    char bytes[1 << 16];
    ssize_t length = 0;

    while ((length = recv(connection, bytes, sizeof(bytes), 0)) > 0)
        continue;
    ck_assert(length == 0 || errno == ECONNRESET);
}

START_TEST(clients_that_never_read_or_hang_up_hold_up_no_scrape)
{
    struct e2e_daemon daemon;
    struct bridge bridge;
    /* Too few to be dropped for their number, but not for the pages that they hold. */
    int connections[480];

    start_with_a_large_page(&daemon, &bridge);
    for (size_t i = 0; i < ARRAY_LENGTH(connections); i++)
        connections[i] = ask_and_never_read(&bridge);
    for (int round = 0; round < 20; round++) {
        close(ask_and_never_read(&bridge));
        e2e_assert_holds(bridge_scrape(&bridge), "\npmu_up 1\n");
    }
    assert_dropped(connections[0]);
    /* It stops cleanly in the middle of scrapes, too. */
    close(connections[0]);
    connections[0] = ask_and_never_read(&bridge);
    bridge_stop(&bridge);
    for (size_t i = 0; i < ARRAY_LENGTH(connections); i++)
        close(connections[i]);
    e2e_daemon_stop(&daemon);
}
END_TEST

/* It stands still unless the process runs, as it must for any system call. */
static bool rests_for(const struct bridge *bridge, unsigned milliseconds)
{
    struct timespec before = {0};
    struct timespec after = {0};
    clockid_t cpu_time = 0;

    ck_assert_int_eq(clock_getcpuclockid(bridge->process.pid, &cpu_time), 0);
    ck_assert_int_eq(clock_gettime(cpu_time, &before), 0);
    e2e_sleep_ms(milliseconds);
    clock_gettime(cpu_time, &after);
    return before.tv_sec == after.tv_sec && before.tv_nsec == after.tv_nsec;
}

START_TEST(between_scrapes_it_does_not_run)
{
    struct e2e_daemon daemon;
    struct bridge bridge;

    e2e_daemon_start(&daemon, NULL);
    bridge_start(&bridge, &daemon, NO_FLAGS);

    int connection = http_connect(bridge.server);

    ck_assert_int_eq(status_of(&bridge, connection, REQUEST), 200);
    E2E_AWAIT(rests_for(&bridge, 20) && rests_for(&bridge, 1100));
    close(connection);
    bridge_stop(&bridge);
    e2e_daemon_stop(&daemon);
}
END_TEST

void add_http_tests(TCase *tests)
{
    struct rlimit descriptors;

    e2e_add_counting_test(tests, a_large_page_is_gzipped_if_the_client_accepts_it);
    tcase_add_test(tests, one_connection_serves_many_requests);
    e2e_add_counting_test(tests, clients_that_never_read_or_hang_up_hold_up_no_scrape);
    tcase_add_test(tests, a_target_may_be_a_whole_url);
    tcase_add_test(tests, a_client_that_has_said_all_is_answered_and_closed);
    tcase_add_test(tests, between_scrapes_it_does_not_run);
    if (getrlimit(RLIMIT_NOFILE, &descriptors) == 0 && descriptors.rlim_max >= CROWD + 100)
        tcase_add_test(tests, a_crowd_of_slow_idle_and_malformed_clients_holds_up_no_scrape);
    else
        skip_test(a_crowd_of_slow_idle_and_malformed_clients_holds_up_no_scrape,
                  "the hard limit on descriptors is too low");
}
