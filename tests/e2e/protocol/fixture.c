#include <poll.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "tests/e2e/protocol/parts.h"

void fixture_start(struct fixture *fixture, const char *config)
{
    e2e_daemon_start(&fixture->daemon, config);
    e2e_connect(&fixture->client, &fixture->daemon);
}

/* The client is still connected when the daemon stops, so that its sessions must be freed too. */
void fixture_stop(struct fixture *fixture)
{
    e2e_daemon_stop(&fixture->daemon);
    e2e_disconnect(&fixture->client);
}

void fixture_freeze(struct fixture *fixture)
{
    E2E_AWAIT(sleeps_through(fixture, 5));
    ck_assert_int_eq(kill(fixture->daemon.process.pid, SIGSTOP), 0);
    ck_assert_int_gt(waitpid(fixture->daemon.process.pid, NULL, WUNTRACED), 0);
}

void fixture_thaw(struct fixture *fixture)
{
    ck_assert_int_eq(kill(fixture->daemon.process.pid, SIGCONT), 0);
}

json_int_t fixture_info(struct fixture *fixture, const char *member)
{
    json_auto_t *info = e2e_call(&fixture->client, "daemon.info", "{}");
    json_t *value = E2E_GET(info, member);

    return json_is_boolean(value) ? json_is_true(value) : json_integer_value(value);
}

uint64_t run_time_ns(const struct e2e_daemon *daemon)
{
    struct timespec time;
    clockid_t clock;

    ck_assert_int_eq(clock_getcpuclockid(daemon->process.pid, &clock), 0);
    ck_assert_int_eq(clock_gettime(clock, &time), 0);
    return (uint64_t)time.tv_sec * NS_PER_S + (uint64_t)time.tv_nsec;
}

bool sleeps_through(const struct fixture *fixture, unsigned milliseconds)
{
    char path[32];
    uint64_t before = run_time_ns(&fixture->daemon);

    snprintf(path, sizeof(path), "/proc/%d/stat", (int)fixture->daemon.process.pid);
    e2e_sleep_ms(milliseconds);

    CLEANUP(free_pointer) char *status = e2e_read_file(path);

    return strstr(status, ") S ") && run_time_ns(&fixture->daemon) == before;
}

void append_quoted(struct buffer *out, const char *text, size_t copies)
{
    for (; copies; copies--)
        for (const char *byte = text; *byte; byte++)
            buffer_append(out, *byte == '\'' ? "\"" : byte, 1);
}

void send_quoted(struct e2e_client *client, const char *format, ...)
{
    CLEANUP(free_pointer) char *quoted = NULL;
    CLEANUP(buffer_free) struct buffer text = {0};
    va_list arguments;

    va_start(arguments, format);
    ck_assert_int_gt(vasprintf(&quoted, format, arguments), 0);
    va_end(arguments);
    append_quoted(&text, quoted, 1);
    e2e_send(client, text.data);
}

void expect_line(struct e2e_client *client, const char *quoted)
{
    CLEANUP(buffer_free) struct buffer text = {0};

    append_quoted(&text, quoted, 1);
    ck_assert_pstr_eq(e2e_receive_line(client), text.data);
}

void expect_error(struct e2e_client *client, enum proto_code code, const char *words)
{
    json_auto_t *reply = e2e_receive(client);

    e2e_assert_error(reply, code, words);
}

json_int_t receive_clock(struct e2e_client *client)
{
    json_auto_t *reply = e2e_receive(client);

    return E2E_INTEGER(reply, "result", "counters", "cpu-clock", "value");
}

bool has_hung_up(const struct e2e_client *client)
{
    return poll(&(struct pollfd){.fd = client->socket}, 1, 0) == 1;
}

struct e2e_client *crowd_connect(const struct e2e_daemon *daemon, size_t count, uid_t uid)
{
    struct e2e_client *crowd = calloc(count, sizeof(*crowd));

    ck_assert_ptr_nonnull(crowd);
    for (size_t i = 0; i < count; i++) {
        if (uid == geteuid())
            e2e_connect(&crowd[i], daemon);
        else
            e2e_connect_as(&crowd[i], daemon, uid);
    }
    return crowd;
}

void crowd_disconnect(struct e2e_client *crowd, size_t count)
{
    for (size_t i = 0; i < count; i++)
        e2e_disconnect(&crowd[i]);
    free(crowd);
}

bool can_have_descriptors(size_t count)
{
    struct rlimit limit = {0};

    getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = limit.rlim_max;
    return setrlimit(RLIMIT_NOFILE, &limit) == 0 && limit.rlim_max >= count;
}

void limit_descriptors(void *count)
{
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){*(rlim_t *)count, *(rlim_t *)count});
}
