/* The command line. */
#include <netinet/in.h>
#include <stdio.h>
#include <unistd.h>

#include "tests/e2e/exporter/cases.h"

static void assert_refused(const struct e2e_daemon *daemon, const char *flag, const char *value,
                           int status, const char *words)
{
    struct e2e_process bridge;

    ck_assert_int_eq(
        e2e_run(&bridge, E2E_ARGV("pmud-exporter", "--socket", daemon->socket, "--timeout=60000",
                                  "--listen=127.0.0.1:0", flag, value)),
        status);
    e2e_assert_holds(bridge.err, words);
    e2e_process_free(&bridge);
}

START_TEST(a_mistake_names_its_cause_and_remedy)
{
    static const char *const mistakes[][3] = {
        {"--listen", "19768", "HOST:PORT"},
        {"--listen", "::1:0", "[::1]:19768"},
        {"--listen", "127.0.0.1:65536", "HOST:PORT"},
        {"--listen", "127.0.0.1:0x", "HOST:PORT"},
        {"--by", "socket", "package"},
        {"--by", NULL, "--by needs a value"},
        {"--timeout", "2s", "milliseconds"},
        {"--session", "a\033[2J\xff", "a\\x1b[2J\\xff"},
        {"--session=adhoc", "-ecycles", "rename"},
        {"--sesion", "a", "unknown option '--sesion'"},
        {"basic", NULL, "unexpected argument 'basic'"},
        {"-e", "page-fualts", "page-faults"},
    };
    struct e2e_daemon daemon;

    e2e_daemon_start(&daemon, NULL);
    for (size_t i = 0; i < ARRAY_LENGTH(mistakes); i++)
        assert_refused(&daemon, mistakes[i][0], mistakes[i][1], 2, mistakes[i][2]);
    e2e_daemon_stop(&daemon);
}
END_TEST

START_TEST(a_port_in_use_is_refused_and_a_freed_one_taken_at_once)
{
    struct e2e_daemon daemon;
    struct bridge bridge;
    char address[32];

    e2e_daemon_init(&daemon, NULL);
    bridge_start(&bridge, &daemon, NO_FLAGS);
    snprintf(address, sizeof(address), "127.0.0.1:%u", bridge.server.port);
    assert_refused(&daemon, "--listen", address, 1, "already in use");
    http_get(bridge.server, "/metrics", "Connection: close\r\n", &bridge.reply);
    bridge_stop(&bridge);
    bridge_start(&bridge, &daemon, E2E_ARGV("--listen", address));
    bridge_scrape(&bridge);
    bridge_stop(&bridge);
    e2e_daemon_stop(&daemon);
}
END_TEST

START_TEST(it_listens_on_ipv6_when_asked)
{
    struct e2e_daemon daemon;
    struct bridge bridge;

    e2e_daemon_init(&daemon, NULL);
    bridge_start(&bridge, &daemon, E2E_ARGV("--listen", "[::1]:0"));
    e2e_assert_holds(bridge_scrape(&bridge), "\npmu_up 0\n");
    bridge_stop(&bridge);
    e2e_daemon_stop(&daemon);
}
END_TEST

START_TEST(help_and_version_are_printed)
{
    struct e2e_process bridge;

    ck_assert_int_eq(e2e_run(&bridge, E2E_ARGV("pmud-exporter", "--help")), 0);
    e2e_assert_holds(bridge.out, "(127.0.0.1:19768)");
    e2e_process_free(&bridge);
    ck_assert_int_eq(e2e_run(&bridge, E2E_ARGV("pmud-exporter", "--version")), 0);
    ck_assert_str_eq(bridge.out, "pmud-exporter " PMUD_VERSION "\n");
    e2e_process_free(&bridge);
}
END_TEST

static bool has_ipv6_loopback(void)
{
    struct sockaddr_in6 address = {.sin6_family = AF_INET6, .sin6_addr = in6addr_loopback};
    int probe = socket(AF_INET6, SOCK_STREAM, 0);

    if (probe < 0)
        return false;

    bool bound = bind(probe, (struct sockaddr *)&address, sizeof(address)) == 0;

    close(probe);
    return bound;
}

void add_usage_tests(TCase *tests)
{
    tcase_add_test(tests, a_mistake_names_its_cause_and_remedy);
    tcase_add_test(tests, a_port_in_use_is_refused_and_a_freed_one_taken_at_once);
    tcase_add_test(tests, help_and_version_are_printed);
    if (has_ipv6_loopback())
        tcase_add_test(tests, it_listens_on_ipv6_when_asked);
    else
        skip_test(it_listens_on_ipv6_when_asked, "this machine has no ::1");
}
