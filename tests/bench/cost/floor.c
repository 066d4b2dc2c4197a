/*
 * The least that a server can do for a fresh read: a libuv loop that reads one group of software
 * events on each CPU, and sends a fixed reply. Usage: bench-floor SOCKET REPLY_BYTES CONFIG...
 */
#include <err.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <uv.h>

#include "base/cpuset.h"

struct floor {
    int leaders[CPUSET_SIZE];
    size_t leader_count;
    uv_pipe_t listener;
    /* There is only ever one. */
    uv_pipe_t client;
    char request[4096];
    char reply[1 << 20];
    size_t reply_length;
};

static int open_event(const char *config, int cpu, int leader)
{
    struct perf_event_attr attributes = {
        .type = PERF_TYPE_SOFTWARE,
        .size = sizeof(attributes),
        .config = strtoul(config, NULL, 0),
        .read_format =
            PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
        .disabled = leader < 0,
    };

    return (int)syscall(SYS_perf_event_open, &attributes, -1, cpu, leader, 0);
}

static void open_group(struct floor *floor, int cpu, char **configs)
{
    int leader = open_event(configs[0], cpu, -1);

    if (leader < 0 && errno == ENODEV)
        return;
    while (*++configs)
        if (leader < 0 || open_event(*configs, cpu, leader) < 0)
            err(EXIT_FAILURE, "cannot count on CPU %d", cpu);
    ioctl(leader, PERF_EVENT_IOC_ENABLE, 0);
    floor->leaders[floor->leader_count++] = leader;
}

static void on_allocate(uv_handle_t *handle, size_t wish, uv_buf_t *space)
{
    struct floor *floor = handle->loop->data;

    (void)wish;
    *space = uv_buf_init(floor->request, sizeof(floor->request));
}

static void on_request(uv_stream_t *client, ssize_t length, const uv_buf_t *space)
{
    struct floor *floor = client->loop->data;
    uv_buf_t reply = uv_buf_init(floor->reply, (unsigned)floor->reply_length);
    uint64_t values[64];

    (void)space;
    if (length < 0)
        uv_stop(client->loop);
    if (length <= 0)
        return;
    for (size_t i = 0; i < floor->leader_count; i++)
        if (read(floor->leaders[i], values, sizeof(values)) <= 0)
            err(EXIT_FAILURE, "cannot read a group");
    if (uv_try_write(client, &reply, 1) != (int)reply.len)
        errx(EXIT_FAILURE, "cannot send the reply");
}

static void on_connection(uv_stream_t *listener, int status)
{
    struct floor *floor = listener->loop->data;
    uv_stream_t *client = (uv_stream_t *)&floor->client;

    if (status || uv_pipe_init(listener->loop, &floor->client, 0) || uv_accept(listener, client) ||
        uv_read_start(client, on_allocate, on_request))
        errx(EXIT_FAILURE, "cannot accept the client");
}

int main(int argc, char **argv)
{
    static struct floor floor;
    uv_loop_t *loop = uv_default_loop();

    floor.reply_length = argc > 3 ? strtoul(argv[2], NULL, 10) : 0;
    if (floor.reply_length < 1 || floor.reply_length > sizeof(floor.reply))
        errx(EXIT_FAILURE, "usage: bench-floor SOCKET REPLY_BYTES CONFIG...");
    memset(floor.reply, 'x', floor.reply_length - 1);
    floor.reply[floor.reply_length - 1] = '\n';
    for (int cpu = 0; cpu < sysconf(_SC_NPROCESSORS_CONF); cpu++)
        open_group(&floor, cpu, argv + 3);
    loop->data = &floor;
    if (uv_pipe_init(loop, &floor.listener, 0) || uv_pipe_bind(&floor.listener, argv[1]) ||
        uv_listen((uv_stream_t *)&floor.listener, 1, on_connection))
        errx(EXIT_FAILURE, "cannot listen on %s", argv[1]);
    uv_run(loop, UV_RUN_DEFAULT);
    return EXIT_SUCCESS;
}
