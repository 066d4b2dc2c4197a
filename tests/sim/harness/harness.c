/* Starts, runs and stops the daemon. */
#include <errno.h>
#include <ftw.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <unistd.h>

#include "tests/sim/harness/state.h"

#define PATIENCE_NS (60 * NS_PER_S)
/* The daemon's first trials must see a counter advance between two calls. */
#define TRIAL_CALL_NS NS_PER_US

/* Returns whether anything waited: for a client, which takes it in, or for the daemon. */
static bool poll_sockets(struct harness *harness)
{
    struct epoll_event events[64];
    int count = epoll_wait(harness->poller, events, ARRAY_LENGTH(events), 0);

    for (int i = 0; i < count; i++) {
        if (events[i].data.ptr)
            harness_read_socket(events[i].data.ptr);
    }
    return count != 0;
}

void harness_settle(struct harness *harness)
{
    /* libuv's timeout is 0 while it has handles to close or descriptors to start watching. */
    while (sim_has_notices(harness->sim) || daemon_is_busy(harness->daemon) ||
           uv_backend_timeout(&harness->uv) == 0 || poll_sockets(harness))
        uv_run(&harness->uv, UV_RUN_NOWAIT);
}

/* Moves to the alarm or to `end`, whichever comes first. Returns false at the end. */
static bool step_towards(struct harness *harness, uint64_t end)
{
    uint64_t now = kernel_now(harness->sim);
    uint64_t alarm = sim_alarm(harness->sim);

    if (now >= end)
        return false;
    sim_advance(harness->sim, (alarm < end ? alarm : end) - now);
    harness_settle(harness);
    return true;
}

void harness_advance(struct harness *harness, uint64_t ns)
{
    uint64_t end = kernel_now(harness->sim) + ns;

    harness_settle(harness);
    while (step_towards(harness, end))
        continue;
}

bool harness_await(struct harness *harness, bool (*done)(const void *context), const void *context)
{
    uint64_t end = kernel_now(harness->sim) + PATIENCE_NS;

    harness_settle(harness);
    while (!done(context)) {
        if (!step_towards(harness, end))
            return false;
    }
    return true;
}

static void on_ready(void *context)
{
    struct harness *harness = context;

    harness->answered = harness->accepted = true;
}

static void on_not_reloaded(void *context, const struct error *error)
{
    struct harness *harness = context;

    harness->answered = true;
    harness->refusal = *error;
}

static void on_failed(void *context, const struct error *error)
{
    struct harness *harness = context;

    harness->failed = true;
    harness->failure = *error;
    on_not_reloaded(harness, error);
}

static bool is_answered(const void *context)
{
    return ((const struct harness *)context)->answered;
}

static bool await_configuration(struct harness *harness, struct error *error)
{
    if (!harness_await(harness, is_answered, harness))
        sim_abort("the daemon neither took its configuration nor refused it");
    if (!harness->accepted)
        *error = harness->refusal;
    return harness->accepted;
}

static void write_config(struct harness *harness, const char *config)
{
    unlink(harness->config_path);
    harness->answered = harness->accepted = false;
    if (!config)
        return;

    FILE *file = fopen(harness->config_path, "we");

    if (!file || fputs(config, file) < 0 || fclose(file) != 0)
        sim_abort("cannot write %s: %s", harness->config_path, strerror(errno));
}

bool harness_reload(struct harness *harness, const char *config, struct error *error)
{
    write_config(harness, config);
    if (daemon_reload(harness->daemon, error))
        return await_configuration(harness, error);
    harness_settle(harness);
    return false;
}

static struct harness *create(struct kernel *sim)
{
    struct harness *harness = malloc(sizeof(*harness));

    if (!harness)
        sim_abort("out of memory");
    *harness = (struct harness){.sim = sim,
                                .foreign_handles = kernel_handle_count(sim),
                                .folder = "/tmp/pmud-sim-XXXXXX",
                                .poller = epoll_create1(EPOLL_CLOEXEC)};
    if (!mkdtemp(harness->folder) || uv_loop_init(&harness->uv) != 0 ||
        epoll_ctl(harness->poller, EPOLL_CTL_ADD, uv_backend_fd(&harness->uv),
                  &(struct epoll_event){.events = EPOLLIN}) < 0)
        sim_abort("cannot prepare the daemon's folder and loop: %s", strerror(errno));
    snprintf(harness->socket_path, sizeof(harness->socket_path), "%s/pmud.sock", harness->folder);
    snprintf(harness->config_path, sizeof(harness->config_path), "%s/pmud.conf", harness->folder);
    return harness;
}

static bool start_daemon(struct harness *harness, struct error *error)
{
    const struct daemon_options options = {.socket_path = harness->socket_path,
                                           .listener = -1,
                                           .config_path = harness->config_path,
                                           .ready = on_ready,
                                           .not_reloaded = on_not_reloaded,
                                           .failed = on_failed,
                                           .context = harness};
    uint64_t cost = sim_call_cost(harness->sim);

    sim_set_call_cost(harness->sim, cost ? cost : TRIAL_CALL_NS);
    harness->daemon = daemon_new(&harness->uv, harness->sim, &options, error);
    sim_set_call_cost(harness->sim, cost);
    return harness->daemon && await_configuration(harness, error);
}

struct harness *harness_start(struct kernel *sim, const char *config, struct error *error)
{
    struct harness *harness = create(sim);

    write_config(harness, config);
    if (start_daemon(harness, error))
        return harness;
    harness_free(harness);
    return NULL;
}

struct harness *harness_new(const struct sim_machine *machine, const char *config)
{
    struct error error;
    struct harness *harness = harness_start(sim_new(machine), config, &error);

    if (!harness)
        sim_abort("the daemon does not start: %s", error.message);
    harness->owns_sim = true;
    return harness;
}

static void check_nothing_is_left(struct harness *harness)
{
    size_t handles = kernel_handle_count(harness->sim);
    size_t watches = sim_counts(harness->sim).watches;

    if (handles > harness->foreign_handles || watches)
        sim_abort("the daemon left %zu handles and %zu watches", handles - harness->foreign_handles,
                  watches);
    if (uv_loop_close(&harness->uv) != 0)
        sim_abort("the daemon left a libuv handle open");
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status;
    (void)type;
    (void)place;
    return remove(path);
}

void harness_free(struct harness *harness)
{
    if (!harness)
        return;
    daemon_free(harness->daemon);
    uv_run(&harness->uv, UV_RUN_NOWAIT);
    while (!LIST_EMPTY(&harness->clients))
        harness_free_client(LIST_FIRST(&harness->clients));
    check_nothing_is_left(harness);
    close(harness->poller);
    nftw(harness->folder, remove_entry, 1, FTW_DEPTH | FTW_PHYS);
    if (harness->owns_sim)
        kernel_free(harness->sim);
    free(harness);
}

struct kernel *harness_sim(const struct harness *harness)
{
    return harness->sim;
}

const struct error *harness_failure(const struct harness *harness)
{
    return harness->failed ? &harness->failure : NULL;
}
