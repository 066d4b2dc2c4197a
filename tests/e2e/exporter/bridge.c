#include "tests/e2e/exporter/bridge.h"

#include <limits.h>
#include <signal.h>
#include <stdio.h>

uint16_t await_port(struct e2e_process *process, const char *words)
{
    E2E_AWAIT(e2e_has_exited(process) || strstr(e2e_peek(process)->err, words));

    const char *found = strstr(e2e_peek(process)->err, words);

    ck_assert_msg(found, "it did not start: %s", process->err);
    return (uint16_t)strtoul(found + strlen(words), NULL, 10);
}

void bridge_start(struct bridge *bridge, const struct e2e_daemon *daemon, const char *const *flags)
{
    const char *argv[32] = {"pmud-exporter", "--socket",  daemon->socket, "--listen",
                            "127.0.0.1:0",   "--timeout", "60000"};

    *bridge = (struct bridge){0};
    for (size_t count = 7; *flags; flags++) {
        bridge->server.ipv6 |= strncmp(*flags, "[::1]", strlen("[::1]")) == 0;
        argv[count++] = *flags;
    }
    e2e_spawn(&bridge->process, argv, NULL, NULL);
    bridge->server.port =
        await_port(&bridge->process, bridge->server.ipv6 ? "listening on http://[::1]:"
                                                         : "listening on http://127.0.0.1:");
}

void bridge_stop(struct bridge *bridge)
{
    kill(bridge->process.pid, SIGTERM);
    ck_assert_msg(e2e_wait(&bridge->process) == 0, "unclean exit: %s", bridge->process.err);
    e2e_process_free(&bridge->process);
    http_reply_free(&bridge->reply);
}

static const char *next_line(const char *line)
{
    return strchr(line, '\n') + 1;
}

static const char *value_of(const char *line)
{
    return (const char *)memrchr(line, ' ', (size_t)(next_line(line) - line)) + 1;
}

static void assert_no_duplicates(const char *page)
{
    json_auto_t *seen = json_object();

    for (const char *line = page; *line; line = next_line(line)) {
        size_t length = (size_t)(value_of(line) - line);

        if (*line != '#' && json_object_getn(seen, line, length))
            ck_abort_msg("twice on the page: %.*s", (int)length, line);
        json_object_setn_new_nocheck(seen, line, length, json_true());
    }
}

const char *bridge_scrape(struct bridge *bridge)
{
    http_get(bridge->server, "/metrics", "", &bridge->reply);
    ck_assert_int_eq(bridge->reply.status, 200);
    e2e_assert_holds(bridge->reply.head.data, "Content-Type: text/plain; version=0.0.4");
    assert_no_duplicates(bridge->reply.body.data);
    return bridge->reply.body.data;
}

void bridge_lint(const struct bridge *bridge, const struct e2e_daemon *daemon)
{
    struct e2e_process promtool;
    char path[PATH_MAX];

    snprintf(path, sizeof(path), "%s/page", daemon->folder);
    e2e_write_file(path, bridge->reply.body.data);
    e2e_run(&promtool, E2E_ARGV("sh", "-c", "promtool check metrics <\"$0\" 2>&1", path));
    ck_assert_str_eq(promtool.out, "");
    ck_assert_int_eq(promtool.status, 0);
    e2e_process_free(&promtool);
}

static size_t count_series(const struct bridge *bridge, const char *prefix, double *sum)
{
    size_t count = 0;

    for (const char *line = bridge->reply.body.data; *line; line = next_line(line)) {
        if (strncmp(line, prefix, strlen(prefix)) != 0)
            continue;
        count++;
        *sum += strtod(value_of(line), NULL);
    }
    return count;
}

size_t bridge_count(const struct bridge *bridge, const char *prefix)
{
    double sum = 0;

    return count_series(bridge, prefix, &sum);
}

double bridge_sum(const struct bridge *bridge, const char *prefix)
{
    double sum = 0;

    ck_assert_msg(count_series(bridge, prefix, &sum), "no %s in:\n%.3000s", prefix,
                  bridge->reply.body.data);
    return sum;
}
