/* Clients that behave badly, beside one that behaves well. */
#include <errno.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include "tests/e2e/protocol/parts.h"

#define CROWD 2000
#define MEMORY_MAX_KB 64000
#define MEGABYTE 1000000

/* Sends its text round and round, as far as the socket takes it, without ever waiting. */
struct pest {
    struct e2e_client client;
    struct buffer text;
    size_t piece;
    bool reads;
    size_t sent;
    size_t received;
};

enum { DEAF, FLOODER, DRIPPER, ENDLESS, NESTER, PEST_COUNT };

static void pest_act(struct pest *pest)
{
    size_t position = pest->sent % pest->text.length;
    size_t length = pest->piece ? pest->piece : pest->text.length - position;
    ssize_t done =
        send(pest->client.socket, pest->text.data + position, length, MSG_DONTWAIT | MSG_NOSIGNAL);
    char chunk[65536];

    pest->sent += done > 0 ? (size_t)done : 0;
    while (pest->reads &&
           (done = recv(pest->client.socket, chunk, sizeof(chunk), MSG_DONTWAIT)) > 0)
        pest->received += (size_t)done;
}

static void pests_start(struct pest *pests, const struct e2e_daemon *daemon)
{
    for (size_t i = 0; i < PEST_COUNT; i++) {
        pests[i] = (struct pest){.piece = i == DRIPPER, .reads = i != DEAF};
        e2e_connect(&pests[i].client, daemon);
    }
    append_quoted(&pests[DEAF].text, REQUEST("1", "rpc.discover", "{}") "\n", 1000);
    append_quoted(&pests[FLOODER].text, READ_CLOCK "\n", 1000);
    append_quoted(&pests[DRIPPER].text, READ_CLOCK "\n", 1);
    append_quoted(&pests[ENDLESS].text, "x", MEGABYTE);
    append_quoted(&pests[NESTER].text, "[", 100000);
    append_quoted(&pests[NESTER].text, "\n", 1);
}

static void pests_stop(struct pest *pests)
{
    for (size_t i = 0; i < PEST_COUNT; i++) {
        ck_assert_uint_gt(pests[i].reads ? pests[i].received : pests[i].sent, 0);
        e2e_disconnect(&pests[i].client);
        buffer_free(&pests[i].text);
    }
}

/* A quarter of the crowd leave most of a large message unfinished: 100 MB in all. */
static void leave_unfinished(struct e2e_client *crowd)
{
    CLEANUP(buffer_free) struct buffer text = {0};

    append_quoted(&text, " ", 200000);
    for (size_t i = 0; i < CROWD / 4; i++)
        ck_assert(send(crowd[i].socket, text.data, text.length, MSG_NOSIGNAL) > 0 ||
                  errno == EPIPE || errno == ECONNRESET);
}

static void ask_among_pests(struct e2e_client *client, struct pest *pests, size_t line_length)
{
    for (json_int_t previous = 0, clock; pests[ENDLESS].sent < line_length; previous = clock) {
        for (size_t i = 0; i < PEST_COUNT; i++)
            pest_act(&pests[i]);
        ck_assert(!has_hung_up(&pests[ENDLESS].client));
        clock = e2e_count(client, "clock", "cpu-clock");
        ck_assert_int_gt(clock, previous);
    }
}

/* Returns the daemon's peak memory, in kB. */
static uint64_t serve_among_pests(void)
{
    CLEANUP(fixture_stop) struct fixture fixture;
    struct pest pests[PEST_COUNT];

    fixture_start(&fixture, CLOCK_CONFIG);

    struct e2e_client *crowd = crowd_connect(&fixture.daemon, CROWD, geteuid());

    E2E_AWAIT(fixture_info(&fixture, "connections") == CROWD + 1);
    pests_start(pests, &fixture.daemon);
    ask_among_pests(&fixture.client, pests, 10 * (size_t)MEGABYTE);
    /* While the daemon reads from a pest, that one holds as much as any of the crowd. */
    E2E_AWAIT(sleeps_through(&fixture, 20));
    leave_unfinished(crowd);
    E2E_AWAIT(sleeps_through(&fixture, 20));
    ask_among_pests(&fixture.client, pests, 100 * (size_t)MEGABYTE);
    ck_assert_int_gt(e2e_count(&crowd[CROWD - 1], "clock", "cpu-clock"), 0);
    ck_assert_uint_lt(strlen(e2e_peek(&fixture.daemon.process)->err), 4096);
    pests_stop(pests);
    crowd_disconnect(crowd, CROWD);
    E2E_AWAIT(fixture_info(&fixture, "connections") == 1);
    return e2e_daemon_status(&fixture.daemon, "VmHWM");
}

START_TEST(a_good_client_is_answered_among_bad_ones)
{
    serve_among_pests();
}
END_TEST

START_TEST(a_good_client_is_answered_among_bad_ones_within_64_mb)
{
    uint64_t peak_kb = serve_among_pests();

    printf("peak memory among bad clients: %u kB\n", (unsigned)peak_kb);
    fflush(stdout);
    ck_assert_uint_lt(peak_kb, MEMORY_MAX_KB);
}
END_TEST

/* A daemon that spins stays runnable and uses its CPU; one that waits does neither. */
static void assert_not_spinning(const struct e2e_daemon *daemon)
{
    uint64_t before = run_time_ns(daemon);

    e2e_sleep_ms(400);
    ck_assert_uint_lt(run_time_ns(daemon) - before, 40 * NS_PER_MS);
}

/* Descriptors that the daemon does not know of, so that it runs out before it expects to. */
static void limit_and_clutter(void *count)
{
    for (int i = 0; i < 20; i++)
        if (dup(STDIN_FILENO) < 0)
            _exit(EXIT_FAILURE);
    limit_descriptors(count);
}

static void overfill(e2e_prepare *prepare, const char *logged)
{
    CLEANUP(fixture_stop) struct fixture fixture;
    CLEANUP(e2e_disconnect) struct e2e_client late;

    e2e_daemon_init(&fixture.daemon, CLOCK_CONFIG "cpus = 0\n");
    e2e_daemon_launch(&fixture.daemon, prepare, &(rlim_t){64});
    e2e_connect(&fixture.client, &fixture.daemon);

    struct e2e_client *crowd = crowd_connect(&fixture.daemon, 100, geteuid());

    E2E_AWAIT(strstr(e2e_peek(&fixture.daemon.process)->err, logged));
    ck_assert_int_gt(e2e_count(&fixture.client, "clock", "cpu-clock"), 0);
    assert_not_spinning(&fixture.daemon);
    crowd_disconnect(crowd, 100);
    E2E_AWAIT(fixture_info(&fixture, "connections") == 1);
    e2e_connect(&late, &fixture.daemon);
    e2e_open(&late, "{'events':['os'],'cpus':'0'}");
}

START_TEST(with_64_descriptors_it_refuses_the_excess_and_recovers)
{
    overfill(limit_descriptors, "too many connections");
}
END_TEST

START_TEST(when_accept_fails_it_waits_and_recovers)
{
    overfill(limit_and_clutter, "too many open files");
}
END_TEST

void add_abuse_tests(TCase *tests)
{
    const TTest *bounded = a_good_client_is_answered_among_bad_ones_within_64_mb;

    if (!can_have_descriptors(CROWD + 500)) {
        skip_test(bounded, "the descriptor limit is too low for 2000 connections");
    } else if (SANITIZED) {
        skip_test(bounded, "a sanitizer's own memory hides the daemon's");
        e2e_add_counting_test(tests, a_good_client_is_answered_among_bad_ones);
    } else {
        e2e_add_counting_test(tests, bounded);
    }
    e2e_add_counting_test(tests, with_64_descriptors_it_refuses_the_excess_and_recovers);
    e2e_add_counting_test(tests, when_accept_fails_it_waits_and_recovers);
}
